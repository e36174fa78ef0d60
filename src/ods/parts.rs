//! Reads and writes the parts of an op for its view.

#![allow(missing_docs, reason = "only generated code uses these")]

use super::Codec;
use crate::editor::mutable;
use crate::{Editor, shim};
use melior::StringRef;
use melior::ir::operation::{OperationLike, OperationMutLike};
use melior::ir::{Attribute, AttributeLike, BlockRef, OperationRef, RegionRef, Value};
use mlir_sys::*;
use std::ops::Range;

pub(super) const OPERAND_SIZES: &str = "operandSegmentSizes";
pub(super) const RESULT_SIZES: &str = "resultSegmentSizes";

/// The name of an attribute or a property.
#[derive(Clone, Copy)]
pub enum Key<'n> {
    Attribute(&'n str),
    Property(&'n str),
}

/// How an op divides its operands, results, regions or successors into groups.
#[derive(Clone, Copy)]
pub enum Sizes {
    /// An attribute holds the size of each group.
    Stored,
    /// The groups marked `true` share equally what the others, of one item each, leave.
    Shared(&'static [bool]),
}

impl<'n> Key<'n> {
    pub(crate) fn name(self) -> &'n str {
        let (Self::Attribute(name) | Self::Property(name)) = self;
        name
    }
}

/// The op's full name.
#[inline]
pub fn name<'c>(op: OperationRef<'c, '_>) -> &'c [u8] {
    // SAFETY: the op is valid, and the context keeps its name.
    unsafe { shim::bytes(shim::mlirBridgeOpName(op.to_raw())) }
}

macro_rules! groups {
    ($($function:ident: $item:ident, $count:ident, $get:ident, $stored:expr;)*) => {$(
        #[inline]
        pub fn $function<'c, 'a>(op: OperationRef<'c, 'a>, sizes: Sizes, group: usize) -> impl Iterator<Item = $item<'c, 'a>> {
            let raw = op.to_raw();
            // SAFETY: the op is valid, and `span` stays below the count.
            span(op, sizes, $stored, unsafe { $count(raw) } as usize, group).map(move |index| unsafe { $item::from_raw($get(raw, index as isize)) })
        }
    )*};
}

groups! {
    operands: Value, mlirOperationGetNumOperands, mlirOperationGetOperand, OPERAND_SIZES;
    results: Value, mlirOperationGetNumResults, mlirOperationGetResult, RESULT_SIZES;
    regions: RegionRef, mlirOperationGetNumRegions, mlirOperationGetRegion, "";
    successors: BlockRef, mlirOperationGetNumSuccessors, mlirOperationGetSuccessor, "";
}

/// Divides the values into lists of the sizes that the named attribute holds.
pub fn nest<T>(op: OperationRef, name: &str, mut values: impl Iterator<Item = T>) -> Vec<Vec<T>> {
    let sizes = required(attribute::<[i32]>(op, name), name);
    sizes.iter().map(|&size| values.by_ref().take(size as usize).collect()).collect()
}

/// The value of an inherent or discardable attribute, if the op has one of this name and kind.
pub fn attribute<'c, C: Codec<'c> + ?Sized>(
    op: OperationRef<'c, '_>,
    name: &str,
) -> Option<C::Decoded> {
    get::<C>(op, Key::Attribute(name))
}

#[inline]
pub fn get<'c, C: Codec<'c> + ?Sized>(op: OperationRef<'c, '_>, key: Key) -> Option<C::Decoded> {
    let (op, name) = (op.to_raw(), StringRef::new(key.name()).to_raw());
    // SAFETY: the op is valid, and what it lacks comes back as null.
    C::decode(unsafe {
        Attribute::from_option_raw(match key {
            Key::Attribute(_) => mlirOperationGetAttributeByName(op, name),
            Key::Property(_) => shim::mlirBridgeGetProperty(op, name),
        })
    }?)
}

/// Unwraps a part that ODS says is there.
#[inline]
pub fn required<T>(part: Option<T>, name: &str) -> T {
    part.unwrap_or_else(|| panic!("there is no valid `{name}`; verify the IR before reading it"))
}

pub fn set<'c: 'a + 'b, 'a, 'b, C: Codec<'c> + ?Sized>(
    editor: &Editor<'c, 'a>,
    op: OperationRef<'c, 'a>,
    key: Key,
    value: Option<C::Value<'b>>,
) {
    let encoded = value.map(|value| C::encode(editor.context(), value));
    let absent = || C::absent(editor.context()).filter(|_| matches!(key, Key::Property(_)));
    let value = encoded.or_else(absent);
    editor.modify(op, || match store(op.to_raw(), key, value) {
        true => Ok(()),
        false => Err(format!("cannot take that kind of attribute as its `{}`", key.name())),
    });
}

/// Sets or removes an attribute, or sets a property. False if the op stores another kind there.
pub(crate) fn store(op: MlirOperation, key: Key, value: Option<Attribute>) -> bool {
    let name = StringRef::new(key.name()).to_raw();
    // SAFETY: callers pass a valid op, and only an attribute is ever set to null.
    unsafe {
        match key {
            Key::Attribute(_) => shim::mlirBridgeSetAttribute(op, name, raw_or_null(value)),
            Key::Property(_) => {
                value.is_some_and(|value| shim::mlirBridgeSetProperty(op, name, value.to_raw()))
            }
        }
    }
}

pub(super) fn raw_or_null(attribute: Option<Attribute>) -> MlirAttribute {
    attribute.map_or(MlirAttribute { ptr: std::ptr::null() }, |found| found.to_raw())
}

pub fn set_operands<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    op: OperationRef<'c, 'a>,
    sizes: Sizes,
    group: usize,
    values: &[Value<'c, 'a>],
) {
    editor.modify(op, || {
        let mut all: Vec<_> = op.operands().collect();
        all.splice(span(op, sizes, OPERAND_SIZES, all.len(), group), values.iter().copied());
        mutable(op).set_operands(&all);
        Ok(())
    });
    if let Sizes::Stored = sizes {
        let mut stored = required(attribute::<[i32]>(op, OPERAND_SIZES), OPERAND_SIZES).to_vec();
        stored[group] = values.len() as i32;
        editor.set_attribute::<[i32]>(op, OPERAND_SIZES, Some(&stored));
    }
}

