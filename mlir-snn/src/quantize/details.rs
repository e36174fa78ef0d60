//! Finds the small parts of each signal that rounding must not lose.

use super::domains::Domains;
use super::flow::{Flow, is_addition, producer};
use super::magnitudes::Magnitudes;
use super::moves::moved;
use super::neurons::{self, Neurons};
use super::sensitivity::Sensitivity;
use super::{largest, outliers, parameter, weights};
use crate::dialect::{
    NeuronOpInterface, PoolOpInterface, ScaleOp, SynapseOpInterface, ThresholdOp, Window, constant,
};
use crate::step::Step;
use melior::ir::{OperationRef, Value};
use mlir_bridge::{Constant, ValueId, View};
use std::collections::HashMap;

#[derive(Clone)]
pub struct Details {
    /// The least contribution to the signal that matters, or infinity.
    pub faintest: f64,
    /// For a synapse that has to be split, the weights of each part.
    pub parts: Vec<Vec<f32>>,
    /// What one input gives through the finest part, where no threshold says that less will do.
    pub finest_part: Option<f64>,
}

/// The details of each signal.
pub fn find<'c: 'a, 'a>(
    step: &Step<'c, 'a>,
    flow: &Flow<'c, 'a>,
    domains: &Domains,
    magnitudes: &Magnitudes,
) -> HashMap<ValueId, Details> {
    let sensitivities = sensitivities(step, flow, domains);
    let mut all = HashMap::<ValueId, Details>::new();
    for &signal in &flow.signals {
        let sensitivity = sensitivities[&signal.into()];
        let grain = magnitudes.of(signal).grain;
        let faintest_of = |source: Value| all[&source.into()].faintest;
        let op = producer::<OperationRef>(signal).filter(|_| domains.is_integer(signal));
        let mut contributions = vec![grain];
        let mut parts = Vec::new();
        let mut finest_part = None;
        if let Some(synapse) = op.and_then(SynapseOpInterface::cast) {
            let input = magnitudes.of(synapse.input()).grain;
            parts = split(synapse, sensitivity.through(input));
            contributions.extend(parts.iter().map(|part| outliers::largest(part) * input));
            let finest = parts.last().filter(|_| sensitivity.level == 0.0);
            finest_part = finest.map(|part| outliers::largest(part) * input);
            contributions.extend(synapse.bias().map(|bias| largest(&parameter(bias))));
        } else if let Some(synapse) = producer(signal) {
            parts = split(synapse, Sensitivity::FULL);
        } else if let Some(scale) = op.and_then(ScaleOp::cast) {
            let input = faintest_of(scale.input()).min(magnitudes.of(scale.input()).grain);
            contributions.extend(sizes(&parameter(scale.factors())).map(|factor| factor * input));
        } else if let Some(values) = constant(signal) {
            contributions.extend(sizes(&values));
        } else if op.is_some_and(passes_values_on) {
            contributions.extend(flow.sources(signal).iter().map(|&source| faintest_of(source)));
        }
        let faintest = sensitivity.faintest(contributions, grain);
        all.insert(signal.into(), Details { faintest, parts, finest_part });
    }
    all
}

fn passes_values_on(op: OperationRef) -> bool {
    is_addition(op) || moved(op).is_some() || PoolOpInterface::cast(op).is_some()
}

fn split(synapse: SynapseOpInterface, sensitivity: Sensitivity) -> Vec<Vec<f32>> {
    let weights = parameter(synapse.weights());
    let row_length = weights.shaped().count() / weights.shaped().shape[0];
    outliers::split(&weights::values(&weights), row_length, sensitivity)
}

/// Carries each threshold back to the signals that lead to it.
fn sensitivities<'c: 'a, 'a>(
    step: &Step<'c, 'a>,
    flow: &Flow<'c, 'a>,
    domains: &Domains,
) -> HashMap<ValueId, Sensitivity> {
    let mut of: HashMap<ValueId, _> =
        flow.signals.iter().map(|&signal| (signal.into(), Sensitivity::NONE)).collect();
    of.extend(step.outputs.iter().map(|output| (output.value.into(), Sensitivity::FULL)));
    // The second round carries them along recurrent edges.
    for &signal in flow.signals.iter().rev().chain(flow.signals.iter().rev()) {
        let own = of[&signal.into()];
        let of_sources = match producer(signal) {
            _ if !domains.is_integer(signal) => Sensitivity::FULL,
            Some(op) => before(op, own, flow),
            None => own,
        };
        for &source in flow.sources(signal) {
            of.entry(source.into()).and_modify(|known| *known = known.and(of_sources));
        }
    }
    of
}

/// The sensitivity to an op's input, given that to its output.
fn before<'c: 'a, 'a>(
    op: OperationRef<'c, 'a>,
    after: Sensitivity,
    flow: &Flow<'c, 'a>,
) -> Sensitivity {
    let is_sum = |pool: PoolOpInterface| !pool.is_max() && !pool.is_mean();
    if let Some(layer) = NeuronOpInterface::cast(op) {
        neurons::sensitivity(&Neurons::of(layer, flow).dynamics)
    } else if let Some(op) = ThresholdOp::cast(op) {
        let level = sizes(&parameter(op.thresholds())).fold(f64::INFINITY, f64::min);
        Sensitivity { level, memory: 1.0 }
    } else if let Some(op) = ScaleOp::cast(op) {
        after.through(largest(&parameter(op.factors())))
    } else if SynapseOpInterface::cast(op).is_some() {
        Sensitivity::FULL
    } else if let Some(window) =
        Window::of(op).filter(|_| PoolOpInterface::cast(op).is_some_and(is_sum))
    {
        after.through(window.taps() as f64)
    } else {
        after
    }
}

fn sizes(constant: &Constant) -> impl Iterator<Item = f64> {
    constant.numbers().map(|number| number.to_f64().abs())
}
