//! Conversions, arithmetic and comparisons.

use super::Lowering;
use crate::dialect::{Arithmetic, CompareOp, Relation};
use crate::scalar::{Scalar, constant};
use melior::ir::{Value, ValueLike};
use mlir_bridge::dialect::llvm::{self, FCmpPredicate as Float, ICmpPredicate as Integer};

impl<'c: 'a, 'a> Lowering<'_, 'c, 'a> {
    /// A toy value, lowered and converted.
    pub(super) fn converted(&self, value: Value<'c, 'a>, to: Scalar) -> Value<'c, 'a> {
        constant(value)
            .map_or_else(|| self.convert(self.value(value), to), |number| self.number(to, number))
    }

    /// Converts a value that has been lowered.
    pub(super) fn convert(&self, value: Value<'c, 'a>, to: Scalar) -> Value<'c, 'a> {
        let (b, from) = (self.b, Scalar::of(value));
        if from == to {
            return value;
        }
        let result = self.r#type(to);
        match (from.is_float(), to.is_float()) {
            (true, true) if from < to => b.value(llvm::fpext(result, value)),
            (true, true) => b.value(llvm::fptrunc(result, value)),
            (true, false) => {
                let operands = [value];
                let clamp = llvm::call_intrinsic(&operands, &[], "llvm.fptosi.sat");
                self.convert(b.value(clamp.results(self.r#type(Scalar::Int64))), to)
            }
            (false, true) if from == Scalar::Bool => b.value(llvm::uitofp(result, value)),
            (false, true) => b.value(llvm::sitofp(result, value)),
            (false, false) if from > to => b.value(llvm::trunc(result, value)),
            (false, false) if from == Scalar::Bool => b.value(llvm::zext(result, value)),
            (false, false) => b.value(llvm::sext(result, value)),
        }
    }

    pub(super) fn arithmetic(&mut self, op: Arithmetic<'c, 'a>) -> Value<'c, 'a> {
        let (b, scalar) = (self.b, Scalar::of(op.result()));
        let [lhs, rhs] = [op.lhs(), op.rhs()].map(|operand| self.converted(operand, scalar));
        match (op, scalar.is_float()) {
            (Arithmetic::Add(_), true) => b.value(llvm::fadd(lhs, rhs)),
            (Arithmetic::Sub(_), true) => b.value(llvm::fsub(lhs, rhs)),
            (Arithmetic::Mul(_), true) => b.value(llvm::fmul(lhs, rhs)),
            (Arithmetic::Div(_), true) => b.value(llvm::fdiv(lhs, rhs)),
            (Arithmetic::Rem(_), true) => b.value(llvm::frem(lhs, rhs)),
            (Arithmetic::Add(_), _) => b.value(llvm::add(lhs, rhs)),
            (Arithmetic::Sub(_), _) => b.value(llvm::sub(lhs, rhs)),
            (Arithmetic::Mul(_), _) => b.value(llvm::mul(lhs, rhs)),
            (Arithmetic::Div(_) | Arithmetic::Rem(_), _) => self.divide(op, lhs, rhs),
            (Arithmetic::And(_), _) => b.value(llvm::and(lhs, rhs)),
            (Arithmetic::Or(_), _) => b.value(llvm::or(lhs, rhs)),
            (Arithmetic::Xor(_), _) => b.value(llvm::xor(lhs, rhs)),
        }
    }

    /// LLVM leaves two divisors undefined: 0, and -1 under the lowest number. One test finds both.
    fn divide(
        &mut self,
        op: Arithmetic<'c, 'a>,
        lhs: Value<'c, 'a>,
        rhs: Value<'c, 'a>,
    ) -> Value<'c, 'a> {
        let (scalar, is_quotient) = (Scalar::of(lhs), matches!(op, Arithmetic::Div(_)));
        let plain = |b: mlir_bridge::Builder<'c, 'a>| {
            if is_quotient { b.value(llvm::sdiv(lhs, rhs)) } else { b.value(llvm::srem(lhs, rhs)) }
        };
        // To LLVM, TRUE is -1.
        let known = constant(op.rhs()).map(|divisor| scalar.convert(divisor).to_i64());
        if scalar != Scalar::Bool && known.is_some_and(|divisor| divisor != 0 && divisor != -1) {
            return plain(self.b);
        }
        let [zero, one] = [0, 1].map(|number| self.number(scalar, number));
        let is_usual =
            self.b.value(llvm::icmp(self.b.value(llvm::add(rhs, one)), one, Integer::Ugt));
        let (usual, rare, done) = (self.block(&[]), self.block(&[]), self.block(&[lhs.r#type()]));
        self.b.insert(
            llvm::cond_br(is_usual, &[], &[], usual.block(), rare.block())
                .branch_weights(&[2000, 1][..]),
        );
        usual.insert(llvm::br(&[plain(usual)], done.block()));

        self.b = rare;
        self.abort_unless(rare.value(llvm::icmp(rhs, zero, Integer::Ne)), "division by zero");
        let by_minus_one = if is_quotient { self.b.value(llvm::sub(zero, lhs)) } else { zero };
        self.b.insert(llvm::br(&[by_minus_one], done.block()));
        self.b = done;
        done.arguments()[0]
    }

    pub(super) fn compare(&self, op: CompareOp<'c, 'a>) -> Value<'c, 'a> {
        // As an INT8, TRUE is above FALSE.
        let common = Scalar::of(op.lhs()).max(Scalar::of(op.rhs())).stored();
        let [lhs, rhs] = [op.lhs(), op.rhs()].map(|operand| self.converted(operand, common));
        let (integer, float) = match op.relation() {
            Relation::Less => (Integer::Slt, Float::Olt),
            Relation::LessOrEqual => (Integer::Sle, Float::Ole),
            Relation::Greater => (Integer::Sgt, Float::Ogt),
            Relation::GreaterOrEqual => (Integer::Sge, Float::Oge),
            Relation::Equal => (Integer::Eq, Float::Oeq),
            Relation::Unequal => (Integer::Ne, Float::One),
        };
        if common.is_float() {
            self.b.value(llvm::fcmp(lhs, rhs, float))
        } else {
            self.b.value(llvm::icmp(lhs, rhs, integer))
        }
    }
}
