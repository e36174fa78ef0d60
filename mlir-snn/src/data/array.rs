//! An array of numbers in a file, whatever its format.

use std::ops::Range;

/// Reads the elements within one range on each axis, in row-major order.
pub type BoxReader = Box<dyn FnMut(&[Range<usize>]) -> Result<Vec<f32>, String> + Send>;

pub struct Array {
    pub shape: Vec<usize>,
    pub kind: Kind,
    pub read: BoxReader,
}

/// What the format says about the axes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Nothing.
    Tensor,
    /// Rows and columns.
    Table,
    /// Samples, steps and neurons.
    Gridded,
    /// The same, made from events.
    Binned,
}

impl Array {
    pub fn read_all(&mut self) -> Result<Vec<f32>, String> {
        (self.read)(&self.shape.iter().map(|&size| 0..size).collect::<Vec<_>>())
    }
}
