//! Opens a file of any format, which is told by its first bytes.

use super::array::Array;
use super::csv::{self, Rows};
use super::spool::{Seekable, spool};
use super::{nir_data, npy};
use crate::{hdf5, mistaken};
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

/// What to take from a file that may hold more.
pub struct Wanted<'n> {
    /// The names that the array may have, best first.
    pub names: &'n [&'n str],
    /// The values in a row of a table.
    pub width: usize,
    /// What each row of a table stands for.
    pub rows: Rows,
    /// The width of the bins that events fall in.
    pub dt: Option<f64>,
}

/// `-` is standard input, and `FILE:NAME` picks one array of a file.
pub fn open(path: &Path, wanted: &Wanted) -> Result<Array, String> {
    let picked = path.to_str().and_then(|text| text.rsplit_once(':'));
    if let Some((file, name)) =
        picked.filter(|(file, _)| !path.exists() && Path::new(file).is_file())
    {
        return open_whole(Path::new(file), &Wanted { names: &[name], ..*wanted }, true);
    }
    open_whole(path, wanted, false)
}

fn open_whole(path: &Path, wanted: &Wanted, insist: bool) -> Result<Array, String> {
    let mut file = seekable(path).map_err(|error| error.to_string())?;
    let start = mistaken::start_of(&mut file).and_then(|start| file.rewind().map(|()| start));
    let start = start.map_err(|error| error.to_string())?;
    if let Some(what) = mistaken::for_data(&start) {
        Err(what.into())
    } else if start.starts_with(npy::MAGIC) {
        npy::open(file)
    } else if start.starts_with(mistaken::ZIP_MAGIC) {
        npy::open_archive(file, |names| choose("arrays", names, wanted.names, insist))
    } else if start.starts_with(hdf5::MAGIC) {
        nir_data::open(path, file, wanted.dt, |names| {
            choose("recordings", names, wanted.names, insist)
        })
    } else {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(|error| error.to_string())?;
        csv::read(&bytes, wanted.width, wanted.rows)
    }
}

fn seekable(path: &Path) -> std::io::Result<Box<dyn Seekable>> {
    if path == Path::new("-") {
        return spool(std::io::stdin().lock(), |error| error);
    }
    let file = File::open(path)?;
    if file.metadata()?.is_file() { Ok(Box::new(file)) } else { spool(file, |error| error) }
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
