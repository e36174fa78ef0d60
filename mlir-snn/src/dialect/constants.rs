//! Constants: `arith.constant` on tensors, and constant globals on memrefs.

use super::types::{is_mask, shaped};
use crate::limits;
use melior::Context;
use melior::ir::attribute::{DenseElementsAttribute, FloatAttribute, IntegerAttribute};
use melior::ir::{Attribute, Value};
use mlir_bridge::dialect::{arith, memref};
use mlir_bridge::{Builder, Constant, Number, Shaped, defining_op};

/// A tensor with these elements. A large one shares them.
pub fn tensor_constant<'c: 'a, 'a>(b: Builder<'c, 'a>, elements: &Constant) -> Value<'c, 'a> {
    b.value(arith::constant(elements.to_attribute(b.context())))
}

/// The attribute of the `arith.constant` that gives the value.
pub fn constant_attribute<'c: 'a, 'a>(value: Value<'c, 'a>) -> Option<Attribute<'c>> {
    defining_op::<arith::ConstantOp>(value).map(|op| op.value())
}

/// Whether an `arith.constant` gives the value.
pub fn is_constant(value: Value) -> bool {
    constant_attribute(value).is_some()
}

/// The elements of a constant tensor, if it has all its data. A mask's are bytes of 0 and 1.
pub fn constant(value: Value) -> Option<Constant> {
    let attribute = constant_attribute(value)?;
    if !is_mask(value) {
        return Constant::from_attribute(attribute);
    }
    let bits = DenseElementsAttribute::try_from(attribute).ok()?;
    let bytes = (0..bits.len()).map(|index| i64::from(bits.bool_element(index).unwrap_or(false)));
    Some(Constant::from_numbers(shaped(value), bytes))
}

/// The number of a constant scalar, or the one that fills a constant tensor. It takes no time,
/// however large the tensor.
pub fn splat(value: Value) -> Option<Number> {
    let mut attribute = constant_attribute(value)?;
    if let Ok(dense) = DenseElementsAttribute::try_from(attribute) {
        attribute = dense.is_splat().then(|| dense.splat_value())?;
    }
    let float = FloatAttribute::try_from(attribute).map(|float| float.value().into());
    float.or(IntegerAttribute::try_from(attribute).map(|integer| integer.value().into())).ok()
}

/// A private constant, which [`load_global`] reads.
pub fn constant_global<'c, 'a, 'b>(
    context: &'c Context,
    name: &'b str,
    constant: &Constant,
) -> memref::GlobalOpBuilder<'c, 'a, 'b> {
    global_of(context, name, constant.shaped(), constant.to_attribute(context))
}

/// As [`constant_global`], for elements that are an attribute already.
pub fn global_of<'c, 'a, 'b>(
    context: &'c Context,
    name: &'b str,
    shaped: &Shaped,
    elements: Attribute<'c>,
) -> memref::GlobalOpBuilder<'c, 'a, 'b> {
    let r#type = shaped.memref(context).try_into().expect("it is a memref");
    memref::global(name, r#type).sym_visibility("private").constant(true).initial_value(elements)
}

pub fn define_global(globals: Builder, name: &str, constant: &Constant, alignment: Option<i64>) {
    globals.insert(constant_global(globals.context(), name, constant).alignment(alignment));
}

/// The elements of a global, if it is a constant that has all its data and is within the limit.
pub fn global_constant(global: memref::GlobalOp) -> Option<Constant> {
    let fits = Shaped::of(global.r#type().into())?.count() <= limits::PARAMETERS;
    Constant::from_attribute(global.initial_value().filter(|_| fits && global.constant())?)
}

pub fn load_global<'c: 'a, 'a>(b: Builder<'c, 'a>, name: &str, shaped: &Shaped) -> Value<'c, 'a> {
    b.value(memref::get_global(shaped.memref(b.context()), name))
}
