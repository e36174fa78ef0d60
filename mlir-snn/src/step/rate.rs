//! How often each value must be computed.

use super::Step;
use crate::dialect::forms::results;
use crate::dialect::operands::sources;
use melior::ir::Value;
use mlir_bridge::ValueId;
use std::collections::{HashMap, HashSet};

/// When a value is computed, in the order of a sample's run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rate {
    /// Once, before the first step. It depends only on constants and on inputs that are given once.
    First,
    /// At every step.
    Each,
    /// Once, after the last step. Only outputs that are taken once depend on it.
    Last,
}

/// The rate of every value of a step.
pub struct Rates(HashMap<ValueId, Rate>);

impl Rates {
    pub fn of(step: &Step) -> Self {
        let ops = step.ops();
        let each_step = step.outputs.iter().filter(|output| !output.label.is_once);
        let carried = step.states.iter().map(|state| state.after);
        let mut needed_each_step: HashSet<ValueId> =
            each_step.map(|output| output.value).chain(carried).map(Into::into).collect();
        let is_needed = |needed: &HashSet<ValueId>, op| {
            results(op).into_iter().any(|result| needed.contains(&result.into()))
        };
        for &op in ops.iter().rev() {
            if is_needed(&needed_each_step, op) {
                needed_each_step.extend(sources(op).into_iter().map(ValueId::from));
            }
        }

        let mut rates = Self(HashMap::new());
        let still = step.inputs.iter().filter(|input| input.label.is_once);
        rates.0.extend(still.map(|input| (input.value.into(), Rate::First)));
        for op in ops {
            let rate = if sources(op).into_iter().all(|source| rates.get(source) == Rate::First) {
                Rate::First
            } else if is_needed(&needed_each_step, op) {
                Rate::Each
            } else {
                Rate::Last
            };
            rates.0.extend(results(op).into_iter().map(|result| (result.into(), rate)));
        }
        rates
    }

    pub fn get(&self, value: Value) -> Rate {
        self.0.get(&value.into()).copied().unwrap_or(Rate::Each)
    }
}
