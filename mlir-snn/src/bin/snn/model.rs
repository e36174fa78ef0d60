//! The options that turn a model file into IR: how to read it, and whether to quantize it.

use melior::Context;
use melior::ir::Module;
use mlir_snn::data::{Inputs, ReadOptions};
use mlir_snn::{Error, ImportOptions, InputRange, Result};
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
    #[command(flatten)]
    import: ImportOptions,
}

pub struct Model<'c> {
    /// The network, quantized if that was asked for.
    pub module: Module<'c>,
    /// If it was, the float network and the ranges of its inputs.
    pub original: Option<(Module<'c>, Vec<InputRange>)>,
}

impl Options {
    pub fn load<'c>(
        &self,
        context: &'c Context,
        path: &Path,
        read: ReadOptions,
    ) -> Result<Model<'c>> {
        let module = mlir_snn::load(context, path, &self.import)?;
        if !self.quantize {
            return Ok(Model { module, original: None });
        }
        let mut ranges = Vec::from_iter(self.input_range.map(InputRange::Real));
        if !self.calibrate.is_empty() {
            let ([ports, _], read) =
                (mlir_snn::ports(&module)?, ReadOptions { dt: read.dt.or(self.import.dt), ..read });
            ranges = Inputs::open(&ports, &self.calibrate, &read)?.calibrate()?;
        }
        let quantized = mlir_snn::quantize(context, &module, &ranges).map_err(blame(path))?;
        Ok(Model { module: quantized, original: Some((module, ranges)) })
    }
}

/// Names the model in an error that concerns it.
pub fn blame(path: &Path) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Request(why) => Error::file(path, why),
        other => other,
    }
}
