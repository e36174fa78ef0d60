//! Checks that a step function on tensors is a network: that both lowerings can take each of its
//! ops, that the code will stay within its buffers, and that it is within the [`limits`].

use super::Step;
use crate::dialect::attributes::NODE;
use crate::dialect::constants::{constant, is_constant, splat};
use crate::dialect::forms::{Slice, reshaped, results};
use crate::dialect::operands::{is_arithmetic, linalg_outputs, sources};
use crate::dialect::types::{is_bit, is_mask, shaped, tensor_type};
use crate::dialect::{DelayOp, GatherOp, Op, PoolOpInterface, SynapseOpInterface, Window};
use crate::limits;
use itertools::Itertools;
use melior::ir::operation::OperationLike;
use melior::ir::{AffineExpr, OperationRef, RegionLike, TypeLike, Value, ValueLike};
use mlir_bridge::dialect::{arith, linalg, math, tensor};
use mlir_bridge::ods::attribute;
use mlir_bridge::{Element, OpError, ValueId, View, arguments, defining_op, is_used, operations};
use std::collections::HashMap;

type Outcome = Result<(), String>;

pub const NOT_A_NETWORK: &str = "cannot be part of a network, which has only snn ops, constants, \
    arith and math ops on whole signals, linalg ops, buffers, copies, reshapes and static slices";

pub const UNWRITTEN: &str = "reads a buffer that nothing has written";

pub fn check<'c: 'a, 'a>(step: &Step<'c, 'a>) -> Result<(), OpError<'c>> {
    let function = step.function.operation();
    if step.inputs.is_empty() || step.outputs.is_empty() {
        return Err(OpError::new(function, "needs at least one input and one output"));
    }
    if step.returned().any(is_empty) {
        return Err(OpError::new(function, "returns a tensor that nothing has written"));
    }
    let mut ports = step.inputs.iter().chain(&step.outputs);
    if let Some(port) = ports.find(|port| is_long(port.value)) {
        return Err(OpError::new(
            function,
            format!("has i64 as its port '{}'; use i32", port.label.name),
        ));
    }
    let checker = Checker::new(step);
    for op in step.ops() {
        checker.op(op).map_err(|why| OpError::new(op, why))?;
        for inner in op.regions().flat_map(mlir_bridge::blocks).flat_map(operations) {
            within_region(inner).map_err(|why| OpError::new(inner, why))?;
        }
    }
    check_size(step).map_err(|(op, why)| OpError::new(op, format!("is too large: {why}")))
}

/// Finds the op that takes a network past the [`limits`]. Its signals must have static shapes.
pub fn check_size<'c: 'a, 'a>(step: &Step<'c, 'a>) -> Result<(), (OperationRef<'c, 'a>, String)> {
    let function = step.function.operation();
    let mut size = Size::default();
    for input in &step.inputs {
        size.add(Some(&input.label.name), shaped(input.value).count(), 1)
            .map_err(|why| (function, why))?;
    }
    for op in step.ops() {
        size.add_op(op).map_err(|why| (op, why))?;
    }
    // A neuron's states are as large as its output, and are not counted twice.
    let states = step.states.iter().map(|state| shaped(state.before).count());
    if states.fold(0, usize::saturating_add) > 2 * limits::TOTAL_SIGNAL_ELEMENTS {
        let limit = 2 * limits::TOTAL_SIGNAL_ELEMENTS;
        return Err((function, format!("its states have over {limit} elements, the limit")));
    }
    Ok(())
}

fn is_long(value: Value) -> bool {
    Element::of(value.r#type()) == Some(Element::I64)
}

fn is_empty(value: Value) -> bool {
    defining_op::<tensor::EmptyOp>(value).is_some()
}

struct Checker<'s, 'c, 'a> {
    step: &'s Step<'c, 'a>,
    /// How often each value is an operand or is returned.
    uses: HashMap<ValueId, usize>,
}

