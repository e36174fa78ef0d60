//! From a neuron node's continuous-time parameters to the coefficients of one step.

use super::fields::{Array, Fields};
use super::frameworks::{Framework, Leak, Provenance, Start};
use super::origin::ROUNDING;
use super::settings::Chosen;
use crate::dialect::{Coefficient, Dynamics, Fire, Firing, Parameter, Reset};
use enum_map::EnumMap;
use itertools::izip;
use mlir_bridge::{Constant, Element, Shaped};

/// All that decides how a layer's fields are read.
#[derive(Clone, Copy)]
pub struct Reading {
    pub framework: Framework,
    pub dt: f64,
    pub provenance: Provenance,
    pub chosen: Chosen,
}

/// How a layer of neurons behaves.
pub struct Behaviour {
    pub dynamics: Dynamics<Constant>,
    /// `None` if it is 0.
    pub initial_voltage: Option<Constant>,
    /// Spyx's recurrent cells fire on the last step's voltage, and feed those spikes back within
    /// the same step. So their recurrent edge carries `voltage > threshold`, for these thresholds.
    pub feedback_threshold: Option<Constant>,
}

#[derive(Clone)]
pub struct NeuronFields {
    pub r: Array,
    /// The voltage's time constant and `v_leak`. I and IF have none.
    pub leak: Option<(Array, Array)>,
    /// `tau_syn` and `w_in`.
    pub current: Option<(Array, Array)>,
    /// `v_threshold` and `v_reset`.
    pub firing: Option<(Array, Array)>,
}

impl NeuronFields {
    /// Time constants and gains may be infinite or negative here: the rules check those they use.
    pub fn read(fields: &mut Fields) -> Result<Self, String> {
        let kind = &fields.node.kind;
        let (is_cuba, leaks, fires) =
            (kind.starts_with("Cuba"), kind.contains("LI"), kind.ends_with('F'));
        let mut read = |name, default: Option<f64>, is_voltage| match default {
            Some(default) if !fields.has(name) => Ok(Array::scalar(default)),
            _ if is_voltage => fields.finite(name),
            _ => fields.array(name),
        };
        let tau = if is_cuba { "tau_mem" } else { "tau" };
        Ok(Self {
            r: read("r", None, false)?,
            leak: if leaks {
                Some((read(tau, None, false)?, read("v_leak", Some(0.0), true)?))
            } else {
                None
            },
            current: if is_cuba {
                Some((read("tau_syn", None, false)?, read("w_in", Some(1.0), false)?))
            } else {
                None
            },
            firing: if fires {
                Some((read("v_threshold", None, true)?, read("v_reset", Some(0.0), true)?))
            } else {
                None
            },
        })
    }

    pub fn arrays(&self) -> Vec<(&'static str, &Array)> {
        let pairs = [
            ([self.tau_name(), "v_leak"], &self.leak),
            (["tau_syn", "w_in"], &self.current),
            (["v_threshold", "v_reset"], &self.firing),
        ];
        let present = pairs.into_iter().filter_map(|(names, pair)| {
            pair.as_ref().map(|(one, other)| names.into_iter().zip([one, other]))
        });
        present.flatten().chain([("r", &self.r)]).collect()
    }

    pub fn arrays_mut(&mut self) -> impl Iterator<Item = &mut Array> {
        let pairs = [&mut self.leak, &mut self.current, &mut self.firing];
        pairs.into_iter().flatten().flat_map(|(one, other)| [one, other]).chain([&mut self.r])
    }

    pub fn fires(&self) -> bool {
        self.firing.is_some()
    }

    /// The voltage's time constant.
    pub fn tau(&self) -> Option<&Array> {
        self.leak.as_ref().map(|(tau, _)| tau)
    }

    /// Each neuron's `(tau, r)`.
    pub fn voltage_taus_and_gains(&self) -> impl Iterator<Item = (f64, f64)> {
        self.tau().into_iter().flat_map(|tau| paired(tau, &self.r))
    }

