//! The patterns of `canonicalize`.

use super::attributes::{self, LATE, NODE};
use super::constants::{constant, constant_global, global_constant, load_global, splat};
use super::forms::results;
use super::{ConvertOp, NeuronOpInterface, Op, RescaleOp, ScaleOp, SynapseOpInterface, fraction};
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::dialect::{func, memref};
use mlir_bridge::ods::attribute;
use mlir_bridge::{
    Build, Constant, Editor, Pattern, SymbolTable, Symbols, View, defining_op, find_all, is_used,
    users,
};
use std::iter::successors;

pub(super) fn patterns() -> Vec<Pattern> {
    vec![
        Pattern::new::<Op>(drop_unused),
        Pattern::new::<RescaleOp>(rescale_by_zero),
        Pattern::new::<ScaleOp>(scale_by_one),
        Pattern::new::<ConvertOp>(drop_unnamed_copy),
        Pattern::new::<SynapseOpInterface>(drop_zero_bias),
        Pattern::new::<ConvertOp>(bypass_copy),
        Pattern::new::<func::FuncOp>(fold_scales),
    ]
}

/// The value of all elements of a constant tensor or buffer, if they are equal.
fn uniform_value(signal: Value) -> Option<f64> {
    let of_buffer = || {
        let load = defining_op::<memref::GetGlobalOp>(signal)?;
        global_constant(View::cast(Symbols::seen_from(load.operation()).lookup(load.name())?)?)
    };
    Some(splat(signal).or_else(|| constant(signal).or_else(of_buffer)?.uniform())?.to_f64())
}

/// An op on tensors writes nothing, though its effects are declared for both forms.
fn drop_unused<'c, 'a>(editor: &Editor<'c, 'a>, op: Op<'c, 'a>) -> Option<()> {
    let values = results(op.operation());
    (!values.is_empty() && !values.into_iter().any(is_used)).then(|| editor.erase(op.operation()))
}

/// x << 0 = x
fn rescale_by_zero<'c, 'a>(editor: &Editor<'c, 'a>, op: RescaleOp<'c, 'a>) -> Option<()> {
    // A convert needs a unit that is finite and above 0.
    let unit = fraction(Some(op.d_scale())).clamp(f64::MIN_POSITIVE, f64::MAX);
    (op.w_scale() == op.d_scale() && op.limit().is_none()).then(|| {
        replace_by(editor, op.operation(), super::convert(op.input(), op.output()).unit(unit))
    })
}

/// x * 1 = x
fn scale_by_one<'c, 'a>(editor: &Editor<'c, 'a>, op: ScaleOp<'c, 'a>) -> Option<()> {
    (op.shift().is_none() && op.limit().is_none() && uniform_value(op.factors())? == 1.0)
        .then(|| replace_by(editor, op.operation(), super::convert(op.input(), op.output())))
}

fn replace_by<'c, 'a>(editor: &Editor<'c, 'a>, old: OperationRef<'c, 'a>, new: impl Build<'c>) {
    let new = editor.before(old).insert(new);
    attributes::copy(editor, old, new);
    editor.replace(old, &results(new));
}

/// copy(x) = x, on tensors
fn drop_unnamed_copy<'c, 'a>(editor: &Editor<'c, 'a>, op: ConvertOp<'c, 'a>) -> Option<()> {
    let is_copy = op.updated().first()?.r#type() == op.input().r#type() && op.unit().is_none();
    (is_copy && op.operation().discardable_attribute_count() == 0)
        .then(|| editor.replace(op.operation(), &[op.input()]))
}

/// W x + 0 = W x
fn drop_zero_bias<'c, 'a>(editor: &Editor<'c, 'a>, op: SynapseOpInterface<'c, 'a>) -> Option<()> {
    (uniform_value(op.bias()?)? == 0.0).then(|| op.set_bias(editor, None))
}

/// neurons(copy(x)) = neurons(x)
fn bypass_copy<'c, 'a>(editor: &Editor<'c, 'a>, op: ConvertOp<'c, 'a>) -> Option<()> {
    let neurons = NeuronOpInterface::cast(sole_reader(op.operation(), op.output())?)?;
    let is_copy = op.input().r#type() == op.output().r#type();
    // A view or an argument might share its memory with what the neurons write.
    let is_apart =
        defining_op::<memref::AllocaOp>(op.input()).is_some() && users(op.input()).len() == 2;
    (is_copy && is_apart && neurons.input() == op.output()).then(|| {
        neurons.set_input(editor, op.input());
        editor.erase(op.operation());
    })
}

