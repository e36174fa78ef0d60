//! Printing a module piece by piece.

use super::Address;
use crate::shim;
use melior::ir::{
    Attribute, AttributeLike, Module, OperationRef, Type, TypeLike, Value, ValueLike,
};
use mlir_sys::MlirOperation;
use std::ffi::c_void;
use std::marker::PhantomData;

/// Prints parts of one module, without aliases, and with the same names and `distinct` ids in all.
pub struct Printer<'a> {
    raw: *mut shim::MlirBridgePrinter,
    _module: PhantomData<&'a ()>,
}

impl<'a> Printer<'a> {
    /// Names all values, in time linear in the module's size.
    ///
    /// Unless the form is `generic`, the module must be valid: dialects' printers rely on that.
    pub fn new(module: &'a Module, generic: bool) -> Self {
        // SAFETY: the module outlives the printer.
        let raw = unsafe { shim::mlirBridgePrinterCreate(module.as_operation().to_raw(), generic) };
        Self { raw, _module: PhantomData }
    }

    /// The op's text, and the offset of the line of each op in it. Implicit ops have none.
    pub fn operation(&mut self, op: OperationRef<'_, 'a>) -> (&[u8], Vec<(Address, usize)>) {
        unsafe extern "C" fn started(data: *mut c_void, op: MlirOperation, offset: usize) {
            // SAFETY: `data` is the vector below.
            let starts = unsafe { &mut *data.cast::<Vec<(Address, usize)>>() };
            starts.push((Address(op.ptr as usize), offset));
        }
        let mut starts = Vec::<(Address, usize)>::new();
        let data = (&raw mut starts).cast();
        // SAFETY: the text lasts until the printer's next use, which the borrow prevents.
        let text = unsafe {
            shim::bytes(shim::mlirBridgePrintOperation(self.raw, op.to_raw(), Some(started), data))
        };
        (text, starts)
    }

    /// The value as an operand, such as `%0#1`.
    pub fn value(&mut self, value: Value<'_, 'a>) -> &[u8] {
        // SAFETY: as in `operation`.
        unsafe { shim::bytes(shim::mlirBridgePrintValue(self.raw, value.to_raw())) }
    }

    /// The type's text.
    pub fn r#type(&mut self, r#type: Type) -> &[u8] {
        // SAFETY: as in `operation`.
        unsafe { shim::bytes(shim::mlirBridgePrintType(self.raw, r#type.to_raw())) }
    }

    /// The attribute's text.
    pub fn attribute(&mut self, attribute: Attribute) -> &[u8] {
        // SAFETY: as in `operation`.
        unsafe { shim::bytes(shim::mlirBridgePrintAttribute(self.raw, attribute.to_raw())) }
    }
}

impl Drop for Printer<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the only owner.
        unsafe { shim::mlirBridgePrinterDestroy(self.raw) }
    }
}
