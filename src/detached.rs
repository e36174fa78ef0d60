//! A module that belongs to no context.

use crate::dialect::{arith, memref};
use crate::ir::context_of;
use crate::ods::{Key, store};
use crate::{Constant, Error, View, element, walk};
use melior::Context;
use melior::ir::attribute::{DenseElementsAttribute, FloatAttribute, IntegerAttribute};
use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use melior::ir::{Attribute, AttributeLike, Module, OperationRef, TypeLike};
use std::sync::Arc;

/// A module as plain data: it can be kept, cloned and sent between threads, and put into any
/// context. The arrays of its constants and globals are shared, not copied.
#[derive(Clone)]
pub struct DetachedModule {
    /// The module in the generic form, with zeros in place of those arrays.
    text: Arc<str>,
    /// Each array, with the position of its op in a walk.
    arrays: Arc<[(usize, Constant)]>,
}

impl DetachedModule {
    /// Takes in a valid module, locations included.
    pub fn new(module: Module) -> Result<Self, Error> {
        let take = |(position, op)| Some((position, take_array(op)?));
        let arrays = walk(module.as_operation()).enumerate().filter_map(take).collect();
        let flags = OperationPrintingFlags::new()
            .print_generic_operation_form()
            .enable_debug_info(true, false);
        let text = module.as_operation().to_string_with_flags(flags).map_err(Error::unplaced)?;
        Ok(Self { text: text.into(), arrays })
    }

    /// The module in a context, which must know its dialects or allow unregistered ones.
    pub fn attach<'c>(&self, context: &'c Context) -> Result<Module<'c>, Error> {
        let module = crate::parse(context, self.text.as_bytes(), "module")?;
        let ops: Vec<_> = walk(module.as_operation()).collect();
        for (position, array) in self.arrays.iter() {
            let op = ops[*position];
            let name = array_attribute(op).expect("the array was taken from such an op");
            store(op.to_raw(), Key::Attribute(name), Some(array.to_attribute(context)));
        }
        Ok(module)
    }
}

/// The name of the attribute that holds the op's array.
fn array_attribute(op: OperationRef) -> Option<&'static str> {
    let of_constant = arith::ConstantOp::cast(op).map(|_| "value");
    of_constant.or(memref::GlobalOp::cast(op).map(|_| "initial_value"))
}

/// Replaces the op's array with zeros, and returns it. One that is short to write stays.
fn take_array(op: OperationRef) -> Option<Constant> {
    let name = array_attribute(op)?;
    let attribute = op.attribute(name).ok()?;
    let is_splat = DenseElementsAttribute::try_from(attribute).is_ok_and(|dense| dense.is_splat());
    if is_splat || attribute.is_sparse_elements() {
        return None;
    }
    let (array, r#type) = (Constant::from_attribute(attribute)?, attribute.r#type());
    let context = context_of(op.location());
    if r#type != array.shaped().tensor(context) {
        return None;
    }
    let scalar = element::scalar_type(r#type);
    let zero: Attribute = match scalar.is_float() {
        true => FloatAttribute::new(context, scalar, 0.0).into(),
        false => IntegerAttribute::new(scalar, 0).into(),
    };
    let zeros = DenseElementsAttribute::splat(r#type, zero).into();
    store(op.to_raw(), Key::Attribute(name), Some(zeros)).then_some(array)
}
