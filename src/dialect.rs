//! Upstream dialects, generated from the ODS files of the LLVM that this crate links.
//!
//! `arith::addf(x, y)` makes a builder for `arith.addf`, and `arith::AddFOp` is its view. A dialect
//! that is not listed here comes with the feature of its name.

// Upstream's prose is not written for rustdoc.
#![allow(clippy::doc_lazy_continuation, clippy::doc_overindented_list_items, rustdoc::all)]

include!(concat!(env!("OUT_DIR"), "/dialects.rs"));
