//! Translates a float network op by op.

mod layers;
mod signature;

use super::demands::{Demands, Survey};
use super::domains::Domains;
use super::flow::{Flow, is_addition, is_computed, node_name, producer};
use super::magnitudes::Magnitudes;
use super::moves::{moved, repeat_as};
use super::neurons::{Neurons, Plan, integers};
use super::signals::{Demand, I32_BOUND, Limit, Signal, Signals};
use super::{InputRange, details, largest, parameter, reach_of};
use crate::dialect::attributes::{self, LATE, NODE, SCALE, V_MIN_FLOAT};
use crate::dialect::forms::results;
use crate::dialect::{
    self as snn, DelayOp, NeuronOpInterface, PoolOpInterface, ScaleOp, SynapseOpInterface,
    ThresholdOp, Window, constant, shaped,
};
use crate::step::{Step, Terminal};
use itertools::Itertools;
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::ods::Unit;
use mlir_bridge::{Constant, Editor, Element, OpError, Shaped, ValueId, View, defining_op};
use std::collections::HashMap;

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
        translator.state(state).map_err(|why| blame(&survey.flow, state.before, why))?;
    }
    for &op in old_ops.iter().filter(|&&op| is_computed(op)) {
        translator.op(op).map_err(|why| blame(&survey.flow, results(op)[0], why))?;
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
            plans.insert(signal.into(), plan.map_err(|why| blame(&flow, signal, why))?);
        }
    }
    Ok(Survey { flow, domains, magnitudes, details, plans })
}

fn blame<'c: 'a, 'a>(flow: &Flow<'c, 'a>, signal: Value<'c, 'a>, why: String) -> OpError<'c> {
    let name = flow.name(signal).map_or("an unnamed node".into(), |name| format!("node '{name}'"));
    OpError::at(signal.location(), format!("{name} cannot be quantized: it {why}"))
}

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
        } else if !self.survey.flow.is_partial_sum(old) {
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
}

/// Constant values in steps of `unit`.
fn rounded(values: &Constant, unit: f64, bound: f64) -> Result<Constant, String> {
    if largest(values) / unit > bound {
        return Err("has values so large, beside what it feeds, that they would overflow".into());
    }
    Ok(integers(values, |value| (value / unit).round() as i64))
}
