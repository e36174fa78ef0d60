//! Runs a network in float and in fixed point side by side.

use super::{InputRange, quantize_network};
use crate::compile::CompileOptions;
use crate::data::{Accuracy, Inputs, Labels, run_checked};
use crate::error::{Error, Result};
use crate::network::{Network, NodeId, Op, Output};
use crate::network::{compile_network, recording};

/// A value this close to its limit counts as saturated: a reset may have moved it since.
const NEARLY: f64 = 0.98;

/// What quantizing did to a network, on one input.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The named nodes that have something to report, in the order of execution.
    pub layers: Vec<LayerComparison>,
    /// In float and in fixed point, if there were labels.
    pub accuracies: Option<[Accuracy; 2]>,
}

/// One node of a [`Comparison`].
#[derive(Clone, Debug, Default)]
pub struct LayerComparison {
    /// The node's name.
    pub name: String,
    /// For a layer that fires, its spikes in float and in fixed point.
    pub spikes: Option<[u64; 2]>,
    /// For a layer that fires, the share of its outputs that differ. For other neurons, the
    /// voltage's error as a share of its size, by root mean square.
    pub disagreement: Option<f64>,
    /// For a synapse, its weights' error as a share of their size, by root mean square.
    pub weight_error: Option<f64>,
    /// The number of its values that were at their limit.
    pub saturated: u64,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    sums: [f64; 2],
    differing: u64,
    values: u64,
    squares: f64,
    squared_errors: f64,
}

pub fn compare(
    float: &Network,
    ranges: &[InputRange],
    options: &CompileOptions,
    inputs: &mut Inputs,
    labels: Option<&Labels>,
) -> Result<Comparison> {
    if !float.nodes.iter().any(|node| node.shaped.element.is_float()) {
        return Err(Error::Request(
            "the network is in fixed point already, so there is no float to compare with".into(),
        ));
    }
    let quantized = quantize_network(float, ranges).map_err(Error::Request)?;
    let layers: Vec<_> = float
        .ids()
        .filter(|&id| matches!(float[id].op, Op::Neuron(_) | Op::Threshold(_)))
        .collect();
    let showing = |network: &Network, nodes: &mut dyn Iterator<Item = NodeId>| {
        let outputs = nodes.map(|source| Output { name: String::new(), source }).collect();
        Network { outputs, ..network.clone() }.with_real_ports()
    };
    let twins = layers.iter().map(|id| quantized.twins[id.0]);
    let fixed = showing(
        &quantized.network,
        &mut twins.chain(quantized.limits.iter().map(|limit| limit.node)),
    );
    let mut both = showing(float, &mut layers.iter().copied()).beside(&fixed);
    let mut scores = labels.map(|labels| [labels.clone(), labels.clone()]);
    if scores.is_some() {
        for network in [float, &quantized.network] {
            both = both.beside(&recording(network, &options.record)?.with_real_ports());
        }
    }

    let (mut tallies, mut saturated) =
        (vec![Tally::default(); layers.len()], vec![0; float.nodes.len()]);
    if !both.outputs.is_empty() {
        let program =
            compile_network(both, &CompileOptions { record: Vec::new(), ..options.clone() })?;
        run_checked(&program, inputs, |block, outputs| {
            let (pairs, rest) = outputs.split_at(2 * layers.len());
            let (watched, scored) = rest.split_at(quantized.limits.len());
            for (index, tally) in tallies.iter_mut().enumerate() {
                tally.add(&pairs[index], &pairs[layers.len() + index]);
            }
            for (limit, values) in quantized.limits.iter().zip(watched) {
                saturated[limit.owner.0] += values
                    .iter()
                    .filter(|value| f64::from(value.abs()) >= NEARLY * limit.value)
                    .count() as u64;
            }
            scores
                .iter_mut()
                .flatten()
                .zip(scored)
                .for_each(|(labels, output)| labels.add(block, output));
            Ok(())
        })?;
    }

    let mut rows: Vec<_> = float
        .ids()
        .map(|id| LayerComparison {
            name: float[id].name.clone().unwrap_or_default(),
            saturated: saturated[id.0],
            ..Default::default()
        })
        .collect();
    quantized.weight_errors.iter().for_each(|(id, error)| rows[id.0].weight_error = Some(*error));
    for (id, tally) in layers.into_iter().zip(tallies) {
        let fires =
            !matches!(&float[id].op, Op::Neuron(neurons) if neurons.dynamics.firing.is_none());
        rows[id.0].spikes = fires.then(|| tally.sums.map(|sum| sum as u64));
        rows[id.0].disagreement = Some(match fires {
            true => tally.differing as f64 / tally.values as f64,
            false => (tally.squared_errors / tally.squares.max(f64::MIN_POSITIVE)).sqrt(),
        });
    }
    rows.retain(|row| {
        row.disagreement.is_some() || row.weight_error.is_some() || row.saturated > 0
    });
    Ok(Comparison {
        layers: rows,
        accuracies: scores.map(|scores| scores.map(|labels| labels.accuracy())),
    })
}

impl Tally {
    fn add(&mut self, float: &[f32], fixed: &[f32]) {
        for (&float, &fixed) in float.iter().zip(fixed) {
            let (float, fixed) = (f64::from(float), f64::from(fixed));
            self.sums = [self.sums[0] + float, self.sums[1] + fixed];
            self.differing += u64::from(float != fixed);
            self.squares += float * float;
            self.squared_errors += (float - fixed).powi(2);
        }
        self.values += float.len() as u64;
    }
}
