//! Settles the framework and the time step, or says what the user must add. It never guesses.

use super::definition::is_neuron;
use super::frameworks::Framework;
use super::layer::Layer;
use super::options::{ImportOptions, step_text};
use super::origin::{self, SNNTORCH_STEP};
use itertools::Itertools;

/// The steps that the exporters take unless they are told another.
const ROCKPOOL_STEP: f64 = 1e-3;
const SPIKINGJELLY_STEP: f64 = 1e-4;

/// A Norse cell scales its input by `dt/tau`, so at this many steps to a `tau` it takes almost none.
const MOST_NORSE_STEPS: f64 = 1e5;

const NORSE_ADVICE: &str = "give the cell's dt. Norse 1.1 multiplies each time constant by to_nir's \
    own dt, so for its files give the product of the two, which by default is 1e-6";

pub struct Timing {
    pub framework: Framework,
    /// The network's step, which delays count in.
    pub dt: f64,
    /// The step is a real length of time that the user gave or the rules use.
    pub is_meant: bool,
    /// The step that each layer was exported with, where the file gives it.
    exported: Vec<Option<f64>>,
}

impl Timing {
    /// The step that turns this layer's time constants into decays.
    pub fn step_of(&self, layer: usize) -> f64 {
        self.exported[layer].unwrap_or(self.dt)
    }
}

pub fn settle(layers: &[Layer], options: &ImportOptions) -> Result<Timing, String> {
    let has_neurons = layers.iter().any(|layer| is_neuron(&layer.kind));
    let has_delays = layers.iter().any(|layer| layer.kind == "Delay");
    let framework = match options.framework {
        Some(framework) => framework,
        None if has_neurons => return Err(ask_for_framework(layers)),
        None => Framework::Nir,
    };
    let exported = origin::steps(layers, framework).map_err(|why| {
        format!("the file contradicts --from {framework}: {why}. {}", suggest_another(layers))
    })?;
    if let Some(dt) = options.dt {
        check_step(dt, framework, layers, &exported)?;
        return Ok(Timing { framework, dt, is_meant: true, exported });
    }

    let neurons = || layers.iter().filter_map(Layer::neurons);
    let needs_no_step = !has_delays
        && neurons()
            .all(|fields| fields.leak.is_none() && fields.r.values.iter().all(|&r| r == 1.0));
    let from_file = exported.iter().flatten().next().copied();
    let (dt, is_meant) = match framework {
        _ if !has_neurons && !has_delays => (1.0, false),
        // Their exporters make a step up, and their neurons do not depend on it.
        Framework::SnnTorch => (SNNTORCH_STEP, has_delays),
        Framework::Spyx => (from_file.unwrap_or(1.0), has_delays),
        Framework::Sinabs => (1.0, true),
        Framework::Rockpool => {
            let is_shared = origin::common_step(exported.iter().flatten().copied()).is_ok();
            (from_file.unwrap_or(ROCKPOOL_STEP), is_shared)
        }
        Framework::SpikingJelly => (from_file.unwrap_or(SPIKINGJELLY_STEP), true),
        Framework::Norse if needs_no_step => (1.0, false),
        Framework::Norse => return Err(format!("--from norse needs --dt: {NORSE_ADVICE}")),
        Framework::Nir if origin::has_snntorch_gains(layers) => (SNNTORCH_STEP, true),
        Framework::Nir if needs_no_step => (1.0, true),
        Framework::Nir => {
            return Err(
                "the file does not say its time step, and its parameters do not settle it; \
                add --dt with the step that the network was trained with"
                    .into(),
            );
        }
    };
    Ok(Timing { framework, dt, is_meant, exported })
}

fn check_step(
    dt: f64,
    framework: Framework,
    layers: &[Layer],
    exported: &[Option<f64>],
) -> Result<(), String> {
    if !(dt.is_finite() && dt > 0.0) {
        return Err(format!("--dt must be above 0, but is {dt}"));
    }
    let is_frozen = |layer: &&Layer| {
        let tau = layer.neurons().and_then(|fields| fields.tau());
        tau.is_some_and(|tau| tau.values.iter().all(|tau| tau / dt > MOST_NORSE_STEPS))
    };
    if let Some(layer) = layers.iter().find(is_frozen).filter(|_| framework == Framework::Norse) {
        return Err(format!(
            "the file contradicts --from norse --dt {}: node '{}' would have a time constant of over \
             {MOST_NORSE_STEPS} steps. {}",
            step_text(dt),
            layer.name,
            suggest_another(layers)
        ));
    }
    let mut known = layers.iter().zip(exported).filter_map(|(layer, step)| Some((layer, (*step)?)));
    match known.find(|&(_, step)| !origin::is_near(dt, step)) {
        Some((layer, step)) => Err(format!(
            "the file contradicts --dt {}: {framework} exported node '{}' with a step of {}. \
             Leave --dt out; to bin events by another step, use --input-dt",
            step_text(dt),
            layer.name,
            step_text(step)
        )),
        None => Ok(()),
    }
}

/// What to do about the framework that the file suggests, if it suggests one.
fn suggest_likely(layers: &[Layer], verb: &str) -> Option<String> {
    let likely = origin::likely_framework(layers)?;
    let step = if likely == Framework::Norse { " --dt 1e-6" } else { "" };
    Some(format!("It looks like an export of {likely}; if so, {verb} --from {likely}{step}"))
}

fn suggest_another(layers: &[Layer]) -> String {
    let literally = "To take its equations literally, use --from nir".into();
    suggest_likely(layers, "use").into_iter().chain([literally]).join(". ")
}

fn ask_for_framework(layers: &[Layer]) -> String {
    let all = Framework::all().join(", ");
    let advice = match suggest_likely(layers, "add") {
        Some(advice) => format!("{advice}. The choices are {all}"),
        None => format!("Add --from with one of {all}"),
    };
    format!(
        "a NIR file does not say how its neurons step and reset, and frameworks differ. {advice}. \
         `snn identify` finds the flags from a recording"
    )
}