/// s (W x + b) = (s W) x + s b, in float
///
/// It adds globals, so it matches the function: that happens only where the driver has the module.
fn fold_scales<'c, 'a>(editor: &Editor<'c, 'a>, function: func::FuncOp<'c, 'a>) -> Option<()> {
    let synapses = find_all::<SynapseOpInterface>(function.operation());
    let scale_after = |op: SynapseOpInterface<'c, 'a>| {
        Some((op, ScaleOp::cast(sole_reader(op.operation(), op.output())?)?))
    };
    let mut pairs = synapses.into_iter().flat_map(scale_after).peekable();
    pairs.peek()?;
    let mut globals = SymbolTable::nearest(function.operation())?;
    pairs.flat_map(|(synapse, scale)| fold_scale(editor, &mut globals, synapse, scale)).last()
}

fn fold_scale<'c, 'a>(
    editor: &Editor<'c, 'a>,
    globals: &mut SymbolTable<'c, 'a>,
    synapse: SynapseOpInterface<'c, 'a>,
    scale: ScaleOp<'c, 'a>,
) -> Option<()> {
    let constant = |buffer| {
        let name = defining_op::<memref::GetGlobalOp>(buffer)?.name();
        Some((name, global_constant(View::cast(globals.lookup(name)?)?)?))
    };
    // The synapse will write there while it still reads its input.
    let is_apart = defining_op::<memref::AllocaOp>(scale.output()).is_some()
        && users(scale.output()).iter().all(|&user| {
            user.block() == scale.operation().block() && !user.is_before_in_block(scale.operation())
        });
    // The channels of a synapse on rows are the last axis, not the first.
    let is_on_rows = matches!(synapse, SynapseOpInterface::Linear(op) if super::types::shaped(op.input()).shape.len() > 1);
    if !is_apart
        || is_on_rows
        || scale.input() != synapse.output()
        || synapse.operation().has_attribute(LATE)
    {
        return None;
    }
    let (weights, (_, factors)) = (constant(synapse.weights())?, constant(scale.factors())?);
    let bias = synapse.bias().map_or(Some(None), |bias| constant(bias).map(Some))?;
    let factors = channel_factors(&factors)?;

    let b = editor.before(scale.operation());
    let mut scaled = |(name, values): (&str, Constant)| {
        let per_channel = values.shaped().count() / factors.len();
        let products = values
            .numbers()
            .enumerate()
            .map(|(index, value)| value.to_f64() * factors[index / per_channel]);
        let values = Constant::from_numbers(values.shaped().clone(), products);
        let name = format!("{name}_scaled");
        let global = constant_global(editor.context(), &name, &values).build(b.location()).ok()?;
        let global = memref::GlobalOp::cast(globals.insert(editor, global).ok()?)?;
        Some(load_global(b, global.sym_name(), values.shaped()))
    };
    synapse.set_weights(editor, scaled(weights)?);
    synapse.set_bias(editor, bias.and_then(&mut scaled));
    synapse.set_output(editor, scale.output());
    editor.set_attribute::<str>(
        synapse.operation(),
        NODE,
        attribute::<str>(scale.operation(), NODE),
    );
    editor.move_to(synapse.operation(), b);
    editor.erase(scale.operation());
    Some(())
}

/// One factor for each output channel, if they are finite floats that are equal within a channel.
fn channel_factors(factors: &Constant) -> Option<Vec<f64>> {
    let values: Vec<_> = factors.numbers().map(|factor| factor.to_f64()).collect();
    let channels = values.chunks(values.len() / factors.shaped().shape.first()?);
    let uniform = |channel: &[f64]| {
        channel
            .iter()
            .all(|&factor| factor.is_finite() && factor == channel[0])
            .then_some(channel[0])
    };
    channels.map(uniform).collect::<Option<_>>().filter(|_| factors.element().is_float())
}

/// The next op that touches memory, if the buffer is a temporary between `writer` and it alone.
fn sole_reader<'c: 'a, 'a>(
    writer: OperationRef<'c, 'a>,
    buffer: Value<'c, 'a>,
) -> Option<OperationRef<'c, 'a>> {
    defining_op::<memref::AllocaOp>(buffer)?;
    let is_passive = |&op: &OperationRef<'c, 'a>| {
        matches!(memref::Op::cast(op), Some(memref::Op::Alloca(_) | memref::Op::GetGlobal(_)))
    };
    let next = successors(writer.next_in_block(), OperationLike::next_in_block)
        .find(|op| !is_passive(op))?;
    let users = users(buffer);
    (users.len() == 2 && users.contains(&next)).then_some(next)
}
