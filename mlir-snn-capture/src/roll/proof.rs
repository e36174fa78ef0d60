//! Matches every step with the classes, and reads the initial values off the first steps.
//!
//! Constants must be equal bit for bit, so no difference between steps is too small to be seen.

use super::classes::Classes;
use super::likeness::{Likeness, Way};
use super::{Source, source};
use crate::graph::{Constant, Graph, Id, Op};
use crate::refusal::Reason;
use foldhash::{HashMap, HashSet};

#[derive(Default)]
pub struct Proof {
    /// For each class, its node in each step that needs it.
    pub instances: HashMap<Id, Vec<Option<Id>>>,
    /// By a class, the position of an operand and a step: what stands there for want of a past.
    pub initial: HashMap<(Id, usize, usize), Constant>,
}

impl Proof {
    /// `results` has each result's nodes, the last of which stands for its class.
    pub fn of(
        graph: &Graph,
        classes: &Classes,
        results: &[Vec<Id>],
        steps: usize,
    ) -> Result<Self, (Reason, Id)> {
        let (mut proof, mut likeness) = (Self::default(), Likeness::new(graph, Some(&classes.of)));
        let mut pending: Vec<(Id, Id)> = Vec::new();
        for nodes in results {
            pending.extend(nodes.iter().map(|&node| (classes.of[&nodes[nodes.len() - 1]], node)));
        }
        let mut seen = HashSet::default();
        while let Some((class, node)) = pending.pop() {
            let Some(step) = graph[node].step.filter(|_| seen.insert((class, node))) else {
                continue;
            };
            let differs = |culprit: Id| (Reason::StepsDiffer(step), culprit);
            let way = likeness
                .way(class, node, 0)
                .ok_or_else(|| differs(likeness.culprit.unwrap_or(node)))?;
            proof.instances.entry(class).or_insert_with(|| vec![None; steps])[step] = Some(node);

            for (position, &pattern) in graph[class].operands.iter().enumerate() {
                let operand = match way {
                    Way::Direct => Some(graph[node].operands[position]),
                    Way::Swapped => Some(graph[node].operands[1 - position]),
                    Way::Without(side) => (position != side).then_some(node),
                };
                match (source(graph, class, pattern), operand) {
                    (Source::Fixed, _) => {}
                    (_, Some(operand)) if graph[operand].step.is_some() => {
                        pending.push((classes.of[&pattern], operand))
                    }
                    _ => {
                        let initial = match (operand, &graph[class].op) {
                            (Some(operand), _) => graph[operand].op.constant().cloned(),
                            (None, Op::Binary(op)) => op.identity(position).map(Constant::splat),
                            (None, _) => None,
                        };
                        let initial = initial.ok_or_else(|| differs(node))?;
                        if *proof.initial.entry((class, position, step)).or_insert(initial.clone())
                            != initial
                        {
                            return Err(differs(node));
                        }
                    }
                }
            }
        }
        Ok(proof)
    }
}
