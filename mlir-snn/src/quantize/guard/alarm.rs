//! Adds the alarm to a network, at as little cost as may be.
//!
//! Values near their limit become spikes, and a synapse counts those: it does nothing in the usual
//! case that there are none. A false alarm costs only a second run.

use super::probes::{Limited, limited_values};
use crate::dialect::{Fire, fraction};
use crate::network::{Narrowing, Network, Node, NodeId, Op, Output, Synapse};
use crate::quantize::largest;
use itertools::Itertools;
use mlir_bridge::{Constant, Element, Shaped};

/// This many spikes of one neuron in a step raise the alarm. That is far below their limit, but it
/// bounds the sums that they feed, so most of those need no watch of their own.
const MANY_SPIKES: f64 = 64.0;

/// The network with the alarm as its last output, if anything in it can saturate.
pub fn add(network: &Network) -> Option<Network> {
    let mut network = network.clone();
    let limited = limited_values(&mut network);
    let bounds = quiet_bounds(&network);
    let can_raise = |limited: &&Limited| bounds[limited.value.0] >= alarm_level(limited);
    let mut counts = Vec::new();
    for (op, values) in &limited.iter().filter(can_raise).chunk_by(|limited| limited.op) {
        let mut flags = Vec::new();
        for limited in values {
            flags.push(reaches(&mut network, limited.value, alarm_level(limited)));
            if !limited.is_count {
                let shaped = network[limited.value].shaped.clone();
                let negate = Op::Scale(filled(&shaped, -1.0), Narrowing::default());
                let negated = network.add(Node::new(negate, &[limited.value], shaped));
                flags.push(reaches(&mut network, negated, alarm_level(limited)));
            }
        }
        let size = network[op].shaped.count();
        let total = sum(&mut network, &flags)?;
        let spikes = reaches(&mut network, total, 1.0);
        let flat = network.add(Node::new(Op::Alias, &[spikes], Shaped::new(Element::I32, &[size])));
        let weights = filled(&Shaped::new(Element::I8, &[1, size]), 1.0);
        let ones = Op::Linear(Synapse { weights, bias: None, w_scale: None });
        counts.push(network.add(Node::new(ones, &[flat], Shaped::new(Element::I32, &[1]))));
    }
    let source = sum(&mut network, &counts)?;
    network.outputs.push(Output { name: "alarm".into(), source });
    Some(network)
}

fn alarm_level(limited: &Limited) -> f64 {
    if limited.is_count { limited.level.min(MANY_SPIKES) } else { limited.level }
}

fn filled(shaped: &Shaped, value: f64) -> Constant {
    Constant::from_numbers(shaped.clone(), std::iter::repeat(value as i64))
}

/// 1 where an integer is at least `level`, and else 0.
fn reaches(network: &mut Network, value: NodeId, level: f64) -> NodeId {
    let shaped = network[value].shaped.clone();
    let flags = Shaped::new(Element::I32, &shaped.shape);
    network.add(Node::new(Op::Threshold(filled(&shaped, level - 1.0)), &[value], flags))
}

fn sum(network: &mut Network, terms: &[NodeId]) -> Option<NodeId> {
    let (&first, rest) = terms.split_first()?;
    let shaped = network[first].shaped.clone();
    Some(if rest.is_empty() { first } else { network.add(Node::new(Op::Sum, terms, shaped)) })
}

/// The magnitude that each node cannot pass while no count of spikes has raised the alarm.
fn quiet_bounds(network: &Network) -> Vec<f64> {
    let of_type = |node: &Node| match node.shaped.element {
        element if element.is_float() => f64::MAX,
        element => -*element.signed_range().start() as f64,
    };
    let mut bounds = network.nodes.iter().map(of_type).collect_vec();
    // The second round carries the bounds along recurrent edges.
    for id in network.ids().chain(network.ids()) {
        let node = &network[id];
        let input: f64 = node.sources().map(|source| bounds[source.0]).sum();
        let bound = match &node.op {
            _ if node.shaped.element.is_float() => continue,
            Op::Alias | Op::Sum | Op::Delay { .. } | Op::Previous { initial: None, .. } => input,
            Op::Constant(values) => largest(values),
            Op::Linear(synapse) | Op::Conv(synapse, _) => {
                largest_row_sum(&synapse.weights) * input
                    + synapse.bias.as_ref().map_or(0.0, largest)
            }
            Op::Pool { window, .. } => input * window.taps() as f64,
            Op::Rescale(rescale) => input * fraction(Some(rescale.w_scale - rescale.d_scale)),
            Op::Scale(factors, narrowing) => input * largest(factors) * fraction(narrowing.shift),
            Op::Threshold(_) => 1.0,
            Op::Neuron(neurons) => match neurons.dynamics.firing {
                Some(firing) if firing.fire == Fire::Count => MANY_SPIKES,
                Some(_) => 1.0,
                None => continue,
            },
            _ => continue,
        };
        bounds[id.0] = bound.ceil().min(of_type(node));
    }
    bounds
}

fn largest_row_sum(weights: &Constant) -> f64 {
    let length = weights.shaped().count() / weights.shaped().shape[0];
    if weights.element() != Element::I8 {
        return largest(weights) * length as f64;
    }
    let size = |&byte: &u8| u64::from(byte.cast_signed().unsigned_abs());
    let sums = weights.bytes().chunks(length).map(|row| row.iter().map(size).sum::<u64>());
    sums.max().unwrap_or(0) as f64
}
