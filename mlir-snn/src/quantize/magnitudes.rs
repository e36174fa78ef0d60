//! Estimates how large each signal of a float network gets. Only resolution rests on this.

use super::neurons::Reach;
use super::{InputRange, largest};
use crate::dialect::Fire;
use crate::network::{Network, Op, StateKind, Synapse};
use rayon::prelude::*;

/// A generous number of spikes in one step, where they are counted.
const LIKELY_COUNT: f64 = 4.0;

/// How far a range that was given is exceeded at most: it is rounded up, with room to spare.
const INPUT_HEADROOM: f64 = 4.0;

#[derive(Clone, Copy)]
pub struct Magnitude {
    /// One typical contribution, such as one spike through one weight. It must be well resolved.
    pub grain: f64,
    /// What it is unlikely to pass.
    pub likely: f64,
    /// What it would reach in the worst case.
    pub worst: f64,
}

pub struct Magnitudes {
    pub of: Vec<Magnitude>,
    /// For each node that is an input, its range.
    pub ranges: Vec<Option<InputRange>>,
}

impl Magnitude {
    const SPIKES: Self = Self { grain: 1.0, likely: 1.0, worst: 1.0 };

    fn times(self, factor: f64) -> Self {
        Self {
            grain: self.grain * factor,
            likely: self.likely * factor,
            worst: self.worst * factor,
        }
    }
}

pub fn estimate(network: &Network, inputs: &[InputRange]) -> Magnitudes {
    let mut ranges = vec![None; network.nodes.len()];
    for (id, range) in network
        .inputs()
        .zip(inputs.iter().copied().cycle().chain(std::iter::repeat(InputRange::default())))
    {
        ranges[id.0] = Some(range);
    }
    let norms: Vec<_> = network.nodes.iter().map(|node| node.op.synapse().map(Norms::of)).collect();
    let mut of = vec![Magnitude::SPIKES; network.nodes.len()];
    // The second round carries the estimates along recurrent edges.
    for id in network.ids().chain(network.ids()) {
        let node = &network[id];
        let input = node.sources().next().map_or(Magnitude::SPIKES, |source| of[source.0]);
        of[id.0] = match (&node.op, ranges[id.0], &norms[id.0]) {
            (_, Some(range), _) if range.fits_i8() => {
                Magnitude { grain: 1.0, likely: LIKELY_COUNT, worst: 128.0 }
            }
            (_, Some(InputRange::Whole(most) | InputRange::Real(most)), _) => {
                Magnitude { grain: most / 8.0, likely: most, worst: most * INPUT_HEADROOM }
            }
            (_, _, Some(norms)) => Magnitude {
                grain: if norms.largest > 0.0 { norms.largest * input.grain } else { norms.bias },
                likely: norms.sum.min(2.0 * norms.length) * input.likely + norms.bias,
                worst: norms.sum * input.worst + norms.bias,
            },
            (Op::Constant(values), ..) => Magnitude::SPIKES.times(largest(values)),
            (Op::Scale(factors, _), ..) => input.times(largest(factors)),
            (Op::Threshold(_), ..) => Magnitude::SPIKES,
            (Op::Pool { mean, window }, ..) => {
                let taps = window.taps() as f64;
                Magnitude { grain: input.grain / taps, ..input }.times(if *mean {
                    1.0
                } else {
                    taps
                })
            }
            (Op::Sum, ..) => {
                node.inputs[1..].iter().map(|term| of[term.0]).fold(input, |sum, term| Magnitude {
                    grain: sum.grain.max(term.grain),
                    likely: sum.likely + term.likely,
                    worst: sum.worst + term.worst,
                })
            }
            (Op::Neuron(neurons), ..) => match neurons.dynamics.firing {
                Some(firing) if firing.fire == Fire::Count => {
                    Magnitude { grain: 1.0, likely: LIKELY_COUNT, worst: i16::MAX.into() }
                }
                Some(_) => Magnitude::SPIKES,
                None => Reach::of(neurons, input).states[StateKind::Voltage],
            },
            _ => input,
        };
    }
    Magnitudes { of, ranges }
}

/// The largest of each measure over a synapse's outputs.
#[derive(Clone, Copy, Default)]
struct Norms {
    largest: f64,
    length: f64,
    sum: f64,
    bias: f64,
}

impl Norms {
    fn of(synapse: &Synapse) -> Self {
        let weights = super::weights::values(&synapse.weights);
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
        let rows = weights.par_chunks(weights.len() / synapse.weights.shaped().shape[0]).map(row);
        Self {
            bias: synapse.bias.as_ref().map_or(0.0, largest),
            ..rows.reduce(Self::default, wider)
        }
    }
}
