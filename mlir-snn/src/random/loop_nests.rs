//! `linalg` ops: reductions, matrix products and generic loops.

use super::bounds::Bound;
use super::detours::MOST_ELEMENTS;
use super::{Generator, ROUNDED};
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::forms::{broadcast, generic, loops, reduce, results, with_body};
use crate::dialect::shaped;
use crate::step::Label;
use melior::ir::{AffineExpr, Value, ValueLike};
use mlir_bridge::dialect::{arith, linalg, math};
use mlir_bridge::{Element, Shaped};

impl<'c: 'a, 'a> Generator<'c, 'a> {
    /// A sum, a mean or a maximum along some axes, or along all.
    pub(super) fn reduction(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let (b, Shaped { element, shape }) = (self.b, shaped(signal));
        let axes: Vec<_> = (0..shape.len()).filter(|_| self.rng.bool()).collect();
        let terms = axes.iter().map(|&axis| shape[axis]).product();
        axes.first()?;
        if self.one_in(3) {
            let least = *element.signed_range().start() as f64;
            let least = if self.is_float() { f64::NEG_INFINITY } else { least };
            let is_float = self.is_float();
            let most = reduce(b, signal, &axes, least, |b, x, most| match is_float {
                true => b.value(arith::maximumf(x, most)),
                false => b.value(arith::maxsi(x, most)),
            });
            return Some(self.moved(signal, most));
        }
        let signal = self.summable(signal, terms);
        let signal = self.wide(signal);
        let sum = reduce(b, signal, &axes, 0.0, |b, x, sum| b.add(x, sum));
        self.bounded(sum, self.bound(signal).summed(terms));
        Some(if self.rng.bool() { sum } else { b.div(sum, b.like(sum, terms as i64)) })
    }

    /// A softmax or a layer norm. Its sums are rounded, so it is only an output, and the signal
    /// goes on as it was.
    pub(super) fn normalization(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let (b, Shaped { element, shape }) = (self.b, shaped(signal));
        if shape.is_empty() || !self.is_float() {
            return None;
        }
        let axis = self.rng.usize(..shape.len());
        let normalized = if self.rng.bool() {
            // Far from the 0 in the holes of a layout, whose powers must not count as an overflow.
            let offsets = self.constant(element, &shape, |all| all.eighths(-800..=-700));
            let (x, output) = (b.add(signal, offsets), self.empty(element, &shape));
            b.value(linalg::softmax(&[x.r#type()], x, output, axis as i64))
        } else {
            let mean = |x| {
                let sum = reduce(b, x, &[axis], 0.0, |b, x, sum| b.add(x, sum));
                broadcast(b, b.div(sum, b.like(sum, shape[axis] as i64)), &shape, &[axis])
            };
            let x = self.summable(signal, shape[axis]);
            let centered = b.sub(x, mean(x));
            let variance = b.add(mean(b.mul(centered, centered)), b.like(x, 1e-5));
            b.mul(centered, b.value(math::rsqrt(variance)))
        };
        let name = format!("{ROUNDED}{}", self.step.outputs.len());
        self.step.add_output(normalized, Label::named(name));
        Some(signal)
    }

    /// `linalg.matmul` or `linalg.batch_matmul`, with the signal on either side.
    pub(super) fn matrix_product(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let (b, rank) = (self.b, self.rng.usize(2..=3));
        let other_side = self.pick(&[1, 3, 8, 16, 21]);
        if shaped(signal).count() * other_side > 4 * MOST_ELEMENTS {
            return None;
        }
        let own = self.with_rank(signal, rank);
        let own = self.coarsened(own);
        let is_left = self.rng.bool();
        let (free, shared) = if is_left { (rank - 2, rank - 1) } else { (rank - 1, rank - 2) };
        let [mut other, mut result] = [(); 2].map(|()| shaped(own).shape);
        let terms = other[shared];
        other[shared] = other_side;
        other[free] = terms;
        result[shared] = other_side;
        let other = self.operand(own, &other);
        let other = self.coarsened(other);

        let sums = Shaped::new(self.recipe.state, &result);
        let types = [sums.tensor(b.context())];
        let zeros = match self.rng.bool() {
            true => b.constant(types[0], 0),
            false => {
                let zero = b.constant(sums.element.r#type(b.context()), 0);
                let op =
                    b.insert(linalg::fill(&types, &[zero], &[self.empty(sums.element, &result)]));
                with_body(b, op, |_, x| vec![x[0]])[0]
            }
        };
        let inputs = if is_left { [own, other] } else { [other, own] };
        let op = match rank {
            2 => b.insert(linalg::matmul(&types, &inputs, &[zeros])),
            _ => b.insert(linalg::batch_matmul(&types, &inputs, &[zeros])),
        };
        let product = with_body(b, op, |b, x| {
            vec![b.add(x[2], b.mul(b.cast(x[0], sums.element), b.cast(x[1], sums.element)))]
        });
        Some(self.bounded(product[0], self.bound(own).times(self.bound(other)).summed(terms)))
    }

    /// It has two results, and an operand that is transposed and broadcast.
    pub(super) fn elementwise_generic(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let (b, Shaped { element, shape }) = (self.b, shaped(signal));
        let all = loops(b, shape.len());
        let mut axes: Vec<_> = (0..shape.len()).filter(|_| !self.one_in(3)).collect();
        self.rng.shuffle(&mut axes);
        let other = self.operand(signal, &axes.iter().map(|&axis| shape[axis]).collect::<Vec<_>>());
        let inputs = [(signal, all.clone()), (other, axes.iter().map(|&axis| all[axis]).collect())];
        let outputs = [self.empty(element, &shape), signal].map(|initial| (initial, all.clone()));
        let op = generic(b, (shape.len(), 0), &inputs, &outputs, |b, x| {
            vec![b.at_least(x[0], x[1]), b.sub(x[3], x[1])]
        });
        let bound = self.bound(signal).plus(self.bound(other));
        self.output(results(op)[0]);
        Some(self.bounded(results(op)[1], bound))
    }

    /// The largest element of each row, and its position.
    pub(super) fn indexed_generic(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let (b, Shaped { element, shape }) = (self.b, shaped(signal));
        let (_, rows) = shape.split_last()?;
        let start = |element, number: i64| {
            (
                b.constant(Shaped::new(element, rows).tensor(b.context()), number),
                loops(b, rows.len()),
            )
        };
        let outputs = [start(element, -100), start(Element::I32, -1)];
        let op =
            generic(b, (rows.len(), 1), &[(signal, loops(b, shape.len()))], &outputs, |b, x| {
                let is_larger = b.above(x[0], x[1]);
                let position = b.to_i32(b.value(linalg::index(rows.len() as i64)));
                vec![b.select(is_larger, x[0], x[1]), b.select(is_larger, position, x[2])]
            });
        let position = self.bounded(results(op)[1], Bound::SPIKES.summed(shape[rows.len()]));
        let mut both = [results(op)[0], self.wide(position)];
        self.rng.shuffle(&mut both);
        self.output(both[0]);
        Some(both[1])
    }

    /// A filter along the flattened signal, whose taps are a signal too.
    pub(super) fn windowed_generic(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let (b, taps, stride) = (self.b, self.rng.usize(1..5), self.rng.usize(1..4));
        let windows = shaped(signal).count().checked_sub(taps)? / stride + 1;
        let flat = self.with_rank(signal, 1);
        let flat = self.coarsened(flat);
        let [filter, initial] = [taps, windows].map(|length| {
            let operand = self.operand(flat, &[length]);
            self.coarsened(operand)
        });
        let [window, tap] = loops(b, 2)[..] else { unreachable!("there are two loops") };
        let index = window * AffineExpr::constant(b.context(), stride as i64) + tap;
        let inputs = [(flat, vec![index]), (filter, vec![tap])];
        let op = generic(b, (1, 1), &inputs, &[(initial, vec![window])], |b, x| {
            vec![b.add(x[2], b.mul(x[0], x[1]))]
        });
        let products = self.bound(flat).times(self.bound(filter)).summed(taps);
        Some(self.bounded(results(op)[0], products.plus(self.bound(initial))))
    }
}
