//! What the code from `mlir-ods` stands on.

mod codec;
mod state;

pub use crate::Error;
pub use codec::{Codec, IntegerEnum, Symbol, Unit};
pub use melior::dialect::DialectHandle;
pub use melior::ir::{Attribute, Location, Operation, OperationRef, RegionRef, Type, Value};
pub use state::{State, Traits};

use melior::StringRef;
use melior::ir::attribute::DenseI32ArrayAttribute;
use melior::ir::operation::OperationLike;
use std::ops::Range;

/// All the parts of an op but its location.
pub trait Build<'c> {
    /// Creates the op, outside any block. Its regions are empty.
    fn build(self, location: Location<'c>) -> Result<Operation<'c>, Error>;
}

/// A borrowed op of a known kind.
pub trait View<'c, 'a>: Copy {
    /// Views the op, if it is of this kind.
    fn cast(op: OperationRef<'c, 'a>) -> Option<Self>;

    /// The op behind the view.
    fn operation(self) -> OperationRef<'c, 'a>;
}

impl<'c, 'a> View<'c, 'a> for OperationRef<'c, 'a> {
    fn cast(op: Self) -> Option<Self> {
        Some(op)
    }

    fn operation(self) -> Self {
        self
    }
}

/// The checks of a dialect's ops that ODS cannot express.
pub trait Verifier {
    /// Runs after the op has met its ODS constraints. The error is worded to follow "'name' op".
    fn verify(op: OperationRef) -> Result<(), String>;
}

/// The C side of a dialect's registration.
#[doc(hidden)]
pub mod raw {
    use crate::OpError;
    use crate::diagnostics::guard_callback;
    pub use mlir_sys::MlirDialectHandle;

    pub type VerifyCallback = unsafe extern "C" fn(mlir_sys::MlirOperation) -> bool;

    /// # Safety
    ///
    /// `op` must be valid during the call.
    pub unsafe extern "C" fn verify<V: super::Verifier>(op: mlir_sys::MlirOperation) -> bool {
        // SAFETY: the caller vouches for it.
        let op = unsafe { super::OperationRef::from_raw(op) };
        guard_callback(op, || V::verify(op).map_err(|message| OpError::new(op, message)))
    }
}

/// How an op divides its operands or results into groups.
#[derive(Clone, Copy)]
pub enum Sizes {
    /// An attribute holds the size of each group.
    Stored,
    /// The groups marked `true` share equally what the others, of one value each, leave.
    Shared(&'static [bool]),
}

/// Whether the op has this full name.
pub fn is_named(op: OperationRef, name: &str) -> bool {
    op.name().as_string_ref().as_str() == Ok(name)
}

/// The values of one operand group.
pub fn operands<'c, 'a>(
    op: OperationRef<'c, 'a>,
    sizes: Sizes,
    group: usize,
) -> impl Iterator<Item = Value<'c, 'a>> {
    let range = span(op, sizes, state::OPERAND_SIZES, op.operand_count(), group);
    range.filter_map(move |index| op.operand(index).ok())
}

/// The values of one result group.
pub fn results<'c, 'a>(
    op: OperationRef<'c, 'a>,
    sizes: Sizes,
    group: usize,
) -> impl Iterator<Item = Value<'c, 'a>> {
    let range = span(op, sizes, state::RESULT_SIZES, op.result_count(), group);
    range.filter_map(move |index| op.result(index).ok().map(Into::into))
}

/// One of the op's regions.
pub fn region<'c, 'a>(op: OperationRef<'c, 'a>, index: usize) -> Option<RegionRef<'c, 'a>> {
    op.region(index).ok()
}

/// The value of an inherent or discardable attribute, if the op has one of this name and kind.
pub fn attribute<'c, C: Codec<'c> + ?Sized>(
    op: OperationRef<'c, '_>,
    name: &str,
) -> Option<C::Decoded> {
    // SAFETY: the op is valid, and a missing attribute comes back as null.
    let found = unsafe {
        let name = StringRef::new(name).to_raw();
        Attribute::from_option_raw(mlir_sys::mlirOperationGetAttributeByName(op.to_raw(), name))
    };
    C::decode(found?)
}

/// Unwraps a part that ODS says is there.
pub fn required<T>(part: Option<T>, name: &str) -> T {
    part.unwrap_or_else(|| panic!("the op has no valid `{name}`; verify it before reading it"))
}

fn span(op: OperationRef, sizes: Sizes, name: &str, total: usize, group: usize) -> Range<usize> {
    let size = |index: usize| match sizes {
        Sizes::Stored => {
            let stored = attribute::<Attribute>(op, name);
            let stored = stored.and_then(|found| DenseI32ArrayAttribute::try_from(found).ok());
            required(stored.and_then(|found| found.element(index).ok()), name) as usize
        }
        Sizes::Shared(variable) if variable[index] => {
            let sharing = variable.iter().filter(|&&variable| variable).count();
            (total + sharing).saturating_sub(variable.len()) / sharing
        }
        Sizes::Shared(_) => 1,
    };
    let start = (0..group).map(size).sum();
    start..start + size(group)
}
