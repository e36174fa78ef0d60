//! A network as a dataflow graph: the meaning of a step function, without its buffers.
//!
//! The importer builds one and writes it as IR. Passes that need the whole network read it back.

mod read;
mod record;
mod transition;
mod units;
mod write;

pub use transition::{compile_network, quantize_module, recording};

use crate::dialect::{Dynamics, Window};
use crate::limits;
use enum_map::EnumMap;
use mlir_bridge::{Constant, Shaped};
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub usize);

/// Nodes come after their inputs. Only [`Op::Previous`] may look ahead.
#[derive(Clone, Default)]
pub struct Network {
    pub nodes: Vec<Node>,
    pub outputs: Vec<Output>,
    pub dt: Option<f64>,
    /// The flags that the NIR file was read with.
    pub rule: Option<String>,
    /// It was quantized for whole-number inputs, but nobody said that they are.
    pub assumes_whole_inputs: bool,
}

#[derive(Clone)]
pub struct Output {
    pub name: String,
    pub source: NodeId,
}

/// One value that each step computes.
#[derive(Clone)]
pub struct Node {
    pub op: Op,
    pub inputs: Vec<NodeId>,
    pub shaped: Shaped,
    pub name: Option<String>,
    /// The real value of the integer 1, where it does not follow from the op and its inputs.
    pub unit: Option<f64>,
    /// The value is the named node's of the step before.
    pub late: bool,
}

#[derive(Clone)]
pub enum Op {
    Input,
    Constant(Constant),
    /// The value that `source` had in the step before.
    Previous {
        source: NodeId,
        initial: Option<Constant>,
    },
    /// The input's elements, perhaps with axes merged or split.
    Alias,
    Sum,
    Linear(Synapse),
    Conv(Synapse, Window),
    Pool {
        mean: bool,
        window: Window,
    },
    Rescale(Rescale),
    Convert {
        unit: Option<f64>,
    },
    Scale(Constant, Narrowing),
    Threshold(Constant),
    Delay {
        steps: Constant,
        length: usize,
    },
    Neuron(Box<Neurons>),
    /// A state of the input, which is a layer of neurons, after this step.
    State(StateKind),
}

#[derive(Clone)]
pub struct Synapse {
    pub weights: Constant,
    pub bias: Option<Constant>,
    pub w_scale: Option<i64>,
}

#[derive(Clone, Copy)]
pub struct Rescale {
    pub w_scale: i64,
    pub d_scale: i64,
    pub limit: Option<i64>,
}

/// How a 64-bit product becomes an i32. By default the product is in the output's type.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Narrowing {
    pub shift: Option<i64>,
    pub limit: Option<i64>,
}

#[derive(Clone)]
pub struct Neurons {
    pub dynamics: Dynamics<Constant>,
    pub initial: EnumMap<StateKind, Option<Constant>>,
    /// The real value of 1 in each state, where `d_scale` does not give it.
    pub units: EnumMap<StateKind, Option<f64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, enum_map::Enum)]
pub enum StateKind {
    Current,
    Voltage,
}

impl Op {
    pub fn synapse(&self) -> Option<&Synapse> {
        match self {
            Self::Linear(synapse) | Self::Conv(synapse, _) => Some(synapse),
            _ => None,
        }
    }
}

impl Node {
    pub fn new(op: Op, inputs: &[NodeId], shaped: Shaped) -> Self {
        Self { op, inputs: inputs.to_vec(), shaped, name: None, unit: None, late: false }
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// The nodes that it needs, in this step or the one before.
    pub fn sources(&self) -> impl Iterator<Item = NodeId> {
        let previous = match self.op {
            Op::Previous { source, .. } => Some(source),
            _ => None,
        };
        self.inputs.iter().copied().chain(previous)
    }
}

impl Neurons {
    pub fn at_rest(dynamics: Dynamics<Constant>) -> Self {
        Self { dynamics, initial: EnumMap::default(), units: EnumMap::default() }
    }

    pub fn states(&self) -> &'static [StateKind] {
        &[StateKind::Current, StateKind::Voltage][usize::from(!self.dynamics.has_current)..]
    }
}

impl StateKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::Voltage => "voltage",
        }
    }
}

impl Index<NodeId> for Network {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

impl IndexMut<NodeId> for Network {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.0]
    }
}

