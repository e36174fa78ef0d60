//! Replaces a network's outputs with values from inside it.

use super::{Network, Node, NodeId, Op, Output, StateKind};
use crate::transform::{Observable, Probe};
use itertools::Itertools;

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
