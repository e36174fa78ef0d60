//! Finds the small parts of each signal that rounding must not lose.

use super::magnitudes::Magnitudes;
use super::sensitivity::Sensitivity;
use super::{largest, neurons, outliers, weights};
use crate::network::{Network, Op};
use mlir_bridge::Constant;

#[derive(Clone)]
pub struct Details {
    /// The least contribution to the signal that matters, or infinity.
    pub faintest: f64,
    /// For a synapse that has to be split, the weights of each part.
    pub parts: Vec<Vec<f32>>,
    /// What one input gives through the finest part, where no threshold says that less will do.
    pub finest_part: Option<f64>,
}

/// The details of each node.
pub fn find(network: &Network, magnitudes: &Magnitudes) -> Vec<Details> {
    let mut all: Vec<Details> = Vec::new();
    for (id, sensitivity) in network.ids().zip(sensitivities(network)) {
        let node = &network[id];
        let grain = magnitudes.of[id.0].grain;
        let mut contributions = vec![grain];
        let mut parts = Vec::new();
        let mut finest_part = None;
        if let Some(synapse) = node.op.synapse() {
            let input = magnitudes.of[node.inputs[0].0].grain;
            let weights = weights::values(&synapse.weights);
            let row_length = weights.len() / synapse.weights.shaped().shape[0];
            parts = outliers::split(&weights, row_length, sensitivity.through(input));
            contributions.extend(parts.iter().map(|part| outliers::largest(part) * input));
            let finest = parts.last().filter(|_| sensitivity.level == 0.0);
            finest_part = finest.map(|part| outliers::largest(part) * input);
            contributions.extend(synapse.bias.as_ref().map(largest));
        } else if let Op::Scale(factors, _) = &node.op {
            let input = node.inputs[0].0;
            let input = all[input].faintest.min(magnitudes.of[input].grain);
            contributions.extend(sizes(factors).map(|factor| factor * input));
        } else if let Op::Constant(values) = &node.op {
            contributions.extend(sizes(values));
        } else if matches!(node.op, Op::Sum | Op::Alias | Op::Delay { .. } | Op::Pool { .. }) {
            contributions.extend(node.inputs.iter().map(|input| all[input.0].faintest));
        }
        all.push(Details {
            faintest: sensitivity.faintest(contributions, grain),
            parts,
            finest_part,
        });
    }
    all
}

/// Carries each threshold back to the signals that lead to it.
fn sensitivities(network: &Network) -> Vec<Sensitivity> {
    let mut of = vec![Sensitivity::NONE; network.nodes.len()];
    network.outputs.iter().for_each(|output| of[output.source.0] = Sensitivity::FULL);
    // The second round carries them along recurrent edges.
    for id in network.ids().rev().chain(network.ids().rev()) {
        let of_inputs = match &network[id].op {
            Op::Neuron(layer) => neurons::sensitivity(&layer.dynamics),
            Op::Threshold(levels) => {
                Sensitivity { level: sizes(levels).fold(f64::INFINITY, f64::min), memory: 1.0 }
            }
            Op::Scale(factors, _) => of[id.0].through(largest(factors)),
            Op::Pool { mean: false, window } => of[id.0].through(window.taps() as f64),
            Op::Linear(_) | Op::Conv(..) => Sensitivity::FULL,
            _ => of[id.0],
        };
        network[id].sources().for_each(|source| of[source.0] = of[source.0].and(of_inputs));
    }
    of
}

fn sizes(constant: &Constant) -> impl Iterator<Item = f64> {
    constant.numbers().map(|number| number.to_f64().abs())
}
