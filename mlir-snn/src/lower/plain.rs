//! `--convert-snn-to-linalg`: each op becomes dense loops, in place.
//!
//! It leaves only linalg, scf, arith and the memref ops that lower to LLVM directly.

use crate::dialect::arithmetic::{Arithmetic, element_of};
use crate::dialect::forms::{alloca, elementwise, generic, loops, reshaped};
use crate::dialect::operands::Written;
use crate::dialect::types::{buffer_type, row_major_strides, shaped, signed};
use crate::dialect::{
    DelayOp, ElementwiseOpInterface, GatherOp, Op, PoolOpInterface, SynapseOpInterface, Window,
    attributes, equations,
};
use crate::transform::to_buffers;
use melior::ir::operation::OperationLike;
use melior::ir::{AffineExpr, OperationRef, Value, ValueLike};
use mlir_bridge::dialect::{linalg, memref};
use mlir_bridge::{Builder, Editor, Element, Number, OpError, Shaped, View, defining_op, find_all};
use std::iter::successors;

pub fn convert_to_linalg<'c: 'a, 'a>(editor: &Editor<'c, 'a>) -> Result<(), OpError<'c>> {
    to_buffers(editor)?;
    for op in find_all::<OperationRef>(editor.module()) {
        let b = || Builder::before(op);
        if let Some((source, view)) = reshaped(op).zip(op.results().next()) {
            if let Some((_, result)) = buffer_type(source.r#type()).zip(buffer_type(view.r#type()))
            {
                editor.replace(op, &[reshape(b(), source, &result.shape)]);
            }
        } else if let Some(copy) = memref::CopyOp::cast(op) {
            // Upstream copies a buffer with gaps by calling a library that we do not link.
            let types = [copy.source(), copy.target()].map(|buffer| buffer.r#type());
            if types.iter().all(|&found| Shaped::of(found).is_some())
                && types.iter().any(|&found| buffer_type(found).is_none())
            {
                map(b(), &[copy.source()], copy.target(), |_, x| x[0]);
                editor.erase(op);
            }
        } else if let Some(found) = Op::cast(op) {
            // The last new op stands for the node. The C API only walks forward, hence the marker.
            let marker = defining_op(b().index(0)).expect("an op gives a constant");
            lower(b(), found).map_err(|why| OpError::new(op, why))?;
            let new =
                successors(Some(marker), OperationRef::next_in_block).take_while(|&new| new != op);
            new.last().inspect(|&last| attributes::copy(editor, op, last));
            editor.erase(marker);
            editor.erase(op);
        }
    }
    Ok(())
}

fn lower<'c: 'a, 'a>(b: Builder<'c, 'a>, op: Op<'c, 'a>) -> Result<(), String> {
    let raw = op.operation();
    if raw.result_count() > 0 {
        return Err("is on tensors outside the step function, and has no lowering there".into());
    }
    if let Some(op) = ElementwiseOpInterface::cast(raw) {
        return each_element(b, op);
    }
    if let Some(op) = SynapseOpInterface::cast(raw) {
        synapse(b, op, Window::of(raw));
    } else if let Some((op, window)) = PoolOpInterface::cast(raw).zip(Window::of(raw)) {
        pool(b, op, &window);
    } else if let Some(op) = DelayOp::cast(raw) {
        delay(b, op);
    } else {
        gather(b, GatherOp::cast(raw).ok_or("has no plain lowering")?);
    }
    Ok(())
}

fn each_element<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    op: ElementwiseOpInterface<'c, 'a>,
) -> Result<(), String> {
    let operands: Vec<_> = op.operation().operands().collect();
    let written: Vec<_> = Written::of(op.operation()).iter().flat_map(Written::in_order).collect();
    let read = (0..operands.len()).filter(|index| !written.contains(index));
    let inputs: Vec<_> = read.map(|index| operands[index]).collect();
    let outputs: Vec<_> = written.iter().map(|&index| operands[index]).collect();
    let mut outcome = Ok(());
    elementwise(b, &inputs, &outputs, |b, elements| {
        let element = |buffer| {
            let position = inputs.iter().chain(&outputs).position(|&found| found == buffer);
            elements[position.expect("each operand is an input or an output")]
        };
        equations::apply(b, op, element).map_err(|why| outcome = Err(why)).unwrap_or_default()
    });
    outcome
}

