//! Elements of any type as `f32`s, and checks of those.
//!
//! These loops touch every value of every call, so each is compiled for the wider vector units too.

use half::{bf16, f16};
use mlir_snn::Port;
use multiversion::multiversion;

/// The element types that are read in place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    BF16,
    F16,
    F32,
    F64,
}

impl Element {
    /// The type of this NumPy kind and size in bytes.
    pub fn of_numpy(kind: u8, bytes: usize) -> Option<Self> {
        Some(match (kind, bytes) {
            (b'b', 1) => Self::Bool,
            (b'u', 1) => Self::U8,
            (b'u', 2) => Self::U16,
            (b'u', 4) => Self::U32,
            (b'u', 8) => Self::U64,
            (b'i', 1) => Self::I8,
            (b'i', 2) => Self::I16,
            (b'i', 4) => Self::I32,
            (b'i', 8) => Self::I64,
            (b'f', 2) => Self::F16,
            (b'f', 4) => Self::F32,
            (b'f', 8) => Self::F64,
            _ => return None,
        })
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::BF16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::BF16 | Self::F16 | Self::F32 | Self::F64)
    }
}

/// Fills `values` from the elements that start at the offset `first` and lie `stride` bytes apart.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
pub fn convert(element: Element, bytes: &[u8], first: usize, stride: isize, values: &mut [f32]) {
    let row = Row { bytes, first, stride, values };
    match element {
        Element::Bool => row.fill(|[byte]| f32::from(byte.min(1))),
        Element::U8 => row.fill(|raw| u8::from_ne_bytes(raw).into()),
        Element::U16 => row.fill(|raw| u16::from_ne_bytes(raw).into()),
        Element::U32 => row.fill(|raw| u32::from_ne_bytes(raw) as f32),
        Element::U64 => row.fill(|raw| u64::from_ne_bytes(raw) as f32),
        Element::I8 => row.fill(|raw| i8::from_ne_bytes(raw).into()),
        Element::I16 => row.fill(|raw| i16::from_ne_bytes(raw).into()),
        Element::I32 => row.fill(|raw| i32::from_ne_bytes(raw) as f32),
        Element::I64 => row.fill(|raw| i64::from_ne_bytes(raw) as f32),
        Element::BF16 => row.fill(|raw| bf16::from_ne_bytes(raw).into()),
        Element::F16 => row.fill(|raw| f16::from_ne_bytes(raw).into()),
        Element::F32 => row.fill(f32::from_ne_bytes),
        Element::F64 => row.fill(|raw| f64::from_ne_bytes(raw) as f32),
    }
}

struct Row<'r> {
    bytes: &'r [u8],
    first: usize,
    stride: isize,
    values: &'r mut [f32],
}

impl Row<'_> {
    #[inline(always)]
    fn fill<const SIZE: usize>(self, decode: impl Fn([u8; SIZE]) -> f32) {
        let Self { bytes, first, stride, values } = self;
        if stride == SIZE as isize {
            let (elements, _) = bytes[first..][..SIZE * values.len()].as_chunks();
            values.iter_mut().zip(elements).for_each(|(value, &raw)| *value = decode(raw));
            return;
        }
        for (index, value) in values.iter_mut().enumerate() {
            let rest = &bytes[first.wrapping_add_signed(index as isize * stride)..];
            *value = decode(*rest.first_chunk().expect("the element lies within the array"));
        }
    }
}

/// Without an early exit, this is one vectorised pass.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
pub fn all_finite(values: &[f32]) -> bool {
    // Without their signs, floats are ordered as their bits are, with infinity and NaN at the top.
    let largest = values.iter().fold(0, |largest, value| largest.max(value.abs().to_bits()));
    largest < f32::INFINITY.to_bits()
}

/// Whether the input can take all of these values.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
pub fn all_fit(port: &Port, values: &[f32]) -> bool {
    let Some(grid) = &port.grid else { return all_finite(values) };
    let (least, greatest, takes_any) = (*grid.range.start(), *grid.range.end(), !grid.is_whole);
    // `Grid::holds`, without the branches that would keep it from being vectorised.
    values.iter().fold(true, |all, &value| {
        all & (value >= least) & (value <= greatest) & (takes_any | (value.trunc() == value))
    })
}

/// The number of values that are not 0, and the sum of their exponents as `f32`s store them.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
pub fn count_and_exponents(values: &[f32]) -> (u64, u64) {
    let (mut count, mut exponents) = (0, 0);
    // Sums of 32 bits take half as many vectors, and cannot overflow within a chunk.
    for chunk in values.chunks(1 << 16) {
        let (mut chunk_count, mut chunk_exponents) = (0u32, 0u32);
        for value in chunk {
            let exponent = value.abs().to_bits() >> (f32::MANTISSA_DIGITS - 1);
            chunk_count += u32::from(exponent != 0);
            chunk_exponents += exponent;
        }
        count += u64::from(chunk_count);
        exponents += u64::from(chunk_exponents);
    }
    (count, exponents)
}
