//! Runs a program over inputs of any size, a block at a time.

use super::Inputs;
use crate::error::Result;
use crate::runtime::{Program, Simulation};
use std::fmt::{self, Display};
use std::ops::Range;

/// About how much memory each thread's share of a block takes.
const BYTES_PER_THREAD: usize = 16 << 20;

/// The leading axes of an input, which the output has too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// The number of samples.
    pub samples: usize,
    /// The number of steps in each.
    pub steps: usize,
    /// The file has an axis for samples, even if there is only one.
    pub has_sample_axis: bool,
    /// The file has its steps before its samples.
    pub time_major: bool,
}

/// Some steps of some samples. Its values are laid out as `[samples, steps, frame]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// The samples.
    pub samples: Range<usize>,
    /// The steps.
    pub steps: Range<usize>,
}

impl Extent {
    /// The block that holds everything.
    pub fn whole(self) -> Block {
        Block { samples: 0..self.samples, steps: 0..self.steps }
    }

    /// A file's leading axes, given one thing for the samples and one for the steps.
    pub(super) fn in_file_order<T>(self, samples: T, steps: T) -> Vec<T> {
        match (self.has_sample_axis, self.time_major) {
            (false, _) => vec![steps],
            (true, false) => vec![samples, steps],
            (true, true) => vec![steps, samples],
        }
    }
}

impl Display for Extent {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let plural = |count| if count == 1 { "" } else { "s" };
        let Self { samples, steps, .. } = *self;
        write!(formatter, "{samples} sample{} of {steps} step{}", plural(samples), plural(steps))
    }
}

impl Block {
    /// The sample, step and element of one of its values, in frames of this size.
    pub(crate) fn position(&self, index: usize, size: usize) -> [usize; 3] {
        let (frame, steps) = (index / size, self.steps.len());
        [self.samples.start + frame / steps, self.steps.start + frame % steps, index % size]
    }

    /// The number of frames.
    pub fn frames(&self) -> usize {
        self.samples.len() * self.steps.len()
    }
}

/// Runs every sample from rest, and hands each block's outputs to `consume`.
///
/// A sample's blocks come in the order of their steps.
pub fn run_in_blocks(
    program: &Program,
    inputs: &mut Inputs,
    mut consume: impl FnMut(&Block, &[Vec<f32>]) -> Result<()>,
) -> Result<()> {
    let Extent { samples, steps, .. } = inputs.extent();
    let frame_bytes: usize =
        program.inputs().iter().chain(program.outputs()).map(|port| 4 * port.size()).sum();
    let steps_at_once = (BYTES_PER_THREAD / frame_bytes).clamp(1, steps);
    let samples_each =
        (BYTES_PER_THREAD / (steps_at_once * frame_bytes + program.state_bytes())).max(1);
    let samples_at_once =
        if samples == 1 { 1 } else { samples_each * rayon::current_num_threads() };

    let mut outputs = vec![Vec::new(); program.outputs().len()];
    let mut kept: Option<Simulation> = None;
    for samples in runs(samples, samples_at_once) {
        kept.take_if(|simulation| simulation.samples() != samples.len());
        kept.iter_mut().for_each(Simulation::reset);
        let simulation = kept.get_or_insert_with(|| program.start_batch(samples.len()));
        for steps in runs(steps, steps_at_once) {
            let block = Block { samples: samples.clone(), steps };
            let values = inputs.read(&block)?;
            let mut slices = Vec::new();
            for (output, port) in outputs.iter_mut().zip(program.outputs()) {
                output.resize(block.frames() * port.size(), 0.0);
                slices.push(output.as_mut_slice());
            }
            simulation.run(
                block.steps.len(),
                &values.iter().map(Vec::as_slice).collect::<Vec<_>>(),
                &mut slices,
            )?;
            consume(&block, &outputs)?;
        }
    }
    Ok(())
}

pub(super) fn runs(total: usize, length: usize) -> impl Iterator<Item = Range<usize>> {
    (0..total).step_by(length).map(move |start| start..total.min(start + length))
}

/// The contiguous runs of elements that make up a box within a row-major array, in order.
pub(super) fn contiguous_runs(
    shape: &[usize],
    ranges: &[Range<usize>],
) -> impl Iterator<Item = Range<usize>> {
    use itertools::Itertools;
    // The axes after the last partial one are whole, and join its run.
    let last =
        ranges.iter().zip(shape).rposition(|(range, &size)| range.len() != size).unwrap_or(0);
    let inner: usize = shape[last + 1..].iter().product();
    ranges[..last].iter().cloned().multi_cartesian_product().map(move |position| {
        let row = position
            .iter()
            .zip(&shape[1..])
            .fold(0, |row, (index, next_size)| (row + index) * next_size);
        (row + ranges[last].start) * inner..(row + ranges[last].end) * inner
    })
}
