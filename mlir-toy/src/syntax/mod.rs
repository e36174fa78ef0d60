//! From text to a syntax tree.

pub mod ast;
mod expressions;
mod statements;
mod tokens;

pub use statements::parse;