    /// Each neuron's `(tau, r)`, and then each one's `(tau_syn, w_in)`.
    pub fn taus_and_gains(&self) -> impl Iterator<Item = (f64, f64)> {
        let currents = self.current.iter().flat_map(|(tau_syn, w_in)| paired(tau_syn, w_in));
        self.voltage_taus_and_gains().chain(currents)
    }

    /// Spyx writes a PSU_LIF as an LI with `r = 1`. Its older exporter wrote an LI with `r = beta`.
    pub fn is_spyx_psu_lif(&self) -> bool {
        !self.fires() && self.r.values.iter().all(|&r| r == 1.0)
    }

    fn tau_name(&self) -> &'static str {
        if self.current.is_some() { "tau_mem" } else { "tau" }
    }

    pub fn behaviour(&self, shape: &[usize], reading: Reading) -> Result<Behaviour, String> {
        let Reading { framework, provenance, chosen, .. } = reading;
        // Most layers have one value of each parameter, and need no work for each neuron.
        let is_uniform = self.arrays().iter().all(|(_, array)| array.is_uniform());
        let each =
            |array: &Array| if is_uniform { vec![array.values[0]] } else { array.broadcast(shape) };
        let for_all = |values: Vec<f64>| {
            Constant::from_numbers(Shaped::new(Element::F32, shape), values.into_iter().cycle())
        };

        let mut values = self.integration(reading, each)?;
        values[Parameter::VMin] = Vec::from_iter(chosen.v_min);
        let mut firing = None;
        let mut v_reset = Vec::new();
        let mut feedback_threshold = None;
        if let Some((threshold, exported_v_reset)) = &self.firing {
            let rule = *firing.insert(framework.firing(self, provenance, chosen));
            let feeds_back_at_once = rule.fire == Fire::WasAbove && provenance.is_recurrent_cell;
            check_threshold(threshold, framework, rule, feeds_back_at_once)?;
            feedback_threshold = feeds_back_at_once.then(|| for_all(each(threshold)));
            values[Parameter::Threshold] = each(threshold);
            v_reset = chosen.v_reset.map_or_else(|| each(exported_v_reset), |given| vec![given]);
            if rule.reset == Reset::Value {
                values[Parameter::VReset] = v_reset.clone();
            }
        }
        let start = match (framework.start(self), &self.leak) {
            (Start::VLeak, Some((_, v_leak))) => each(v_leak),
            (Start::VReset, _) => v_reset,
            _ => Vec::new(),
        };
        let initial_voltage = start.iter().any(|&voltage| voltage != 0.0).then(|| for_all(start));

        let has_current = self.current.is_some();
        let mut parameters = EnumMap::default();
        for (parameter, values) in values {
            parameters[parameter] = coefficient(parameter, &values, shape).ok_or(format!(
                "has parameters that give no finite {} under {framework}'s rules",
                parameter.name(has_current)
            ))?;
        }
        let dynamics = Dynamics { has_current, firing, d_scale: None, limit: None, parameters };
        Ok(Behaviour { dynamics, initial_voltage, feedback_threshold })
    }

    /// The decays, the gains and the drift. `each` gives an array's value for each neuron.
    fn integration(
        &self,
        Reading { framework, dt, chosen, .. }: Reading,
        each: impl Fn(&Array) -> Vec<f64>,
    ) -> Result<EnumMap<Parameter, Vec<f64>>, String> {
        let mut values = EnumMap::<Parameter, Vec<f64>>::default();
        let r = each(&self.r);
        if let Some((tau, v_leak)) = &self.leak {
            let tau = each(tau);
            (values[Parameter::Decay], values[Parameter::Gain]) =
                leak(framework.voltage_leak(self, chosen), dt, (self.tau_name(), &tau), ("r", &r))?;
            let drift =
                |(tau, v_leak): (f64, f64)| if v_leak == 0.0 { 0.0 } else { v_leak * dt / tau };
            values[Parameter::Drift] = izip!(tau, each(v_leak)).map(drift).collect();
        } else {
            values[Parameter::Decay] = vec![1.0];
            values[Parameter::Gain] = r
                .iter()
                .map(|r| if framework.integrates_over_dt() { r * dt } else { *r })
                .collect();
        }
        if let Some((tau_syn, w_in)) = &self.current {
            (values[Parameter::CurDecay], values[Parameter::CurGain]) = leak(
                framework.current_leak(),
                dt,
                ("tau_syn", &each(tau_syn)),
                ("w_in", &each(w_in)),
            )?;
        }
        Ok(values)
    }
}

