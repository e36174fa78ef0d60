//! Finds the nodes that compute in float.

use super::flow::{is_computed, node_name, node_of_state, place};
use super::moves::moved;
use crate::dialect::forms::results;
use crate::dialect::operands::sources;
use crate::dialect::types::is_mask;
use crate::dialect::{ConvertOp, shaped};
use crate::step::Step;
use itertools::Itertools;
use melior::ir::{OperationRef, TypeLike, Value, ValueLike};
use mlir_bridge::{ValueId, View};
use std::collections::HashMap;

/// The nodes among these ops that do arithmetic on floats, in the order of execution.
///
/// An op without a name belongs to the first named op or state that it leads to without leaving
/// float. Failing that, it is known by its place in the source.
pub fn float_nodes<'c: 'a, 'a>(step: &Step<'c, 'a>, ops: &[OperationRef<'c, 'a>]) -> Vec<String> {
    let ops = ops.iter().copied().filter(|&op| is_computed(op)).collect_vec();
    let mut owners = HashMap::<ValueId, &str>::new();
    // The second round reaches the ops that only give a state its next value.
    for _ in 0..2 {
        // The integer ops within a float node, as in a synapse on floats, have that node's location.
        let mut location = None;
        for &op in ops.iter().rev() {
            let output = results(op)[0];
            let is_in_float = is_float(output) || is_mask(output);
            let is_within = node_name(output).is_none() && location == Some(output.location());
            let owner = node_name(output).or(owners.get(&output.into()).copied());
            let owner = owner.filter(|_| is_in_float || is_within);
            if let Some(owner) = owner {
                owners.insert(output.into(), owner);
                owners.extend(sources(op).into_iter().map(|source| (source.into(), owner)));
            }
            location = owner.map(|_| output.location());
        }
        for state in step.states.iter().filter(|state| is_float(state.before)) {
            if let Some(owner) = owners.get(&state.before.into()).copied().or(node_of_state(state))
            {
                owners.entry(state.after.into()).or_insert(owner);
            }
        }
    }
    let computes = |&op: &OperationRef<'c, 'a>| {
        let has_floats = is_float(results(op)[0]) || sources(op).into_iter().any(is_float);
        has_floats && moved(op).is_none() && ConvertOp::cast(op).is_none()
    };
    let name = |op: OperationRef<'c, 'a>| {
        let owner = owners.get(&results(op)[0].into()).map(|&owner| owner.into());
        owner.or_else(|| place(results(op)[0])).unwrap_or("an unnamed node".into())
    };
    ops.into_iter().filter(computes).map(name).unique().collect()
}

fn is_float(value: Value) -> bool {
    value.r#type().is_shaped() && shaped(value).element.is_float()
}
