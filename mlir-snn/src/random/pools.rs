//! Pools.

use super::Generator;
use super::bounds::Bound;
use crate::dialect::{self as snn, Axis, Sliding, Window, shaped};
use melior::ir::Value;

impl<'c: 'a, 'a> Generator<'c, 'a> {
    /// A sum pool or a mean pool, if the one that is drawn fits.
    pub(super) fn summing_pool(&mut self, source: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let is_mean = self.rng.bool();
        let Sliding { stride, mut padding, .. } = self.sliding(2);
        // Without padding, a pool on currents reads its windows directly.
        if self.beyond_nir(2) {
            padding = None;
        }
        // A mean of four is exact.
        let kernel = if is_mean { [2, 2] } else { [self.rng.i64(1..4), self.rng.i64(1..4)] };
        let sliding =
            Sliding { stride: stride.clone(), padding: padding.clone(), ..Sliding::default() };
        let window = Window::pool(&shaped(source).shape, &kernel, sliding).ok()?;
        let source = self.summable(source, window.taps());
        let sums = self.bound(source).summed(window.taps());
        let output = self.empty(shaped(source).element, &window.output_shape());
        let (stride, padding) = (stride.as_deref(), padding.as_deref());
        Some(if is_mean {
            let op = snn::avgpool2d(source, output, &kernel).stride(stride).padding(padding);
            self.bounded(self.b.value(op), sums.times(Bound { size: 0.25, grain: 0.25 }))
        } else {
            let op = snn::sumpool2d(source, output, &kernel).stride(stride).padding(padding);
            self.bounded(self.b.value(op), sums)
        })
    }

    pub(super) fn max_pool(&mut self, source: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let shape = shaped(source).shape;
        let (&channels, lengths) =
            shape.split_first().filter(|_| (2..=3).contains(&shape.len()))?;
        let axes: Vec<_> = lengths.iter().map(|&length| self.max_pool_axis(length)).collect();
        let each = |setting: fn(&Axis) -> usize| {
            axes.iter().map(|axis| setting(axis) as i64).collect::<Vec<_>>()
        };
        let shape: Vec<_> =
            [channels].into_iter().chain(axes.iter().map(|axis| axis.output())).collect();
        let output = self.empty(shaped(source).element, &shape);
        // The two builders have setters of the same names, but no type in common.
        macro_rules! insert {
            ($op:path) => {
                self.b.value(
                    $op(source, output, &each(|axis| axis.kernel))
                        .stride(&*each(|axis| axis.stride))
                        .padding(&*each(|axis| axis.padding[0]))
                        .padding_end(&*each(|axis| axis.padding[1]))
                        .dilation(&*each(|axis| axis.dilation)),
                )
            };
        }
        let pooled =
            if axes.len() == 1 { insert!(snn::maxpool1d) } else { insert!(snn::maxpool2d) };
        Some(self.moved(source, pooled))
    }

    /// Each window must reach the input.
    fn max_pool_axis(&mut self, input: usize) -> Axis {
        loop {
            let axis = Axis {
                input,
                kernel: self.pick(&[1, 2, 2, 3, 3, 5, 6]),
                stride: self.rng.usize(1..4),
                dilation: self.pick(&[1, 1, 2, 3]),
                padding: [(); 2].map(|()| self.pick(&[0, 0, 1, 2])),
            };
            let reaches = |window| axis.first_source(window).is_some();
            if axis.reach() <= axis.padded() && (0..axis.output()).all(reaches) {
                return axis;
            }
        }
    }
}
