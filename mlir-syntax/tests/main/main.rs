//! All of the crate's tests, in one binary because each link against MLIR is slow.

#[cfg(feature = "cli")]
mod bound;
mod files;
mod syntax;
