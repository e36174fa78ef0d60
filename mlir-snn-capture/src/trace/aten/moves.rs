//! Ops that only move or copy elements.

use super::Rule;
use crate::graph::{Binary, Unary};
use crate::record::{Call, Dtype};
use crate::refusal::Reason;
use crate::trace::shuffle::{Source, shuffle};
use crate::trace::signal::Digit;
use crate::trace::{Outcome, Signal, Trace};
use itertools::Itertools;

/// The arguments that hold the elements which are moved. Any other tensor holds indices.
const DATA: [&str; 6] = ["self", "weight", "input", "src", "source", "values"];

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
        "flip"
        | "roll"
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

/// Lets PyTorch itself show where the op moves each element.
pub fn follow_positions(t: &mut Trace, call: &Call) -> Outcome<Vec<Signal>> {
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
