//! Samples and steps, and the blocks that they are cut into.

use crate::runtime::Port;
use std::fmt::{self, Display};
use std::ops::Range;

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

/// Some steps of some samples. Its values are laid out as `[samples, steps, frame]`, or as
/// `[samples, frame]` for a port that is given or taken once.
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

    /// The leading axes of a port's file, given one thing for the samples and one for the steps.
    pub(super) fn in_file_order<T>(self, port: &Port, samples: T, steps: T) -> Vec<T> {
        if port.is_once {
            return Vec::from_iter(self.has_sample_axis.then_some(samples));
        }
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

    /// The number of values that the port has in it.
    pub fn values(&self, port: &Port) -> usize {
        self.samples.len() * port.frames(self.steps.len()) * port.size()
    }

    /// Where among the port's values in it one frame is. Samples and steps count from its first.
    #[inline]
    pub fn frame(&self, port: &Port, sample: usize, step: usize) -> Range<usize> {
        let frame = if port.is_once { sample } else { sample * self.steps.len() + step };
        frame * port.size()..(frame + 1) * port.size()
    }
}

/// From `[outer, inner, frame]` to `[inner, outer, frame]`.
pub(super) fn swap_leading_axes(values: &[f32], outer: usize, frame: usize) -> Vec<f32> {
    let inner = values.len() / frame / outer;
    let mut swapped = Vec::with_capacity(values.len());
    for (second, first) in itertools::iproduct!(0..inner, 0..outer) {
        swapped.extend_from_slice(&values[(first * inner + second) * frame..][..frame]);
    }
    swapped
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
