//! The `snn` command.

mod bench;
mod check;
mod compile;
mod export;
mod identify;
mod job;
mod model;
mod run;
mod table;

use clap::Parser;
use std::io::Write;
use std::process::ExitCode;

/// Compiles and runs spiking neural networks from NIR files.
#[derive(Parser)]
#[command(
    name = "snn",
    version,
    after_help = "Example:\n  snn run digits.nir test.npy --from snntorch --labels labels.npy -o spikes.npy"
)]
enum Command {
    /// List every node with its shape and rule, and every problem
    Check(check::Arguments),
    /// Write a network as IR in the snn dialect
    Export(export::Arguments),
    /// Run a network on an input
    Run(job::Arguments),
    /// Time a network on an input
    Bench(bench::Arguments),
    /// Find the flags that reproduce what the framework gave
    Identify(identify::Arguments),
    /// Write an object file, a C header and a Rust module, for any target
    Compile(compile::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Check(arguments) => check::main(&arguments),
        Command::Export(arguments) => export::main(&arguments),
        Command::Run(arguments) => run::main(arguments),
        Command::Bench(arguments) => bench::main(arguments),
        Command::Identify(arguments) => identify::main(arguments),
        Command::Compile(arguments) => compile::main(arguments),
    };
    outcome.unwrap_or_else(|error| {
        error.to_string().lines().for_each(|line| tell(format_args!("error: {line}")));
        ExitCode::FAILURE
    })
}

/// A line on standard error, which may be closed.
fn tell(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// A line on standard output.
fn print(line: impl std::fmt::Display) -> mlir_snn::Result<()> {
    Ok(mlir_snn::data::Destination::new(None, &[])?.write(|writer| writeln!(writer, "{line}"))?)
}
