//! Translates a float network op by op.

use super::demands::{Demands, Survey};
use super::domains::Domains;
use super::flow::{Flow, is_addition, is_computed, is_partial_sum, node_name, producer, states_of};
use super::magnitudes::Magnitudes;
use super::moves::{keeps_order, moved, repeat_as};
use super::neurons::{Neurons, Plan, STATE_LIMIT, add_steady_input, integers};
use super::signals::{Demand, I32_BOUND, Limit, Signal, Signals};
use super::synapses::Synapse;
use super::{InputRange, details, largest, parameter, power_of_two_above, reach_of};
use crate::dialect::attributes::{self, LATE, NODE, SCALE, V_MIN_FLOAT};
use crate::dialect::forms::results;
use crate::dialect::{
    self as snn, Coefficient, DelayOp, Dynamics, Fire, NeuronOpInterface, PoolOpInterface, ScaleOp,
    SynapseOpInterface, ThresholdOp, Window, constant, shaped, tensor_constant,
};
use crate::step::{Label, State, Step, Terminal};
use itertools::Itertools;
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::ods::Unit;
use mlir_bridge::{Constant, Editor, Element, OpError, Shaped, ValueId, View, defining_op};
use std::collections::HashMap;

/// The fewest integers that the small weights of a split synapse may be worth in its result.
const FEWEST_PART_LEVELS: f64 = 32.0;

/// Rounded weights may reach further than a layer's plan foresaw. The plan has room for this factor,
/// and for this many more integers.
const FORESEEN_FACTOR: f64 = 1.5;
const FORESEEN_MARGIN: f64 = 64.0;

/// A network in fixed point, in the same function as the float one that it was made from.
pub struct Translation<'c, 'a> {
    /// The signature of the float network, and its signals.
    pub float: Step<'c, 'a>,
    pub flow: Flow<'c, 'a>,
    /// Its own signature.
    pub fixed: Step<'c, 'a>,
    /// Its ops, which come after all the float network's. They may use its constants.
    pub ops: Vec<OperationRef<'c, 'a>>,
    /// For each float signal, the one that has its value, and the unit of that.
    pub twins: HashMap<ValueId, (Value<'c, 'a>, f64)>,
    /// For each float synapse, the error of its weights as a share of their size, by root mean square.
    pub weight_errors: HashMap<ValueId, f64>,
    pub limits: Vec<Limit<'c, 'a>>,
}

struct Translator<'s, 'c, 'a> {
    survey: &'s Survey<'c, 'a>,
    demands: Demands<'s, 'c, 'a>,
    step: &'s Step<'c, 'a>,
    signals: Signals<'s, 'c, 'a>,
    /// What stands for each float value. One that is needed both ways is in both tables.
    integers: HashMap<ValueId, Signal<'c, 'a>>,
    floats: HashMap<ValueId, Value<'c, 'a>>,
    /// The new argument for each old one, and its label.
    arguments: HashMap<ValueId, Terminal<'c, 'a>>,
    /// What rounding took from the biases that feed each layer of neurons, in real units.
    owed: HashMap<ValueId, Vec<f64>>,
    weight_errors: HashMap<ValueId, f64>,
}

pub fn translate<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    step: &Step<'c, 'a>,
    ranges: &[InputRange],
) -> Result<Translation<'c, 'a>, OpError<'c>> {
    let survey = survey(step, ranges)?;
    let old_ops = step.ops();
    let mut translator = Translator {
        survey: &survey,
        demands: Demands::new(&survey),
        step,
        signals: Signals::new(editor, step.builder(), step.inputs[0].value),
        integers: HashMap::new(),
        floats: HashMap::new(),
        arguments: HashMap::new(),
        owed: HashMap::new(),
        weight_errors: HashMap::new(),
    };
    step.inputs.iter().for_each(|input| translator.input(input));
    for state in &step.states {
        translator.state(state).map_err(|why| blame(state.before, why))?;
    }
    for &op in old_ops.iter().filter(|&&op| is_computed(op)) {
        translator.op(op).map_err(|why| blame(results(op)[0], why))?;
    }
    let fixed = translator.signature()?;
    let twin = |&signal: &Value<'c, 'a>| Some((signal.into(), translator.twin(signal)?));
    let twins = survey.flow.signals.iter().filter_map(twin).collect();
    let Translator { weight_errors, signals: Signals { limits, .. }, .. } = translator;
    let ops = step.ops().split_off(old_ops.len());
    Ok(Translation {
        float: step.clone(),
        flow: survey.flow,
        fixed,
        ops,
        twins,
        weight_errors,
        limits,
    })
}

