//! Decides which values become integers, and which stay in float.
//!
//! An integer needs a unit, and a unit needs an idea of the signal's size. A signal is *sized* if it
//! follows from inputs, constants and spikes by ops whose effect on the size is known. Any other
//! arithmetic stays in float, and so does what follows it, up to the next spikes.

use super::flow::{Flow, is_addition, is_computed, states_of, sums_elements};
use super::largest;
use super::moves::moved;
use super::neurons::{Neurons, sensitivity};
use crate::dialect::forms::results;
use crate::dialect::{
    NeuronOpInterface, ScaleOp, SynapseOpInterface, ThresholdOp, constant, shaped,
};
use crate::step::Step;
use crate::step::content::{Content, Contents};
use melior::ir::{OperationRef, Value};
use mlir_bridge::{ValueId, View};
use std::collections::HashSet;

pub struct Domains {
    integers: HashSet<ValueId>,
    contents: Contents,
}

impl Domains {
    /// It starts with all that could be an integer, and drops values until the rest agree.
    pub fn of<'c: 'a, 'a>(step: &Step<'c, 'a>, flow: &Flow<'c, 'a>) -> Self {
        let mut ops = step.ops();
        ops.retain(|&op| is_computed(op) && has_integer_form(op, flow));
        let candidates = step.arguments().chain(ops.iter().flat_map(|&op| results(op)));
        let integers = candidates.filter(|&value| is_float(value)).map(Into::into).collect();
        let mut domains = Self { integers, contents: Contents::of(step) };
        let users = step.users();
        loop {
            let before = domains.integers.len();
            for &op in &ops {
                let users = users.get(&results(op)[0].into()).map_or(&[][..], Vec::as_slice);
                let operands = flow.operands(op);
                if !domains.can_size(op, &operands, flow) || domains.is_futile(op, &operands, users)
                {
                    results(op)
                        .into_iter()
                        .for_each(|value| _ = domains.integers.remove(&value.into()));
                }
            }
            for state in &step.states {
                if !domains.is_integer(state.after) || state.after == state.before {
                    domains.integers.remove(&state.before.into());
                }
            }
            if domains.integers.len() == before {
                return domains;
            }
        }
    }

    /// Whether this float value is computed in integers.
    pub fn is_integer(&self, value: Value) -> bool {
        self.integers.contains(&value.into())
    }

    /// Whether an op in integers can take the value.
    pub fn is_sized(&self, value: Value) -> bool {
        let is_known = || match constant(value) {
            Some(elements) => largest(&elements).is_finite(),
            None => self.contents.get(value) == Content::Spikes,
        };
        self.is_integer(value) || (is_float(value) && is_known())
    }

    /// Neurons that have a threshold take their unit from that, whatever their input.
    fn can_size<'c: 'a, 'a>(
        &self,
        op: OperationRef<'c, 'a>,
        operands: &[Value<'c, 'a>],
        flow: &Flow<'c, 'a>,
    ) -> bool {
        let has_threshold = |op| sensitivity(&Neurons::of(op, flow).dynamics).level > 0.0;
        operands.iter().all(|&operand| self.is_sized(operand))
            || NeuronOpInterface::cast(op).is_some_and(has_threshold)
    }

    /// Whether integers would only add conversions, because the op lies amid float arithmetic.
    fn is_futile(&self, op: OperationRef, operands: &[Value], users: &[OperationRef]) -> bool {
        let is_layer =
            SynapseOpInterface::cast(op).is_some() || NeuronOpInterface::cast(op).is_some();
        let follows_float = !operands.iter().any(|&operand| self.is_integer(operand));
        let feeds_float =
            !users.is_empty() && !users.iter().any(|&user| self.is_integer(results(user)[0]));
        !is_layer && feeds_float && (follows_float || is_addition(op))
    }
}

fn is_float(value: Value) -> bool {
    shaped(value).element.is_float()
}

fn has_integer_form<'c: 'a, 'a>(op: OperationRef<'c, 'a>, flow: &Flow<'c, 'a>) -> bool {
    let has_constant_parameters = flow.operands(op).len() == 1;
    let is_elementwise = ScaleOp::cast(op).is_some()
        || ThresholdOp::cast(op).is_some()
        || NeuronOpInterface::cast(op).is_some();
    let is_known = is_addition(op)
        || moved(op).is_some()
        || sums_elements(op)
        || (is_elementwise && has_constant_parameters);
    is_known && states_of(op).into_iter().all(|state| flow.is_private(state))
}