impl Network {
    pub fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() - 1)
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId)
    }

    pub fn inputs(&self) -> impl Iterator<Item = NodeId> {
        self.ids().filter(|&id| matches!(self[id].op, Op::Input))
    }

    /// Builds a network node by node. `convert` gets each node with its inputs already renumbered,
    /// adds what it likes, and returns the node that stands for it.
    pub fn rebuild(
        &self,
        mut convert: impl FnMut(&mut Self, NodeId, Node) -> Option<NodeId>,
    ) -> Self {
        let mut rebuilt =
            Self { nodes: Vec::new(), outputs: Vec::new(), rule: self.rule.clone(), ..*self };
        let mut new_ids: Vec<Option<NodeId>> = Vec::new();
        for id in self.ids() {
            let inputs = self[id].inputs.iter().filter_map(|input| new_ids[input.0]).collect();
            new_ids.push(convert(&mut rebuilt, id, Node { inputs, ..self[id].clone() }));
        }
        let new_id = |id: NodeId| new_ids[id.0].expect("a node that is in use was kept");
        for node in &mut rebuilt.nodes {
            if let Op::Previous { source, .. } = &mut node.op {
                *source = new_id(*source);
            }
        }
        let output = |output: &Output| Output { source: new_id(output.source), ..output.clone() };
        rebuilt.outputs = self.outputs.iter().map(output).collect();
        rebuilt
    }

    /// Drops the nodes that neither an output nor a node in `keep` needs. Inputs stay.
    pub fn pruned(&self, keep: impl IntoIterator<Item = NodeId>) -> Self {
        let mut live = vec![false; self.nodes.len()];
        let outputs = self.outputs.iter().map(|output| output.source);
        let mut pending: Vec<_> = outputs.chain(self.inputs()).chain(keep).collect();
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut live[id.0], true) {
                pending.extend(self[id].sources());
            }
        }
        self.rebuild(|new, id, node| live[id.0].then(|| new.add(node)))
    }

    /// This network and another beside it, which takes the same inputs. Its outputs come last.
    pub fn beside(&self, other: &Self) -> Self {
        let (mut both, mut inputs) = (self.clone(), self.inputs());
        let mut next = self.nodes.len()..;
        let ids = other.nodes.iter().filter_map(|node| match node.op {
            Op::Input => inputs.next(),
            _ => next.next().map(NodeId),
        });
        let ids: Vec<_> = ids.collect();
        for mut node in other.nodes.iter().filter(|node| !matches!(node.op, Op::Input)).cloned() {
            node.inputs.iter_mut().for_each(|input| *input = ids[input.0]);
            if let Op::Previous { source, .. } = &mut node.op {
                *source = ids[source.0];
            }
            both.add(node);
        }
        both.outputs.extend(
            other
                .outputs
                .iter()
                .map(|output| Output { source: ids[output.source.0], ..output.clone() }),
        );
        both
    }

    /// Refuses a network that is beyond the [`limits`].
    pub fn check_size(&self) -> Result<(), String> {
        let mut total = 0usize;
        for node in &self.nodes {
            let (elements, copies) = match &node.op {
                Op::Conv(_, window) | Op::Pool { window, .. } => {
                    let padded = window.axes.iter().map(|axis| axis.padded());
                    (
                        padded
                            .fold(window.input_channels, usize::saturating_mul)
                            .max(node.shaped.count()),
                        1,
                    )
                }
                Op::Delay { length, .. } => (node.shaped.count(), *length),
                _ => (node.shaped.count(), 1),
            };
            let name =
                node.name.as_ref().map_or("a buffer".into(), |name| format!("node '{name}'"));
            if elements > limits::SIGNAL_ELEMENTS {
                return Err(format!(
                    "{name} has {elements} elements; the limit is {}",
                    limits::SIGNAL_ELEMENTS
                ));
            }
            total = total.saturating_add(elements.saturating_mul(copies));
            if total > limits::TOTAL_SIGNAL_ELEMENTS {
                let limit = limits::TOTAL_SIGNAL_ELEMENTS;
                return Err(format!(
                    "{name} takes the network's signals and delays past {limit} elements, the limit"
                ));
            }
        }
        Ok(())
    }
}
