//! The decisions of the vector lowering, a pass each, in the order that they run.

mod buffers;
mod delay_sums;
mod events;
mod expand;
mod fold_shifts;
mod fuse;
mod kernels;
mod layouts;
mod moves;

pub use buffers::assign_buffers;
pub use delay_sums::delay_sums;
pub use events::{input_to_list, list_events};
pub use expand::expand;
pub use fold_shifts::fold_shifts;
pub use fuse::fuse;
pub use kernels::choose_kernels;
pub use layouts::assign_layouts;
pub use moves::compose_moves;
