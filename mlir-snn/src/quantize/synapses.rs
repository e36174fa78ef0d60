//! Turns each matrix of weights into a synapse, a shift and a factor for each output.

use super::moves::repeat_as;
use super::neurons::INPUT_LIMIT;
use super::signals::{Demand, I32_BOUND, Signal, Signals};
use super::{outliers, parameter, power_of_two_above, weights};
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::attributes::NODE;
use crate::dialect::forms::{broadcast, empty, reduce, reshape, results};
use crate::dialect::{self as snn, SynapseOpInterface, shaped, tensor_constant};
use melior::ir::Value;
use mlir_bridge::dialect::math;
use mlir_bridge::{Constant, Element, Shaped, View};

/// Sums are taken in a unit that gives the largest weight about this many integers, or more.
const WEIGHT_LEVELS: f64 = 1024.0;

/// The most bits by which that unit may be finer than the result's.
const MOST_FINER_BITS: f64 = 40.0;

/// Floats that are all below this are scaled as if they reached it, so that none is divided by 0.
const LEAST_PEAK: f64 = 1e-30;

/// Room for sums to be shared among the parts of a split synapse, and to grow by rounding.
const SUM_HEADROOM: f64 = 8.0;

/// A float synapse.
#[derive(Clone, Copy)]
pub struct Synapse<'s, 'c, 'a> {
    pub op: SynapseOpInterface<'c, 'a>,
    /// The matrices that it is split into, if it is.
    pub parts: &'s [Vec<f32>],
}

pub struct Applied<'c, 'a> {
    pub signal: Signal<'c, 'a>,
    /// For each element, what rounding took from its bias, in real units; or none, if no bias lost
    /// anything that matters.
    pub bias_remainders: Option<Vec<f64>>,
    /// The error of the weights as a share of their size, by root mean square.
    pub weight_error: f64,
}

impl Synapse<'_, '_, '_> {
    /// The largest input whose sums cannot overflow.
    pub fn largest_input(self) -> Result<f64, String> {
        let weights = shaped(self.op.weights());
        let fan_in = (weights.count() / weights.shape[0]) as f64;
        let most = ((I32_BOUND - weights::BIAS_LIMIT) / (127.0 * fan_in)).floor();
        if most < 1.0 {
            return Err(format!(
                "has {fan_in} inputs to each output, and their sum could overflow an i32"
            ));
        }
        Ok(most)
    }

    /// Repeats each output channel's value for all its elements.
    fn per_element(self, per_channel: &[f64]) -> Vec<f64> {
        let positions = shaped(self.op.output()).count() / per_channel.len();
        match self.op {
            SynapseOpInterface::Linear(_) => per_channel.repeat(positions),
            SynapseOpInterface::Conv1d(_) | SynapseOpInterface::Conv2d(_) => {
                per_channel.iter().flat_map(|&x| std::iter::repeat_n(x, positions)).collect()
            }
        }
    }

    pub fn biases(self) -> Option<Vec<f64>> {
        Some(parameter(self.op.bias()?).numbers().map(|bias| bias.to_f64()).collect())
    }
}

impl<'c: 'a, 'a> Signals<'_, 'c, 'a> {
    /// The weights times the input, plus the biases, as i32s that meet the demand.
    pub fn apply(
        &mut self,
        synapse: Synapse<'_, 'c, 'a>,
        mut biases: Option<Vec<f64>>,
        input: Signal<'c, 'a>,
        demand: Demand,
    ) -> Result<Applied<'c, 'a>, String> {
        let constant = parameter(synapse.op.weights());
        let (whole, shape) = (weights::values(&constant), &constant.shaped().shape);
        let parts = match synapse.parts {
            [] => vec![&*whole],
            parts => parts.iter().map(Vec::as_slice).collect(),
        };
        let demand = Demand { bound: (demand.bound / parts.len() as f64).floor(), ..demand };
        let mut terms = Vec::new();
        let mut squared_errors = 0.0;
        let mut bias_remainders = None;
        for part in parts {
            let finer = finer_bits(outliers::largest(part) * input.unit / demand.unit);
            let unit = demand.unit / finer.exp2();
            // The first part takes all the biases.
            let mut biases = biases.take().unwrap_or(vec![0.0; shape[0]]);
            biases.iter_mut().for_each(|bias| *bias /= unit);
            let rounded = weights::round(part, shape, input.unit / unit, &biases)?;
            let is_missed = |(&bias, &remainder)| weights::is_missed(remainder, bias, finer.exp2());
            if biases.iter().zip(&rounded.bias_remainders).any(is_missed) {
                let each: Vec<_> = rounded.bias_remainders.iter().map(|x| x * unit).collect();
                bias_remainders = Some(synapse.per_element(&each));
            }
            squared_errors += rounded.squared_errors;
            terms.push(self.multiply_rounded(synapse, rounded, input, finer as i64, demand)?);
        }
        let squares: f64 = whole.iter().map(|&weight| f64::from(weight).powi(2)).sum();
        Ok(Applied {
            signal: if let [only] = terms[..] { only } else { self.sum(&terms, terms[0].unit) },
            bias_remainders,
            weight_error: (squared_errors / squares.max(f64::MIN_POSITIVE)).sqrt(),
        })
    }

