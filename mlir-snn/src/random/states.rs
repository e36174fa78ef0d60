//! States that are awkward to update in place.

use super::Generator;
use super::bounds::Bound;
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::shaped;
use melior::ir::Value;
use mlir_bridge::Shaped;

impl<'c: 'a, 'a> Generator<'c, 'a> {
    /// A state that starts at 0, at 0 and 1, or at up to 2.
    pub(super) fn small_state(&mut self, what: &str, shaped: &Shaped) -> Value<'c, 'a> {
        let largest = self.rng.i64(0..=2);
        let draw = |all: &mut Self| all.rng.i64(0..=largest).into();
        let initial = (largest > 0).then(|| self.elements(shaped.element, &shaped.shape, draw));
        self.state(what, shaped, initial)
    }

    /// Each state takes the old value of the one before it.
    pub(super) fn shift_register(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let bound = self.bound(signal).either(Bound::SMALL);
        let mut states: Vec<_> =
            (0..self.rng.usize(1..=3)).map(|_| self.small_state("past", &shaped(signal))).collect();
        self.rng.shuffle(&mut states);
        let mut last = signal;
        for state in states {
            self.step.carry(state, last);
            last = self.bounded(state, bound);
            self.seen.push(last);
        }
        Some(last)
    }

    pub(super) fn swapped_states(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let [one, other] = ["one", "other"].map(|what| self.small_state(what, &shaped(signal)));
        self.step.carry(one, other);
        let is_pure = self.rng.bool();
        self.step.carry(other, if is_pure { one } else { self.b.sub(signal, one) });
        Some(self.b.add(signal, self.pick(&[one, other])))
    }

    /// A state that keeps its initial value, or takes a constant one.
    pub(super) fn unchanged_state(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let state = self.small_state("still", &shaped(signal));
        if self.one_in(3) {
            self.step.carry(state, self.b.like(state, 1));
        }
        self.bounded(state, Bound::SMALL);
        self.seen.push(state);
        let bound = self.bound(signal).plus(Bound::SMALL);
        Some(self.bounded(self.b.add(signal, state), bound))
    }

    /// The old value is needed after a synapse has read the new one.
    pub(super) fn state_read_late(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let input = self.wide(signal);
        let before = self.small_state("trace", &shaped(input));
        let after = self.b.add(self.fraction_of(before, 0..=8), input);
        self.step.carry(before, after);
        self.seen.push(before);
        Some(self.b.add(self.through_synapse(after)?, before))
    }

    /// Each element's next value comes from another element.
    pub(super) fn shuffled_state(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let before = self.small_state("ring", &shaped(signal));
        let shuffled = self.gather_into(before, &shaped(signal).shape);
        let sum = self.b.add(shuffled, signal);
        let after = self.pick(&[shuffled, sum]);
        self.step.carry(before, after);
        Some(sum)
    }
}
