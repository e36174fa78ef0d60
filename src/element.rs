//! Number types and static shapes, as plain data.

use half::{bf16, f16};
use melior::Context;
use melior::ir::r#type::{IntegerType, MemRefType, RankedTensorType};
use melior::ir::{Type, TypeLike};
use std::fmt::{self, Display};

/// A float or signless integer type that memory can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is named as in MLIR")]
pub enum Element {
    F16,
    BF16,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
}

/// The value of one element.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Of a float type.
    Float(f64),
    /// Of an integer type, read as signed.
    Integer(i64),
}

/// An element type and a static shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shaped {
    /// The type of each element.
    pub element: Element,
    /// The size of each axis.
    pub shape: Vec<usize>,
}

impl Element {
    const ALL: [Self; 8] =
        [Self::F16, Self::BF16, Self::F32, Self::F64, Self::I8, Self::I16, Self::I32, Self::I64];

    /// The type of a scalar, or of the elements of a vector, tensor or memref.
    pub fn of(r#type: Type) -> Option<Self> {
        let scalar = scalar_type(r#type);
        let context = scalar.context();
        // SAFETY: the reference is used only while `context` is in scope.
        let context = unsafe { context.to_ref() };
        Self::ALL.into_iter().find(|element| element.r#type(context) == scalar)
    }

    /// The MLIR type.
    pub fn r#type(self, context: &Context) -> Type<'_> {
        match self {
            Self::F16 => Type::float16(context),
            Self::BF16 => Type::bfloat16(context),
            Self::F32 => Type::float32(context),
            Self::F64 => Type::float64(context),
            _ => IntegerType::new(context, self.bits()).into(),
        }
    }

    /// The size in bytes.
    pub fn bytes(self) -> usize {
        match self {
            Self::I8 => 1,
            Self::F16 | Self::BF16 | Self::I16 => 2,
            Self::F32 | Self::I32 => 4,
            Self::F64 | Self::I64 => 8,
        }
    }

    /// The size in bits.
    pub fn bits(self) -> u32 {
        self.bytes() as u32 * 8
    }

    /// Whether it is a float type.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    /// The values that a signed integer of this width holds.
    pub fn signed_range(self) -> std::ops::RangeInclusive<i64> {
        i64::MIN >> (64 - self.bits())..=i64::MAX >> (64 - self.bits())
    }

    /// Reads one element from exactly its bytes.
    pub(crate) fn read(self, bytes: &[u8]) -> Number {
        use bytemuck::pod_read_unaligned as read;
        match self {
            Self::F16 => f16::from_bits(read(bytes)).to_f64().into(),
            Self::BF16 => bf16::from_bits(read(bytes)).to_f64().into(),
            Self::F32 => f64::from(read::<f32>(bytes)).into(),
            Self::F64 => read::<f64>(bytes).into(),
            Self::I8 => i64::from(read::<i8>(bytes)).into(),
            Self::I16 => i64::from(read::<i16>(bytes)).into(),
            Self::I32 => i64::from(read::<i32>(bytes)).into(),
            Self::I64 => read::<i64>(bytes).into(),
        }
    }

    /// Writes one element over exactly its bytes.
    pub(crate) fn write(self, number: Number, bytes: &mut [u8]) {
        let (float, integer) = (number.to_f64(), number.to_i64());
        match self {
            Self::F16 => bytes.copy_from_slice(&f16::from_f64(float).to_ne_bytes()),
            Self::BF16 => bytes.copy_from_slice(&bf16::from_f64(float).to_ne_bytes()),
            Self::F32 => bytes.copy_from_slice(&(float as f32).to_ne_bytes()),
            Self::F64 => bytes.copy_from_slice(&float.to_ne_bytes()),
            Self::I8 => bytes.copy_from_slice(&(integer as i8).to_ne_bytes()),
            Self::I16 => bytes.copy_from_slice(&(integer as i16).to_ne_bytes()),
            Self::I32 => bytes.copy_from_slice(&(integer as i32).to_ne_bytes()),
            Self::I64 => bytes.copy_from_slice(&integer.to_ne_bytes()),
        }
    }
}

impl Display for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Number {
    /// The value as a float.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Float(value) => value,
            Self::Integer(value) => value as f64,
        }
    }

    /// The value as an integer, truncated.
    pub fn to_i64(self) -> i64 {
        match self {
            Self::Float(value) => value as i64,
            Self::Integer(value) => value,
        }
    }
}

impl From<f64> for Number {
    fn from(value: f64) -> Self {
        Self::Float(value)
    }
}

impl From<i64> for Number {
    fn from(value: i64) -> Self {
        Self::Integer(value)
    }
}

impl Shaped {
    /// These elements in this shape.
    pub fn new(element: Element, shape: &[usize]) -> Self {
        Self { element, shape: shape.to_vec() }
    }

    /// Reads a vector, tensor or memref type, if its shape is static.
    pub fn of(r#type: Type) -> Option<Self> {
        use mlir_sys::{
            mlirShapedTypeGetDimSize, mlirShapedTypeGetRank, mlirShapedTypeHasStaticShape,
        };
        let raw = r#type.to_raw();
        // SAFETY: each getter runs only after the check that it needs.
        let shape = unsafe {
            if !r#type.is_shaped() || !mlirShapedTypeHasStaticShape(raw) {
                return None;
            }
            let axes = 0..mlirShapedTypeGetRank(raw) as isize;
            axes.map(|axis| mlirShapedTypeGetDimSize(raw, axis) as usize).collect()
        };
        Some(Self { element: Element::of(r#type)?, shape })
    }

    /// The number of elements. It saturates.
    pub fn count(&self) -> usize {
        self.shape.iter().fold(1, |count, &size| count.saturating_mul(size))
    }

    /// The size in bytes. It saturates.
    pub fn bytes(&self) -> usize {
        self.count().saturating_mul(self.element.bytes())
    }

    /// The memref type with the default layout.
    pub fn memref<'c>(&self, context: &'c Context) -> Type<'c> {
        let shape: Vec<_> = self.shape.iter().map(|&size| size as i64).collect();
        MemRefType::new(self.element.r#type(context), &shape, None, None).into()
    }

    /// The tensor type.
    pub fn tensor<'c>(&self, context: &'c Context) -> Type<'c> {
        RankedTensorType::new(&self.dimensions(), self.element.r#type(context), None).into()
    }

    /// The vector type.
    pub fn vector<'c>(&self, context: &'c Context) -> Type<'c> {
        Type::vector(&self.dimensions(), self.element.r#type(context))
    }

    fn dimensions(&self) -> Vec<u64> {
        self.shape.iter().map(|&size| size as u64).collect()
    }
}

/// A shaped type's element type, or else the type itself.
pub(crate) fn scalar_type(r#type: Type) -> Type {
    if !r#type.is_shaped() {
        return r#type;
    }
    // SAFETY: the type is shaped.
    unsafe { Type::from_raw(mlir_sys::mlirShapedTypeGetElementType(r#type.to_raw())) }
}
