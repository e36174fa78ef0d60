//! The LLVM installation and its tools.

use crate::Error;
use std::path::Path;
use std::process::{Command, Stdio};

/// The prefix of the LLVM installation that `mlir-sys` links.
pub fn prefix() -> &'static Path {
    Path::new(env!("LLVM_PREFIX"))
}

/// One of LLVM's programs.
pub(crate) fn tool(name: &str) -> Command {
    Command::new(prefix().join("bin").join(name))
}

/// What a program prints. Its complaints go straight to standard error.
pub(crate) fn output(command: &mut Command) -> Result<String, Error> {
    let output = command.stderr(Stdio::inherit()).output()?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim().into()),
        false => Err(Error::new(format!("{} failed", command.get_program().display()))),
    }
}
