//! Finds the step of a spiking network in a record of PyTorch's `aten` calls. It knows no class of
//! neuron, so the spikes are those of whatever code made the calls.
//!
//! ```text
//! calls ─► trace ─► graph ─► roll ─► network ─► emit ─► Model
//!                     └── PyTorch's values ──► check ◄──┘
//! ```
//!
//! - `trace` cuts each tensor into *cells*, one for each sample and step, and applies each call to
//!   them. That gives a `graph` of all steps of one sample.
//! - `roll` guesses the step that the graph repeats, and proves that every step follows it.
//! - `network` holds that step. Its passes lessen the states and fold norms into weights.
//! - `check` compiles it, and runs it beside the values that PyTorch had.
//! - `runs` calls the function again, to learn whether it repeats and which sizes it depends on.

mod check;
mod emit;
mod graph;
mod network;
mod record;
mod refusal;
mod roll;
mod runs;
mod strides;
mod trace;

pub use check::Capture;
pub use record::{Argument, Call, Dtype, Positions, Site, Tensor};
pub use refusal::{Reason, Refusal};
pub use runs::{Example, Failure, Function, Size, capture};
pub use trace::{Recording, Trace, knows};
