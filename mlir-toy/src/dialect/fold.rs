//! Folds, which give just what the compiled op would.

use super::{Arithmetic, Op, Relation};
use crate::scalar::{Scalar, number};
use melior::ir::operation::OperationLike;
use melior::ir::{Attribute, ValueLike};
use mlir_bridge::Number::{self, Float, Integer};
use mlir_bridge::{Folded, View, context_of};
use std::cmp::Ordering;

pub(super) fn op<'c: 'a, 'a>(
    op: Op<'c, 'a>,
    constants: &[Option<Attribute<'c>>],
) -> Option<Folded<'c, 'a>> {
    let operand = |index: usize, scalar: Scalar| Some(scalar.convert(number(constants[index]?)?));
    let result = Scalar::of(op.operation().result(0).ok()?.into());
    let value = match op {
        Op::Convert(op) if op.input().r#type() == op.result().r#type() => {
            return Some(Folded::Value(op.input()));
        }
        Op::Convert(_) => operand(0, result)?,
        Op::Compare(op) => {
            let common = Scalar::of(op.lhs()).max(Scalar::of(op.rhs()));
            Integer(holds(op.relation(), operand(0, common)?, operand(1, common)?).into())
        }
        _ => {
            arithmetic(Arithmetic::cast(op.operation())?, operand(0, result)?, operand(1, result)?)?
        }
    };
    Some(Folded::Constant(result.attribute(context_of(op.operation().location()), value)))
}

/// The result in 64 bits. Rounding it to FLOAT32 gives what that type's own arithmetic would,
/// since a double has more than twice the digits.
fn arithmetic(op: Arithmetic, lhs: Number, rhs: Number) -> Option<Number> {
    Some(match (op, lhs, rhs) {
        (Arithmetic::Add(_), Float(a), Float(b)) => Float(a + b),
        (Arithmetic::Sub(_), Float(a), Float(b)) => Float(a - b),
        (Arithmetic::Mul(_), Float(a), Float(b)) => Float(a * b),
        (Arithmetic::Div(_), Float(a), Float(b)) => Float(a / b),
        (Arithmetic::Rem(_), Float(a), Float(b)) => Float(a % b),
        (Arithmetic::Add(_), Integer(a), Integer(b)) => Integer(a.wrapping_add(b)),
        (Arithmetic::Sub(_), Integer(a), Integer(b)) => Integer(a.wrapping_sub(b)),
        (Arithmetic::Mul(_), Integer(a), Integer(b)) => Integer(a.wrapping_mul(b)),
        (Arithmetic::Div(_), Integer(a), Integer(b)) if b != 0 => Integer(a.wrapping_div(b)),
        (Arithmetic::Rem(_), Integer(a), Integer(b)) if b != 0 => Integer(a.wrapping_rem(b)),
        (Arithmetic::And(_), Integer(a), Integer(b)) => Integer(a & b),
        (Arithmetic::Or(_), Integer(a), Integer(b)) => Integer(a | b),
        (Arithmetic::Xor(_), Integer(a), Integer(b)) => Integer(a ^ b),
        _ => return None,
    })
}

fn holds(relation: Relation, lhs: Number, rhs: Number) -> bool {
    let order = match (lhs, rhs) {
        (Integer(a), Integer(b)) => Some(a.cmp(&b)),
        _ => lhs.to_f64().partial_cmp(&rhs.to_f64()),
    };
    order.is_some_and(match relation {
        Relation::Less => Ordering::is_lt,
        Relation::LessOrEqual => Ordering::is_le,
        Relation::Greater => Ordering::is_gt,
        Relation::GreaterOrEqual => Ordering::is_ge,
        Relation::Equal => Ordering::is_eq,
        Relation::Unequal => Ordering::is_ne,
    })
}
