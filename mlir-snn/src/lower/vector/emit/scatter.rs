//! The code of a convolution or a pool that events drive.

use super::emitter::{Emitter, Frame};
use super::place::{Tile, vector_type};
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::forms::results;
use crate::dialect::{
    EventsOp, PoolOpInterface, SynapseOpInterface, Window, constant, equations, shaped,
};
use crate::lower::vector::buffer::SUMS;
use crate::lower::vector::scatter::Scatter;
use melior::ir::{OperationRef, Value};
use mlir_bridge::dialect::arith;
use mlir_bridge::{Builder, Constant, Element, Shaped, View};

/// A kernel of more vectors than this is walked by a loop.
const MOST_UNROLLED: usize = 36;

/// An op whose events have been added to its sums.
pub struct Scattered<'c, 'a> {
    op: OperationRef<'c, 'a>,
    scatter: Scatter,
    taps: usize,
    /// A convolution's bias, unless that is all 0.
    bias: Option<Constant>,
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    /// Adds all of a frame's events to the op's sums.
    pub fn scatter(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        op: OperationRef<'c, 'a>,
        window: &Window,
        source: EventsOp<'c, 'a>,
    ) -> Scattered<'c, 'a> {
        let (scatter, synapse) =
            (Scatter::new(op, window, self.plan.machine.lanes), SynapseOpInterface::cast(op));
        let (input, lanes, offsets) =
            (self.plan.layout(source.result()), scatter.lanes, scatter.offsets());
        let symbol = |what| self.plan.symbol(what, results(op)[0]);
        let targets =
            self.constant(b, symbol("targets"), || input.table(|element| scatter.target(element)));
        let starts = self.constant(b, symbol("kernel_starts"), || {
            input.table(|element| scatter.kernel(element))
        });
        let kernels = self.constant(b, symbol("kernels"), || {
            scatter.kernels(synapse.and_then(|synapse| constant(synapse.weights())).as_ref())
        });
        let (events, sums) =
            (self.events(b, frame, source), self.scratch(b, frame, op, SUMS, scatter.accumulator));

        b.repeat(b.up_to(self.event_count(b, frame, source)), |b, position| {
            let event = events.get(b, position, scatter.accumulator, lanes);
            let sums = sums.from(b, b.to_index(targets.load(b, event.slot, 1)));
            let kernel = kernels.from(b, b.to_index(starts.load(b, event.slot, 1)));
            let add = |b: Builder<'c, 'a>, offset, weights| {
                let sum =
                    event.add_to(b, sums.load(b, offset, lanes), kernel.load(b, weights, lanes));
                sums.store(b, offset, sum);
            };
            if offsets.len() <= MOST_UNROLLED {
                return offsets
                    .iter()
                    .enumerate()
                    .for_each(|(index, &offset)| add(b, b.index(offset), b.index(index * lanes)));
            }
            let table = self.constant(b, symbol("offsets"), || {
                let shaped = Shaped::new(Element::I32, &[offsets.len()]);
                Constant::from_numbers(shaped, offsets.iter().map(|&offset| offset as i64))
            });
            b.repeat(b.up_to(b.index(offsets.len())), |b, index| {
                add(b, b.to_index(table.load(b, index, 1)), b.times(index, lanes))
            });
        });
        let bias = synapse.and_then(|synapse| constant(synapse.bias()?));
        let bias = bias.filter(|bias| bias.numbers().any(|number| number.to_f64() != 0.0));
        Scattered { op, scatter, taps: window.taps(), bias }
    }

    /// One vector of the op's output. It leaves those sums at 0 for the next step.
    pub fn drain(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        Scattered { op, scatter, taps, bias }: &Scattered<'c, 'a>,
        vector: Tile<'c, 'a>,
    ) -> Value<'c, 'a> {
        let (image, output) = (scatter.image, results(*op)[0]);
        let sums = self
            .scratch(b, frame, *op, SUMS, scatter.accumulator)
            .from(b, b.index(scatter.origin()));
        let y = b.value(arith::divui(vector.start, b.index(image.row)));
        let column = b.sub(vector.start, b.times(y, image.row));
        let index = b.add(b.times(y, scatter.row), column);
        let sum = sums.load(b, index, vector.lanes);
        sums.store(b, index, b.constant(vector_type(b, scatter.accumulator, vector.lanes), 0));

        if let Some(pool) = PoolOpInterface::cast(*op) {
            return equations::pool(
                b,
                sum,
                pool.is_mean().then_some(*taps),
                shaped(output).element,
            );
        }
        let Some(bias) = bias else { return sum };
        let row = self.constant(b, self.plan.symbol("bias", output), || {
            let position = bias.numbers().chain(std::iter::repeat(0.into())).take(image.pitch);
            Constant::from_numbers(Shaped::new(bias.element(), &[image.row]), position.cycle())
        });
        b.add(sum, row.load(b, column, vector.lanes))
    }
}
