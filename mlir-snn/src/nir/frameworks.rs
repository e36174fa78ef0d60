//! How each framework steps each type of neuron that it exports.

use super::choices::{Chosen, ResetMode};
use super::neuron_fields::NeuronFields;
use crate::dialect::{Fire, Firing, Reset};
use std::fmt::{self, Display};
use std::str::FromStr;

/// The framework that wrote a NIR file. Parse one from its name, such as `snntorch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Framework {
    /// None: the file's equations are taken literally.
    Nir,
    /// snnTorch.
    SnnTorch,
    /// Norse.
    Norse,
    /// Sinabs.
    Sinabs,
    /// Rockpool.
    Rockpool,
    /// SpikingJelly.
    SpikingJelly,
    /// Spyx.
    Spyx,
}

/// How a state decays and takes input, from its `tau` and its `r` or `w_in`, here called `r`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Leak {
    /// `decay = 1 - dt/tau`, `gain = r dt/tau`.
    Euler,
    /// `decay = 1 - dt/tau`, `gain = 1`.
    EulerUnitGain,
    /// `decay = 1 - dt/tau`, clipped to 0..1, `gain = 1`.
    EulerClipped,
    /// `decay = exp(-dt/tau)`, `gain = 1 - decay`.
    ExponentialNormalized,
    /// `decay = exp(-dt/tau)`, `gain = 1`.
    ExponentialUnitGain,
    /// `decay = gain = exp(-dt/tau)`.
    ExponentialAfterInput,
    /// `decay = 1 - 1/r`, clipped to 0..1, `gain = 1`.
    InverseOfR,
    /// `decay = r`, clipped to 0..1, `gain = 1`.
    StoredInR,
}

/// The voltage before the first step.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Start {
    Zero,
    VLeak,
    VReset,
}

/// What a layer's place in the file says about the class that it was exported from.
#[derive(Clone, Copy)]
pub struct Provenance {
    /// It is the `lif` of a recurrent cell, such as snnTorch's `RLeaky`.
    pub is_recurrent_cell: bool,
    /// The file was written by a `nir` package before 1.0.
    pub is_early_file: bool,
}

