//! Puts a neuron op in place of the arithmetic that equals it.

use super::fit::{Fit, Neuron, Outcome};
use super::group::{Group, Roles, Users};
use super::linear::{INPUTS, ONE};
use super::meaning::meaning;
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::constants::is_constant;
use crate::dialect::forms::{empty, reshape, results};
use crate::dialect::types::is_mask;
use crate::dialect::{
    self as snn, Coefficient, Dynamics, Fire, Firing, Parameter, attributes, shaped,
    tensor_constant,
};
use crate::step::Step;
use enum_map::{EnumMap, enum_map};
use itertools::Itertools;
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::{Builder, Constant, Editor, Element, ValueId, defining_op};
use std::collections::{HashMap, HashSet};

/// A group of arithmetic, and the neurons that it has been found to be.
pub struct Layer<'s, 'c, 'a> {
    pub roles: Roles<'s, 'c, 'a>,
    pub group: Group<'c, 'a>,
    pub fit: Fit,
    /// Which of the fit's neurons each element is. It has one entry if all are the same.
    pub kinds: Vec<usize>,
}

impl<'c: 'a, 'a> Layer<'_, 'c, 'a> {
    /// It changes nothing, and gives `None`, if the step needs a value that the op would hide.
    pub fn rewrite(
        &self,
        editor: &Editor<'c, 'a>,
        step: &mut Step<'c, 'a>,
        users: &Users<'c, 'a>,
    ) -> Option<()> {
        let ops = step.ops();
        let positions: HashMap<ValueId, _> = ops
            .iter()
            .enumerate()
            .flat_map(|(at, &op)| results(op).into_iter().map(move |x| (x.into(), at)))
            .collect();
        let position = |value: Value| positions.get(&value.into()).copied();
        // The op goes straight after its last input, so it can stand for no value before that.
        let last_input = self.group.inputs.iter().filter_map(|&input| position(input)).max();
        let mut replaced = self.replaceable();
        replaced.retain(|&(value, _)| position(value) > last_input && !is_constant(value));
        let hidden = self.hidden_ops(step, users, &replaced)?;
        self.can_be_said().then_some(())?;

        let is_node = |value: Value<'c, 'a>| {
            defining_op::<OperationRef>(value).filter(|op| op.discardable_attribute_count() > 0)
        };
        let is_whole = |value: Value| value.r#type() == self.roles.voltage.before.r#type();
        let outputs = replaced
            .iter()
            .filter(|&&(value, outcome)| outcome == Outcome::Output && is_whole(value));
        let node = outputs.filter_map(|&(value, _)| is_node(value)).next_back();
        let location = node.map_or(self.roles.voltage.after.location(), |node| node.location());
        let b = editor.before(ops[last_input.map_or(0, |last| last + 1)]).at(location);
        let op = self.insert(b);
        node.inspect(|&node| attributes::copy(editor, node, op));

        let new = results(op);
        let new = enum_map! { Outcome::Output => new[0], Outcome::Current => new[1], Outcome::Voltage => new[new.len() - 1] };
        let returned: HashSet<ValueId> = step.returned().map(Into::into).collect();
        for &(old, outcome) in &replaced {
            let is_gone = |user: &OperationRef| hidden.contains(&results(*user)[0].into());
            let is_used = returned.contains(&old.into())
                || !users.get(&old.into()).into_iter().flatten().all(is_gone);
            let other_node = is_node(old).filter(|&own| Some(own) != node);
            if !is_used && other_node.is_none() {
                continue;
            }
            let (b, shape) = (b.at(old.location()), shaped(old).shape);
            let mut value = reshape(b, new[outcome], &shape);
            if is_mask(old) {
                value = b.nonzero(value);
            } else if other_node.is_some() {
                value = b.value(snn::convert(value, empty(b, &shaped(old))));
            }
            other_node
                .zip(defining_op(value))
                .inspect(|&(from, to)| attributes::copy(editor, from, to));
            editor.replace_uses(old, value);
            let next_values = step.states.iter_mut().map(|state| &mut state.after);
            let outputs = step.outputs.iter_mut().map(|output| &mut output.value);
            next_values.chain(outputs).filter(|x| **x == old).for_each(|x| *x = value);
        }
        // The op's own results carry its states, whatever else stands for the same values.
        step.carry(self.roles.voltage.before, new[Outcome::Voltage]);
        self.roles.current.inspect(|state| step.carry(state.before, new[Outcome::Current]));
        erase_unused(editor, step, &hidden);
        Some(())
    }

