//! Settles the framework and the time step, or says what the user must add. It never guesses.

use super::Layer;
use super::definition::{Definition, is_neuron};
use super::fields::Array;
use super::frameworks::{Framework, ImportOptions, Step};
use super::neurons::NeuronFields;
use itertools::Itertools;

/// The relative error that rounding in a file may have caused.
pub const ROUNDING: f64 = 1e-4;

/// The step that snnTorch's exporter assumes.
const SNNTORCH_STEP: f64 = 1e-4;

pub struct Timing {
    pub framework: Framework,
    pub dt: f64,
    /// The step is a real length of time that the user gave or the rules use.
    pub is_meant: bool,
}

pub fn settle(layers: &[Layer], options: &ImportOptions) -> Result<Timing, String> {
    let has_neurons = layers.iter().any(|layer| is_neuron(&layer.kind));
    let has_delays = layers.iter().any(|layer| layer.kind == "Delay");
    let framework = match options.framework {
        Some(framework) => framework,
        None if has_neurons => return Err(ask_for_framework(layers)),
        None => named("nir"),
    };
    if options.v_min.is_some_and(|floor| !(floor as f32).is_finite()) {
        return Err("--v-min must be a finite number".into());
    }
    let (dt, is_meant) = match (options.dt, &framework.0.dt) {
        (Some(dt), _) if dt.is_finite() && dt > 0.0 => (dt, true),
        (Some(dt), _) => return Err(format!("--dt must be above 0, but is {dt}")),
        _ if !has_neurons && !has_delays => (1.0, false),
        (None, Step::Default(dt)) => (*dt, true),
        (None, Step::Nominal(dt)) => (*dt, has_delays),
        (None, Step::Required(advice)) => {
            return Err(format!("--from {framework} needs --dt: {advice}"));
        }
        (None, Step::Inferred) if looks_like_snntorch(layers) => (SNNTORCH_STEP, true),
        (None, Step::Inferred) if has_neurons && !has_delays && only_unit_integrators(layers) => {
            (1.0, true)
        }
        (None, Step::Inferred) => {
            return Err(
                "the file does not say its time step, and its parameters do not settle it; \
                add --dt with the step that the network was trained with"
                    .into(),
            );
        }
    };
    Ok(Timing { framework, dt, is_meant })
}

fn ask_for_framework(layers: &[Layer]) -> String {
    let all = Framework::all().join(", ");
    let advice = match likely_framework(layers) {
        Some(likely) => {
            let step = if matches!(likely.0.dt, Step::Required(_)) { " --dt 1e-6" } else { "" };
            format!(
                "It looks like an export of {likely}; if so, add --from {likely}{step}. The choices are {all}"
            )
        }
        None => format!("Add --from with one of {all}"),
    };
    format!(
        "a NIR file does not say how its neurons step and reset, and frameworks differ. {advice}. \
         `snn identify` finds the flags from a recording"
    )
}

pub fn likely_framework(layers: &[Layer]) -> Option<Framework> {
    neurons(layers).next()?;
    let any_name = |test: fn(&str) -> bool| layers.iter().any(|layer| test(&layer.name));
    let taus = || {
        neurons(layers).filter_map(|fields| fields.leak.as_ref()).flat_map(|(tau, _)| &tau.values)
    };
    let has_leaks = taus().next().is_some();
    let all_r = |test: fn(f64) -> bool| {
        neurons(layers).all(|fields| fields.r.values.iter().all(|&r| test(r)))
    };
    let name = if any_name(|name| name.ends_with("Torch") || name.ends_with("Jax")) {
        "rockpool"
    } else if any_name(|name| name == "input_1") {
        "spikingjelly"
    } else if looks_like_snntorch(layers) || (has_leaks && all_r(f64::is_infinite)) {
        "snntorch"
    } else if has_leaks && all_r(|r| r < 1.0) {
        "spyx"
    } else if has_leaks && all_r(|r| r == 1.0) && taus().all(|&tau| tau < 1e-3) {
        "norse"
    } else if all_r(|r| r == 1.0) && taus().all(|&tau| tau >= 1.0) {
        "sinabs"
    } else {
        return None;
    };
    Some(named(name))
}

fn named(name: &str) -> Framework {
    name.parse().expect("the table has it")
}

fn neurons(layers: &[Layer]) -> impl Iterator<Item = &NeuronFields> {
    layers.iter().filter_map(|layer| match &layer.definition {
        Some(Definition::Neuron(fields)) => Some(&**fields),
        _ => None,
    })
}

/// Every gain is 1 at snnTorch's step, and not merely because every `r` is.
fn looks_like_snntorch(layers: &[Layer]) -> bool {
    let in_ratio = |tau: &Array, r: &Array| {
        let count = tau.values.len().max(r.values.len());
        let mut pairs = tau.values.iter().cycle().zip(r.values.iter().cycle()).take(count);
        pairs.all(|(tau, r)| (tau / r / SNNTORCH_STEP - 1.0).abs() <= ROUNDING)
    };
    neurons(layers).any(|fields| fields.r.values.iter().any(|&r| r != 1.0))
        && neurons(layers).all(|fields| {
            fields.leak.as_ref().is_some_and(|(tau, _)| in_ratio(tau, &fields.r))
                && fields.current.as_ref().is_none_or(|(tau_syn, w_in)| in_ratio(tau_syn, w_in))
        })
}

fn only_unit_integrators(layers: &[Layer]) -> bool {
    neurons(layers).all(|fields| fields.leak.is_none() && fields.r.values.iter().all(|&r| r == 1.0))
}
