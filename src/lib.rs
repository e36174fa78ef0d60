//! What melior lacks, for building a compiler on MLIR in Rust.
//!
//! - [`dialect`]: upstream dialects with typed builders and views, and [`Builder`] to place ops.
//! - [`Editor`] and [`Pass`]: transformations, and [`opt_main`] to run them from a command line.
//! - [`Jit`], [`emit_object`] and [`Target`]: compiled code.
//!
//! The API takes and returns melior's types.

// Generated code names this crate by its path, wherever that code is.
extern crate self as mlir_bridge;

mod builder;
mod bytes;
mod codegen;
mod constants;
mod destination;
mod diagnostics;
pub mod dialect;
mod editor;
mod element;
mod ir;
mod jit;
pub mod ods;
mod pass;
mod shim;
pub mod source;
mod target;

pub use builder::Builder;
pub use bytes::AlignedBytes;
pub use codegen::{emit_object, lower_to_llvm};
pub use constants::Constant;
pub use destination::{Destination, WriteError};
pub use diagnostics::{Error, OpError};
pub use editor::{Editor, edit};
pub use element::{Element, Number, Shaped};
pub use ir::{ValueId, find_all, is_used, operations, parse, verify};
pub use jit::{Jit, PackedFunction};
pub use ods::{Build, View};
pub use pass::{Pass, PassOptions, opt_main};
pub use target::Target;
