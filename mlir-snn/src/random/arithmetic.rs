//! `arith` and `math` ops on whole signals, and neurons that are made of them.

use super::Generator;
use super::bounds::Bound;
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::shaped;
use melior::ir::Value;
use mlir_bridge::dialect::{arith, math};
use mlir_bridge::{Element, Shaped};
use std::ops::RangeInclusive;

impl<'c: 'a, 'a> Generator<'c, 'a> {
    pub(super) fn product(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let other = self.partner(signal, &shaped(signal).shape);
        let [x, y] = [signal, other].map(|factor| self.tamed(factor));
        let bound = self.bound(x).times(self.bound(y));
        Some(self.bounded(self.b.mul(x, y), bound))
    }

    /// A mask that is made before a synapse and used after it, so that it must be stored.
    pub(super) fn gate(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let (b, shape) = (self.b, shaped(signal).shape);
        let mut mask = b.above(signal, self.operand(signal, &shape));
        if self.rng.bool() {
            mask = b.value(arith::xori(mask, b.nonzero(self.operand(signal, &shape))));
        }
        let late = self.through_synapse(signal)?;
        let early = self.wide(signal);
        let bound = self.bound(early).either(self.bound(late));
        Some(self.bounded(b.select(mask, late, early), bound))
    }

    /// Many ops in a row, which now and then reach back to an earlier one.
    pub(super) fn chain(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let (b, wide) = (self.b, self.wide(signal));
        let mut values = vec![self.tamed(wide)];
        for _ in 0..self.pick(&[3, 3, 10, 10, 110]) {
            let (x, earlier) = (values[values.len() - 1], self.pick(&values));
            values.push(match self.rng.u8(..6) {
                0 => self.fraction_of(b.add(x, earlier), -4..=4),
                1 => b.add(x, b.like(x, self.eighths(-8..=8))),
                2 => b.at_least(b.sub(b.like(x, 1), x), earlier),
                3 => b.clamp(b.mul(x, earlier), -100..=100),
                // The divisor is 0 in the holes of a layout, and may be in an integer network.
                4 if !self.is_float() => b.div(x, earlier),
                4 => b.div(x, b.at_least(b.value(math::absf(earlier)), b.like(x, 1))),
                _ => b.select(b.at_or_above(x, earlier), earlier, b.sub(b.like(x, 0), x)),
            });
        }
        values.pop()
    }

    /// The signal times some eighths, which may differ between its elements.
    pub(super) fn fraction_of(
        &mut self,
        signal: Value<'c, 'a>,
        eighths: RangeInclusive<i64>,
    ) -> Value<'c, 'a> {
        let (b, Shaped { element, shape }) = (self.b, shaped(signal));
        let draw = |all: &mut Self| match all.is_float() {
            true => all.eighths(eighths.clone()),
            false => all.rng.i64(eighths.clone()).into(),
        };
        let factor = match self.one_in(4) {
            true => self.constant(element, &shape, draw),
            false => b.like(signal, draw(self)),
        };
        let product = b.mul(signal, factor);
        if self.is_float() { product } else { b.value(arith::shrsi(product, b.like(product, 3))) }
    }

    /// Neurons with a voltage, and up to three of an adaptive threshold, a recovery current and a
    /// count of the steps that they rest for. Returns their spikes.
    pub(super) fn arithmetic_neurons(&mut self, mut input: Value<'c, 'a>) -> Value<'c, 'a> {
        let (b, states) = (self.b, shaped(input));
        let counters = Shaped { element: Element::I32, ..states.clone() };
        let voltage = self.small_state("voltage", &states);
        let [adaptation, recovery, rest] =
            [("adaptation", &states), ("recovery", &states), ("rest", &counters)]
                .map(|(what, shaped)| self.rng.bool().then(|| self.small_state(what, shaped)));

        if let Some(recovery) = recovery {
            let next = b.add(self.fraction_of(recovery, 0..=7), self.fraction_of(voltage, 0..=2));
            self.step.carry(recovery, next);
            input = b.sub(input, self.pick(&[recovery, next]));
        }
        if self.is_float() && self.one_in(3) {
            // A sigmoid as PyTorch writes it. Its `exp` is often infinite, which does no harm.
            let one = b.like(input, 1);
            let steep = b.mul(b.add(voltage, input), b.like(input, -64));
            input = b.add(input, b.div(one, b.add(one, b.value(math::exp(steep)))));
        }
        let mut charged = b.add(self.fraction_of(voltage, 0..=8), input);
        if let Some(rest) = rest {
            charged = b.select(b.nonzero(rest), voltage, charged);
        }
        let base = b.like(input, self.eighths(4..=16));
        let fires = b.above(charged, adaptation.map_or(base, |raised| b.add(base, raised)));
        let spikes = match self.rng.bool() {
            true => b.only(fires, b.constant(b.retyped(input, self.narrow()), 1)),
            false => {
                b.cast(b.value(arith::extui(b.retyped(input, Element::I8), fires)), self.narrow())
            }
        };

        let reset = if self.rng.bool() { b.sub(charged, base) } else { b.like(charged, 0) };
        let next = b.select(fires, reset, charged);
        self.step.carry(voltage, next);
        if let Some(adaptation) = adaptation {
            let kept = self.fraction_of(adaptation, 4..=8);
            self.step.carry(adaptation, b.add(kept, b.only(fires, base)));
        }
        if let Some(rest) = rest {
            let less = b.at_least(b.sub(rest, b.like(rest, 1)), b.like(rest, 0));
            self.step.carry(rest, b.select(fires, b.like(rest, 2), less));
        }
        if self.rng.bool() {
            let shown = self.pick(&[voltage, charged, next]);
            self.output(shown);
        }
        self.bounded(spikes, Bound::SPIKES)
    }
}