    /// The values that equal one of the op's results.
    fn replaceable(&self) -> Vec<(Value<'c, 'a>, Outcome)> {
        let outcome = |(&value, own): (&Value<'c, 'a>, &EnumMap<Outcome, bool>)| {
            Some((value, own.iter().find(|(_, is_equal)| **is_equal)?.0))
        };
        self.group.values.iter().zip(&self.fit.matches).filter_map(outcome).collect()
    }

    /// The results of the ops that the neuron op makes needless: all from the old states up to the
    /// replaced values. Nothing else may need them, and none may be a node of its own.
    fn hidden_ops(
        &self,
        step: &Step<'c, 'a>,
        users: &Users<'c, 'a>,
        replaced: &[(Value<'c, 'a>, Outcome)],
    ) -> Option<HashSet<ValueId>> {
        let returned: HashSet<ValueId> = step.returned().map(Into::into).collect();
        let mut hidden: HashSet<ValueId> =
            replaced.iter().map(|&(value, _)| value.into()).collect();
        let states = || [Some(self.roles.voltage), self.roles.current].into_iter().flatten();
        states().all(|state| hidden.contains(&state.after.into())).then_some(())?;
        let mut pending = states().map(|state| state.before).collect_vec();
        while let Some(value) = pending.pop() {
            (!returned.contains(&value.into()) && !self.group.inputs.contains(&value))
                .then_some(())?;
            for &user in users.get(&value.into()).into_iter().flatten() {
                if hidden.insert(results(user)[0].into()) {
                    (meaning(user).is_some() && user.discardable_attribute_count() == 0)
                        .then_some(())?;
                    pending.push(results(user)[0]);
                }
            }
        }
        Some(hidden)
    }

    /// Whether the op can hold the parameters: some are the same for all its neurons.
    fn can_be_said(&self) -> bool {
        let neurons = || self.fit.neurons.iter();
        let are_finite = neurons().all(|x| {
            let numbers = [x.cur_decay, x.gain, x.decay, x.drift, x.threshold, x.v_reset];
            numbers.iter().chain(&x.input.0).all(|&number| self.rounded(number).is_finite())
        });
        are_finite
            && neurons().map(|neuron| neuron.max_spikes).all_equal()
            && neurons().map(|neuron| neuron.v_min.is_some()).all_equal()
            && (self.fit.rule.is_some()
                || neurons().map(|x| x.v_min.map(|x| self.rounded(x))).all_equal())
    }

    fn insert(&self, b: Builder<'c, 'a>) -> OperationRef<'c, 'a> {
        let voltage = self.roles.voltage.before;
        let (input, weight) = self.input(b);
        let has_current = self.roles.current.is_some();
        let given = |default, get: fn(&Neuron) -> f64| self.coefficient(b, Some(default), get);
        let (cur_gain, gain) =
            if has_current { (weight, given(1.0, |x| x.gain)) } else { (None, weight) };
        let first = &self.fit.neurons[0];
        let parameters = enum_map! {
            Parameter::CurDecay => given(0.0, |x| x.cur_decay),
            Parameter::CurGain => cur_gain.clone(),
            Parameter::Decay => given(0.0, |x| x.decay),
            Parameter::Gain => gain.clone(),
            Parameter::Drift => given(0.0, |x| x.drift),
            Parameter::Threshold => given(0.0, |x| x.threshold),
            Parameter::VReset => given(0.0, |x| x.v_reset),
            Parameter::VMin => first.v_min.and_then(|_| self.coefficient(b, None, |x| x.v_min.unwrap_or(0.0))),
        };
        let firing = self.fit.rule.map(|(fire, reset)| {
            let max_spikes =
                first.max_spikes.filter(|_| fire == Fire::Count).map(|most| most as i64);
            Firing { fire, reset, max_spikes }
        });
        let dynamics = Dynamics { has_current, firing, d_scale: None, limit: None, parameters };
        let current = self.roles.current.map(|state| state.before);
        dynamics.insert(b, input, current, voltage, empty(b, &shaped(voltage)))
    }

