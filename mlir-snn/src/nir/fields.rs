//! Reads the fields of a node, in whichever form its version of the format gave them.

use super::file::{RawNode, text};
use crate::hdf5::{self, damaged};
use crate::limits;
use hdf5_pure::Dataset;
use mlir_bridge::{AlignedBytes, Constant, Element, Shaped};
use rayon::prelude::*;
use std::fs::File;
use std::os::unix::fs::FileExt;

/// About how many weights are read at a time.
const BAND_ELEMENTS: usize = 1 << 14;

/// How many bytes of weights that need no decoding are read at a time.
const RUN_BYTES: usize = 2 << 20;

/// The elements read so far, which [`limits::PARAMETERS`] bounds.
#[derive(Default)]
pub struct Budget(usize);

/// A parameter, before it is broadcast to its node's shape.
#[derive(Clone)]
pub struct Array {
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
}

pub struct Fields<'n> {
    pub node: &'n RawNode,
    pub file: &'n File,
    pub budget: &'n mut Budget,
}

impl Fields<'_> {
    pub fn has(&self, name: &str) -> bool {
        self.node.fields.contains_key(name)
    }

    pub fn text(&self, name: &str) -> Option<String> {
        text(self.node.fields.get(name)?).ok()
    }

    /// Weights or a bias, all finite.
    pub fn constant(&mut self, name: &str) -> Result<Constant, String> {
        let file = self.file;
        let (shape, bytes) = self
            .read(name, limits::PARAMETERS, |dataset, shape| read_in_bands(file, dataset, shape))?;
        let values: &[f32] = bytemuck::cast_slice(&bytes);
        // Without an early exit, the common case is one vectorised pass.
        let is_spoiled =
            |run: &[f32]| run.iter().fold(false, |found, value| found | !value.is_finite());
        if values.par_chunks(BAND_ELEMENTS).any(is_spoiled) {
            let index = values.iter().position(|value| !value.is_finite()).unwrap_or(0);
            return Err(not_finite(name, &shape, index, values[index].into()));
        }
        Ok(Constant::from_bytes(Shaped::new(Element::F32, &shape), bytes))
    }

    /// A parameter that may hold any value.
    pub fn array(&mut self, name: &str) -> Result<Array, String> {
        let (shape, values) = self.read(name, limits::SIGNAL_ELEMENTS, read_whole)?;
        Ok(Array { shape, values })
    }

    /// A parameter that is finite as an f32.
    pub fn finite(&mut self, name: &str) -> Result<Array, String> {
        let array = self.array(name)?;
        match array.values.iter().position(|&value| !(value as f32).is_finite()) {
            Some(index) => Err(not_finite(name, &array.shape, index, array.values[index])),
            None => Ok(array),
        }
    }

    /// A few whole numbers, such as a shape.
    pub fn integers(&mut self, name: &str) -> Result<Vec<i64>, String> {
        const MOST_AXES: usize = 32;
        let (_, values) = self.read(name, MOST_AXES, read_whole)?;
        if values.iter().any(|value| value.fract() != 0.0) {
            return Err(format!("needs whole numbers in '{name}', but has {values:?}"));
        }
        Ok(values.into_iter().map(|value| value as i64).collect())
    }

    /// A setting for each axis, if there is one. A single number serves all axes.
    pub fn per_axis(&mut self, name: &str, rank: usize) -> Result<Option<Vec<i64>>, String> {
        let given = self.has(name).then(|| self.integers(name)).transpose()?;
        Ok(given.map(|values| if values.len() == 1 { values.repeat(rank) } else { values }))
    }

    pub fn integer_or(&mut self, name: &str, default: i64) -> Result<i64, String> {
        match self.per_axis(name, 1)?.as_deref() {
            None => Ok(default),
            Some(&[value]) => Ok(value),
            Some(values) => Err(format!("needs one number in '{name}', but has {values:?}")),
        }
    }

    fn read<T>(
        &mut self,
        name: &str,
        limit: usize,
        read: impl FnOnce(&Dataset, &[usize]) -> Result<T, String>,
    ) -> Result<(Vec<usize>, T), String> {
        let dataset = self.node.fields.get(name).ok_or(format!("has no field '{name}'"))?;
        let unreadable = |why| format!("has a field '{name}' that cannot be read: {why}");
        let (shape, count) = hdf5::shape(dataset).map_err(damaged).map_err(unreadable)?;
        if hdf5::is_text(dataset) || count == 0 {
            return Err(format!("has no numbers in its field '{name}'"));
        }
        if count > limit {
            return Err(format!("has {count} values in '{name}'; the limit is {limit}"));
        }
        self.budget.0 += count;
        if self.budget.0 > limits::PARAMETERS {
            return Err(format!(
                "takes the graph past {} parameters, the limit",
                limits::PARAMETERS
            ));
        }
        let values = read(dataset, &shape).map_err(unreadable)?;
        Ok((shape, values))
    }
}

