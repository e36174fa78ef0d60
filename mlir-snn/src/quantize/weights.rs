//! Rounds a synapse's weights to i8, with a step of its own for each output.
//!
//! An output's step is `factor << shift` of the result's units: `snn.rescale` applies the shift,
//! which all outputs share, and `snn.scale` the factor.

use mlir_bridge::{Constant, Element, Shaped};
use rayon::prelude::*;
use std::borrow::Cow;

/// The largest row needs at most this factor, which leaves an i8 room to try up to twice that.
const LARGEST_NEEDED_FACTOR: f64 = 63.0;

/// The search for each row's factor looks at about this many weights, in all.
const SEARCH_BUDGET: usize = 1 << 22;

/// A bias may be off by this share of itself.
const BIAS_TOLERANCE: f64 = 1.0 / 1024.0;

/// The most that a bias may be, in steps.
pub const BIAS_LIMIT: f64 = (1 << 29) as f64;

pub struct Rounded {
    pub weights: Constant,
    pub bias: Option<Constant>,
    pub factors: Vec<i8>,
    pub shift: i64,
    /// For each output, the sum of its weights' magnitudes, and its bias's.
    pub sums: Vec<(f64, f64)>,
    /// For each output, what is left of its bias once that is rounded to the weights' step.
    pub bias_remainders: Vec<f64>,
    /// The sum of the squares of the weights' errors.
    pub squared_errors: f64,
}

/// What became of one output's weights.
struct Row {
    factor: i8,
    bias: f64,
    sum: f64,
    squared_errors: f64,
}

pub fn values(constant: &Constant) -> Cow<'_, [f32]> {
    match constant.element() {
        Element::F32 => bytemuck::cast_slice(constant.bytes()).into(),
        _ => constant.numbers().map(|number| number.to_f64() as f32).collect(),
    }
}

/// Whether the remainder of a bias is worth adding apart, to a result in steps of `unit`.
pub fn is_missed(remainder: f64, bias: f64, unit: f64) -> bool {
    remainder.abs() > (BIAS_TOLERANCE * bias.abs()).max(unit / 2.0)
}

/// `biases` are in the result's units, and `per_weight` is the number of those in a weight of 1.
pub fn round(
    weights: &[f32],
    shape: &[usize],
    per_weight: f64,
    biases: &[f64],
) -> Result<Rounded, String> {
    let (rows, length) = (shape[0], weights.len() / shape[0]);
    let needed_step = |(row, bias): (&[f32], &f64)| {
        let largest = row.iter().fold(0f32, |largest, weight| largest.max(weight.abs()));
        (f64::from(largest) * per_weight / 127.0).max(bias.abs() / BIAS_LIMIT)
    };
    let needed: Vec<_> = weights.par_chunks(length).zip(biases).map(needed_step).collect();
    let shift =
        (needed.iter().copied().fold(0.0, f64::max) / LARGEST_NEEDED_FACTOR).log2().ceil().max(0.0);
    if shift > 16.0 {
        return Err(
            "has weights so large, beside what it feeds, that one input would overflow an i32"
                .into(),
        );
    }

    let mut rounded = vec![0i8; weights.len()];
    let trials = SEARCH_BUDGET / weights.len();
    let row = |(row, rounded, needed, bias): (&[f32], &mut [i8], &f64, &f64)| {
        let (per_weight, bias) = (per_weight / shift.exp2(), bias / shift.exp2());
        let factor =
            best_factor(row, per_weight, (needed / shift.exp2()).ceil().max(1.0) as u8, trials);
        let (step, bias) = (f64::from(factor) / per_weight, (bias / f64::from(factor)).round());
        round_row(row, step, rounded);
        let square = |value: f64| value * value;
        let errors = row
            .iter()
            .zip(&*rounded)
            .map(|(&exact, &steps)| square(f64::from(exact) - f64::from(steps) * step));
        let sum: u64 = rounded.iter().map(|steps| u64::from(steps.unsigned_abs())).sum();
        Row { factor: factor as i8, bias, sum: sum as f64, squared_errors: errors.sum() }
    };
    let each = (weights.par_chunks(length), rounded.par_chunks_mut(length), &needed, biases);
    let results: Vec<_> = each.into_par_iter().map(row).collect();
    let remainder =
        |(row, exact): (&Row, &f64)| exact - row.bias * f64::from(row.factor) * shift.exp2();
    let has_bias = results.iter().any(|row| row.bias != 0.0);
    Ok(Rounded {
        weights: Constant::from_vec(Shaped::new(Element::I8, shape), rounded),
        bias: has_bias.then(|| {
            Constant::from_numbers(
                Shaped::new(Element::I32, &[rows]),
                results.iter().map(|row| row.bias),
            )
        }),
        factors: results.iter().map(|row| row.factor).collect(),
        shift: shift as i64,
        sums: results.iter().map(|row| (row.sum, row.bias.abs())).collect(),
        bias_remainders: results.iter().zip(biases).map(remainder).collect(),
        squared_errors: results.iter().map(|row| row.squared_errors).sum(),
    })
}

/// The nearest integer to a value well within the i32s. Unlike `round`, it needs no library call.
fn nearest(value: f64) -> f64 {
    const LARGE: f64 = (3u64 << 51) as f64;
    value + LARGE - LARGE
}

/// The factor with the least error. A power of two is always tried, as it is exact for weights
/// that were trained on a grid.
fn best_factor(row: &[f32], per_weight: f64, least: u8, trials: usize) -> u8 {
    let error = |factor: u8| {
        let (factor, off) = (f64::from(factor), |steps: f64| (steps - nearest(steps)).powi(2));
        let per_step = per_weight / factor;
        let weights: f64 = row.iter().map(|&weight| off(f64::from(weight) * per_step)).sum();
        weights * factor * factor
    };
    let candidates = (least..=2 * least).take(trials.max(1)).chain([least.next_power_of_two()]);
    candidates
        .map(|factor| (error(factor), factor))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(least, |(_, factor)| factor)
}

/// Rounds to the nearest step, and then the closest calls the other way until the errors cancel.
/// Spikes are never negative, so errors that lean one way would add up to a steady current.
fn round_row(row: &[f32], step: f64, rounded: &mut [i8]) {
    let exact = |weight: f32| f64::from(weight) * (1.0 / step);
    let mut lean = 0.0;
    for (&weight, steps) in row.iter().zip(&mut *rounded) {
        *steps = nearest(exact(weight)) as i8;
        lean += exact(weight) - f64::from(*steps);
    }
    let (direction, count) = (lean.signum(), nearest(lean.abs()) as usize);
    if count == 0 {
        return;
    }
    let shortfalls = row
        .iter()
        .zip(&*rounded)
        .map(|(&weight, &steps)| ((exact(weight) - f64::from(steps)) * direction, steps));
    let mut calls: Vec<_> = shortfalls
        .enumerate()
        .filter(|(_, (short, steps))| *short > 0.25 && steps.unsigned_abs() < 127)
        .collect();
    if count < calls.len() {
        calls.select_nth_unstable_by(count, |(_, a), (_, b)| b.0.total_cmp(&a.0));
    }
    calls.iter().take(count).for_each(|(index, _)| rounded[*index] += direction as i8);
}