    /// The op's one input, and its gain. Inputs with different weights are scaled before they are added.
    fn input(&self, b: Builder<'c, 'a>) -> (Value<'c, 'a>, Option<Coefficient<Value<'c, 'a>>>) {
        let shape = shaped(self.roles.voltage.before).shape;
        let inputs = self.group.inputs.iter().map(|&input| reshape(b, input, &shape)).collect_vec();
        let variables = INPUTS.take(inputs.len());
        let has_constant = self.fit.neurons.iter().any(|neuron| neuron.input.0[ONE] != 0.0);
        let has_one_weight = |neuron: &Neuron| {
            variables.clone().map(|x| self.rounded(neuron.input.0[x])).all_equal()
        };
        if !has_constant && self.fit.neurons.iter().all(has_one_weight) {
            return (b.sum(&inputs), self.coefficient(b, Some(1.0), |x| x.input.0[INPUTS.start]));
        }
        let weights = |variable: usize| self.elements(|neuron| neuron.input.0[variable]);
        let weighed = |(input, variable): (Value<'c, 'a>, usize)| {
            let weights = weights(variable);
            if weights.uniform().is_some_and(|weight| weight.to_f64() == 1.0) {
                return input;
            }
            b.value(snn::scale(input, tensor_constant(b, &weights), empty(b, &shaped(input))))
        };
        let mut terms = inputs.into_iter().zip(variables).map(weighed).collect_vec();
        terms.extend(has_constant.then(|| tensor_constant(b, &weights(ONE))));
        (b.sum(&terms), None)
    }

    /// `None` if all neurons have the default.
    fn coefficient(
        &self,
        b: Builder<'c, 'a>,
        default: Option<f64>,
        get: impl Fn(&Neuron) -> f64,
    ) -> Option<Coefficient<Value<'c, 'a>>> {
        match self.fit.neurons.iter().map(|neuron| self.rounded(get(neuron))).all_equal_value() {
            Ok(number) => (Some(number) != default).then(|| Coefficient::Uniform(number.into())),
            Err(_) => Some(Coefficient::PerNeuron(tensor_constant(b, &self.elements(get)))),
        }
    }

    fn elements(&self, get: impl Fn(&Neuron) -> f64) -> Constant {
        let each = self.kinds.iter().cycle().map(|&kind| get(&self.fit.neurons[kind]));
        Constant::from_numbers(shaped(self.roles.voltage.before), each)
    }

    /// Drops the digits that only our own arithmetic in `f64` has added.
    fn rounded(&self, number: f64) -> f64 {
        let is_double = shaped(self.roles.voltage.before).element == Element::F64;
        if is_double { number } else { (number as f32).into() }
    }
}

/// Erases the hidden ops, and then those that only they used.
fn erase_unused<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    step: &Step<'c, 'a>,
    hidden: &HashSet<ValueId>,
) {
    let mut used: HashSet<ValueId> = step.returned().map(Into::into).collect();
    let mut freed = HashSet::<ValueId>::new();
    for op in step.ops().into_iter().rev() {
        let value = ValueId::from(results(op)[0]);
        let is_spare = freed.contains(&value)
            && op.result_count() == 1
            && (op.discardable_attribute_count() == 0 || is_constant(results(op)[0]));
        if hidden.contains(&value) || (is_spare && !used.contains(&value)) {
            freed.extend(op.operands().map(ValueId::from));
            editor.erase(op);
        } else {
            used.extend(op.operands().map(ValueId::from));
        }
    }
}
