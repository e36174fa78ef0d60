//! Input and output files, read and written in blocks so that memory does not grow with them.

mod array;
mod blocks;
mod csv;
mod formats;
mod frames;
mod inputs;
mod labels;
mod nir_data;
mod npy;
mod overflow;
mod plot;
mod results;
mod run;
mod spool;

pub use blocks::{Block, Extent};
pub use frames::{Frames, ReadOptions};
pub use inputs::Inputs;
pub use labels::{Accuracy, Labels};
pub use mlir_bridge::Destination;
pub(crate) use overflow::overflowing_node;
pub use plot::Plot;
pub use results::Results;
pub use run::{run_checked, run_in_blocks};
