//! What a file says about the exporter that wrote it.
//!
//! Each exporter computes `tau` and `r` by a formula of its own. So a neuron's parameters can rule a
//! framework out, and they often give the time step that the formula used.

use super::fields::Array;
use super::frameworks::Framework;
use super::layer::Layer;
use super::neuron_fields::NeuronFields;
use itertools::Itertools;

/// The relative error that rounding in a file may have caused.
pub const ROUNDING: f64 = 1e-4;

/// The relative error of a few operations in f32. An unrelated formula is seldom this close.
const F32_ROUNDING: f64 = 1e-6;

/// The step that snnTorch's exporter assumes.
pub const SNNTORCH_STEP: f64 = 1e-4;

/// Sinabs counts time in steps. Below this time constant, under 1% of a voltage outlasts a step.
const SHORTEST_SINABS_TAU: f64 = 0.2;

/// The name that `torch.fx`, with which SpikingJelly exports, gives to a Sequential's input.
const FX_INPUT: &str = "input_1";

/// A neuron's time step, if its parameters give one. The error completes "it has ...".
type Evidence = Result<Option<f64>, String>;

/// The step that each layer was exported with, where the file gives it. The error says why the
/// framework cannot have written the file.
pub fn steps(layers: &[Layer], framework: Framework) -> Result<Vec<Option<f64>>, String> {
    let input = layers.iter().find(|layer| layer.kind == "Input").map_or("", |layer| &layer.name);
    let of_layer = |layer: &Layer| {
        let Some(fields) = layer.neurons() else { return Ok(None) };
        evidence(framework, &layer.kind, fields, input)
            .map_err(|what| format!("node '{}' has {what}", layer.name))
    };
    let steps: Vec<_> = layers.iter().map(of_layer).try_collect()?;
    // Only Rockpool's modules each have a step of their own.
    if framework != Framework::Rockpool {
        common_step(steps.iter().flatten().copied())
            .map_err(|what| format!("its nodes have {what}"))?;
    }
    Ok(steps)
}

fn evidence(framework: Framework, kind: &str, fields: &NeuronFields, input: &str) -> Evidence {
    let kinds: &[&str] = match framework {
        Framework::Nir => return Ok(None),
        Framework::SnnTorch => &["LIF", "CubaLIF"],
        Framework::Norse => &["IF", "LI", "LIF", "CubaLI", "CubaLIF"],
        Framework::Sinabs => &["IF", "LI", "LIF"],
        Framework::Rockpool => &["LI", "LIF", "CubaLIF"],
        Framework::SpikingJelly => &["IF", "LIF", "CubaLIF"],
        Framework::Spyx => &["IF", "LI", "LIF", "CubaLIF"],
    };
    if !kinds.contains(&kind) {
        return Err(format!("the type {kind}, and {framework} exports no such neurons"));
    }
    if !matches!(framework, Framework::Norse | Framework::SpikingJelly) {
        for (name, pair) in [("v_leak", &fields.leak), ("v_reset", &fields.firing)] {
            pair.iter().try_for_each(|(_, voltage)| require_all(name, voltage, 0.0))?;
        }
    }
    match framework {
        Framework::Nir => Ok(None),
        Framework::SnnTorch => snntorch(fields, input),
        Framework::Norse => norse(fields, input),
        Framework::Sinabs => sinabs(fields),
        Framework::Rockpool => rockpool(fields),
        Framework::SpikingJelly => spikingjelly(fields, input),
        Framework::Spyx => spyx(fields),
    }
}

/// `tau = 1e-4 / (1 - beta)` and `r = tau / 1e-4`, whatever step the network was trained with.
fn snntorch(fields: &NeuronFields, input: &str) -> Evidence {
    let fits =
        |&(tau, r): &(f64, f64)| tau == r && r.is_infinite() || is_near(tau / r, SNNTORCH_STEP);
    if let Some((tau, r)) = fields.taus_and_gains().find(|pair| !fits(pair)) {
        return Err(format!("{}, where the exporter makes their ratio 1e-4", describe(tau, r)));
    }
    // SpikingJelly's `decay_input=False` has the same ratio, but resets differently.
    rule_out_spikingjelly(fields, input)
}

