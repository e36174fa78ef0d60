//! Decides each signal's layout, which nodes fuse into one stage, and the order of the stages.

use super::layout::Layout;
use super::prepare::{simplified, takes_events, with_layouts};
use super::{Machine, Tuning};
use crate::dialect::Fire;
use crate::network::{Network, Node, NodeId, Op};
use mlir_bridge::Element;
use petgraph::graph::{DiGraph, NodeIndex};

/// Nodes fuse no deeper than this, which bounds the emitter's recursion.
const FUSION_DEPTH: usize = 8;

/// In a batch, larger weights are applied to many frames while they are in cache.
const BLOCKED_FROM_BYTES: usize = 32 << 10;

/// In a stream, more byte weights than this gain more from 16-bit sums than from fusion.
const NARROW_FROM_BYTES: usize = 128 << 10;

/// A phase with more stages than this is cut into parts, each a function.
pub const STAGES_IN_A_FUNCTION: usize = 12;

/// With more weights than this, a layer is bound by the cache's speed, and longer rows help that.
const WIDE_FROM_BYTES: usize = 256 << 10;

pub struct Plan {
    pub network: Network,
    pub machine: Machine,
    pub tuning: Tuning,
    pub phases: Vec<Phase>,
    signals: Vec<Signal>,
}

/// A part of the step that is finished for all of a call's frames before the next part begins.
pub enum Phase {
    /// These stages, frame after frame.
    Frames(Vec<NodeId>),
    /// One dense synapse, a block of weights at a time.
    Blocked(NodeId),
}

/// How one node's value is made and passed on.
#[derive(Clone)]
pub struct Signal {
    pub layout: Layout,
    /// Its elements are all 0 or 1.
    pub binary: bool,
    /// It is computed in the stage of its only user, and never stored.
    pub fused: bool,
    /// The index of the phase that computes it.
    pub phase: usize,
    /// The index, within that phase, of the function that computes it.
    pub part: usize,
    /// A `State` reads these neurons, so they must be done in their own turn.
    is_observed: bool,
    pub users: Vec<NodeId>,
    /// The outputs that it is written to.
    pub outputs: Vec<usize>,
    /// The `Previous` nodes whose state it is written to.
    pub carries: Vec<NodeId>,
}

impl std::ops::Index<NodeId> for Plan {
    type Output = Signal;

    fn index(&self, id: NodeId) -> &Signal {
        &self.signals[id.0]
    }
}

impl Plan {
    pub fn new(network: &Network, machine: Machine, tuning: Tuning) -> Self {
        let (network, layouts) = with_layouts(&simplified(network, machine), machine.lanes);
        let signal = |(id, layout)| Signal {
            layout,
            binary: is_binary(&network, id),
            fused: false,
            phase: 0,
            part: 0,
            is_observed: false,
            users: Vec::new(),
            outputs: Vec::new(),
            carries: Vec::new(),
        };
        let mut signals: Vec<_> = network.ids().zip(layouts).map(signal).collect();
        for id in network.ids() {
            match network[id].op {
                Op::Previous { source, .. } => signals[source.0].carries.push(id),
                Op::State(_) => signals[network[id].inputs[0].0].is_observed = true,
                _ => network[id].inputs.iter().for_each(|input| signals[input.0].users.push(id)),
            }
        }
        for (index, output) in network.outputs.iter().enumerate() {
            signals[output.source.0].outputs.push(index);
        }
        let mut plan = Self { network, machine, tuning, phases: Vec::new(), signals };
        plan.schedule();
        plan
    }

    /// Whether the node works from its input's events.
    pub fn is_synapse(&self, id: NodeId) -> bool {
        takes_events(&self.network[id].op)
    }

    /// The vectors in each panel of a dense synapse. The last panel may have fewer.
    pub fn panel(&self, id: NodeId) -> usize {
        let Machine { panel, wide_panel, .. } = self.machine;
        // The synapses of one stage share its tiles.
        let mut root = id;
        while self[root].fused {
            root = self[root].users[0];
        }
        let weights =
            self.members(root).into_iter().filter_map(|member| self.network[member].op.synapse());
        let is_large =
            weights.into_iter().any(|synapse| synapse.weights.bytes().len() > WIDE_FROM_BYTES);
        let (most, unit) = match self.is_blocked(id) {
            true if self.has_narrow_sums(id) => (wide_panel, 2),
            false if is_large => (wide_panel, 1),
            _ => (panel, 1),
        };
        let registers = self[id].layout.vectors().div_ceil(unit);
        registers.div_ceil(registers.div_ceil(most)) * unit
    }

    /// Whether a blocked synapse may take its sums in 16 bits at first.
    pub fn has_narrow_sums(&self, id: NodeId) -> bool {
        let Node { op, inputs, .. } = &self.network[id];
        self.machine.lanes > 1
            && self.network[inputs[0]].shaped.element == Element::I8
            && op.synapse().is_some_and(|synapse| synapse.weights.element() == Element::I8)
    }

