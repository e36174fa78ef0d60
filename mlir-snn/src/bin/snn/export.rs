//! `snn export`.

use mlir_snn::data::Destination;
use mlir_snn::{ImportOptions, Result};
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
    import: ImportOptions,
}

pub fn main(arguments: &Arguments) -> Result<ExitCode> {
    let destination = Destination::new(arguments.output.as_deref(), &[&arguments.model])?;
    let context = mlir_snn::context();
    let module = mlir_snn::load(&context, &arguments.model, &arguments.import)?;
    destination.write(|writer| write!(writer, "{}", module.as_operation()))?;
    Ok(ExitCode::SUCCESS)
}