/// `r = 1`, as in SpikingJelly's `decay_input=True`.
fn norse(fields: &NeuronFields, input: &str) -> Evidence {
    require_all("r", &fields.r, 1.0)?;
    rule_out_spikingjelly(fields, input)
}

/// snnTorch and Norse write their f32 tensors, where SpikingJelly computes in f64.
fn rule_out_spikingjelly(fields: &NeuronFields, input: &str) -> Evidence {
    if input == FX_INPUT && fields.tau().is_some_and(|tau| !is_single_precision(tau)) {
        return Err("64-bit time constants, in a graph that torch.fx has named".into());
    }
    Ok(None)
}

/// `tau` is a number of steps, and `r = 1`.
fn sinabs(fields: &NeuronFields) -> Evidence {
    require_all("r", &fields.r, 1.0)?;
    match fields.tau() {
        Some(tau) if tau.values.iter().all(|&tau| tau < SHORTEST_SINABS_TAU) => Err(format!(
            "a time constant of {:e}, which is no number of steps",
            tau.values[0] as f32
        )),
        tau => Ok(tau.map(|_| 1.0)),
    }
}

/// `r = tau exp(-dt/tau) / dt`.
fn rockpool(fields: &NeuronFields) -> Evidence {
    fields.current.iter().try_for_each(|(_, w_in)| require_all("w_in", w_in, 1.0))?;
    // Some step gives any one `r`, so the formula by itself cannot rule out another exporter.
    let is_exactly = |found: f64, wanted: f64| (found / wanted - 1.0).abs() <= F32_ROUNDING;
    let is_foreign = |(tau, r): (f64, f64)| {
        r == 1.0 || is_exactly(tau / r, SNNTORCH_STEP) || is_exactly(tau * (1.0 - r), 1.0)
    };
    let pairs = || fields.voltage_taus_and_gains();
    if let Some((tau, r)) = pairs().next().filter(|_| pairs().all(is_foreign)) {
        return Err(format!("{}, which is another exporter's formula", describe(tau, r)));
    }
    // With a time constant far below the step, `r` underflows and says nothing.
    let usable = pairs().filter(|&(_, r)| r < 0.0 || (r as f32).is_normal());
    common_step(usable.map(|(tau, r)| tau * lambert_w(1.0 / r)))
}

/// An IF has `r = 1/dt`. A LIF has `r = tau/dt`, or `r = 1` if its input decays.
fn spikingjelly(fields: &NeuronFields, input: &str) -> Evidence {
    // It writes f64, and `torch.fx` never names a node after Python's built-in `input`.
    let is_foreign = fields.tau().map_or(fields.r.values[0] == 1.0, is_single_precision);
    if input == "input" && is_foreign {
        return Err("32-bit parameters, in a graph that torch.fx has not named".into());
    }
    if fields.leak.is_none() {
        return common_step(fields.r.values.iter().map(|r| 1.0 / r));
    }
    let telling = fields.taus_and_gains().filter(|&(_, r)| r != 1.0 || fields.current.is_some());
    common_step(telling.map(|(tau, r)| tau / r))
}

/// `tau = dt / (1 - beta)` and `r = beta`. An IF and a PSU_LIF have `r = 1`.
fn spyx(fields: &NeuronFields) -> Evidence {
    if fields.leak.is_none() || fields.is_spyx_psu_lif() {
        return require_all("r", &fields.r, 1.0).map(|()| None);
    }
    let leaking = fields.voltage_taus_and_gains().filter(|(tau, _)| tau.is_finite());
    common_step(leaking.map(|(tau, r)| tau * (1.0 - r)))
}

