//! Compiles spiking neural networks from NIR files to fast native code, through MLIR.
//!
//! ```
//! use mlir_snn::{CompileOptions, ImportOptions, Tuning};
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/digits/digits.nir");
//! let context = mlir_snn::context();
//! let import = ImportOptions { framework: Some("snntorch".parse()?), ..Default::default() };
//! let module = mlir_snn::load(&context, path, &import)?;
//! let options = CompileOptions { tuning: Tuning::Stream, ..Default::default() };
//! let program = mlir_snn::compile(&module, &options)?;
//!
//! let mut simulation = program.start();
//! let mut spikes = [0.0; 10];
//! simulation.step(&[1.0; 64], &mut spikes)?;
//! simulation.reset();
//!
//! let (samples, steps) = (8, 25);
//! let outputs = program.run_batch(steps, &[&vec![1.0; samples * steps * 64]])?;
//! assert_eq!(outputs[0][..10], spikes);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod compile;
pub mod data;
pub mod dialect;
mod embed;
mod error;
mod hdf5;
mod identify;
pub mod limits;
mod lower;
mod network;
mod nir;
mod passes;
mod quantize;
mod runtime;

pub use check::{NodeReport, Report, check};
pub use compile::{CompileOptions, Lowering, compile, context, load, ports};
pub use embed::{EmbedOptions, Embedded, embed};
pub use error::{Error, Problem, Result};
pub use identify::{Difference, Identification, identify};
pub use lower::Tuning;
pub use network::{Observable, Probe};
pub use nir::{Framework, ImportOptions, ResetMode};
pub use passes::register_passes;
pub use quantize::{Comparison, InputRange, LayerComparison, compare, quantize};
pub use runtime::{Grid, Port, Program, Simulation};
