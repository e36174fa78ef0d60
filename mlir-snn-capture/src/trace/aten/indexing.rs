//! Indexing with indices that depend on the input. An index becomes a mask along the axis that it
//! chooses on, so this suits short axes, such as a table of levels or the classes of a result.

use super::Rule;
use super::moves::follow_positions;
use crate::graph::{Binary, Constant};
use crate::record::{Argument, Call, Dtype, Tensor};
use crate::refusal::Reason;
use crate::trace::{Outcome, Signal, Trace};
use itertools::Itertools;

pub fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "index" | "_unsafe_index" | "index_select" | "embedding" => look_up,
        "gather" => gather,
        "index_put" | "_index_put_impl" | "_unsafe_index_put" => put,
        "scatter" => scatter,
        _ => return None,
    })
}

/// `table[indices]`, along the table's first axis.
fn look_up(t: &mut Trace, call: &Call) -> Outcome<Vec<Signal>> {
    let index = match call.get("indices").or(call.get("index")) {
        Some(Argument::List(all)) if all.len() == 1 => all[0].tensors().pop(),
        Some(Argument::Tensor(index)) if call.number("dim").unwrap_or(0.0) == 0.0 => Some(index),
        _ => None,
    };
    let is_signal = |index: &&Tensor| {
        matches!(index.dtype, Dtype::Int32 | Dtype::Int64) && t.follows(index.storage)
    };
    let (Some(index), [table]) = (index.filter(is_signal), t.operands(call)?) else {
        return follow_positions(t, call);
    };
    let index = t.read(index)?;
    let axis = index.rank();
    let index = (0..table.rank()).fold(index, |index, _| index.unsqueezed(axis));
    choose(t, &table, &index, axis)
}

fn gather(t: &mut Trace, call: &Call) -> Outcome<Vec<Signal>> {
    let ([x], index) = (t.operands(call)?, t.signal(&call.arguments[2].1)?);
    let axis = call.axes("dim", x.rank())[0];
    if index.is_constant() || !spans_rest(&index, &x, axis) {
        return follow_positions(t, call);
    }
    choose(t, &x.unsqueezed(axis), &index.unsqueezed(axis + 1), axis + 1)
}

fn spans_rest(index: &Signal, x: &Signal, axis: usize) -> bool {
    (0..x.rank()).all(|other| other == axis || index.size(other) == x.size(other))
}

/// The elements of `x` at an index along an axis of `index`, where that has the size 1.
fn choose(t: &mut Trace, x: &Signal, index: &Signal, axis: usize) -> Outcome<Vec<Signal>> {
    let mask = one_hot(t, index, axis, x.size(axis + x.rank() - index.rank()))?;
    let zero = t.number(0.0);
    let chosen = t.select(&mask, x, &zero)?;
    Ok(vec![t.fold(Binary::Add, &chosen, &[axis])?])
}

/// `x[indices] = values`.
fn put(t: &mut Trace, call: &Call) -> Outcome<Vec<Signal>> {
    if call.flag("accumulate") == Some(true) {
        return Err(Reason::unsupported("aten.index_put with accumulate"));
    }
    let Some(Argument::List(indices)) = call.get("indices") else {
        return follow_positions(t, call);
    };
    let given =
        indices.iter().enumerate().flat_map(|(axis, index)| Some((axis, index.tensors().pop()?)));
    let given = given.collect_vec();
    let values = t.signal(&call.arguments[2].1)?;
    if values.shape().iter().any(|&size| size > 1)
        || !given.iter().any(|(_, index)| t.follows(index.storage))
    {
        return follow_positions(t, call);
    }
    let [x] = t.operands(call)?;
    let mask = match given[..] {
        [(axis, mask)] if mask.dtype == Dtype::Bool => {
            let mask = t.read(mask)?;
            (axis + mask.rank()..x.rank()).fold(mask, |mask, _| mask.unsqueezed(mask.rank()))
        }
        // One element of each row, as in `x[torch.arange(len(x)), winners] = 1`.
        [(0, rows), (1, columns)]
            if x.rank() == 2 && counts_up(t, rows, x.size(0)) && columns.shape() == [x.size(0)] =>
        {
            let columns = t.read(columns)?.unsqueezed(1);
            one_hot(t, &columns, 1, x.size(1))?
        }
        _ => return follow_positions(t, call),
    };
    Ok(vec![t.select(&mask, &values.permuted([]), &x)?])
}

fn counts_up(t: &Trace, indices: &Tensor, end: usize) -> bool {
    !t.follows(indices.storage)
        && indices.values().into_iter().eq((0..end).map(|index| index as f32))
}

/// Where the indices depend on the input, it takes only those that set a number, as `one_hot` does.
fn scatter(t: &mut Trace, call: &Call) -> Outcome<Vec<Signal>> {
    if call.get("reduce").is_some() {
        return Err(Reason::unsupported("aten.scatter with reduce"));
    }
    let ([x], indices) = (t.operands(call)?, t.signal(&call.arguments[2].1)?);
    let axis = call.axes("dim", x.rank())[0];
    let Some(value) =
        call.number("value").filter(|_| spans_rest(&indices, &x, axis) && !indices.is_constant())
    else {
        return follow_positions(t, call);
    };
    let mut mask = one_hot(t, &indices.at(axis, 0), axis, x.size(axis))?;
    for index in 1..indices.size(axis) {
        let next = one_hot(t, &indices.at(axis, index), axis, x.size(axis))?;
        mask = t.binary(Binary::Or, &mask, &next)?;
    }
    let value = t.number(value);
    Ok(vec![t.select(&mask, &value, &x)?])
}

/// True where the index along an axis is the one given. `indices` has the size 1 there.
fn one_hot(t: &mut Trace, indices: &Signal, axis: usize, size: usize) -> Outcome {
    let mut shape = vec![1; indices.rank() - axis];
    shape[0] = size;
    let all = Signal::constant(
        &mut t.graph,
        Constant::new((0..size).map(|index| index as f32).collect()),
        &shape,
    );
    // A negative index counts from the end.
    let (is_negative, wrapped) = (
        t.with_number(Binary::Below, indices, 0.0)?,
        t.with_number(Binary::Add, indices, size as f64)?,
    );
    let indices = t.select(&is_negative, &wrapped, indices)?;
    t.binary(Binary::Equal, &indices, &all)
}
