//! `--convert-snn-to-linalg`: each op becomes dense loops, in place.
//!
//! It leaves only linalg, scf, arith and the memref ops that lower to LLVM directly.

use super::arithmetic::{Arithmetic, element_of};
use super::equations::{self, States};
use crate::dialect::forms::{
    alloca, buffer_type, elementwise, generic, loops, reshaped_buffer, shaped,
};
use crate::dialect::{
    AvgPool2dOp, Coefficient, ConvertOp, DelayOp, Dynamics, NeuronOpInterface, RescaleOp, ScaleOp,
    SynapseOpInterface, ThresholdOp, Window,
};
use melior::ir::operation::OperationLike;
use melior::ir::{AffineExpr, OperationRef, Value, ValueLike};
use mlir_bridge::dialect::{linalg, memref};
use mlir_bridge::{Builder, Editor, OpError, Shaped, View, find_all};

pub fn convert_to_linalg<'c>(editor: &Editor<'c, '_>) -> Result<(), OpError<'c>> {
    for op in find_all::<OperationRef>(editor.module()) {
        if let Some((source, view)) = reshaped_buffer(op).zip(op.results().next()) {
            if let Some((_, result)) = buffer_type(source.r#type()).zip(buffer_type(view.r#type()))
            {
                editor
                    .replace_uses(view.into(), reshape(Builder::before(op), source, &result.shape));
                editor.erase(op);
            }
        } else if op.name().as_string_ref().as_str().is_ok_and(|name| name.starts_with("snn.")) {
            lower(Builder::before(op), op).map_err(|why| OpError::new(op, why))?;
            editor.erase(op);
        }
    }
    Ok(())
}

fn lower<'c: 'a, 'a>(b: Builder<'c, 'a>, op: OperationRef<'c, 'a>) -> Result<(), String> {
    if let Some(synapse) = SynapseOpInterface::cast(op) {
        self::synapse(b, synapse);
    } else if let Some(neuron) = NeuronOpInterface::cast(op) {
        self::neuron(b, neuron, &Dynamics::of(neuron)?);
    } else if let Some(window) = Window::of(op) {
        let operands: Vec<_> = op.operands().collect();
        pool(b, &window, AvgPool2dOp::cast(op).is_some(), operands[0], operands[1]);
    } else if let Some(op) = RescaleOp::cast(op) {
        map(b, &[op.input()], op.output(), |b, x| equations::rescale(b, x[0], op.into()));
    } else if let Some(op) = ConvertOp::cast(op) {
        map(b, &[op.input()], op.output(), |b, x| {
            equations::convert(b, x[0], op.unit(), element_of(x[1]))
        });
    } else if let Some(op) = ScaleOp::cast(op) {
        map(b, &[op.input(), op.factors()], op.output(), |b, x| {
            equations::scale(b, x[0], x[1], op.into(), element_of(x[2]))
        });
    } else if let Some(op) = ThresholdOp::cast(op) {
        map(b, &[op.input(), op.thresholds()], op.output(), |b, x| {
            equations::threshold(b, x[0], x[1], element_of(x[2]))
        });
    } else if let Some(op) = DelayOp::cast(op) {
        delay(b, op);
    } else {
        return Err("has no lowering".into());
    }
    Ok(())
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

fn zero<'c: 'a, 'a>(b: Builder<'c, 'a>, buffer: Value<'c, 'a>) {
    map(b, &[], buffer, |b, old| b.like(old[0], 0));
}

fn synapse<'c: 'a, 'a>(b: Builder<'c, 'a>, op: SynapseOpInterface<'c, 'a>) {
    let rank = shaped(op.output()).shape.len();
    match op.bias() {
        Some(bias) => drop(generic(
            b,
            (rank, 0),
            &[(bias, loops(b, 1))],
            &[(op.output(), loops(b, rank))],
            |_, x| vec![x[0]],
        )),
        None => zero(b, op.output()),
    }
    // The loops: the output's axes, then the weights' other axes.
    let counters = loops(b, 2 * rank);
    let (channel, input_channel) = (counters[0], counters[rank]);
    let input = match Window::of(op.operation()) {
        None => (op.input(), vec![input_channel]),
        Some(window) => {
            let group =
                AffineExpr::floor_div(channel, constant(b, window.output_channels / window.groups));
            let first = group * constant(b, window.input_channels / window.groups);
            let channel = if window.groups == 1 { input_channel } else { first + input_channel };
            windows(b, &window, op.input(), channel, &counters[1..rank], &counters[rank + 1..])
        }
    };
    let weights = (op.weights(), [&[channel], &counters[rank..]].concat());
    generic(b, (rank, rank), &[input, weights], &[(op.output(), loops(b, rank))], |b, x| {
        vec![b.add(x[2], equations::scale(b, x[0], x[1], Default::default(), element_of(x[2])))]
    });
}

