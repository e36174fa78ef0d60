//! Random choices, shapes, numbers and constants.

use super::{D_SCALE, Generator, Ops, Size};
use crate::dialect::{Sliding, tensor_constant};
use melior::ir::Value;
use mlir_bridge::{Constant, Element, Number, Shaped};
use std::ops::{Range, RangeInclusive};

impl<'c: 'a, 'a> Generator<'c, 'a> {
    pub(super) fn one_in(&mut self, times: u8) -> bool {
        self.rng.u8(..times) == 0
    }

    /// As [`Self::one_in`], for what NIR lacks or seldom has.
    pub(super) fn beyond_nir(&mut self, times: u8) -> bool {
        self.recipe.ops == Ops::All && self.one_in(times)
    }

    pub(super) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// A setting that only fixed point has, and need not have.
    pub(super) fn sometimes(&mut self, range: Range<i64>) -> Option<i64> {
        (!self.is_float() && self.rng.bool()).then(|| self.rng.i64(range))
    }

    pub(super) fn shape(&mut self) -> Vec<usize> {
        if self.recipe.size == Size::Ordinary && self.beyond_nir(4) {
            return vec![self.pick(&[3, 8, 16, 32]), self.rng.usize(1..9), self.rng.usize(1..12)];
        }
        let quarters = if self.is_float() { 5 } else { 9 };
        match (self.rng.u8(0..5), self.recipe.size) {
            (_, Size::Wide) => vec![self.rng.usize(1100..1500) * quarters / 4],
            (_, Size::Channels) => {
                vec![self.pick(&[32, 40, 64, 136]), self.rng.usize(1..8), self.rng.usize(1..10)]
            }
            (_, Size::Deep) => vec![self.rng.usize(1..40) * self.pick(&[1, 6])],
            (0, _) => vec![self.rng.usize(1..20)],
            (1 | 2, _) => vec![self.rng.usize(20..300)],
            (3, _) => vec![self.rng.usize(1..7), self.rng.usize(3..24)],
            _ => vec![self.pick(&[1, 2, 3, 6, 18]), self.rng.usize(3..9), self.rng.usize(3..9)],
        }
    }

    pub(super) fn sliding(&mut self, rank: usize) -> Sliding {
        let mut each =
            |range: Range<i64>| Some((0..rank).map(|_| self.rng.i64(range.clone())).collect());
        Sliding {
            stride: each(1..4),
            padding: each(0..3),
            padding_end: each(0..3),
            dilation: each(1..4),
        }
    }

    /// A multiple of 1/8 in the range, in the states' type.
    pub(super) fn eighths(&mut self, range: RangeInclusive<i64>) -> Number {
        let eighths = self.rng.i64(range);
        if self.is_float() {
            (eighths as f64 / 8.0).into()
        } else {
            (eighths << (D_SCALE - 3)).into()
        }
    }

    pub(super) fn elements(
        &mut self,
        element: Element,
        shape: &[usize],
        mut draw: impl FnMut(&mut Self) -> Number,
    ) -> Constant {
        Constant::from_numbers(Shaped::new(element, shape), std::iter::repeat_with(|| draw(self)))
    }

    pub(super) fn constant(
        &mut self,
        element: Element,
        shape: &[usize],
        draw: impl FnMut(&mut Self) -> Number,
    ) -> Value<'c, 'a> {
        tensor_constant(self.b, &self.elements(element, shape, draw))
    }
}
