//! Estimates how large each signal of a float network gets. Only resolution rests on this.

use super::domains::Domains;
use super::flow::{Flow, is_addition, producer};
use super::magnitude::Magnitude;
use super::neurons::{Neurons, Reach, StateKind};
use super::{InputRange, largest, parameter};
use crate::dialect::{
    Fire, NeuronOpInterface, PoolOpInterface, ScaleOp, SynapseOpInterface, ThresholdOp, Window,
    constant,
};
use crate::step::Step;
use melior::ir::{OperationRef, Value};
use mlir_bridge::{ValueId, defining_op};
use rayon::prelude::*;
use std::collections::HashMap;

/// A generous number of spikes in one step, where they are counted.
const LIKELY_COUNT: f64 = 4.0;

/// How far a range that was given is exceeded at most: it is rounded up, with room to spare.
const INPUT_HEADROOM: f64 = 4.0;

pub struct Magnitudes {
    of: HashMap<ValueId, Magnitude>,
    /// The range of each input.
    pub ranges: HashMap<ValueId, InputRange>,
    /// For each synapse, by its output.
    pub norms: HashMap<ValueId, Norms>,
}

impl Magnitude {
    const SPIKES: Self = Self { grain: 1.0, likely: 1.0, worst: 1.0 };

    /// Of a signal that float arithmetic gives.
    const UNKNOWN: Self = Self { grain: 0.0, likely: 1.0, worst: f64::INFINITY };

    fn of_input(range: InputRange) -> Self {
        let (InputRange::Whole(most) | InputRange::Real(most)) = range;
        if range.fits_i8() {
            Self { grain: 1.0, likely: LIKELY_COUNT, worst: 128.0 }
        } else {
            Self { grain: most / 8.0, likely: most, worst: most * INPUT_HEADROOM }
        }
    }

    fn times(self, factor: f64) -> Self {
        Self {
            grain: self.grain * factor,
            likely: self.likely * factor,
            worst: self.worst * factor,
        }
    }

    /// Of a signal that is made of two, whose sizes `combine` as a sum or as a maximum.
    fn with(self, other: Self, combine: fn(f64, f64) -> f64) -> Self {
        Self {
            grain: self.grain.max(other.grain),
            likely: combine(self.likely, other.likely),
            worst: combine(self.worst, other.worst),
        }
    }
}

impl Magnitudes {
    pub fn estimate<'c: 'a, 'a>(
        step: &Step<'c, 'a>,
        flow: &Flow<'c, 'a>,
        domains: &Domains,
        ranges: &[InputRange],
    ) -> Self {
        let ranges = ranges.iter().copied().cycle().chain(std::iter::repeat(InputRange::default()));
        let norms = |&signal: &Value<'c, 'a>| Some((signal.into(), Norms::of(producer(signal)?)));
        let mut magnitudes = Self {
            of: HashMap::new(),
            ranges: step.inputs.iter().map(|input| input.value.into()).zip(ranges).collect(),
            norms: flow.signals.iter().filter_map(norms).collect(),
        };
        // The second round carries the estimates along recurrent edges.
        for &signal in flow.signals.iter().chain(&flow.signals) {
            let magnitude = if domains.is_integer(signal) {
                magnitudes.of_integers(signal, flow)
            } else if !domains.is_sized(signal) {
                Magnitude::UNKNOWN
            } else {
                Magnitude::SPIKES.times(constant(signal).as_ref().map_or(1.0, largest))
            };
            magnitudes.of.insert(signal.into(), magnitude);
        }
        magnitudes
    }

    pub fn of(&self, signal: Value) -> Magnitude {
        self.of.get(&signal.into()).copied().unwrap_or(Magnitude::SPIKES)
    }

    fn of_integers<'c: 'a, 'a>(&self, signal: Value<'c, 'a>, flow: &Flow<'c, 'a>) -> Magnitude {
        if let Some(&range) = self.ranges.get(&signal.into()) {
            return Magnitude::of_input(range);
        }
        if let Some(neurons) = defining_op(signal) {
            return self.of_neurons(signal, neurons, flow);
        }
        let op = producer::<OperationRef>(signal);
        let combine = if op.is_some_and(is_addition) { |x, y| x + y } else { f64::max };
        let sources = flow.sources(signal).iter().map(|&source| self.of(source));
        let input =
            sources.reduce(|all, next| all.with(next, combine)).unwrap_or(Magnitude::SPIKES);
        let sum_pool = producer::<PoolOpInterface>(signal).filter(|pool| !pool.is_max());
        if let Some(norms) = self.norms.get(&signal.into()) {
            Magnitude {
                grain: if norms.largest > 0.0 { norms.largest * input.grain } else { norms.bias },
                likely: norms.sum.min(2.0 * norms.length) * input.likely + norms.bias,
                worst: norms.sum * input.worst + norms.bias,
            }
        } else if let Some(scale) = producer::<ScaleOp>(signal) {
            input.times(largest(&parameter(scale.factors())))
        } else if producer::<ThresholdOp>(signal).is_some() {
            Magnitude::SPIKES
        } else if let Some((pool, window)) = sum_pool.zip(op.and_then(Window::of)) {
            let taps = window.taps() as f64;
            let mean = Magnitude { grain: input.grain / taps, ..input };
            mean.times(if pool.is_mean() { 1.0 } else { taps })
        } else {
            input
        }
    }

    /// The signal is their output, or one of their new states.
    fn of_neurons<'c: 'a, 'a>(
        &self,
        signal: Value<'c, 'a>,
        op: NeuronOpInterface<'c, 'a>,
        flow: &Flow<'c, 'a>,
    ) -> Magnitude {
        let neurons = Neurons::of(op, flow);
        let kind = StateKind::of(op, signal);
        match neurons.dynamics.firing.filter(|_| kind.is_none()) {
            Some(firing) if firing.fire == Fire::Count => {
                Magnitude { grain: 1.0, likely: LIKELY_COUNT, worst: i16::MAX.into() }
            }
            Some(_) => Magnitude::SPIKES,
            None => {
                Reach::of(&neurons, self.of(op.input())).states[kind.unwrap_or(StateKind::Voltage)]
            }
        }
    }
}

/// The largest of each measure over a synapse's outputs.
#[derive(Clone, Copy, Default)]
pub struct Norms {
    largest: f64,
    length: f64,
    /// The sum of the weights' magnitudes.
    pub sum: f64,
    bias: f64,
}

impl Norms {
    fn of(synapse: SynapseOpInterface) -> Self {
        let constant = parameter(synapse.weights());
        let weights = super::weights::values(&constant);
        let row = |row: &[f32]| {
            let each = row.iter().map(|weight| f64::from(weight.abs()));
            let (largest, squares, sum) = each
                .fold((0f64, 0.0, 0.0), |(largest, squares, sum), x| {
                    (largest.max(x), squares + x * x, sum + x)
                });
            Self { largest, length: f64::sqrt(squares), sum, bias: 0.0 }
        };
        let wider = |a: Self, b: Self| Self {
            largest: a.largest.max(b.largest),
            length: a.length.max(b.length),
            sum: a.sum.max(b.sum),
            bias: 0.0,
        };
        let rows = weights.par_chunks(weights.len() / constant.shaped().shape[0]).map(row);
        Self {
            bias: synapse.bias().map_or(0.0, |bias| largest(&parameter(bias))),
            ..rows.reduce(Self::default, wider)
        }
    }
}
