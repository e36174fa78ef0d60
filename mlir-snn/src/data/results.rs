//! Writes a run's outputs as `.npy`, `.npz` or CSV.

use super::blocks::{Block, Extent, contiguous_runs, swap_leading_axes};
use super::npy;
use super::spool::{SPOOL_BYTES, no_room};
use crate::error::{Error, Result};
use crate::runtime::Port;
use mlir_bridge::Destination;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;
use tempfile::SpooledTempFile;

/// Gathers the outputs, and writes nothing until it has them all.
pub struct Results {
    destination: Destination,
    format: Format,
    extent: Extent,
    /// Each output's values so far, in the order that the file will have them.
    outputs: Vec<(Port, SpooledTempFile)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Npy,
    Npz,
    Csv,
}

impl Results {
    /// The destination's extension picks the format. Without one it is CSV.
    pub fn new(destination: Destination, ports: &[Port], extent: Extent) -> Result<Self> {
        let path = destination.path().unwrap_or(Path::new(""));
        let format = match path
            .extension()
            .map(|extension| extension.to_string_lossy().to_lowercase())
            .as_deref()
        {
            Some("npy") if ports.len() > 1 => {
                return Err(Error::file(
                    path,
                    format!(
                        "a .npy file holds one array, but there are {} outputs; use .npz or .csv",
                        ports.len()
                    ),
                ));
            }
            Some("npy") => Format::Npy,
            Some("npz") => Format::Npz,
            Some("csv") | None => Format::Csv,
            Some(_) => return Err(Error::file(path, "the output must end in .npy, .npz or .csv")),
        };
        let spool = |port: &Port| {
            (port.clone(), tempfile::spooled_tempfile_in(SPOOL_BYTES, destination.folder()))
        };
        Ok(Self { outputs: ports.iter().map(spool).collect(), destination, format, extent })
    }

    /// Takes in a block of each output.
    pub fn add(&mut self, block: &Block, outputs: &[Vec<f32>]) -> Result<()> {
        let extent = self.extent;
        for ((port, spool), values) in self.outputs.iter_mut().zip(outputs) {
            if port.is_once && block.steps.end < extent.steps {
                continue;
            }
            // One sample lies in the file the same with or without an axis for it.
            let axes = Extent { has_sample_axis: true, ..extent };
            let shape = axes.in_file_order(port, extent.samples, extent.steps);
            let ranges = axes.in_file_order(port, block.samples.clone(), block.steps.clone());
            let swapped = (extent.time_major && !port.is_once)
                .then(|| swap_leading_axes(values, block.samples.len(), port.size()));
            let (mut bytes, frame) = (
                bytemuck::cast_slice::<f32, u8>(swapped.as_ref().unwrap_or(values)),
                4 * port.size(),
            );
            for run in contiguous_runs(&shape, &ranges) {
                let part = bytes.split_off(..run.len() * frame).unwrap_or_default();
                let written = spool
                    .seek(SeekFrom::Start((run.start * frame) as u64))
                    .and_then(|_| spool.write_all(part));
                written.map_err(|error| unwritable(&self.destination, error))?;
            }
        }
        Ok(())
    }

    /// Writes the file.
    pub fn finish(self) -> Result<()> {
        let Self { destination, format, extent, mut outputs } = self;
        Ok(destination.write(|writer| {
            outputs.iter_mut().try_for_each(|(_, spool)| spool.rewind())?;
            match format {
                Format::Npy => write_array(writer, extent, &mut outputs[0]),
                Format::Npz => write_archive(writer, extent, &mut outputs),
                Format::Csv => write_table(writer, extent, &mut outputs),
            }
        })?)
    }
}

/// The outputs wait beside their file or, if they go to a stream, in the temporary folder.
fn unwritable(destination: &Destination, error: io::Error) -> Error {
    let path = destination.path().unwrap_or(Path::new("standard output"));
    if destination.is_stream() {
        Error::file(path, no_room(&destination.folder(), error))
    } else {
        Error::file(path, error)
    }
}

fn write_array(
    writer: &mut dyn Write,
    extent: Extent,
    (port, spool): &mut (Port, SpooledTempFile),
) -> io::Result<()> {
    npy::write_header(
        writer,
        &[extent.in_file_order(port, extent.samples, extent.steps), port.shape.clone()].concat(),
    )?;
    io::copy(&mut BufReader::with_capacity(1 << 18, spool), writer).map(drop)
}

fn write_archive(
    writer: &mut dyn Write,
    extent: Extent,
    outputs: &mut [(Port, SpooledTempFile)],
) -> io::Result<()> {
    let mut archive = zip::ZipWriter::new_stream(writer);
    for output in outputs {
        let options =
            zip::write::SimpleFileOptions::default().compression_level(Some(1)).large_file(true);
        archive.start_file(format!("{}.npy", output.0.name), options)?;
        write_array(&mut archive, extent, output)?;
    }
    Ok(archive.finish().map(drop)?)
}

/// A row for each frame. One sample of one output is bare numbers; anything more gets a header.
///
/// An output that is taken once is in the row of the last step, and empty in the others. If all are
/// such, there is a row for each sample.
fn write_table(
    writer: &mut dyn Write,
    extent: Extent,
    outputs: &mut [(Port, SpooledTempFile)],
) -> io::Result<()> {
    let has_steps = outputs.iter().any(|(port, _)| !port.is_once);
    let steps = if has_steps { extent.steps } else { 1 };
    let is_numbered = extent.samples > 1;
    if is_numbered || outputs.len() > 1 {
        let counters =
            [is_numbered.then_some("sample"), (is_numbered && has_steps).then_some("step")];
        let counters = counters.into_iter().flatten().map(String::from);
        let columns = outputs
            .iter()
            .flat_map(|(port, _)| (0..port.size()).map(|element| heading(&port.name, element)));
        let mut header = csv::Writer::from_writer(Vec::new());
        header.write_record(counters.chain(columns))?;
        writer.write_all(&header.into_inner().map_err(|error| error.into_error())?)?;
    }
    let mut sources: Vec<_> = outputs
        .iter_mut()
        .map(|(port, spool)| (port.is_once, vec![0f32; port.size()], BufReader::new(spool)))
        .collect();
    let mut line = Vec::new();
    for row in 0..extent.samples * steps {
        let (sample, step) = if extent.time_major {
            (row % extent.samples, row / extent.samples)
        } else {
            (row / steps, row % steps)
        };
        line.clear();
        match (is_numbered, has_steps) {
            (false, _) => {}
            (true, false) => write!(line, "{sample},")?,
            (true, true) => write!(line, "{sample},{step},")?,
        }
        for (is_once, frame, source) in &mut sources {
            if *is_once && step + 1 < steps {
                line.extend(std::iter::repeat_n(b',', frame.len()));
                continue;
            }
            source.read_exact(bytemuck::cast_slice_mut(frame))?;
            for value in frame {
                match *value {
                    0.0 => line.extend(b"0,"),
                    1.0 => line.extend(b"1,"),
                    tiny if tiny.abs() < 1e-5 => write!(line, "{tiny:e},")?,
                    value => write!(line, "{value},")?,
                }
            }
        }
        line.pop();
        line.push(b'\n');
        writer.write_all(&line)?;
    }
    Ok(())
}

/// An apostrophe keeps a spreadsheet from taking the name for a formula.
fn heading(name: &str, element: usize) -> String {
    let guard = if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
    format!("{guard}{name}[{element}]")
}