fn survey<'c: 'a, 'a>(
    step: &Step<'c, 'a>,
    ranges: &[InputRange],
) -> Result<Survey<'c, 'a>, OpError<'c>> {
    let flow = Flow::of(step);
    let domains = Domains::of(step, &flow);
    let magnitudes = Magnitudes::estimate(step, &flow, &domains, ranges);
    let details = details::find(step, &flow, &domains, &magnitudes);
    let mut plans = HashMap::new();
    for &signal in flow.signals.iter().filter(|&&signal| domains.is_integer(signal)) {
        if let Some(op) = producer::<NeuronOpInterface>(signal) {
            let faintest = details[&op.input().into()].faintest;
            let plan = Plan::new(&Neurons::of(op, &flow), magnitudes.of(op.input()), faintest);
            plans.insert(signal.into(), plan.map_err(|why| blame(signal, why))?);
        }
    }
    Ok(Survey { flow, domains, magnitudes, details, plans })
}

fn blame<'c: 'a, 'a>(signal: Value<'c, 'a>, why: String) -> OpError<'c> {
    let name = node_name(signal).map_or("an unnamed node".into(), |name| format!("node '{name}'"));
    OpError::at(signal.location(), format!("{name} cannot be quantized: it {why}"))
}

/// The arguments and the results.
impl<'c: 'a, 'a> Translator<'_, 'c, 'a> {
    fn argument(
        &mut self,
        old: Value<'c, 'a>,
        element: Element,
        label: Label<'c>,
    ) -> Value<'c, 'a> {
        let value = self.step.add_argument(&Shaped { element, ..shaped(old) }, old.location());
        label.unit.inspect(|&unit| self.signals.units.set(value, unit));
        self.arguments.insert(old.into(), Terminal { value, label });
        value
    }

    fn input(&mut self, input: &Terminal<'c, 'a>) {
        let (element, unit) = self.fixed_format(input.value).expect("an input has a range");
        let value = self.argument(input.value, element, Label { unit, ..input.label.clone() });
        let signal = Signal { value, unit: unit.unwrap_or(1.0), bound: reach_of(element) };
        self.integers.insert(input.value.into(), signal);
    }

    /// A state gets its format before its next value is made.
    fn state(&mut self, &State { before, after, ref label }: &State<'c, 'a>) -> Result<(), String> {
        if !self.survey.domains.is_integer(before) {
            let value = self.argument(before, shaped(before).element, label.clone());
            self.floats.insert(before.into(), value);
            return Ok(());
        }
        if self.survey.flow.is_private(before) {
            return Ok(());
        }
        let (element, unit, bound) =
            match self.fixed_format(after).filter(|_| label.initial.is_none()) {
                Some((element, unit)) => {
                    let (unit, worst) =
                        (unit.unwrap_or(1.0), self.survey.magnitudes.of(before).worst);
                    (element, unit, reach_of(element).min(worst / unit))
                }
                None => (Element::I32, self.demands.on(before).unit, self.demands.on(before).bound),
            };
        let initial =
            label.initial.as_ref().map(|values| rounded(values, unit, bound)).transpose()?;
        let label = Label { initial, unit: (unit != 1.0).then_some(unit), ..label.clone() };
        let value = self.argument(before, element, label);
        self.integers.insert(before.into(), Signal { value, unit, bound });
        Ok(())
    }

