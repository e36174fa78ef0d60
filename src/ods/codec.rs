//! Conversions between attributes and Rust values.

use crate::shim;
use melior::Context;
use melior::ir::attribute::{
    ArrayAttribute, BoolAttribute, DictionaryAttribute, FlatSymbolRefAttribute, FloatAttribute,
    IntegerAttribute, StringAttribute, TypeAttribute,
};
use melior::ir::r#type::{FunctionType, IntegerType, MemRefType, RankedTensorType};
use melior::ir::{AffineMap, Attribute, AttributeLike, Location, Type, TypeLike};
use mlir_sys::*;
use std::marker::PhantomData;

/// One kind of attribute, and the Rust value that stands for it.
pub trait Codec<'c> {
    /// What a builder takes.
    type Value<'b>: Copy
    where
        'c: 'b;
    /// What a view returns.
    type Decoded;

    /// Makes the attribute.
    fn encode<'b>(context: &'c Context, value: Self::Value<'b>) -> Attribute<'c>
    where
        'c: 'b;

    /// Reads the attribute, if it is of this kind.
    fn decode(attribute: Attribute<'c>) -> Option<Self::Decoded>;

    /// What a property holds when it has no value. An attribute is simply left out.
    fn absent(_context: &'c Context) -> Option<Attribute<'c>> {
        None
    }
}

/// An enum, or a set of flags, that is stored as an integer.
pub trait IntegerEnum: Copy {
    /// The width of the integer.
    const BITS: u32;

    /// The stored integer.
    fn to_integer(self) -> u64;

    /// What the integer stands for.
    fn from_integer(value: u64) -> Option<Self>;
}

/// The codec of an attribute that is only present or absent.
pub struct Unit;

/// The codec of a flat symbol reference.
pub struct Symbol;

/// The codec of an integer of type `index`.
pub struct Index;

/// The codec of an integer of a type such as `si32`. That of `i32` is `i32`, and of `ui32`, `u32`.
pub struct Signed<T>(PhantomData<T>);

/// The codec of an array attribute whose elements have the codec `C`.
pub struct List<C: ?Sized>(PhantomData<C>);

/// The codec of an optional property.
pub struct AtMostOne<C: ?Sized>(PhantomData<C>);

macro_rules! codec {
    ($codec:ty: $value:ty => $decoded:ty, |$context:pat_param, $input:pat_param| $encode:expr, |$found:ident| $decode:expr $(, absent: $absent:expr)?) => {
        impl<'c> Codec<'c> for $codec {
            type Value<'b> = $value where 'c: 'b;
            type Decoded = $decoded;

            fn encode<'b>($context: &'c Context, $input: $value) -> Attribute<'c> where 'c: 'b {
                $encode.into()
            }

            fn decode($found: Attribute<'c>) -> Option<$decoded> {
                $decode
            }

            $(fn absent($context: &'c Context) -> Option<Attribute<'c>> {
                Some($absent.into())
            })?
        }
    };
}
pub(crate) use codec;

