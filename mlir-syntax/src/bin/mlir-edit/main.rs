//! The `mlir-edit` command.

mod arguments;
mod job;

use arguments::Arguments;
use clap::{CommandFactory, Parser};
use mlir_bridge::Destination;
use std::error::Error;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;
use std::{fs, thread};

/// MLIR recurses over attributes, and aliases can nest those deeper than any brackets show.
const STACK_BYTES: usize = 1 << 30;

/// It serves MLIR too, which makes and frees millions of small objects in a large file.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || run(&arguments));
    let outcome = match worker.map(thread::JoinHandle::join) {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(panic)) => std::panic::resume_unwind(panic),
        Err(error) => Err(error.into()),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // A located error says "error" after its position.
    let prefix = if error.is::<mlir_syntax::Error>() { "" } else { "error: " };
    tell(format_args!("{prefix}{error}"));
    ExitCode::FAILURE
}

fn run(arguments: &Arguments) -> Result<()> {
    let Some(file) = &arguments.file else {
        let (mut script, mut command) = (Vec::new(), Arguments::command());
        for &shell in arguments.completions.iter() {
            clap_complete::generate(shell, &mut command, "mlir-edit", &mut script);
        }
        return Ok(Destination::new(None, &[])?.write(|writer| writer.write_all(&script))?);
    };
    let is_stdin = file == Path::new("-");
    let name = if is_stdin { "<stdin>".into() } else { file.display().to_string() };
    let old = read(file, is_stdin).map_err(|error| format!("{name}: {error}"))?;
    if arguments.in_place && (is_stdin || !file.is_file()) {
        return Err(format!("{name}: only a regular file can be edited in place").into());
    }
    let destination = if arguments.in_place {
        Destination::new(Some(file), &[])?
    } else {
        Destination::new(arguments.output.as_deref(), &[file])?
    };

    let new = job::edit(arguments, &old, &name)?;
    if new.fallbacks > 0 {
        let count = new.fallbacks;
        tell(format_args!(
            "{name}: note: {count} op(s) needed a fallback to upstream's layout or to generic form"
        ));
    }
    if arguments.diff {
        destination.write(|writer| write_diff(writer, &name, &old, &new.text))?;
    } else if !(arguments.in_place && new.text == old) {
        destination.write(|writer| writer.write_all(&new.text))?;
    }
    Ok(())
}

fn write_diff(writer: &mut dyn Write, name: &str, old: &[u8], new: &[u8]) -> io::Result<()> {
    if old != new {
        writeln!(writer, "--- {name}\n+++ {name}")?;
    }
    let diff =
        similar::TextDiff::configure().algorithm(similar::Algorithm::Patience).diff_lines(old, new);
    // Writing the whole diff in one call would replace the bytes that are not UTF-8.
    diff.unified_diff().iter_hunks().try_for_each(|hunk| hunk.to_writer(&mut *writer))
}

fn read(file: &Path, is_stdin: bool) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if is_stdin { Box::new(io::stdin()) } else { Box::new(fs::File::open(file)?) };
    let longest = mlir_syntax::Tree::LONGEST as u64;
    let too_long = || io::Error::other("it is over 4 GiB, the limit");
    if !is_stdin && fs::metadata(file)?.len() > longest {
        return Err(too_long());
    }
    let mut text = Vec::new();
    source.take(longest + 1).read_to_end(&mut text)?;
    if text.len() as u64 > longest { Err(too_long()) } else { Ok(text) }
}

/// A line on standard error, which may be closed.
fn tell(line: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{line}");
}
