//! All steps of one sample, unrolled.
//!
//! - Equal ops on equal operands are one node. So samples that are treated alike share all their
//!   nodes, and what a function computes twice is there once.
//! - A node is in the latest step among its operands: as early as it can be computed.

mod constant;
mod op;

pub use constant::Constant;
pub use op::{Binary, Op, Pool, Reduction, Slide, Unary, Window};

use crate::strides::{self, Stride};
use foldhash::HashMap;
use std::hash::BuildHasher;
use std::ops::Index;

/// The index of a node.
pub type Id = usize;

#[derive(Clone)]
pub struct Node {
    pub op: Op,
    pub operands: Vec<Id>,
    /// The shape that it had in PyTorch, without samples and steps. Ops see only its count.
    pub shape: Vec<usize>,
    /// The index of the site that first computed it.
    pub site: usize,
    /// `None` for what is the same at every step.
    pub step: Option<usize>,
    pub depends_on_input: bool,
}

impl Node {
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// The site that new nodes get.
    pub site: usize,
    known: HashMap<(Op, Vec<Id>, usize), Id>,
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl Graph {
    /// The node for this op. It is a constant if the op can be folded.
    pub fn add(&mut self, op: Op, operands: &[Id], shape: &[usize]) -> Id {
        let count = shape.iter().product();
        let key = (op, operands.to_vec(), count);
        if let Some(&id) = self.known.get(&key) {
            return id;
        }
        let constant = |&id: &Id| Some((self[id].op.constant()?, self[id].count()));
        let constants: Option<Vec<_>> = operands.iter().map(constant).collect();
        let id = match constants.and_then(|constants| key.0.fold(&constants, count)) {
            Some(folded) => self.constant(folded, shape),
            None => {
                let step = operands.iter().filter_map(|&id| self[id].step).max();
                self.add_at(step, key.0.clone(), operands, shape)
            }
        };
        self.known.insert(key, id);
        id
    }

    /// A new node in a step of its own choosing.
    pub fn add_at(&mut self, step: Option<usize>, op: Op, operands: &[Id], shape: &[usize]) -> Id {
        let depends_on_input =
            op == Op::Input || operands.iter().any(|&id| self[id].depends_on_input);
        let (operands, shape) = (operands.to_vec(), shape.to_vec());
        self.nodes.push(Node { op, operands, shape, site: self.site, step, depends_on_input });
        self.nodes.len() - 1
    }

    pub fn constant(&mut self, constant: Constant, shape: &[usize]) -> Id {
        self.add(Op::Constant(constant), &[], shape)
    }

    pub fn strided(&mut self, source: Id, offset: usize, axes: &[Stride], shape: &[usize]) -> Id {
        let axes = strides::merged(axes);
        if strides::count(&axes) == self[source].count() && matches!(axes[..], [] | [(_, 1)]) {
            return source;
        }
        self.add(Op::Strided { offset, axes }, &[source], shape)
    }

    pub fn gather(&mut self, source: Id, indices: Vec<u32>, shape: &[usize]) -> Id {
        if indices.iter().copied().eq(0..self[source].count() as u32) {
            return source;
        }
        self.add(Op::Gather(indices.into()), &[source], shape)
    }

    /// The parts, one after the other.
    pub fn join(&mut self, parts: &[Id]) -> Id {
        if let [only] = parts {
            return *only;
        }
        let count = parts.iter().map(|&part| self[part].count()).sum();
        self.add(Op::Concat { rows: 1 }, parts, &[count])
    }

    /// Goes back to a copy of the nodes as they were.
    pub fn rewind(&mut self, nodes: Vec<Node>) {
        self.known.retain(|_, id| *id < nodes.len());
        self.nodes = nodes;
    }

    /// For each node, whether one of the roots needs it.
    pub fn needed_by(&self, roots: impl IntoIterator<Item = Id>) -> Vec<bool> {
        let mut is_needed = vec![false; self.nodes.len()];
        let mut pending: Vec<_> = roots.into_iter().collect();
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_needed[id], true) {
                pending.extend(&self[id].operands);
            }
        }
        is_needed
    }

    /// For each node, a hash of all that it is computed from, which is the same in any graph.
    /// Operands must come before their users.
    pub fn fingerprints(&self) -> Vec<u64> {
        let mut prints: Vec<u64> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let operands: Vec<_> = node.operands.iter().map(|&id| prints[id]).collect();
            let hasher = foldhash::quality::FixedState::default();
            prints.push(hasher.hash_one((&node.op, operands, node.count(), node.step)));
        }
        prints
    }
}