    /// The type and unit of a signal that has no choice of them: an input, or spikes.
    fn fixed_format(&self, signal: Value<'c, 'a>) -> Option<(Element, Option<f64>)> {
        if let Some(&range) = self.survey.magnitudes.ranges.get(&signal.into()) {
            let (InputRange::Whole(most) | InputRange::Real(most)) = range;
            let unit = || power_of_two_above(2.0 * most / reach_of(Element::I16));
            return Some(if range.fits_i8() {
                (Element::I8, None)
            } else {
                (Element::I16, Some(unit()))
            });
        }
        match producer::<NeuronOpInterface>(signal) {
            Some(neurons) if neurons.fire() == Some(Fire::Count) => Some((Element::I16, None)),
            Some(neurons) => neurons.fires().then_some((Element::I8, None)),
            None => producer::<ThresholdOp>(signal).map(|_| (Element::I8, None)),
        }
    }

    fn signature(&mut self) -> Result<Step<'c, 'a>, OpError<'c>> {
        let mut fixed = self.step.clone();
        for input in &mut fixed.inputs {
            *input = self.arguments[&input.value.into()].clone();
        }
        for state in &mut fixed.states {
            let after = self.next_value(state).map_err(|why| blame(state.after, why))?;
            let Terminal { value: before, label } = self.arguments[&state.before.into()].clone();
            *state = State { before, after, label };
        }
        for Terminal { value, label } in &mut fixed.outputs {
            let old = *value;
            if self.survey.domains.is_integer(old) {
                let signal = self.integers[&old.into()];
                (*value, label.unit) = (signal.value, Some(signal.unit));
            } else {
                *value = self.float(old);
            }
        }
        Ok(fixed)
    }

    fn next_value(&mut self, state: &State<'c, 'a>) -> Result<Value<'c, 'a>, String> {
        self.signals.begin(state.after);
        self.signals.is_late = false;
        if !self.survey.domains.is_integer(state.before) {
            return Ok(self.float(state.after));
        }
        let next = self.integers[&state.after.into()];
        match self.integers.get(&state.before.into()) {
            Some(before) if before.element() == Element::I32 => {
                Ok(self.signals.deliver(next, Demand::new(before.unit, before.bound))?.value)
            }
            _ => Ok(next.value),
        }
    }

    fn twin(&self, signal: Value<'c, 'a>) -> Option<(Value<'c, 'a>, f64)> {
        if self.survey.domains.is_integer(signal) {
            self.integers.get(&signal.into()).map(|twin| (twin.value, twin.unit))
        } else {
            self.floats.get(&signal.into()).map(|&twin| (twin, 1.0))
        }
    }
}

/// The ops.
impl<'c: 'a, 'a> Translator<'_, 'c, 'a> {
    /// The value in its old type. A constant stays as it is.
    fn float(&mut self, old: Value<'c, 'a>) -> Value<'c, 'a> {
        if let Some(&integers) = self.integers.get(&old.into()) {
            let convert = || self.signals.to_floats(integers, shaped(old).element);
            self.floats.entry(old.into()).or_insert_with(convert);
        }
        self.floats.get(&old.into()).copied().unwrap_or(old)
    }

    /// One source of `user`, in integers.
    fn source(
        &mut self,
        user: Value<'c, 'a>,
        old: Value<'c, 'a>,
    ) -> Result<Signal<'c, 'a>, String> {
        if let Some(&signal) = self.integers.get(&old.into()) {
            return Ok(signal);
        }
        let Demand { unit, bound, .. } = self.demands.by(user, old);
        let floats = self.float(old);
        if !self.survey.domains.is_sized(old) {
            Ok(self.signals.round(floats, Element::I32, unit, reach_of(Element::I32)))
        } else if let Some(values) = constant(old) {
            let values = rounded(&values, unit, bound)?;
            Ok(Signal {
                value: self.signals.replacing(old, &values),
                unit,
                bound: largest(&values),
            })
        } else {
            let spikes = self.signals.round(floats, Element::I8, 1.0, 1.0);
            self.integers.insert(old.into(), spikes);
            Ok(spikes)
        }
    }

