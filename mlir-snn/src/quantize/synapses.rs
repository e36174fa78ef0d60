//! Turns one matrix of weights into a synapse, a shift and a factor for each output.

use super::signals::{Demand, I32_BOUND, Signal, Signals};
use super::{outliers, weights};
use crate::dialect::Window;
use crate::network::{Narrowing, Op, Synapse};
use mlir_bridge::{Constant, Element, Shaped};

/// Sums are taken in a unit that gives the largest weight about this many integers, or more.
const WEIGHT_LEVELS: f64 = 1024.0;

/// The most bits by which that unit may be finer than the result's.
const MOST_FINER_BITS: f64 = 40.0;

/// A float synapse, or one of the parts that it was split into.
pub struct Matrix<'m> {
    pub weights: &'m [f32],
    pub shape: &'m [usize],
    pub bias: Option<&'m Constant>,
    /// The geometry of a convolution.
    pub window: Option<&'m Window>,
    pub output_shape: &'m [usize],
}

pub struct Applied {
    pub signal: Signal,
    /// For each output, what rounding took from its bias, in real units; or none, if no bias lost
    /// anything that matters.
    pub bias_remainders: Option<Vec<f64>>,
    /// The sum of the squares of the weights' errors.
    pub squared_errors: f64,
}

impl Signals {
    /// The matrix times the input, as i32s that meet the demand.
    pub fn apply(
        &mut self,
        matrix: &Matrix,
        input: Signal,
        demand: Demand,
    ) -> Result<Applied, String> {
        // A finely scaled input makes each weight worth less than the result's unit, so the
        // sum is taken in a finer one and shifted down last.
        let largest_weight = outliers::largest(matrix.weights) * input.unit / demand.unit;
        let finer = if largest_weight > 0.0 {
            (WEIGHT_LEVELS / largest_weight).log2().floor().clamp(0.0, MOST_FINER_BITS)
        } else {
            0.0
        };
        let unit = demand.unit / finer.exp2();
        let biases = matrix.bias.map_or(vec![0.0; matrix.shape[0]], |bias| {
            bias.numbers().map(|bias| bias.to_f64() / unit).collect()
        });
        let rounded = weights::round(matrix.weights, matrix.shape, input.unit / unit, &biases)?;
        let remainders = rounded.bias_remainders.iter().map(|remainder| remainder * unit);
        let loses_bias = biases
            .iter()
            .zip(&rounded.bias_remainders)
            .any(|(&bias, &remainder)| weights::is_missed(remainder, bias, finer.exp2()));
        let bias_remainders = loses_bias.then(|| remainders.collect());
        let squared_errors = rounded.squared_errors;
        let signal = self.multiply_rounded(matrix, rounded, input, finer as i64, demand)?;
        Ok(Applied { signal, bias_remainders, squared_errors })
    }

    fn multiply_rounded(
        &mut self,
        matrix: &Matrix,
        rounded: weights::Rounded,
        input: Signal,
        finer: i64,
        demand: Demand,
    ) -> Result<Signal, String> {
        let bounds: Vec<_> =
            rounded.sums.iter().map(|(weights, bias)| weights * input.bound + bias).collect();
        let factors: Vec<_> = rounded.factors.iter().copied().map(f64::from).collect();
        let greatest = |values: &mut dyn Iterator<Item = f64>| values.fold(0.0, f64::max);
        let shift = rounded.shift - finer;
        let w_scale = demand.d_scale - shift.max(0);
        let quantized =
            Synapse { weights: rounded.weights, bias: rounded.bias, w_scale: Some(w_scale) };
        let op = match matrix.window {
            Some(window) => Op::Conv(quantized, window.clone()),
            None => Op::Linear(quantized),
        };
        let shaped = Shaped::new(Element::I32, matrix.output_shape);
        let sums = self.add(
            op,
            &[input],
            shaped.clone(),
            demand.unit * (shift as f64).exp2(),
            greatest(&mut bounds.iter().copied()),
        );

        let per_element = per_element(&factors, shaped.count());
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
        let op = Op::Scale(
            Constant::from_numbers(Shaped::new(Element::I8, &shaped.shape), per_element),
            Narrowing::default(),
        );
        Ok(self.add(op, &[shifted], shaped, demand.unit, natural.min(demand.bound)))
    }
}

/// Repeats each output channel's value for all its positions.
pub fn per_element(per_channel: &[f64], count: usize) -> Vec<f64> {
    let positions = count / per_channel.len();
    per_channel.iter().flat_map(|&value| std::iter::repeat_n(value, positions)).collect()
}