    /// Byte weights on floats of unknown size. Each step finds the input's peak, and divides by it
    /// to fill an i16; the sums are then multiplied by it again. Returns those, and the weights' error.
    ///
    /// `row_sum` is the largest sum of the magnitudes of one output's weights.
    pub fn apply_to_floats(
        &mut self,
        synapse: Synapse<'_, 'c, 'a>,
        input: Value<'c, 'a>,
        row_sum: f64,
    ) -> Result<(Value<'c, 'a>, f64), String> {
        let (b, output) = (self.b, shaped(synapse.op.output()));
        let most = synapse.largest_input()?.min(i16::MAX.into());
        let real = if output.element == Element::F64 { Element::F64 } else { Element::F32 };
        let input = b.cast(input, real);
        let sizes = reshape(b, b.value(math::absf(input)), &[1, shaped(input).count()]);
        let peak = reduce(b, sizes, &[1], LEAST_PEAK, |b, size, peak| b.at_least(size, peak));
        let step = b.div(peak, b.like(peak, most));
        let spread = |to: Shaped| reshape(b, broadcast(b, step, &[1, to.count()], &[1]), &to.shape);

        let integers = self.round(b.div(input, spread(shaped(input))), Element::I16, 1.0, most);
        let worst = if row_sum > 0.0 { row_sum * most } else { 1.0 };
        let unit = power_of_two_above(SUM_HEADROOM * worst / INPUT_LIMIT);
        let applied = self.apply(synapse, None, integers, Demand::new(unit, INPUT_LIMIT))?;
        let mut sums = b.mul(self.to_floats(applied.signal, real), spread(output.clone()));
        if let Some(biases) = synapse.biases() {
            let biases = Constant::from_numbers(shaped(sums), synapse.per_element(&biases));
            sums = b.add(sums, tensor_constant(b, &biases));
        }
        Ok((b.cast(sums, output.element), applied.weight_error))
    }

    fn multiply_rounded(
        &mut self,
        synapse: Synapse<'_, 'c, 'a>,
        rounded: weights::Rounded,
        input: Signal<'c, 'a>,
        finer: i64,
        demand: Demand,
    ) -> Result<Signal<'c, 'a>, String> {
        let bounds: Vec<_> =
            rounded.sums.iter().map(|(weights, bias)| weights * input.bound + bias).collect();
        let factors: Vec<_> = rounded.factors.iter().copied().map(f64::from).collect();
        let greatest = |values: &mut dyn Iterator<Item = f64>| values.fold(0.0, f64::max);
        let shift = rounded.shift - finer;
        let sums = self.synapse(synapse.op, &rounded, input, demand.d_scale - shift.max(0));
        let unit = demand.unit * (shift as f64).exp2();
        let sums = self.add(sums, unit, greatest(&mut bounds.iter().copied()));

        let per_element = synapse.per_element(&factors);
        if shift < 0 {
            let sums = self.rescale(sums, 0, demand.d_scale, I32_BOUND);
            return self.multiply(sums, &per_element, demand);
        }
        let largest_factor = greatest(&mut factors.iter().copied());
        let natural =
            greatest(&mut bounds.iter().zip(&factors).map(|(bound, factor)| bound * factor))
                * (shift as f64).exp2();
        let most = if natural <= demand.bound {
            I32_BOUND
        } else {
            (demand.bound / largest_factor).floor()
        };
        let shifted = self.rescale(sums, shift, demand.d_scale, most);
        if largest_factor == 1.0 {
            return Ok(shifted);
        }
        let (b, wide) = (self.b, shaped(shifted.value));
        let factors = Constant::from_numbers(Shaped::new(Element::I8, &wide.shape), per_element);
        let scaled = snn::scale(shifted.value, tensor_constant(b, &factors), empty(b, &wide));
        Ok(self.add(b.value(scaled), demand.unit, natural.min(demand.bound)))
    }

    /// The float op on rounded weights. It keeps all its attributes but the node's name, which goes
    /// to the op that gives the node's value.
    fn synapse(
        &self,
        float: SynapseOpInterface<'c, 'a>,
        rounded: &weights::Rounded,
        input: Signal<'c, 'a>,
        w_scale: i64,
    ) -> Value<'c, 'a> {
        let weights = self.replacing(float.weights(), &rounded.weights);
        let bias = float.bias().zip(rounded.bias.as_ref());
        let bias = bias.map(|(old, elements)| self.replacing(old, elements));
        let replaced = [(float.weights(), weights)];
        let op = repeat_as(self.editor, self.b, float.operation(), Element::I32, &replaced);
        let fixed = SynapseOpInterface::cast(op).expect("it is a copy of one");
        fixed.set_input(self.editor, input.value);
        fixed.set_bias(self.editor, bias);
        fixed.set_w_scale(self.editor, Some(w_scale));
        self.editor.set_attribute::<str>(op, NODE, None);
        results(op)[0]
    }
}

/// A finely scaled input makes each weight worth less than the result's unit. The sum is then taken
/// in a unit that is finer by this many bits, and shifted down last.
fn finer_bits(largest_weight: f64) -> f64 {
    if largest_weight > 0.0 {
        (WEIGHT_LEVELS / largest_weight).log2().floor().clamp(0.0, MOST_FINER_BITS)
    } else {
        0.0
    }
}