impl<'s, 'c: 'a, 'a> Checker<'s, 'c, 'a> {
    fn new(step: &'s Step<'c, 'a>) -> Self {
        let mut uses: HashMap<_, _> =
            step.users().into_iter().map(|(value, users)| (value, users.len())).collect();
        step.returned().for_each(|value| *uses.entry(value.into()).or_default() += 1);
        Self { step, uses }
    }

    fn op(&self, op: OperationRef<'c, 'a>) -> Outcome {
        if let Some(op) = arith::ConstantOp::cast(op) {
            return readable(op.result());
        }
        let is_signal = |value: Value| {
            let is_number = tensor_type(value.r#type()).is_some();
            (is_number || (is_mask(value) && is_arithmetic(op))) && shaped(value).count() > 0
        };
        let is_setting = |value: Value| {
            linalg_outputs(op).is_some() && is_constant(value) && !value.r#type().is_shaped()
        };
        let has_signals = op.operands().all(|operand| is_signal(operand) || is_setting(operand))
            && op.result_count() > 0
            && results(op).into_iter().all(is_signal);
        if !has_signals {
            return Err(NOT_A_NETWORK.into());
        }
        let is_move = tensor::Op::cast(op).is_some_and(|op| !matches!(op, tensor::Op::Empty(_)))
            || matches!(
                linalg::Op::cast(op),
                Some(linalg::Op::Transpose(_) | linalg::Op::Broadcast(_))
            );
        if is_move && reshaped(op).is_none() && is_long(results(op)[0]) {
            return Err("cannot move elements of i64; use i32".into());
        }
        if linalg::SoftmaxOp::cast(op).is_some_and(|op| !shaped(op.input()).element.is_float()) {
            return Err("needs floats".into());
        }
        if let Some(outputs) = linalg_outputs(op) {
            return loop_nest(op, outputs.start);
        }
        if linalg::Op::cast(op).is_some() {
            return Err(NOT_A_NETWORK.into());
        }
        let is_overlapping = |slice: Slice| {
            slice.strides.iter().zip(slice.sizes).any(|(&stride, size)| stride == 0 && size > 1)
        };
        if tensor::InsertSliceOp::cast(op).is_some() && Slice::of(op).is_some_and(is_overlapping) {
            return Err("has a stride of 0, so it would write one element several times".into());
        }
        let whole = tensor::InsertSliceOp::cast(op).map(|op| op.dest());
        if sources(op).into_iter().any(|source| is_empty(source) && Some(source) != whole) {
            return Err(UNWRITTEN.into());
        }
        if let Some(op) = Op::cast(op) {
            return self.snn_op(op);
        }
        let is_known = is_arithmetic(op)
            || reshaped(op).is_some()
            || tensor::EmptyOp::cast(op).is_some()
            || tensor::ConcatOp::cast(op).is_some()
            || (tensor::Op::cast(op).is_some() && Slice::of(op).is_some());
        if is_known { lowers_to_llvm(op) } else { Err(NOT_A_NETWORK.into()) }
    }

    fn snn_op(&self, op: Op<'c, 'a>) -> Outcome {
        let mut parameters = Vec::new();
        if let Some(synapse) = SynapseOpInterface::cast(op.operation()) {
            parameters.extend([synapse.weights()].into_iter().chain(synapse.bias()));
        } else if let Some(gather) = GatherOp::cast(op.operation()) {
            parameters.push(gather.indices());
        } else if let Some(delay) = DelayOp::cast(op.operation()) {
            parameters.push(delay.steps());
            self.owns_its_states(delay)?;
        } else if matches!(op, Op::View(_) | Op::Events(_)) {
            return Err("belongs to the vector lowering, and cannot be part of a network".into());
        }
        match parameters.into_iter().all(is_constant) {
            true => Ok(()),
            false => Err("needs its parameters to be constants".into()),
        }
    }

    /// The vector lowering keeps a delay's past in a form of its own, so nothing else may see it.
    fn owns_its_states(&self, op: DelayOp<'c, 'a>) -> Outcome {
        for (before, &after) in [op.history(), op.cursor()].into_iter().zip(&op.updated()[1..]) {
            let state = self.step.states.iter().find(|state| state.before == before);
            let is_alone =
                [before, after].iter().all(|&value| self.uses.get(&value.into()) == Some(&1));
            let Some(state) = state.filter(|state| state.after == after && is_alone) else {
                return Err(
                    "needs its history and its cursor to be states that no other op uses".into()
                );
            };
            if state.label.initial.is_some() {
                return Err("needs states that start at 0".into());
            }
        }
        Ok(())
    }
}

fn readable(value: Value) -> Outcome {
    if !value.r#type().is_shaped() {
        return Ok(());
    }
    if tensor_type(value.r#type()).is_none() && !is_mask(value) {
        return Err(NOT_A_NETWORK.into());
    }
    if shaped(value).count() > limits::PARAMETERS {
        return Err(format!("has more than {} elements, the limit", limits::PARAMETERS));
    }
    match splat(value).is_some() || constant(value).is_some() {
        true => Ok(()),
        false => Err("is a constant that lacks its data".into()),
    }
}

fn loop_nest(op: OperationRef, inputs: usize) -> Outcome {
    let body = op.first_region().and_then(|region| region.first_block());
    let is_read: Vec<_> = body.into_iter().flat_map(arguments).map(is_used).collect();
    for (index, operand) in op.operands().enumerate() {
        if is_empty(operand) && is_read.get(index).copied().unwrap_or(index < inputs) {
            return Err(UNWRITTEN.into());
        }
    }
    // Upstream checks only a loop's first and last index against the shape.
    let maps = linalg::GenericOp::cast(op).map(|op| op.indexing_maps()).unwrap_or_default();
    for (map, output) in maps.iter().zip(op.operands()).skip(inputs) {
        let axes = (0..map.result_count()).flat_map(|n| map.result(n));
        let counters = axes.filter(|index| index.is_dim()).map(|index| index.dim_position());
        let long_axes = shaped(output).shape.into_iter().filter(|&size| size > 1).count();
        if is_empty(output) && counters.unique().count() < long_axes {
            return Err("may leave part of its output unwritten; fill that first".into());
        }
    }
    let mut indices =
        maps.iter().flat_map(|map| (0..map.result_count()).flat_map(|n| map.result(n)));
    let steps = ["strides", "dilations"].into_iter().flat_map(|name| op.attribute(name));
    let steps = steps.flat_map(mlir_bridge::Constant::from_attribute);
    match indices.all(never_falls)
        && steps.into_iter().all(|all| all.numbers().all(|step| step.to_i64() > 0))
    {
        true => Ok(()),
        false => {
            Err("has an index that may fall as its loops go on; use snn.gather for that".into())
        }
    }
}

