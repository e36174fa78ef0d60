//! Finds where a network overflowed, by running samples again one step at a time.
//!
//! That is slow, and only done once a run is known to have failed.

use super::blocks::{Block, runs};
use super::inputs::Inputs;
use crate::error::{Overflow, Result};
use crate::runtime::{Program, Simulation};
use crate::transform::Probe;
use itertools::Itertools;
use std::ops::Range;

/// The steps of input that are read at a time.
const STEPS_AT_ONCE: usize = 64;

/// Whether nothing has overflowed inside the network, and its outputs are all numbers.
pub fn is_finite(simulation: &Simulation, outputs: &[Vec<f32>]) -> bool {
    !simulation.has_overflowed() && outputs.iter().all(|output| all_finite(output))
}

/// Without an early exit, this is one vectorised pass.
fn all_finite(values: &[f32]) -> bool {
    values.iter().fold(true, |all, value| all & value.is_finite())
}

/// The first of these samples that overflows, and its first step that does.
pub fn first_overflow(
    program: &Program,
    inputs: &mut Inputs,
    samples: Range<usize>,
) -> Result<Option<Overflow>> {
    let steps = inputs.extent().steps;
    for sample in samples {
        if let Some((step, _)) = replay(program, inputs, sample, steps)? {
            return Ok(Some(Overflow { sample, step, node: None }));
        }
    }
    Ok(None)
}

/// The node of the first of these probes to overflow in that step. `recording` compiles the
/// network with some of them as its outputs.
pub fn overflowing_node(
    probes: &[Probe],
    recording: impl Fn(&[Probe]) -> Result<Program>,
    inputs: &mut Inputs,
    &Overflow { sample, step, .. }: &Overflow,
) -> Result<Option<String>> {
    let mut outputs_at_overflow = |probes: &[Probe]| -> Result<_> {
        let failure = replay(&recording(probes)?, inputs, sample, step + 1)?;
        Ok(failure.map(|(_, outputs)| outputs))
    };
    let Some(outputs) = outputs_at_overflow(probes)? else { return Ok(None) };
    let shown = outputs.iter().position(|output| !all_finite(output));
    // A neuron may fire and reset its infinite voltage within the step. Only what is recorded gets
    // computed, so its node is then found as the end of the shortest list that still overflows.
    let culprit = shown.unwrap_or_else(|| {
        let lengths = (1..probes.len()).collect_vec();
        lengths
            .partition_point(|&length| matches!(outputs_at_overflow(&probes[..length]), Ok(None)))
    });
    Ok(probes.get(culprit).map(|probe| probe.node.clone()))
}

/// Runs one sample for at most `steps` steps. Gives the step that overflows, and its outputs.
fn replay(
    program: &Program,
    inputs: &mut Inputs,
    sample: usize,
    steps: usize,
) -> Result<Option<(usize, Vec<Vec<f32>>)>> {
    let mut simulation = program.start();
    let mut outputs = program.outputs().iter().map(|port| vec![0.0; port.size()]).collect_vec();
    for steps in runs(steps, STEPS_AT_ONCE) {
        let block = Block { samples: sample..sample + 1, steps: steps.clone() };
        let values = inputs.read(&block)?;
        for (index, step) in steps.enumerate() {
            let frames = values.iter().zip(program.inputs());
            let frames = frames.map(|(all, port)| &all[block.frame(port, 0, index)]);
            let mut slices = outputs.iter_mut().map(Vec::as_mut_slice).collect_vec();
            simulation.run(1, &frames.collect_vec(), &mut slices)?;
            if !is_finite(&simulation, &outputs) {
                return Ok(Some((step, outputs)));
            }
        }
    }
    Ok(None)
}
