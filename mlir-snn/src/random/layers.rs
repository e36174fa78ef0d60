//! How the parts are put together.

use super::bounds::Bound;
use super::{Generator, Ops, Size};
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::forms::results;
use crate::dialect::{self as snn, shaped};
use crate::step::{Label, State};
use melior::ir::Value;
use mlir_bridge::{Element, Shaped};

impl<'c: 'a, 'a> Generator<'c, 'a> {
    pub(super) fn network(&mut self) {
        for number in 0..self.rng.usize(1..=2) {
            let shape = if self.beyond_nir(12) { Vec::new() } else { self.shape() };
            let label =
                Label { is_once: self.beyond_nir(3), ..Label::named(format!("input{number}")) };
            let input = self.step.add_input(&Shaped::new(self.narrow(), &shape), label);
            self.bounded(input, Bound::SMALL);
            self.coarse.push(input);
        }
        let layers = match self.recipe.size {
            Size::Ordinary if self.recipe.ops == Ops::All => self.rng.usize(1..=3),
            Size::Ordinary => self.rng.usize(1..=4),
            Size::Deep => 12,
            Size::Wide => 1,
            Size::Channels => 2,
        };
        (0..layers).for_each(|_| self.layer());
        self.idle_outputs();
    }

    /// Outputs that no op computes, and one that is there twice.
    fn idle_outputs(&mut self) {
        let shape = self.shape();
        let input = self.step.inputs[0].value;
        let mut candidates = vec![input, self.step.outputs[0].value];
        // A delay keeps its past to itself.
        let is_visible = |state: &&State| !["history", "cursor"].contains(&&*state.label.name);
        let states: Vec<_> =
            self.step.states.iter().filter(is_visible).map(|state| state.before).collect();
        candidates.push(self.pick(&states));
        if self.beyond_nir(4) {
            let constant = self.operand(input, &shape);
            self.output(constant);
        }
        for value in candidates {
            if self.beyond_nir(4) {
                self.output(value);
            }
        }
    }

    /// Synapses into neurons, perhaps with a loop, a skip and a tail of other ops.
    fn layer(&mut self) {
        let count = self.coarse.len();
        let source = self.coarse[self.rng.usize(count.saturating_sub(2)..count)];
        let source = self.detour(source);
        let source = self.coarsened(source);
        let first = self.synapse(source, None);
        let shape = shaped(first).shape;
        let mut terms = vec![first];
        let previous = self.rng.bool().then(|| self.previous_spikes(&shape));
        terms.extend(previous.map(|previous| self.synapse(previous, Some(&shape))));
        if self.one_in(3) {
            let skip = self.pick(&self.coarse.clone());
            terms.push(self.synapse(skip, Some(&shape)));
        }
        terms.extend(self.currents.iter().find(|&&earlier| shaped(earlier).shape == shape));
        let mut current = self.b.sum(&terms);
        self.bounded(
            current,
            terms[1..].iter().fold(self.bound(first), |sum, &term| sum.plus(self.bound(term))),
        );
        if self.beyond_nir(2) {
            let aside = self.detour(current);
            self.seen.push(aside);
        }
        if self.one_in(4) {
            current = self.scale(current);
        }
        if self.one_in(4) {
            self.currents.push(current);
            self.output(current);
        }

        let mut spikes = self.neurons(current);
        if self.one_in(4) {
            spikes = self.delay(spikes);
        }
        if let Some(previous) = previous {
            self.step.carry(previous, spikes);
        }
        self.output(spikes);
        let pooled = self.summing_pool(spikes);
        pooled.inspect(|&pooled| self.output(pooled));
        self.coarse.push(pooled.unwrap_or(spikes));
    }

    /// Returns their spikes.
    pub(super) fn neurons(&mut self, input: Value<'c, 'a>) -> Value<'c, 'a> {
        if self.beyond_nir(2) { self.arithmetic_neurons(input) } else { self.named_neurons(input) }
    }

    fn previous_spikes(&mut self, shape: &[usize]) -> Value<'c, 'a> {
        let has_initial = self.rng.bool();
        let initial = has_initial
            .then(|| self.elements(self.narrow(), shape, |all| all.rng.i64(0..3).into()));
        let state = self.state("previous", &Shaped::new(self.narrow(), shape), initial);
        self.bounded(state, Bound::SMALL)
    }

    fn scale(&mut self, current: Value<'c, 'a>) -> Value<'c, 'a> {
        let Shaped { element, shape } = shaped(current);
        let factors = self.constant(self.narrow(), &shape, |all| all.rng.i64(-1..3).into());
        let op = snn::scale(current, factors, self.empty(element, &shape));
        self.b.value(op.shift(self.sometimes(0..3)).limit(self.sometimes(100..2000)))
    }

    pub(super) fn delay(&mut self, signal: Value<'c, 'a>) -> Value<'c, 'a> {
        let length = self.rng.usize(1..9);
        let is_uniform = self.rng.bool();
        let steps = self.constant(Element::I32, &shaped(signal).shape, |all| {
            if is_uniform { 5 } else { all.rng.i64(-1..9) }.into()
        });
        self.delay_by(signal, steps, length)
    }

    pub(super) fn delay_by(
        &mut self,
        signal: Value<'c, 'a>,
        steps: Value<'c, 'a>,
        length: usize,
    ) -> Value<'c, 'a> {
        let Shaped { element, shape } = shaped(signal);
        let rows = Shaped::new(element, &[length, shape.iter().product()]);
        let history = self.state("history", &rows, None);
        let cursor = self.state("cursor", &Shaped::new(Element::I32, &[1]), None);
        let op = snn::delay(signal, steps, history, cursor, self.empty(element, &shape));
        let updated = results(self.b.insert(op));
        self.step.carry(history, updated[1]);
        self.step.carry(cursor, updated[2]);
        self.moved(signal, updated[0])
    }
}
