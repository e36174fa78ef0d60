//! Edit MLIR files without losing their comments, names and layout.
//!
//! - [`Tree`] holds any text as tokens, trivia and matched brackets. It needs no MLIR.
//! - `Document` binds a tree to real operations. Change them in any way, and print a text in which
//!   all that did not change is byte for byte as it was. It needs the default feature `bind`.

#![forbid(unsafe_code)]

#[cfg(feature = "bind")]
mod bind;
#[cfg(feature = "bind")]
mod print;
mod syntax;

#[cfg(feature = "bind")]
pub use bind::{Diagnostic, Document, Entity, Error, SourceMap};
#[cfg(feature = "bind")]
pub use print::{Form, Options, Printed};
pub use syntax::{Kind, Part, Position, Tree, Trivia, split};