fn pool<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    window: &Window,
    mean: bool,
    input: Value<'c, 'a>,
    output: Value<'c, 'a>,
) {
    let result = shaped(output);
    let element = equations::pool_accumulator(result.element);
    let sums = alloca(b, &Shaped::new(element, &result.shape));
    zero(b, sums);
    let counters = loops(b, 5);
    let input = windows(b, window, input, counters[0], &counters[1..3], &counters[3..]);
    // It is never read: its shape gives the inner loops their bounds.
    let kernel = alloca(b, &Shaped::new(element, &[window.axes[0].kernel, window.axes[1].kernel]));
    generic(
        b,
        (3, 2),
        &[input, (kernel, counters[3..].to_vec())],
        &[(sums, loops(b, 3))],
        |b, x| vec![b.add(x[2], b.cast(x[0], element))],
    );
    map(b, &[sums], output, |b, x| {
        equations::pool(b, x[0], mean.then(|| window.taps()), result.element)
    });
}

/// The padded input, indexed by the positions of windows and the taps within them.
fn windows<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    window: &Window,
    input: Value<'c, 'a>,
    channel: AffineExpr<'c>,
    positions: &[AffineExpr<'c>],
    taps: &[AffineExpr<'c>],
) -> (Value<'c, 'a>, Vec<AffineExpr<'c>>) {
    let axes = window.axes.iter().zip(positions).zip(taps);
    let indices = axes.map(|((axis, &position), &tap)| {
        position * constant(b, axis.stride) + tap * constant(b, axis.dilation)
    });
    (padded(b, window, input), [channel].into_iter().chain(indices).collect())
}

fn padded<'c: 'a, 'a>(b: Builder<'c, 'a>, window: &Window, input: Value<'c, 'a>) -> Value<'c, 'a> {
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
        tests.into_iter().fold(nearest, |value, outside| b.select(outside, b.like(value, 0), value))
    });
    padded
}

fn constant<'c: 'a, 'a>(b: Builder<'c, 'a>, value: usize) -> AffineExpr<'c> {
    AffineExpr::constant(b.context(), value as i64)
}

fn neuron<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    op: NeuronOpInterface<'c, 'a>,
    dynamics: &Dynamics<Value<'c, 'a>>,
) {
    let mut inputs = vec![op.input()];
    inputs.extend(dynamics.parameters.values().filter_map(|coefficient| match coefficient {
        Some(Coefficient::PerNeuron(each)) => Some(*each),
        _ => None,
    }));
    let outputs: Vec<_> = [op.output(), op.voltage()].into_iter().chain(op.current()).collect();
    elementwise(b, &inputs, &outputs, |b, elements| {
        let (read, written) = elements.split_at(inputs.len());
        let mut parameters = read[1..].iter();
        let dynamics = dynamics.map(|_, _| *parameters.next().expect("each has an operand"));
        let old = States { voltage: written[1], current: written.get(2).copied() };
        let (new, output) = equations::neuron(b, &dynamics, read[0], old, element_of(written[0]));
        [output, new.voltage].into_iter().chain(new.current).collect()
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
    let sizes: Vec<_> = shape.iter().map(|&size| size as i64).collect();
    let strides: Vec<i64> = (1..=sizes.len()).map(|axis| sizes[axis..].iter().product()).collect();
    let r#type = Shaped::new(shaped(buffer).element, shape).memref(b.context());
    b.value(memref::reinterpret_cast(r#type, buffer, &[], &[], &[], &[0], &sizes, &strides))
}
