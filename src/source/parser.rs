//! Parsing that tells where each thing was defined.

use super::{Address, Report, reports};
use crate::editor::mutable;
use crate::shim;
use melior::ir::operation::{OperationLike, OperationMutLike};
use melior::ir::{Attribute, BlockLike, Location, Module, Operation, Type};
use melior::{Context, StringRef};
use mlir_sys::{MlirAttribute, MlirOperation, MlirStringRef, MlirType, MlirValue};
use std::ffi::c_void;

/// What a text defines, each with the byte offset of its name.
#[derive(Default)]
pub struct Definitions<'c> {
    /// Ops. Where an address comes twice, the later entry holds.
    pub operations: Vec<(Address, usize)>,
    /// Block arguments.
    pub arguments: Vec<(Address, usize)>,
    /// Aliases, in no order.
    pub aliases: Vec<(Aliased<'c>, usize)>,
}

/// What an alias stands for.
#[derive(Clone, Copy)]
pub enum Aliased<'c> {
    /// `#name = …`
    Attribute(Attribute<'c>),
    /// `!name = …`
    Type(Type<'c>),
}

/// Parses text without verifying it, and fills in any `definitions`.
///
/// Unless the text is one module, a module is made to hold its ops.
///
/// The parser recurses at each bracket: the caller must have limited their depth.
pub fn parse<'c>(
    context: &'c Context,
    text: &[u8],
    name: &str,
    definitions: Option<&mut Definitions<'c>>,
) -> Result<Module<'c>, Vec<Report<'c>>> {
    let callbacks = definitions.map(|definitions| shim::MlirBridgeDefinitions {
        data: std::ptr::from_mut(definitions).cast(),
        operation: Some(operation),
        argument: Some(argument),
        attributeAlias: Some(attribute_alias),
        typeAlias: Some(type_alias),
    });
    let callbacks = callbacks.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
    // MLIR's lexer relies on a NUL past the end.
    let terminated = [text, &[0]].concat();
    let source = MlirStringRef { data: terminated.as_ptr().cast(), length: text.len() };
    let holder = Module::new(Location::new(context, name, 0, 0));
    let (block, name) = (holder.body().to_raw(), StringRef::new(name).to_raw());
    // As in mlir-opt: the parser has one thread, and locking for each location makes it a third slower.
    let is_threaded = context.thread_count() > 1;
    let allow_threads = |allowed| is_threaded.then(|| context.enable_multi_threading(allowed));
    allow_threads(false);
    let outcome = reports(context, || {
        // SAFETY: all outlives the call, and the callbacks expect `Definitions` as their data.
        unsafe { shim::mlirBridgeParseInto(context.to_raw(), block, source, name, callbacks) }
            .then_some(())
    });
    allow_threads(true);
    outcome?;
    Ok(take_only_module(&holder).unwrap_or(holder))
}

fn take_only_module<'c>(holder: &Module<'c>) -> Option<Module<'c>> {
    let only = holder.body().first_operation().filter(|op| op.next_in_block().is_none())?;
    (only.name() == holder.as_operation().name()).then(|| {
        mutable(only).remove_from_parent();
        // SAFETY: no block owns the op now.
        Module::from_operation(unsafe { Operation::from_raw(only.to_raw()) })
    })?
}

/// # Safety
///
/// `data` must be what [`parse`] gave the shim.
unsafe fn definitions<'a, 'c>(data: *mut c_void) -> &'a mut Definitions<'c> {
    // SAFETY: `parse` holds the only other reference, and does not use it during the call.
    unsafe { &mut *data.cast() }
}

unsafe extern "C" fn operation(data: *mut c_void, op: MlirOperation, offset: usize) {
    // SAFETY: the shim passes its data on.
    unsafe { definitions(data) }.operations.push((Address(op.ptr as usize), offset));
}

unsafe extern "C" fn argument(data: *mut c_void, value: MlirValue, offset: usize) {
    // SAFETY: the shim passes its data on.
    unsafe { definitions(data) }.arguments.push((Address(value.ptr as usize), offset));
}

unsafe extern "C" fn attribute_alias(data: *mut c_void, value: MlirAttribute, offset: usize) {
    // SAFETY: the shim passes its data on, and the context owns the attribute.
    unsafe {
        definitions(data).aliases.push((Aliased::Attribute(Attribute::from_raw(value)), offset))
    }
}

unsafe extern "C" fn type_alias(data: *mut c_void, value: MlirType, offset: usize) {
    // SAFETY: the shim passes its data on, and the context owns the type.
    unsafe { definitions(data).aliases.push((Aliased::Type(Type::from_raw(value)), offset)) }
}
