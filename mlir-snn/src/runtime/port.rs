//! The inputs and outputs of a program.

use crate::network::{Network, NodeId, Op};
use std::ops::RangeInclusive;

/// An input or an output. Its values are `f32`s in real units, whatever the network computes in.
#[derive(Clone, Debug, PartialEq)]
pub struct Port {
    /// The name of its node.
    pub name: String,
    /// The shape of one step's frame.
    pub shape: Vec<usize>,
    /// It carries spikes, not a voltage or a current.
    pub is_spiking: bool,
    /// The values that it can take, if it is an input of a fixed-point network.
    pub grid: Option<Grid>,
    size: usize,
}

/// The values of a fixed-point input. Compiled code saturates beyond them.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// The least and the greatest.
    pub range: RangeInclusive<f32>,
    /// It has no scale, so it was made for whole numbers only.
    pub is_whole: bool,
}

impl Grid {
    /// Whether the input was made for this value.
    pub fn holds(&self, value: f32) -> bool {
        self.range.contains(&value) && (!self.is_whole || value == value as i32 as f32)
    }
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
            let grid =
                (matches!(node.op, Op::Input) && !node.shaped.element.is_float()).then(|| {
                    let (least, greatest) = node.shaped.element.signed_range().into_inner();
                    let real = |integer: i64| (integer as f64 * node.unit.unwrap_or(1.0)) as f32;
                    Grid { range: real(least)..=real(greatest), is_whole: node.unit.is_none() }
                });
            Self {
                name: name.into(),
                shape: node.shaped.shape.clone(),
                is_spiking: is_spiking(network, id),
                grid,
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
