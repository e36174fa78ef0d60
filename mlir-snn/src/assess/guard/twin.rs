//! A fixed-point network again in `f64`: the same integers, but with no limit and no rounding.
//!
//! The ops that are not those of fixed point, such as float arithmetic, are repeated as they are.

use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::forms::{empty, results};
use crate::dialect::{
    self as snn, Coefficient, ConvertOp, DelayOp, Dynamics, NeuronOpInterface, Parameter,
    RescaleOp, ScaleOp, SynapseOpInterface, ThresholdOp, constant, fraction, shaped,
    tensor_constant,
};
use crate::quantize::flow::{is_addition, is_computed, sums_elements};
use crate::quantize::moves::{moved, repeat_as};
use crate::step::{Label, Step};
use enum_map::EnumMap;
use itertools::Itertools;
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::{Builder, Constant, Editor, Element, Shaped, ValueId, View};
use std::collections::{HashMap, HashSet};

pub struct Twin<'c, 'a> {
    b: Builder<'c, 'a>,
    /// Inputs and constants are shared, and are not in it.
    of: HashMap<ValueId, Value<'c, 'a>>,
}

impl<'c: 'a, 'a> Twin<'c, 'a> {
    /// Adds a twin of each op and each state, on the same inputs.
    pub fn add(editor: &Editor<'c, 'a>, step: &mut Step<'c, 'a>) -> Self {
        let (ops, states) = (step.ops(), step.states.clone());
        let mut twin = Self { b: step.builder(), of: HashMap::new() };
        let delays = ops.iter().copied().filter_map(DelayOp::cast);
        let cursors: HashSet<ValueId> = delays.map(|delay| delay.cursor().into()).collect();
        for state in &states {
            let mut r#type = shaped(state.before);
            let mut initial = state.label.initial.clone();
            if is_fixed(state.before) && !cursors.contains(&state.before.into()) {
                r#type.element = Element::F64;
                initial = initial.map(|initial| widened(&initial, |value| value));
            }
            let before = step.add_state(&r#type, Label { initial, ..Label::named("twin") });
            twin.of.insert(state.before.into(), before);
        }
        for op in ops.into_iter().filter(|&op| is_computed(op)) {
            let new = twin.widened_op(editor, op).unwrap_or_else(|| twin.same_op(op));
            twin.of.extend(results(op).into_iter().map(ValueId::from).zip(new));
        }
        for state in &states {
            let before = twin.get(state.before);
            step.carry(before, twin.convert(twin.get(state.after), shaped(before).element));
        }
        twin
    }

    /// The twin of a value, in whatever type it has.
    pub fn get(&self, value: Value<'c, 'a>) -> Value<'c, 'a> {
        self.of.get(&value.into()).copied().unwrap_or(value)
    }

    fn convert(&self, value: Value<'c, 'a>, element: Element) -> Value<'c, 'a> {
        if shaped(value).element == element {
            return value;
        }
        self.b.value(snn::convert(value, empty(self.b, &Shaped { element, ..shaped(value) })))
    }

    fn wide(&self, value: Value<'c, 'a>) -> Value<'c, 'a> {
        match constant(value) {
            Some(elements) => tensor_constant(self.b, &widened(&elements, |value| value)),
            None => self.convert(self.get(value), Element::F64),
        }
    }

    fn times(&self, value: Value<'c, 'a>, factor: f64) -> Value<'c, 'a> {
        self.b.mul(value, self.b.like(value, factor))
    }

    fn same_op(&self, op: OperationRef<'c, 'a>) -> Vec<Value<'c, 'a>> {
        let operand = |old: Value<'c, 'a>| match self.get(old) {
            new if new.r#type() == old.r#type() => new,
            new => self.convert(new, shaped(old).element),
        };
        let types = results(op).iter().map(ValueLike::r#type).collect_vec();
        results(self.b.copy(op, &op.operands().map(operand).collect_vec(), &types))
    }

    /// The results of the op's twin, if it is an op of fixed point.
    fn widened_op(
        &self,
        editor: &Editor<'c, 'a>,
        op: OperationRef<'c, 'a>,
    ) -> Option<Vec<Value<'c, 'a>>> {
        let input = op.operands().next().filter(|&input| is_fixed(input))?;
        let output = results(op)[0];
        if let Some(convert) = ConvertOp::cast(op) {
            // The quantizer makes none that narrows, so such a one is meant to saturate.
            let narrows =
                is_fixed(output) && shaped(output).element.bits() < shaped(input).element.bits();
            let real = || self.times(self.wide(input), convert.unit().unwrap_or(1.0));
            let value = || if is_fixed(output) { self.wide(input) } else { real() };
            return (!narrows).then(|| vec![value()]);
        }
        if let Some(op) = RescaleOp::cast(op) {
            Some(vec![self.times(self.wide(input), fraction(Some(op.w_scale() - op.d_scale())))])
        } else if let Some(op) = ScaleOp::cast(op) {
            let product = self.b.mul(self.wide(input), self.wide(op.factors()));
            Some(vec![self.times(product, fraction(op.shift()))])
        } else if let Some(op) = NeuronOpInterface::cast(op) {
            Some(results(self.neurons(op)))
        } else if is_addition(op) {
            Some(vec![self.b.sum(&op.operands().map(|term| self.wide(term)).collect_vec())])
        } else {
            self.repeated(editor, op).map(results)
        }
    }

    /// An op that has the same meaning on floats, once its signals and parameters are floats.
    fn repeated(
        &self,
        editor: &Editor<'c, 'a>,
        op: OperationRef<'c, 'a>,
    ) -> Option<OperationRef<'c, 'a>> {
        let is_known = sums_elements(op) || ThresholdOp::cast(op).is_some();
        let mut numbers = moved(op).or_else(|| is_known.then(|| snn::operands::sources(op)))?;
        let delay = DelayOp::cast(op);
        numbers.extend(delay.map(|delay| delay.history()));
        let mut replaced = numbers.into_iter().map(|old| (old, self.wide(old))).collect_vec();
        replaced.extend(delay.map(|delay| (delay.cursor(), self.get(delay.cursor()))));
        let new = repeat_as(editor, self.b, op, Element::F64, &replaced);
        SynapseOpInterface::cast(new).inspect(|synapse| synapse.set_w_scale(editor, None));
        Some(new)
    }

    fn neurons(&self, op: NeuronOpInterface<'c, 'a>) -> OperationRef<'c, 'a> {
        use Parameter::{CurDecay, CurGain, Decay, Drift, Gain, Threshold, VMin, VReset};
        let fixed = Dynamics::of(op).expect("the op has been verified");
        let lowest = fixed.limit.map_or(f64::MIN, |limit| -limit as f64);
        let parameters = EnumMap::from_fn(|parameter| {
            let factor = match parameter {
                CurDecay | CurGain | Decay | Gain => fraction(fixed.d_scale),
                Drift | Threshold | VMin | VReset => 1.0,
            };
            // A floor beyond the limit was moved to the limit, so where it really is is unknown.
            let change = |value: f64| {
                if parameter == VMin && value <= lowest { f64::MIN } else { value * factor }
            };
            Some(match *fixed.parameters[parameter].as_ref()? {
                Coefficient::Uniform(number) => {
                    Coefficient::Uniform(change(number.to_f64()).into())
                }
                Coefficient::PerNeuron(each) => Coefficient::PerNeuron(match constant(each) {
                    Some(each) => tensor_constant(self.b, &widened(&each, change)),
                    None => self.times(self.wide(each), factor),
                }),
            })
        });
        let (input, voltage) = (self.wide(op.input()), self.wide(op.voltage()));
        let current = op.current().map(|current| self.wide(current));
        let dynamics = Dynamics { d_scale: None, limit: None, parameters, ..fixed };
        dynamics.insert(self.b, input, current, voltage, empty(self.b, &shaped(voltage)))
    }
}

/// Whether it is a signal of one of the integer types that `snn` ops take.
fn is_fixed(value: Value) -> bool {
    let element = Shaped::of(value.r#type()).map(|shaped| shaped.element);
    matches!(element, Some(Element::I8 | Element::I16 | Element::I32))
}

fn widened(constant: &Constant, change: impl Fn(f64) -> f64) -> Constant {
    let shaped = Shaped::new(Element::F64, &constant.shaped().shape);
    Constant::from_numbers(shaped, constant.numbers().map(|number| change(number.to_f64())))
}
