//! Compiles the C++ shim, binds its header, and generates the typed upstream dialects.

use mlir_ods::Source;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The upstream dialects that get a typed module, and the files with their ops.
const UPSTREAM: &[(&str, &[&str])] = &[
    ("arith", &["mlir/Dialect/Arith/IR/ArithOps.td"]),
    ("func", &["mlir/Dialect/Func/IR/FuncOps.td"]),
    (
        "linalg",
        &["mlir/Dialect/Linalg/IR/LinalgOps.td", "mlir/Dialect/Linalg/IR/LinalgStructuredOps.td"],
    ),
    ("math", &["mlir/Dialect/Math/IR/MathOps.td"]),
    ("memref", &["mlir/Dialect/MemRef/IR/MemRefOps.td"]),
    ("scf", &["mlir/Dialect/SCF/IR/SCFOps.td"]),
    ("vector", &["mlir/Dialect/Vector/IR/VectorOps.td"]),
    ("x86vector", &["mlir/Dialect/X86Vector/X86Vector.td"]),
];

/// The dialects in `td/`. Each is compiled if the feature of its name is on.
const OWN: &[&str] = &["snn"];

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let td = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("td");
    let llvm = Source::llvm_prefix()?;
    let headers = llvm.join("include");
    println!("cargo::rerun-if-changed=cpp");
    println!("cargo::rerun-if-changed=td");
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    println!("cargo::metadata=td={}", td.display());

    for (dialect, files) in UPSTREAM {
        let model = Source { dialect, files, include_directories: &[&headers] }.load()?;
        fs::write(out.join(format!("{dialect}.rs")), mlir_ods::rust::ops(&model)?)?;
    }

    let enabled =
        |name: &&str| env::var_os(format!("CARGO_FEATURE_{}", name.to_uppercase())).is_some();
    let dialects: Vec<_> = OWN.iter().copied().filter(enabled).collect();
    for dialect in &dialects {
        let file = format!("{dialect}/{}Ops.td", dialect.to_uppercase());
        let model =
            Source { dialect, files: &[&file], include_directories: &[&td, &headers] }.load()?;
        write_if_changed(&out.join(format!("{dialect}.cpp")), &mlir_ods::cpp::glue(&model))?;
    }
    let installed = cmake::Config::new("cpp")
        .profile("Release")
        .define("CMAKE_PREFIX_PATH", &llvm)
        .define("DIALECTS", dialects.join(";"))
        .define("GLUE_DIR", &out)
        .build();
    println!("cargo::rustc-link-search={}", installed.join("lib").display());
    println!("cargo::rustc-link-lib=static=MlirBridge");

    bindgen::builder()
        .header("cpp/MlirBridge.h")
        .clang_arg(format!("-I{}", headers.display()))
        .allowlist_item("[Mm]lirBridge.*")
        .allowlist_recursively(false)
        .generate()?
        .write_to_file(out.join("shim.rs"))?;
    Ok(())
}

/// Keeps the file's time stamp where it can, so that CMake compiles no more than it must.
fn write_if_changed(path: &Path, text: &str) -> Result {
    if fs::read_to_string(path).ok().as_deref() != Some(text) {
        fs::write(path, text)?;
    }
    Ok(())
}
