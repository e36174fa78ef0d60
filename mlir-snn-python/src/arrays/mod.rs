//! Arrays and tensors on their way into a network and out of it.

mod input;
mod output;
mod strided;
mod tensor;
mod values;

pub use input::{Input, Library};
pub use output::Output;
pub use strided::Strided;
pub use values::{all_finite, all_fit, count_and_exponents};

use smallvec::SmallVec;

/// A number for each axis of an array.
pub type PerAxis<T> = SmallVec<[T; 6]>;
