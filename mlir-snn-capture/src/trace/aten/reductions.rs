//! Sums, maxima, softmax and norms.

use super::Rule;
use super::elementwise::{inverse_root, truth};
use crate::graph::Binary::{self, Add, Div, Max, Min, Mul, Pow, Sub};
use crate::graph::{Op, Reduction, Unary};
use crate::record::Call;
use crate::refusal::Reason;
use crate::trace::signal::size_of_kind;
use crate::trace::views::reshape;
use crate::trace::{Outcome, Signal, Trace};
use itertools::Itertools;

pub fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "sum" => |t, call| fold(t, call, Add),
        "prod" => |t, call| fold(t, call, Mul),
        "amax" => |t, call| fold(t, call, Max),
        "amin" => |t, call| fold(t, call, Min),
        "max" | "min" | "argmax" | "argmin" => extreme,
        "any" | "all" => |t, call| {
            let x = truth(t, call, 0)?;
            Ok(vec![t.fold(if call.name == "any" { Max } else { Min }, &x, &axes(call, &x))?])
        },
        "mean" => |t, call| {
            let [x] = t.operands(call)?;
            Ok(vec![t.mean(&x, &axes(call, &x))?])
        },
        "var" | "std" | "var_mean" | "std_mean" => spread,
        "linalg_vector_norm" => vector_norm,
        "cumsum" => |t, call| running(t, call, Add),
        "cumprod" => |t, call| running(t, call, Mul),
        "cummax" => |t, call| running(t, call, Max),
        "cummin" => |t, call| running(t, call, Min),
        "_softmax" | "_safe_softmax" => softmax,
        "_log_softmax" => log_softmax,
        "native_batch_norm"
        | "_native_batch_norm_legit"
        | "_native_batch_norm_legit_no_training"
        | "_batch_norm_no_update" => batch_norm,
        "native_layer_norm" => layer_norm,
        "native_group_norm" => group_norm,
        _ => return None,
    })
}

/// The axes that a call reduces: all, if it names none.
fn axes(call: &Call, x: &Signal) -> Vec<usize> {
    let named = call.axes("dim", x.rank());
    (0..x.rank()).filter(|axis| named.is_empty() || named.contains(axis)).collect()
}

/// The one axis that a call works along.
fn axis(call: &Call, x: &Signal) -> Outcome<usize> {
    axes(call, x).pop().ok_or(Reason::SamplesMix)
}

fn fold(t: &mut Trace, call: &Call, op: Binary) -> Outcome<Vec<Signal>> {
    let [x] = t.operands(call)?;
    Ok(vec![t.fold(op, &x, &axes(call, &x))?])
}

/// The largest or the least element, its index, or both.
fn extreme(t: &mut Trace, call: &Call) -> Outcome<Vec<Signal>> {
    let ([x], is_max) = (t.operands(call)?, call.name.ends_with("max"));
    let (axes, mut results) = (axes(call, &x), Vec::new());
    if !call.name.starts_with("arg") {
        results.push(t.fold(if is_max { Max } else { Min }, &x, &axes)?);
    }
    if results.len() < call.results.len() {
        let x = if is_max { x } else { t.unary(Unary::Neg, &x)? };
        results.push(match axes.iter().all(|&axis| x.size(axis) == 1) {
            true => t.number(0.0).broadcast(&x.shape()),
            false => {
                t.reduce_within_cells(Reduction::ArgMax, &x.turned(axes.clone(), false), &axes)?
            }
        });
    }
    Ok(results)
}

/// The mean, the distances from it, and the sum of their squares over the count less `correction`.
fn moments(t: &mut Trace, x: &Signal, axes: &[usize], correction: f64) -> Outcome<[Signal; 3]> {
    let mean = t.mean(x, axes)?;
    let distances = t.binary(Sub, x, &mean)?;
    let squares = t.binary(Mul, &distances, &distances)?;
    let sum = t.fold(Add, &squares, axes)?;
    let count: usize = axes.iter().map(|&axis| x.size(axis)).product();
    Ok([mean, distances, t.with_number(Div, &sum, count as f64 - correction)?])
}

fn spread(t: &mut Trace, call: &Call) -> Outcome<Vec<Signal>> {
    let [x] = t.operands(call)?;
    let correction = call.number("correction").or(call.number("unbiased")).unwrap_or(1.0);
    let [mean, _, variance] = moments(t, &x, &axes(call, &x), correction)?;
    Ok(vec![
        if call.name.starts_with("std") { t.unary(Unary::Sqrt, &variance)? } else { variance },
        mean,
    ])
}

fn vector_norm(t: &mut Trace, call: &Call) -> Outcome<Vec<Signal>> {
    let [x] = t.operands(call)?;
    let (axes, sizes) = (axes(call, &x), t.unary(Unary::Abs, &x)?);
    Ok(vec![match call.number("ord").unwrap_or(2.0) {
        0.0 => {
            let is_set = t.with_number(Binary::Unequal, &x, 0.0)?;
            t.fold(Add, &is_set, &axes)?
        }
        1.0 => t.fold(Add, &sizes, &axes)?,
        2.0 => {
            let squares = t.binary(Mul, &x, &x)?;
            let sum = t.fold(Add, &squares, &axes)?;
            t.unary(Unary::Sqrt, &sum)?
        }
        order if order.is_infinite() => {
            t.fold(if order > 0.0 { Max } else { Min }, &sizes, &axes)?
        }
        order => {
            let powers = t.with_number(Pow, &sizes, order)?;
            let sum = t.fold(Add, &powers, &axes)?;
            t.with_number(Pow, &sum, order.recip())?
        }
    }])
}

