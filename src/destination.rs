//! Files that appear whole or not at all.

use atomic_write_file::AtomicWriteFile;
use atomic_write_file::unix::OpenOptionsExt as _;
use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

/// A longer chain of symbolic links is taken for a loop, as it is by Linux.
const MOST_LINKS: usize = 40;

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

/// Where a result goes: a file, or standard output.
pub struct Destination {
    path: Option<PathBuf>,
    target: Target,
    is_executable: bool,
}

/// What a path leads to, once its links are followed.
enum Target {
    /// A regular file, or the place for one. It is replaced whole.
    File(PathBuf),
    /// A stream that the process was given, such as `/dev/stdout`. Opening its path again would
    /// lose the position that the shell set, and so overwrite the log in `>> log`.
    Descriptor(File),
    /// A named pipe or a device, which cannot be replaced.
    Device(PathBuf),
}

impl Destination {
    /// Checks the path now, so that a long run does not end in a file that cannot be written.
    ///
    /// No path, or `-`, is standard output. It refuses a read-only file, and any of `sources`,
    /// among which `-` is standard input.
    pub fn new(path: Option<&Path>, sources: &[&Path]) -> Result<Self> {
        let path = path.filter(|&path| path != Path::new("-"));
        let target = Target::of(path).and_then(|target| target.check(sources).map(|()| target));
        let target = target.map_err(in_file(path))?;
        Ok(Self { path: path.map(Into::into), target, is_executable: false })
    }

    /// Whether the file will be a program.
    pub fn executable(self, is_executable: bool) -> Self {
        Self { is_executable, ..self }
    }

    /// The file, unless it is standard output.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Whether it is a pipe, a device or an open descriptor, and not a file that is replaced.
    pub fn is_stream(&self) -> bool {
        !matches!(self.target, Target::File(_))
    }

    /// Whether writing to both would lose one result, or mix the two.
    pub fn collides_with(&self, other: &Self) -> bool {
        match (&self.target, &other.target) {
            (Target::File(one), Target::File(other)) => one == other,
            (one, other) => one.metadata().is_ok_and(|one| {
                let is_sink = fs::metadata("/dev/null").is_ok_and(|null| is_same(&one, &null));
                !is_sink && other.metadata().is_ok_and(|other| is_same(&one, &other))
            }),
        }
    }

    /// Writes all that `fill` does, or else leaves any old file as it was.
    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let buffered = |sink: &mut dyn Write| {
            let mut writer = BufWriter::with_capacity(1 << 16, sink);
            fill(&mut writer).and_then(|()| writer.flush())
        };
        let outcome = match &self.target {
            Target::Descriptor(stream) => match buffered(&mut &*stream) {
                // The reader has all that it wants, as with `| head`.
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
                outcome => outcome,
            },
            Target::Device(path) => {
                File::options().append(true).open(path).and_then(|mut device| buffered(&mut device))
            }
            // The draft has no name until it is whole, so not even Ctrl-C leaves it behind.
            Target::File(path) => AtomicWriteFile::options()
                .preserve_mode(!self.is_executable)
                .mode(if self.is_executable { 0o777 } else { 0o666 })
                .open(path)
                .and_then(|mut draft| buffered(&mut draft).and_then(|()| draft.commit())),
        };
        outcome.map_err(in_file(self.path()))
    }

    /// A folder on the file system that will hold the result.
    pub fn folder(&self) -> PathBuf {
        match &self.target {
            Target::File(path) => folder_of(path).into(),
            _ => std::env::temp_dir(),
        }
    }
}

impl Target {
    /// Follows links one by one, because the last may lead to no file yet, or to a descriptor.
    fn of(path: Option<&Path>) -> io::Result<Self> {
        let Some(mut path) = path.map(PathBuf::from) else {
            return Ok(Self::Descriptor(io::stdout().as_fd().try_clone_to_owned()?.into()));
        };
        for _ in 0..MOST_LINKS {
            let is_folder = path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
            let Some(name) = path.file_name().filter(|_| !is_folder) else {
                return Err(io::Error::other("it is a folder"));
            };
            let folder = fs::canonicalize(folder_of(&path))?;
            let file = folder.join(name);
            if fs::canonicalize("/dev/fd").is_ok_and(|descriptors| descriptors == folder) {
                fs::symlink_metadata(&file)?;
                let number: RawFd = name.to_string_lossy().parse().map_err(io::Error::other)?;
                // SAFETY: the descriptor is open, since it is listed, and it is only duplicated.
                let descriptor = unsafe { BorrowedFd::borrow_raw(number) };
                return Ok(Self::Descriptor(descriptor.try_clone_to_owned()?.into()));
            }
            // The links in `/proc` are other processes' descriptors.
            if folder.starts_with("/proc") {
                return Ok(Self::Device(file));
            }
            match fs::read_link(&file) {
                Ok(next) => path = folder.join(next),
                Err(_) if file.exists() && !file.is_file() => return Ok(Self::Device(file)),
                Err(_) => return Ok(Self::File(file)),
            }
        }
        Err(io::Error::other("its symbolic links go round in a loop"))
    }

    fn metadata(&self) -> io::Result<Metadata> {
        match self {
            Self::File(path) | Self::Device(path) => fs::metadata(path),
            Self::Descriptor(stream) => stream.metadata(),
        }
    }

    fn check(&self, sources: &[&Path]) -> io::Result<()> {
        let old = self.metadata().ok().filter(Metadata::is_file);
        let is_old_file = |source: &&Path| {
            let source = if *source == Path::new("-") { Path::new("/dev/stdin") } else { source };
            let both = fs::metadata(source).ok().zip(old.as_ref());
            both.is_some_and(|(source, old)| is_same(&source, old))
        };
        if sources.iter().any(is_old_file) {
            return Err(io::Error::other("it is also an input, and would be overwritten"));
        }
        let Self::File(path) = self else { return Ok(()) };
        // Replacing a file needs only the right to write to its folder, so nothing else checks this.
        let is_denied = || {
            let opened = File::options().write(true).open(path);
            opened.is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
        };
        if old.is_some_and(|old| old.permissions().readonly() || is_denied()) {
            return Err(io::Error::new(
                io::ErrorKind::PermissionDenied,
                "it is read-only; make it writable, or write to another file",
            ));
        }
        tempfile::tempfile_in(folder_of(path)).map(drop)
    }
}

fn is_same(one: &Metadata, other: &Metadata) -> bool {
    one.dev() == other.dev() && one.ino() == other.ino()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
}

fn in_file(path: Option<&Path>) -> impl Fn(io::Error) -> WriteError {
    move |cause| WriteError { path: path.unwrap_or(Path::new("standard output")).into(), cause }
}
