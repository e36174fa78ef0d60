//! From a neuron node's continuous-time parameters to the coefficients of one step.

use super::choices::Chosen;
use super::fields::Array;
use super::frameworks::{Framework, Leak, Provenance, Start};
use super::neuron_fields::NeuronFields;
use super::origin::ROUNDING;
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

impl NeuronFields {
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
