//! Dense synapses and convolutions. Each takes a coarse signal, and gives currents.

use super::{D_SCALE, Generator};
use crate::dialect::forms::reshape;
use crate::dialect::{self as snn, Sliding, Window, shaped};
use melior::ir::Value;
use mlir_bridge::{Element, Number};

/// What a synapse has besides its input.
struct Parameters<'c, 'a> {
    weights: Value<'c, 'a>,
    bias: Option<Value<'c, 'a>>,
    w_scale: Option<i64>,
    sums: Element,
}

impl<'c: 'a, 'a> Generator<'c, 'a> {
    /// A convolution where one fits, or else a dense synapse.
    pub(super) fn synapse(
        &mut self,
        source: Value<'c, 'a>,
        wanted: Option<&[usize]>,
    ) -> Value<'c, 'a> {
        self.convolution(source, wanted).unwrap_or_else(|| {
            let shape = wanted.map_or_else(|| self.shape(), <[_]>::to_vec);
            let flat = reshape(self.b, source, &[shaped(source).count()]);
            self.linear(flat, shape.iter().product(), &shape)
        })
    }

    /// A dense synapse on each row of the source. Its currents are given this shape.
    pub(super) fn linear(
        &mut self,
        source: Value<'c, 'a>,
        outputs: usize,
        shape: &[usize],
    ) -> Value<'c, 'a> {
        let mut rows = shaped(source).shape;
        let inputs = rows.pop().expect("the source has an axis");
        rows.push(outputs);
        let Parameters { weights, bias, w_scale, sums } = self.parameters(&[outputs, inputs]);
        let op = snn::linear(source, weights, self.empty(sums, &rows)).bias(bias).w_scale(w_scale);
        self.rescaled(reshape(self.b, self.b.value(op), shape), w_scale)
    }

    fn convolution(
        &mut self,
        source: Value<'c, 'a>,
        wanted: Option<&[usize]>,
    ) -> Option<Value<'c, 'a>> {
        let input = shaped(source).shape;
        let (channels, rank) = (*input.first()?, input.len() - 1);
        let mut divisors = [1, 2, 3, channels].into_iter().filter(|n| channels.is_multiple_of(*n));
        let groups = divisors.nth(self.rng.usize(..3)).unwrap_or(1);
        let (outputs, kernel, sliding) = match wanted {
            Some(wanted) => (
                *wanted.first()?,
                vec![3; rank],
                Sliding { padding: Some(vec![1; rank]), ..Sliding::default() },
            ),
            None => (
                groups * self.rng.usize(1..=(40 / groups).max(1)),
                (0..rank).map(|_| self.rng.usize(1..7)).collect(),
                self.sliding(rank),
            ),
        };
        let weights = [vec![outputs, channels / groups], kernel].concat();
        let groups = groups as i64;
        let window = Window::convolution(rank, &input, &weights, groups, sliding.clone()).ok()?;
        let shape = window.output_shape();
        if !(1..=2).contains(&rank) || wanted.is_some_and(|wanted| wanted != shape) {
            return None;
        }

        let Parameters { weights, bias, w_scale, sums } = self.parameters(&weights);
        let output = self.empty(sums, &shape);
        // The two builders have setters of the same names, but no type in common.
        macro_rules! insert {
            ($op:path, $setting:expr) => {{
                let Sliding { stride, padding, padding_end, dilation } = &sliding;
                let [stride, padding, padding_end, dilation] =
                    [stride, padding, padding_end, dilation].map(|all| all.as_ref().map($setting));
                let op = $op(source, weights, output).bias(bias).w_scale(w_scale).groups(groups);
                let op = op.stride(stride).padding(padding).padding_end(padding_end);
                self.b.value(op.dilation(dilation))
            }};
        }
        let sums = match rank {
            1 => insert!(snn::conv1d, |all| all[0]),
            _ => insert!(snn::conv2d, Vec::as_slice),
        };
        Some(self.rescaled(sums, w_scale))
    }

    fn parameters(&mut self, shape: &[usize]) -> Parameters<'c, 'a> {
        let sums = if self.is_float() {
            self.recipe.state
        } else {
            self.pick(&[Element::I16, Element::I32])
        };
        let w_scale = (!self.is_float()).then(|| self.rng.i64(6..11));
        let bias = self.rng.bool().then(|| self.constant(sums, &shape[..1], Self::weight));
        let weights = self.constant(self.narrow(), shape, Self::weight);
        Parameters { weights, bias, w_scale, sums }
    }

    fn weight(&mut self) -> Number {
        if self.is_float() { self.eighths(-4..=4) } else { self.rng.i64(-128..128).into() }
    }

    /// In fixed point, sums become currents by a shift.
    fn rescaled(&mut self, sums: Value<'c, 'a>, w_scale: Option<i64>) -> Value<'c, 'a> {
        let Some(w_scale) = w_scale else { return sums };
        let output = self.empty(self.recipe.state, &shaped(sums).shape);
        self.b.value(snn::rescale(sums, output, w_scale, D_SCALE).limit(self.sometimes(100..2000)))
    }
}
