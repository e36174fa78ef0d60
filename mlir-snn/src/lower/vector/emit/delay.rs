//! A delay, as a cascade of lines.

use super::emitter::{Emitter, Frame};
use super::place::{Tile, vector_type};
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::{DelayOp, equations};
use crate::lower::vector::cascade::Cascade;
use melior::ir::Value;
use mlir_bridge::dialect::arith;
use mlir_bridge::{Builder, Element};

/// A delay within one frame.
pub struct Delay<'c, 'a> {
    pub op: DelayOp<'c, 'a>,
    cascade: Cascade,
    cursor: Value<'c, 'a>,
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    /// Reads the cursor, and moves it on for the next step.
    pub fn begin_delay(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        op: DelayOp<'c, 'a>,
    ) -> Delay<'c, 'a> {
        let (cascade, place, first) =
            (Cascade::of(op), self.stored(b, frame, op.cursor()), b.index(0));
        let cursor = place.load(b, first, 1);
        place.store(b, first, equations::next_cursor(b, cursor, cascade.period()));
        Delay { op, cascade, cursor }
    }

    /// Puts one vector in, and gives the one that is due.
    pub fn delay(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        Delay { op, cascade, cursor }: &Delay<'c, 'a>,
        vector: Tile<'c, 'a>,
        mut value: Value<'c, 'a>,
    ) -> Value<'c, 'a> {
        let (output, history) = (op.updated()[0], self.stored(b, frame, op.history()));
        let (layout, is_uniform) = (self.plan.layout(output), cascade.steps.uniform().is_some());
        let steps = match is_uniform {
            true => b.constant(vector_type(b, Element::I32, vector.lanes), cascade.rows() as i64),
            false => {
                let all = self.constant(b, self.plan.symbol("steps", output), || {
                    layout.arrange(&cascade.steps)
                });
                all.load_tile(b, vector)[0]
            }
        };
        let masked = |x, mask: usize| b.value(arith::andi(x, b.like(x, mask as i64)));
        for (length, first_row) in cascade.lines() {
            let row = b.plus(b.to_index(masked(*cursor, length - 1)), first_row);
            let row = history.from(b, b.times(row, layout.slots()));
            let oldest = row.load_tile(b, vector)[0];
            row.store_tile(b, vector, &[value]);
            value = b.select(b.nonzero(masked(steps, length)), oldest, value);
        }
        value
    }
}
