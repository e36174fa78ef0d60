//! What is known of each float signal's values, so that sums stay exact and nothing overflows.

use super::Generator;
use crate::dialect::arithmetic::{Arithmetic, element_of};
use melior::ir::Value;
use mlir_bridge::Element;

/// An `f32` holds every whole number up to this.
const EXACT_UP_TO: f64 = (1 << 24) as f64;

/// A larger signal is clamped before it is multiplied.
const LARGEST_FACTOR: i64 = 1000;

/// The values are multiples of `grain`, and no larger than `size`. A grain of 0 says nothing.
#[derive(Clone, Copy)]
pub struct Bound {
    pub size: f64,
    pub grain: f64,
}

impl Bound {
    pub const SPIKES: Self = Self { size: 1.0, grain: 1.0 };
    /// Inputs, and the initial values of states.
    pub const SMALL: Self = Self { size: 2.0, grain: 1.0 };
    pub const WEIGHTS: Self = Self { size: 0.5, grain: 0.125 };
    /// The most that a synapse may read.
    const COARSE: Self = Self { size: 16.0, grain: 0.125 };
    const UNKNOWN: Self = Self { size: f64::INFINITY, grain: 0.0 };

    pub fn either(self, other: Self) -> Self {
        Self { size: self.size.max(other.size), grain: self.grain.min(other.grain) }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { size: self.size + other.size, ..self.either(other) }
    }

    pub fn times(self, other: Self) -> Self {
        Self { size: self.size * other.size, grain: self.grain * other.grain }
    }

    pub fn summed(self, terms: usize) -> Self {
        Self { size: self.size * terms as f64, ..self }
    }
}

impl<'c: 'a, 'a> Generator<'c, 'a> {
    pub(super) fn bound(&self, signal: Value) -> Bound {
        self.bounds.get(&signal.into()).copied().unwrap_or(Bound::UNKNOWN)
    }

    pub(super) fn bounded(&mut self, signal: Value<'c, 'a>, bound: Bound) -> Value<'c, 'a> {
        self.bounds.insert(signal.into(), bound);
        signal
    }

    /// Notes that `signal` has only elements of `source`.
    pub(super) fn moved(&mut self, source: Value<'c, 'a>, signal: Value<'c, 'a>) -> Value<'c, 'a> {
        self.bounded(signal, self.bound(source))
    }

    /// The signal in the states' type.
    pub(super) fn wide(&mut self, signal: Value<'c, 'a>) -> Value<'c, 'a> {
        self.moved(signal, self.b.cast(signal, self.recipe.state))
    }

    /// The signal if a synapse may read it, or else one that is made from it.
    pub(super) fn coarsened(&mut self, signal: Value<'c, 'a>) -> Value<'c, 'a> {
        let Bound { size, grain } = self.bound(signal);
        let is_coarse = size <= Bound::COARSE.size && grain >= Bound::COARSE.grain;
        if element_of(signal) == self.narrow() && (is_coarse || !self.is_float()) {
            return signal;
        }
        let wide = self.wide(signal);
        if self.rng.bool() {
            return self.threshold(wide);
        }
        let whole = self.b.cast(self.b.clamp(wide, -2..=2), Element::I8);
        self.bounded(self.b.cast(whole, self.narrow()), Bound::SMALL)
    }

    /// The signal if any sum of this many of its elements is exact, or else a coarse one.
    pub(super) fn summable(&mut self, signal: Value<'c, 'a>, terms: usize) -> Value<'c, 'a> {
        let Bound { size, grain } = self.bound(signal).summed(terms);
        if size <= grain * EXACT_UP_TO || !self.is_float() {
            signal
        } else {
            self.coarsened(signal)
        }
    }

    /// The signal, small enough for a product.
    pub(super) fn tamed(&mut self, signal: Value<'c, 'a>) -> Value<'c, 'a> {
        let (bound, size) = (self.bound(signal), LARGEST_FACTOR as f64);
        if bound.size <= size || !self.is_float() {
            return signal;
        }
        let clamped = self.b.clamp(signal, -LARGEST_FACTOR..=LARGEST_FACTOR);
        self.bounded(clamped, Bound { size, ..bound })
    }
}
