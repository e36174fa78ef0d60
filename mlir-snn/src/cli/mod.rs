//! The `snn` command. It is in the library so that the Python package can have it too.

mod bench;
mod check;
mod compile;
mod export;
mod files;
mod identify;
mod import;
mod job;
mod model;
mod run;
mod sinks;

use clap::{CommandFactory, Parser, Subcommand};
use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

/// Compiles and runs spiking neural networks from NIR files.
#[derive(Parser)]
#[command(
    name = "snn",
    version,
    arg_required_else_help = true,
    args_conflicts_with_subcommands = true,
    after_help = example("run digits.nir test.npz --from snntorch --labels labels.npy -o spikes.npy")
)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print a completion script for a shell
    #[arg(long, value_name = "SHELL")]
    completions: Option<clap_complete::Shell>,
}

#[derive(Subcommand)]
enum Command {
    /// List every node with its shape and rule, and every problem
    #[command(after_help = example("check digits.nir --from snntorch"))]
    Check(check::Arguments),
    /// Write a network as IR in the snn dialect
    #[command(after_help = example("export digits.nir --from snntorch -o digits.mlir"))]
    Export(export::Arguments),
    /// Run a network on an input
    #[command(after_help = example("run digits.nir test.npz --from snntorch -o spikes.npy"))]
    Run(job::Arguments),
    /// Time a network on an input
    #[command(after_help = example("bench digits.nir test.npz --from snntorch --stream"))]
    Bench(bench::Arguments),
    /// Find the flags that reproduce what the framework gave
    #[command(after_help = example("identify digits.nir test.npz snntorch_output.npy"))]
    Identify(identify::Arguments),
    /// Write an object file, a C header and a Rust module, for any target
    #[command(after_help = example("compile digits.nir --from snntorch -q --whole-inputs --target thumbv7em-none-eabihf -o firmware"))]
    Compile(compile::Arguments),
}

fn example(arguments: &str) -> String {
    format!("Example:\n  snn {arguments}")
}

/// Runs a command line, which starts with the program's name, and returns its exit status.
///
/// It is the whole of a process: it sizes rayon's global pool, and exits on `--help` or a wrong flag.
pub fn main(words: impl IntoIterator<Item = OsString>) -> ExitCode {
    let Arguments { command, completions } = Arguments::parse_from(words);
    let outcome = match command {
        Some(Command::Check(arguments)) => check::main(&arguments),
        Some(Command::Export(arguments)) => export::main(&arguments),
        Some(Command::Run(arguments)) => run::main(arguments),
        Some(Command::Bench(arguments)) => bench::main(arguments),
        Some(Command::Identify(arguments)) => identify::main(arguments),
        Some(Command::Compile(arguments)) => compile::main(arguments),
        None => {
            let mut script = Vec::new();
            completions.into_iter().for_each(|shell| {
                clap_complete::generate(shell, &mut Arguments::command(), "snn", &mut script)
            });
            print(String::from_utf8_lossy(&script)).map(|()| ExitCode::SUCCESS)
        }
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
fn print(line: impl std::fmt::Display) -> crate::Result<()> {
    Ok(crate::data::Destination::new(None, &[])?.write(|writer| writeln!(writer, "{line}"))?)
}
