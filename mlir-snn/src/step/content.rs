//! What each signal holds: spikes, counts, or any numbers.

use super::Step;
use crate::dialect::constants::{constant, splat};
use crate::dialect::forms::{reshaped, results};
use crate::dialect::types::{is_mask, shaped};
use crate::dialect::{self as snn, Fire, NeuronOpInterface, PoolOpInterface};
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, Value};
use mlir_bridge::dialect::{arith, linalg, math, tensor};
use mlir_bridge::{Constant, Number, ValueId, View};
use std::collections::HashMap;

/// What a signal holds. Each case allows all that those before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    /// Only 0 and 1. This is proven, and code may rely on it.
    Spikes,
    /// Probably mostly 0, as inputs and sums of spikes are. This only steers choices.
    Counts,
    /// Anything, such as currents and voltages.
    Reals,
}

/// The content of every signal of a step.
pub struct Contents(HashMap<ValueId, Content>);

impl Contents {
    pub fn of(step: &Step) -> Self {
        let mut contents = Self(HashMap::new());
        contents.0.extend(step.inputs.iter().map(|input| (input.value.into(), Content::Counts)));
        // A state is taken to hold no more than it starts with, until its next value shows otherwise.
        let mut carried = HashMap::<ValueId, Vec<Value>>::new();
        for state in &step.states {
            let initial = state.label.initial.as_ref().map_or(Content::Spikes, of_elements);
            contents.0.insert(state.before.into(), initial);
            carried.entry(state.after.into()).or_default().push(state.before);
        }
        let (users, mut pending) = (step.users(), step.ops());
        pending.reverse();
        let mut changed: Vec<_> = step.arguments().collect();
        loop {
            while let Some(value) = changed.pop() {
                let content = contents.get(value);
                for &state in carried.get(&value.into()).into_iter().flatten() {
                    if contents.raise(state, content) {
                        changed.push(state);
                    }
                }
                pending.extend(users.get(&value.into()).into_iter().flatten());
            }
            let Some(op) = pending.pop() else { return contents };
            let first = contents.given_by(op);
            for (index, result) in results(op).into_iter().enumerate() {
                if contents.raise(result, if index == 0 { first } else { Content::Reals }) {
                    changed.push(result);
                }
            }
        }
    }

    pub fn get(&self, value: Value) -> Content {
        self.0.get(&value.into()).copied().unwrap_or(Content::Spikes)
    }

    /// Whether that changed it.
    fn raise(&mut self, value: Value, content: Content) -> bool {
        let rises = content > self.get(value);
        if rises {
            self.0.insert(value.into(), content);
        }
        rises
    }

    /// The content of the op's first result.
    fn given_by(&self, op: OperationRef) -> Content {
        let (result, operands) = (results(op)[0], op.operands().collect::<Vec<_>>());
        let widest = |values: &[Value]| values.iter().map(|&value| self.get(value)).max();
        let content = if is_mask(result) {
            Some(Content::Spikes)
        } else if let Some(op) = arith::Op::cast(op) {
            self.of_arithmetic(op, &operands)
        } else if let Some(neurons) = NeuronOpInterface::cast(op) {
            let counts = neurons.fire() == Some(Fire::Count);
            neurons.fires().then_some(if counts { Content::Counts } else { Content::Spikes })
        } else if let Some(pool) = PoolOpInterface::cast(op) {
            let least = if pool.is_max() { Content::Spikes } else { Content::Counts };
            Some(self.get(pool.input()).max(least))
        } else if let Some(convert) = snn::ConvertOp::cast(op) {
            let is_exact = convert.unit().is_none_or(|unit| unit == 1.0);
            Some(self.get(convert.input()).max(if is_exact {
                Content::Spikes
            } else {
                Content::Counts
            }))
        } else if snn::ThresholdOp::cast(op).is_some() {
            Some(Content::Spikes)
        } else if matches!(math::Op::cast(op), Some(math::Op::Floor(_) | math::Op::Trunc(_))) {
            Some(Content::Counts)
        } else if only_moves(op) {
            widest(&operands[..1])
        } else if matches!(
            tensor::Op::cast(op),
            Some(tensor::Op::Concat(_) | tensor::Op::InsertSlice(_))
        ) {
            widest(&operands)
        } else {
            None
        };
        content.unwrap_or(Content::Reals)
    }

    fn of_arithmetic(&self, op: arith::Op, operands: &[Value]) -> Option<Content> {
        use arith::Op::*;
        let each = || operands.iter().map(|&operand| self.get(operand));
        let at_best_counts = |content: Content| content.max(Content::Counts);
        match op {
            Constant(op) => match splat(op.result()) {
                Some(number) => is_bit(number).then_some(Content::Spikes),
                // Weights are large, and are not signals.
                None if shaped(op.result()).count() > crate::limits::SIGNAL_ELEMENTS / 16 => None,
                None => constant(op.result()).as_ref().map(of_elements),
            },
            Select(_) => each().skip(1).max(),
            // Extended with its sign, a set bit is -1.
            ExtSI(_) | SIToFP(_) if is_mask(operands[0]) => Some(Content::Counts),
            ExtF(_) | ExtSI(_) | ExtUI(_) | SIToFP(_) | UIToFP(_) | TruncF(_) | TruncI(_) => {
                each().max()
            }
            FPToSI(_) => each().max().map(|content| content.min(Content::Counts)),
            MaximumF(_) | MaxNumF(_) | MaxSI(_) | MinimumF(_) | MinNumF(_) | MinSI(_) => {
                each().max()
            }
            MulF(_) | MulI(_) if each().all(|content| content == Content::Spikes) => each().max(),
            MulF(_) | MulI(_) => each().min().map(at_best_counts),
            AddF(_) | AddI(_) | SubF(_) | SubI(_) => each().max().map(at_best_counts),
            _ => None,
        }
    }
}

/// Whether each element of the op's first result is an element of its first operand, or 0.
fn only_moves(op: OperationRef) -> bool {
    use snn::Op::{Delay, Events, Gather, View as Viewed};
    reshaped(op).is_some()
        || tensor::ExtractSliceOp::cast(op).is_some()
        || matches!(linalg::Op::cast(op), Some(linalg::Op::Transpose(_) | linalg::Op::Broadcast(_)))
        || matches!(snn::Op::cast(op), Some(Delay(_) | Events(_) | Gather(_) | Viewed(_)))
}

fn is_bit(number: Number) -> bool {
    [0.0, 1.0].contains(&number.to_f64())
}

fn of_elements(elements: &Constant) -> Content {
    if elements.numbers().all(is_bit) { Content::Spikes } else { Content::Reals }
}