impl Framework {
    /// Every framework, `nir` first.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        use Framework::*;
        [Nir, SnnTorch, Norse, Sinabs, Rockpool, SpikingJelly, Spyx].into_iter()
    }

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nir => "nir",
            Self::SnnTorch => "snntorch",
            Self::Norse => "norse",
            Self::Sinabs => "sinabs",
            Self::Rockpool => "rockpool",
            Self::SpikingJelly => "spikingjelly",
            Self::Spyx => "spyx",
        }
    }

    /// What its exporter drops without a trace, so that no option can bring it back.
    pub fn export_losses(self) -> Option<&'static str> {
        Some(match self {
            Self::Nir => return None,
            Self::SnnTorch => {
                "graded spikes, inhibition, state quantization, padding modes, a pool's padding \
                 and divisor, and tensor arithmetic between modules"
            }
            Self::Norse => {
                "v_reset (give it with --v-reset), padding modes, and tensor arithmetic between \
                 modules"
            }
            Self::Sinabs => {
                "tau_syn, a reset's own value, min_v_mem (give it with --v-min), padding modes, a \
                 pool's ceil_mode, and tensor arithmetic between modules"
            }
            Self::Rockpool => {
                "a neuron's bias, w_rec, noise, and tensor arithmetic between modules"
            }
            Self::SpikingJelly => "its dt (give it with --dt), and constants that forward() adds",
            Self::Spyx => "LI and ALIF layers, and a convolution's dilation and uneven padding",
        })
    }

    /// Its exporter records the modules that run on an example. The Input then has the example's
    /// whole shape, and an edge is missing wherever a plain tensor operation came between modules.
    pub(super) fn traces_an_example(self) -> bool {
        matches!(self, Self::SnnTorch | Self::Norse | Self::Sinabs | Self::Rockpool)
    }

    /// A neuron may give several spikes in one step.
    pub(super) fn counts_spikes(self) -> bool {
        matches!(self, Self::Sinabs | Self::Rockpool)
    }

    /// I and IF neurons have the gain `r dt`, not `r`.
    pub(super) fn integrates_over_dt(self) -> bool {
        matches!(self, Self::Nir | Self::SpikingJelly)
    }

    /// The reset that it uses unless told otherwise.
    pub(super) fn default_reset(self) -> ResetMode {
        match self {
            Self::Nir | Self::Norse | Self::SpikingJelly => ResetMode::Zero,
            Self::SnnTorch | Self::Sinabs | Self::Rockpool | Self::Spyx => ResetMode::Subtract,
        }
    }

    pub(super) fn voltage_leak(self, fields: &NeuronFields, chosen: Chosen) -> Leak {
        match self {
            Self::Nir | Self::Norse | Self::SpikingJelly => Leak::Euler,
            Self::SnnTorch => Leak::InverseOfR,
            // `norm_input` is on by default in a LIF, and off in an ExpLeak.
            Self::Sinabs if chosen.norm_input.unwrap_or(fields.fires()) => {
                Leak::ExponentialNormalized
            }
            Self::Sinabs => Leak::ExponentialUnitGain,
            Self::Rockpool if fields.fires() => Leak::ExponentialUnitGain,
            // An ExpSynTorch.
            Self::Rockpool => Leak::ExponentialAfterInput,
            Self::Spyx if fields.is_spyx_psu_lif() => Leak::EulerClipped,
            Self::Spyx => Leak::StoredInR,
        }
    }

    pub(super) fn current_leak(self) -> Leak {
        match self {
            // Sinabs exports no currents.
            Self::Nir | Self::SpikingJelly | Self::Sinabs => Leak::Euler,
            Self::SnnTorch => Leak::InverseOfR,
            Self::Norse => Leak::EulerUnitGain,
            Self::Rockpool => Leak::ExponentialAfterInput,
            Self::Spyx => Leak::EulerClipped,
        }
    }

    pub(super) fn start(self, fields: &NeuronFields) -> Start {
        match self {
            Self::Norse if fields.leak.is_some() => Start::VLeak,
            Self::Norse | Self::SpikingJelly => Start::VReset,
            _ => Start::Zero,
        }
    }

    pub(super) fn firing(
        self,
        fields: &NeuronFields,
        provenance: Provenance,
        chosen: Chosen,
    ) -> Firing {
        let (fire, max_spikes) = match self {
            Self::Nir | Self::SnnTorch | Self::Norse => (Fire::Above, None),
            Self::SpikingJelly => (Fire::AtOrAbove, None),
            Self::Spyx => (Fire::WasAbove, None),
            Self::Sinabs | Self::Rockpool => match chosen.max_spikes {
                Some(1) => (Fire::AtOrAbove, None),
                most => (Fire::Count, most.map(i64::from)),
            },
        };
        let has_current = fields.current.is_some();
        let reset = match (self, chosen.reset.unwrap_or(self.default_reset())) {
            (Self::SnnTorch, mode) => snntorch_reset(mode, has_current, provenance, chosen),
            // Its CuBaLIF resets before the leak, and its LIF after.
            (Self::Spyx, ResetMode::Subtract) if has_current => Reset::SubtractFirst,
            (_, ResetMode::Subtract) => Reset::Subtract,
            (_, ResetMode::Zero) => Reset::Value,
            (_, ResetMode::None) => Reset::None,
        };
        Firing { fire, reset, max_spikes }
    }
}

fn snntorch_reset(
    mode: ResetMode,
    has_current: bool,
    Provenance { is_recurrent_cell, is_early_file }: Provenance,
    chosen: Chosen,
) -> Reset {
    // Since snnTorch 0.8, an RSynaptic throws its undelayed reset away. Files from before that,
    // such as those of the NIR paper, were trained with a class that kept it.
    let always_delays = has_current && is_recurrent_cell && !is_early_file;
    let is_delayed = always_delays || !chosen.no_reset_delay;
    let is_plain_leaky = !has_current && !is_recurrent_cell;
    match mode {
        ResetMode::None => Reset::None,
        ResetMode::Subtract if is_delayed => Reset::SubtractLate,
        ResetMode::Subtract => Reset::SubtractOnce,
        // Only a plain Leaky keeps the input of the step that zeroes its voltage.
        ResetMode::Zero if is_delayed && is_plain_leaky => Reset::ZeroFirst,
        ResetMode::Zero if is_delayed => Reset::ZeroLate,
        ResetMode::Zero => Reset::Value,
    }
}

impl FromStr for Framework {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::all()
            .find(|framework| framework.name().eq_ignore_ascii_case(name))
            .ok_or(format!("no framework is named '{name}'"))
    }
}

impl Display for Framework {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
