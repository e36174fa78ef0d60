//! `snn export`.

use crate::Result;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// A NIR file, or IR in a .mlir file
    model: PathBuf,
    /// The .mlir file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: super::model::Options,
}

pub fn main(arguments: &Arguments) -> Result<ExitCode> {
    let inputs = arguments.reading.calibrate.iter().chain([&arguments.model]);
    let destination = super::files::destination(arguments.output.as_deref(), inputs)?;
    let context = crate::context();
    let module = arguments.reading.load(&arguments.model)?.to_module(&context);
    destination.write(|writer| write!(writer, "{}", module.as_operation()))?;
    Ok(ExitCode::SUCCESS)
}
