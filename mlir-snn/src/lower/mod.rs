//! The two lowerings, and what they share.

mod arithmetic;
mod c_entry;
mod entry;
mod equations;
#[cfg(test)]
mod equivalence;
mod plain;
mod plain_entry;
mod vector;

pub use arithmetic::Arithmetic;
pub use c_entry::add_c_entry_points;
pub use entry::{Interface, RESET_FUNCTION};
pub use plain::convert_to_linalg;
pub use plain_entry::add_entry_points;
pub use vector::{Machine, Tuning, convert_to_vector, emit_vector};
