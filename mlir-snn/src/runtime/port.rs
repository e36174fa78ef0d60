//! The inputs and outputs of a program.

use crate::network::{Network, NodeId, Op};
use std::ops::RangeInclusive;

/// An input or an output. Its values are `f32`s in real units, whatever the network computes in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port {
    /// The name of its node.
    pub name: String,
    /// The shape of one step's frame.
    pub shape: Vec<usize>,
    /// It carries spikes, not a voltage or a current.
    pub is_spiking: bool,
    /// The only values that it takes, for an input of a fixed-point network that has no scale.
    pub integers: Option<RangeInclusive<i64>>,
    size: usize,
}

impl Port {
    /// The number of values in one frame.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The inputs and the outputs.
    pub(crate) fn all(network: &Network) -> [Vec<Self>; 2] {
        let port = |name: &str, id: NodeId| {
            let node = &network[id];
            let is_whole = matches!(node.op, Op::Input)
                && !node.shaped.element.is_float()
                && node.unit.is_none();
            Self {
                name: name.into(),
                shape: node.shaped.shape.clone(),
                is_spiking: is_spiking(network, id),
                integers: is_whole.then(|| node.shaped.element.signed_range()),
                size: node.shaped.count(),
            }
        };
        let inputs =
            network.inputs().map(|id| port(network[id].name.as_deref().unwrap_or_default(), id));
        [
            inputs.collect(),
            network.outputs.iter().map(|output| port(&output.name, output.source)).collect(),
        ]
    }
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
