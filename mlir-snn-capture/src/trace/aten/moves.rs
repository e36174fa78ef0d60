//! Ops that only move or copy elements.

use super::Rule;
use crate::graph::{Binary, Constant, Unary};
use crate::record::{Argument, Call, Dtype, Tensor};
use crate::refusal::Reason;
use crate::trace::shuffle::{Source, shuffle};
use crate::trace::signal::Digit;
use crate::trace::{Outcome, Signal, Trace};
use itertools::Itertools;

/// The arguments that hold the elements which are moved. Any other tensor holds indices.
const DATA: [&str; 5] = ["self", "input", "src", "source", "values"];

/// Positions count up from here, so that a number which an op fills in is not taken for one.
const FIRST_POSITION: f64 = (1u64 << 44) as f64;

pub fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "clone" | "_to_copy" | "lift_fresh_copy" | "alias_copy" | "detach_copy" => {
            |t, call| copy(t, call, 0)
        }
        "copy" | "fill" => |t, call| copy(t, call, 1),
        "cat" | "stack" => join,
        "repeat" => repeat,
        "index_put" | "_index_put_impl" | "_unsafe_index_put" => put,
        "scatter" => scatter,
        "flip"
        | "roll"
        | "index"
        | "_unsafe_index"
        | "index_select"
        | "gather"
        | "take"
        | "index_copy"
        | "index_fill"
        | "slice_scatter"
        | "select_scatter"
        | "tril"
        | "triu"
        | "diag_embed"
        | "im2col"
        | "pixel_shuffle"
        | "pixel_unshuffle"
        | "channel_shuffle"
        | "masked_select"
        | "constant_pad_nd"
        | "reflection_pad1d"
        | "reflection_pad2d"
        | "reflection_pad3d"
        | "replication_pad1d"
        | "replication_pad2d"
        | "replication_pad3d"
        | "upsample_nearest1d"
        | "upsample_nearest2d"
        | "upsample_nearest3d"
        | "_upsample_nearest_exact1d"
        | "_upsample_nearest_exact2d" => follow_positions,
        _ => return None,
    })
}

/// A copy of one argument, in the result's type and shape.
fn copy(t: &mut Trace, call: &Call, position: usize) -> Outcome<Vec<Signal>> {
    let argument = &call.arguments[position].1;
    let x = t.signal(argument)?;
    let (from, result) = (argument.tensors()[0].dtype, &call.results[0]);
    let x = match result.dtype {
        to if to == from || from == Dtype::Bool => x,
        Dtype::Bool => t.with_number(Binary::Unequal, &x, 0.0)?,
        to @ (Dtype::Float16 | Dtype::Bfloat16) => return Err(Reason::Dtype(to.name())),
        to if from.is_float() && !to.is_float() => t.unary(Unary::Trunc, &x)?,
        _ => x,
    };
    Ok(vec![t.with_copies_apart(x.broadcast(&result.shape()))])
}

fn join(t: &mut Trace, call: &Call) -> Outcome<Vec<Signal>> {
    let axis = call.axes("dim", call.results[0].axes.len()).pop().unwrap_or(0);
    let tensors = call.arguments[0].1.tensors().into_iter().filter(|tensor| tensor.count() > 0);
    let mut parts: Vec<_> = tensors.map(|tensor| t.read(tensor)).try_collect()?;
    if call.name == "stack" {
        parts.iter_mut().for_each(|part| *part = part.unsqueezed(axis));
    }
    Ok(vec![t.concat(&parts, axis)?])
}

fn repeat(t: &mut Trace, call: &Call) -> Outcome<Vec<Signal>> {
    let ([mut x], repeats) = (t.operands(call)?, call.integers("repeats"));
    while x.rank() < repeats.len() {
        x = x.unsqueezed(0);
    }
    for (digits, count) in x.axes.iter_mut().zip(repeats).filter(|(_, count)| *count > 1) {
        digits.insert(0, Digit::repeating(count as usize, false));
    }
    Ok(vec![t.with_copies_apart(x)])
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
    let spans_rest =
        (0..x.rank()).all(|other| other == axis || indices.size(other) == x.size(other));
    let Some(value) = call.number("value").filter(|_| spans_rest && !indices.is_constant()) else {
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
    t.binary(Binary::Equal, indices, &all)
}

/// Lets PyTorch itself show where the op moves each element.
fn follow_positions(t: &mut Trace, call: &Call) -> Outcome<Vec<Signal>> {
    let (data, others): (Vec<_>, Vec<_>) =
        call.arguments.iter().partition(|(name, _)| DATA.contains(name));
    let mut indices = others
        .iter()
        .filter(|(name, _)| *name != "out")
        .flat_map(|(_, argument)| argument.tensors());
    if indices.any(|tensor| t.follows(tensor.storage)) {
        return Err(Reason::Unsupported(format!(
            "aten.{} with indices that are not constants",
            call.name
        )));
    }
    let tensors = data.iter().flat_map(|(_, argument)| argument.tensors()).collect_vec();
    let operands: Vec<_> = tensors.iter().map(|tensor| t.read(tensor)).try_collect()?;
    let counts = tensors.iter().map(|tensor| tensor.count()).collect_vec();
    let positions = (call.positions)(&DATA, FIRST_POSITION);
    let positions =
        positions.ok_or_else(|| Reason::Unsupported(format!("this form of aten.{}", call.name)))?;
    let source = |position: f64| {
        let mut index = position - FIRST_POSITION;
        for (operand, &count) in counts.iter().enumerate() {
            if (0.0..count as f64).contains(&index) {
                return Source::Element { operand, index: index as usize };
            }
            index -= count as f64;
        }
        Source::Number(position as f32)
    };
    let sources = positions.into_iter().map(source).collect_vec();
    Ok(vec![shuffle(&mut t.graph, &operands, &sources, &call.results[0].shape())?])
}
