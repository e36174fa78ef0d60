//! The part of `--snn-legalize` that rewrites `math` ops.

use crate::dialect::arithmetic::{Arithmetic, element_of};
use crate::dialect::attributes;
use crate::dialect::forms::results;
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::dialect::arith::{self, CmpFPredicate};
use mlir_bridge::dialect::math;
use mlir_bridge::{Builder, Editor, Element, defining_op};

pub fn legalize_math<'c: 'a, 'a>(editor: &Editor<'c, 'a>, view: math::Op<'c, 'a>) {
    use math::Op::{ClampF, Erf, Erfc, Exp, Exp2, ExpM1, FPowI, IsInf};
    let op = mlir_bridge::View::operation(view);
    let (b, operands) = (editor.before(op), op.operands().collect::<Vec<_>>());
    let x = operands[0];
    let is_half = || element_of(x).bits() == 16;
    let widened = || if is_half() { b.cast(x, Element::F32) } else { x };
    let new = match view {
        Exp(_) | ExpM1(_) => bounded_power(b, op, x, std::f64::consts::LOG2_E),
        Exp2(_) => bounded_power(b, op, x, 1.0),
        // Upstream has these only as polynomials, in `f32`.
        Erf(_) | Erfc(_) if is_half() => b.cast(applied(b, op, widened()), element_of(x)),
        // Upstream has no lowering for these two.
        ClampF(_) => {
            b.value(arith::maximumf(b.value(arith::minimumf(x, operands[2])), operands[1]))
        }
        IsInf(_) => {
            let size = b.value(math::absf(x));
            b.value(arith::cmpf(size, b.like(x, f64::INFINITY), CmpFPredicate::Oeq))
        }
        // LLVM ends the process unless the exponent is a single `i32`.
        FPowI(_) => {
            let base = widened();
            let exponent = b.value(arith::sitofp(base.r#type(), operands[1]));
            b.cast(b.value(math::powf(base, exponent)), element_of(x))
        }
        _ => return,
    };
    defining_op(new).inspect(|&last| attributes::copy(editor, op, last));
    editor.replace(op, &[new]);
}

/// The op's function of another argument.
fn applied<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    op: OperationRef<'c, 'a>,
    x: Value<'c, 'a>,
) -> Value<'c, 'a> {
    results(b.copy(op, &[x], &[x.r#type()]))[0]
}

/// exp(x) = x > largest ? infinity : exp(min(x, largest))
///
/// Formulas such as `1 / (1 + exp(-x))` rely on that infinity, and are right with it. Computed, it
/// would raise the CPU's overflow flag, and the run would be refused. Selected, it does not.
fn bounded_power<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    op: OperationRef<'c, 'a>,
    x: Value<'c, 'a>,
    log2_of_base: f64,
) -> Value<'c, 'a> {
    // The largest power of two, less enough that the bound is still safe once it is rounded.
    let log2_of_largest = match element_of(x) {
        Element::F16 => 15.98,
        Element::BF16 => 127.5,
        Element::F32 => 127.999,
        _ => 1_023.999_999,
    };
    let largest = b.like(x, log2_of_largest / log2_of_base);
    // LLVM would drop a second select on the mask below. And on a CPU without floats, `minimumf`
    // would call a function that few C libraries have.
    let is_safe = b.value(arith::cmpf(x, largest, CmpFPredicate::Ult));
    let power = applied(b, op, b.select(is_safe, x, largest));
    b.select(b.above(x, largest), b.like(x, f64::INFINITY), power)
}
