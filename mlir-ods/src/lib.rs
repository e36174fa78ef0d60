//! Turns a dialect's ODS files into typed Rust, from a build script.
//!
//! There are three layers, each knowing only the one before it:
//!
//! 1. [`Source`] reads TableGen records.
//! 2. [`model`] is what ODS says, as plain data.
//! 3. [`rust`] and [`cpp`] write source code from the model.

pub mod cpp;
pub mod model;
mod records;
pub mod rust;

pub use records::Source;

/// Why a dialect could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// TableGen refused the files, or a record lacks a field that ODS gives it.
    #[error(transparent)]
    TableGen(#[from] tblgen::Error),
    /// No `Dialect` record has this name.
    #[error("the files define no dialect named `{0}`")]
    NoDialect(String),
    /// The names in the files do not make valid Rust.
    #[error("the generated Rust does not parse: {0}")]
    Rust(#[from] syn::Error),
}
