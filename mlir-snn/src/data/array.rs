//! An array of numbers in a file of any format, which is told by its first bytes.

use super::{SPOOL_BYTES, csv, nir_data, npy};
use crate::hdf5;
use std::fs::File;
use std::io::{Read, Seek};
use std::ops::Range;
use std::path::Path;

/// Reads the elements within one range on each axis, in row-major order.
pub type BoxReader = Box<dyn FnMut(&[Range<usize>]) -> Result<Vec<f32>, String> + Send>;

pub struct Array {
    pub shape: Vec<usize>,
    pub kind: Kind,
    pub read: BoxReader,
}

/// What the format says about the axes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Nothing.
    Tensor,
    /// Rows and columns.
    Table,
    /// Samples, steps and neurons.
    Gridded,
    /// The same, made from events.
    Binned,
}

/// What to take from a file that may hold more.
pub struct Wanted<'n> {
    /// The names that the array may have, best first.
    pub names: &'n [&'n str],
    /// The values in a row of a table.
    pub width: usize,
    /// The width of the bins that events fall in.
    pub dt: Option<f64>,
}

pub trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

impl Array {
    /// `-` is standard input, and `FILE:NAME` picks one array of a file.
    pub fn open(path: &Path, wanted: &Wanted) -> Result<Self, String> {
        let picked = path.to_str().and_then(|text| text.rsplit_once(':'));
        if let Some((file, name)) =
            picked.filter(|(file, _)| !path.exists() && Path::new(file).is_file())
        {
            return Self::open_whole(Path::new(file), &Wanted { names: &[name], ..*wanted }, true);
        }
        Self::open_whole(path, wanted, false)
    }

    fn open_whole(path: &Path, wanted: &Wanted, insist: bool) -> Result<Self, String> {
        let mut file = seekable(path).map_err(|error| error.to_string())?;
        let mut start = Vec::new();
        file.by_ref()
            .take(8)
            .read_to_end(&mut start)
            .and_then(|_| file.rewind())
            .map_err(|error| error.to_string())?;
        if start.starts_with(npy::MAGIC) {
            npy::open(file)
        } else if start.starts_with(b"PK\x03\x04") {
            npy::open_archive(file, |names| choose("arrays", names, wanted.names, insist))
        } else if start == hdf5::MAGIC {
            nir_data::open(path, file, wanted.dt, |names| {
                choose("recordings", names, wanted.names, insist)
            })
        } else {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes).map_err(|error| error.to_string())?;
            csv::read(&bytes, wanted.width)
        }
    }

    pub fn read_all(&mut self) -> Result<Vec<f32>, String> {
        (self.read)(&self.shape.iter().map(|&size| 0..size).collect::<Vec<_>>())
    }
}

fn seekable(path: &Path) -> std::io::Result<Box<dyn Seekable>> {
    if path == Path::new("-") {
        return spool(std::io::stdin().lock());
    }
    let file = File::open(path)?;
    if file.metadata()?.is_file() { Ok(Box::new(file)) } else { spool(file) }
}

/// A copy of a stream that can be read in any order.
pub fn spool(mut stream: impl Read) -> std::io::Result<Box<dyn Seekable>> {
    let mut copy = tempfile::spooled_tempfile(SPOOL_BYTES);
    std::io::copy(&mut stream, &mut copy)?;
    copy.rewind()?;
    Ok(Box::new(copy))
}

/// The index of the name that is wanted most or, unless one was insisted on, of the only one.
fn choose(what: &str, names: &[String], wanted: &[&str], insist: bool) -> Result<usize, String> {
    let named = wanted.iter().find_map(|wanted| {
        let within = format!("{wanted}/");
        let mut inside = names.iter().enumerate().filter(|(_, name)| name.starts_with(&within));
        let only_inside = inside.next().filter(|_| inside.next().is_none()).map(|(index, _)| index);
        names
            .iter()
            .position(|name| name == wanted || *name == format!("{within}spikes"))
            .or(only_inside)
    });
    named.or((names.len() == 1 && !insist).then_some(0)).ok_or_else(|| {
        format!(
            "it holds the {what} {names:?}, and none is named '{}'; pick one by writing FILE:NAME",
            wanted[0]
        )
    })
}
