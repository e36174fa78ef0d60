//! `mlir_snn._native`, the native module of the Python package.
//!
//! - A lock that outlives a call is taken only by a thread that holds the GIL, or within
//!   `threads::in_library`. So a process that is forked finds none of them taken.
//! - The only symbol that it exports is its entry point, so its LLVM meets no other.

mod arrays;
mod batch;
mod capture;
mod command;
mod compiled;
mod errors;
mod guards;
mod import;
mod model;
mod port;
mod recording;
mod results;
mod signature;
mod simulation;
mod threads;

use pyo3::prelude::*;

#[pymodule(gil_used = true)]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    threads::watch_forks_and_exit(module)?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<model::Model>()?;
    module.add_class::<capture::Trace>()?;
    module.add_class::<port::Port>()?;
    module.add_class::<simulation::Simulation>()?;
    module.add_function(wrap_pyfunction!(capture::capture, module)?)?;
    module.add_function(wrap_pyfunction!(capture::knows_op, module)?)?;
    module.add_function(wrap_pyfunction!(import::read_file, module)?)?;
    module.add_function(wrap_pyfunction!(import::read_bytes, module)?)?;
    module.add_function(wrap_pyfunction!(recording::draw, module)?)?;
    module.add_function(wrap_pyfunction!(command::run_command, module)?)?;
    Ok(())
}
