//! The command line's data files: the flags for reading them, and which files its words name.

use crate::Result;
use crate::data::{Destination, ReadOptions};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, clap::Args)]
pub struct ReadFlags {
    /// Arrays are shaped [steps, samples, ...], and so is the output
    #[arg(long)]
    time_major: bool,
    /// The length of a step for NIRData events, if it is not the network's
    #[arg(long, value_name = "SECONDS")]
    input_dt: Option<f64>,
}

impl From<ReadFlags> for ReadOptions {
    fn from(flags: ReadFlags) -> Self {
        Self { time_major: flags.time_major, dt: flags.input_dt }
    }
}

/// A place for a result that is none of the files which `inputs` name.
pub fn destination<'a>(
    path: Option<&Path>,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<Destination> {
    Ok(Destination::new(path, &sources(inputs))?)
}

/// All the files that these arguments may name.
pub fn sources<'a>(inputs: impl IntoIterator<Item = &'a PathBuf>) -> Vec<&'a Path> {
    inputs.into_iter().flat_map(|input| files_in(input)).collect()
}

/// Each file that `[NAME=]FILE[:ARRAY]` may mean. Any of its parts can itself hold `=` or `:`.
fn files_in(argument: &Path) -> impl Iterator<Item = &Path> {
    let bytes = argument.as_os_str().as_bytes();
    let places = move |mark: u8| (0..bytes.len()).filter(move |&index| bytes[index] == mark);
    let starts = places(b'=').map(|index| index + 1).chain([0]);
    itertools::iproduct!(starts, places(b':').chain([bytes.len()]))
        .filter_map(|(start, end)| Some(Path::new(OsStr::from_bytes(bytes.get(start..end)?))))
}