/// Sets each element of `output` from those of the inputs. `body` gets the old one last.
fn map<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    inputs: &[Value<'c, 'a>],
    output: Value<'c, 'a>,
    body: impl FnOnce(Builder<'c, 'a>, &[Value<'c, 'a>]) -> Value<'c, 'a>,
) {
    elementwise(b, inputs, &[output], |b, elements| vec![body(b, elements)]);
}

fn fill<'c: 'a, 'a>(b: Builder<'c, 'a>, buffer: Value<'c, 'a>, number: Number) {
    map(b, &[], buffer, |b, old| b.like(old[0], number));
}

fn synapse<'c: 'a, 'a>(b: Builder<'c, 'a>, op: SynapseOpInterface<'c, 'a>, window: Option<Window>) {
    // The loops: the output's axes, then the weights' other axes.
    let (rank, reducing) = (shaped(op.output()).shape.len(), shaped(op.weights()).shape.len() - 1);
    let counters = loops(b, rank + reducing);
    let channel = counters[if window.is_some() { 0 } else { rank - 1 }];
    let (output, input_channel) = ((op.output(), loops(b, rank)), counters[rank]);
    match op.bias() {
        Some(bias) => {
            generic(
                b,
                (rank, 0),
                &[(bias, vec![channel])],
                std::slice::from_ref(&output),
                |_, x| vec![x[0]],
            );
        }
        None => fill(b, op.output(), 0.into()),
    }
    let input = match window {
        None => (op.input(), [&counters[..rank - 1], &[input_channel]].concat()),
        Some(window) => {
            let group =
                AffineExpr::floor_div(channel, constant(b, window.output_channels / window.groups));
            let first = group * constant(b, window.input_channels / window.groups);
            let channel = if window.groups == 1 { input_channel } else { first + input_channel };
            let input = padded(b, &window, op.input(), 0.into());
            (input, windows(b, &window, channel, &counters[1..rank], &counters[rank + 1..]))
        }
    };
    let weights = (op.weights(), [&[channel], &counters[rank..]].concat());
    generic(b, (rank, reducing), &[input, weights], &[output], |b, x| {
        let sums = element_of(x[2]);
        vec![b.add(x[2], b.mul(b.cast(x[0], sums), b.cast(x[1], sums)))]
    });
}

fn pool<'c: 'a, 'a>(b: Builder<'c, 'a>, op: PoolOpInterface<'c, 'a>, window: &Window) {
    let (result, rank) = (shaped(op.output()), 1 + window.axes.len());
    let (element, neutral) = match op.is_max() {
        true => (result.element, lowest(result.element)),
        false => (equations::pool_accumulator(result.element), 0.into()),
    };
    let totals = alloca(b, &Shaped::new(element, &result.shape));
    fill(b, totals, neutral);
    let counters = loops(b, 2 * rank - 1);
    let indices = windows(b, window, counters[0], &counters[1..rank], &counters[rank..]);
    let input = (padded(b, window, op.input(), neutral), indices);
    // It is never read: its shape gives the inner loops their bounds.
    let taps: Vec<_> = window.axes.iter().map(|axis| axis.kernel).collect();
    let kernel = (alloca(b, &Shaped::new(element, &taps)), counters[rank..].to_vec());
    generic(b, (rank, rank - 1), &[input, kernel], &[(totals, loops(b, rank))], |b, x| {
        vec![if op.is_max() { b.at_least(x[0], x[2]) } else { b.add(x[2], b.cast(x[0], element)) }]
    });
    map(b, &[totals], op.output(), |b, x| {
        equations::pool(b, x[0], op.is_mean().then(|| window.taps()), result.element)
    });
}

