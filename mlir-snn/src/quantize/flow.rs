//! Which signals of a step each one is computed from, across steps too.
//!
//! A *signal* is a value that is not a parameter. The states that only their own neurons or delay
//! use are part of that op, and a chain of additions counts as one sum of all its terms.

use super::moves::moved;
use crate::dialect::attributes::NODE;
use crate::dialect::constants::is_constant;
use crate::dialect::forms::results;
use crate::dialect::operands::{Written, sources};
use crate::dialect::{NeuronOpInterface, PoolOpInterface, SynapseOpInterface};
use crate::step::{State, Step};
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, TypeLike, Value, ValueLike};
use mlir_bridge::dialect::{arith, tensor};
use mlir_bridge::ods::attribute;
use mlir_bridge::{Position, ValueId, View, defining_op};
use std::collections::{HashMap, HashSet};

pub struct Flow<'c, 'a> {
    /// Each signal comes after its sources. Only a state may look ahead, to its next value.
    pub signals: Vec<Value<'c, 'a>>,
    sources: HashMap<ValueId, Vec<Value<'c, 'a>>>,
    users: HashMap<ValueId, Vec<Value<'c, 'a>>>,
    states: HashMap<ValueId, State<'c, 'a>>,
    /// The states that only their own op uses.
    private: HashSet<ValueId>,
    /// The results of additions that only go on into another.
    partial_sums: HashSet<ValueId>,
    outputs: HashSet<ValueId>,
}

impl<'c: 'a, 'a> Flow<'c, 'a> {
    pub fn of(step: &Step<'c, 'a>) -> Self {
        let states = step.states.iter().map(|state| (state.before.into(), state.clone()));
        let mut flow = Self {
            signals: Vec::new(),
            sources: HashMap::new(),
            users: HashMap::new(),
            states: states.collect(),
            private: HashSet::new(),
            partial_sums: HashSet::new(),
            outputs: step.outputs.iter().map(|output| output.value.into()).collect(),
        };
        let users = step.users();
        let returned: HashSet<ValueId> = step.returned().map(Into::into).collect();
        let only_user = |value: Value| match users.get(&value.into())?[..] {
            [user] if !returned.contains(&value.into()) => Some(user),
            _ => None,
        };
        step.inputs.iter().for_each(|input| flow.add(input.value, Vec::new()));
        for op in step.ops().into_iter().filter(|&op| is_computed(op)) {
            let values = results(op);
            let states = states_of(op);
            let is_private = |(&before, &after): (&Value, &Value)| {
                flow.state(before).is_some_and(|state| state.after == after)
                    && only_user(before).is_some()
            };
            if states.iter().zip(&values[1..]).all(is_private) {
                flow.private.extend(states.into_iter().map(ValueId::from));
            }
            let is_plain_addition = is_addition(op) && op.discardable_attribute_count() == 0;
            if is_plain_addition && only_user(values[0]).is_some_and(is_addition) {
                flow.partial_sums.insert(values[0].into());
                continue;
            }
            let operands = if is_addition(op) { flow.terms(op) } else { flow.operands(op) };
            operands.iter().for_each(|&operand| flow.add_if_new(operand));
            flow.add(values[0], operands);
            values[1..].iter().for_each(|&state| flow.add(state, vec![values[0]]));
        }
        for value in step.arguments().chain(step.returned()) {
            if !flow.private.contains(&value.into()) {
                flow.add_if_new(value);
            }
        }
        flow
    }

    fn add(&mut self, signal: Value<'c, 'a>, sources: Vec<Value<'c, 'a>>) {
        sources
            .iter()
            .for_each(|&source| self.users.entry(source.into()).or_default().push(signal));
        self.sources.insert(signal.into(), sources);
        self.signals.push(signal);
    }

    /// A state or a constant takes its place where it is first read.
    fn add_if_new(&mut self, signal: Value<'c, 'a>) {
        if !self.sources.contains_key(&signal.into()) {
            self.add(signal, self.state(signal).map(|state| state.after).into_iter().collect());
        }
    }

    /// The operands of the op that are signals.
    pub fn operands(&self, op: OperationRef<'c, 'a>) -> Vec<Value<'c, 'a>> {
        if let Some(moved) = moved(op) {
            return moved;
        }
        let has_parameters = Written::of(op).is_some();
        let is_signal = |&(index, value): &(usize, Value)| {
            let is_parameter = has_parameters && index > 0 && is_constant(value);
            let is_data = value.r#type().is_shaped() && !is_empty(value);
            is_data && !is_parameter && !self.private.contains(&value.into())
        };
        sources(op).into_iter().enumerate().filter(is_signal).map(|(_, value)| value).collect()
    }

    /// What the signal is computed from. A state's source is its next value, and the source of the
    /// new states of neurons is their output.
    pub fn sources(&self, signal: Value) -> &[Value<'c, 'a>] {
        self.sources.get(&signal.into()).map_or(&[], Vec::as_slice)
    }

    /// The signals that have this one as a source.
    pub fn users(&self, signal: Value) -> &[Value<'c, 'a>] {
        self.users.get(&signal.into()).map_or(&[], Vec::as_slice)
    }

    /// The user of a signal that has just one, and is no output.
    pub fn only_user(&self, signal: Value) -> Option<Value<'c, 'a>> {
        match self.users(signal) {
            &[user] if !self.outputs.contains(&signal.into()) => Some(user),
            _ => None,
        }
    }

    /// The state whose value this is as the step begins.
    pub fn state(&self, before: Value) -> Option<&State<'c, 'a>> {
        self.states.get(&before.into())
    }

    /// Whether it is the result of an addition that only goes on into another.
    pub fn is_partial_sum(&self, value: Value) -> bool {
        self.partial_sums.contains(&value.into())
    }

    /// The terms of a chain of additions, from left to right.
    fn terms(&self, last: OperationRef<'c, 'a>) -> Vec<Value<'c, 'a>> {
        let mut terms = Vec::new();
        let mut pending: Vec<_> = last.operands().collect();
        while let Some(value) = pending.pop() {
            match defining_op::<OperationRef>(value).filter(|_| self.is_partial_sum(value)) {
                Some(addition) => pending.extend(addition.operands()),
                None => terms.push(value),
            }
        }
        terms.reverse();
        terms
    }

    /// The name of the signal's node. Neurons that have none go by that of their voltage.
    pub fn name(&self, signal: Value<'c, 'a>) -> Option<&str> {
        let voltage = || self.state(producer::<NeuronOpInterface>(signal)?.voltage());
        node_name(signal).or_else(|| node_of_state(voltage()?))
    }

    /// Whether it is a state that only its own op uses.
    pub fn is_private(&self, before: Value) -> bool {
        self.private.contains(&before.into())
    }
}

