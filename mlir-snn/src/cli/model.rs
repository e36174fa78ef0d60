//! The options that turn a model file into a network: how to read it, and whether to quantize it.

use crate::data::{Inputs, ReadOptions};
use crate::{Error, InputRange, Model, Result};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[group(id = "reading")]
pub struct Options {
    /// Use fixed point: i8 weights and i32 states
    #[arg(short, long, help_heading = "Fixed point")]
    quantize: bool,
    /// Scale real-valued inputs to suit this data; NAME=FILE for each of several inputs
    #[arg(long, value_name = "INPUT", requires = "quantize", help_heading = "Fixed point")]
    pub calibrate: Vec<PathBuf>,
    /// Scale real-valued inputs for magnitudes up to this
    #[arg(
        long,
        value_name = "MAX",
        requires = "quantize",
        conflicts_with = "calibrate",
        help_heading = "Fixed point"
    )]
    input_range: Option<f64>,
    /// The inputs are spikes, or other whole numbers from -128 to 127
    #[arg(
        long,
        requires = "quantize",
        conflicts_with_all = ["calibrate", "input_range"],
        help_heading = "Fixed point"
    )]
    whole_inputs: bool,
    #[command(flatten)]
    import: super::import::Flags,
}

impl Options {
    /// The network as its file has it and, if it is to be quantized, the ranges of its inputs.
    pub fn read(&self, path: &Path, read: ReadOptions) -> Result<(Model, Option<Vec<InputRange>>)> {
        let model = Model::load(path, &self.import.options())?;
        let mut ranges = Vec::from_iter(self.input_range.map(InputRange::Real));
        ranges.extend(self.whole_inputs.then(InputRange::default));
        if !self.calibrate.is_empty() {
            let read = read.or_step(model.dt());
            let mut data = Inputs::open(&model.inputs(), &self.calibrate, &read)?;
            ranges = model.calibrate(&mut data).map_err(blame(path))?;
        }
        Ok((model, self.quantize.then_some(ranges)))
    }

    /// The network, quantized if that was asked for.
    pub fn load(&self, path: &Path) -> Result<Model> {
        let (model, ranges) = self.read(path, ReadOptions::default())?;
        quantized(model, ranges.as_deref()).map_err(blame(path))
    }
}

pub fn quantized(model: Model, ranges: Option<&[InputRange]>) -> Result<Model> {
    ranges.map(|ranges| model.quantize(ranges)).unwrap_or(Ok(model))
}

/// Names the model in an error that concerns it.
pub fn blame(path: &Path) -> impl Fn(Error) -> Error {
    move |error| match error {
        // A diagnostic about IR has a place of its own, but a NIR file has no lines.
        Error::Mlir(mlir_bridge::Error::Diagnostics(all))
            if all.iter().all(|diagnostic| diagnostic.position.is_none()) =>
        {
            Error::file(path, mlir_bridge::Error::Diagnostics(all))
        }
        Error::Unquantizable(ref diagnostic) if diagnostic.position.is_some() => error,
        Error::File { .. } | Error::Mlir(_) | Error::Overflow(_) => error,
        other => Error::file(path, other),
    }
}
