//! A program, from its file to each form that it can take.

use crate::dialect::ProgramOp;
use crate::sources::SourceFile;
use crate::{emit, runtime};
use melior::Context;
use melior::ir::Module;
use mlir_bridge::{Format, Jit, Target, View, operations, run_passes};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Why a program could not be compiled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The errors in its text, ready to print.
    #[error("{0}")]
    Source(String),
    /// Its IR does not parse, verify or compile.
    #[error("{}", with_severity(.0))]
    Mlir(#[from] mlir_bridge::Error),
    /// A file cannot be used.
    #[error("{}: error: {message}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        message: String,
    },
}

/// How a program is compiled. By default it is not optimised.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// From 0 to 3, as for a C compiler.
    pub level: u8,
    /// Whether the code has DWARF.
    pub debug_info: bool,
}

/// A checked program, or a module of one, in the toy dialect.
pub struct Program<'c> {
    module: Module<'c>,
    files: Vec<PathBuf>,
}

/// A context with the dialects that programs need.
pub fn context() -> Context {
    let context = Context::new_with_threading(false);
    crate::dialect::handle().load_dialect(&context);
    context
}

impl<'c> Program<'c> {
    /// Reads IR from a `.mlir` file, or else source text with all that it imports.
    pub fn read(context: &'c Context, path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let bytes = std::fs::read(path).map_err(in_file(path))?;
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("mlir")) {
            return Self::from_text(context, path, &bytes);
        }
        Ok(Self {
            module: mlir_bridge::parse(context, &bytes, &path.to_string_lossy())?,
            files: vec![path.into()],
        })
    }

    /// Compiles source text. `path` names it in messages, and its imports are read from beside it.
    pub fn from_text(
        context: &'c Context,
        path: impl AsRef<Path>,
        text: &[u8],
    ) -> Result<Self, Error> {
        let (module, files) =
            emit::module(context, SourceFile::new(path.as_ref(), text)).map_err(Error::Source)?;
        Ok(Self { module, files })
    }

    /// Its IR, before any pass.
    pub fn module(&self) -> &Module<'c> {
        &self.module
    }

    /// Its IR, to run passes of your own on.
    pub fn into_module(self) -> Module<'c> {
        self.module
    }

    /// The files that it was read from.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Runs it in this process, and gives its exit status. If it aborts, or cannot write its
    /// output, the process ends with it.
    pub fn run(self, options: Options) -> Result<u8, Error> {
        self.require_main()?;
        let target = Target::host()?.with_level(options.level);
        let jit = Jit::new(self.lower(options)?, &target, options.llvm_passes())?;
        Ok(runtime::call_main(&jit)?)
    }

    /// LLVM IR, assembly or an object file, for any CPU of this machine's architecture.
    pub fn emit(self, options: Options, format: Format) -> Result<Vec<u8>, Error> {
        let baseline = if cfg!(target_arch = "x86_64") { "x86-64" } else { "generic" };
        let target = Target::new(None, Some(baseline))?.with_level(options.level);
        Ok(mlir_bridge::emit(self.lower(options)?, &target, 64, options.llvm_passes(), format)?)
    }

    /// An executable that needs only the C library. The system's `cc` links it.
    pub fn link(self, options: Options) -> Result<Vec<u8>, Error> {
        self.require_main()?;
        let folder = tempfile::tempdir().map_err(in_file(&std::env::temp_dir()))?;
        let [object, executable] = ["program.o", "program"].map(|name| folder.path().join(name));
        std::fs::write(&object, self.emit(options, Format::Object)?).map_err(in_file(&object))?;
        let linker = Path::new("cc");
        let outcome = Command::new(linker)
            .arg(&object)
            .args(["-lm", "-o"])
            .arg(&executable)
            .output()
            .map_err(in_file(linker))?;
        match outcome.status.success() {
            true => std::fs::read(&executable).map_err(in_file(&executable)),
            false => {
                Err(in_file(linker)(String::from_utf8_lossy(&outcome.stderr).trim().to_owned()))
            }
        }
    }

    fn lower(mut self, options: Options) -> Result<Module<'c>, Error> {
        crate::register_passes();
        let passes = match (options.level, options.debug_info) {
            (0, false) => "convert-toy-to-llvm",
            (0, true) => "toy-debug-info,convert-toy-to-llvm",
            (_, false) => "canonicalize,convert-toy-to-llvm{outline}",
            (_, true) => "canonicalize,toy-debug-info,convert-toy-to-llvm",
        };
        run_passes(&mut self.module, passes)?;
        Ok(self.module)
    }

    fn require_main(&self) -> Result<(), Error> {
        let main = operations(self.module.body()).find_map(ProgramOp::cast);
        main.map(drop).ok_or_else(|| {
            in_file(&self.files[0])("a module has no main program to run; import it from one")
        })
    }
}

impl Options {
    /// Level 2 needs LLVM's O3 too: only that moves hoisted index checks out of their loops.
    fn llvm_passes(self) -> &'static str {
        ["default<O0>", "default<O1>"].get(usize::from(self.level)).unwrap_or(&"default<O3>")
    }
}

/// Each diagnostic as `FILE:LINE:COLUMN: error: ...`, where it has a place.
fn with_severity(error: &mlir_bridge::Error) -> String {
    let mlir_bridge::Error::Diagnostics(diagnostics) = error else {
        return format!("error: {error}");
    };
    let line = |mlir_bridge::Diagnostic { position, message }: &_| match position {
        Some(position) => format!("{position}: error: {message}"),
        None => format!("error: {message}"),
    };
    diagnostics.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn in_file<E: ToString>(path: &Path) -> impl Fn(E) -> Error {
    |error| Error::File { path: path.into(), message: error.to_string() }
}

impl From<mlir_bridge::WriteError> for Error {
    fn from(error: mlir_bridge::WriteError) -> Self {
        in_file(&error.path)(error.cause)
    }
}
