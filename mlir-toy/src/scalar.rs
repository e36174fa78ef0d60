//! The scalar types, and conversions of constants between them.

use melior::Context;
use melior::ir::attribute::{FloatAttribute, IntegerAttribute};
use melior::ir::r#type::IntegerType;
use melior::ir::{Attribute, AttributeLike, Type, TypeLike, Value, ValueLike};
use mlir_bridge::Number::{self, Float, Integer};
use mlir_bridge::dialect::arith;
use mlir_bridge::{Element, defining_op};

/// In order of rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
    Int8,
    Int16,
    Int32,
    Int64,
    Float32,
    Float64,
}

use Scalar::*;

impl Scalar {
    const ALL: [Self; 7] = [Bool, Int8, Int16, Int32, Int64, Float32, Float64];

    pub fn name(self) -> &'static str {
        ["BOOL", "INT8", "INT16", "INT32", "INT64", "FLOAT32", "FLOAT64"][self as usize]
    }

    pub fn bits(self) -> u32 {
        [1, 8, 16, 32, 64, 32, 64][self as usize]
    }

    pub fn is_float(self) -> bool {
        self >= Float32
    }

    /// The type that it has in memory.
    pub fn stored(self) -> Self {
        self.max(Int8)
    }

    /// The type of its elements in a table of constants.
    pub fn element(self) -> Element {
        [
            Element::I8,
            Element::I8,
            Element::I16,
            Element::I32,
            Element::I64,
            Element::F32,
            Element::F64,
        ][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|scalar| scalar.name() == name)
    }

    pub fn from_type(r#type: Type) -> Option<Self> {
        if !r#type.is_integer() {
            return r#type.is_f64().then_some(Float64).or(r#type.is_f32().then_some(Float32));
        }
        let integer = IntegerType::try_from(r#type).ok().filter(IntegerType::is_signless)?;
        Self::ALL[..Float32 as usize]
            .iter()
            .copied()
            .find(|scalar| scalar.bits() == integer.width())
    }

    /// The type of a value that ODS constrains to a scalar.
    pub fn of(value: Value) -> Self {
        Self::from_type(value.r#type()).expect("the op has been verified")
    }

    pub fn r#type(self, context: &Context) -> Type<'_> {
        match self {
            Float32 => Type::float32(context),
            Float64 => Type::float64(context),
            _ => IntegerType::new(context, self.bits()).into(),
        }
    }

    /// The number in this type. A BOOL is 0 or 1, and other integers are sign-extended.
    pub fn convert(self, number: Number) -> Number {
        match (self, number) {
            (Float32, Integer(value)) => Float((value as f32).into()),
            (Float32, Float(value)) => Float((value as f32).into()),
            (Float64, _) => Float(number.to_f64()),
            (Bool, _) => Integer(number.to_i64() & 1),
            _ => Integer(number.to_i64() << (64 - self.bits()) >> (64 - self.bits())),
        }
    }

    /// The attribute of the number in this type.
    pub fn attribute(self, context: &Context, number: Number) -> Attribute<'_> {
        match self.convert(number) {
            Float(value) => FloatAttribute::new(context, self.r#type(context), value).into(),
            Integer(value) => IntegerAttribute::new(self.r#type(context), value).into(),
        }
    }
}

/// The number in an attribute of a scalar type.
pub fn number(attribute: Attribute) -> Option<Number> {
    let scalar = Scalar::from_type(attribute.r#type())?;
    Some(match scalar.is_float() {
        true => Float(FloatAttribute::try_from(attribute).ok()?.value()),
        false => scalar.convert(Integer(IntegerAttribute::try_from(attribute).ok()?.value())),
    })
}

/// The number that a value is, if it is a constant.
pub fn constant(value: Value) -> Option<Number> {
    number(defining_op::<arith::ConstantOp>(value)?.value())
}
