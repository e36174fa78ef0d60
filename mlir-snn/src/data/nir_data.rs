//! NIRData files, as `nir.write_data` saves them: grids of frames, or lists of events.

use super::array::{Array, Kind};
use super::spool::Seekable;
use crate::hdf5::{self, damaged};
use crate::limits;
use hdf5_pure::{AttrValue, Dataset, File, Group};
use std::ops::Range;
use std::path::Path;

/// The most steps that events are binned into.
const MOST_STEPS: f64 = 1e9;

/// `choose` picks among names of the form `node/observable`.
pub fn open(
    path: &Path,
    mut stream: Box<dyn Seekable>,
    dt: Option<f64>,
    choose: impl FnOnce(&[String]) -> Result<usize, String>,
) -> Result<Array, String> {
    let file = if path.is_file() {
        hdf5::open(path)?
    } else {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).map_err(|error| error.to_string())?;
        File::from_bytes(bytes).map_err(damaged)?
    };
    let (names, groups): (Vec<_>, Vec<_>) =
        observables(&file).map_err(damaged)?.into_iter().unzip();
    if names.is_empty() {
        return Err("the HDF5 file holds no NIRData recordings".into());
    }
    let index = choose(&names)?;
    let array = match groups[index].dataset("data") {
        Ok(data) => gridded(data),
        Err(_) => events(&groups[index], dt),
    };
    array.map_err(|why| format!("recording '{}': {why}", names[index]))
}

fn observables(file: &File) -> Result<Vec<(String, Group)>, hdf5_pure::Error> {
    let (mut found, mut pending) = (Vec::new(), vec![(String::new(), file.root())]);
    for _ in 0..limits::NODES {
        let Some((name, node)) = pending.pop() else { break };
        for (kind, members) in node.iter_groups()? {
            for (member, group) in members.iter_groups()? {
                match &*kind {
                    "observables" => found.push((format!("{name}/{member}"), group)),
                    "nodes" if name.is_empty() => pending.push((member, group)),
                    "nodes" => pending.push((format!("{name}.{member}"), group)),
                    _ => {}
                }
            }
        }
    }
    Ok(found)
}

fn gridded(data: Dataset) -> Result<Array, String> {
    let (shape, count) = hdf5::shape(&data).map_err(damaged)?;
    if shape.len() < 3 || count == usize::MAX {
        return Err(format!("its data is shaped {shape:?}, not [samples, steps, neurons]"));
    }
    let read = move |ranges: &[Range<usize>]| hdf5::read_f32(&data, ranges).map_err(damaged);
    Ok(Array { shape, kind: Kind::Gridded, read: Box::new(read) })
}

/// Each event adds its value, or else 1, to the step that its time falls in.
fn events(group: &Group, dt: Option<f64>) -> Result<Array, String> {
    let dt = dt.ok_or("it holds events, so it needs the length of a step: add --input-dt")?;
    let attributes = group.attrs().map_err(damaged)?;
    let number = |name: &str| {
        let value = |found: &AttrValue| found.as_f64().or(found.as_i64().map(|value| value as f64));
        attributes.get(name).and_then(value).ok_or(format!("it has no attribute '{name}'"))
    };
    let (neurons, t_max) = (number("n_neurons")? as usize, number("t_max")?);
    let steps = in_steps(t_max, dt).ceil();
    if !(1.0..=MOST_STEPS).contains(&steps) || t_max < dt * 0.999 {
        return Err(format!(
            "it lasts {t_max}, which is {} steps of {dt}; check --input-dt",
            t_max / dt
        ));
    }
    let columns = [group.dataset("idx").map_err(damaged)?, group.dataset("time").map_err(damaged)?];
    let columns: Vec<_> = columns.into_iter().chain(group.dataset("value").ok()).collect();
    let shapes = columns
        .iter()
        .map(|column| Ok(hdf5::shape(column).map_err(damaged)?.0))
        .collect::<Result<Vec<_>, String>>()?;
    let (&[samples, length], true) =
        (&shapes[0][..], shapes.iter().all(|shape| *shape == shapes[0]))
    else {
        return Err(format!(
            "its indices, times and values are shaped {shapes:?}, not all [samples, events]"
        ));
    };
    if length > limits::TOTAL_SIGNAL_ELEMENTS {
        return Err(format!(
            "it has {length} events in a sample; the limit is {}",
            limits::TOTAL_SIGNAL_ELEMENTS
        ));
    }

    let read = move |ranges: &[Range<usize>]| {
        let (wanted_samples, wanted_steps) = (&ranges[0], &ranges[1]);
        let mut frames = vec![0.0; wanted_samples.len() * wanted_steps.len() * neurons];
        for (sample, frames) in wanted_samples
            .clone()
            .zip(frames.chunks_mut(wanted_steps.len() * neurons))
            .filter(|_| length > 0)
        {
            let row = |column: &Dataset| column.read_f64_rows(sample as u64, 1).map_err(damaged);
            let rows = columns.iter().map(row).collect::<Result<Vec<_>, _>>()?;
            let values = rows.get(2).into_iter().flatten().copied().chain(std::iter::repeat(1.0));
            // An index of -1 pads a sample that has fewer events.
            for ((&neuron, &time), value) in
                rows[0].iter().zip(&rows[1]).zip(values).filter(|((neuron, _), _)| **neuron != -1.0)
            {
                if !(0.0..neurons as f64).contains(&neuron) || !(0.0..=t_max).contains(&time) {
                    return Err(format!(
                        "sample {sample} has an event of neuron {neuron} at {time}, outside its {neurons} neurons and its time up to {t_max}"
                    ));
                }
                let step = in_steps(time, dt).min(steps - 1.0) as usize;
                if wanted_steps.contains(&step) {
                    frames[(step - wanted_steps.start) * neurons + neuron as usize] += value as f32;
                }
            }
        }
        Ok(frames)
    };
    Ok(Array {
        shape: vec![samples, steps as usize, neurons],
        kind: Kind::Binned,
        read: Box::new(read),
    })
}

/// `time / dt`, made whole where only rounding keeps it from that.
fn in_steps(time: f64, dt: f64) -> f64 {
    let steps = time / dt;
    let precision = if f64::from(time as f32) == time { f32::EPSILON.into() } else { 1e-12 };
    if (steps - steps.round()).abs() <= precision * steps { steps.round() } else { steps }
}
