//! Guesses which nodes do the same job in different steps.

use super::likeness::{Likeness, Way};
use super::{MOST_OPS, Source, source};
use crate::graph::{Graph, Id};
use crate::refusal::Reason;
use foldhash::HashMap;
use itertools::Itertools;
use std::collections::BinaryHeap;

/// Two states that look alike within a step, such as currents with different decays, are told apart
/// by their pasts. We look back through this many.
pub const HOPS: usize = 3;

/// The last step lacks the ops that only prepare the next, and has those that finish the result. So
/// there may be more classes than any step has nodes: this share more, and a few.
const SPARE_CLASSES: (f64, usize) = (0.5, 8);

/// Each class goes by its latest node.
#[derive(Default)]
pub struct Classes {
    /// Each comes after those that it uses within a step.
    pub all: Vec<Id>,
    /// The class of each class's own node and of its operands, but for constants.
    pub of: HashMap<Id, Id>,
}

struct Search<'g> {
    graph: &'g Graph,
    likeness: Likeness<'g>,
    classes: Classes,
    /// Operands from earlier steps that have no class yet, the latest first.
    pending: BinaryHeap<(Option<usize>, std::cmp::Reverse<usize>, Id)>,
    /// The number of operands that have been pending, which keeps them in order within a step.
    queued: usize,
}

impl Classes {
    /// `last` has the results of the last step, and `results` those of all steps.
    pub fn guess(graph: &Graph, last: &[Id], results: &[Id]) -> Result<Self, (Reason, Id)> {
        let is_needed = graph.needed_by(results.iter().copied());
        let needed = graph
            .nodes
            .iter()
            .zip(is_needed)
            .filter(|(node, is_needed)| *is_needed && node.op.constant().is_none());
        let mut counts = needed.counts_by(|(node, _)| node.step);
        let fixed = counts.remove(&None).unwrap_or(0);
        let largest = counts.into_values().max().unwrap_or(0);
        if fixed + largest > MOST_OPS {
            let why = format!(
                "it does not repeat one step, and has more than {MOST_OPS} ops. Use the same ops at every step"
            );
            return Err((Reason::Compile(why), last[0]));
        }
        let most = fixed + largest + (largest as f64 * SPARE_CLASSES.0) as usize + SPARE_CLASSES.1;

        let likeness = Likeness::new(graph, None);
        let mut search = Search {
            graph,
            likeness,
            classes: Self::default(),
            pending: BinaryHeap::new(),
            queued: 0,
        };
        last.iter().for_each(|&node| search.classify(node));
        while let Some((step, _, node)) = search.pending.pop() {
            search.classify(node);
            if search.classes.all.len() > most {
                return Err((Reason::StepsDiffer(step.unwrap_or(0)), search.odd_one()));
            }
        }
        Ok(search.classes)
    }
}

impl Search<'_> {
    fn classify(&mut self, node: Id) {
        let graph = self.graph;
        if self.classes.of.contains_key(&node) || graph[node].op.constant().is_some() {
            return;
        }
        if let Some(class) = self.find(node) {
            self.classes.of.insert(node, class);
            return;
        }
        for &operand in &graph[node].operands {
            if let Source::Past(_) = source(graph, node, operand) {
                self.queued += 1;
                self.pending.push((graph[operand].step, std::cmp::Reverse(self.queued), operand));
            } else {
                self.classify(operand);
            }
        }
        self.classes.all.push(node);
        self.classes.of.insert(node, node);
    }

    /// A class from a later step that the node follows. One whose op it has is the better.
    fn find(&mut self, node: Id) -> Option<Id> {
        let (graph, mut looser) = (self.graph, None);
        let step = Some(graph[node].step?);
        for &class in self.classes.all.iter().filter(|&&class| graph[class].step > step) {
            if graph[class].op == graph[node].op || step < graph[class].step.min(Some(HOPS)) {
                match self.likeness.way(class, node, HOPS) {
                    Some(Way::Without(_)) => looser = looser.or(Some(class)),
                    Some(_) => return Some(class),
                    None => {}
                }
            }
        }
        looser
    }

    /// Where steps have kept making classes: the first op that two of them do with other constants,
    /// or else the latest class.
    fn odd_one(&self) -> Id {
        let Self { graph, classes, .. } = self;
        let constants = |&class: &Id| {
            let operands = graph[class].operands.iter().copied();
            operands.filter(|&operand| graph[operand].op.constant().is_some()).collect_vec()
        };
        let varies = |(a, b): &(&Id, &Id)| {
            let [one, other] = [&graph[**a], &graph[**b]];
            one.site == other.site
                && one.step != other.step
                && one.op == other.op
                && constants(a) != constants(b)
        };
        let latest = classes.all.last().copied().unwrap_or_default();
        classes.all.iter().tuple_combinations().find(varies).map_or(latest, |(_, &class)| class)
    }
}
