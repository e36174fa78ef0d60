//! Names the classes after the modules whose outputs and attributes they are.

use super::classes::{Classes, HOPS};
use super::likeness::{Likeness, Way};
use super::proof::Proof;
use crate::graph::Id;
use crate::trace::{Recording, Tag};
use itertools::Itertools;

/// What people call the states that `Probe` has a word for.
const USUAL_NAMES: [(&str, &[&str]); 2] = [
    ("voltage", &["v", "u", "mem", "v_mem", "vmem", "membrane", "potential", "membrane_potential"]),
    ("current", &["i", "syn", "i_syn", "isyn"]),
];

/// Calls `name` with a class, a name for it, and whether that is its name as a state. The better
/// names come first.
pub fn give(
    recording: &Recording,
    classes: &Classes,
    proof: &Proof,
    steps: usize,
    mut name: impl FnMut(Id, String, bool),
) {
    let Recording { graph, tags, sites, .. } = recording;
    let mut likeness = Likeness::new(graph, None);
    let latest =
        |tag: &Tag| tag.cells.last().copied().filter(|_| [1, steps].contains(&tag.cells.len()));
    let tags = tags.iter().filter_map(|tag| Some((tag, latest(tag)?)));
    // A container has its last layer's output, and a dropout that of the layer before it.
    let rank = |&(tag, node): &(&Tag, Id)| {
        let is_maker = sites[graph[node].site].module.as_ref() == Some(&tag.module);
        let is_usual = USUAL_NAMES
            .iter()
            .any(|(_, all)| tag.attribute.as_deref().is_some_and(|own| all.contains(&own)));
        (!is_maker, !is_usual, std::cmp::Reverse(tag.module.len()))
    };
    for (Tag { module, attribute, .. }, node) in tags.sorted_by_key(rank) {
        let step = graph[node].step;
        // An output that does not need its own step's input is computed earlier than PyTorch gives it.
        if attribute.is_none() && step.is_some_and(|step| step + 1 < steps) {
            continue;
        }
        let is_its_class = |&class: &Id| {
            let instance = step.and_then(|step| proof.instances.get(&class)?[step]);
            let is_earlier =
                instance.is_none() && graph[class].step.is_some_and(|own| Some(own) < step);
            class == node
                || instance == Some(node)
                || (is_earlier && likeness.way(node, class, HOPS) == Some(Way::Direct))
        };
        let Some(class) = classes.all.iter().copied().find(is_its_class) else { continue };
        let usual = |own| {
            USUAL_NAMES.iter().find(|(_, all)| all.contains(&own)).map_or(own, |usual| usual.0)
        };
        // The outermost module has no name.
        match (module.is_empty(), attribute.as_deref().map(usual)) {
            (true, None) => {}
            (true, Some(own)) => name(class, own.into(), true),
            (false, None) => name(class, module.clone(), false),
            (false, Some(own)) => name(class, format!("{module}:{own}"), true),
        }
    }
}
