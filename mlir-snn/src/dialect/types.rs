//! The shapes and element types of values, on tensors and on memrefs.

use melior::ir::r#type::{MemRefType, RankedTensorType};
use melior::ir::{AffineMap, ShapedTypeLike, Type, TypeLike, Value, ValueLike};
use mlir_bridge::ods::Codec;
use mlir_bridge::{Element, Shaped, context_of};

/// Reads a memref type that has a static shape and the default layout and memory space.
pub fn buffer_type(r#type: Type) -> Option<Shaped> {
    let memref = MemRefType::try_from(r#type).ok()?;
    let default_layout = AffineMap::decode(memref.layout()).is_some_and(|map| map.is_identity());
    Shaped::of(r#type).filter(|_| memref.memory_space().is_none() && default_layout)
}

/// Reads a tensor type that has a static shape and no encoding.
pub fn tensor_type(r#type: Type) -> Option<Shaped> {
    let tensor = RankedTensorType::try_from(r#type).ok()?;
    Shaped::of(r#type).filter(|_| tensor.encoding().is_none())
}

/// The shape of a tensor of `i1`, such as a comparison gives. We call that a *mask*.
fn mask_shape(r#type: Type) -> Option<Vec<usize>> {
    let tensor = RankedTensorType::try_from(r#type).ok()?;
    let is_mask = is_bit(tensor.element()) && tensor.encoding().is_none();
    let size = |axis| match tensor.dim_size(axis) {
        Ok(melior::ir::r#type::DimSize::Static(size)) => Some(size as usize),
        _ => None,
    };
    (0..tensor.rank()).map(size).collect::<Option<_>>().filter(|_| is_mask)
}

/// Whether it is the scalar type `i1`.
pub fn is_bit(r#type: Type) -> bool {
    melior::ir::r#type::IntegerType::try_from(r#type).is_ok_and(|integer| integer.width() == 1)
}

/// Whether the value is a tensor of `i1` with a static shape.
pub fn is_mask(value: Value) -> bool {
    mask_shape(value.r#type()).is_some()
}

/// The element type and shape of a signal. A mask counts as bytes, which is how it is stored.
///
/// Panics unless the value has a static shape, as those of a verified network do.
pub fn shaped(signal: Value) -> Shaped {
    let r#type = signal.r#type();
    let as_bytes = || Some(Shaped { element: Element::I8, shape: mask_shape(r#type)? });
    Shaped::of(r#type).or_else(as_bytes).expect("the signal has a static shape")
}

/// The type of one element of a tensor or memref. A scalar's is its own.
pub fn scalar_type<'c>(value: Value<'c, '_>) -> Type<'c> {
    let r#type = value.r#type();
    let of_tensor = RankedTensorType::try_from(r#type).map(|tensor| tensor.element());
    of_tensor.or(MemRefType::try_from(r#type).map(|memref| memref.element())).unwrap_or(r#type)
}

/// The tensor type with this shape and any type of element.
pub fn tensor_of<'c>(shape: &[usize], scalar: Type<'c>) -> Type<'c> {
    let sizes: Vec<_> = shape.iter().map(|&size| size as u64).collect();
    RankedTensorType::new(&sizes, scalar, None).into()
}

/// A tensor type if `model` is a tensor, and else a memref type.
pub fn in_form_of<'c>(model: Value<'c, '_>, shaped: &Shaped) -> Type<'c> {
    let context = context_of(model.location());
    if model.r#type().is_tensor() { shaped.tensor(context) } else { shaped.memref(context) }
}

/// The distance between neighbours along each axis, when the elements lie row by row.
pub fn row_major_strides(shape: &[usize]) -> Vec<usize> {
    (1..=shape.len()).map(|axis| shape[axis..].iter().product()).collect()
}

/// Sizes as MLIR's attributes take them.
pub fn signed(sizes: &[usize]) -> Vec<i64> {
    sizes.iter().map(|&size| size as i64).collect()
}