/// The step that they all are, but for rounding.
pub fn common_step(mut steps: impl Iterator<Item = f64>) -> Evidence {
    let Some(first) = steps.next() else { return Ok(None) };
    if !(first.is_finite() && first > 0.0) {
        return Err("parameters that no time step would give".into());
    }
    match steps.find(|&step| !is_near(step, first)) {
        Some(other) => Err(format!(
            "parameters for different time steps, {:e} and {:e}",
            first as f32, other as f32
        )),
        None => Ok(Some(shortest_decimal(first))),
    }
}

/// The number that someone typed, before rounding turned it into this one.
fn shortest_decimal(value: f64) -> f64 {
    (0..f32::DIGITS as usize)
        .filter_map(|digits| format!("{value:.digits$e}").parse().ok())
        .find(|short: &f64| (short / value - 1.0).abs() <= F32_ROUNDING)
        .unwrap_or(value)
}

/// The `w` for which `w exp(w) = x`, by Newton's method on `w + ln w = ln x`.
fn lambert_w(x: f64) -> f64 {
    const ITERATIONS: usize = 8;
    (0..ITERATIONS).fold(x.ln_1p(), |w, _| w * (1.0 + (x / w).ln()) / (1.0 + w))
}

pub fn is_near(found: f64, wanted: f64) -> bool {
    (found / wanted - 1.0).abs() <= ROUNDING
}

fn is_single_precision(array: &Array) -> bool {
    array.values.iter().all(|&value| f64::from(value as f32) == value)
}

fn require_all(name: &str, array: &Array, wanted: f64) -> Result<(), String> {
    match array.values.iter().find(|&&value| value != wanted) {
        Some(&value) => {
            Err(format!("{name} = {}, where the exporter writes {wanted}", value as f32))
        }
        None => Ok(()),
    }
}

fn describe(tau: f64, r: f64) -> String {
    format!("a time constant of {:e} and a gain of {}", tau as f32, r as f32)
}

/// The framework that the parameters and names suggest, of those that they allow.
pub fn likely_framework(layers: &[Layer]) -> Option<Framework> {
    /// Norse 1.1 multiplies its time constants, which are well under a second, by 1e-3.
    const LONGEST_NORSE_TAU: f64 = 1e-3;
    let neurons = || layers.iter().filter_map(Layer::neurons);
    neurons().next()?;
    let any_name = |test: fn(&str) -> bool| layers.iter().any(|layer| test(&layer.name));
    let taus = || neurons().filter_map(NeuronFields::tau).flat_map(|tau| &tau.values);
    let has_leaks = taus().next().is_some();
    let has_gains = neurons().any(|fields| fields.r.values.iter().any(|&r| r != 1.0));
    let hints = [
        (Framework::Rockpool, any_name(|name| name.ends_with("Torch"))),
        (Framework::SpikingJelly, any_name(|name| name == FX_INPUT)),
        (Framework::Norse, any_name(|name| name == "input_tensor")),
        (Framework::SnnTorch, has_gains),
        (Framework::Spyx, has_gains || any_name(|name| name == "layer_0")),
        (Framework::Norse, has_leaks && taus().all(|&tau| tau < LONGEST_NORSE_TAU)),
        (Framework::Sinabs, true),
    ];
    let mut suggested = hints.into_iter().filter(|&(_, hint)| hint).map(|(framework, _)| framework);
    suggested.find(|&framework| steps(layers, framework).is_ok())
}

/// Every gain is 1 at snnTorch's step, and not merely because every `r` is.
pub fn has_snntorch_gains(layers: &[Layer]) -> bool {
    let neurons = || layers.iter().filter_map(Layer::neurons);
    neurons().any(|fields| fields.r.values.iter().any(|&r| r != 1.0))
        && neurons().all(|fields| {
            fields.leak.is_some()
                && fields.taus_and_gains().all(|(tau, r)| is_near(tau / r, SNNTORCH_STEP))
        })
}