codec!(Attribute<'c>: Attribute<'c> => Attribute<'c>, |_, value| value, |found| Some(found));
codec!(Unit: bool => (), |context, _| Attribute::unit(context), |found| found.is_unit().then_some(()),
    absent: BoolAttribute::new(context, false));
codec!(bool: bool => bool, |context, value| BoolAttribute::new(context, value),
    |found| Some(BoolAttribute::try_from(found).ok()?.value()));
codec!(Index: i64 => i64, |context, value| IntegerAttribute::new(Type::index(context), value), |found| i64::decode(found));
codec!(f32: f32 => f32, |context, value| FloatAttribute::new(context, Type::float32(context), value.into()),
    |found| Some(f64::decode(found)? as f32));
codec!(f64: f64 => f64, |context, value| FloatAttribute::new(context, Type::float64(context), value),
    |found| Some(FloatAttribute::try_from(found).ok()?.value()));
codec!(str: &'b str => &'c str, |context, value| StringAttribute::new(context, value), |found| {
    // SAFETY: it is a string attribute, whose bytes the context keeps for `'c`.
    let bytes = found.is_string().then(|| unsafe { shim::bytes(mlirStringAttrGetValue(found.to_raw())) });
    // melior's getter would panic on bytes that are not UTF-8, which IR files may hold.
    std::str::from_utf8(bytes?).ok()
});
codec!(Symbol: &'b str => &'c str, |context, value| FlatSymbolRefAttribute::new(context, value),
    |found| crate::SymbolRef::decode(found).filter(|_| found.is_flat_symbol_ref())?.path()?.pop());
codec!(Type<'c>: Type<'c> => Type<'c>, |_, value| TypeAttribute::new(value),
    |found| Some(TypeAttribute::try_from(found).ok()?.value()));
codec!(AffineMap<'c>: AffineMap<'c> => AffineMap<'c>,
    // SAFETY: the map is valid.
    |_, map| unsafe { Attribute::from_raw(mlirAffineMapAttrGet(map.to_raw())) },
    // SAFETY: the getter runs only on an attribute that holds a map.
    |found| found.is_affine_map().then(|| unsafe { AffineMap::from_raw(mlirAffineMapAttrGetValue(found.to_raw())) }));
codec!(Location<'c>: Location<'c> => Location<'c>,
    // SAFETY: the location is valid.
    |_, location| unsafe { Attribute::from_raw(mlirLocationGetAttribute(location.to_raw())) },
    // SAFETY: the conversion runs only on an attribute that is a location.
    |found| unsafe { mlirAttributeIsALocation(found.to_raw()).then(|| Location::from_raw(mlirLocationFromAttribute(found.to_raw()))) });

macro_rules! handles {
    (attributes: $($attribute:ident)*; types: $($type:ident)*) => {
        $(codec!($attribute<'c>: $attribute<'c> => $attribute<'c>, |_, value| value, |found| found.try_into().ok());)*
        $(codec!($type<'c>: $type<'c> => $type<'c>, |_, value| TypeAttribute::new(value.into()),
            |found| <Type as Codec>::decode(found)?.try_into().ok());)*
    };
}

handles! {
    attributes: ArrayAttribute DictionaryAttribute FloatAttribute IntegerAttribute;
    types: FunctionType IntegerType MemRefType RankedTensorType
}

macro_rules! integers {
    ($($signed:ident $unsigned:ident,)*) => {$(
        integers!($signed: $signed, new);
        integers!(Signed<$signed>: $signed, signed);
        integers!($unsigned: $unsigned, unsigned);
    )*};
    ($codec:ty: $value:ident, $constructor:ident) => {
        codec!($codec: $value => $value,
            |context, value| IntegerAttribute::new(IntegerType::$constructor(context, $value::BITS).into(), value as i64),
            |found| integer(found, false)?.try_into().ok());
    };
}

integers!(i8 u8, i16 u16, i32 u32, i64 u64,);

macro_rules! dense_arrays {
    ($($element:ident $is:ident $get:ident,)*) => {$(
        codec!([$element]: &'b [$element] => &'c [$element], |context, values| {
            // The C API takes each `bool` as an `int`.
            let values: smallvec::SmallVec<[_; 8]> = values.iter().map(|&value| value.into()).collect();
            // SAFETY: MLIR copies this many elements.
            unsafe { Attribute::from_raw($get(context.to_raw(), values.len() as isize, values.as_ptr())) }
        }, |found| {
            // SAFETY: the getter runs only on a dense array, whose bytes the context keeps.
            let bytes = unsafe { $is(found.to_raw()).then(|| shim::bytes(shim::mlirBridgeDenseArrayData(found.to_raw())))? };
            if bytes.is_empty() { Some(&[]) } else { bytemuck::checked::try_cast_slice(bytes).ok() }
        });
    )*};
}

dense_arrays! {
    bool mlirAttributeIsADenseBoolArray mlirDenseBoolArrayGet,
    i8 mlirAttributeIsADenseI8Array mlirDenseI8ArrayGet,
    i16 mlirAttributeIsADenseI16Array mlirDenseI16ArrayGet,
    i32 mlirAttributeIsADenseI32Array mlirDenseI32ArrayGet,
    i64 mlirAttributeIsADenseI64Array mlirDenseI64ArrayGet,
    f32 mlirAttributeIsADenseF32Array mlirDenseF32ArrayGet,
    f64 mlirAttributeIsADenseF64Array mlirDenseF64ArrayGet,
}

impl<'c, E: IntegerEnum> Codec<'c> for E {
    type Value<'b>
        = E
    where
        'c: 'b;
    type Decoded = E;

    fn encode<'b>(context: &'c Context, value: E) -> Attribute<'c>
    where
        'c: 'b,
    {
        IntegerAttribute::new(IntegerType::new(context, E::BITS).into(), value.to_integer() as i64)
            .into()
    }

    fn decode(attribute: Attribute<'c>) -> Option<E> {
        E::from_integer(integer(attribute, true)? as u64)
    }
}

impl<'c, C: Codec<'c> + ?Sized + 'c> Codec<'c> for List<C> {
    type Value<'b>
        = &'b [C::Value<'b>]
    where
        'c: 'b;
    type Decoded = Vec<C::Decoded>;

    fn encode<'b>(context: &'c Context, values: Self::Value<'b>) -> Attribute<'c>
    where
        'c: 'b,
    {
        let elements: Vec<_> = values.iter().map(|&value| C::encode(context, value)).collect();
        ArrayAttribute::new(context, &elements).into()
    }

    fn decode(attribute: Attribute<'c>) -> Option<Self::Decoded> {
        let array = ArrayAttribute::try_from(attribute).ok()?;
        (0..array.len()).map(|index| C::decode(array.element(index).ok()?)).collect()
    }
}

impl<'c, C: Codec<'c> + ?Sized + 'c> Codec<'c> for AtMostOne<C> {
    type Value<'b>
        = C::Value<'b>
    where
        'c: 'b;
    type Decoded = C::Decoded;

    fn encode<'b>(context: &'c Context, value: Self::Value<'b>) -> Attribute<'c>
    where
        'c: 'b,
    {
        ArrayAttribute::new(context, &[C::encode(context, value)]).into()
    }

    fn decode(attribute: Attribute<'c>) -> Option<Self::Decoded> {
        List::<C>::decode(attribute)?.pop()
    }

    fn absent(context: &'c Context) -> Option<Attribute<'c>> {
        Some(ArrayAttribute::new(context, &[]).into())
    }
}

/// An integer of at most 64 bits. A signless one reads as signed, unless it stands for `bits`.
fn integer(attribute: Attribute, bits: bool) -> Option<i128> {
    let integer = IntegerAttribute::try_from(attribute).ok()?;
    let r#type = integer
        .r#type()
        .is_integer()
        .then(|| IntegerType::try_from(integer.r#type()).ok())
        .flatten();
    let width = r#type.map_or(64, |found| found.width());
    if width > 64 {
        return None;
    }
    // Each of MLIR's getters is for one signedness.
    let value: i128 = match r#type {
        Some(found) if found.is_unsigned() => integer.unsigned_value().into(),
        Some(found) if found.is_signed() => integer.signed_value().into(),
        _ => integer.value().into(),
    };
    Some(if bits { value & ((1 << width) - 1) } else { value })
}
