//! Dense synapses and convolutions. Each takes a coarse signal, and gives currents.

use super::bounds::Bound;
use super::detours::MOST_ELEMENTS;
use super::{D_SCALE, Generator, Size};
use crate::dialect::forms::{broadcast, reshape};
use crate::dialect::{self as snn, Sliding, Window, shaped, tensor_constant};
use melior::ir::Value;
use mlir_bridge::{Constant, Element, Number, Shaped};

/// The most elements of a signal that gets a dense synapse back onto itself.
const MOST_DENSE: usize = 400;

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
        let currents = self.convolution(source, wanted).unwrap_or_else(|| {
            let shape = wanted.map_or_else(|| self.shape(), <[_]>::to_vec);
            let flat = reshape(self.b, source, &[shaped(source).count()]);
            self.linear(flat, shape.iter().product(), &shape)
        });
        self.weighted(source, currents)
    }

    /// Currents of the signal's own shape, which can start only once all of it is known.
    pub(super) fn through_synapse(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let shape = shaped(signal).shape;
        let source = self.coarsened(signal);
        let is_small = shaped(signal).count() <= MOST_DENSE;
        (is_small || (2..=3).contains(&shape.len())).then(|| self.synapse(source, Some(&shape)))
    }

    pub(super) fn synapse_on_rows(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let mut shape = shaped(signal).shape;
        let outputs = self.pick(&[1, 5, 16, 33, 70]);
        *shape.last_mut()? = outputs;
        if shape.len() < 2 || shape.iter().product::<usize>() > MOST_ELEMENTS {
            return None;
        }
        let source = self.coarsened(signal);
        let currents = self.linear(source, outputs, &shape);
        Some(self.weighted(source, currents))
    }

    /// A dense synapse on several delayed copies of the signal.
    pub(super) fn synapse_over_time(&mut self, signal: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        let (count, taps, outputs) =
            (shaped(signal).count(), self.rng.usize(4..7), self.pick(&[3, 16, 40]));
        if taps * count > MOST_ELEMENTS {
            return None;
        }
        let source = self.coarsened(signal);
        let copies = broadcast(self.b, reshape(self.b, source, &[count]), &[taps, count], &[0]);
        let (copies, dilation) = (self.moved(source, copies), self.rng.usize(1..3));
        let delays = (0..taps * count).map(|index| (dilation * (taps - 1 - index / count)) as i64);
        let steps = tensor_constant(
            self.b,
            &Constant::from_numbers(Shaped::new(Element::I32, &[taps, count]), delays),
        );
        let delayed = self.delay_by(copies, steps, dilation * taps);
        let currents = self.linear(reshape(self.b, delayed, &[taps * count]), outputs, &[outputs]);
        Some(self.weighted(delayed, currents))
    }

    /// Notes the bound of a synapse's currents.
    fn weighted(&mut self, source: Value<'c, 'a>, currents: Value<'c, 'a>) -> Value<'c, 'a> {
        let sums = self.bound(source).times(Bound::WEIGHTS).summed(shaped(source).count());
        self.bounded(currents, sums.plus(Bound::WEIGHTS))
    }

    /// A dense synapse on each row of the source. Its currents are given this shape.
    fn linear(&mut self, source: Value<'c, 'a>, outputs: usize, shape: &[usize]) -> Value<'c, 'a> {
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
        let groups =
            if self.recipe.size == Size::Channels || self.beyond_nir(2) { 1 } else { groups };
        let (outputs, kernel, sliding) = match wanted {
            Some(wanted) => (
                *wanted.first()?,
                vec![3; rank],
                Sliding { padding: Some(vec![1; rank]), ..Sliding::default() },
            ),
            // The kind that trained networks have, and that the fastest kernels are for.
            None if self.beyond_nir(2) => {
                let kernel = self.pick(&[1, 3, 3, 5]);
                let sliding = Sliding {
                    stride: Some(vec![self.pick(&[1, 1, 2]); rank]),
                    padding: Some(vec![self.pick(&[0, kernel / 2, kernel / 2]); rank]),
                    ..Sliding::default()
                };
                let outputs: usize = self.pick(&[8, 16, 24, 32, 64, 80]);
                (outputs.next_multiple_of(groups), vec![kernel as usize; rank], sliding)
            }
            None => (
                groups * self.rng.usize(1..=(40 / groups).max(1)),
                (0..rank).map(|_| self.rng.usize(1..7)).collect(),
                self.sliding(rank),
            ),
        };
        let is_wide = self.recipe.size == Size::Channels && wanted.is_none();
        let outputs = if is_wide { self.pick(&[32, 33, 48, 64, 150]) } else { outputs };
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
        // In a pruned network, only one weight in so many is left.
        let sparsity = self.beyond_nir(3).then(|| self.pick(&[3, 12, 60]));
        let weights = self.constant(self.narrow(), shape, |all| {
            if sparsity.is_none_or(|times| all.one_in(times)) { all.weight() } else { 0.into() }
        });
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
