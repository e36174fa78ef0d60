//! The vector lowering: event-driven, fused code for one kind of CPU.
//!
//! Each of the [`passes`] makes one decision and writes it into the IR, and [`emit`] turns the
//! result into code. The other modules say how those decisions are written and read.
//!
//! The network is cut into *stages*. A stage computes a signal a few vectors at a time, with its
//! synapses, sums and neurons fused in registers. If a synapse reads that signal, the stage also
//! lists its *events*: the elements that are not 0. Synapses do work only for those.
//!
//! Each sum is taken in one order, whatever the schedule, so streams and batches give equal bits.

mod buffer;
mod cascade;
pub mod emit;
mod kernel;
mod layout;
mod machine;
mod order;
pub mod passes;
mod scatter;
mod schedule;
mod transposition;

pub use machine::{Machine, Tuning};
pub use order::{VECTOR, in_turn};
