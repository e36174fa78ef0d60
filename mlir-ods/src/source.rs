//! Where a dialect's ODS is.

use crate::model::Dialect;
use crate::{Error, llvm, records};
use std::fs;
use std::path::{Path, PathBuf};
use tblgen::TableGenParser;

/// The files that ODS files and the glue include as `mlir-ods/NAME`.
const SUPPORT_FILES: &[(&str, &str)] = &[
    ("Rust.td", include_str!("../include/mlir-ods/Rust.td")),
    ("Core.td", include_str!("../include/mlir-ods/Core.td")),
    ("Glue.h", include_str!("../include/mlir-ods/Glue.h")),
];

/// A dialect's ODS files.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) file: PathBuf,
    pub(crate) overlays: Vec<PathBuf>,
    includes: Vec<PathBuf>,
    dialect: Option<String>,
}

impl Source {
    /// The file that defines or includes the whole dialect. Its folder is searched for includes,
    /// as are LLVM's headers.
    pub fn new(file: impl Into<PathBuf>) -> Self {
        let file = file.into();
        let folder = Path::new(".").join(&file).with_file_name("");
        Self { file, overlays: Vec::new(), includes: vec![folder], dialect: None }
    }

    /// Searches one more folder for includes.
    pub fn include(mut self, folder: impl Into<PathBuf>) -> Self {
        self.includes.push(folder.into());
        self
    }

    /// Reads a file of Rust-specific facts after the dialect's own.
    pub fn overlay(mut self, file: impl Into<PathBuf>) -> Self {
        self.overlays.push(file.into());
        self
    }

    /// Names the dialect. By default it is the last one that the files define.
    pub fn dialect(mut self, name: impl Into<String>) -> Self {
        self.dialect = Some(name.into());
        self
    }

    /// Reads the files. TableGen prints its own errors, with file and line.
    pub fn load(&self) -> Result<Dialect, Error> {
        let mut dialect = self.load_alone()?;
        for file in std::mem::take(&mut dialect.extensions) {
            let extension = Self::new(llvm::prefix().join("include").join(file));
            dialect.extend(extension.dialect(&dialect.name).load_alone()?);
        }
        Ok(dialect)
    }

    fn load_alone(&self) -> Result<Dialect, Error> {
        let support = tempfile::tempdir()?;
        write_support_files(support.path())?;
        let include =
            |file: &Path| read(file).map(|_| format!("include {:?}\n", file.to_string_lossy()));
        let mut text = include(&self.file)? + "include \"mlir-ods/Core.td\"\n";
        for overlay in &self.overlays {
            text += &include(overlay)?;
        }
        let mut parser = TableGenParser::new().add_source(&text)?;
        for folder in self.search_path(support.path())? {
            parser = parser.add_include_directory(&folder.to_string_lossy());
        }
        let unparsed = |_| Error::new(format!("{}: TableGen refused it", self.file.display()));
        records::dialect(&parser.parse().map_err(unparsed)?, self.dialect.as_deref())
    }

    pub(crate) fn search_path(&self, support: &Path) -> Result<Vec<PathBuf>, Error> {
        let headers = llvm::prefix().join("include");
        // Some of upstream's files include their neighbours by bare name.
        let text = read(&self.file)?;
        let included = text.lines().flat_map(|line| line.strip_prefix("include \"mlir/Dialect/"));
        let neighbours =
            included.map(|file| headers.join("mlir/Dialect").join(file).with_file_name(""));
        let own = self.includes.iter().cloned().chain([support.into(), headers.clone()]);
        Ok(own.chain(neighbours).collect())
    }
}

pub(crate) fn read(file: &Path) -> Result<String, Error> {
    let bytes =
        fs::read(file).map_err(|error| Error::new(format!("{}: {error}", file.display())))?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// Writes what ODS files and the glue include as `mlir-ods/...` into a folder.
pub fn write_support_files(folder: &Path) -> Result<(), Error> {
    let folder = folder.join("mlir-ods");
    fs::create_dir_all(&folder)?;
    for (name, text) in SUPPORT_FILES {
        // An untouched time stamp spares a C++ build.
        if !fs::read_to_string(folder.join(name)).is_ok_and(|old| old == *text) {
            fs::write(folder.join(name), text)?;
        }
    }
    Ok(())
}
