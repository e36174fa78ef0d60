//! The LLVM installation and its tools.

use crate::Error;
use crate::installation::{find, prefix_of};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

/// The prefix of the LLVM installation that `mlir-sys` links, once it is seen to have MLIR.
pub fn prefix() -> Result<PathBuf, Error> {
    static PREFIX: LazyLock<Result<PathBuf, String>> = LazyLock::new(|| {
        // Only the build needs the variable: the installed command works without it.
        find("MLIR_SYS_220_PREFIX").or_else(|cure| prefix_of("llvm-config-22".into()).ok_or(cure))
    });
    PREFIX.clone().map_err(Error::new)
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
