//! Chains of the ops that NIR lacks, each on what the one before it gave.

use super::bounds::Bound;
use super::{Generator, Ops, Size};
use crate::dialect::attributes::NODE;
use crate::dialect::forms::reshape;
use crate::dialect::shaped;
use melior::ir::{OperationRef, Value};
use mlir_bridge::defining_op;

/// An op that would make a signal larger than this is left out.
pub const MOST_ELEMENTS: usize = 2500;

/// Adds one op or a few, unless they do not fit the signal.
type Link<'c, 'a> = fn(&mut Generator<'c, 'a>, Value<'c, 'a>) -> Option<Value<'c, 'a>>;

impl<'c: 'a, 'a> Generator<'c, 'a> {
    /// Returns a signal of any shape, or the same one.
    pub(super) fn detour(&mut self, mut signal: Value<'c, 'a>) -> Value<'c, 'a> {
        let longest = match (self.recipe.ops, self.recipe.size) {
            (Ops::Nir, _) | (_, Size::Wide) => return signal,
            (Ops::All, Size::Deep | Size::Channels) => 1,
            (Ops::All, Size::Ordinary) => 4,
        };
        let links: &[Link<'c, 'a>] = &[
            Self::max_pool,
            Self::max_pool,
            Self::summing_pool,
            Self::synapse_on_rows,
            Self::synapse_over_time,
            Self::slice,
            Self::insert,
            Self::concatenate,
            Self::transpose,
            Self::broadcast,
            Self::gather,
            Self::reshape,
            Self::product,
            Self::gate,
            Self::chain,
            Self::reduction,
            Self::normalization,
            Self::matrix_product,
            Self::elementwise_generic,
            Self::indexed_generic,
            Self::windowed_generic,
            Self::shift_register,
            Self::swapped_states,
            Self::unchanged_state,
            Self::state_read_late,
            Self::shuffled_state,
            |all, signal| Some(all.delay(signal)),
            // What follows may then work on a constant alone.
            |all, signal| Some(all.constant_like(signal, &shaped(signal).shape)),
            |all, signal| {
                let wide = all.wide(signal);
                let input = all.tamed(wide);
                Some(all.neurons(input))
            },
        ];
        for _ in 0..self.rng.usize(0..=longest) {
            self.seen.push(signal);
            signal = loop {
                if let Some(next) = self.pick(links)(self, signal) {
                    break next;
                }
            };
            // The stored form takes another way for an op that has a name.
            if let Some(op) = defining_op::<OperationRef>(signal).filter(|_| self.one_in(3)) {
                self.b.annotate::<str>(op, NODE, &format!("node{}", self.seen.len()));
            }
            // An output is stored, so one after every op would hide faults in fusing them.
            if self.one_in(3) {
                self.output(signal);
            }
        }
        self.output(signal);
        signal
    }

    /// A second operand of the model's type: an earlier signal, in this shape.
    pub(super) fn partner(&mut self, model: Value<'c, 'a>, shape: &[usize]) -> Value<'c, 'a> {
        let count: usize = shape.iter().product();
        let all = [&self.seen[..], &self.coarse].concat();
        let fitting: Vec<_> = all.iter().copied().filter(|&x| shaped(x).count() == count).collect();
        let mut other = self.pick(if fitting.is_empty() { &all } else { &fitting });
        if shaped(other).element != shaped(model).element {
            let is_narrow = shaped(model).element == self.narrow();
            other = if is_narrow { self.coarsened(other) } else { self.wide(other) };
        }
        if fitting.is_empty() {
            return self.gather_into(other, shape);
        }
        self.moved(other, reshape(self.b, other, shape))
    }

    /// As [`Self::partner`], but it may be a constant.
    pub(super) fn operand(&mut self, model: Value<'c, 'a>, shape: &[usize]) -> Value<'c, 'a> {
        if self.one_in(3) { self.constant_like(model, shape) } else { self.partner(model, shape) }
    }

    /// All 0, or 0 and 1, or up to 2.
    fn constant_like(&mut self, model: Value<'c, 'a>, shape: &[usize]) -> Value<'c, 'a> {
        let largest = self.rng.i64(0..=2);
        let element = shaped(model).element;
        let constant = self.constant(element, shape, |all| all.rng.i64(0..=largest).into());
        self.bounded(constant, Bound::SMALL)
    }
}
