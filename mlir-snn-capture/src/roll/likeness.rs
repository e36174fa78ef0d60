//! Whether a node does in its step what another does in a later one.

use super::{Source, source};
use crate::graph::{Graph, Id, Op};
use foldhash::HashMap;

/// How a node follows its pattern.
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    /// Operand for operand.
    Direct,
    /// With its two operands swapped, as in the `0 + x` that Python turns into `x + 0`.
    Swapped,
    /// The pattern's operand on this side lies before the first step, and the op is left out: a
    /// running total starts as its first term.
    Without(usize),
}

pub struct Likeness<'g> {
    graph: &'g Graph,
    /// The node that stands for each operand of a pattern, where that is not the operand itself.
    classes: Option<&'g HashMap<Id, Id>>,
    known: HashMap<(Id, Id, usize), Option<Way>>,
    /// The first node that failed to follow its pattern, which is the one nearest to the cause.
    pub culprit: Option<Id>,
}

impl<'g> Likeness<'g> {
    pub fn new(graph: &'g Graph, classes: Option<&'g HashMap<Id, Id>>) -> Self {
        Self { graph, classes, known: HashMap::default(), culprit: None }
    }

    /// Compares all that the two are computed from within their steps, and goes on through as many
    /// as `hops` operands from earlier steps.
    pub fn way(&mut self, pattern: Id, node: Id, hops: usize) -> Option<Way> {
        if let Some(&way) = self.known.get(&(pattern, node, hops)) {
            return way;
        }
        let earlier_culprit = self.culprit;
        let way = self.find_way(pattern, node, hops);
        self.culprit = if way.is_some() { earlier_culprit } else { self.culprit.or(Some(node)) };
        self.known.insert((pattern, node, hops), way);
        way
    }

    fn find_way(&mut self, pattern: Id, node: Id, hops: usize) -> Option<Way> {
        let graph = self.graph;
        let (wanted, found) = (&graph[pattern], &graph[node]);
        let step = found.step.filter(|_| wanted.count() == found.count())?;
        let binary = if let Op::Binary(op) = wanted.op { Some(op) } else { None };
        if wanted.op == found.op && wanted.operands.len() == found.operands.len() {
            let mut follows = |operands: &mut dyn Iterator<Item = &Id>| {
                let mut pairs = wanted.operands.iter().zip(operands);
                pairs.all(|(&ours, &theirs)| {
                    self.operand_follows((pattern, ours), (step, theirs), hops)
                })
            };
            if follows(&mut found.operands.iter()) {
                return Some(Way::Direct);
            }
            if binary.is_some_and(|op| op.commutes()) && follows(&mut found.operands.iter().rev()) {
                return Some(Way::Swapped);
            }
        }
        let op = binary?;
        let is_left_out = |&side: &usize| {
            let is_missing = matches!(source(graph, pattern, wanted.operands[side]), Source::Past(lag) if lag > step);
            is_missing
                && op.identity(side).is_some()
                && self.operand_follows((pattern, wanted.operands[1 - side]), (step, node), hops)
        };
        (0..2).find(is_left_out).map(Way::Without)
    }

    fn operand_follows(
        &mut self,
        (user, pattern): (Id, Id),
        (step, node): (usize, Id),
        hops: usize,
    ) -> bool {
        let found = &self.graph[node];
        match source(self.graph, user, pattern) {
            Source::Fixed => pattern == node,
            Source::Now => {
                let pattern = self.classes.map_or(pattern, |classes| classes[&pattern]);
                found.step == Some(step) && self.way(pattern, node, hops).is_some()
            }
            Source::Past(lag) if lag > step => found.op.constant().is_some(),
            Source::Past(lag) => {
                found.step == Some(step - lag)
                    && (hops == 0 || self.way(pattern, node, hops - 1).is_some())
            }
        }
    }
}
