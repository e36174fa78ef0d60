//! `--snn-legalize`: rewrites the upstream ops that LLVM cannot take as they are.

use super::legalize_math::legalize_math;
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::attributes;
use crate::dialect::constants::splat;
use crate::dialect::equations::unless_vanishing;
use crate::dialect::forms::{broadcast, reduce};
use crate::dialect::operands::is_arithmetic;
use crate::dialect::types::shaped;
use crate::step::Step;
use crate::step::content::{Content, Contents};
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, ValueLike};
use mlir_bridge::dialect::{arith, linalg, math};
use mlir_bridge::{Editor, OpError, View, defining_op, find_all};

pub fn legalize<'c>(editor: &Editor<'c, '_>) -> Result<(), OpError<'c>> {
    for op in find_all::<OperationRef>(Step::find(editor.module())?.function.operation()) {
        if let Some(softmax) = linalg::SoftmaxOp::cast(op) {
            expand_softmax(editor, softmax);
        } else if let Some(op) = arith::Op::cast(op) {
            guard_division(editor, op);
        } else if let Some(op) = math::Op::cast(op) {
            legalize_math(editor, op);
        }
    }

    let mut step = Step::find(editor.module())?;
    flush_states(&mut step);
    step.commit(editor);
    Ok(())
}

/// A float state that arithmetic updates becomes 0 once it has all but vanished, as those of the
/// named neurons do. The subnormal numbers that it would reach are very slow on many CPUs.
fn flush_states<'c: 'a, 'a>(step: &mut Step<'c, 'a>) {
    let (contents, b) = (Contents::of(step), step.builder());
    for state in &mut step.states {
        let is_computed = defining_op(state.after).is_some_and(is_arithmetic);
        if is_computed && contents.get(state.after) != Content::Spikes {
            state.after = unless_vanishing(b.at(state.after.location()), state.after, state.after);
        }
    }
}

/// softmax(x) = exp(x - max(x)) / sum(exp(x - max(x)))
fn expand_softmax<'c: 'a, 'a>(editor: &Editor<'c, 'a>, op: linalg::SoftmaxOp<'c, 'a>) {
    let (b, x) = (editor.before(op.operation()), op.input());
    let (shape, axis) = (shaped(x).shape, [op.dimension() as usize]);
    let largest = reduce(b, x, &axis, f64::NEG_INFINITY, |b, x, most| b.at_least(x, most));
    let powers = b.value(math::exp(b.sub(x, broadcast(b, largest, &shape, &axis))));
    let total = reduce(b, powers, &axis, 0.0, |b, x, sum| b.add(sum, x));
    let shares = b.div(powers, broadcast(b, total, &shape, &axis));
    defining_op(shares).inspect(|&last| attributes::copy(editor, op.operation(), last));
    editor.replace(op.operation(), &[shares]);
}

/// A CPU ends the process when it divides an integer by 0, or the lowest integer by -1. MLIR leaves
/// both undefined, so there the divisor becomes 1.
fn guard_division<'c: 'a, 'a>(editor: &Editor<'c, 'a>, op: arith::Op<'c, 'a>) {
    use arith::Op::{CeilDivSI, CeilDivUI, DivSI, DivUI, FloorDivSI, RemSI, RemUI};
    let is_signed = matches!(op, DivSI(_) | RemSI(_) | CeilDivSI(_) | FloorDivSI(_));
    if !is_signed && !matches!(op, DivUI(_) | RemUI(_) | CeilDivUI(_)) {
        return;
    }
    let op = op.operation();
    let [dividend, divisor] = op.operands().collect::<Vec<_>>()[..] else { return };
    if splat(divisor).is_some_and(|number| ![0, -1].contains(&number.to_i64())) {
        return;
    }
    let b = editor.before(op);
    let equal = |x, y| b.value(arith::cmpi(x, y, arith::CmpIPredicate::Eq));
    let mut traps = equal(divisor, b.like(divisor, 0));
    if is_signed {
        // Only the lowest integer and 0 are their own negatives.
        let is_lowest = equal(dividend, b.sub(b.constant(dividend.r#type(), 0), dividend));
        let overflows = b.value(arith::andi(is_lowest, equal(divisor, b.like(divisor, -1))));
        traps = b.value(arith::ori(traps, overflows));
    }
    editor.set_operand(op, 1, b.select(traps, b.like(divisor, 1), divisor));
}
