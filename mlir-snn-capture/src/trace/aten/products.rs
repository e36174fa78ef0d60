//! Products of matrices: synapses where one side is constant, and else products of two signals.

use super::Rule;
use crate::graph::{Binary, Op};
use crate::record::Call;
use crate::trace::signal::{size_of_kind, whole};
use crate::trace::{Outcome, Signal, Trace};
use itertools::Itertools;

pub fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "mm" | "bmm" | "mv" | "dot" => |t, call| {
            let [x, y] = t.operands(call)?;
            Ok(vec![product(t, x, y)?])
        },
        "addmm" | "baddbmm" | "addmv" => add_product,
        _ => return None,
    })
}

/// `beta * offset + alpha * (x @ y)`. A constant offset is folded into the bias later.
fn add_product(t: &mut Trace, call: &Call) -> Outcome<Vec<Signal>> {
    let [mut offset, x, y] = t.operands(call)?;
    let mut product = product(t, x, y)?;
    if let Some(alpha) = call.number("alpha") {
        product = t.with_number(Binary::Mul, &product, alpha)?;
    }
    match call.number("beta") {
        Some(0.0) => return Ok(vec![product]),
        Some(beta) => offset = t.with_number(Binary::Mul, &offset, beta)?,
        None => {}
    }
    Ok(vec![t.binary(Binary::Add, &product, &offset)?])
}

/// The product of two vectors, matrices or batches of matrices.
fn product(t: &mut Trace, x: Signal, y: Signal) -> Outcome {
    if y.rank() == 1 {
        let x = if x.rank() == 1 { x.unsqueezed(0) } else { x };
        return Ok(product(t, x, y.unsqueezed(1))?.permuted([0]));
    }
    let (rows, columns) = (x.rank() - 2, x.rank() - 1);
    if let Some(weights) = shared_matrix(t, &y)? {
        return linear(t, &x, &weights.swapped(0, 1));
    }
    if let Some(weights) = shared_matrix(t, &x)? {
        return Ok(linear(t, &y.swapped(rows, columns), &weights)?.swapped(rows, columns));
    }
    let operands = [x, y].map(|operand| operand.turned([rows, columns], false));
    let operands = t.aligned(&operands, 0..rows)?;
    let mut cuts = operands[0].cuts();
    cuts[columns] = operands[1].cut(columns);
    let batch = cuts[..rows].iter().map(|cut| size_of_kind(cut, false)).product();
    let op = Op::MatMul { batch, depth: operands[0].size(columns) };
    t.each_cell(&operands, &cuts, |graph, nodes, shape| graph.add(op.clone(), nodes, shape))
}

/// The matrix of a constant, if it has only one or the same throughout its batch.
fn shared_matrix(t: &mut Trace, x: &Signal) -> Outcome<Option<Signal>> {
    if !x.is_constant() || x.rank() == 2 {
        return Ok(x.is_constant().then(|| x.clone()));
    }
    let matrices = x.turned([0], true).turned([1, 2], false).grid(&mut t.graph)?;
    Ok(matrices.iter().all_equal().then(|| x.permuted([1, 2])))
}

/// Applies weights of `[outputs, inputs]` along the last axis.
fn linear(t: &mut Trace, x: &Signal, weights: &Signal) -> Outcome {
    let (last, outputs, inputs) = (x.rank() - 1, weights.size(0), weights.size(1));
    let weights = t.parameter(weights)?;
    let may_be_time = t.time_axis.is_none_or(|time| t.input_shape[time] == inputs);
    if x.is_outer(last) && outputs == inputs && may_be_time {
        let values = t.graph[weights].op.constant().map(|all| all.to_vec(outputs * inputs));
        return weigh_cells(t, x, &values.unwrap_or_default());
    }
    let x = x.turned([last], false);
    let mut cuts = x.cuts();
    cuts[last] = whole(outputs, false);
    t.each_cell(&[x], &cuts, |graph, nodes, shape| {
        graph.add(Op::Linear { inputs }, &[nodes[0], weights], shape)
    })
}

/// A square matrix along an axis of cells, which may be time. Each output is a sum of its own, so
/// that it needs only the steps whose weights are not 0.
fn weigh_cells(t: &mut Trace, x: &Signal, weights: &[f32]) -> Outcome {
    let last = x.rank() - 1;
    let mut outputs = Vec::new();
    for row in weights.chunks(x.size(last)) {
        let mut sum = None;
        for (index, &weight) in row.iter().enumerate().filter(|(_, weight)| **weight != 0.0) {
            let term = t.with_number(Binary::Mul, &x.at(last, index), weight.into())?;
            sum = Some(match sum {
                Some(sum) => t.binary(Binary::Add, &sum, &term)?,
                None => term,
            });
        }
        outputs.push(sum.unwrap_or_else(|| t.number(0.0).broadcast(&x.at(last, 0).shape())));
    }
    t.concat(&outputs, last)
}
