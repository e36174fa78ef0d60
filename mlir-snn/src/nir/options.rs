//! What a NIR file leaves out and the user supplies, and how that is written as flags.

use super::choices::ResetMode;
use super::frameworks::Framework;
use itertools::Itertools;
use std::fmt::{self, Display};

/// What a NIR file does not say about itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ImportOptions {
    /// The framework that exported the file.
    pub framework: Option<Framework>,
    /// The time step, in the file's unit of time.
    pub dt: Option<f64>,
    /// Short for [`Setting::Reset`] on all nodes.
    pub reset: Option<ResetMode>,
    /// Short for [`Setting::NoResetDelay`] on all nodes.
    pub no_reset_delay: bool,
    /// Short for [`Setting::VMin`] on all nodes.
    pub v_min: Option<f64>,
    /// Where neurons differ from their framework's defaults. One for a node overrides one for all.
    pub settings: Vec<NodeSetting>,
}

/// A [`Setting`], and where it applies.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeSetting {
    /// A node, or a nested graph or recurrent cell for all nodes in it. `None` is the whole network.
    pub node: Option<String>,
    /// The setting.
    pub setting: Setting,
}

/// An option of a framework's neurons that its exporter does not write down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setting {
    /// What a spike does to the voltage.
    Reset(ResetMode),
    /// snnTorch's `reset_delay=False`.
    NoResetDelay,
    /// A floor for the voltage: Sinabs' `min_v_mem`. Minus infinity means that there is none.
    VMin(f64),
    /// The voltage after a spike, which Norse 1.1 does not export.
    VReset(f64),
    /// The most spikes of a neuron in one step: Sinabs' `SingleSpike` and `MaxSpike`, and
    /// Rockpool's `max_spikes_per_dt`.
    MaxSpikes(u32),
    /// Sinabs' `norm_input`: whether the input is scaled by `1 - decay`.
    NormInput(bool),
}

impl ImportOptions {
    /// `settings`, after those that the shorter fields stand for.
    pub(super) fn all_settings(&self) -> Vec<NodeSetting> {
        let short = [
            self.reset.map(Setting::Reset),
            self.no_reset_delay.then_some(Setting::NoResetDelay),
            self.v_min.map(Setting::VMin),
        ];
        let everywhere =
            short.into_iter().flatten().map(|setting| NodeSetting { node: None, setting });
        everywhere.chain(self.settings.iter().cloned()).collect()
    }
}

impl NodeSetting {
    /// Whether it is meant for the node of this name.
    pub(super) fn covers(&self, name: &str) -> bool {
        self.node.as_ref().is_none_or(|node| {
            name.strip_prefix(node).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        })
    }
}

impl Setting {
    /// The flag that gives it.
    pub(super) fn flag(self) -> &'static str {
        match self {
            Self::Reset(_) => "--reset",
            Self::NoResetDelay => "--no-reset-delay",
            Self::VMin(_) => "--v-min",
            Self::VReset(_) => "--v-reset",
            Self::MaxSpikes(_) => "--max-spikes",
            Self::NormInput(_) => "--norm-input",
        }
    }

    fn value(self) -> Option<String> {
        match self {
            Self::Reset(mode) => Some(mode.to_string()),
            Self::NoResetDelay => None,
            Self::VMin(voltage) | Self::VReset(voltage) => Some(voltage.to_string()),
            Self::MaxSpikes(most) => Some(most.to_string()),
            Self::NormInput(is_on) => Some(is_on.to_string()),
        }
    }
}

/// The flag that gives this setting, quoted for a shell.
impl Display for NodeSetting {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let flag = self.setting.flag();
        let argument = self.node.iter().cloned().chain(self.setting.value()).join("=");
        if argument.is_empty() {
            return formatter.write_str(flag);
        }
        // After a space, an optional argument would be taken for a file, and `-1` for a flag.
        let is_attached = self.setting.value().is_none() || argument.starts_with('-');
        write!(formatter, "{flag}{}{}", if is_attached { '=' } else { ' ' }, quoted(&argument))
    }
}

/// The flags that give these options.
impl Display for ImportOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let framework = self.framework.map(|framework| format!("--from {framework}"));
        let dt = self.dt.map(|dt| format!("--dt {}", step_text(dt)));
        let settings = self.all_settings().into_iter().map(|setting| setting.to_string());
        formatter.write_str(&framework.into_iter().chain(dt).chain(settings).join(" "))
    }
}

/// A time step as people write it: `0.5`, but `1e-4`.
pub(super) fn step_text(dt: f64) -> String {
    if dt < 0.01 { format!("{dt:e}") } else { dt.to_string() }
}

fn quoted(word: &str) -> String {
    if word.chars().all(|letter| letter.is_alphanumeric() || "_-.=/".contains(letter)) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
