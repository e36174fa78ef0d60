//! Turns a dialect's ODS files into a typed, registered dialect in Rust, from a build script.
//!
//! ```no_run
//! fn main() -> Result<(), mlir_ods::Error> {
//!     mlir_ods::Source::new("td/Tutorial.td").build()
//! }
//! ```
//!
//! The crate then says `mlir_bridge::include_dialect!("tutorial");`.
//!
//! There are three layers, each knowing only the one before it:
//!
//! 1. [`Source`] reads TableGen records.
//! 2. [`model`] is what ODS and the overlays say, as plain data.
//! 3. [`rust`] and [`cpp`] write source code from the model.

mod compile;
pub mod cpp;
mod error;
mod fallbacks;
mod llvm;
pub mod model;
mod records;
pub mod rust;
mod source;

pub use error::Error;
pub use fallbacks::{Coverage, Fallback};
pub use llvm::prefix as llvm_prefix;
pub use source::{Source, write_support_files};