/// The elements of two arrays side by side, with the shorter array repeated.
fn paired(one: &Array, other: &Array) -> impl Iterator<Item = (f64, f64)> {
    let count = one.values.len().max(other.values.len());
    one.values.iter().copied().cycle().zip(other.values.iter().copied().cycle()).take(count)
}

/// Refuses the thresholds at which our rule is not the framework's.
fn check_threshold(
    threshold: &Array,
    framework: Framework,
    firing: Firing,
    feeds_back_at_once: bool,
) -> Result<(), String> {
    let lowest = threshold.values.iter().copied().fold(f64::INFINITY, f64::min) as f32;
    if firing.fire == Fire::Count && lowest <= 0.0 {
        return Err(format!("needs a v_threshold above 0, because {framework} divides by it"));
    }
    // A voltage of 0 is then above the threshold, and both frameworks act as if it had just fired.
    let zeroes_at_once = framework == Framework::SnnTorch && firing.reset == Reset::Value;
    if (zeroes_at_once || feeds_back_at_once) && lowest < 0.0 {
        return Err(format!(
            "has a v_threshold of {lowest}; this kind of {framework} neuron is reproduced only \
             with thresholds of 0 or more"
        ));
    }
    Ok(())
}

/// The decays and the gains.
fn leak(
    rule: Leak,
    dt: f64,
    (tau_name, tau): (&str, &[f64]),
    (r_name, r): (&str, &[f64]),
) -> Result<(Vec<f64>, Vec<f64>), String> {
    let one = |(&tau, &r): (&f64, &f64)| {
        let (step, exponential) = (dt / tau, (-dt / tau).exp());
        match rule {
            Leak::InverseOfR | Leak::StoredInR if r.is_nan() => {
                Err(format!("has NaN in '{r_name}'"))
            }
            Leak::InverseOfR => Ok(((1.0 - 1.0 / r).clamp(0.0, 1.0), 1.0)),
            Leak::StoredInR => Ok((r.clamp(0.0, 1.0), 1.0)),
            Leak::EulerClipped => Ok(((1.0 - step).clamp(0.0, 1.0), 1.0)),
            _ if tau.is_nan() || tau <= 0.0 => {
                Err(format!("has {tau} in '{tau_name}', where it needs a time above 0"))
            }
            Leak::Euler | Leak::EulerUnitGain if step > 1.0 + ROUNDING => Err(format!(
                "has a time constant '{tau_name}' of {:e}, which is shorter than the step of {dt:e}; check --dt",
                tau as f32
            )),
            Leak::Euler => Ok((1.0 - step, step * r)),
            Leak::EulerUnitGain => Ok((1.0 - step, 1.0)),
            Leak::ExponentialNormalized => Ok((exponential, 1.0 - exponential)),
            Leak::ExponentialUnitGain => Ok((exponential, 1.0)),
            Leak::ExponentialAfterInput => Ok((exponential, exponential)),
        }
    };
    tau.iter().zip(r).map(one).collect()
}

/// The plainest form of a parameter, which is none at all for its default. Fails if it is not finite.
fn coefficient(
    parameter: Parameter,
    values: &[f64],
    shape: &[usize],
) -> Option<Option<Coefficient<Constant>>> {
    let values: Vec<_> = values.iter().map(|&value| value as f32).collect();
    let default = match parameter {
        Parameter::Gain | Parameter::CurGain => Some(1.0),
        Parameter::Drift | Parameter::VReset => Some(0.0),
        _ => None,
    };
    values.iter().all(|value| value.is_finite()).then(|| match values.first().copied() {
        Some(first) if values.iter().any(|&value| value != first) => Some(Coefficient::PerNeuron(
            Constant::from_vec(Shaped::new(Element::F32, shape), values),
        )),
        first if first == default => None,
        first => first.map(|first| Coefficient::Uniform(f64::from(first).into())),
    })
}
