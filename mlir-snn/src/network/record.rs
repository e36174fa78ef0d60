//! Replaces a network's outputs with values from inside it.

use super::{Network, Node, NodeId, Op, Output, StateKind};
use itertools::Itertools;
use std::fmt::{self, Display};

/// Which of a node's values to record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Observable {
    /// What it passes on: spikes, for neurons that fire.
    Output,
    /// The membrane voltage at the end of the step.
    Voltage,
    /// The synaptic current at the end of the step.
    Current,
}

/// A value to record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Probe {
    /// The node's name in the NIR file, as `outer.inner` within a nested graph.
    pub node: String,
    /// Which of its values.
    pub observable: Observable,
}

const SUFFIXES: [(&str, Observable); 3] = [
    (":voltage", Observable::Voltage),
    (":current", Observable::Current),
    (":spikes", Observable::Output),
];

impl From<&str> for Probe {
    /// Reads `NODE`, `NODE:spikes`, `NODE:voltage` or `NODE:current`.
    fn from(text: &str) -> Self {
        let split = SUFFIXES
            .iter()
            .find_map(|&(suffix, observable)| Some((text.strip_suffix(suffix)?, observable)));
        let (node, observable) = split.unwrap_or((text, Observable::Output));
        Self { node: node.into(), observable }
    }
}

impl Display for Probe {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let suffix = SUFFIXES[..2].iter().find(|(_, observable)| *observable == self.observable);
        write!(formatter, "{}{}", self.node, suffix.map_or("", |(suffix, _)| suffix))
    }
}

impl Network {
    /// The network with one output for each probe, named after it.
    pub fn recording(&self, probes: &[Probe]) -> Result<Self, String> {
        let mut network = self.clone();
        let mut outputs = Vec::new();
        for probe in probes.iter().unique_by(|probe| probe.to_string()) {
            outputs.push(Output { name: probe.to_string(), source: network.observe(probe)? });
        }
        network.outputs = outputs;
        Ok(network.pruned([]))
    }

    /// The states and the output of each node that has a name, in the order of execution.
    pub fn probes(&self) -> Vec<Probe> {
        let nodes = self.nodes.iter().sorted_by_key(|node| node.late);
        let named = nodes.filter_map(|node| Some((node.name.as_ref()?, &node.op)));
        let probes = named.unique_by(|&(name, _)| name).flat_map(|(name, op)| {
            let states = if let Op::Neuron(neurons) = op { neurons.states() } else { &[] };
            let states = states.iter().map(|kind| match kind {
                StateKind::Current => Observable::Current,
                StateKind::Voltage => Observable::Voltage,
            });
            states
                .chain([Observable::Output])
                .map(|observable| Probe { node: name.clone(), observable })
        });
        probes.collect()
    }

    fn observe(&mut self, Probe { node: name, observable }: &Probe) -> Result<NodeId, String> {
        let named = self.ids().filter(|&id| self[id].name.as_ref() == Some(name));
        let port =
            self.outputs.iter().find(|output| output.name == *name).map(|output| output.source);
        let Some(id) = port.or(named.min_by_key(|&id| self[id].late)) else {
            let nodes = self.nodes.iter().filter_map(|node| node.name.as_ref());
            let names = nodes.chain(self.outputs.iter().map(|output| &output.name)).unique();
            let names = names.take(40).map(|name| format!("'{name}'")).join(", ");
            return Err(format!("there is no node '{name}' to record; the network has {names}"));
        };
        let kind = match observable {
            Observable::Output if self[id].late => return Ok(self.advance(id)),
            Observable::Output => return Ok(id),
            Observable::Voltage => StateKind::Voltage,
            Observable::Current => StateKind::Current,
        };
        match &self[id].op {
            Op::Neuron(neurons) if neurons.states().contains(&kind) => {
                let shaped = self[self[id].inputs[0]].shaped.clone();
                Ok(self.add(Node::new(Op::State(kind), &[id], shaped)))
            }
            _ => Err(format!("node '{name}' has no {} to record", kind.name())),
        }
    }

    /// This step's value of a node that is computed from the step before.
    fn advance(&mut self, target: NodeId) -> NodeId {
        let mut advanced: Vec<NodeId> = Vec::new();
        for id in self.ids().take(target.0 + 1) {
            let node = self[id].clone();
            advanced.push(match node.op {
                Op::Previous { source, .. } => source,
                _ if node.late => {
                    let inputs = node.inputs.iter().map(|input| advanced[input.0]).collect();
                    self.add(Node { inputs, late: false, ..node })
                }
                _ => id,
            });
        }
        advanced[target.0]
    }
}
