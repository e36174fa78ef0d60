//! Reads the HDF5 files that hold NIR graphs and NIR data.

use crate::mistaken;
use half::f16;
use hdf5_pure::{DType, Dataset, Datatype, DatatypeByteOrder, Error, File, Layout};
use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

pub const MAGIC: &[u8] = b"\x89HDF\r\n\x1a\n";

pub fn open(path: &Path) -> Result<File, String> {
    let start = std::fs::File::open(path).and_then(mistaken::start_of);
    let start = start.map_err(|error| error.to_string())?;
    if !start.starts_with(MAGIC) {
        return Err(mistaken::for_network(&start).into());
    }
    File::open_streaming(path).map_err(damaged)
}

pub fn damaged(error: impl Display) -> String {
    format!("the HDF5 file is damaged or cut short ({error})")
}

/// A dataset's shape and its number of elements, which saturates.
pub fn shape(dataset: &Dataset) -> Result<(Vec<usize>, usize), Error> {
    let shape: Vec<_> = dataset.shape()?.into_iter().map(|size| size as usize).collect();
    let count = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
    Ok((shape, count))
}

pub fn is_text(dataset: &Dataset) -> bool {
    matches!(dataset.dtype(), Ok(DType::String | DType::VariableLengthString))
}

/// Where in the file a dataset lies, if it is `count` plain `f32`s just as memory would hold them.
pub fn address_of_native_floats(dataset: &Dataset, count: usize) -> Option<u64> {
    let is_native =
        cfg!(target_endian = "little") && dataset.datatype().ok()? == hdf5_pure::make_f32_type();
    match dataset.layout().ok()? {
        Layout::Contiguous { address, size } if is_native && size == 4 * count as u64 => address,
        _ => None,
    }
}

/// All of a dataset's numbers.
pub fn read_f64(dataset: &Dataset) -> Result<Vec<f64>, Error> {
    match half_order(dataset) {
        Some(decode) => Ok(dataset
            .read_raw()?
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| decode(bytes).to_f64())
            .collect()),
        None => dataset.read_f64(),
    }
}

/// The numbers within one range on each axis.
pub fn read_f32(dataset: &Dataset, ranges: &[Range<usize>]) -> Result<Vec<f32>, Error> {
    let (start, count): (Vec<_>, Vec<_>) =
        ranges.iter().map(|range| (range.start as u64, range.len() as u64)).unzip();
    match half_order(dataset) {
        Some(decode) => Ok(dataset
            .read_raw_region(&start, &count)?
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| decode(bytes).to_f32())
            .collect()),
        None => dataset.read_f32_region(&start, &count),
    }
}

/// How to read the dataset's elements if they are 16-bit floats, which the library does not decode.
fn half_order(dataset: &Dataset) -> Option<fn([u8; 2]) -> f16> {
    match dataset.datatype().ok().filter(|datatype| datatype.type_size() == 2)? {
        Datatype::FloatingPoint(float) if float.byte_order() == DatatypeByteOrder::BigEndian => {
            Some(f16::from_be_bytes)
        }
        Datatype::FloatingPoint(_) => Some(f16::from_le_bytes),
        _ => None,
    }
}
