//! Identities and contents that melior does not show.

use crate::shim;
use melior::ir::{
    Attribute, AttributeLike, BlockRef, Location, OperationRef, Type, TypeLike, Value, ValueLike,
};
use melior::{Context, StringRef};

/// Where a part of the IR is in memory. Once that part is erased, another may get its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address(pub(super) usize);

macro_rules! addressed {
    ($($entity:ty),*) => {$(
        impl From<$entity> for Address {
            fn from(entity: $entity) -> Self {
                Self(entity.to_raw().ptr as usize)
            }
        }
    )*};
}

addressed!(OperationRef<'_, '_>, BlockRef<'_, '_>, Value<'_, '_>);
addressed!(Attribute<'_>, Type<'_>, Location<'_>);

/// A dictionary of the attributes that are not among the op's properties.
pub fn discardable_attributes<'c>(op: OperationRef<'c, '_>) -> Attribute<'c> {
    // SAFETY: the op is valid, and every op has such a dictionary.
    unsafe { Attribute::from_raw(shim::mlirBridgeDiscardableAttributes(op.to_raw())) }
}

/// The op's properties, as its generic form shows them.
pub fn properties<'c>(op: OperationRef<'c, '_>) -> Option<Attribute<'c>> {
    // SAFETY: the op is valid, and no properties come back as null.
    unsafe { Attribute::from_option_raw(shim::mlirBridgeProperties(op.to_raw())) }
}

/// Whether the order of the op's operands does not matter.
pub fn is_commutative(op: OperationRef) -> bool {
    // SAFETY: the op is valid.
    unsafe { shim::mlirBridgeIsCommutative(op.to_raw()) }
}

/// The bytes of a `dense_resource` attribute. Empty for any other attribute.
pub fn resource_data<'c>(attribute: Attribute<'c>) -> &'c [u8] {
    // SAFETY: the context owns the blob.
    unsafe { shim::bytes(shim::mlirBridgeResourceData(attribute.to_raw())) }
}

/// Whether the context knows the dialect, which is then loaded.
pub fn has_dialect(context: &Context, name: &str) -> bool {
    let name = StringRef::new(name).to_raw();
    // SAFETY: the name outlives the call, and an unknown dialect comes back as null.
    !unsafe { mlir_sys::mlirContextGetOrLoadDialect(context.to_raw(), name) }.ptr.is_null()
}
