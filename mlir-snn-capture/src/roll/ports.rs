//! Finds the time axis of each result, and makes a node for what it is at each step.

use crate::graph::{Graph, Id, Op};
use crate::network::Port;
use crate::refusal::{Reason, Refusal};
use crate::strides;
use crate::trace::{Recording, Returned, Signal};
use foldhash::HashMap;
use itertools::Itertools;
use mlir_snn::call::Axes;

/// The ports, and for each its node at every step, or only at the last.
///
/// `first_uses` has what stands for a value without a step, should that be a result at step 0.
pub fn find(
    recording: &mut Recording,
    steps: usize,
    first_uses: &HashMap<Id, Id>,
) -> Result<(Vec<Port>, Vec<Vec<Id>>), Refusal> {
    let Recording { graph, returned, sites, .. } = recording;
    let (mut ports, mut results) = (Vec::new(), Vec::new());
    for returned @ Returned { signal, batch_axis, .. } in returned.as_ref().map_err(Clone::clone)? {
        graph.site =
            signal.cells.iter().map(|cell| cell.node).max().map_or(0, |node| graph[node].site);
        let time_axis = (0..signal.rank()).find(|&axis| is_time(graph, signal, axis, steps));
        let others =
            (0..signal.rank()).filter(|&axis| axis != *batch_axis && Some(axis) != time_axis);
        let shape = others.clone().map(|axis| signal.size(axis)).collect_vec();

        let mut nodes = Vec::new();
        for step in if time_axis.is_some() { 0 } else { steps - 1 }..steps {
            let frame = time_axis
                .map_or(signal.clone(), |axis| signal.at(axis, step))
                .permuted(others.clone());
            let frame = frame.turned(0..shape.len(), false).grid(graph);
            let mut node = frame.map_err(|why| why.at(&sites[graph.site]))?[0].node;
            node = first_uses.get(&node).copied().filter(|_| step == 0).unwrap_or(node);
            if let Some(input) = graph[node].step.filter(|&input| input > step) {
                let site = &sites[graph[first_look_ahead(graph, node)].site];
                return Err(Reason::LooksAhead { result: step, input }.at(site));
            }
            nodes.push(graph.add_at(Some(step), Op::Output, &[node], &shape));
        }
        let axes = strides::row_major(&signal.shape());
        let time_first = time_axis.into_iter().chain(others).map(|axis| axes[axis]).collect_vec();
        ports.push(Port {
            unit: 0,
            shape,
            axes: Axes { batch_axis: *batch_axis, time_axis },
            dtype: returned.dtype,
            wanted: strides::collect(0, &time_first, |at| returned.values[at]),
        });
        results.push(nodes);
    }
    Ok((ports, results))
}

/// An axis with a cell for each step is time, unless those are different things from one step.
fn is_time(graph: &Graph, signal: &Signal, axis: usize, steps: usize) -> bool {
    let varies = |axis: usize| {
        let digits = signal.axes[axis].iter().map(|digit| (digit.size, digit.cells)).collect_vec();
        let last = signal
            .axes
            .iter()
            .enumerate()
            .filter(|(other, _)| *other != axis)
            .flat_map(|(_, digits)| digits);
        let start =
            signal.first_cell + last.map(|digit| (digit.size - 1) * digit.cells).sum::<usize>();
        !strides::positions(start, &digits)
            .into_iter()
            .map(|at| graph[signal.cells[at].node].step)
            .all_equal()
    };
    let mut fitting =
        (0..signal.rank()).filter(|&axis| signal.is_outer(axis) && signal.size(axis) == steps);
    fitting.clone().find(|&axis| varies(axis)).or_else(|| fitting.next()) == Some(axis)
}

/// The op by which a later step first enters a result.
fn first_look_ahead(graph: &Graph, result: Id) -> Id {
    let mut node = result;
    loop {
        let latest =
            graph[node].operands.iter().find(|&&operand| graph[operand].step == graph[node].step);
        match latest {
            Some(&operand) if graph[operand].op != Op::Input => node = operand,
            _ => return node,
        }
    }
}
