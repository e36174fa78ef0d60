//! Pools.

use super::Generator;
use crate::dialect::{self as snn, Sliding, Window, shaped};
use melior::ir::Value;

impl<'c: 'a, 'a> Generator<'c, 'a> {
    /// A sum pool or a mean pool, if the one that is drawn fits.
    pub(super) fn summing_pool(&mut self, source: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let is_mean = self.rng.bool();
        let Sliding { stride, padding, .. } = self.sliding(2);
        // A mean of four is exact.
        let kernel = if is_mean { [2, 2] } else { [self.rng.i64(1..4), self.rng.i64(1..4)] };
        let sliding =
            Sliding { stride: stride.clone(), padding: padding.clone(), ..Sliding::default() };
        let window = Window::pool(&shaped(source).shape, &kernel, sliding).ok()?;
        let output = self.empty(shaped(source).element, &window.output_shape());
        let (stride, padding) = (stride.as_deref(), padding.as_deref());
        Some(if is_mean {
            self.b.value(snn::avgpool2d(source, output, &kernel).stride(stride).padding(padding))
        } else {
            self.b.value(snn::sumpool2d(source, output, &kernel).stride(stride).padding(padding))
        })
    }
}
