//! Upstream's parser and printer, with the place of each op in the text.
//!
//! This is what `mlir-syntax` stands on. To only read a module, use [`parse`](crate::parse).

mod contents;
mod parser;
mod printer;
mod reports;

pub use contents::{
    Address, discardable_attributes, has_dialect, is_commutative, properties, resource_data,
};
pub use parser::{Aliased, Definitions, parse};
pub use printer::Printer;
pub use reports::{Report, edit, reports};
