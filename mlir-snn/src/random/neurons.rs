//! The neurons that the dialect has ops for, under every rule.

use super::bounds::Bound;
use super::{D_SCALE, Generator};
use crate::dialect::forms::results;
use crate::dialect::{self as snn, Coefficient, Dynamics, Fire, Firing, Parameter, Reset, shaped};
use melior::ir::Value;

impl<'c: 'a, 'a> Generator<'c, 'a> {
    /// Returns their spikes, or else those of a threshold after them.
    pub(super) fn named_neurons(&mut self, input: Value<'c, 'a>) -> Value<'c, 'a> {
        let states = shaped(input);
        let (element, shape) = (states.element, &states.shape);
        let dynamics = self.dynamics(shape);
        let has_initial = self.rng.bool();
        let initial =
            has_initial.then(|| self.elements(element, shape, |all| all.eighths(-8..=16)));
        let current = dynamics.has_current.then(|| self.state("current", &states, None));
        let voltage = self.state("voltage", &states, initial);

        let output = self.empty(dynamics.firing.map_or(element, |_| self.narrow()), shape);
        let updated = results(dynamics.insert(self.b, input, current, voltage, output));
        for (before, &after) in current.into_iter().chain([voltage]).zip(&updated[1..]) {
            self.step.carry(before, after);
        }
        if self.rng.bool() {
            self.output(updated[1]);
        }
        // Float counts are unbounded, and in a loop they would outgrow exact sums.
        if dynamics.firing.is_some_and(|firing| firing.fire != Fire::Count || !self.is_float()) {
            return self.bounded(updated[0], Bound::SPIKES);
        }
        self.output(updated[0]);
        self.threshold(updated[0])
    }

    /// Takes a signal of the states' type.
    pub(super) fn threshold(&mut self, signal: Value<'c, 'a>) -> Value<'c, 'a> {
        let shape = shaped(signal).shape;
        let levels = self.constant(self.recipe.state, &shape, |all| all.eighths(0..=12));
        let op = snn::threshold(signal, levels, self.empty(self.narrow(), &shape));
        self.bounded(self.b.value(op), Bound::SPIKES)
    }

    fn dynamics(&mut self, shape: &[usize]) -> Dynamics<Value<'c, 'a>> {
        let has_current = self.rng.bool();
        let fire = self.pick(Fire::CASES);
        let reset = self.pick(Reset::CASES);
        let max_spikes = (fire == Fire::Count && self.rng.bool()).then(|| self.rng.i64(1..4));
        let firing = (!self.one_in(5)).then_some(Firing { fire, reset, max_spikes });
        let parameters = enum_map::EnumMap::from_fn(|parameter| {
            let (applies, is_optional, range) = match parameter {
                Parameter::CurDecay => (has_current, false, 0..=6),
                Parameter::CurGain => (has_current, true, 1..=8),
                Parameter::Decay => (true, false, 0..=8),
                Parameter::Gain => (true, true, 1..=8),
                Parameter::Drift => (true, true, -1..=2),
                Parameter::Threshold => (firing.is_some(), false, 8..=24),
                Parameter::VReset => (firing.is_some(), true, -8..=2),
                Parameter::VMin => (true, true, -8..=2),
            };
            let may_vary = firing.is_some() || parameter != Parameter::VMin;
            (applies && !(is_optional && self.rng.bool())).then(|| {
                if self.one_in(4) && may_vary {
                    let draw = |all: &mut Self| all.eighths(range.clone());
                    Coefficient::PerNeuron(self.constant(self.recipe.state, shape, draw))
                } else {
                    Coefficient::Uniform(self.eighths(range))
                }
            })
        });
        Dynamics {
            has_current,
            firing,
            d_scale: (!self.is_float()).then_some(D_SCALE),
            limit: self.sometimes(500..3000),
            parameters,
        }
    }
}
