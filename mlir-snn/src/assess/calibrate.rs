//! Finds the range of each input from data, and refuses data that its steps are too coarse for.

use super::resolution::{Histogram, Rounding, Unresolved};
use crate::data::{Block, Extent, Inputs};
use crate::dialect::{RescaleOp, SynapseOpInterface, shaped};
use crate::driver::Driver;
use crate::error::{Coarseness, Error, Result};
use crate::quantize::flow::producer;
use crate::quantize::moves::moved;
use crate::quantize::{InputRange, power_of_two_above, quantize};
use crate::step::content::{Content, Contents};
use crate::step::units::Units;
use crate::step::{Step, Terminal};
use melior::ir::Value;
use mlir_bridge::{DetachedModule, Element, View};

const STEPS_AT_ONCE: usize = 256;

/// Voltages that are outputs get their unit from the inputs' range. They are too coarse for data
/// that stays within this many of an `i16`'s steps.
const LEAST_STEPS: f64 = 8.0;

/// The ranges that suit the data, unless its outliers leave too few steps for the rest.
pub fn calibrate(network: &DetachedModule, data: &mut Inputs) -> Result<Vec<InputRange>> {
    let ranges = data.calibrate()?;
    if !ranges.iter().all(|range| range.fits_i8()) {
        let context = crate::driver::private_context();
        let mut driver = Driver::new(&context, network, &[], None)?;
        driver.change(|editor| Ok(quantize(editor, &ranges)))?.map_err(Error::unquantizable)?;
        check_resolution(&roundings(&driver.step()?), data, u64::MAX)?;
    }
    Ok(ranges)
}

/// The name of each input of a fixed-point network and, if it has a scale, how it is rounded.
pub fn roundings<'c: 'a, 'a>(step: &Step<'c, 'a>) -> Vec<(String, Option<Rounding>)> {
    let (units, contents) = (Units::of(step), Contents::of(step));
    let gives_voltages =
        step.outputs.iter().any(|output| contents.get(output.value) == Content::Reals);
    let earlier = |&signal: &Value<'c, 'a>| {
        let op = producer(signal)?;
        RescaleOp::cast(op).map(|op| op.input()).or_else(|| moved(op)?.first().copied())
    };
    let origin = |signal| std::iter::successors(Some(signal), earlier).last();
    let synapses = step.ops().into_iter().filter_map(SynapseOpInterface::cast);
    let taken: Vec<_> = synapses.map(|op| (origin(op.input()), units.get(op.input()))).collect();
    let rounding = |input: &Terminal<'c, 'a>| {
        let element = shaped(input.value).element;
        let port_step = input.label.unit.filter(|_| !element.is_float())?;
        let own = taken.iter().filter(|(origin, _)| *origin == Some(input.value));
        let step = own.map(|&(_, unit)| unit).fold(port_step, f64::max);
        let needs_reach = gives_voltages && element == Element::I16;
        let least_reach = if needs_reach { LEAST_STEPS * port_step } else { 0.0 };
        Some(Rounding { port_step, step, least_reach })
    };
    step.inputs.iter().map(|input| (input.label.name.clone(), rounding(input))).collect()
}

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
        let Unresolved { usual, largest, outliers } = histogram.as_ref()?.unresolved()?;
        let (step, range) = (rounding.as_ref()?.step, power_of_two_above(usual.into()));
        Some(Coarseness { input: name.clone(), step, usual, outliers, largest, range })
    });
    first.map_or(Ok(()), |found| Err(Error::TooCoarse(found)))
}

fn blocks(Extent { samples, steps, .. }: Extent) -> impl Iterator<Item = Block> {
    itertools::iproduct!(0..samples, (0..steps).step_by(STEPS_AT_ONCE)).map(
        move |(sample, step)| Block {
            samples: sample..sample + 1,
            steps: step..steps.min(step + STEPS_AT_ONCE),
        },
    )
}
