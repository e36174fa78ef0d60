//! The LLVM installation and its tools.

use crate::Error;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// The prefix of the LLVM installation that `mlir-sys` links, once it is seen to have MLIR.
pub fn prefix() -> Result<PathBuf, Error> {
    let named = std::env::var_os("MLIR_SYS_220_PREFIX").map(PathBuf::from);
    let on_path = |tool| output(Command::new(tool).arg("--prefix")).ok().map(PathBuf::from);
    let prefix = named.or_else(|| on_path("llvm-config-22")).or_else(|| on_path("llvm-config"));
    let has_mlir = |prefix: &PathBuf| {
        ["bin/mlir-tblgen", "include/mlir/IR/OpBase.td"]
            .iter()
            .all(|file| prefix.join(file).exists())
    };
    prefix.filter(has_mlir).ok_or_else(|| {
        Error::new(
            "MLIR 22 was not found. Install it with its headers and tools (Debian: libmlir-22-dev, \
             mlir-22-tools, llvm-22-dev), and set MLIR_SYS_220_PREFIX and TABLEGEN_220_PREFIX to \
             `llvm-config-22 --prefix`",
        )
    })
}

/// One of LLVM's programs.
pub(crate) fn tool(name: &str) -> Result<Command, Error> {
    Ok(Command::new(prefix()?.join("bin").join(name)))
}

/// What a program prints. Its complaints go straight to standard error.
pub(crate) fn output(command: &mut Command) -> Result<String, Error> {
    let output = command.stderr(Stdio::inherit()).output()?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim().into()),
        false => Err(Error::new(format!("{} failed", command.get_program().display()))),
    }
}
