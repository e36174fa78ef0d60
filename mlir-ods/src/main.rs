//! The `mlir-ods` command.

use clap::{CommandFactory, Parser, ValueEnum};
use mlir_ods::model::Dialect;
use mlir_ods::{Coverage, Error, Source, cpp, rust};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

/// Prints what mlir-ods reads from a dialect's ODS files, or what it generates from them.
#[derive(Parser)]
#[command(version, after_help = "Example:\n  mlir-ods td/Tutorial.td --emit model")]
struct Arguments {
    /// The file that defines or includes the whole dialect
    #[arg(required_unless_present = "completions")]
    file: Option<PathBuf>,
    /// What to print
    #[arg(long, value_enum, default_value = "rust")]
    emit: Emit,
    /// The dialect's name [default: the last one that is defined]
    #[arg(long)]
    dialect: Option<String>,
    /// One more folder to search for includes
    #[arg(short = 'I', value_name = "FOLDER")]
    include: Vec<PathBuf>,
    /// A file of Rust-specific facts
    #[arg(long, value_name = "FILE")]
    overlay: Vec<PathBuf>,
    /// Print a completion script for a shell
    #[arg(long, value_name = "SHELL", exclusive = true)]
    completions: Option<clap_complete::Shell>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Emit {
    /// The Rust module
    Rust,
    /// The C++ glue
    Cpp,
    /// What ODS and the overlays say
    Model,
    /// How much is generated, and each accessor that is untyped
    Coverage,
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("mlir-ods: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Result<(), Error> {
    if let Some(shell) = arguments.completions {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Arguments::command(), "mlir-ods", &mut script);
        return print(&script);
    }
    let source = arguments
        .include
        .into_iter()
        .fold(Source::new(arguments.file.unwrap_or_default()), Source::include);
    let source = arguments.overlay.into_iter().fold(source, Source::overlay);
    let dialect = arguments.dialect.into_iter().fold(source, Source::dialect).load()?;
    let text = match arguments.emit {
        Emit::Rust => rust::dialect(&dialect)?,
        Emit::Cpp => cpp::dialect(&dialect),
        Emit::Model => format!("{dialect:#?}\n"),
        Emit::Coverage => coverage(&dialect),
    };
    print(text.as_bytes())
}

fn print(text: &[u8]) -> Result<(), Error> {
    let mut stdout = std::io::stdout();
    match stdout.write_all(text).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn coverage(dialect: &Dialect) -> String {
    let Coverage { ops, types, attributes, enums, accessors, untyped, unconstructed } =
        dialect.coverage();
    let list: String =
        untyped.iter().chain(&unconstructed).map(|found| format!("- {found}\n")).collect();
    format!(
        "{}: {ops} ops, {types} types, {attributes} attributes, {enums} enums, {accessors} accessors, {} untyped, {} without new\n{list}",
        dialect.name,
        untyped.len(),
        unconstructed.len()
    )
}
