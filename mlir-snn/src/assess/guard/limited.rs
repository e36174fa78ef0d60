//! Finds the values of a fixed-point network that can saturate.
//!
//! It goes by the ops alone, so it works on stored IR too.

use crate::dialect::forms::results;
use crate::dialect::{
    Coefficient, Dynamics, Fire, NeuronOpInterface, Parameter, RescaleOp, ScaleOp, constant, shaped,
};
use crate::quantize::largest;
use crate::step::Step;
use melior::ir::{OperationRef, Value};
use mlir_bridge::View;

/// A value that can saturate.
pub struct Limited<'c, 'a> {
    /// The output of the op that limits it.
    pub output: Value<'c, 'a>,
    pub value: Value<'c, 'a>,
    /// It is a count of spikes, and so is never negative.
    pub is_count: bool,
    /// The magnitude from which it may have been at its limit during the step.
    pub level: f64,
    pub limit: f64,
    pub what: &'static str,
}

pub fn limited_values<'c: 'a, 'a>(step: &Step<'c, 'a>) -> Vec<Limited<'c, 'a>> {
    let mut found = Vec::new();
    for op in step.ops() {
        let output = results(op)[0];
        if let Some(limit) = limit_of(op).map(|limit| limit as f64) {
            let what = "signal";
            found.push(Limited {
                output,
                value: output,
                is_count: false,
                what,
                limit,
                level: limit,
            });
        }
        let neurons = NeuronOpInterface::cast(op).filter(|_| !shaped(output).element.is_float());
        found.extend(neurons.into_iter().flat_map(limited_in_neurons));
    }
    found
}

fn limit_of(op: OperationRef) -> Option<i64> {
    let Some(rescale) = RescaleOp::cast(op) else { return ScaleOp::cast(op)?.limit() };
    let shift = (rescale.d_scale() - rescale.w_scale()).max(0);
    rescale.limit().map(|limit| limit >> shift << shift)
}

/// A voltage is read after its reset, which hides how high it was. One spike takes at most two
/// thresholds off it. Where spikes are counted, either the count or the voltage is still large.
fn limited_in_neurons<'c: 'a, 'a>(op: NeuronOpInterface<'c, 'a>) -> Vec<Limited<'c, 'a>> {
    let output = results(op.operation())[0];
    let threshold = greatest(op, Parameter::Threshold);
    let limit = op.limit().map(|limit| limit as f64);
    let counts = op.fire() == Some(Fire::Count);
    let mut found = Vec::new();
    if let Some(limit) = limit {
        let state =
            |value, what, level| Limited { output, value, is_count: false, what, limit, level };
        let (current, voltage) = op.updated_states();
        let level = if counts { (limit / 2.0).floor() } else { (limit - 2.0 * threshold).max(1.0) };
        found.extend(current.map(|current| state(current, "current", limit)));
        found.push(state(voltage, "voltage", level));
    }
    if counts {
        let most_spikes = *shaped(output).element.signed_range().end() as f64;
        let at_limit = limit.map_or(most_spikes, |limit| (limit / threshold).min(most_spikes));
        found.push(Limited {
            output,
            value: output,
            is_count: true,
            what: "spike count",
            limit: at_limit.floor(),
            level: (at_limit / 2.0).floor().max(1.0),
        });
    }
    found
}

/// The largest magnitude of a parameter of the neurons, or 0 if it is not given or not a constant.
pub fn greatest(op: NeuronOpInterface, parameter: Parameter) -> f64 {
    match Dynamics::of(op).expect("the op has been verified").parameters[parameter] {
        Some(Coefficient::Uniform(number)) => number.to_f64().abs(),
        Some(Coefficient::PerNeuron(each)) => constant(each).as_ref().map_or(0.0, largest),
        None => 0.0,
    }
}
