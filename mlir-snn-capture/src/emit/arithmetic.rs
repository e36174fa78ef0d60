//! Elementwise ops and reductions.

use super::{Emitter, constant_tensor, floats};
use crate::graph::{Binary, Constant, Id, Reduction, Unary};
use melior::ir::{Value, ValueLike};
use mlir_bridge::Builder;
use mlir_bridge::dialect::arith::{self, CmpFPredicate};
use mlir_bridge::dialect::{linalg, math};
use mlir_snn::dialect::arithmetic::Arithmetic;
use mlir_snn::dialect::{forms, shaped};

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    /// Notes that the unit is this mask, and gives it as 0s and 1s.
    pub(super) fn keep_mask(&mut self, id: Id, mask: Value<'c, 'a>) -> Value<'c, 'a> {
        let b = self.builder(id);
        self.masks[id] = Some(mask);
        b.value(arith::uitofp(floats(&self.shape(id)).tensor(b.context()), mask))
    }

    /// Where an operand is not 0.
    fn mask(&mut self, id: Id, position: usize) -> Value<'c, 'a> {
        let shape = self.shape(id);
        let known = self.masks[self.network[id].operands[position]]
            .filter(|&mask| shaped(mask).shape == shape);
        known.unwrap_or_else(|| self.builder(id).nonzero(self.operand(id, position, &shape)))
    }

    pub(super) fn unary(&mut self, id: Id, op: Unary) -> Value<'c, 'a> {
        let (b, x) = (self.builder(id), self.operand(id, 0, &self.shape(id)));
        match op {
            Unary::Neg => b.value(arith::negf(x)),
            Unary::Abs => b.value(math::absf(x)),
            Unary::Exp => b.value(math::exp(x)),
            Unary::Expm1 => b.value(math::expm1(x)),
            Unary::Log => b.value(math::log(x)),
            Unary::Log1p => b.value(math::log1p(x)),
            Unary::Sqrt => b.value(math::sqrt(x)),
            Unary::Tanh => b.value(math::tanh(x)),
            Unary::Sin => b.value(math::sin(x)),
            Unary::Cos => b.value(math::cos(x)),
            Unary::Atan => b.value(math::atan(x)),
            Unary::Erf => b.value(math::erf(x)),
            Unary::Floor => b.value(math::floor(x)),
            Unary::Ceil => b.value(math::ceil(x)),
            Unary::Round => b.value(math::roundeven(x)),
            Unary::Trunc => b.value(math::trunc(x)),
            Unary::Sign => {
                let zero = b.like(x, 0);
                b.select(b.above(x, zero), b.like(x, 1), b.only(b.above(zero, x), b.like(x, -1)))
            }
            Unary::Not => {
                self.keep_mask(id, b.value(arith::cmpf(x, b.like(x, 0), CmpFPredicate::Oeq)))
            }
        }
    }

    pub(super) fn binary(&mut self, id: Id, op: Binary) -> Value<'c, 'a> {
        let (b, shape) = (self.builder(id), self.shape(id));
        let [x, y] = match op {
            Binary::And | Binary::Or | Binary::Xor => {
                [0, 1].map(|position| self.mask(id, position))
            }
            _ => [0, 1].map(|position| self.operand(id, position, &shape)),
        };
        let result = binary(b, op, x, y);
        if self.network[id].op.is_logical() { self.keep_mask(id, result) } else { result }
    }

    pub(super) fn select(&mut self, id: Id) -> Value<'c, 'a> {
        let (mask, shape) = (self.mask(id, 0), self.shape(id));
        let [yes, no] = [1, 2].map(|position| self.operand(id, position, &shape));
        self.builder(id).select(mask, yes, no)
    }

    pub(super) fn reduce(
        &mut self,
        id: Id,
        kind: Reduction,
        shape: &[usize],
        axes: &[usize],
    ) -> Value<'c, 'a> {
        // A leading axis of size 1 keeps a total of everything from having no axis at all.
        let (shape, axes) = match shape.len() == axes.len() {
            true => (&[1, shape[0]][..], &[1][..]),
            false => (shape, axes),
        };
        let (b, x) = (self.builder(id), self.operand(id, 0, shape));
        let fold = |op: Binary, x| {
            let start = op.identity(0).map_or(0.0, f64::from);
            forms::reduce(b, x, axes, start, |b, element, total| match op {
                Binary::Max | Binary::Min => binary(b, op, element, total),
                _ => binary(b, op, total, element),
            })
        };
        match kind {
            Reduction::Fold(op) => fold(op, x),
            Reduction::ArgMax => {
                let is_largest =
                    b.at_or_above(x, forms::broadcast(b, fold(Binary::Max, x), shape, axes));
                let count = shape[axes[0]];
                let indices = Constant::new((0..count).map(|index| index as f32).collect());
                let indices =
                    indices.strided(0, &[(count, 1), (shape[axes[0] + 1..].iter().product(), 0)]);
                fold(
                    Binary::Min,
                    b.select(
                        is_largest,
                        constant_tensor(b, &indices, shape),
                        b.like(x, count as i64),
                    ),
                )
            }
        }
    }

    pub(super) fn softmax(&mut self, id: Id, shape: &[usize], axis: usize) -> Value<'c, 'a> {
        let (b, x) = (self.builder(id), self.operand(id, 0, shape));
        b.value(linalg::softmax(&[x.r#type()], x, forms::empty(b, &floats(shape)), axis as i64))
    }
}

/// Logical ops take masks and give one, and comparisons give one.
fn binary<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    op: Binary,
    x: Value<'c, 'a>,
    y: Value<'c, 'a>,
) -> Value<'c, 'a> {
    let compare = |predicate| b.value(arith::cmpf(x, y, predicate));
    match op {
        Binary::Add => b.add(x, y),
        Binary::Sub => b.sub(x, y),
        Binary::Mul => b.mul(x, y),
        Binary::Div => b.div(x, y),
        Binary::Pow => b.value(math::powf(x, y)),
        Binary::Max => b.at_least(x, y),
        Binary::Min => b.at_most(x, y),
        Binary::Remainder => b.sub(x, b.mul(b.value(math::floor(b.div(x, y))), y)),
        Binary::Above => compare(CmpFPredicate::Ogt),
        Binary::AtLeast => compare(CmpFPredicate::Oge),
        Binary::Below => compare(CmpFPredicate::Olt),
        Binary::AtMost => compare(CmpFPredicate::Ole),
        Binary::Equal => compare(CmpFPredicate::Oeq),
        Binary::Unequal => compare(CmpFPredicate::Une),
        Binary::And => b.value(arith::andi(x, y)),
        Binary::Or => b.value(arith::ori(x, y)),
        Binary::Xor => b.value(arith::xori(x, y)),
    }
}
