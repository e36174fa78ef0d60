//! Delays as a cascade: a line of 1 step, one of 2, one of 4, and so on.
//!
//! Each element goes through the lines that its delay has a bit for. So elements with different
//! delays share whole vectors, and nothing is gathered.

use crate::dialect::{DelayOp, constant, shaped};
use mlir_bridge::Constant;

pub struct Cascade {
    /// The delay of each element.
    pub steps: Constant,
    /// Each bit that some delay has.
    bits: usize,
}

impl Cascade {
    pub fn of(op: DelayOp) -> Self {
        let steps = constant(op.steps()).expect("the check has seen that they are constant");
        let longest = shaped(op.history()).shape[0] as i64 - 1;
        let clamped = steps.numbers().map(|steps| steps.to_i64().clamp(0, longest));
        let bits = clamped.clone().fold(0, |bits, steps| bits | steps as usize);
        Self { steps: Constant::from_numbers(steps.shaped().clone(), clamped), bits }
    }

    /// The rows of all lines, which follow one another. That is just the sum of their lengths.
    pub fn rows(&self) -> usize {
        self.bits
    }

    /// The length and the first row of each line.
    pub fn lines(&self) -> impl Iterator<Item = (usize, usize)> {
        let lengths = (0..usize::BITS).map(|bit| 1 << bit).filter(|length| self.bits & length != 0);
        lengths.map(|length| (length, self.bits & (length - 1)))
    }

    /// The steps after which every line is back at its first row.
    pub fn period(&self) -> usize {
        (self.bits + 1).next_power_of_two()
    }
}
