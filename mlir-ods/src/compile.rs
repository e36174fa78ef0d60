//! The whole job of a build script: from ODS files to a static library and a Rust module.

use crate::model::Dialect;
use crate::{Error, Source, cpp, llvm, rust, write_support_files};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

impl Source {
    /// Runs `mlir-tblgen`, compiles its output with the glue, and writes `NAME.rs` for
    /// `mlir_bridge::include_dialect!`. Call it from a build script.
    pub fn build(&self) -> Result<(), Error> {
        let out = std::env::var_os("OUT_DIR").map(PathBuf::from);
        let out = out.ok_or_else(|| Error::new("OUT_DIR is not set: this is for build scripts"))?;
        write_support_files(&out)?;
        let mut dialect = self.load()?;
        if let Some(problem) = dialect.needs_cpp.first() {
            return Err(Error::new(problem));
        }
        let folder = out.join(&dialect.name);
        fs::create_dir_all(&folder)?;

        let headers = llvm::prefix().join("include");
        let included = self.generate_cpp(&dialect, &out, &folder)?;
        let (upstream, own): (Vec<_>, Vec<_>) =
            included.iter().partition(|file| file.starts_with(&headers));
        let own = own.into_iter().filter(|file| !file.starts_with(&out)).chain([&self.file]);
        let own: BTreeSet<_> = own.collect();
        for file in own.iter().copied().chain(&self.overlays) {
            println!("cargo::rerun-if-changed={}", file.display());
        }
        self.generate_interfaces(&dialect, &own, &out, &folder)?;
        for file in upstream {
            dialect
                .headers
                .extend(headers_of(file)?.iter().map(|path| path.to_string_lossy().into()));
        }

        let glue = folder.join("glue.cpp");
        fs::write(&glue, cpp::dialect(&dialect))?;
        fs::write(out.join(format!("{}.rs", dialect.name)), rust::dialect(&dialect)?)?;
        let mut compiler = cc::Build::new();
        // Nothing here is hot, and generated ops compile much sooner at -O1.
        compiler.cpp(true).std("c++17").opt_level(1).debug(false).warnings(false);
        if llvm::output(llvm::tool("llvm-config").arg("--has-rtti"))? == "NO" {
            compiler.flag("-fno-rtti");
        }
        compiler.define("NDEBUG", None).includes(self.search_path(&out)?).file(glue);
        Ok(compiler.try_compile(&format!("{}_dialect", dialect.module))?)
    }

    /// Writes `GENERATOR.inc` for all but interfaces. Returns the files that were included.
    fn generate_cpp(
        &self,
        dialect: &Dialect,
        out: &Path,
        folder: &Path,
    ) -> Result<Vec<PathBuf>, Error> {
        let name = &dialect.name;
        let kinds = [
            ("dialect", Some(format!("-dialect={name}"))),
            ("enum", None),
            ("typedef", Some(format!("-typedefs-dialect={name}"))),
            ("attrdef", Some(format!("-attrdefs-dialect={name}"))),
            ("op", Some(format!("-op-include-regex=^{name}[.]"))),
        ];
        for (kind, filter) in kinds {
            for generator in [format!("{kind}-decls"), format!("{kind}-defs")] {
                let text = self.tblgen(&self.file, &generator, filter.as_slice(), out)?;
                fs::write(folder.join(format!("{generator}.inc")), text + "\n")?;
            }
        }
        let (rewriters, list) = (folder.join("rewriters.inc"), folder.join("included.d"));
        let flags = [format!("-o={}", rewriters.display()), format!("-d={}", list.display())];
        self.tblgen(&self.file, "rewriters", &flags, out)?;

        // The list is `output: a.td b.td`, with the spaces in paths left as they are.
        let list = fs::read_to_string(list)?;
        let files = list.split_once(".inc:").unwrap_or_default().1.trim().split_inclusive(".td ");
        Ok(files.map(|file| file.trim().into()).collect())
    }

    /// `mlir-tblgen` writes only the interfaces that its main file defines, so each file gets a run.
    fn generate_interfaces(
        &self,
        dialect: &Dialect,
        files: &BTreeSet<&PathBuf>,
        out: &Path,
        folder: &Path,
    ) -> Result<(), Error> {
        let mut defining = Vec::new();
        for file in files {
            let text = crate::source::read(file)?;
            if dialect
                .interface_records
                .iter()
                .any(|record| text.contains(&format!("def {record}")))
            {
                defining.push(file);
            }
        }
        for part in ["decls", "defs"] {
            let mut text = String::new();
            for file in &defining {
                for kind in ["type", "attr", "op"] {
                    text +=
                        &(self.tblgen(file, &format!("{kind}-interface-{part}"), &[], out)? + "\n");
                }
            }
            fs::write(folder.join(format!("interface-{part}.inc")), text)?;
        }
        Ok(())
    }

    fn tblgen(
        &self,
        file: &Path,
        generator: &str,
        flags: &[String],
        out: &Path,
    ) -> Result<String, Error> {
        let mut command = llvm::tool("mlir-tblgen");
        command.arg(file).arg(format!("-gen-{generator}")).args(flags);
        for folder in self.search_path(out)? {
            command.arg("-I").arg(folder);
        }
        llvm::output(&mut command)
    }
}

/// The headers that declare what one of upstream's ODS files defines.
fn headers_of(file: &Path) -> Result<Vec<PathBuf>, Error> {
    let namesake = file.with_extension("h");
    if !file.components().any(|part| part.as_os_str() == "Dialect") {
        return Ok(namesake.exists().then_some(namesake).into_iter().collect());
    }
    let generated = format!("/{}.h.inc", file.file_stem().unwrap_or_default().display());
    let (mut direct, mut dialects) = (Vec::new(), Vec::new());
    for entry in fs::read_dir(file.with_file_name(""))? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "h") {
            let text = fs::read_to_string(&path)?;
            if path == namesake || text.contains(&generated) {
                direct.push(path);
            } else if text.contains("Dialect.h.inc") {
                dialects.push(path);
            }
        }
    }
    Ok(if direct.is_empty() { dialects } else { direct })
}
