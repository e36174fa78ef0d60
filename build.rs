//! Generates the typed upstream dialects, compiles the C++ shim, and binds its header.

use mlir_ods::model::Dialect;
use mlir_ods::{Source, cpp, rust};
use std::collections::btree_map::{BTreeMap, Entry};
use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The upstream dialects that need no feature. `td/upstream` has a file for each, and for the rest.
const EVERYDAY: &[&str] = &[
    "arith",
    "builtin",
    "cf",
    "func",
    "linalg",
    "llvm",
    "math",
    "memref",
    "scf",
    "vector",
    "x86vector",
];

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let td = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("td");
    let llvm = mlir_ods::llvm_prefix();
    println!("cargo::rerun-if-changed=cpp");
    println!("cargo::rerun-if-changed=td/upstream");
    println!("cargo::metadata=td={}", td.display());

    let dialects = load_dialects(&td.join("upstream"))?;
    write_rust(&dialects, &out)?;
    mlir_ods::write_support_files(&out)?;
    let mut glue = Vec::new();
    for dialect in dialects.iter().filter(|dialect| !dialect.definitions.is_empty()) {
        let path = out.join(format!("{}.cpp", dialect.name));
        write_if_changed(&path, &cpp::accessors(dialect))?;
        glue.push(path.display().to_string());
    }
    let installed = cmake::Config::new("cpp")
        .profile("Release")
        .define("CMAKE_PREFIX_PATH", llvm)
        .define("GLUE", glue.join(";"))
        .define("GLUE_DIR", &out)
        .build();
    println!("cargo::rustc-link-search={}", installed.join("lib").display());
    println!("cargo::rustc-link-lib=static=MlirBridge");

    bindgen::builder()
        .header("cpp/MlirBridge.h")
        .clang_arg(format!("-I{}", llvm.join("include").display()))
        .allowlist_item("[Mm]lirBridge.*")
        .allowlist_recursively(false)
        .generate()?
        .write_to_file(out.join("shim.rs"))?;
    Ok(())
}

/// The everyday dialects, those that features name, and all whose Rust theirs refers to.
fn load_dialects(folder: &Path) -> Result<Vec<Dialect>> {
    let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
    let mut pending = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.path().file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if EVERYDAY.contains(&&*name)
            || features.split(',').any(|feature| [&*name, "all-dialects"].contains(&feature))
        {
            pending.push(name);
        }
    }
    let mut dialects = BTreeMap::new();
    while let Some(name) = pending.pop() {
        if let Entry::Vacant(entry) = dialects.entry(name.clone()) {
            let dialect = Source::new(folder.join(format!("{name}.td"))).dialect(name).load()?;
            pending.extend(entry.insert(dialect).dependencies.iter().cloned());
        }
    }
    Ok(dialects.into_values().collect())
}

/// Writes each module, `dialects.rs` to declare them, and `rebuilders.rs` for the tests.
fn write_rust(dialects: &[Dialect], out: &Path) -> Result {
    let (mut modules, mut rebuilders, mut table) = (String::new(), String::new(), String::new());
    for dialect in dialects {
        let Dialect { name, module, .. } = dialect;
        let (code, copies) =
            (out.join(format!("{name}.rs")), out.join(format!("{name}.rebuild.rs")));
        fs::write(&code, rust::upstream(dialect)?)?;
        fs::write(&copies, rust::rebuilders(dialect)?)?;
        let docs = rust::module_docs(dialect);
        writeln!(modules, "#[doc = {docs:?}] pub mod {module} {{ include!({code:?}); }}")?;
        writeln!(
            rebuilders,
            "mod {module} {{ use mlir_bridge::dialect::{module}; include!({copies:?}); }}"
        )?;
        writeln!(
            table,
            "({name:?}, Rebuilders {{ op: |op, at, types| {module}::op(op, at, types), r#type: {module}::r#type, attribute: {module}::attribute }}),"
        )?;
    }
    fs::write(out.join("dialects.rs"), modules)?;
    let rebuilders = format!("{rebuilders}pub const DIALECTS: &[(&str, Rebuilders)] = &[{table}];");
    Ok(fs::write(out.join("rebuilders.rs"), rebuilders)?)
}

/// Keeps the file's time stamp where it can, so that CMake compiles no more than it must.
fn write_if_changed(path: &Path, text: &str) -> Result {
    if fs::read_to_string(path).ok().as_deref() != Some(text) {
        fs::write(path, text)?;
    }
    Ok(())
}