fn exactly<T>(count: usize, values: Result<Vec<T>, hdf5_pure::Error>) -> Result<Vec<T>, String> {
    Some(values.map_err(damaged)?)
        .filter(|values| values.len() == count)
        .ok_or_else(|| damaged("its data does not fill its shape"))
}

fn read_whole(dataset: &Dataset, shape: &[usize]) -> Result<Vec<f64>, String> {
    exactly(shape.iter().product(), hdf5::read_f64(dataset))
}

/// Reads `f32`s on all cores, a few rows at a time, so that the only large buffer is the result.
fn read_in_bands(file: &File, dataset: &Dataset, shape: &[usize]) -> Result<AlignedBytes, String> {
    let count: usize = shape.iter().product();
    if count <= BAND_ELEMENTS {
        let values: Vec<_> =
            read_whole(dataset, shape)?.into_iter().map(|value| value as f32).collect();
        return Ok(AlignedBytes::copy_of(bytemuck::cast_slice(&values)));
    }
    let mut bytes = AlignedBytes::zeroed(4 * count);
    if let Some(address) = hdf5::address_of_native_floats(dataset, count) {
        let read = |(index, band): (usize, &mut [u8])| {
            file.read_exact_at(band, address.saturating_add((index * RUN_BYTES) as u64))
        };
        bytes.par_chunks_mut(RUN_BYTES).enumerate().try_for_each(read).map_err(damaged)?;
        return Ok(bytes);
    }
    // Bands of whole chunks, so that none is decompressed twice.
    let chunk_rows = dataset
        .chunk_shape()
        .map_err(damaged)?
        .and_then(|chunk| chunk.first().copied())
        .unwrap_or(1);
    let row = count / shape[0];
    let rows =
        (BAND_ELEMENTS / row).max(1).next_multiple_of((chunk_rows as usize).clamp(1, shape[0]));
    bytemuck::cast_slice_mut::<u8, f32>(&mut bytes)
        .par_chunks_mut(rows * row)
        .enumerate()
        .try_for_each(|(index, band)| {
            let mut ranges: Vec<_> = shape.iter().map(|&size| 0..size).collect();
            ranges[0] = index * rows..index * rows + band.len() / row;
            let values = hdf5::read_f32(dataset, &ranges);
            exactly(band.len(), values).map(|values| band.copy_from_slice(&values))
        })?;
    Ok(bytes)
}

fn not_finite(name: &str, shape: &[usize], mut index: usize, value: f64) -> String {
    let mut position = shape.to_vec();
    for axis in position.iter_mut().rev() {
        (index, *axis) = (index / *axis, index % *axis);
    }
    format!("has {value} in '{name}' at {position:?}, where it needs a finite 32-bit float")
}

impl Array {
    pub fn scalar(value: f64) -> Self {
        Self { shape: Vec::new(), values: vec![value] }
    }

    pub fn is_uniform(&self) -> bool {
        self.values.iter().all(|&value| value == self.values[0])
    }

    /// Whether it gives a value to each element of this shape.
    pub fn fits(&self, shape: &[usize]) -> bool {
        let (own, other) = (without_leading_units(&self.shape), without_leading_units(shape));
        let broadcasts = own.len() <= shape.len()
            && own
                .iter()
                .rev()
                .zip(shape.iter().rev())
                .all(|(&own, &other)| own == 1 || own == other);
        let one_is_flat = own.len() == 1 || other.len() == 1;
        broadcasts || (one_is_flat && self.values.len() == shape.iter().product::<usize>())
    }

    /// Its value for each element of a shape that it [fits](Self::fits).
    pub fn broadcast(&self, shape: &[usize]) -> Vec<f64> {
        let view = ndarray::ArrayView::from_shape(without_leading_units(&self.shape), &self.values);
        let spread =
            view.ok().and_then(|view| Some(view.broadcast(shape)?.iter().copied().collect()));
        spread.unwrap_or_else(|| self.values.clone())
    }
}

/// The shape without any batch axes. At least one axis stays, if it has one.
pub fn without_leading_units(shape: &[usize]) -> &[usize] {
    &shape[shape.iter().position(|&size| size != 1).unwrap_or(shape.len().saturating_sub(1))..]
}
