//! The `snn` command and the library, as their users meet them.
//!
//! It is one test binary because each link against LLVM is slow.

mod arithmetic;
mod cases;
mod corruption;
mod csv;
mod fixed_point;
mod formats;
mod frameworks;
mod labels;
mod layering;
mod layers;
mod library;
mod mixed;
mod naming;
mod overflow;
mod quantize;
mod refusals;
mod reports;
mod support;
