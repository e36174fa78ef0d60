//! What melior lacks, for building a compiler on MLIR in Rust.
//!
//! - [`dialect`]: upstream dialects with typed builders and views, and [`Builder`] to place ops.
//!   [`include_dialect!`] brings in one of your own, which the `mlir-ods` crate generates.
//! - [`Editor`], [`SymbolTable`] and [`Pattern`]: changes to IR.
//! - [`Pass`] and [`Pipeline`]: transformations, and [`opt_main`] to run them from a command line.
//! - [`Jit`], [`emit`] and [`Target`]: compiled code.
//!
//! The API takes and returns melior's types.

// Generated code names this crate by its path, wherever that code is.
extern crate self as mlir_bridge;

mod builder;
mod bytes;
mod codegen;
mod constants;
mod destination;
mod detached;
mod diagnostics;
pub mod dialect;
mod editor;
mod element;
mod elements;
mod ir;
mod jit;
pub mod ods;
mod opt;
mod overflow;
mod pass;
mod pattern;
mod pipeline;
mod registry;
mod shim;
pub mod source;
mod symbols;
mod target;
pub mod traits;
mod view;

/// The version of melior whose types this crate takes and returns.
pub use melior;

pub use builder::Builder;
pub use bytes::AlignedBytes;
pub use codegen::{Format, emit, lower_to_llvm};
pub use constants::Constant;
pub use destination::{Destination, WriteError};
pub use detached::DetachedModule;
pub use diagnostics::{Complaint, Diagnostic, Error, OpError, Position};
pub use editor::{Editor, edit};
pub use element::{Element, Number, Shaped};
pub use elements::Elements;
pub use ir::{
    ValueId, arguments, blocks, context_of, defining_op, discardable_attributes, distinct,
    find_all, is_used, operations, parse, users, verify, walk,
};
pub use jit::{Jit, PackedFunction};
pub use opt::opt_main;
pub use overflow::overflows;
pub use pass::{Pass, PassBody, PassOptions, run_passes};
pub use pattern::{Folded, Pattern, rewrite};
pub use pipeline::Pipeline;
pub use symbols::{SymbolRef, SymbolTable, SymbolUse, Symbols};
pub use target::Target;
pub use view::{Build, View};
