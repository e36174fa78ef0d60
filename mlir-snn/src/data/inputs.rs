//! The files for all of a network's inputs.

use super::blocks::{Block, Extent, runs};
use super::frames::{Frames, ReadOptions};
use crate::error::{Error, Result};
use crate::runtime::{Port, Program};
use itertools::Itertools;
use std::path::Path;

/// One source of frames for each input, all of one extent.
pub struct Inputs(Vec<Frames>);

impl Inputs {
    /// Each argument is `NAME=FILE`, or a bare file for the only input, or for all that have an
    /// array of their name in it.
    pub fn open(
        ports: &[Port],
        arguments: &[impl AsRef<Path>],
        options: &ReadOptions,
    ) -> Result<Self> {
        let names = || ports.iter().map(|port| format!("'{}'", port.name)).join(", ");
        let mut paths = vec![None; ports.len()];
        let mut bare = Vec::new();
        for argument in arguments.iter().map(AsRef::as_ref) {
            let text = argument.to_str().unwrap_or_default();
            let named = ports.iter().enumerate().filter_map(|(index, port)| {
                Some((index, text.strip_prefix(&port.name)?.strip_prefix('=')?))
            });
            match (named.min_by_key(|(_, file)| file.len()), text.split_once('=')) {
                (Some((index, file)), _) if paths[index].replace(Path::new(file)).is_some() => {
                    return Err(Error::Request(format!(
                        "the input '{}' is given twice",
                        ports[index].name
                    )));
                }
                (Some(_), _) => {}
                (None, Some((name, file))) if !argument.exists() && Path::new(file).exists() => {
                    let known = ports.iter().map(|port| port.name.clone()).collect();
                    return Err(Error::UnknownInput { name: name.into(), known });
                }
                (None, _) => bare.push(argument),
            }
        }
        let is_archive = |path: &Path| {
            path.extension().is_some_and(|extension| {
                !["npy", "csv", "tsv", "txt"].iter().any(|single| extension == *single)
            })
        };
        let shared = match bare[..] {
            [] if !paths.contains(&None) => None,
            [only] if paths.contains(&None) && (ports.len() == 1 || is_archive(only)) => Some(only),
            _ => {
                return Err(Error::Request(format!(
                    "give one file for each of the network's inputs, as NAME=FILE: {}",
                    names()
                )));
            }
        };

        let open = |(port, path): (&Port, Option<&Path>)| match path {
            Some(path) => Frames::open(path, port, "input", options),
            None if ports.len() == 1 => {
                Frames::open(shared.unwrap_or(Path::new("-")), port, "input", options)
            }
            None => Frames::open(
                Path::new(&format!("{}:{}", shared.unwrap_or(Path::new("-")).display(), port.name)),
                port,
                "input",
                options,
            ),
        };
        let all: Vec<_> = ports.iter().zip(paths).map(open).try_collect()?;
        let leader = leader(&all);
        let Extent { samples, steps, .. } = leader.extent();
        if leader.port().is_once && leader.port().steps().is_none() {
            return Err(Error::Request(
                "no input has steps, and snn.steps does not give them".into(),
            ));
        }
        let is_odd = |frames: &&Frames| {
            frames.extent().samples != samples
                || (frames.extent().steps != steps && !frames.port().is_once)
        };
        if let Some(odd) = all.iter().find(is_odd) {
            let why = format!(
                "it holds {}, but {} holds {}",
                odd.extent(),
                leader.path().display(),
                leader.extent()
            );
            return Err(Error::file(odd.path(), why));
        }
        Ok(Self(all))
    }

    /// Inputs that are not in files. `read` gives a block of the input of this index, or else why
    /// it cannot.
    pub fn from_fn(
        ports: &[Port],
        extent: Extent,
        read: impl FnMut(usize, &Block) -> Result<Vec<f32>, String> + Clone + Send + 'static,
    ) -> Self {
        let frames = |(index, port): (usize, &Port)| {
            let mut read = read.clone();
            Frames::from_fn(format!("input '{}'", port.name), port, extent, move |block| {
                read(index, block)
            })
        };
        Self(ports.iter().enumerate().map(frames).collect())
    }

    /// Fails if the network works only for another number of steps.
    pub(super) fn check_steps(&self) -> Result<()> {
        let (leader, extent) = (leader(&self.0), self.extent());
        let Some(steps) = leader.port().steps().filter(|&steps| steps != extent.steps) else {
            return Ok(());
        };
        let cure = match (extent.samples == steps, extent.time_major) {
            (true, false) => "; if it is [steps, samples, ...], add --time-major",
            (true, true) => "; it would fit without --time-major",
            (false, _) => "",
        };
        let why = format!("it holds {extent}, but the network works for {steps} steps only{cure}");
        Err(Error::file(leader.path(), why))
    }

    /// The samples and steps, and the leading axes that the outputs get.
    pub fn extent(&self) -> Extent {
        let first = leader(&self.0).extent();
        // NIRData is never time-major, but an array beside it may be.
        let is_any_time_major = self.0.iter().any(|frames| frames.extent().time_major);
        Extent { time_major: first.has_sample_axis && is_any_time_major, ..first }
    }

    /// Blocks that cover the inputs, of a size that takes `program` about `bytes_per_thread` to run.
    ///
    /// Those of the same samples follow one another, in the order of their steps.
    pub fn blocks(
        &self,
        program: &Program,
        bytes_per_thread: usize,
    ) -> impl Iterator<Item = Block> + use<> {
        let Extent { samples, steps, .. } = self.extent();
        let bytes = |is_once: bool| -> usize {
            let ports = program.inputs().iter().chain(program.outputs());
            let ports = ports.filter(|port| port.is_once == is_once);
            ports.map(|port| size_of::<f32>() * port.size()).sum()
        };
        let steps_at_once = (bytes_per_thread / bytes(false).max(1)).clamp(1, steps);
        let sample_bytes = steps_at_once * bytes(false) + bytes(true) + program.state_bytes();
        // Asking for the number of threads starts them, which one sample does not need.
        let threads = if samples == 1 { 1 } else { rayon::current_num_threads() };
        runs(samples, (bytes_per_thread / sample_bytes).max(1) * threads).flat_map(move |samples| {
            runs(steps, steps_at_once).map(move |steps| Block { samples: samples.clone(), steps })
        })
    }

    /// A block of each input.
    pub fn read(&mut self, block: &Block) -> Result<Vec<Vec<f32>>> {
        self.0.iter_mut().map(|frames| frames.read(block)).collect()
    }

    pub(crate) fn is_binned(&self) -> bool {
        self.0.iter().any(Frames::is_binned)
    }
}

/// The input that says how many steps there are.
fn leader(all: &[Frames]) -> &Frames {
    all.iter().find(|frames| !frames.port().is_once).unwrap_or(&all[0])
}
