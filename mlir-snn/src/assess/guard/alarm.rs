//! Adds the alarm to a network, at as little cost as may be. A false alarm costs only a second run.
//!
//! Each value that is watched gets a state with the largest magnitude that each element has had,
//! which the neurons' own sweep updates. Only after a call's last step are those compared with their
//! levels. The comparisons become spikes, and a synapse counts them: it does nothing in the usual
//! case that there are none.

use super::limited::{Limited, limited_values};
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::forms::{empty, reshape};
use crate::dialect::{
    self as snn, Fire, NeuronOpInterface, RescaleOp, ScaleOp, SynapseOpInterface, ThresholdOp,
    Window, constant, fraction, shaped,
};
use crate::quantize::flow::{Flow, is_addition, producer};
use crate::quantize::moves::moved;
use crate::quantize::{largest, parameter, reach_of};
use crate::step::{Label, Step};
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::dialect::{arith, math};
use mlir_bridge::{Builder, Constant, Element, Shaped, ValueId, View};
use std::collections::HashMap;

/// This many spikes of one neuron in a step raise the alarm. That is far below their limit, but it
/// bounds the sums that they feed, so most of those need no watch of their own.
const MANY_SPIKES: f64 = 64.0;

/// How many steps one call of the program may take.
#[derive(Clone, Copy, PartialEq)]
pub enum Calls {
    /// The alarm is read after each step, so it needs no states.
    OneStep,
    ManySteps,
}

/// Adds the alarm as the last output, which is taken once. Returns false, and adds nothing, if
/// nothing can saturate.
pub fn add<'c: 'a, 'a>(step: &mut Step<'c, 'a>, calls: Calls) -> bool {
    let (mut limited, b) = (limited_values(step), step.builder());
    if limited.is_empty() {
        return false;
    }
    let bounds = quiet_bounds(&Flow::of(step));
    limited.retain(|limited| bounds[&limited.value.into()] >= alarm_level(limited));
    let mut counts = Vec::new();
    for values in limited.chunk_by(|one, next| one.output == next.output) {
        let mut flags = Vec::new();
        for limited in values {
            let mut size = b.cast(limited.value, Element::I32);
            if !limited.is_count {
                size = b.value(math::absi(size));
            }
            if calls == Calls::ManySteps {
                let peak = step.add_state(&shaped(size), Label::named("peak"));
                size = b.value(arith::maxsi(peak, size));
                step.carry(peak, size);
            }
            flags.push(b.at_or_above(size, b.like(size, alarm_level(limited) as i64)));
        }
        counts.extend(
            flags.into_iter().reduce(|x, y| b.value(arith::ori(x, y))).map(|x| count(b, x)),
        );
    }
    if !counts.is_empty() {
        step.add_output(
            b.sum(&counts),
            Label { is_once: true, unit: Some(1.0), ..Label::named("alarm") },
        );
    }
    !counts.is_empty()
}

/// The number of a mask's elements that are set.
fn count<'c: 'a, 'a>(b: Builder<'c, 'a>, mask: Value<'c, 'a>) -> Value<'c, 'a> {
    let flags = Shaped { element: Element::I32, ..shaped(mask) };
    let spikes = b.only(mask, b.constant(flags.tensor(b.context()), 1));
    let ones = b.constant(Shaped::new(Element::I8, &[1, flags.count()]).tensor(b.context()), 1);
    let total = empty(b, &Shaped::new(Element::I32, &[1]));
    b.value(snn::linear(reshape(b, spikes, &[flags.count()]), ones, total))
}

fn alarm_level(limited: &Limited) -> f64 {
    if limited.is_count { limited.level.min(MANY_SPIKES) } else { limited.level }
}

/// The magnitude that each signal cannot pass while no count of spikes has raised the alarm.
fn quiet_bounds(flow: &Flow) -> HashMap<ValueId, f64> {
    let of_type = |signal: Value| match mlir_bridge::Element::of(signal.r#type()) {
        Some(element) if !element.is_float() => reach_of(element),
        _ => f64::MAX,
    };
    let mut bounds: HashMap<_, _> = flow.signals.iter().map(|&x| (x.into(), of_type(x))).collect();
    // The second round carries the bounds along recurrent edges.
    for &signal in flow.signals.iter().chain(&flow.signals).filter(|&&x| of_type(x) < f64::MAX) {
        let input: f64 = flow.sources(signal).iter().map(|&x| bounds[&x.into()]).sum();
        let bound = match (flow.state(signal), constant(signal)) {
            (Some(state), _) => state.label.initial.is_none().then_some(input),
            (_, Some(values)) => Some(largest(&values)),
            _ => producer(signal).and_then(|op| output_bound(op, input)),
        };
        bounds.extend(bound.map(|bound| (signal.into(), bound.ceil().min(of_type(signal)))));
    }
    bounds
}

/// `input` is the sum of the bounds of the op's sources.
fn output_bound(op: OperationRef, input: f64) -> Option<f64> {
    if is_addition(op) || moved(op).is_some() {
        Some(input)
    } else if let Some(synapse) = SynapseOpInterface::cast(op) {
        let bias = synapse.bias().map_or(0.0, |bias| largest(&parameter(bias)));
        Some(largest_row_sum(&parameter(synapse.weights())) * input + bias)
    } else if let Some(window) = Window::of(op) {
        Some(input * window.taps() as f64)
    } else if let Some(rescale) = RescaleOp::cast(op) {
        Some(input * fraction(Some(rescale.w_scale() - rescale.d_scale())))
    } else if let Some(scale) = ScaleOp::cast(op) {
        Some(input * largest(&constant(scale.factors())?) * fraction(scale.shift()))
    } else if let Some(neurons) = NeuronOpInterface::cast(op) {
        neurons.fires().then_some(if neurons.fire() == Some(Fire::Count) {
            MANY_SPIKES
        } else {
            1.0
        })
    } else {
        ThresholdOp::cast(op).map(|_| 1.0)
    }
}

fn largest_row_sum(weights: &Constant) -> f64 {
    let length = weights.shaped().count() / weights.shaped().shape[0];
    if weights.element() != Element::I8 {
        return largest(weights) * length as f64;
    }
    let size = |&byte: &u8| u64::from(byte.cast_signed().unsigned_abs());
    let sums = weights.bytes().chunks(length).map(|row| row.iter().map(size).sum::<u64>());
    sums.max().unwrap_or(0) as f64
}
