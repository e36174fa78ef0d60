//! `snn compile`.

use crate::model;
use mlir_snn::data::Destination;
use mlir_snn::{EmbedOptions, Embedded, Error, Probe, Result};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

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
    let Embedded { name, object, header, rust, flash_bytes, state_bytes, stack_bytes } = embedded;

    let library = shared.then(|| link(&object)).transpose()?;
    let library =
        library.map(|bytes| (format!("lib{name}{}", std::env::consts::DLL_SUFFIX), bytes));
    let files = [("o", object), ("h", header.into()), ("rs", rust.into())]
        .map(|(extension, bytes)| (format!("{name}.{extension}"), bytes));
    std::fs::create_dir_all(&output).map_err(|error| Error::file(&output, error))?;
    let inputs = [&reading.calibrate[..], &[model]].concat();
    let open =
        |(file, bytes): (String, _)| Ok((destination(&output.join(&file), &inputs)?, file, bytes));
    let files = files.into_iter().chain(library).map(open).collect::<Result<Vec<_>>>()?;
    for (destination, _, bytes) in &files {
        destination.write(|writer| writer.write_all(bytes))?;
    }

    let names = itertools::join(files.iter().map(|(_, file, _)| file), ", ");
    let stack = stack_bytes.map(|bytes| format!(", and {bytes} of stack")).unwrap_or_default();
    crate::print(format_args!(
        "{}: {names}\nflash: {flash_bytes} bytes\nRAM: {state_bytes} bytes of state{stack}",
        output.display()
    ))?;
    Ok(ExitCode::SUCCESS)
}

/// A model named `main` must not replace the user's own `main.rs`.
fn destination(path: &Path, inputs: &[PathBuf]) -> Result<Destination> {
    if std::fs::read_to_string(path)
        .is_ok_and(|text| !text.is_empty() && !text.contains(Embedded::MARK))
    {
        return Err(Error::file(
            path,
            "snn compile did not write this file, and will not replace it; use --name or another folder",
        ));
    }
    crate::files::destination(Some(path), inputs)
}

/// A shared library with the object file in it.
fn link(object: &[u8]) -> Result<Vec<u8>> {
    let compiler = PathBuf::from(std::env::var_os("CC").unwrap_or("cc".into()));
    let folder = tempfile::tempdir().map_err(|error| Error::file(&std::env::temp_dir(), error))?;
    let [input, output] = ["network.o", "network.so"].map(|name| folder.path().join(name));
    std::fs::write(&input, object).map_err(|error| Error::file(&input, error))?;
    let attempt = || {
        let linker =
            Command::new(&compiler).arg("-shared").arg(input).arg("-o").arg(&output).output()?;
        match linker.status.success() {
            true => std::fs::read(output),
            false => Err(std::io::Error::other(
                String::from_utf8_lossy(&linker.stderr).lines().next().unwrap_or("it failed"),
            )),
        }
    };
    attempt().map_err(|error| {
        Error::file(
            &compiler,
            format!("cannot link a shared library; set CC to a compiler for the target ({error})"),
        )
    })
}