    /// Whether each phase should be a function.
    pub fn is_deep(&self) -> bool {
        self.phases.len() > 3
    }

    pub fn is_blocked(&self, id: NodeId) -> bool {
        matches!(self.phases[self[id].phase], Phase::Blocked(blocked) if blocked == id)
    }

    /// The nodes that a stage computes: its root, and those fused into it.
    pub fn members(&self, root: NodeId) -> Vec<NodeId> {
        let fused = self.network[root].inputs.iter().filter(|&&input| self[input].fused);
        fused.flat_map(|&input| self.members(input)).chain([root]).collect()
    }

    fn schedule(&mut self) {
        let groups = self.groups();
        let mut group_of = vec![0; self.signals.len()];
        for (index, group) in groups.iter().enumerate() {
            group.iter().for_each(|id| group_of[id.0] = index);
        }
        let blocked: Vec<_> =
            self.network.ids().map(|id| self.should_block(id, &group_of)).collect();

        let mut depths = vec![0; self.signals.len()];
        for id in self.network.ids() {
            let fused = self.network[id].inputs.iter().filter(|&&input| self[input].fused);
            depths[id.0] = 1 + fused.map(|input| depths[input.0]).max().unwrap_or(0);
            self.signals[id.0].fused =
                !blocked[id.0] && depths[id.0] < FUSION_DEPTH && self.can_fuse(id);
        }

        for id in groups.into_iter().flatten() {
            match self.phases.last_mut() {
                _ if self.signals[id.0].fused => continue,
                _ if blocked[id.0] => self.phases.push(Phase::Blocked(id)),
                Some(Phase::Frames(stages)) => stages.push(id),
                _ => self.phases.push(Phase::Frames(vec![id])),
            }
            let part = match self.phases.last() {
                Some(Phase::Frames(stages)) => (stages.len() - 1) / STAGES_IN_A_FUNCTION,
                _ => 0,
            };
            for member in self.members(id) {
                (self.signals[member.0].phase, self.signals[member.0].part) =
                    (self.phases.len() - 1, part);
            }
        }
    }

    /// The nodes in an order of execution, grouped where they must go through the frames together:
    /// a cycle, a state with what is written to it, and neurons with the readers of their states.
    fn groups(&self) -> Vec<Vec<NodeId>> {
        let mut graph = DiGraph::<(), ()>::new();
        let nodes: Vec<NodeIndex> = self.network.ids().map(|_| graph.add_node(())).collect();
        for id in self.network.ids() {
            for source in self.network[id].sources() {
                graph.add_edge(nodes[source.0], nodes[id.0], ());
                if matches!(self.network[id].op, Op::Previous { .. } | Op::State(_)) {
                    graph.add_edge(nodes[id.0], nodes[source.0], ());
                }
            }
        }
        let in_order = |group: Vec<NodeIndex>| {
            let mut group: Vec<_> = group.into_iter().map(|node| NodeId(node.index())).collect();
            group.sort();
            group
        };
        petgraph::algo::kosaraju_scc(&graph).into_iter().rev().map(in_order).collect()
    }

    fn should_block(&self, id: NodeId, group_of: &[usize]) -> bool {
        let Node { op: Op::Linear(synapse), inputs, .. } = &self.network[id] else { return false };
        let least = match self.tuning {
            Tuning::Batch => BLOCKED_FROM_BYTES,
            Tuning::Stream if self.has_narrow_sums(id) => NARROW_FROM_BYTES,
            Tuning::Stream => return false,
        };
        synapse.weights.bytes().len() > least && group_of[inputs[0].0] != group_of[id.0]
    }

    fn can_fuse(&self, id: NodeId) -> bool {
        let is_stored = matches!(
            self.network[id].op,
            Op::Input | Op::Constant(_) | Op::Previous { .. } | Op::State(_) | Op::Delay { .. }
        ) || self[id].is_observed;
        // Without vectors, a panel's worth of unrolled neurons would only spill and fill the flash.
        let is_apart = self.machine.lanes == 1 && matches!(self.network[id].op, Op::Linear(_));
        !is_stored
            && !is_apart
            && self.has_one_elementwise_user(id)
            && self[self[id].users[0]].layout == self[id].layout
    }

    fn has_one_elementwise_user(&self, id: NodeId) -> bool {
        let Signal { users, outputs, carries, .. } = &self[id];
        matches!(users[..], [user] if !self.is_synapse(user))
            && outputs.is_empty()
            && carries.is_empty()
    }
}

fn is_binary(network: &Network, mut id: NodeId) -> bool {
    // States may feed each other in a ring, so the walk is bounded.
    for _ in 0..FUSION_DEPTH {
        id = match &network[id].op {
            Op::Neuron(neurons) => {
                return neurons.dynamics.firing.is_some_and(|firing| firing.fire != Fire::Count);
            }
            Op::Threshold(_) => return true,
            Op::Alias | Op::Delay { .. } => network[id].inputs[0],
            Op::Previous { source, initial: None } => *source,
            _ => return false,
        };
    }
    false
}
