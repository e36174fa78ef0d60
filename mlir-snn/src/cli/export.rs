//! `snn export`.

use crate::Result;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// A NIR file, or IR in a .mlir file
    model: PathBuf,
    /// The file to write: text, or bytecode if it ends in .mlirbc [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: super::model::Options,
}

pub fn main(arguments: &Arguments) -> Result<ExitCode> {
    let inputs = arguments.reading.calibrate.iter().chain([&arguments.model]);
    let destination = super::files::destination(arguments.output.as_deref(), inputs)?;
    arguments.reading.load(&arguments.model)?.export(&destination)?;
    Ok(ExitCode::SUCCESS)
}
