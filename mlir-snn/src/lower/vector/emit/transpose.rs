//! The code of a gather that is a set of transposes.

use super::emitter::{Emitter, Frame};
use crate::dialect::GatherOp;
use crate::dialect::arithmetic::Arithmetic;
use crate::lower::vector::transposition::Transposition;
use melior::ir::Value;
use mlir_bridge::dialect::vector;
use mlir_bridge::{Builder, Constant, Element, Shaped};

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    pub fn transpose(&self, b: Builder<'c, 'a>, frame: &Frame<'c, 'a>, op: GatherOp<'c, 'a>) {
        let (signals, lanes) = ([op.input(), op.updated()[0]], self.plan.machine.lanes);
        let [from, to] = signals.map(|signal| self.plan.layout(signal));
        let Transposition { blocks, strides } =
            Transposition::of(op, &from, &to).expect("an earlier pass has found the same blocks");
        let entries = 2 * blocks.len();
        let table = self.constant(b, self.plan.symbol("blocks", signals[1]), || {
            Constant::from_vec(Shaped::new(Element::I32, &[entries]), blocks.into_flattened())
        });
        let places = signals.map(|signal| self.stored(b, frame, signal));
        b.repeat([0, entries, 2].map(|bound| b.index(bound)), |b, entry| {
            let [input, output] = [0, 1].map(|side| {
                places[side].from(b, b.to_index(table.load(b, b.plus(entry, side), 1)))
            });
            let rows =
                (0..lanes).map(|row| input.load(b, b.index(row * strides[0]), lanes)).collect();
            for (column, values) in transposed(b, rows).into_iter().enumerate() {
                output.store(b, b.index(column * strides[1]), values);
            }
        });
    }
}

/// Each round swaps one bit of an element's row with the same bit of its lane.
fn transposed<'c: 'a, 'a>(b: Builder<'c, 'a>, mut rows: Vec<Value<'c, 'a>>) -> Vec<Value<'c, 'a>> {
    let side = rows.len();
    for bit in (0..side.ilog2()).map(|position| 1 << position) {
        let shuffled = |row: usize| {
            // The lanes of the second operand follow those of the first.
            let source =
                |lane: usize| (lane & !bit | row & bit) + if lane & bit == 0 { 0 } else { side };
            let mask: Vec<_> = (0..side).map(|lane| source(lane) as i64).collect();
            b.value(vector::shuffle(rows[row & !bit], rows[row | bit], &mask))
        };
        rows = (0..side).map(shuffled).collect();
    }
    rows
}
