//! Puts a fixed-point network beside its twin, and adds the outputs that a verdict needs.

use super::limited::{Limited, greatest, limited_values};
use super::twin::Twin;
use super::verdict::{Layer, Layout, Pair, Site};
use crate::assess::show;
use crate::dialect::forms::results;
use crate::dialect::operands::is_arithmetic;
use crate::dialect::{
    ElementwiseOpInterface, NeuronOpInterface, Parameter, ThresholdOp, fraction, shaped,
};
use crate::quantize::flow::{Flow, producer};
use crate::quantize::moves::keeps_order;
use crate::step::Step;
use crate::step::units::Units;
use itertools::Itertools;
use melior::ir::Value;
use mlir_bridge::{Editor, Element, ValueId, View, defining_op};
use std::collections::HashSet;

/// The integers by which rounding may part a value from its twin's in one step.
const ROUNDING: f64 = 4.0;

/// The outputs that it gives the step have the integers as they are, without their units.
pub fn add_twin<'c: 'a, 'a>(editor: &Editor<'c, 'a>, step: &mut Step<'c, 'a>) -> Layout {
    let (flow, units, limited) = (Flow::of(step), Units::of(step), limited_values(step));
    let twin = Twin::add(editor, step);
    let outputs = std::mem::take(&mut step.outputs);

    let mut layout = Layout::default();
    for &Limited { output, value, what, limit, level, .. } in &limited {
        let limit = (limit * units.get(value)) as f32;
        layout.sites.push(Site {
            value: show(step, value, 1.0),
            level: level as f32,
            description: format!("the {what} of {} saturates at {limit}", owner(&flow, output)),
        });
    }
    let mut pair = |signal: Value<'c, 'a>| Pair {
        tolerance: tolerance(signal) as f32,
        fixed: show(step, signal, 1.0),
        twin: show(step, twin.get(signal), 1.0),
    };
    let spikes = flow.signals.iter().copied().filter(|&signal| fires(signal));
    for signal in spikes.chain(outputs.iter().map(|x| x.value)).unique_by(|&x| ValueId::from(x)) {
        let [direct, indirect] = upstream(&flow, signal).map(|signals| {
            limited
                .iter()
                .positions(|limited| signals.contains(&limited.output.into()))
                .collect_vec()
        });
        if direct.is_empty() && indirect.is_empty() {
            continue;
        }
        let neurons = producer::<NeuronOpInterface>(signal);
        let states = neurons.map_or(Vec::new(), |op| results(op.operation()).split_off(1));
        let states = states.into_iter().map(&mut pair).collect();
        layout.layers.push(Layer { output: pair(signal), states, direct, indirect });
    }
    for output in outputs {
        let list =
            if output.label.is_once { &mut layout.last_outputs } else { &mut layout.outputs };
        list.push(pair(output.value));
    }
    layout
}

fn fires(signal: Value) -> bool {
    producer(signal).is_some_and(NeuronOpInterface::fires)
        || producer::<ThresholdOp>(signal).is_some()
}

/// The signals between one and the spikes before it: those whose elements each reach the same
/// element of it in the same step, and then the others.
fn upstream<'c: 'a, 'a>(flow: &Flow<'c, 'a>, start: Value<'c, 'a>) -> [HashSet<ValueId>; 2] {
    let mut found = [HashSet::new(), HashSet::new()];
    let mut pending = vec![(start, false)];
    while let Some((signal, is_indirect)) = pending.pop() {
        if !found[usize::from(is_indirect)].insert(signal.into()) {
            continue;
        }
        let keeps_elements = producer(signal).is_some_and(|op| {
            if NeuronOpInterface::cast(op).is_some() || ThresholdOp::cast(op).is_some() {
                return signal == start;
            }
            ElementwiseOpInterface::cast(op).is_some() || is_arithmetic(op) || keeps_order(op)
        });
        let is_analog = |&&source: &&Value| is_new_state(signal) || !fires(source);
        let sources = flow.sources(signal).iter().filter(is_analog);
        pending.extend(sources.map(|&source| (source, is_indirect || !keeps_elements)));
    }
    found
}

fn is_new_state(signal: Value) -> bool {
    defining_op::<NeuronOpInterface>(signal).is_some_and(|op| results(op.operation())[0] != signal)
}

/// How far rounding alone can part a signal from its twin. A state piles up each step's error.
fn tolerance(signal: Value) -> f64 {
    if fires(signal) || shaped(signal).element != Element::I32 {
        return 0.0;
    }
    let Some(op) = defining_op::<NeuronOpInterface>(signal) else { return ROUNDING };
    let memory = |decay| {
        let decay = greatest(op, decay) * fraction(op.d_scale());
        if decay < 1.0 { 1.0 / (1.0 - decay) } else { 1.0 }
    };
    ROUNDING * memory(Parameter::Decay) * memory(Parameter::CurDecay)
}

/// The node that a signal belongs to. Of the ops that one node became, the last has its name.
fn owner<'c: 'a, 'a>(flow: &Flow<'c, 'a>, signal: Value<'c, 'a>) -> String {
    let next =
        |&signal: &Value<'c, 'a>| flow.users(signal).iter().copied().find(|&x| !is_new_state(x));
    let mut downstream = std::iter::successors(Some(signal), next).take(flow.signals.len());
    downstream
        .find_map(|signal| flow.name(signal))
        .map_or("an unnamed node".into(), |name| format!("node '{name}'"))
}
