//! The ops that only pick elements and move them, and so work on any type of element.

use crate::dialect::forms::{empty, reshaped, results, with_body};
use crate::dialect::operands::Written;
use crate::dialect::{ConvertOp, DelayOp, GatherOp, PoolOpInterface, attributes, shaped};
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::dialect::{linalg, tensor};
use mlir_bridge::{Builder, Editor, Element, Shaped, View, defining_op};

/// If each element of the op's output is 0 or an element of some operands, those operands.
pub fn moved<'c: 'a, 'a>(op: OperationRef<'c, 'a>) -> Option<Vec<Value<'c, 'a>>> {
    if matches!(tensor::Op::cast(op), Some(tensor::Op::Concat(_) | tensor::Op::InsertSlice(_))) {
        let is_written = |&part: &Value| defining_op::<tensor::EmptyOp>(part).is_none();
        return Some(op.operands().filter(is_written).collect());
    }
    let picks = keeps_order(op)
        || DelayOp::cast(op).is_some()
        || GatherOp::cast(op).is_some()
        || tensor::ExtractSliceOp::cast(op).is_some()
        || PoolOpInterface::cast(op).is_some_and(PoolOpInterface::is_max)
        || matches!(
            linalg::Op::cast(op),
            Some(linalg::Op::Transpose(_) | linalg::Op::Broadcast(_))
        );
    picks.then(|| op.operands().take(1).collect())
}

/// Whether the op's output has the values of its input, in the same order: a reshape or a copy.
pub fn keeps_order(op: OperationRef) -> bool {
    let is_copy = |op: ConvertOp| {
        let [from, to] = [op.input(), op.output()].map(|value| shaped(value).element);
        from == to || (from.is_float() && to.is_float())
    };
    reshaped(op).is_some() || ConvertOp::cast(op).is_some_and(is_copy)
}

/// Inserts the op again, with an output of another type of element. `replaced` has pairs of an old
/// operand and a new one, and the other operands stay.
pub fn repeat_as<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    b: Builder<'c, 'a>,
    op: OperationRef<'c, 'a>,
    element: Element,
    replaced: &[(Value<'c, 'a>, Value<'c, 'a>)],
) -> OperationRef<'c, 'a> {
    let output = Shaped { element, ..shaped(results(op)[0]) };
    let written = Written::of(op);
    let is_loop_nest = linalg::Op::cast(op).is_some();
    let destination = written.as_ref().map(|written| written.output).or(is_loop_nest.then_some(1));
    let operand = |(index, old): (usize, Value<'c, 'a>)| {
        if destination == Some(index) || defining_op::<tensor::EmptyOp>(old).is_some() {
            return empty(b, &output);
        }
        replaced.iter().find(|pair| pair.0 == old).map_or(old, |pair| pair.1)
    };
    let operands: Vec<_> = op.operands().enumerate().map(operand).collect();
    let mut types = vec![output.tensor(b.context())];
    types.extend(
        operands[written.map_or(0..0, |written| written.states)].iter().map(ValueLike::r#type),
    );
    // The region of a copy would keep the old type of element.
    let new = match linalg::Op::cast(op) {
        Some(linalg::Op::Transpose(op)) => {
            b.insert(linalg::transpose(&types, operands[0], operands[1], op.permutation()))
        }
        Some(linalg::Op::Broadcast(op)) => {
            b.insert(linalg::broadcast(&types, operands[0], operands[1], op.dimensions()))
        }
        _ => return b.copy(op, &operands, &types),
    };
    with_body(b, new, |_, elements| vec![elements[0]]);
    attributes::copy(editor, op, new);
    new
}
