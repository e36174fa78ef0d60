//! A file's array, understood as samples of steps of one port's frames.

use super::array::{Array, Kind};
use super::blocks::{Block, Extent, swap_leading_axes};
use super::csv::Rows;
use super::formats::{self, Wanted};
use crate::error::{Error, InFile, Result};
use crate::runtime::Port;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// What a data file does not say about itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// Arrays are shaped [steps, samples, ...], and so is the output.
    pub time_major: bool,
    /// The length of a step for NIRData events, if it is not the network's.
    pub dt: Option<f64>,
}

impl ReadOptions {
    /// These options, binning events by the network's step unless they have one of their own.
    pub fn or_step(self, dt: Option<f64>) -> Self {
        Self { dt: self.dt.or(dt), ..self }
    }
}

/// The frames of one port, in a file.
pub struct Frames {
    path: PathBuf,
    array: Array,
    port: Port,
    extent: Extent,
}

impl Frames {
    /// In a file of several arrays, it takes the one named after the port, or else `usual_name`.
    pub fn open(path: &Path, port: &Port, usual_name: &str, options: &ReadOptions) -> Result<Self> {
        let array = formats::open(
            path,
            &Wanted {
                names: &[&port.name, usual_name],
                width: port.size(),
                rows: if port.is_once { Rows::Samples } else { Rows::Steps },
                dt: options.dt,
            },
        );
        let path = if path == Path::new("-") { Path::new("standard input") } else { path };
        let array = array.in_file(path)?;
        let extent = extent(&array, port, options.time_major).in_file(path)?;
        Ok(Self { path: path.into(), array, port: port.clone(), extent })
    }

    /// Frames from a function that gives any block of them. Errors call them by `title`.
    pub(super) fn from_fn(
        title: String,
        port: &Port,
        extent: Extent,
        mut read: impl FnMut(&Block) -> Result<Vec<f32>, String> + Send + 'static,
    ) -> Self {
        let extent = Extent { has_sample_axis: true, time_major: false, ..extent };
        let shape = extent.in_file_order(port, extent.samples, extent.steps);
        let read = move |ranges: &[Range<usize>]| {
            let steps = ranges.get(1).cloned().unwrap_or(0..1);
            read(&Block { samples: ranges[0].clone(), steps })
        };
        let array = Array { shape, kind: Kind::Tensor, read: Box::new(read) };
        Self { path: title.into(), array, port: port.clone(), extent }
    }

    /// Its samples and steps.
    pub fn extent(&self) -> Extent {
        self.extent
    }

    pub(crate) fn is_binned(&self) -> bool {
        self.array.kind == Kind::Binned
    }

    pub(super) fn port(&self) -> &Port {
        &self.port
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Reads a block, and refuses values that the port cannot take.
    pub fn read(&mut self, block: &Block) -> Result<Vec<f32>> {
        let Self { path, array, port, extent } = self;
        let mut ranges = extent.in_file_order(port, block.samples.clone(), block.steps.clone());
        ranges.extend(array.shape[ranges.len()..].iter().map(|&size| 0..size));
        let mut values = (array.read)(&ranges).in_file(path)?;
        if values.len() != block.values(port) {
            return Err(Error::file(path, "its data does not fill its shape"));
        }
        if extent.time_major && !port.is_once {
            values = swap_leading_axes(&values, block.steps.len(), port.size());
        }

        let Some((index, why)) = port.first_misfit(&values) else { return Ok(values) };
        let place = if port.is_once {
            let sample = block.samples.start + index / port.size();
            format!("sample {sample}, element {}", index % port.size())
        } else {
            let [sample, step, element] = block.position(index, port.size());
            format!("sample {sample}, step {step}, element {element}")
        };
        Err(Error::file(path, format!("{place} {why}")))
    }
}

fn extent(array: &Array, port: &Port, time_major: bool) -> Result<Extent, String> {
    let (shape, name, size) = (&array.shape, &port.name, port.size());
    let without_units =
        |shape: &[usize]| shape.iter().copied().filter(|&size| size != 1).collect::<Vec<_>>();
    // The most literal reading wins: the port's own shape, then flat frames, then unit axes aside.
    let literalness = |frame: &[usize]| {
        let is_alike =
            [without_units(&port.shape), without_units(&[size])].contains(&without_units(frame));
        [frame == port.shape, frame == [size], is_alike].iter().position(|&fits| fits)
    };
    let choices: &[usize] = match array.kind {
        Kind::Gridded | Kind::Binned if port.is_once => {
            return Err(format!("NIRData has steps, but '{name}' takes one frame for each sample"));
        }
        Kind::Tensor if port.is_once => &[1, 0],
        Kind::Tensor => &[2, 1],
        Kind::Table => &[1],
        Kind::Gridded | Kind::Binned => &[2],
    };
    let readings =
        choices.iter().filter_map(|&leading| Some((literalness(shape.get(leading..)?)?, leading)));
    let Some((_, leading)) = readings.min_by_key(|&(literalness, _)| literalness) else {
        let frame = itertools::join(&port.shape, ", ");
        return Err(match array.kind {
            Kind::Table if size == 1 && shape[1] == 2 => {
                format!(
                    "its rows have 2 values, but '{name}' has 1; if the commas mark decimals, save it with decimal points"
                )
            }
            Kind::Table => format!(
                "its rows have {} values, but '{name}' has {size}, and each row is one {}",
                shape[1],
                if port.is_once { "sample" } else { "step" }
            ),
            _ if port.is_once => format!(
                "it is shaped {shape:?}, but '{name}' is the same at every step, so it needs [{frame}] or [samples, {frame}]"
            ),
            _ => format!(
                "it is shaped {shape:?}, but '{name}' has {size} values in a step, so it needs [steps, {frame}] or [samples, steps, {frame}]"
            ),
        });
    };
    if shape.contains(&0) {
        return Err(format!("it is shaped {shape:?}, so it has no frames"));
    }
    if port.is_once {
        let has_sample_axis = leading == 1;
        let samples = if has_sample_axis { shape[0] } else { 1 };
        let (steps, time_major) = (port.steps().unwrap_or(1), time_major && has_sample_axis);
        return Ok(Extent { samples, steps, has_sample_axis, time_major });
    }
    let time_major = time_major && leading == 2 && array.kind == Kind::Tensor;
    let (samples, steps) = match (leading, time_major) {
        (1, _) => (1, shape[0]),
        (_, false) => (shape[0], shape[1]),
        (_, true) => (shape[1], shape[0]),
    };
    Ok(Extent { samples, steps, has_sample_axis: leading == 2, time_major })
}
