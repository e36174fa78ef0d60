//! Translates synapses and neurons, which share the work of adding biases.

use super::Translator;
use crate::dialect::forms::results;
use crate::dialect::{
    Coefficient, Dynamics, NeuronOpInterface, SynapseOpInterface, shaped, tensor_constant,
};
use crate::quantize::demands::Survey;
use crate::quantize::flow::{is_addition, producer, states_of};
use crate::quantize::moves::keeps_order;
use crate::quantize::neurons::{STATE_LIMIT, add_steady_input};
use crate::quantize::signals::Signal;
use crate::quantize::synapses::Synapse;
use crate::step::Label;
use itertools::Itertools;
use melior::ir::Value;
use mlir_bridge::{Element, View};

/// The fewest integers that the small weights of a split synapse may be worth in its result.
const FEWEST_PART_LEVELS: f64 = 32.0;

/// Rounded weights may reach further than a layer's plan foresaw. The plan has room for this factor,
/// and for this many more integers.
const FORESEEN_FACTOR: f64 = 1.5;
const FORESEEN_MARGIN: f64 = 64.0;

impl<'c: 'a, 'a> Translator<'_, 'c, 'a> {
    pub(super) fn synapse(
        &mut self,
        old: Value<'c, 'a>,
        op: SynapseOpInterface<'c, 'a>,
    ) -> Result<Value<'c, 'a>, String> {
        let Survey { domains, magnitudes, details, .. } = self.survey;
        let details = &details[&old.into()];
        let synapse = Synapse { op, parts: &details.parts };
        if !domains.is_integer(old) {
            let (input, row_sum) = (self.float(op.input()), magnitudes.norms[&old.into()].sum);
            let (sums, weight_error) = self.signals.apply_to_floats(synapse, input, row_sum)?;
            self.weight_errors.insert(old.into(), weight_error);
            self.floats.insert(old.into(), sums);
            return Ok(sums);
        }
        let (input, demand) = (self.source(old, op.input())?, self.demands.on(old));
        let input =
            self.signals.narrow(input, magnitudes.of(op.input()).likely, synapse.largest_input()?);
        if details.finest_part.is_some_and(|part| part < FEWEST_PART_LEVELS * demand.unit) {
            return Err("has weights that differ in size by more than an i32 resolves".into());
        }
        let applied = self.signals.apply(synapse, synapse.biases(), input, demand)?;
        self.weight_errors.insert(old.into(), applied.weight_error);
        let sums = match applied.bias_remainders {
            Some(remainders) => self.restore_bias(old, applied.signal, &remainders),
            None => applied.signal,
        };
        self.integers.insert(old.into(), sums);
        Ok(sums.value)
    }

    /// A synapse rounds each bias to its row's weight step. A bias acts in every step, so that is
    /// too coarse, and the remainder is added apart. That is cheapest in the neurons that it feeds.
    fn restore_bias(
        &mut self,
        old: Value<'c, 'a>,
        sums: Signal<'c, 'a>,
        remainders: &[f64],
    ) -> Signal<'c, 'a> {
        let Survey { flow, plans, .. } = self.survey;
        let mut users = std::iter::successors(flow.only_user(old), |&user| flow.only_user(user));
        let passes_on = |op| is_addition(op) || keeps_order(op);
        let end = users.find(|&user| !producer(user).is_some_and(passes_on));
        let Some(neurons) = end.filter(|&end| plans.contains_key(&end.into())) else {
            return self.signals.offset(sums, remainders);
        };
        let owed = self.owed.entry(neurons.into()).or_insert_with(|| vec![0.0; remainders.len()]);
        owed.iter_mut().zip(remainders).for_each(|(owed, remainder)| *owed += remainder);
        sums
    }

    pub(super) fn neurons(
        &mut self,
        old: Value<'c, 'a>,
        op: NeuronOpInterface<'c, 'a>,
    ) -> Result<Signal<'c, 'a>, String> {
        let Survey { flow, magnitudes, plans, .. } = self.survey;
        let plan = &plans[&old.into()];
        let mut input = self.delivered_sources(old)?[0];
        let mut dynamics = plan.neurons.dynamics.clone();
        match self.owed.get(&old.into()) {
            None => {}
            // A drift would skip the current.
            Some(owed) if dynamics.has_current => input = self.signals.offset(input, owed),
            Some(owed) => {
                let owed = owed.iter().map(|owed| owed / plan.input_unit).collect_vec();
                add_steady_input(&mut dynamics, &shaped(old).shape, &owed);
            }
        }
        let foreseen = magnitudes.of(op.input()).worst / plan.input_unit;
        if input.bound > FORESEEN_FACTOR * foreseen + FORESEEN_MARGIN {
            dynamics.limit = Some(STATE_LIMIT as i64);
        }
        let saturates = dynamics.limit.is_some();
        let (element, unit, bound) = match self.fixed_format(old) {
            Some((element, _)) => (element, 1.0, magnitudes.of(old).worst),
            None if saturates => (Element::I32, plan.voltage_unit(), STATE_LIMIT),
            None => (Element::I32, plan.voltage_unit(), (2.0 * plan.bound).min(STATE_LIMIT)),
        };

        let kinds = plan.neurons.states();
        let mut states = Vec::new();
        for (&kind, before) in kinds.iter().zip(states_of(op.operation())) {
            let label = Label {
                initial: plan.neurons.initial[kind].clone(),
                unit: Some(plan.units[kind]),
                ..flow.state(before).expect("it is one").label.clone()
            };
            states.push(self.argument(before, Element::I32, label));
        }
        let float = Dynamics::of(op)?;
        let dynamics = dynamics.map(|parameter, each| match float.parameters[parameter] {
            Some(Coefficient::PerNeuron(old)) => self.signals.replacing(old, each),
            _ => tensor_constant(self.signals.b, each),
        });
        let (voltage, output) = (states[states.len() - 1], self.signals.output(element, old));
        let current = dynamics.has_current.then(|| states[0]);
        let new = results(dynamics.insert(self.signals.b, input.value, current, voltage, output));

        let signal = self.signals.add(new[0], unit, bound);
        if element == Element::I16 {
            self.signals.watch(signal);
        }
        let old_states = results(op.operation()).split_off(1);
        for (&kind, old, &value) in itertools::izip!(kinds, old_states, &new[1..]) {
            let state = Signal { value, unit: plan.units[kind], bound: STATE_LIMIT };
            self.integers.insert(old.into(), state);
            if saturates {
                self.signals.watch(state);
            }
        }
        Ok(signal)
    }
}
