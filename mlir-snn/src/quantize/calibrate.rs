//! Finds the range of each input from data, and refuses data that its steps are too coarse for.

use super::resolution::{Histogram, Rounding, Unresolved};
use super::{InputRange, power_of_two_above};
use crate::data::{Block, Extent, Inputs};
use crate::error::{Error, Result};

const STEPS_AT_ONCE: usize = 256;

impl Inputs {
    /// Reads all of each input, to find the range that [`crate::Model::quantize`] should give it.
    ///
    /// [`crate::Model::calibrate`] also makes sure that no outlier has stretched that range.
    pub fn calibrate(&mut self) -> Result<Vec<InputRange>> {
        let mut ranges = Vec::new();
        for block in blocks(self.extent()) {
            let inputs = self.read(&block)?;
            ranges.resize(inputs.len(), InputRange::Whole(0.0));
            for (range, values) in ranges.iter_mut().zip(inputs) {
                *range = range.including(&values);
            }
        }
        Ok(ranges)
    }
}

/// Fails if rounding would wipe out an input's data. `ports` has the name of each input, and its
/// rounding if it has any. Once each has had `enough` values that pass, the rest is not read.
pub fn check_resolution(
    ports: &[(String, Option<Rounding>)],
    inputs: &mut Inputs,
    enough: u64,
) -> Result<()> {
    let mut histograms: Vec<_> =
        ports.iter().map(|(_, rounding)| rounding.map(Histogram::new)).collect();
    for block in blocks(inputs.extent()) {
        let passes = |seen: &Histogram| seen.count() >= enough && seen.unresolved().is_none();
        if histograms.iter().flatten().all(passes) {
            return Ok(());
        }
        for (histogram, values) in histograms.iter_mut().zip(inputs.read(&block)?) {
            histogram.iter_mut().for_each(|histogram| histogram.add(&values));
        }
    }
    let first = ports.iter().zip(&histograms).find_map(|((name, rounding), histogram)| {
        Some(explain(name, rounding.as_ref()?.step, &histogram.as_ref()?.unresolved()?))
    });
    first.map_or(Ok(()), |why| Err(Error::Request(why)))
}

fn explain(name: &str, step: f64, data: &Unresolved) -> String {
    let Unresolved { usual, largest, outliers } = data;
    let range = power_of_two_above((*usual).into());
    let problem =
        format!("in fixed point, input '{name}' has steps of {step}, which is too coarse");
    if *outliers == 0 {
        return format!(
            "{problem} for data that reaches only {usual}; quantize it with --input-range {range}, \
             or --calibrate on data like this"
        );
    }
    let plural = if *outliers == 1 { "" } else { "s" };
    format!(
        "{problem}: the data is at most {usual} but for {outliers} outlier{plural} of up to \
         {largest}; remove or clip the outlier{plural}, and quantize it with --calibrate on the \
         rest or with --input-range {range}"
    )
}

fn blocks(Extent { samples, steps, .. }: Extent) -> impl Iterator<Item = Block> {
    itertools::iproduct!(0..samples, (0..steps).step_by(STEPS_AT_ONCE)).map(
        move |(sample, step)| Block {
            samples: sample..sample + 1,
            steps: step..steps.min(step + STEPS_AT_ONCE),
        },
    )
}
