//! The `snn` command, which shares this module's copy of LLVM.

use pyo3::prelude::*;
use std::ffi::OsString;
use std::process::ExitCode;

/// Runs a command line as the whole of this process, and returns its exit status.
#[pyfunction]
pub fn run_command(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| u8::from(mlir_snn::cli::main(words) != ExitCode::SUCCESS))
}
