//! The ops that only move elements.

use super::Generator;
use super::detours::MOST_ELEMENTS;
use crate::dialect::forms::{Slice, broadcast, reshape, transpose};
use crate::dialect::{self as snn, shaped, tensor_constant};
use melior::ir::Value;
use mlir_bridge::dialect::tensor;
use mlir_bridge::{Constant, Element, Shaped};

impl<'c: 'a, 'a> Generator<'c, 'a> {
    /// A box within this shape, and its own shape, which may leave out the axes of size 1.
    fn draw_slice(&mut self, shape: &[usize]) -> (Slice, Vec<usize>) {
        let mut slice = Slice { offsets: Vec::new(), sizes: Vec::new(), strides: Vec::new() };
        for &length in shape {
            let length = length as i64;
            let is_whole = self.rng.bool();
            let offset = if is_whole { 0 } else { self.rng.i64(0..length) };
            let stride = if is_whole { 1 } else { self.pick(&[1, 1, 2, 3]) };
            let most = (length - offset - 1) / stride + 1;
            slice.offsets.push(offset);
            slice.strides.push(stride);
            slice.sizes.push(if is_whole { most } else { self.rng.i64(1..=most) });
        }
        let mut own = slice.shape();
        if self.rng.bool() {
            own.retain(|&size| size > 1);
        }
        (slice, own)
    }

    pub(super) fn slice(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let (slice, shape) = self.draw_slice(&shaped(signal).shape);
        Some(self.moved(signal, slice.extract(self.b, signal, &shape)))
    }

    pub(super) fn insert(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let shape = shaped(signal).shape;
        let (slice, part, whole) = if self.rng.bool() {
            let (slice, own) = self.draw_slice(&shape);
            (slice, self.operand(signal, &own), signal)
        } else {
            // This is how a signal is padded.
            let offsets: Vec<_> = shape.iter().map(|_| self.rng.i64(0..2)).collect();
            let padded: Vec<_> = shape.iter().map(|size| size + 1).collect();
            let sizes = shape.iter().map(|&size| size as i64).collect();
            let slice = Slice { offsets, sizes, strides: vec![1; shape.len()] };
            (slice, signal, self.operand(signal, &padded))
        };
        let bound = self.bound(part).either(self.bound(whole));
        Some(self.bounded(slice.insert(self.b, part, whole), bound))
    }

    pub(super) fn concatenate(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let mut whole = shaped(signal);
        if whole.shape.is_empty() || 3 * whole.count() > MOST_ELEMENTS {
            return None;
        }
        let axis = self.rng.usize(..whole.shape.len());
        let (mut parts, mut bound) = (vec![signal], self.bound(signal));
        for _ in 0..self.rng.usize(0..=2) {
            let mut shape = shaped(signal).shape;
            if self.rng.bool() {
                shape[axis] = self.rng.usize(1..=shape[axis]);
            }
            whole.shape[axis] += shape[axis];
            let part = self.operand(signal, &shape);
            bound = bound.either(self.bound(part));
            parts.insert(self.rng.usize(..=parts.len()), part);
        }
        let op = tensor::concat(whole.tensor(self.b.context()), &parts, axis as i64);
        Some(self.bounded(self.b.value(op), bound))
    }

    pub(super) fn transpose(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let mut axes: Vec<_> = (0..shaped(signal).shape.len()).collect();
        self.rng.shuffle(&mut axes);
        (!axes.is_sorted()).then(|| self.moved(signal, transpose(self.b, signal, &axes)))
    }

    pub(super) fn broadcast(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let mut shape = shaped(signal).shape;
        let axis = self.rng.usize(..=shape.len());
        shape.insert(axis, self.pick(&[1, 2, 5, 16, 19]));
        let fits = shape.len() <= 4 && shape.iter().product::<usize>() <= MOST_ELEMENTS;
        fits.then(|| self.moved(signal, broadcast(self.b, signal, &shape, &[axis])))
    }

    pub(super) fn gather(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let shape = if self.rng.bool() { shaped(signal).shape } else { self.shape() };
        Some(self.gather_into(signal, &shape))
    }

    pub(super) fn gather_into(&mut self, signal: Value<'c, 'a>, shape: &[usize]) -> Value<'c, 'a> {
        let (count, pattern) = (shaped(signal).count() as i64, self.rng.u8(..4));
        let start = self.rng.i64(0..count);
        let index = |position: i64| match pattern {
            0 => (start + position) % count,
            1 => count - 1 - position % count,
            2 => position / 2 % count,
            // Some lie outside, and are clamped.
            _ => self.rng.i64(-1..=count),
        };
        let indices = Constant::from_numbers(Shaped::new(Element::I32, shape), (0..).map(index));
        let output = self.empty(shaped(signal).element, shape);
        let op = snn::gather(signal, tensor_constant(self.b, &indices), output);
        self.moved(signal, self.b.value(op))
    }

    pub(super) fn reshape(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let rank = self.rng.usize(1..=3);
        Some(self.with_rank(signal, rank))
    }

    /// The signal in some shape with this many axes, which is at least one.
    pub(super) fn with_rank(&mut self, signal: Value<'c, 'a>, rank: usize) -> Value<'c, 'a> {
        if shaped(signal).shape.len() == rank {
            return signal;
        }
        let mut shape = vec![shaped(signal).count()];
        for _ in 1..rank {
            let divisors: Vec<_> = (1..=shape[0]).filter(|n| shape[0].is_multiple_of(*n)).collect();
            let size = self.pick(&divisors);
            shape[0] /= size;
            shape.push(size);
        }
        self.moved(signal, reshape(self.b, signal, &shape))
    }
}