fn never_falls(index: AffineExpr) -> bool {
    let is_scaled = index.is_mul() || index.is_floor_div() || index.is_ceil_div();
    match () {
        () if index.is_add() => never_falls(index.lhs()) && never_falls(index.rhs()),
        () if is_scaled => {
            never_falls(index.lhs())
                && index.rhs().is_constant()
                && index.rhs().constant_value() > 0
        }
        () => index.is_dim() || index.is_constant(),
    }
}

/// An op in the region of a `linalg` op.
fn within_region(op: OperationRef) -> Outcome {
    let is_known = arith::Op::cast(op).is_some()
        || math::Op::cast(op).is_some()
        || matches!(linalg::Op::cast(op), Some(linalg::Op::Index(_) | linalg::Op::Yield(_)));
    let is_scalar = |value: Value| {
        let found = value.r#type();
        !found.is_shaped() && (Element::of(found).is_some() || is_bit(found) || found.is_index())
    };
    match is_known && op.operands().chain(results(op)).all(is_scalar) {
        true => lowers_to_llvm(op),
        false => Err(
            "cannot be part of a network: a linalg op may hold only arith and math ops on scalars \
            of f16, bf16, f32, f64, i1, i8, i16, i32, i64 or index"
                .into(),
        ),
    }
}

/// Refuses the few arithmetic ops that upstream has no direct lowering for, or no accurate one.
fn lowers_to_llvm(op: OperationRef) -> Outcome {
    use math::Op::{Acosh, Asinh, Atanh, Cbrt, Erf, Erfc, IPowI, IsNormal};

    // LLVM takes the mode as a promise about the CPU's setting, and does not round that way itself.
    if arith::TruncFOp::cast(op).is_some_and(|op| op.roundingmode().is_some()) {
        return Err("always rounds to the nearest here; leave its rounding mode out".into());
    }
    let is_double = || Element::of(results(op)[0].r#type()) == Some(Element::F64);
    let is_missing = match math::Op::cast(op) {
        Some(Erf(_) | Erfc(_)) => is_double(),
        Some(found) => {
            matches!(found, Acosh(_) | Asinh(_) | Atanh(_) | Cbrt(_) | IPowI(_) | IsNormal(_))
        }
        None => matches!(
            arith::Op::cast(op),
            Some(arith::Op::ScalingExtF(_) | arith::Op::ScalingTruncF(_))
        ),
    };
    if is_missing {
        Err("has no lowering to LLVM; write it with other math ops".into())
    } else {
        Ok(())
    }
}

/// The elements of the signals so far.
#[derive(Default)]
struct Size(usize);

impl Size {
    fn add_op(&mut self, op: OperationRef) -> Outcome {
        if arith::ConstantOp::cast(op).is_some() || tensor::EmptyOp::cast(op).is_some() {
            return Ok(());
        }
        let (mut elements, mut copies) = (shaped(results(op)[0]).count(), 1);
        if let Some(window) = Window::of(op) {
            if matches!(PoolOpInterface::cast(op), Some(pool) if pool.is_max()) {
                // It is compiled with a table of where each element of each window lies.
                copies = window.taps();
            }
            let padded = window.axes.iter().map(|axis| axis.padded());
            elements = padded.fold(window.input_channels, usize::saturating_mul).max(elements);
            copies = copies.saturating_mul(shaped(results(op)[0]).count()).div_ceil(elements);
        }
        if let Some(delay) = DelayOp::cast(op) {
            copies = shaped(delay.history()).shape[0];
        }
        self.add(attribute::<str>(op, NODE), elements, copies)
    }

    fn add(&mut self, node: Option<&str>, elements: usize, copies: usize) -> Outcome {
        let name = || node.map_or("a signal".into(), |name| format!("node '{name}'"));
        let (most, most_in_all) = (limits::SIGNAL_ELEMENTS, limits::TOTAL_SIGNAL_ELEMENTS);
        if elements > most {
            return Err(format!("{} has {elements} elements; the limit is {most}", name()));
        }
        self.0 = self.0.saturating_add(elements.saturating_mul(copies));
        if self.0 > most_in_all {
            return Err(format!(
                "{} takes the network's signals and delays past {most_in_all} elements, the limit",
                name()
            ));
        }
        Ok(())
    }
}
