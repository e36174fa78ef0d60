//! Parsing, verifying and walking IR.

use crate::diagnostics::capture;
use crate::{Diagnostic, Error, Position, View};
use melior::ir::operation::OperationLike;
use melior::ir::{
    Attribute, AttributeLike, BlockLike, BlockRef, Identifier, Location, Module, Operation,
    OperationRef, RegionLike, RegionRef, Value, ValueLike,
};
use melior::{Context, StringRef};
use smallvec::SmallVec;
use std::iter::successors;

const BYTECODE_MAGIC: &[u8] = b"ML\xefR";

/// MLIR's parser recurses at each bracket, and would overflow the stack.
const DEEPEST: usize = 256;

/// A value's identity, as a key for maps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ValueId(usize);

impl From<Value<'_, '_>> for ValueId {
    fn from(value: Value) -> Self {
        Self(value.to_raw().ptr as usize)
    }
}

/// Parses and verifies a module, from text or bytecode. Errors start with `name`, line and column.
pub fn parse<'c>(context: &'c Context, source: &[u8], name: &str) -> Result<Module<'c>, Error> {
    let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
    if !source.starts_with(BYTECODE_MAGIC)
        && let Some((line, column)) = too_deep(source)
    {
        return Err(Error::Diagnostics(vec![Diagnostic {
            position: Some(Position { file: name.into(), line, column }),
            message: format!("brackets are nested more than {DEEPEST} deep, the limit"),
        }]));
    }
    // MLIR's lexer relies on a NUL past the end.
    let terminated = [source, &[0]].concat();
    let source = mlir_sys::MlirStringRef { data: terminated.as_ptr().cast(), length: source.len() };
    let op = capture(context, || {
        let name = StringRef::new(name).to_raw();
        // SAFETY: both strings outlive the call, and failure comes back as null.
        unsafe {
            Operation::from_option_raw(crate::shim::mlirBridgeParseModule(
                context.to_raw(),
                source,
                name,
            ))
        }
    })?;
    Ok(Module::from_operation(op).expect("the parser wraps all in a module"))
}

/// The line and column of the first bracket that is within [`DEEPEST`] others.
fn too_deep(source: &[u8]) -> Option<(u32, u32)> {
    let mut open = Vec::new();
    for (line, text) in (1..).zip(source.split(|&byte| byte == b'\n')) {
        let (mut in_string, mut last) = (false, 0);
        for (column, &byte) in (1..).zip(text) {
            match (last, byte) {
                (b'\\', _) if in_string => {
                    last = 0;
                    continue;
                }
                (_, b'"') => in_string = !in_string,
                _ if in_string => {}
                (b'/', b'/') => break,
                (b'-', b'>') => {}
                (_, b'(' | b'[' | b'{' | b'<') => open.push(byte),
                (_, b'>') => _ = open.pop_if(|&mut bracket| bracket == b'<'),
                // A `<` that is still open here was a comparison.
                (_, b')' | b']' | b'}') => while open.pop() == Some(b'<') {},
                _ => {}
            }
            if open.len() > DEEPEST {
                return Some((line, column));
            }
            last = byte;
        }
    }
    None
}

/// Verifies a module.
pub fn verify(module: &Module) -> Result<(), Error> {
    let op = module.as_operation();
    capture(context_of(op.location()), || op.verify().then_some(()))
}

/// The ops of a block, in order.
pub fn operations<'c: 'a, 'a>(
    block: BlockRef<'c, 'a>,
) -> impl Iterator<Item = OperationRef<'c, 'a>> {
    successors(block.first_operation(), OperationLike::next_in_block)
}

/// The blocks of a region, in order.
pub fn blocks<'c: 'a, 'a>(region: RegionRef<'c, 'a>) -> impl Iterator<Item = BlockRef<'c, 'a>> {
    successors(region.first_block(), BlockLike::next_in_region)
}

/// The arguments of a block, in order.
pub fn arguments<'c: 'a, 'a>(block: BlockRef<'c, 'a>) -> impl Iterator<Item = Value<'c, 'a>> {
    (0..block.argument_count()).flat_map(move |index| block.argument(index)).map(Into::into)
}