fn lowest(element: Element) -> Number {
    if element.is_float() {
        f64::NEG_INFINITY.into()
    } else {
        (*element.signed_range().start()).into()
    }
}

/// The indices into the padded input, from the positions of windows and the taps within them.
fn windows<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    window: &Window,
    channel: AffineExpr<'c>,
    positions: &[AffineExpr<'c>],
    taps: &[AffineExpr<'c>],
) -> Vec<AffineExpr<'c>> {
    let axes = window.axes.iter().zip(positions).zip(taps);
    let indices = axes.map(|((axis, &position), &tap)| {
        position * constant(b, axis.stride) + tap * constant(b, axis.dilation)
    });
    [channel].into_iter().chain(indices).collect()
}

fn padded<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    window: &Window,
    input: Value<'c, 'a>,
    padding: Number,
) -> Value<'c, 'a> {
    if window.axes.iter().all(|axis| axis.padding == [0, 0]) {
        return input;
    }
    let shape: Vec<_> = [window.input_channels]
        .into_iter()
        .chain(window.axes.iter().map(|axis| axis.padded()))
        .collect();
    let padded = alloca(b, &Shaped::new(shaped(input).element, &shape));
    map(b, &[], padded, |b, _| {
        let mut indices = vec![b.value(linalg::index(0))];
        let mut tests = Vec::new();
        for (axis, dimension) in window.axes.iter().zip(1..) {
            let index = b.sub(b.value(linalg::index(dimension)), b.index(axis.padding[0]));
            let nearest = b.clamp(index, 0..=axis.input as i64 - 1);
            indices.push(nearest);
            tests.push(b.differs(index, nearest));
        }
        let nearest = b.value(memref::load(input, &indices));
        tests
            .into_iter()
            .fold(nearest, |value, outside| b.select(outside, b.like(value, padding), value))
    });
    padded
}

fn constant<'c: 'a, 'a>(b: Builder<'c, 'a>, value: usize) -> AffineExpr<'c> {
    AffineExpr::constant(b.context(), value as i64)
}

fn gather<'c: 'a, 'a>(b: Builder<'c, 'a>, op: GatherOp<'c, 'a>) {
    let count = shaped(op.input()).count();
    let flat = reshape(b, op.input(), &[count]);
    map(b, &[op.indices()], op.output(), |b, x| {
        let last = (count as i64 - 1).min(i32::MAX.into());
        b.value(memref::load(flat, &[b.to_index(b.clamp(x[0], 0..=last))]))
    });
}

fn delay<'c: 'a, 'a>(b: Builder<'c, 'a>, op: DelayOp<'c, 'a>) {
    let (length, count) = (shaped(op.history()).shape[0], shaped(op.input()).count());
    let [input, steps, output] =
        [op.input(), op.steps(), op.output()].map(|buffer| reshape(b, buffer, &[count]));
    let first = b.index(0);
    let cursor = b.value(memref::load(op.cursor(), &[first]));
    b.repeat(b.up_to(b.index(count)), |b, index| {
        let now = b.value(memref::load(input, &[index]));
        b.insert(memref::store(now, op.history(), &[b.to_index(cursor), index]));
        let row =
            b.sub(cursor, b.clamp(b.value(memref::load(steps, &[index])), 0..=length as i64 - 1));
        let row = b.select(b.at_or_above(row, b.like(row, 0)), row, b.plus(row, length));
        let then = b.value(memref::load(op.history(), &[b.to_index(row), index]));
        b.insert(memref::store(then, output, &[index]));
    });
    b.insert(memref::store(equations::next_cursor(b, cursor, length), op.cursor(), &[first]));
}

/// A view of a contiguous buffer in another shape.
pub(super) fn reshape<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    buffer: Value<'c, 'a>,
    shape: &[usize],
) -> Value<'c, 'a> {
    let (sizes, strides) = (signed(shape), signed(&row_major_strides(shape)));
    let r#type = Shaped::new(shaped(buffer).element, shape).memref(b.context());
    b.value(memref::reinterpret_cast(r#type, buffer, &[], &[], &[], &[0], &sizes, &strides))
}