/// The op whose output the signal is. The new states that an op gives are not its output.
pub fn producer<'c: 'a, 'a, V: View<'c, 'a>>(signal: Value<'c, 'a>) -> Option<V> {
    defining_op(signal).filter(|&op| results(op)[0] == signal).and_then(V::cast)
}

/// The name of the node whose output the signal is.
pub fn node_name<'c: 'a, 'a>(signal: Value<'c, 'a>) -> Option<&'c str> {
    attribute::<str>(producer(signal)?, NODE)
}

/// The `NODE` of a state that is called `NODE:WHAT`.
pub fn node_of_state<'s>(state: &'s State) -> Option<&'s str> {
    Some(state.label.name.rsplit_once(':')?.0)
}

/// Where a signal comes from in the source, as `FILE:LINE`.
pub fn place(signal: Value) -> Option<String> {
    Position::of(signal.location()).map(|at| format!("{}:{}", at.file, at.line))
}

/// The operands that are the states of neurons or of a delay.
pub fn states_of<'c: 'a, 'a>(op: OperationRef<'c, 'a>) -> Vec<Value<'c, 'a>> {
    let positions = Written::of(op).map_or(0..0, |written| written.states);
    positions.flat_map(|index| op.operand(index)).collect()
}

/// Whether the op is more than a constant or an empty tensor.
pub fn is_computed(op: OperationRef) -> bool {
    arith::ConstantOp::cast(op).is_none() && tensor::EmptyOp::cast(op).is_none()
}

pub fn is_empty(value: Value) -> bool {
    defining_op::<tensor::EmptyOp>(value).is_some()
}

pub fn is_addition(op: OperationRef) -> bool {
    matches!(arith::Op::cast(op), Some(arith::Op::AddF(_) | arith::Op::AddI(_)))
}

/// Whether the op has a weighted or plain sum of several elements for each output.
pub fn sums_elements(op: OperationRef) -> bool {
    SynapseOpInterface::cast(op).is_some()
        || PoolOpInterface::cast(op).is_some_and(|pool| !pool.is_max())
}
