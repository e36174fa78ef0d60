//! `snn identify`.

use itertools::Itertools;
use mlir_snn::{Difference, ImportOptions, Probe, Result};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// A NIR file
    model: PathBuf,
    /// The input that the framework ran on; NAME=FILE for each of several
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// What the framework gave
    #[arg(required = true)]
    expected: PathBuf,
    /// The node that was recorded, if it is not the output
    #[arg(long, value_name = "NODE[:voltage|:current]")]
    record: Option<Probe>,
    #[command(flatten)]
    read: crate::files::ReadFlags,
    #[command(flatten)]
    known: ImportOptions,
}

pub fn main(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { model, inputs, expected, record, read, known } = arguments;
    let found = mlir_snn::identify(&model, &known, record, &inputs, &expected, &read.into())?;
    let Some(Difference { count, total, first: [sample, step, neuron], found: ours, expected }) =
        found.difference
    else {
        crate::print(found.options)?;
        crate::tell("These flags reproduce the recording.");
        if !found.alternatives.is_empty() {
            let others = found.alternatives.iter().take(5).join("\n  ");
            crate::tell(format_args!(
                "So do these, which a longer or busier recording may rule out:\n  {others}"
            ));
        }
        return Ok(ExitCode::SUCCESS);
    };
    crate::print(format_args!(
        "No flags reproduce the recording. The closest are: {}\n\
         They differ in {count} of {total} values, first at sample {sample}, step {step}, neuron {neuron}: \
         {ours}, where the recording has {expected}.",
        found.options
    ))?;
    Ok(ExitCode::FAILURE)
}