pub fn set_nesting<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    op: OperationRef<'c, 'a>,
    name: &str,
    lists: &[&[Value<'c, 'a>]],
) {
    let sizes: Vec<_> = lists.iter().map(|list| list.len() as i32).collect();
    editor.set_attribute::<[i32]>(op, name, Some(&sizes));
}

pub fn set_successors<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    op: OperationRef<'c, 'a>,
    sizes: Sizes,
    group: usize,
    blocks: &[BlockRef<'c, 'a>],
) {
    editor.modify(op, || {
        let places = span(op, sizes, "", op.successor_count(), group);
        if places.len() != blocks.len() {
            return Err("cannot change its number of successors".into());
        }
        places.zip(blocks).for_each(|(index, block)| mutable(op).set_successor(index, block));
        Ok(())
    });
}

/// The indices of a group, all below `total` even in an op that would not verify.
#[inline]
fn span(op: OperationRef, sizes: Sizes, name: &str, total: usize, group: usize) -> Range<usize> {
    let (start, size): (usize, _) = match sizes {
        Sizes::Stored => {
            let stored = required(attribute::<[i32]>(op, name), name);
            let size = |&size: &i32| size.max(0) as usize;
            (stored[..group].iter().map(size).sum(), size(&stored[group]))
        }
        Sizes::Shared(is_variable) => {
            let sharing = is_variable.iter().filter(|&&is_variable| is_variable).count();
            let share = (total + sharing).saturating_sub(is_variable.len()) / sharing.max(1);
            let size = |&is_variable: &bool| if is_variable { share } else { 1 };
            (is_variable[..group].iter().map(size).sum(), size(&is_variable[group]))
        }
    };
    start.min(total)..(start + size).min(total)
}
