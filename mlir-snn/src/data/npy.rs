//! NumPy's `.npy` and `.npz`.

use super::array::{Array, Kind};
use super::blocks::contiguous_runs;
use super::spool::{Seekable, spool};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriterBuilder};
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;

pub const MAGIC: &[u8] = b"\x93NUMPY";

/// Appends the numbers that the bytes hold.
type Decoder = fn(&[u8], &mut Vec<f32>);

pub fn open(mut file: Box<dyn Seekable>) -> Result<Array, String> {
    let header = NpyHeader::from_reader(&mut file)
        .map_err(|error| format!("its .npy header is damaged ({error})"))?;
    let unsupported = || {
        format!(
            "it holds values of type {}, which are not real numbers or bools",
            header.dtype().descr()
        )
    };
    let (size, decode) = decoder(&header.dtype()).ok_or_else(unsupported)?;
    let shape: Vec<_> = header.shape().iter().map(|&size| size as usize).collect();

    let start = file.stream_position().map_err(|error| error.to_string())?;
    let held = file.seek(SeekFrom::End(0)).map_err(|error| error.to_string())? - start;
    let needed = shape.iter().fold(size as u64, |bytes, &size| bytes.saturating_mul(size as u64));
    if held < needed {
        return Err(format!(
            "it is cut short: the shape {shape:?} needs {needed} bytes of data, and there are {held}"
        ));
    }

    let is_fortran = header.order() == Order::Fortran;
    let stored_shape = reversed_if(is_fortran, &shape);
    let mut read = move |ranges: &[Range<usize>]| {
        let ranges = reversed_if(is_fortran, ranges);
        let lengths: Vec<_> = ranges.iter().map(Range::len).collect();
        let mut values = Vec::with_capacity(lengths.iter().product());
        let mut buffer = vec![0; 1 << 16];
        for run in contiguous_runs(&stored_shape, &ranges) {
            file.seek(SeekFrom::Start(start + (run.start * size) as u64))?;
            let mut left = run.len() * size;
            while left > 0 {
                let bytes = &mut buffer[..left.min(1 << 16)];
                file.read_exact(bytes)?;
                decode(bytes, &mut values);
                left -= bytes.len();
            }
        }
        if is_fortran {
            let stored =
                ndarray::ArrayD::from_shape_vec(lengths, values).map_err(io::Error::other)?;
            let mut turned = ndarray::ArrayD::zeros(stored.t().raw_dim());
            turned.assign(&stored.t());
            (values, _) = turned.into_raw_vec_and_offset();
        }
        Ok::<_, io::Error>(values)
    };
    Ok(Array {
        shape,
        kind: Kind::Tensor,
        read: Box::new(move |ranges| read(ranges).map_err(|error| error.to_string())),
    })
}

pub fn open_archive(
    file: Box<dyn Seekable>,
    choose: impl FnOnce(&[String]) -> Result<usize, String>,
) -> Result<Array, String> {
    let damaged = |error: &dyn std::fmt::Display| format!("the .npz archive is damaged ({error})");
    let mut archive = zip::ZipArchive::new(file).map_err(|error| damaged(&error))?;
    let entries = archive.file_names().filter_map(Result::ok);
    let names: Vec<String> =
        entries.filter_map(|name| Some(name.strip_suffix(".npy")?.into())).collect();
    if names.is_empty() {
        return Err("it is a zip archive with no .npy arrays; save a workbook as CSV, and a tensor with numpy.save".into());
    }
    let entry = archive
        .by_name(&format!("{}.npy", names[choose(&names)?]))
        .map_err(|error| damaged(&error))?;
    let copy = spool(entry, |error| io::Error::other(damaged(&error)));
    open(copy.map_err(|error| error.to_string())?)
}

/// Writes the header of a row-major array of native `f32`s.
pub fn write_header(writer: &mut dyn Write, shape: &[usize]) -> io::Result<()> {
    let shape: Vec<_> = shape.iter().map(|&size| size as u64).collect();
    let dtype = <f32 as npyz::AutoSerialize>::default_dtype();
    npyz::WriteOptions::new_header_only()
        .dtype(dtype)
        .shape(&shape)
        .writer(writer)
        .write_header_only()
        .map(drop)
}

fn reversed_if<T: Clone>(reverse: bool, items: &[T]) -> Vec<T> {
    if reverse { items.iter().rev().cloned().collect() } else { items.to_vec() }
}

/// The size of one element, and its decoder.
fn decoder(dtype: &DType) -> Option<(usize, Decoder)> {
    let DType::Plain(dtype) = dtype else { return None };
    macro_rules! decode {
        ($type:ty, $convert:expr) => {
            match dtype.endianness() {
                Endianness::Big => |bytes, values| {
                    values.extend(
                        bytes
                            .as_chunks()
                            .0
                            .iter()
                            .map(|&each| $convert(<$type>::from_be_bytes(each))),
                    )
                },
                _ => |bytes, values| {
                    values.extend(
                        bytes
                            .as_chunks()
                            .0
                            .iter()
                            .map(|&each| $convert(<$type>::from_le_bytes(each))),
                    )
                },
            }
        };
        ($type:ty) => {
            decode!($type, |value| value as f32)
        };
    }
    let decoder: Decoder = match (dtype.type_char(), dtype.size_field()) {
        (TypeChar::Bool, 1) => decode!(u8, |value| f32::from(value != 0)),
        (TypeChar::Uint, 1) => decode!(u8),
        (TypeChar::Uint, 2) => decode!(u16),
        (TypeChar::Uint, 4) => decode!(u32),
        (TypeChar::Uint, 8) => decode!(u64),
        (TypeChar::Int, 1) => decode!(i8),
        (TypeChar::Int, 2) => decode!(i16),
        (TypeChar::Int, 4) => decode!(i32),
        (TypeChar::Int, 8) => decode!(i64),
        (TypeChar::Float, 2) => decode!(half::f16, half::f16::to_f32),
        (TypeChar::Float, 4) => decode!(f32, std::convert::identity),
        (TypeChar::Float, 8) => decode!(f64),
        _ => return None,
    };
    Some((dtype.size_field() as usize, decoder))
}
