//! A compiler for the toy language, from source text to native code.
//!
//! ```
//! use mlir_toy::{Options, Program};
//!
//! let context = mlir_toy::context();
//! let program = Program::from_text(&context, "sum.toy", b"INT32 x = 1.78 + 3.86E0; EXIT x;")?;
//! assert_eq!(program.run(Options::default())?, 4);
//! # Ok::<(), mlir_toy::Error>(())
//! ```
//!
//! In the order of the work: `syntax` parses, `emit` checks and builds the [`dialect`],
//! `debug_info`, `lower` and `runtime` are the passes, and [`Program`] drives them.

mod debug_info;
mod diagnostics;
pub mod dialect;
mod emit;
mod lower;
mod passes;
mod program;
mod runtime;
mod scalar;
mod scopes;
mod sources;
mod syntax;

pub use passes::register_passes;
pub use program::{Error, Options, Program, context};
