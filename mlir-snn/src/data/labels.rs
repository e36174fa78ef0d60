//! Classification: the class is the output with the largest sum over time.

use super::array::{Array, Wanted};
use super::{Block, Extent};
use crate::error::{Error, InFile, Result};
use crate::runtime::Port;
use std::fmt::{self, Display};
use std::path::Path;

/// The true classes, and the score so far.
#[derive(Clone)]
pub struct Labels {
    classes: Vec<usize>,
    width: usize,
    steps: usize,
    /// The sums of the samples that are under way.
    sums: Vec<f64>,
    correct: usize,
}

/// The share of samples that were classified right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Accuracy {
    /// The samples that were right.
    pub correct: usize,
    /// All samples.
    pub total: usize,
}

impl Labels {
    /// Reads a class number, or a one-hot row, for each sample.
    pub fn open(path: &Path, output: &Port, extent: Extent) -> Result<Self> {
        let mut array = Array::open(
            path,
            &Wanted { names: &["labels", "label", "targets", "y"], width: 1, dt: None },
        )
        .in_file(path)?;
        let (samples, width, shape) = (extent.samples, output.size(), array.shape.clone());
        let is_list = shape.iter().filter(|&&size| size != 1).count() <= 1
            && shape.iter().product::<usize>() == samples;
        if shape.is_empty() || !is_list && shape != [samples, width] {
            return Err(Error::file(
                path,
                format!("it is shaped {shape:?}, but needs a label for each of {samples} samples"),
            ));
        }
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
        Ok(Self { classes, width, steps: extent.steps, sums: Vec::new(), correct: 0 })
    }

    /// Takes in a block of the output.
    pub fn add(&mut self, block: &Block, output: &[f32]) {
        self.sums.resize(block.samples.len() * self.width, 0.0);
        for (sums, sample) in
            self.sums.chunks_mut(self.width).zip(output.chunks(block.steps.len() * self.width))
        {
            for frame in sample.chunks(self.width) {
                sums.iter_mut().zip(frame).for_each(|(sum, &value)| *sum += f64::from(value));
            }
        }
        if block.steps.end == self.steps {
            // The first of equal sums wins, as in NumPy and PyTorch.
            let largest = |sums: &[f64]| {
                (0..sums.len())
                    .fold(0, |best, class| if sums[class] > sums[best] { class } else { best })
            };
            let predictions = self.sums.chunks(self.width).map(largest);
            self.correct += predictions
                .zip(&self.classes[block.samples.clone()])
                .filter(|(found, class)| found == *class)
                .count();
            self.sums.clear();
        }
    }

    /// The score, once every block is in.
    pub fn accuracy(&self) -> Accuracy {
        Accuracy { correct: self.correct, total: self.classes.len() }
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
        write!(formatter, "{:.2}% ({} of {})", 100.0 * self.fraction(), self.correct, self.total)
    }
}