/// `root` and the ops at any depth within it, each before those that it holds.
///
/// It is lazy: to erase or move ops on the way, take them from [`find_all`].
#[inline]
pub fn walk<'c: 'a, 'a>(root: OperationRef<'c, 'a>) -> impl Iterator<Item = OperationRef<'c, 'a>> {
    // The next op of each block that has been entered.
    let mut pending = SmallVec::<[_; 8]>::new();
    pending.push(root);
    std::iter::from_fn(move || {
        let op = pending.pop()?;
        if op.to_raw().ptr != root.to_raw().ptr
            && let Some(next) = op.next_in_block()
        {
            pending.push(next);
        }
        if op.region_count() > 0 {
            let start = pending.len();
            pending.extend(op.regions().flat_map(blocks).flat_map(|block| block.first_operation()));
            pending[start..].reverse();
        }
        Some(op)
    })
}

/// The ops of one kind at any depth within `root`, in order.
pub fn find_all<'c: 'a, 'a, V: View<'c, 'a>>(root: OperationRef<'c, 'a>) -> Vec<V> {
    walk(root).filter_map(V::cast).collect()
}

/// The op whose result the value is, if that op is of this kind.
pub fn defining_op<'c: 'a, 'a, V: View<'c, 'a>>(value: Value<'c, 'a>) -> Option<V> {
    // SAFETY: the getter runs only on a result, whose op lives as long as it does.
    V::cast(value.is_operation_result().then(|| unsafe {
        OperationRef::from_raw(mlir_sys::mlirOpResultGetOwner(value.to_raw()))
    })?)
}

/// The op of each operand that is this value, in no particular order.
pub fn users<'c: 'a, 'a>(value: Value<'c, 'a>) -> Vec<OperationRef<'c, 'a>> {
    use mlir_sys::{mlirOpOperandGetNextUse, mlirOpOperandGetOwner, mlirValueGetFirstUse};
    let non_null = |operand: mlir_sys::MlirOpOperand| (!operand.ptr.is_null()).then_some(operand);
    // SAFETY: the value is valid, and its list of uses does not change during the walk.
    unsafe {
        let uses = successors(non_null(mlirValueGetFirstUse(value.to_raw())), |&last| {
            non_null(mlirOpOperandGetNextUse(last))
        });
        uses.map(|operand| OperationRef::from_raw(mlirOpOperandGetOwner(operand))).collect()
    }
}

/// The attributes of an op that its definition does not declare.
pub fn discardable_attributes<'c: 'a, 'a>(
    op: OperationRef<'c, 'a>,
) -> impl Iterator<Item = (Identifier<'c>, Attribute<'c>)> {
    (0..op.discardable_attribute_count()).flat_map(move |index| op.discardable_attribute_at(index))
}

/// Whether any op has the value as an operand.
pub fn is_used(value: Value) -> bool {
    // SAFETY: the value is valid, and no use comes back as null.
    unsafe { !mlir_sys::mlirOpOperandIsNull(mlir_sys::mlirValueGetFirstUse(value.to_raw())) }
}

/// An attribute that is equal to no other, as the identity of debug information is.
pub fn distinct(context: &Context) -> Attribute<'_> {
    // SAFETY: the attribute that it refers to is valid.
    unsafe {
        Attribute::from_raw(mlir_sys::mlirDisctinctAttrCreate(Attribute::unit(context).to_raw()))
    }
}

/// The location's context, by a reference that lasts as long as the context does.
///
/// melior's `ContextRef::to_ref` points into the `ContextRef` itself, which is usually a
/// temporary. So the handles are kept here, one word for each address that a context has had.
pub fn context_of<'c>(location: Location<'c>) -> &'c Context {
    use std::cell::RefCell;
    use std::mem::ManuallyDrop;
    thread_local!(static HANDLES: RefCell<Vec<&'static ManuallyDrop<Context>>> = const { RefCell::new(Vec::new()) });

    let wanted = location.context();
    HANDLES.with_borrow_mut(|handles| {
        if let Some(&known) = handles.iter().rev().find(|known| ****known == wanted) {
            return &**known;
        }
        // SAFETY: a `Context` is only a handle. This copy is never dropped, and is lent out only
        // for `'c`, during which a context lives at that address.
        let copy = ManuallyDrop::new(unsafe { std::ptr::read(wanted.to_ref()) });
        let leaked = &*Box::leak(Box::new(copy));
        handles.push(leaked);
        leaked
    })
}
