//! The `toyc` command.

use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use mlir_bridge::{Destination, Format};
use mlir_toy::{Error, Options, Program};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// It serves LLVM too, which spends a tenth of its time in the allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Compiles the toy language to an executable, or runs it.
#[derive(Parser)]
#[command(
    name = "toyc",
    version,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    disable_help_subcommand = true,
    after_help = "Examples:\n  toyc primes.toy && ./primes\n  toyc run primes.toy\n  toyc primes.toy --emit=mlir"
)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Source text, or IR in a .mlir file
    #[arg(required_unless_present = "completions")]
    file: Option<PathBuf>,
    /// Where to write [default: standard output for text, or else the file's stem in this folder]
    #[arg(short)]
    output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value = "exe")]
    emit: Emit,
    #[command(flatten)]
    flags: Flags,
    /// Print a completion script for a shell
    #[arg(long, value_name = "SHELL", exclusive = true)]
    completions: Option<clap_complete::Shell>,
}

#[derive(Subcommand)]
enum Command {
    /// Run a program in memory, and exit with its status
    Run {
        /// Source text, or IR in a .mlir file
        file: PathBuf,
        #[command(flatten)]
        flags: Flags,
    },
}

#[derive(Args)]
struct Flags {
    /// How much to optimise, from 0 to 3 [default: 2, or 0 with -g]
    #[arg(short = 'O', value_parser = clap::value_parser!(u8).range(..=3))]
    level: Option<u8>,
    /// Add DWARF, for a debugger
    #[arg(short = 'g')]
    debug_info: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Emit {
    /// The toy dialect, in generic form and before any pass
    Mlir,
    /// LLVM IR
    Llvm,
    /// Assembly
    Asm,
    /// An object file
    Obj,
    /// An executable
    Exe,
}

fn main() -> ExitCode {
    // A program that is run here must end on a closed pipe, as its executable would.
    sigpipe::reset();
    let arguments = Arguments::parse();
    let outcome = match (&arguments.command, &arguments.file, arguments.completions) {
        (Some(Command::Run { file, flags }), ..) => run(file, flags.options()),
        (_, Some(file), _) => compile(file, &arguments).map(|()| 0),
        (.., shell) => shell.map_or(Ok(()), print_completions).map(|()| 0),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        _ = writeln!(std::io::stderr(), "{error}");
        1
    }))
}

fn print_completions(shell: clap_complete::Shell) -> Result<(), Error> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "toyc", &mut script);
    Ok(Destination::new(None, &[])?.write(|writer| writer.write_all(&script))?)
}

fn run(file: &Path, options: Options) -> Result<u8, Error> {
    Program::read(&mlir_toy::context(), file)?.run(options)
}

fn compile(file: &Path, Arguments { output, emit, flags, .. }: &Arguments) -> Result<(), Error> {
    let context = mlir_toy::context();
    let (program, options) = (Program::read(&context, file)?, flags.options());
    let named =
        |extension| Path::new(file.file_name().unwrap_or_default()).with_extension(extension);
    let output = output.clone().or(match emit {
        Emit::Obj => Some(named("o")),
        Emit::Exe => Some(named("")),
        _ => None,
    });
    let sources: Vec<_> = program.files().iter().map(PathBuf::as_path).collect();
    let destination = Destination::new(output.as_deref(), &sources)?.executable(*emit == Emit::Exe);
    let bytes = match emit {
        Emit::Mlir => {
            let flags = OperationPrintingFlags::new()
                .print_generic_operation_form()
                .enable_debug_info(true, false)
                .use_local_scope();
            let text = program.module().as_operation().to_string_with_flags(flags);
            (text.expect("MLIR escapes all that is not ASCII") + "\n").into()
        }
        Emit::Llvm => program.emit(options, Format::Llvm)?,
        Emit::Asm => program.emit(options, Format::Assembly)?,
        Emit::Obj => program.emit(options, Format::Object)?,
        Emit::Exe => program.link(options)?,
    };
    Ok(destination.write(|writer| writer.write_all(&bytes))?)
}

impl Flags {
    fn options(&self) -> Options {
        Options {
            level: self.level.unwrap_or(if self.debug_info { 0 } else { 2 }),
            debug_info: self.debug_info,
        }
    }
}
