//! Conversions between attributes and Rust values.

use melior::Context;
use melior::ir::attribute::{
    BoolAttribute, DenseI64ArrayAttribute, FlatSymbolRefAttribute, FloatAttribute,
    IntegerAttribute, StringAttribute, TypeAttribute,
};
use melior::ir::r#type::IntegerType;
use melior::ir::{AffineMap, Attribute, AttributeLike, Type};

/// One kind of attribute, and the Rust value that stands for it.
pub trait Codec<'c> {
    /// What a builder takes.
    type Value<'b>;
    /// What a view returns.
    type Decoded;

    /// Makes the attribute.
    fn encode(context: &'c Context, value: Self::Value<'_>) -> Attribute<'c>;

    /// Reads the attribute, if it is of this kind.
    fn decode(attribute: Attribute<'c>) -> Option<Self::Decoded>;
}

/// An enum that is stored as an integer attribute.
pub trait IntegerEnum: Copy {
    /// The width of the attribute.
    const BITS: u32;

    /// The stored integer.
    fn to_integer(self) -> i64;

    /// The case that the integer stands for.
    fn from_integer(value: i64) -> Option<Self>;
}

/// The codec of an attribute that is only present or absent.
pub struct Unit;

/// The codec of a flat symbol reference.
pub struct Symbol;

macro_rules! codec {
    ($codec:ty: $value:ty => $decoded:ty, $encode:expr, $decode:expr) => {
        impl<'c> Codec<'c> for $codec {
            type Value<'b> = $value;
            type Decoded = $decoded;

            fn encode(context: &'c Context, value: Self::Value<'_>) -> Attribute<'c> {
                let encode: fn(&'c Context, Self::Value<'_>) -> _ = $encode;
                encode(context, value).into()
            }

            fn decode(attribute: Attribute<'c>) -> Option<$decoded> {
                let decode: fn(Attribute<'c>) -> Option<$decoded> = $decode;
                decode(attribute)
            }
        }
    };
}

codec!(Attribute<'c>: Attribute<'c> => Attribute<'c>, |_, value| value, Some);
codec!(Unit: bool => (), |context, _| Attribute::unit(context), |found| found.is_unit().then_some(()));
codec!(bool: bool => bool, BoolAttribute::new, |found| Some(BoolAttribute::try_from(found).ok()?.value()));
codec!(i32: i32 => i32, |context, value| integer(context, 32, value.into()), |found| i64::decode(found)?.try_into().ok());
codec!(i64: i64 => i64, |context, value| integer(context, 64, value), signless_value);
codec!(f64: f64 => f64,
    |context, value| FloatAttribute::new(context, Type::float64(context), value),
    |found| Some(FloatAttribute::try_from(found).ok()?.value()));
codec!(str: &'b str => &'c str, StringAttribute::new, text);
codec!(Symbol: &'b str => &'c str, FlatSymbolRefAttribute::new,
    |found| Some(FlatSymbolRefAttribute::try_from(found).ok()?.value()));
codec!(Type<'c>: Type<'c> => Type<'c>, |_, value| TypeAttribute::new(value),
    |found| Some(TypeAttribute::try_from(found).ok()?.value()));
codec!(AffineMap<'c>: AffineMap<'c> => AffineMap<'c>,
    // SAFETY: the map is valid.
    |_, map| unsafe { Attribute::from_raw(mlir_sys::mlirAffineMapAttrGet(map.to_raw())) },
    // SAFETY: the getter runs only on an attribute that holds a map.
    |found| found.is_affine_map().then(|| unsafe { AffineMap::from_raw(mlir_sys::mlirAffineMapAttrGetValue(found.to_raw())) }));
codec!([i64]: &'b [i64] => Vec<i64>, DenseI64ArrayAttribute::new, |found| {
    let array = DenseI64ArrayAttribute::try_from(found).ok()?;
    (0..array.len()).map(|index| array.element(index).ok()).collect()
});

impl<'c, E: IntegerEnum> Codec<'c> for E {
    type Value<'b> = E;
    type Decoded = E;

    fn encode(context: &'c Context, value: E) -> Attribute<'c> {
        integer(context, E::BITS, value.to_integer()).into()
    }

    fn decode(attribute: Attribute<'c>) -> Option<E> {
        E::from_integer(signless_value(attribute)?)
    }
}

fn integer(context: &Context, bits: u32, value: i64) -> IntegerAttribute<'_> {
    IntegerAttribute::new(IntegerType::new(context, bits).into(), value)
}

fn signless_value(attribute: Attribute) -> Option<i64> {
    let integer = IntegerAttribute::try_from(attribute).ok()?;
    let fits = IntegerType::try_from(integer.r#type()).map_or(true, |found| found.width() <= 64);
    fits.then(|| integer.value())
}

/// melior's getter panics on bytes that are not UTF-8, which IR files may hold.
fn text<'c>(attribute: Attribute<'c>) -> Option<&'c str> {
    let attribute = StringAttribute::try_from(attribute).ok()?;
    // SAFETY: it is a string attribute, whose bytes the context keeps for `'c`.
    let bytes = unsafe { crate::shim::bytes(mlir_sys::mlirStringAttrGetValue(attribute.to_raw())) };
    std::str::from_utf8(bytes).ok()
}
