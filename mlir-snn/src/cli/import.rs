//! The flags that say how to read a NIR file.

use crate::{Framework, ImportOptions, NodeSetting, Setting};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::fmt::Display;
use std::str::FromStr;

#[derive(clap::Args)]
#[group(id = "import")]
#[command(next_help_heading = "How to read a NIR file")]
pub struct Flags {
    /// The framework that exported the file, or `nir` to take its equations literally
    #[arg(long = "from", value_name = "FRAMEWORK", ignore_case = true, value_parser = framework())]
    framework: Option<Framework>,
    /// The time step, in the file's unit of time, where the file does not give it
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true)]
    dt: Option<f64>,
    /// The reset, if not the framework's default: zero, subtract or none
    #[arg(long, value_name = "[NODE=]RESET", value_parser = on_node(Setting::Reset))]
    reset: Vec<NodeSetting>,
    /// snnTorch's `reset_delay=False`
    #[arg(
        long,
        value_name = "NODE",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "",
        value_parser = no_reset_delay
    )]
    no_reset_delay: Vec<NodeSetting>,
    /// A floor for the voltage: Sinabs' `min_v_mem`
    #[arg(
        long,
        value_name = "[NODE=]VOLTAGE",
        allow_hyphen_values = true,
        value_parser = on_node(Setting::VMin)
    )]
    v_min: Vec<NodeSetting>,
    /// The voltage after a spike, which Norse 1.1 does not export
    #[arg(
        long,
        value_name = "[NODE=]VOLTAGE",
        allow_hyphen_values = true,
        value_parser = on_node(Setting::VReset)
    )]
    v_reset: Vec<NodeSetting>,
    /// The most spikes of a neuron in one step, in Sinabs and Rockpool
    #[arg(long, value_name = "[NODE=]COUNT", value_parser = on_node(Setting::MaxSpikes))]
    max_spikes: Vec<NodeSetting>,
    /// Sinabs' `norm_input`, if not the layer's default: true or false
    #[arg(long, value_name = "[NODE=]BOOL", value_parser = on_node(Setting::NormInput))]
    norm_input: Vec<NodeSetting>,
}

impl Flags {
    pub fn options(&self) -> ImportOptions {
        let Self { framework, dt, reset, no_reset_delay, v_min, v_reset, max_spikes, norm_input } =
            self;
        let settings = [reset, no_reset_delay, v_min, v_reset, max_spikes, norm_input];
        let settings = settings.into_iter().flatten().cloned().collect();
        ImportOptions { framework: *framework, dt: *dt, settings, ..Default::default() }
    }
}

fn framework() -> impl TypedValueParser<Value = Framework> {
    PossibleValuesParser::new(Framework::all().map(Framework::name)).try_map(|name| name.parse())
}

/// Reads `VALUE` or `NODE=VALUE`. A node's name may itself have an `=`.
fn on_node<T: FromStr<Err: Display>>(
    setting: fn(T) -> Setting,
) -> impl Fn(&str) -> Result<NodeSetting, String> + Clone {
    move |text| {
        let (node, value) =
            text.rsplit_once('=').map_or((None, text), |(node, value)| (Some(node.into()), value));
        let value = value.parse().map_err(|why: T::Err| why.to_string())?;
        Ok(NodeSetting { node, setting: setting(value) })
    }
}

fn no_reset_delay(node: &str) -> Result<NodeSetting, std::convert::Infallible> {
    let node = (!node.is_empty()).then(|| node.into());
    Ok(NodeSetting { node, setting: Setting::NoResetDelay })
}
