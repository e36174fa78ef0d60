//! How small a signal can be and still matter to what it feeds.

/// The steps over which small weights are expected to add up, where nothing leaks.
const WEIGHT_STEPS: f64 = 1024.0;

/// The same for what may act in every step of a long run: biases, drifts and scaled signals.
const STEADY_STEPS: f64 = (1 << 18) as f64;

/// An input matters if it can add up to this share of a threshold.
const SHARE: f64 = 0.25;

/// Where no threshold says what matters, all does that an `f32` resolves beside the largest value.
const FLOAT_RESOLUTION: f64 = 1.0 / (1 << 24) as f64;

/// How the users of a signal respond to it.
#[derive(Clone, Copy, Debug)]
pub struct Sensitivity {
    /// The value that reaches a threshold in one step, or 0 if no threshold is known.
    pub level: f64,
    /// How many steps of it add up.
    pub memory: f64,
}

impl Sensitivity {
    /// Of a signal that nothing uses.
    pub const NONE: Self = Self { level: f64::INFINITY, memory: 1.0 };

    /// Of a signal whose value is passed on, and not compared with a threshold.
    pub const FULL: Self = Self { level: 0.0, memory: 1.0 };

    /// Of a signal with both users.
    pub fn and(self, other: Self) -> Self {
        Self { level: self.level.min(other.level), memory: self.memory.max(other.memory) }
    }

    /// Of a signal that is multiplied by `factor` on its way to these users.
    pub fn through(self, factor: f64) -> Self {
        if factor > 0.0 { Self { level: self.level / factor, ..self } } else { Self::NONE }
    }

    /// The total of weights that may be lost beside the `largest`.
    pub fn negligible_weights(self, largest: f64) -> f64 {
        self.negligible(WEIGHT_STEPS, largest)
    }

    /// The least of `values` that matters beside the `largest`, or infinity if none does.
    pub fn faintest(self, values: impl IntoIterator<Item = f64>, largest: f64) -> f64 {
        let negligible = self.negligible(STEADY_STEPS, largest);
        let matters = |&value: &f64| value > 0.0 && value >= negligible;
        values.into_iter().filter(matters).fold(f64::INFINITY, f64::min)
    }

    fn negligible(self, steps: f64, largest: f64) -> f64 {
        if self.level > 0.0 {
            SHARE * self.level / self.memory.min(steps)
        } else {
            largest * FLOAT_RESOLUTION
        }
    }
}
