//! Judges whether the steps of a fixed-point input are fine enough for some data.
//!
//! One outlier would dominate any average. So the error is measured without the largest values too.

/// The most that rounding may change the data, as a share of its size, by root mean square.
const TOLERANCE: f64 = 0.02;

/// Up to this share of the values that are not 0 may be outliers.
const OUTLIER_SHARE: f64 = 0.01;

/// Any minority is outliers too, if this many powers of two below it hold no value: one feature
/// of several may be in another unit.
const GAP_OCTAVES: usize = 6;

/// What is this many powers of two below the rest is the noise of `f32` arithmetic, and no signal.
const NOISE_OCTAVES: usize = 20;

/// The number of exponents that an `f32` can have.
const OCTAVES: usize = 256;

/// How an input is rounded.
#[derive(Clone, Copy, Debug)]
pub struct Rounding {
    /// The port rounds to the nearest multiple of this.
    pub port_step: f64,
    /// A wide synapse drops more bits, and rounds down to a multiple of this.
    pub step: f64,
    /// The data must reach this magnitude, even if it is exact.
    pub least_reach: f64,
}

/// The values that are not 0, and their errors, by powers of two.
pub struct Histogram {
    rounding: Rounding,
    octaves: Vec<Octave>,
}

#[derive(Clone, Copy, Default)]
struct Octave {
    count: u64,
    largest: f32,
    squares: f64,
    squared_errors: f64,
}

/// Data that the steps are too coarse for.
#[derive(Debug)]
pub struct Unresolved {
    /// The largest magnitude but for the outliers.
    pub usual: f32,
    /// The largest of all.
    pub largest: f32,
    pub outliers: u64,
}

impl Histogram {
    pub fn new(rounding: Rounding) -> Self {
        Self { rounding, octaves: vec![Octave::default(); OCTAVES] }
    }

    pub fn add(&mut self, values: &[f32]) {
        let Rounding { port_step, step, .. } = self.rounding;
        for &value in values.iter().filter(|&&value| value != 0.0) {
            let exact = f64::from(value);
            let rounded = ((exact / port_step).round_ties_even() * port_step / step).floor() * step;
            let exponent = value.abs().to_bits() >> (f32::MANTISSA_DIGITS - 1);
            let octave = &mut self.octaves[exponent as usize];
            octave.count += 1;
            octave.largest = octave.largest.max(value.abs());
            octave.squares += exact * exact;
            octave.squared_errors += (exact - rounded).powi(2);
        }
    }

    /// The number of values so far that were not 0.
    pub fn count(&self) -> u64 {
        self.octaves.iter().map(|octave| octave.count).sum()
    }

    pub fn unresolved(&self) -> Option<Unresolved> {
        let total = self.count();
        let used: Vec<_> = (0..OCTAVES).filter(|&index| self.octaves[index].count > 0).collect();
        let largest = self.octaves[*used.last()?].largest;
        let (mut count, mut squares, mut squared_errors) = (0, 0.0, 0.0);
        let mut found = None;
        for (position, &index) in used.iter().enumerate() {
            let octave = self.octaves[index];
            count += octave.count;
            squares += octave.squares;
            squared_errors += octave.squared_errors;

            let outliers = total - count;
            let gap = used.get(position + 1).map_or(0, |next| next - index - 1);
            let are_outliers = outliers as f64 <= (OUTLIER_SHARE * total as f64).ceil()
                || (GAP_OCTAVES..NOISE_OCTAVES).contains(&gap);
            let is_lost = squared_errors > TOLERANCE * TOLERANCE * squares
                || f64::from(octave.largest) < self.rounding.least_reach;
            if outliers < count && are_outliers && is_lost {
                found = Some(Unresolved { usual: octave.largest, largest, outliers });
            }
        }
        found
    }
}