    fn op(&mut self, op: OperationRef<'c, 'a>) -> Result<(), String> {
        let (old, editor) = (results(op)[0], self.signals.editor);
        self.signals.begin(old);
        if let Some(synapse) = SynapseOpInterface::cast(op) {
            let last = defining_op(self.synapse(old, synapse)?).expect("an op gives the sums");
            editor.set_attribute::<str>(last, NODE, node_name(old));
            editor.set_attribute::<Unit>(last, LATE, self.signals.is_late.then_some(true));
        } else if !self.survey.domains.is_integer(old) {
            let operands = op.operands().map(|operand| self.float(operand)).collect_vec();
            let types = results(op).iter().map(ValueLike::r#type).collect_vec();
            let new = self.signals.b.copy(op, &operands, &types);
            self.floats.extend(results(op).into_iter().map(ValueId::from).zip(results(new)));
        } else if !is_partial_sum(old) {
            let signal = self.in_integers(op)?;
            let new = defining_op(signal.value).expect("an op gives the signal");
            // A float has no unit, and one that it states would hide the new op's.
            editor.set_attribute::<f64>(op, SCALE, None);
            attributes::copy(editor, op, new);
            editor.set_attribute::<f64>(new, V_MIN_FLOAT, None);
            self.integers.insert(old.into(), signal);
        }
        Ok(())
    }

    fn in_integers(&mut self, op: OperationRef<'c, 'a>) -> Result<Signal<'c, 'a>, String> {
        let old = results(op)[0];
        if is_addition(op) {
            let terms = self.delivered_sources(old)?;
            return Ok(self.signals.sum(&terms, self.demands.on(old).unit));
        }
        if moved(op).is_some() {
            return self.moving(op);
        }
        if let Some(neurons) = NeuronOpInterface::cast(op) {
            return self.neurons(old, neurons);
        }
        let input = self.source(old, self.survey.flow.sources(old)[0])?;
        if let Some(scale) = ScaleOp::cast(op) {
            let factors = parameter(scale.factors()).numbers().map(|x| x.to_f64()).collect_vec();
            self.signals.multiply(input, &factors, self.demands.on(old))
        } else if let Some(threshold) = ThresholdOp::cast(op) {
            Ok(self.threshold(threshold, input))
        } else {
            Ok(self.pool(View::cast(op).expect("no other op has a form in integers"), input))
        }
    }

    /// The sources of a signal, as i32s that meet its demands.
    fn delivered_sources(&mut self, user: Value<'c, 'a>) -> Result<Vec<Signal<'c, 'a>>, String> {
        let survey = self.survey;
        let deliver = |&old: &Value<'c, 'a>| {
            let source = self.source(user, old)?;
            self.signals.deliver(source, self.demands.by(user, old))
        };
        survey.flow.sources(user).iter().map(deliver).collect()
    }

    fn moving(&mut self, op: OperationRef<'c, 'a>) -> Result<Signal<'c, 'a>, String> {
        let old = results(op)[0];
        let parts = match self.parts_in_one_unit(old)? {
            Some(parts) => parts,
            None => self.delivered_sources(old)?,
        };
        let Signal { unit, .. } = parts[0];
        let (element, bound) =
            (parts[0].element(), parts.iter().map(|x| x.bound).fold(0.0, f64::max));
        let sources = self.survey.flow.sources(old).iter().copied();
        let mut replaced = sources.zip(parts.iter().map(|part| part.value)).collect_vec();
        let delay = DelayOp::cast(op);
        if let Some(delay) = delay {
            let label = self.survey.flow.state(delay.history()).expect("it is one").label.clone();
            replaced.push((delay.history(), self.argument(delay.history(), element, label)));
            replaced.push((delay.cursor(), self.float(delay.cursor())));
        }
        let new = results(repeat_as(self.signals.editor, self.signals.b, op, element, &replaced));
        if let Some(delay) = delay {
            self.integers.insert(delay.updated()[1].into(), Signal { value: new[1], unit, bound });
            self.floats.insert(delay.updated()[2].into(), new[2]);
        }
        Ok(self.signals.add(new[0], unit, bound))
    }

    /// The parts that a move joins, in one type, if they have one unit already. So spikes that are
    /// joined, or padded with zeros, stay bytes.
    fn parts_in_one_unit(
        &mut self,
        whole: Value<'c, 'a>,
    ) -> Result<Option<Vec<Signal<'c, 'a>>>, String> {
        let sources = self.survey.flow.sources(whole);
        let is_padding = |&part: &Value| constant(part).is_some_and(|x| largest(&x) == 0.0);
        let mut signals = Vec::new();
        for &part in sources.iter().filter(|part| !is_padding(part)) {
            signals.push(self.source(whole, part)?);
        }
        let Ok(unit) = signals.iter().map(|signal| signal.unit).all_equal_value() else {
            return Ok(None);
        };
        let widest = signals.iter().map(|signal| signal.element()).max_by_key(|x| x.bits());
        let element = widest.expect("there is a unit, so there is a signal");
        let mut signals = signals.into_iter();
        let part = |old: &Value<'c, 'a>| {
            if let Some(signal) = (!is_padding(old)).then(|| signals.next()).flatten() {
                return self.signals.widen(signal, element);
            }
            let zeros = Shaped { element, ..shaped(*old) }.tensor(self.signals.b.context());
            Signal { value: self.signals.b.constant(zeros, 0), unit, bound: 0.0 }
        };
        Ok(Some(sources.iter().map(part).collect()))
    }

    fn threshold(&mut self, op: ThresholdOp<'c, 'a>, input: Signal<'c, 'a>) -> Signal<'c, 'a> {
        let signals = &mut self.signals;
        let input = signals.widen(input, Element::I32);
        let levels = integers(&parameter(op.thresholds()), |level| {
            (level / input.unit).floor().clamp(-I32_BOUND, I32_BOUND) as i64
        });
        let levels = signals.replacing(op.thresholds(), &levels);
        let output = signals.output(Element::I8, input.value);
        signals.add(signals.b.value(snn::threshold(input.value, levels, output)), 1.0, 1.0)
    }

    /// A mean is a sum in a smaller unit, which is exact.
    fn pool(&mut self, op: PoolOpInterface<'c, 'a>, input: Signal<'c, 'a>) -> Signal<'c, 'a> {
        let taps = Window::of(op.operation()).expect("a pool has one").taps() as f64;
        let likely = self.survey.magnitudes.of(op.input()).likely;
        let input = self.signals.narrow(input, likely, (I32_BOUND / taps).floor());
        let fits = |element: &Element| {
            element.bits() >= input.element().bits() && input.bound * taps < reach_of(*element)
        };
        let element = [Element::I8, Element::I16].into_iter().find(fits).unwrap_or(Element::I32);
        let sums =
            snn::sumpool2d(input.value, self.signals.output(element, op.output()), op.kernel());
        let sums = self.signals.b.value(sums.stride(op.stride()).padding(op.padding()));
        let unit = if op.is_mean() { input.unit / taps } else { input.unit };
        self.signals.add(sums, unit, input.bound * taps)
    }

    fn synapse(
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

    fn neurons(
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

/// Constant values in steps of `unit`.
fn rounded(values: &Constant, unit: f64, bound: f64) -> Result<Constant, String> {
    if largest(values) / unit > bound {
        return Err("has values so large, beside what it feeds, that they would overflow".into());
    }
    Ok(integers(values, |value| (value / unit).round() as i64))
}
