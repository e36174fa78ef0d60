//! Ties a text to the IR that upstream parses from it, and that IR to what edits make of it.

mod distinct;
mod document;
mod error;
mod layout;
mod matching;
mod reader;
mod rename;
mod snapshot;
mod source;
mod source_map;
mod stand_in;

pub use document::Document;
pub use error::{Diagnostic, Error};
pub(crate) use layout::{Layout, OpText};
pub(crate) use matching::Matching;
pub(crate) use reader::{read, verify};
pub(crate) use snapshot::{
    BlockId, Item, Live, OpId, ROOT, RegionId, Snapshot, ValueId, by_address,
};
pub(crate) use source::{Name, Source, TokenFinder};
pub use source_map::{Entity, SourceMap};
