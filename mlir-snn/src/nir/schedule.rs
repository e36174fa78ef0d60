//! Puts the nodes in their order of execution, and finds the edges that close cycles.

use super::definition::{Node, is_neuron};
use crate::error::Problem;
use std::collections::{BTreeMap, BTreeSet};

/// A node, with its sources given by their places in the order.
pub struct Scheduled {
    pub name: String,
    pub now: Vec<usize>,
    pub late: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Unseen,
    Open,
    Finished,
}

/// Walks depth-first in name order: from the inputs, then from the neurons that those do not reach.
pub fn order(
    nodes: &BTreeMap<String, Node>,
    edges: &[(String, String)],
    problems: &mut Vec<Problem>,
) -> Vec<Scheduled> {
    let names: Vec<_> = nodes.keys().collect();
    let kinds: Vec<_> = nodes.values().map(|node| &*node.kind).collect();
    let mut targets = vec![Vec::new(); names.len()];
    // A node that a dangling edge should have reached is not reported a second time.
    let mut is_cut_off = false;
    let mut reported = BTreeSet::new();
    for (source, target) in edges {
        match [source, target].map(|name| names.binary_search(&name).map_err(|_| name)) {
            [_, Ok(to)] if kinds[to] == "Input" => {
                problems.push(Problem::at(
                    target,
                    format!("is an Input, but has an edge from '{source}'"),
                ));
            }
            [Ok(from), Ok(to)] => targets[from].push(to),
            ends => {
                is_cut_off = true;
                for missing in
                    ends.into_iter().filter_map(Result::err).filter(|&name| reported.insert(name))
                {
                    problems.push(Problem::at(
                        missing,
                        format!("does not exist, but the edge '{source}' -> '{target}' names it"),
                    ));
                }
            }
        }
    }
    targets.iter_mut().for_each(|targets| targets.sort());

    let mut visits = vec![Visit::Unseen; names.len()];
    let mut sources = vec![(Vec::new(), Vec::new()); names.len()];
    let mut finished = Vec::new();
    let having = |test: fn(&str) -> bool| {
        kinds.iter().enumerate().filter(move |(_, kind)| test(kind)).map(|(node, _)| node)
    };
    for root in having(|kind| kind == "Input").chain(having(is_neuron)).chain(having(|_| true)) {
        if visits[root] != Visit::Unseen {
            continue;
        }
        if kinds[root] != "Input" && !is_neuron(kinds[root]) && !is_cut_off {
            problems.push(Problem::at(names[root], "is not connected to any input or neuron"));
        }
        visits[root] = Visit::Open;
        let mut path = vec![(root, targets[root].iter())];
        while let Some((node, remaining)) = path.last_mut() {
            let (node, next) = (*node, remaining.next());
            let Some(&target) = next else {
                visits[node] = Visit::Finished;
                finished.push(node);
                path.pop();
                continue;
            };
            let (now, late) = &mut sources[target];
            if visits[target] == Visit::Open { late } else { now }.push(node);
            if visits[target] == Visit::Unseen {
                visits[target] = Visit::Open;
                path.push((target, targets[target].iter()));
            }
        }
    }

    finished.reverse();
    let mut places = vec![0; names.len()];
    finished.iter().enumerate().for_each(|(place, &node)| places[node] = place);
    let placed = |nodes: &[usize]| nodes.iter().map(|&node| places[node]).collect();
    let scheduled = |node: usize| Scheduled {
        name: names[node].clone(),
        now: placed(&sources[node].0),
        late: placed(&sources[node].1),
    };
    finished.into_iter().map(scheduled).collect()
}
