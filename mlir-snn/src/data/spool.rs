//! Data that must be kept for a while.

use std::io::{self, Read, Seek, Write};
use std::path::Path;

/// It stays in memory up to this size, and then goes to disk.
pub const SPOOL_BYTES: usize = 16 << 20;

pub trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

/// A copy of a stream that can be read in any order. `unreadable` words an error of the stream's.
pub fn spool(
    mut stream: impl Read,
    unreadable: impl Fn(io::Error) -> io::Error,
) -> io::Result<Box<dyn Seekable>> {
    let folder = std::env::temp_dir();
    let mut copy = tempfile::spooled_tempfile_in(SPOOL_BYTES, &folder);
    let mut buffer = vec![0; 1 << 16];
    // `io::copy` would not tell which of its two sides failed.
    loop {
        let length = stream.read(&mut buffer).map_err(&unreadable)?;
        if length == 0 {
            copy.rewind()?;
            return Ok(Box::new(copy));
        }
        copy.write_all(&buffer[..length]).map_err(|error| no_room(&folder, error))?;
    }
}

/// Blames the temporary folder for a failure to write there.
pub fn no_room(folder: &Path, error: io::Error) -> io::Error {
    io::Error::other(format!(
        "the temporary folder {} cannot hold its data: {error}; make room there, or set TMPDIR to another",
        folder.display()
    ))
}
