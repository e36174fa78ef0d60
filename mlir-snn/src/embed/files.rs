//! Writes a compiled network to a folder.

use super::Embedded;
use crate::error::{Error, InFile, Result};
use mlir_bridge::Destination;
use std::path::{Path, PathBuf};
use std::process::Command;

impl Embedded {
    /// Writes `NAME.o`, `NAME.h` and `NAME.rs`, and returns the names of the files.
    ///
    /// With `shared` it also links `libNAME.so`, by the compiler in `$CC` or else `cc`. It writes
    /// nothing if it would have to replace one of `sources`, or text that it did not write.
    pub fn write(&self, folder: &Path, shared: bool, sources: &[&Path]) -> Result<Vec<String>> {
        let name = &self.name;
        let library = shared.then(|| link(&self.object)).transpose()?;
        let mut files = vec![
            (format!("{name}.o"), &self.object[..]),
            (format!("{name}.h"), self.header.as_bytes()),
            (format!("{name}.rs"), self.rust.as_bytes()),
        ];
        if let Some(library) = &library {
            files.push((format!("lib{name}{}", std::env::consts::DLL_SUFFIX), library));
        }
        std::fs::create_dir_all(folder).in_file(folder)?;
        let destinations = files.iter().map(|(file, _)| destination(&folder.join(file), sources));
        for (destination, (_, bytes)) in
            destinations.collect::<Result<Vec<_>>>()?.iter().zip(&files)
        {
            destination.write(|writer| writer.write_all(bytes))?;
        }
        Ok(files.into_iter().map(|(file, _)| file).collect())
    }
}

/// A model named `main` must not replace the user's own `main.rs`.
fn destination(path: &Path, sources: &[&Path]) -> Result<Destination> {
    if std::fs::read_to_string(path)
        .is_ok_and(|text| !text.is_empty() && !text.contains(Embedded::MARK))
    {
        return Err(Error::file(
            path,
            "snn compile did not write this file, and will not replace it; use --name or another folder",
        ));
    }
    Ok(Destination::new(Some(path), sources)?)
}

/// A shared library with the object file in it.
fn link(object: &[u8]) -> Result<Vec<u8>> {
    let compiler = PathBuf::from(std::env::var_os("CC").unwrap_or("cc".into()));
    let folder = tempfile::tempdir().map_err(|error| Error::file(&std::env::temp_dir(), error))?;
    let [input, output] = ["network.o", "network.so"].map(|name| folder.path().join(name));
    std::fs::write(&input, object).map_err(|error| Error::file(&input, error))?;
    let attempt = || {
        let linker =
            Command::new(&compiler).arg("-shared").arg(input).arg("-o").arg(&output).output()?;
        match linker.status.success() {
            true => std::fs::read(output),
            false => Err(std::io::Error::other(
                String::from_utf8_lossy(&linker.stderr).lines().next().unwrap_or("it failed"),
            )),
        }
    };
    attempt().map_err(|error| {
        Error::file(
            &compiler,
            format!("cannot link a shared library; set CC to a compiler for the target ({error})"),
        )
    })
}
