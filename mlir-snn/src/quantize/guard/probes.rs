//! Finds where a fixed-point network rounds and saturates, and adds the outputs that show it.
//!
//! It goes by the ops alone, so it works on stored IR too.

use super::twin;
use super::verdict::{Layer, Layout, Pair, Site};
use crate::dialect::{Fire, Parameter, fraction};
use crate::network::{Network, Neurons, Node, NodeId, Op, Output, StateKind};
use crate::quantize::neurons::greatest;
use crate::quantize::resolution::Rounding;
use itertools::Itertools;
use mlir_bridge::{Element, Shaped};
use std::collections::HashSet;

/// The integers by which rounding may part a value from its twin's in one step.
const ROUNDING: f64 = 4.0;

/// Voltages that are outputs get their unit from the inputs' range. They are too coarse for data
/// that stays within this many of an `i16`'s steps.
const LEAST_STEPS: f64 = 8.0;

/// A value that can saturate.
pub struct Limited {
    /// The op that limits it.
    pub op: NodeId,
    pub value: NodeId,
    /// It is a count of spikes, and so is never negative.
    pub is_count: bool,
    /// The magnitude from which it may have been at its limit during the step.
    pub level: f64,
    limit: f64,
    what: &'static str,
}

/// The name of each input and, if it has a scale, how it is rounded.
pub fn roundings(network: &Network) -> Vec<(String, Option<Rounding>)> {
    let units = network.units();
    let gives_voltages = network.outputs.iter().any(|output| !is_spiking(network, output.source));
    let origin = |mut id: NodeId| {
        while matches!(network[id].op, Op::Alias | Op::Delay { .. } | Op::Rescale(_)) {
            id = network[id].inputs[0];
        }
        id
    };
    let rounding = |input: NodeId| {
        let node = &network[input];
        let port_step = node.unit.filter(|_| !node.shaped.element.is_float())?;
        let synapses = network.nodes.iter().filter(|node| node.op.synapse().is_some());
        let taken = synapses.map(|synapse| synapse.inputs[0]).filter(|&id| origin(id) == input);
        let step = taken.map(|id| units[id.0]).fold(port_step, f64::max);
        let needs_reach = gives_voltages && node.shaped.element == Element::I16;
        let least_reach = if needs_reach { LEAST_STEPS * port_step } else { 0.0 };
        Some(Rounding { port_step, step, least_reach })
    };
    network
        .inputs()
        .map(|id| (network[id].name.clone().unwrap_or_default(), rounding(id)))
        .collect()
}

/// The network beside its twin, with the outputs that a verdict needs, as integers.
pub fn beside_twin(fixed: &Network) -> (Network, Layout) {
    let mut network = fixed.clone();
    let limited = limited_values(&mut network);
    let units = network.units();
    let twins = twin::add(&mut network);
    network.outputs.clear();

    let mut layout = Layout::default();
    for Limited { op, value, what, limit, level, .. } in &limited {
        let limit = (limit * units[value.0]) as f32;
        layout.sites.push(Site {
            value: record(&mut network, *value),
            level: *level as f32,
            description: format!("the {what} of {} saturates at {limit}", owner(fixed, *op)),
        });
    }
    let pair = |network: &mut Network, id: NodeId, twin: NodeId| Pair {
        tolerance: tolerance(network, id) as f32,
        fixed: record(network, id),
        twin: record(network, twin),
    };
    let outputs = || fixed.outputs.iter().map(|output| output.source);
    for id in fixed.ids().filter(|&id| fires(fixed, id)).chain(outputs()).unique() {
        let [direct, indirect] = upstream(fixed, id)
            .map(|ops| limited.iter().positions(|limited| ops.contains(&limited.op)).collect_vec());
        if direct.is_empty() && indirect.is_empty() {
            continue;
        }
        let kinds = if let Op::Neuron(neurons) = &fixed[id].op { neurons.states() } else { &[] };
        let states = kinds.iter().map(|&kind| {
            let [state, twin] = [id, twins[id.0]].map(|id| state(&mut network, id, kind));
            pair(&mut network, state, twin)
        });
        let states = states.collect();
        let output = pair(&mut network, id, twins[id.0]);
        layout.layers.push(Layer { output, states, direct, indirect });
    }
    layout.outputs = outputs().map(|id| pair(&mut network, id, twins[id.0])).collect();
    (network, layout)
}

/// Adds an output with the node's elements as they are, and returns its index.
fn record(network: &mut Network, id: NodeId) -> usize {
    let shaped = Shaped::new(Element::F32, &network[id].shaped.shape);
    let source = network.add(Node::new(Op::Convert { unit: None }, &[id], shaped));
    network.outputs.push(Output { name: String::new(), source });
    network.outputs.len() - 1
}

fn state(network: &mut Network, neurons: NodeId, kind: StateKind) -> NodeId {
    let shaped = network[network[neurons].inputs[0]].shaped.clone();
    network.add(Node::new(Op::State(kind), &[neurons], shaped))
}

