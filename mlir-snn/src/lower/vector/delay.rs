//! Delays as a cascade: a line of 1 step, one of 2, one of 4, and so on.
//!
//! Each element goes through the lines that its delay has a bit for. So elements with different
//! delays share whole vectors, and nothing is gathered.

use super::emitter::{Emitter, Frame, Tile};
use crate::lower::arithmetic::Arithmetic;
use crate::network::NodeId;
use melior::ir::Value;
use mlir_bridge::dialect::arith;
use mlir_bridge::{Builder, Constant};

pub struct Cascade {
    steps: Constant,
    /// Each bit that some delay has.
    bits: usize,
}

impl Cascade {
    pub fn new(steps: &Constant, length: usize) -> Self {
        let clamped = steps.numbers().map(|steps| steps.to_i64().clamp(0, length as i64 - 1));
        let bits = clamped.clone().fold(0, |bits, steps| bits | steps as usize);
        Self { steps: Constant::from_numbers(steps.shaped().clone(), clamped), bits }
    }

    /// The rows of all lines, which follow one another. That is just the sum of their lengths.
    pub fn rows(&self) -> usize {
        self.bits
    }

    /// The steps after which every line is back at its first row.
    pub fn period(&self) -> usize {
        (self.bits + 1).next_power_of_two()
    }
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    pub fn delay(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        id: NodeId,
        tile: Tile<'c, 'a>,
        cascade: &Cascade,
        mut values: Vec<Value<'c, 'a>>,
    ) -> Vec<Value<'c, 'a>> {
        let (buffers, slots) = (&self.storage[id], self.plan[id].layout.slots());
        let cursor = self.place(b, frame, &buffers.cursor).load(b, b.index(0), 1);
        let steps = self.parameter(b, id, "steps", &cascade.steps, tile);
        let masked = |x, mask: usize| b.value(arith::andi(x, b.like(x, mask as i64)));
        for length in
            (0..usize::BITS).map(|bit| 1 << bit).filter(|length| cascade.bits & length != 0)
        {
            let row = b.plus(b.to_index(masked(cursor, length - 1)), cascade.bits & (length - 1));
            let row = self.place(b, frame, &buffers.carried).from(b, b.times(row, slots));
            let oldest = row.load_tile(b, tile);
            row.store_tile(b, tile, &values);
            for (value, oldest, &steps) in itertools::izip!(&mut values, oldest, &steps) {
                *value = b.select(b.nonzero(masked(steps, length)), oldest, *value);
            }
        }
        values
    }
}
