//! `snn export`.

use mlir_snn::Result;
use mlir_snn::data::Destination;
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
    reading: crate::model::Options,
}

pub fn main(arguments: &Arguments) -> Result<ExitCode> {
    let destination = Destination::new(arguments.output.as_deref(), &[&arguments.model])?;
    let context = mlir_snn::context();
    let module = arguments.reading.load(&arguments.model)?.to_module(&context);
    destination.write(|writer| write!(writer, "{}", module.as_operation()))?;
    Ok(ExitCode::SUCCESS)
}
