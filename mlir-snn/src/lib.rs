//! Compiles spiking neural networks from NIR files to fast native code, through MLIR.
//!
//! ```
//! use mlir_snn::{CompileOptions, ImportOptions, Model, Tuning};
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/digits/digits.nir");
//! let import = ImportOptions { framework: Some("snntorch".parse()?), ..Default::default() };
//! let options = CompileOptions { tuning: Tuning::Stream, ..Default::default() };
//! let program = Model::load(path, &import)?.compile(&options)?;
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

mod assess;
pub mod call;
mod check;
#[cfg(feature = "cli")]
pub mod cli;
mod compile;
pub mod data;
pub mod dialect;
mod driver;
mod embed;
#[cfg(test)]
mod equivalence;
mod error;
mod hdf5;
mod identify;
mod layers;
pub mod limits;
mod lower;
mod mistaken;
mod model;
mod nir;
mod passes;
mod quantize;
#[cfg(test)]
mod random;
mod runtime;
pub mod step;
mod table;
mod transform;

pub use assess::{Comparison, Guard, LayerComparison};
pub use check::{NodeReport, Report, check};
pub use compile::{CompileOptions, Lowering};
pub use dialect::context;
pub use embed::{EmbedOptions, Embedded};
pub use error::{Coarseness, Error, Overflow, Problem, Result, Side};
pub use identify::{Difference, Identification, identify};
pub use lower::Tuning;
pub use model::Model;
pub use nir::{Framework, ImportOptions, NodeSetting, ResetMode, Setting};
pub use passes::register_passes;
pub use quantize::InputRange;
pub use runtime::{Grid, Port, Program, Simulation};
pub use transform::{Observable, Probe};
