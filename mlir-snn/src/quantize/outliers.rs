//! Keeps small weights from being rounded away beside huge ones.
//!
//! Eight bits cannot hold both 1000 and 0.4. So the small weights of such a row move to a second
//! synapse, which gets steps of its own, and the two results are added.

use super::power_of_two_above;
use super::sensitivity::Sensitivity;
use rayon::prelude::*;

/// The most synapses that one is split into.
const MOST_PARTS: usize = 4;

/// All rows share one shift, so no row's step is finer than this share of the largest weight.
const FINEST_STEP: f64 = 1.0 / 4000.0;

/// A weight of fewer steps than this is poorly resolved: it may be off by an eighth or more.
const POOR_STEPS: f64 = 4.0;

/// Where a row is split, the weights of fewer steps than this move.
const MOVED_STEPS: f64 = 16.0;

/// Poor weights are a group of their own if all the rest are above the threshold, and this many
/// times larger.
const GAP: f64 = 64.0;

/// One spike must not be misjudged by more than this share of a threshold.
const GROSS_ERROR: f64 = 1.0 / 16.0;

/// Matrices that add up to `weights`, from coarse to fine; or none, where one synapse will do.
///
/// `sensitivity` is that of whatever the synapse feeds, measured in weights.
pub fn split(weights: &[f32], row_length: usize, sensitivity: Sensitivity) -> Vec<Vec<f32>> {
    let negligible = sensitivity.negligible_weights(largest(weights));
    let mut parts: Vec<Vec<f32>> = Vec::new();
    while parts.len() < MOST_PARTS {
        let last = parts.last().map_or(weights, Vec::as_slice);
        let finest = largest(last) * FINEST_STEP;
        let cut = |row: &[f32]| {
            let step = finest.max(largest(row) / 127.0);
            is_swamped(row, step, negligible, sensitivity.level).then_some(MOVED_STEPS * step)
        };
        let cuts: Vec<_> = last.par_chunks(row_length).map(cut).collect();
        if cuts.iter().all(Option::is_none) {
            break;
        }
        let share = |&weight: &f32, cut: &Option<f64>| {
            let moves = cut.is_some_and(|cut| f64::from(weight.abs()) < cut);
            if moves { (0.0, weight) } else { (weight, 0.0) }
        };
        let rows = last.chunks(row_length).zip(&cuts);
        let (coarse, fine) =
            rows.flat_map(|(row, cut)| row.iter().map(move |weight| share(weight, cut))).unzip();
        parts.pop();
        parts.extend([coarse, fine]);
    }
    parts
}

pub fn largest(weights: &[f32]) -> f64 {
    weights.iter().fold(0f32, |largest, weight| largest.max(weight.abs())).into()
}

/// Whether rounding to `step` would spoil weights that matter. Every trained row has a few weights
/// near 0, and those alone are no reason to pay for a second synapse.
fn is_swamped(row: &[f32], step: f64, negligible: f64, threshold: f64) -> bool {
    let grid = power_of_two_above(step);
    let (mut poor, mut good) = (0usize, 0usize);
    let (mut poor_total, mut largest_poor, mut worst_error) = (0.0, 0f64, 0f64);
    let mut least_good = f64::INFINITY;
    for size in row.iter().map(|weight| f64::from(weight.abs())).filter(|&size| size > 0.0) {
        if size >= POOR_STEPS * step {
            good += 1;
            least_good = least_good.min(size);
        } else {
            poor += 1;
            poor_total += size;
            largest_poor = largest_poor.max(size);
            worst_error = worst_error.max((size - (size / grid).round() * grid).abs());
        }
    }
    let is_gross = threshold > 0.0 && worst_error > GROSS_ERROR * threshold;
    let is_apart = threshold > 0.0 && least_good >= threshold.max(largest_poor * GAP);
    // Weights that were trained on a power-of-two grid are exact, however small.
    worst_error > 0.0 && poor_total >= negligible && (poor >= good || is_apart || is_gross)
}
