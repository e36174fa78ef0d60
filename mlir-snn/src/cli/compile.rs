//! `snn compile`.

use super::model;
use crate::{EmbedOptions, Embedded, Probe, Result};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// A NIR file, or IR in a .mlir file
    model: PathBuf,
    /// The folder for NAME.o, NAME.h and NAME.rs
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The prefix of the files and the symbols [default: the model's file name]
    #[arg(long)]
    name: Option<String>,
    /// Such as thumbv7em-none-eabihf or riscv32imac-unknown-none-elf [default: this machine]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Such as cortex-m7 or x86-64-v3 [default: this machine's, or the target's baseline]
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,
    /// Print the IR on standard error after this stage, such as snn-fuse, or after all
    #[arg(long, value_name = "STAGE|all")]
    print_ir_after: Option<String>,
    /// Also link libNAME.so, with the compiler in $CC or else cc
    #[arg(long)]
    shared: bool,
    /// Give this node's values instead of the output; may be repeated
    #[arg(long, value_name = "NODE[:voltage|:current]")]
    record: Vec<Probe>,
    #[command(flatten)]
    reading: model::Options,
}

pub fn main(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { model, output, name, target, cpu, print_ir_after, shared, record, reading } =
        arguments;
    let network = reading.load(&model)?;
    let name =
        name.unwrap_or_else(|| model.file_stem().unwrap_or_default().to_string_lossy().into());
    let embedded = network
        .embed(&EmbedOptions { name, target, cpu, record, print_ir_after })
        .map_err(model::blame(&model))?;
    let inputs = [&reading.calibrate[..], &[model]].concat();
    let names = embedded.write(&output, shared, &super::files::sources(&inputs))?.join(", ");

    let Embedded { flash_bytes, state_bytes, stack_bytes, .. } = embedded;
    let stack = stack_bytes.map(|bytes| format!(", and {bytes} of stack")).unwrap_or_default();
    super::print(format_args!(
        "{}: {names}\nflash: {flash_bytes} bytes\nRAM: {state_bytes} bytes of state{stack}",
        output.display()
    ))?;
    Ok(ExitCode::SUCCESS)
}
