//! How each framework steps the neurons that it exports. A new framework is one row of [`TABLE`].

use crate::dialect::{Fire, Firing, Reset};
use std::fmt::{self, Display};
use std::str::FromStr;

/// The framework that wrote a NIR file. Parse one from its name, such as `snntorch`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Framework(pub(super) &'static Rules);

/// What a spike does to the voltage, as users know it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ResetMode {
    /// Set it to the file's `v_reset`, which is usually 0.
    Zero,
    /// Subtract the threshold.
    Subtract,
}

/// What a NIR file does not say about itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "How to read a NIR file", about = None, long_about = None)]
pub struct ImportOptions {
    /// The framework that exported the file, or `nir` to take its equations literally.
    #[arg(long = "from", value_name = "FRAMEWORK", ignore_case = true, value_parser = Framework::parser())]
    pub framework: Option<Framework>,
    /// The time step, in the file's unit of time.
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true)]
    pub dt: Option<f64>,
    /// The reset that the network was trained with, if not its framework's default.
    #[arg(long)]
    pub reset: Option<ResetMode>,
    /// snnTorch's `reset_delay=False`.
    #[arg(long)]
    pub no_reset_delay: bool,
    /// A floor for the voltage of neurons that fire: Sinabs' `min_v_mem`.
    #[arg(long, value_name = "VOLTAGE", allow_hyphen_values = true)]
    pub v_min: Option<f64>,
}

#[derive(Debug, PartialEq)]
pub(super) struct Rules {
    name: &'static str,
    pub dt: Step,
    pub voltage: Leak,
    /// `None` if it has no current-based neurons.
    pub current: Option<Leak>,
    /// I and IF neurons have the gain `r dt`, not `r`.
    pub integrates_over_dt: bool,
    fire: Fire,
    reset: ResetMode,
    /// By default a spike resets the voltage in the step after it.
    delays_reset: bool,
}

/// The time step, where the user gives none.
#[derive(Debug, PartialEq)]
pub(super) enum Step {
    /// Taken from the parameters, where that is safe.
    Inferred,
    /// There is no default; this says what to give.
    Required(&'static str),
    Default(f64),
    /// Neurons do not depend on it. Delays count in this.
    Nominal(f64),
}

/// How a state decays and takes input, from its `tau` and its `r` or `w_in`, here called `r`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Leak {
    /// `decay = 1 - dt/tau`, `gain = r dt/tau`.
    Euler,
    /// `decay = 1 - dt/tau`, `gain = 1`.
    EulerUnitGain,
    /// `decay = exp(-dt/tau)`, `gain = 1 - decay`.
    ExponentialNormalized,
    /// `decay = exp(-dt/tau)`, `gain = 1`.
    ExponentialUnitGain,
    /// `decay = gain = exp(-dt/tau)`.
    ExponentialAfterInput,
    /// `decay = 1 - 1/r`, clipped to 0..1, `gain = 1`. `v_leak` is not used.
    InverseOfR,
    /// `decay = r`, clipped to 0..1, `gain = 1`.
    StoredInR,
}

const NORSE_STEP: &str = "give the cell's dt, or its square (1e-6 by default) for a file from Norse 1.1, which \
    writes each time constant multiplied by the step";

#[rustfmt::skip]
const TABLE: &[Rules] = {
    use {Fire::*, Leak::*, ResetMode::*, Step::*};
    const fn row(
        name: &'static str, dt: Step, voltage: Leak, current: Option<Leak>, integrates_over_dt: bool,
        (fire, reset, delays_reset): (Fire, ResetMode, bool),
    ) -> Rules {
        Rules { name, dt, voltage, current, integrates_over_dt, fire, reset, delays_reset }
    }
    &[
        row("nir",          Inferred,             Euler,                 Some(Euler),                 true,  (Above,     Zero,     false)),
        row("snntorch",     Nominal(1e-4),        InverseOfR,            Some(InverseOfR),            false, (Above,     Subtract, true)),
        row("norse",        Required(NORSE_STEP), Euler,                 Some(EulerUnitGain),         false, (Above,     Zero,     false)),
        row("sinabs",       Default(1.0),         ExponentialNormalized, Some(Euler),                 false, (Count,     Subtract, false)),
        row("rockpool",     Default(1e-3),        ExponentialUnitGain,   Some(ExponentialAfterInput), false, (Count,     Subtract, false)),
        row("spikingjelly", Default(1e-4),        Euler,                 Some(Euler),                 true,  (AtOrAbove, Zero,     false)),
        row("spyx",         Nominal(1.0),         StoredInR,             None,                        false, (WasAbove,  Subtract, false)),
    ]
};

impl Framework {
    /// Every framework, `nir` first.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        TABLE.iter().map(Self)
    }

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The reset that it uses unless told otherwise.
    pub(crate) fn default_reset(self) -> ResetMode {
        self.0.reset
    }

    fn parser() -> impl clap::builder::TypedValueParser<Value = Self> {
        use clap::builder::{PossibleValuesParser, TypedValueParser};
        PossibleValuesParser::new(Self::all().map(Self::name)).try_map(|name| name.parse())
    }

    /// Of snnTorch's neurons, only a plain `Leaky` takes input in the step that zeroes its voltage.
    pub(super) fn firing(self, options: &ImportOptions, is_plain_leaky: bool) -> Firing {
        let Rules { fire, reset, delays_reset, .. } = *self.0;
        let reset = match (options.reset.unwrap_or(reset), delays_reset, options.no_reset_delay) {
            (ResetMode::Subtract, false, _) => Reset::Subtract,
            (ResetMode::Subtract, true, false) => Reset::SubtractLate,
            (ResetMode::Subtract, true, true) => Reset::SubtractOnce,
            (ResetMode::Zero, true, false) if !is_plain_leaky => Reset::ZeroLate,
            (ResetMode::Zero, ..) => Reset::Value,
        };
        Firing { fire, reset, max_spikes: None }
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

/// The flags that give these options.
impl Display for ImportOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let flags = [
            self.framework.map(|framework| format!("--from {framework}")),
            self.dt.map(|dt| if dt < 0.01 { format!("--dt {dt:e}") } else { format!("--dt {dt}") }),
            self.reset.map(|reset| format!("--reset {reset:?}").to_lowercase()),
            self.no_reset_delay.then(|| "--no-reset-delay".into()),
            self.v_min.map(|floor| format!("--v-min={floor}")),
        ];
        formatter.write_str(&itertools::join(flags.into_iter().flatten(), " "))
    }
}
