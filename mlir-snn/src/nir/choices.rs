//! The choices that a framework offers for a layer of neurons.

use itertools::Itertools;
use std::fmt::{self, Display};
use std::str::FromStr;

/// The settings of one layer. `None` stands for the framework's default.
#[derive(Clone, Copy, Default)]
pub struct Chosen {
    pub reset: Option<ResetMode>,
    pub no_reset_delay: bool,
    pub v_min: Option<f64>,
    pub v_reset: Option<f64>,
    pub max_spikes: Option<u32>,
    pub norm_input: Option<bool>,
}

/// What a spike does to the voltage, as users know it. Parse one from its name, such as `zero`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResetMode {
    /// Set it to the file's `v_reset`, which is usually 0.
    Zero,
    /// Subtract the threshold.
    Subtract,
    /// Leave it as it is.
    None,
}

impl ResetMode {
    /// Every mode.
    pub const ALL: [Self; 3] = [Self::Zero, Self::Subtract, Self::None];
}

impl FromStr for ResetMode {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|mode| mode.to_string() == name);
        found.ok_or_else(|| {
            format!("no reset is named '{name}'; the choices are {}", Self::ALL.iter().join(", "))
        })
    }
}

impl Display for ResetMode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Zero => "zero",
            Self::Subtract => "subtract",
            Self::None => "none",
        })
    }
}
