//! Finds the nodes that compute in float.

use super::flow::{is_computed, node_name};
use super::moves::moved;
use crate::dialect::forms::results;
use crate::dialect::operands::sources;
use crate::dialect::{ConvertOp, shaped};
use crate::step::Step;
use itertools::Itertools;
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, TypeLike, Value, ValueLike};
use mlir_bridge::{Position, ValueId, View};
use std::collections::HashMap;

/// The nodes among these ops that do arithmetic on floats, in the order of execution.
///
/// An op without a name belongs to the first named op that it leads to without leaving float, or
/// else to the one whose state it gives. Failing both, it is known by its place in the source.
pub fn float_nodes<'c: 'a, 'a>(step: &Step<'c, 'a>, ops: &[OperationRef<'c, 'a>]) -> Vec<String> {
    let is_float = |value: Value| value.r#type().is_shaped() && shaped(value).element.is_float();
    let touches_floats = |&op: &OperationRef<'c, 'a>| {
        is_computed(op) && (is_float(results(op)[0]) || sources(op).into_iter().any(is_float))
    };
    let mut owners = HashMap::<ValueId, &str>::new();
    let ops = ops.iter().copied().filter(|&op| is_computed(op)).collect_vec();
    // The second round reaches the ops that only give a state its next value.
    for _ in 0..2 {
        for &op in ops.iter().rev() {
            let output = results(op)[0];
            let is_arithmetic = crate::dialect::operands::is_arithmetic(op);
            let owner = node_name(output).or(owners.get(&output.into()).copied());
            let leaves_float = ConvertOp::cast(op).is_some() && !is_float(output);
            if let Some(owner) =
                owner.filter(|_| (touches_floats(&op) || is_arithmetic) && !leaves_float)
            {
                owners.insert(output.into(), owner);
                owners.extend(sources(op).into_iter().map(|source| (source.into(), owner)));
            }
        }
        for state in &step.states {
            if let Some(&owner) = owners.get(&state.before.into()) {
                owners.entry(state.after.into()).or_insert(owner);
            }
        }
    }
    let computes =
        |&op: &OperationRef<'c, 'a>| moved(op).is_none() && ConvertOp::cast(op).is_none();
    let name = |op: OperationRef<'c, 'a>| match owners.get(&results(op)[0].into()) {
        Some(&owner) => owner.into(),
        None => place(op),
    };
    ops.into_iter().filter(touches_floats).filter(computes).map(name).unique().collect()
}

fn place(op: OperationRef) -> String {
    let position = Position::of(op.location());
    position.map_or("an unnamed node".into(), |at| format!("{}:{}", at.file, at.line))
}