fn running(t: &mut Trace, call: &Call, op: Binary) -> Outcome<Vec<Signal>> {
    let [x] = t.operands(call)?;
    let axis = axis(call, &x)?;
    let mut totals = vec![x.at(axis, 0)];
    for index in 1..x.size(axis) {
        totals.push(t.binary(op, &totals[index - 1], &x.at(axis, index))?);
    }
    Ok(vec![t.concat(&totals, axis)?])
}

fn softmax(t: &mut Trace, call: &Call) -> Outcome<Vec<Signal>> {
    let [x] = t.operands(call)?;
    let axis = axis(call, &x)?;
    if x.is_outer(axis) {
        let [_, powers, total] = exponentials(t, &x, axis)?;
        return Ok(vec![t.binary(Div, &powers, &total)?]);
    }
    let x = x.turned([axis], false);
    let cuts = x.cuts();
    let size = |cuts: &[_]| cuts.iter().map(|cut| size_of_kind(cut, false)).product::<usize>();
    let (before, after) = (size(&cuts[..axis]), size(&cuts[axis + 1..]));
    let shape = [(before > 1).then_some(before), Some(x.size(axis)), (after > 1).then_some(after)];
    let op =
        Op::Softmax { shape: shape.into_iter().flatten().collect(), axis: usize::from(before > 1) };
    Ok(vec![t.each_cell(&[x], &cuts, |graph, nodes, shape| graph.add(op.clone(), nodes, shape))?])
}

/// The distances from the largest element along an axis, their exponentials, and the sum of those.
fn exponentials(t: &mut Trace, x: &Signal, axis: usize) -> Outcome<[Signal; 3]> {
    let largest = t.fold(Max, x, &[axis])?;
    let shifted = t.binary(Sub, x, &largest)?;
    let powers = t.unary(Unary::Exp, &shifted)?;
    let total = t.fold(Add, &powers, &[axis])?;
    Ok([shifted, powers, total])
}

fn log_softmax(t: &mut Trace, call: &Call) -> Outcome<Vec<Signal>> {
    let [x] = t.operands(call)?;
    let [shifted, _, total] = exponentials(t, &x, axis(call, &x)?)?;
    let log = t.unary(Unary::Log, &total)?;
    Ok(vec![t.binary(Sub, &shifted, &log)?])
}

fn normalized(t: &mut Trace, call: &Call, x: &Signal, axes: &[usize]) -> Outcome {
    let [_, distances, variance] = moments(t, x, axes, 0.0)?;
    let scale = inverse_deviation(t, call, &variance)?;
    t.binary(Mul, &distances, &scale)
}

fn inverse_deviation(t: &mut Trace, call: &Call, variance: &Signal) -> Outcome {
    let padded = t.with_number(Add, variance, call.number("eps").unwrap_or(0.0))?;
    inverse_root(t, &padded)
}

/// Applies the call's weight and bias, each followed by `trailing` axes of size 1.
fn affine(t: &mut Trace, call: &Call, mut x: Signal, trailing: usize) -> Outcome<Vec<Signal>> {
    for (name, op) in [("weight", Mul), ("bias", Add)] {
        if let Some(parameter) = t.optional(call, name)? {
            x = t.binary(op, &x, &with_trailing(parameter, trailing))?;
        }
    }
    Ok(vec![x])
}

fn with_trailing(x: Signal, count: usize) -> Signal {
    (0..count).fold(x, |x, _| x.unsqueezed(x.rank()))
}

fn batch_norm(t: &mut Trace, call: &Call) -> Outcome<Vec<Signal>> {
    let [x] = t.operands(call)?;
    let trailing = x.rank() - 2;
    let statistics = t.optional(call, "running_mean")?.zip(t.optional(call, "running_var")?);
    let Some((mean, variance)) = statistics.filter(|_| call.flag("training") != Some(true)) else {
        // An instance norm comes here too, with its samples among the channels.
        let axes = (0..x.rank()).filter(|&axis| axis != 1).collect_vec();
        let normalized = normalized(t, call, &x, &axes).map_err(|_| Reason::Training)?;
        return affine(t, call, normalized, trailing);
    };
    let mut scale = inverse_deviation(t, call, &variance)?;
    if let Some(weight) = t.optional(call, "weight")? {
        scale = t.binary(Mul, &scale, &weight)?;
    }
    let bias = t.optional(call, "bias")?.unwrap_or_else(|| t.number(0.0));
    let scaled_mean = t.binary(Mul, &mean, &scale)?;
    let shift = t.binary(Sub, &bias, &scaled_mean)?;
    let scaled = t.binary(Mul, &x, &with_trailing(scale, trailing))?;
    Ok(vec![t.binary(Add, &scaled, &with_trailing(shift, trailing))?])
}

fn layer_norm(t: &mut Trace, call: &Call) -> Outcome<Vec<Signal>> {
    let [x] = t.operands(call)?;
    let axes = (x.rank() - call.integers("normalized_shape").len()..x.rank()).collect_vec();
    let normalized = normalized(t, call, &x, &axes)?;
    affine(t, call, normalized, 0)
}

fn group_norm(t: &mut Trace, call: &Call) -> Outcome<Vec<Signal>> {
    let [x] = t.operands(call)?;
    let (shape, groups) = (x.shape(), call.integers("group")[0] as usize);
    let grouped = reshape(
        &mut t.graph,
        &x,
        &[shape[0], groups, shape[1..].iter().product::<usize>() / groups],
    )?;
    let normalized = normalized(t, call, &grouped, &[2])?;
    let normalized = reshape(&mut t.graph, &normalized, &shape)?;
    affine(t, call, normalized, shape.len() - 2)
}
