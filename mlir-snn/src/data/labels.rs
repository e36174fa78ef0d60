//! Classification: the class is the output with the largest sum over time, or at the end.

use super::blocks::{Block, Extent};
use super::csv::Rows;
use super::formats::{self, Wanted};
use crate::error::{Error, InFile, Result};
use crate::runtime::Port;
use itertools::{Itertools, izip};
use std::fmt::{self, Display};
use std::path::Path;

/// The true classes, and the score so far.
#[derive(Clone)]
pub struct Labels {
    classes: Vec<usize>,
    width: usize,
    steps: usize,
    /// The output is taken after the last step, so it is not summed.
    is_once: bool,
    /// The sums of the samples that are under way.
    sums: Vec<f64>,
    /// Whether each of those has had any output but 0.
    has_output: Vec<bool>,
    score: Accuracy,
}

/// The share of samples that were classified right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Accuracy {
    /// The samples that were right.
    pub correct: usize,
    /// All samples.
    pub total: usize,
    /// The samples whose largest sum is shared by several classes. They go to the first of those.
    pub tied: usize,
    /// The samples whose output is 0 throughout. They are among the tied, and go to class 0.
    pub silent: usize,
}

impl Labels {
    /// Reads a class number, or a one-hot row, for each sample.
    pub fn open(path: &Path, output: &Port, extent: Extent) -> Result<Self> {
        let names = &["labels", "label", "targets", "y"];
        let wanted = Wanted { names, width: 1, rows: Rows::Samples, dt: None };
        let mut array = formats::open(path, &wanted).in_file(path)?;
        let (samples, width, shape) = (extent.samples, output.size(), array.shape.clone());
        let is_list_of = |count: usize| {
            let long_axes = shape.iter().filter(|&&size| size != 1).count();
            !shape.is_empty() && long_axes <= 1 && shape.iter().product::<usize>() == count
        };
        let fits = |count: usize| is_list_of(count) || shape == [count, width];
        if !fits(samples) {
            let cure = match (extent.has_sample_axis && fits(extent.steps), extent.time_major) {
                (true, false) => {
                    "; it would fit if the input is [steps, samples, ...], which --time-major says"
                }
                (true, true) => "; it would fit without --time-major",
                (false, _) => "",
            };
            return Err(Error::file(
                path,
                format!(
                    "it is shaped {shape:?}, but needs a label for each of {samples} samples{cure}"
                ),
            ));
        }
        let is_list = is_list_of(samples);
        let values = array.read_all().in_file(path)?;
        let class = |(sample, row): (usize, &[f32])| {
            let class = match row {
                [class] if is_list => {
                    Some(*class as usize).filter(|&whole| whole as f32 == *class && whole < width)
                }
                _ => row
                    .iter()
                    .position(|&value| value == 1.0)
                    .filter(|_| row.iter().filter(|&&value| value != 0.0).count() == 1),
            };
            class.ok_or_else(|| {
                Error::file(
                    path,
                    format!(
                        "the label of sample {sample} is {row:?}, but the classes are 0 to {}",
                        width - 1
                    ),
                )
            })
        };
        let classes = values
            .chunks(if is_list { 1 } else { width })
            .enumerate()
            .map(class)
            .collect::<Result<_>>()?;
        let score = Accuracy { total: samples, ..Accuracy::default() };
        Ok(Self {
            classes,
            width,
            steps: extent.steps,
            is_once: output.is_once,
            sums: Vec::new(),
            has_output: Vec::new(),
            score,
        })
    }

    /// Takes in a block of the output.
    pub fn add(&mut self, block: &Block, output: &[f32]) {
        if self.is_once && block.steps.end < self.steps {
            return;
        }
        self.sums.resize(block.samples.len() * self.width, 0.0);
        self.has_output.resize(block.samples.len(), false);
        let samples = output.chunks(output.len() / block.samples.len());
        for (sums, has_output, sample) in
            izip!(self.sums.chunks_mut(self.width), &mut self.has_output, samples)
        {
            *has_output = *has_output || sample.iter().any(|&value| value != 0.0);
            for frame in sample.chunks(self.width) {
                sums.iter_mut().zip(frame).for_each(|(sum, &value)| *sum += f64::from(value));
            }
        }
        if block.steps.end < self.steps {
            return;
        }
        let classes = &self.classes[block.samples.clone()];
        for (sums, has_output, &class) in
            izip!(self.sums.chunks(self.width), self.has_output.drain(..), classes)
        {
            let largest = sums.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            let mut winners = sums.iter().positions(|&sum| sum == largest);
            // The first of equal sums wins, as in NumPy and PyTorch.
            self.score.correct += usize::from(winners.next() == Some(class));
            self.score.tied += usize::from(winners.next().is_some());
            self.score.silent += usize::from(!has_output);
        }
        self.sums.clear();
    }

    /// The score, once every block is in.
    pub fn accuracy(&self) -> Accuracy {
        self.score
    }
}

impl Accuracy {
    /// From 0 to 1.
    pub fn fraction(self) -> f64 {
        self.correct as f64 / self.total as f64
    }
}

impl Display for Accuracy {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { correct, total, tied, silent } = *self;
        let percent = 100.0 * self.fraction();
        write!(formatter, "{percent:.2}% ({correct} of {total}), {tied} tied, {silent} silent")
    }
}