/// Every value that can saturate. States get a node that reads them.
pub fn limited_values(network: &mut Network) -> Vec<Limited> {
    let mut found = Vec::new();
    for op in network.ids() {
        let Node { op: kind, shaped, .. } = network[op].clone();
        if shaped.element.is_float() {
            continue;
        }
        let most = *shaped.element.signed_range().end();
        let limit = match &kind {
            Op::Rescale(rescale) => {
                let shift = (rescale.d_scale - rescale.w_scale).max(0);
                rescale.limit.map(|limit| limit >> shift << shift)
            }
            Op::Scale(_, narrowing) => narrowing.limit,
            Op::Neuron(neurons) => {
                found.extend(limited_in_neurons(network, op, neurons, most as f64));
                None
            }
            _ => None,
        };
        let limit = limit.map(|limit| limit as f64);
        found.extend(limit.map(|limit| Limited {
            op,
            value: op,
            is_count: false,
            what: "signal",
            limit,
            level: limit,
        }));
    }
    found
}

/// A voltage is read after its reset, which hides how high it was. One spike takes at most two
/// thresholds off it. Where spikes are counted, either the count or the voltage is still large.
fn limited_in_neurons(
    network: &mut Network,
    op: NodeId,
    neurons: &Neurons,
    most_spikes: f64,
) -> Vec<Limited> {
    let dynamics = &neurons.dynamics;
    let threshold = greatest(dynamics, Parameter::Threshold);
    let limit = dynamics.limit.map(|limit| limit as f64);
    let counts = dynamics.firing.is_some_and(|firing| firing.fire == Fire::Count);
    let mut found = Vec::new();
    for (&kind, limit) in neurons.states().iter().cartesian_product(limit) {
        let level = match kind {
            StateKind::Current => limit,
            StateKind::Voltage if counts => (limit / 2.0).floor(),
            StateKind::Voltage => (limit - 2.0 * threshold).max(1.0),
        };
        found.push(Limited {
            op,
            value: state(network, op, kind),
            is_count: false,
            what: kind.name(),
            limit,
            level,
        });
    }
    if counts {
        let at_limit = limit.map_or(most_spikes, |limit| (limit / threshold).min(most_spikes));
        let level = (at_limit / 2.0).floor().max(1.0);
        found.push(Limited {
            op,
            value: op,
            is_count: true,
            what: "spike count",
            limit: at_limit.floor(),
            level,
        });
    }
    found
}

fn fires(network: &Network, id: NodeId) -> bool {
    match &network[id].op {
        Op::Neuron(neurons) => neurons.dynamics.firing.is_some(),
        op => matches!(op, Op::Threshold(_)),
    }
}

/// The ops between a node and the spikes before it: those whose elements each reach the same
/// element of it in the same step, and then the others.
fn upstream(network: &Network, start: NodeId) -> [HashSet<NodeId>; 2] {
    let mut found = [HashSet::new(), HashSet::new()];
    let mut pending = vec![(start, false)];
    while let Some((id, is_indirect)) = pending.pop() {
        if !found[usize::from(is_indirect)].insert(id) {
            continue;
        }
        let op = &network[id].op;
        let keeps_elements = match op {
            Op::Neuron(_) | Op::Threshold(_) => id == start,
            Op::Rescale(_) | Op::Scale(..) | Op::Sum | Op::Alias | Op::Convert { .. } => true,
            _ => false,
        };
        let is_analog = |&source: &NodeId| matches!(op, Op::State(_)) || !fires(network, source);
        let sources = network[id].sources().filter(is_analog);
        pending.extend(sources.map(|source| (source, is_indirect || !keeps_elements)));
    }
    found
}

/// How far rounding alone can part a node from its twin. A state piles up each step's error.
fn tolerance(network: &Network, id: NodeId) -> f64 {
    let node = &network[id];
    match &node.op {
        _ if fires(network, id) || node.shaped.element != Element::I32 => 0.0,
        Op::State(_) | Op::Neuron(_) => {
            let owner = if matches!(node.op, Op::State(_)) { node.inputs[0] } else { id };
            let Op::Neuron(neurons) = &network[owner].op else { return ROUNDING };
            let memory = |decay| {
                let decay = greatest(&neurons.dynamics, decay) * fraction(neurons.dynamics.d_scale);
                if decay < 1.0 { 1.0 / (1.0 - decay) } else { 1.0 }
            };
            ROUNDING * memory(Parameter::Decay) * memory(Parameter::CurDecay)
        }
        _ => ROUNDING,
    }
}

/// The node that an op belongs to. Of the ops that one node became, the last has its name.
fn owner(network: &Network, mut id: NodeId) -> String {
    for _ in network.ids() {
        if let Some(name) = &network[id].name {
            return format!("node '{name}'");
        }
        let uses = |&user: &NodeId| network[user].sources().contains(&id);
        let Some(user) = network.ids().find(uses) else { break };
        id = user;
    }
    "an unnamed node".into()
}

fn is_spiking(network: &Network, mut id: NodeId) -> bool {
    loop {
        match &network[id].op {
            Op::Neuron(neurons) => return neurons.dynamics.firing.is_some(),
            Op::Input | Op::Threshold(_) => return true,
            Op::Alias | Op::Delay { .. } | Op::Pool { .. } | Op::Convert { .. } => {
                id = network[id].inputs[0]
            }
            _ => return false,
        }
    }
}
