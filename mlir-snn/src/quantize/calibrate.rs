//! Finds the range of each input from data.

use super::InputRange;
use crate::data::{Block, Extent, Inputs};
use crate::error::Result;

const STEPS_AT_ONCE: usize = 256;

impl Inputs {
    /// Reads all of each input, to find the range that [`crate::Model::quantize`] should give it.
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

fn blocks(Extent { samples, steps, .. }: Extent) -> impl Iterator<Item = Block> {
    itertools::iproduct!(0..samples, (0..steps).step_by(STEPS_AT_ONCE)).map(
        move |(sample, step)| Block {
            samples: sample..sample + 1,
            steps: step..steps.min(step + STEPS_AT_ONCE),
        },
    )
}
