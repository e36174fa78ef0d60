//! What the code from `mlir-ods` stands on. Of all this, users meet [`Codec`] and its types.

mod codec;
mod definition;
#[doc(hidden)]
pub mod hooks;
mod parts;
mod state;

pub use codec::{AtMostOne, Codec, Index, IntegerEnum, List, Signed, Symbol, Unit};
pub use parts::attribute;

pub(crate) use {codec::codec, parts::store};

#[doc(hidden)]
pub use {
    crate::definition,
    crate::view::Rebind,
    crate::{
        Build, Complaint, Editor, Elements, Error, Folded, Pass, PassBody, Pattern, SymbolRef,
        Symbols, View,
    },
    bitflags::bitflags,
    definition::{Defined, Definition, EnumAttribute, ValueOf, cast, encode, make, parameter},
    melior::Context,
    melior::dialect::DialectHandle,
    melior::ir::attribute::{
        ArrayAttribute, DictionaryAttribute, FloatAttribute, IntegerAttribute,
    },
    melior::ir::r#type::{FunctionType, IntegerType, MemRefType, RankedTensorType},
    melior::ir::{
        AffineMap, Attribute, BlockRef, Location, Operation, OperationRef, RegionRef, Type,
        TypeLike, Value, ValueLike,
    },
    parts::{
        Key, Sizes, get, name, nest, operands, regions, required, results, set, set_nesting,
        set_operands, set_successors, successors,
    },
    state::State,
};

/// A dialect's handle, as only C can make it.
#[doc(hidden)]
#[repr(transparent)]
pub struct StaticHandle(mlir_sys::MlirDialectHandle);

impl From<StaticHandle> for DialectHandle {
    fn from(handle: StaticHandle) -> Self {
        // SAFETY: the functions that return one point it at static data.
        unsafe { Self::from_raw(handle.0) }
    }
}

/// Includes the Rust that a build script's `mlir_ods::Source::build` wrote for the named dialect.
#[macro_export]
macro_rules! include_dialect {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"));
    };
}
