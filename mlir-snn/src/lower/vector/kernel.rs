//! What the passes must know of how each op will be computed.

use super::machine::Machine;
use crate::dialect::operands::{is_arithmetic, linalg_outputs, sources};
use crate::dialect::types::shaped;
use crate::dialect::{DelayOp, EventsOp, LinearOp, ViewOp};
use melior::ir::{OperationRef, Value};
use mlir_bridge::dialect::{arith, tensor};
use mlir_bridge::{Element, View, defining_op};

/// Whether the op needs code of its own. Constants and empty tensors do not.
pub fn is_computed(op: OperationRef) -> bool {
    arith::ConstantOp::cast(op).is_none() && tensor::EmptyOp::cast(op).is_none()
}

/// Whether each slot of the op's result depends only on the same slot of its operands. Any other op
/// needs an operand to be complete, and in memory, before it starts.
pub fn works_slot_by_slot(op: OperationRef) -> bool {
    is_arithmetic(op)
        || ViewOp::cast(op).is_some()
        || EventsOp::cast(op).is_some()
        || DelayOp::cast(op).is_some()
}

/// Whether it is a `linalg` op, which runs as loops of its own over plain buffers.
pub fn is_loop_nest(op: OperationRef) -> bool {
    linalg_outputs(op).is_some()
}

/// The signals that the op reads. Those are not its constants, nor the states that a delay owns.
pub fn signals_read<'c: 'a, 'a>(op: OperationRef<'c, 'a>) -> Vec<Value<'c, 'a>> {
    let mut read = DelayOp::cast(op).map_or_else(|| sources(op), |delay| vec![delay.input()]);
    read.retain(|&value| defining_op(value).is_none_or(is_computed));
    read
}

/// The list that the op works through, if it is driven by events.
pub fn events_of<'c: 'a, 'a>(op: OperationRef<'c, 'a>) -> Option<EventsOp<'c, 'a>> {
    defining_op(*sources(op).first()?).filter(|_| !works_slot_by_slot(op))
}

pub fn weight_bytes(op: LinearOp) -> usize {
    shaped(op.weights()).bytes()
}

/// Whether a blocked synapse may take its sums in 16 bits at first.
pub fn has_narrow_sums(op: LinearOp, machine: Machine) -> bool {
    let is_bytes = |value| shaped(value).element == Element::I8;
    machine.lanes > 1 && is_bytes(op.input()) && is_bytes(op.weights())
}
