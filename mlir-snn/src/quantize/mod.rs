//! `--snn-quantize`: from float to fixed point, with i8 weights and i32 states on the same ops.
//!
//! Every integer signal has a *unit*, the real value of 1, and a *bound* that it cannot pass.
//! Units are chosen for resolution. Wherever a bound could overflow an i32, the op gets a limit and
//! saturates, so nothing ever wraps. What has no form in integers stays in float, between
//! `snn.convert`s.

mod demands;
mod details;
mod domains;
mod float_nodes;
pub(crate) mod flow;
mod magnitude;
mod magnitudes;
pub(crate) mod moves;
pub(crate) mod neurons;
mod outliers;
mod sensitivity;
mod signals;
mod synapses;
mod translate;
mod weights;

pub(crate) use float_nodes::float_nodes;
pub(crate) use translate::Translation;

use crate::dialect::attributes::ASSUMED_INPUTS;
use crate::dialect::forms::results;
use crate::dialect::{NeuronOpInterface, SynapseOpInterface, shaped};
use crate::step::Step;
use crate::transform::name_neurons;
use melior::ir::operation::OperationLike;
use melior::ir::{Location, Value};
use mlir_bridge::ods::Unit;
use mlir_bridge::{Editor, OpError, ValueId, View, walk};
use std::collections::HashSet;

/// The values that an input will take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InputRange {
    /// Spikes or counts, of at most this magnitude.
    Whole(f64),
    /// Real numbers, of at most this magnitude.
    Real(f64),
}

impl Default for InputRange {
    /// Whatever fits an i8.
    fn default() -> Self {
        Self::Whole(127.0)
    }
}

impl InputRange {
    pub(crate) fn fits_i8(self) -> bool {
        matches!(self, Self::Whole(most) if most <= i8::MAX.into())
    }

    /// The range that also holds these values.
    pub(crate) fn including(self, values: &[f32]) -> Self {
        let (Self::Whole(before) | Self::Real(before)) = self;
        let largest = values.iter().fold(before, |largest, value| largest.max(value.abs().into()));
        match self {
            Self::Whole(_) if values.iter().all(|value| value.fract() == 0.0) => {
                Self::Whole(largest)
            }
            _ => Self::Real(largest),
        }
    }

    fn check(self) -> Result<(), String> {
        let (least, most) = match self {
            Self::Whole(most) => (0.0, most),
            Self::Real(most) => (1e-30, most),
        };
        if (least..=f32::MAX.into()).contains(&most) {
            return Ok(());
        }
        Err(format!("the range of an input must be a positive number, but is {most}"))
    }
}

/// Puts the step function, which is on tensors, in fixed point. One that is already stays as it is.
///
/// `ranges` has one for each input, or one for all, or none if whole numbers are only assumed.
pub(crate) fn quantize<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    ranges: &[InputRange],
) -> Result<(), OpError<'c>> {
    let Some(Translation { fixed, ops, .. }) = add_fixed_point(editor, ranges)? else {
        return confirm_inputs(editor, ranges);
    };
    let operands =
        ops.iter().flat_map(|&op| walk(op)).flat_map(|op| op.operands().collect::<Vec<_>>());
    let used: HashSet<ValueId> = operands.chain(fixed.returned()).map(Into::into).collect();
    let mut old_ops = fixed.ops();
    old_ops.truncate(old_ops.len() - ops.len());
    // The new ops share the constants that did not change.
    for op in old_ops.into_iter().filter(|&op| !used.contains(&results(op)[0].into())) {
        editor.erase(op);
    }
    let function = fixed.function.operation();
    editor.set_attribute::<Unit>(function, ASSUMED_INPUTS, ranges.is_empty().then_some(true));
    fixed.commit(editor);
    Ok(())
}

/// Adds the network in fixed point to the step function, after the float one and with arguments of
/// its own. It adds nothing to a network that is in fixed point already.
pub(crate) fn add_fixed_point<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    ranges: &[InputRange],
) -> Result<Option<Translation<'c, 'a>>, OpError<'c>> {
    let nowhere = Location::unknown(editor.context());
    ranges.iter().try_for_each(|range| range.check()).map_err(|why| OpError::at(nowhere, why))?;
    if is_in_fixed_point(&Step::find(editor.module())?)? {
        return Ok(None);
    }
    name_neurons(editor)?;
    translate::translate(editor, &Step::find(editor.module())?, ranges).map(Some)
}

/// Quantizing makes integers of all inputs and synapses. Any other op may have stayed in float.
fn is_in_fixed_point<'c: 'a, 'a>(step: &Step<'c, 'a>) -> Result<bool, OpError<'c>> {
    let is_float = |value: Value| shaped(value).element.is_float();
    let synapses = step.ops().into_iter().filter_map(SynapseOpInterface::cast);
    let inputs = step.inputs.iter().map(|input| input.value);
    let decisive: Vec<_> = inputs.chain(synapses.map(|synapse| synapse.input())).collect();
    if !decisive.iter().copied().any(is_float) {
        return Ok(true);
    }
    let neurons = step.ops().into_iter().filter_map(NeuronOpInterface::cast);
    if decisive.into_iter().chain(neurons.map(|neurons| neurons.input())).all(is_float) {
        return Ok(false);
    }
    let why = "the network is partly in fixed point, so it cannot be quantized";
    Err(OpError::at(step.function.operation().location(), why))
}

/// Ranges that are given for a network in fixed point can only confirm what it assumed.
fn confirm_inputs<'c>(editor: &Editor<'c, '_>, ranges: &[InputRange]) -> Result<(), OpError<'c>> {
    let function = Step::find(editor.module())?.function.operation();
    if ranges.is_empty() || !function.has_attribute(ASSUMED_INPUTS) {
        return Ok(());
    }
    if !ranges.iter().all(|range| range.fits_i8()) {
        return Err(OpError::at(
            function.location(),
            "the network is in fixed point already, for inputs that are whole numbers from -128 to \
             127; quantize the float network instead",
        ));
    }
    editor.set_attribute::<Unit>(function, ASSUMED_INPUTS, None);
    Ok(())
}

/// The least power of two that is not below `value`, which must be positive.
pub(crate) fn power_of_two_above(value: f64) -> f64 {
    value.log2().ceil().exp2()
}

/// The largest magnitude among the elements.
pub(crate) fn largest(constant: &mlir_bridge::Constant) -> f64 {
    constant.numbers().fold(0.0, |largest, number| number.to_f64().abs().max(largest))
}

/// The elements of an operand that has been checked to be a constant.
pub(crate) fn parameter(value: Value) -> mlir_bridge::Constant {
    crate::dialect::constant(value).expect("the operand is a constant")
}

/// The largest magnitude of an integer type.
pub(crate) fn reach_of(element: mlir_bridge::Element) -> f64 {
    -*element.signed_range().start() as f64
}
