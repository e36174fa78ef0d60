//! Finds the steps of a function that shows the same input at every step.
//!
//! What depends on no state is one node, however often it was computed. Where that enters the
//! neurons, one line of code uses it again and again, each time with another state. The k-th of
//! those uses is in step k.

use crate::graph::{Graph, Id, Op};
use foldhash::HashMap;
use itertools::Itertools;

/// The uses of one value by one line.
struct Series {
    value: Id,
    users: Vec<Id>,
    /// 1 if the first step has no such use, as with `v = x if first else decay * v + x`.
    first_step: usize,
}

/// Gives the nodes their steps, and returns the number of those. Also returns what now stands for
/// each value that step 0 uses in a way of its own.
pub fn mark_steps(graph: &mut Graph, roots: &[Id]) -> Option<(usize, HashMap<Id, Id>)> {
    let mut all = series(graph, roots);
    let steps = all.iter().map(|series| series.first_step + series.users.len()).max()?;
    all.retain(|series| series.first_step + series.users.len() == steps);

    let count = graph.nodes.len();
    let is_before = graph.needed_by(all.iter().map(|series| series.value));
    let mut ticks = HashMap::default();
    let mut mark = |graph: &mut Graph, user: Id, value: Id, step: usize| {
        graph.site = graph[user].site;
        let shape = graph[value].shape.clone();
        let tick = *ticks
            .entry((value, step))
            .or_insert_with(|| graph.add_at(Some(step), Op::Tick, &[value], &shape));
        graph.nodes[user]
            .operands
            .iter_mut()
            .filter(|operand| **operand == value)
            .for_each(|operand| *operand = tick);
    };
    for Series { value, users, first_step } in &all {
        users.iter().zip(*first_step..).for_each(|(&user, step)| mark(graph, user, *value, step));
    }
    for Series { value, .. } in all.iter().filter(|series| series.first_step == 1) {
        let others =
            (0..count).filter(|&user| !is_before[user] && graph[user].operands.contains(value));
        others.collect_vec().into_iter().for_each(|user| mark(graph, user, *value, 0));
    }
    for id in 0..count {
        graph.nodes[id].step =
            graph[id].operands.iter().filter_map(|&operand| graph[operand].step).max();
    }
    let first_uses = ticks
        .into_iter()
        .filter(|((_, step), _)| *step == 0)
        .map(|((value, _), tick)| (value, tick));
    Some((steps, first_uses.collect()))
}

fn series(graph: &Graph, roots: &[Id]) -> Vec<Series> {
    let is_needed = graph.needed_by(roots.iter().copied());
    let uses = graph.nodes.iter().enumerate().flat_map(|(user, node)| {
        let values = node.operands.iter().unique().filter(|&&value| graph[value].depends_on_input);
        values.map(move |&value| ((value, node.site, &node.op), user))
    });
    let series = uses.into_group_map().into_iter().filter_map(|((value, ..), users)| {
        let is_chain = users.len() > 1
            && is_needed[users[0]]
            && depends_on(graph, users[users.len() - 1], users[users.len() - 2]);
        let is_late = |&other: &Id| other != value && depends_on(graph, other, value);
        let first_step = || usize::from(graph[users[0]].operands.iter().any(is_late));
        is_chain.then(|| Series { value, first_step: first_step(), users: users.clone() })
    });
    series.sorted_by_key(|series| series.users[0]).collect()
}

fn depends_on(graph: &Graph, node: Id, earlier: Id) -> bool {
    let (mut pending, mut seen) = (vec![node], foldhash::HashSet::default());
    while let Some(id) = pending.pop() {
        if id == earlier {
            return true;
        }
        // Operands come before their users, so nothing before `earlier` leads to it.
        pending.extend(
            graph[id]
                .operands
                .iter()
                .filter(|&&operand| operand >= earlier && seen.insert(operand)),
        );
    }
    false
}
