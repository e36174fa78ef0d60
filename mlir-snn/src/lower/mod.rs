//! The two lowerings, and what they share.

mod bfloat;
mod c_entry;
mod entry;
mod math;
mod plain;
mod plain_entry;
pub mod vector;

pub use bfloat::{define_bfloat_rounding, needs_bfloat_rounding};
pub use c_entry::add_c_entry_points;
pub use entry::{Interface, RESET_FUNCTION};
pub use math::approximate_math;
pub use plain::convert_to_linalg;
pub use plain_entry::add_entry_points;
pub use vector::{Machine, Tuning};
