//! Files that appear whole or not at all.

use atomic_write_file::AtomicWriteFile;
use atomic_write_file::unix::OpenOptionsExt as _;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

/// Why a result cannot be written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct WriteError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: io::Error,
}

type Result<T> = std::result::Result<T, WriteError>;

fn in_file(path: &Path) -> impl Fn(io::Error) -> WriteError {
    |cause| WriteError { path: path.into(), cause }
}

/// Where a result goes: a file, or standard output.
pub struct Destination {
    path: Option<PathBuf>,
    is_executable: bool,
}

impl Destination {
    /// Checks the path now, so that a long run does not end in a file that cannot be written.
    ///
    /// No path, or `-`, is standard output. It refuses to replace any of `sources`.
    pub fn new(path: Option<&Path>, sources: &[&Path]) -> Result<Self> {
        let Some(path) = path.filter(|&path| path != Path::new("-")) else {
            return Ok(Self { path: None, is_executable: false });
        };
        let existing = fs::canonicalize(path).ok();
        if path.is_file() && sources.iter().any(|source| fs::canonicalize(source).ok() == existing)
        {
            return Err(in_file(path)(io::Error::other(
                "it is also an input, and would be overwritten",
            )));
        }
        if path.is_dir() {
            return Err(in_file(path)(io::Error::other("it is a folder")));
        }
        let destination = Self { path: Some(path.into()), is_executable: false };
        if !destination.is_device() {
            tempfile::tempfile_in(destination.folder()).map_err(in_file(path))?;
        }
        Ok(destination)
    }

    /// Whether the file will be a program.
    pub fn executable(self, is_executable: bool) -> Self {
        Self { is_executable, ..self }
    }

    /// The file, unless it is standard output.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Writes all that `fill` does, or else leaves any old file as it was.
    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let buffered = |sink: &mut dyn Write| {
            let mut writer = BufWriter::with_capacity(1 << 16, sink);
            fill(&mut writer).and_then(|()| writer.flush())
        };
        let Some(path) = self.path() else {
            return match buffered(&mut io::stdout().lock()) {
                // The reader has all that it wants, as with `| head`.
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
                outcome => outcome.map_err(in_file(Path::new("standard output"))),
            };
        };
        if self.is_device() {
            return File::create(path)
                .and_then(|mut device| buffered(&mut device))
                .map_err(in_file(path));
        }
        // The draft has no name until it is whole, so not even Ctrl-C leaves it behind.
        let replace = || {
            let mut options = AtomicWriteFile::options();
            options.preserve_mode(!self.is_executable).mode(if self.is_executable {
                0o777
            } else {
                0o666
            });
            let mut draft = options.open(self.target())?;
            buffered(&mut draft)?;
            draft.commit()
        };
        replace().map_err(in_file(path))
    }

    /// A folder on the file system that will hold the result.
    pub fn folder(&self) -> PathBuf {
        if self.path.is_none() || self.is_device() {
            return std::env::temp_dir();
        }
        self.target()
            .parent()
            .filter(|parent| *parent != Path::new(""))
            .unwrap_or(Path::new("."))
            .into()
    }

    /// The path, or what it links to.
    fn target(&self) -> PathBuf {
        let path = self.path.clone().unwrap_or_default();
        fs::canonicalize(&path).unwrap_or(path)
    }

    /// A pipe or a terminal cannot be replaced, and `/dev/stdout` must not be, whatever it leads to.
    fn is_device(&self) -> bool {
        self.path().is_some_and(|path| {
            path.exists()
                && (!path.is_file()
                    || path.starts_with("/dev/fd")
                    || path.parent() == Some(Path::new("/dev")))
        })
    }
}
