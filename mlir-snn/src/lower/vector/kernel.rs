//! What the passes must know of how each op will be computed.

use super::layout::Image;
use super::machine::Machine;
use crate::dialect::operands::{is_arithmetic, linalg_outputs, sources};
use crate::dialect::types::shaped;
use crate::dialect::{DelayOp, EventsOp, GatherOp, LinearOp, SynapseOpInterface, ViewOp, Window};
use melior::ir::{OperationRef, Value};
use mlir_bridge::dialect::{arith, tensor};
use mlir_bridge::ods::attribute;
use mlir_bridge::{Element, View, defining_op};

/// On an op that is not computed in the usual way for its kind: one of the three below.
pub const KERNEL: &str = "snn.kernel";
pub const SPARSE: &str = "sparse";
pub const PANELS: &str = "panels";
pub const TRANSPOSES: &str = "transposes";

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

/// Whether it is a dense synapse that keeps only the weights that are not 0.
pub fn is_sparse(op: OperationRef) -> bool {
    LinearOp::cast(op).is_some() && attribute::<str>(op, KERNEL) == Some(SPARSE)
}

/// The op, if it is a synapse that keeps a panel of sums in registers while it goes through events.
pub fn in_panels<'c: 'a, 'a>(op: OperationRef<'c, 'a>) -> Option<SynapseOpInterface<'c, 'a>> {
    SynapseOpInterface::cast(op).filter(|_| match LinearOp::cast(op) {
        Some(_) => !is_sparse(op),
        None => attribute::<str>(op, KERNEL) == Some(PANELS),
    })
}

/// The window of a convolution that works in panels.
pub fn window_in_panels(op: OperationRef) -> Option<Window> {
    in_panels(op).and_then(|_| Window::of(op))
}

/// The op, if it is a gather that is computed as transposes of blocks.
pub fn as_transposes<'c: 'a, 'a>(op: OperationRef<'c, 'a>) -> Option<GatherOp<'c, 'a>> {
    GatherOp::cast(op).filter(|_| attribute::<str>(op, KERNEL) == Some(TRANSPOSES))
}

/// Whether the op has loops of its own, and leaves its result in memory. No other op fuses with it.
pub fn stands_alone(op: OperationRef) -> bool {
    is_loop_nest(op) || window_in_panels(op).is_some() || as_transposes(op).is_some()
}

pub fn weight_bytes(op: SynapseOpInterface) -> usize {
    shaped(op.weights()).bytes()
}

/// Whether a synapse that is not fused may take its sums in 16 bits at first, two vectors at a time.
pub fn has_narrow_sums(op: SynapseOpInterface, machine: Machine) -> bool {
    let is_bytes = |value| shaped(value).element == Element::I8;
    // An odd vector's partner would be the first of the next position.
    let has_pairs = Window::of(op.operation()).is_none_or(|window| {
        Image::of(&window, machine.lanes).pitch.is_multiple_of(2 * machine.lanes)
    });
    machine.lanes > 1 && is_bytes(op.input()) && is_bytes(op.weights()) && has_pairs
}
