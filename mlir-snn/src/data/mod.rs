//! Input and output files, read and written in blocks so that memory does not grow with them.

mod array;
mod blocks;
mod csv;
mod frames;
mod inputs;
mod labels;
mod nir_data;
mod npy;
mod plot;
mod results;

pub use blocks::{Block, Extent, run_in_blocks};
pub use frames::{Frames, ReadOptions};
pub use inputs::Inputs;
pub use labels::{Accuracy, Labels};
pub use mlir_bridge::Destination;
pub use plot::Plot;
pub use results::Results;

/// Data that must be kept for a while stays in memory up to this size, and then goes to disk.
const SPOOL_BYTES: usize = 16 << 20;
