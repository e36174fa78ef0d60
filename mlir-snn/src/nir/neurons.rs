//! From a neuron node's continuous-time parameters to the coefficients of one step.

use super::fields::{Array, Fields};
use super::frameworks::{ImportOptions, Leak};
use super::timing::{ROUNDING, Timing};
use crate::dialect::{Coefficient, Dynamics, Fire, Parameter, Reset};
use enum_map::EnumMap;
use itertools::izip;
use mlir_bridge::{Constant, Element, Shaped};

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

    fn tau_name(&self) -> &'static str {
        if self.current.is_some() { "tau_mem" } else { "tau" }
    }

    pub fn dynamics(
        &self,
        shape: &[usize],
        is_recurrent_cell: bool,
        &Timing { framework, dt, .. }: &Timing,
        options: &ImportOptions,
    ) -> Result<Dynamics<Constant>, String> {
        let (rules, has_current) = (framework.0, self.current.is_some());
        // Most layers have one value of each parameter, and need no work for each neuron.
        let is_uniform = self
            .arrays()
            .iter()
            .all(|(_, array)| array.values.iter().all(|&value| value == array.values[0]));
        let each =
            |array: &Array| if is_uniform { vec![array.values[0]] } else { array.broadcast(shape) };
        let mut values = EnumMap::<Parameter, Vec<f64>>::default();

        let r = each(&self.r);
        if let Some((tau, v_leak)) = &self.leak {
            let tau = each(tau);
            (values[Parameter::Decay], values[Parameter::Gain]) =
                leak(rules.voltage, dt, (self.tau_name(), &tau), ("r", &r))?;
            let drift =
                |(tau, v_leak): (f64, f64)| if v_leak == 0.0 { 0.0 } else { v_leak * dt / tau };
            if rules.voltage != Leak::InverseOfR {
                values[Parameter::Drift] = izip!(tau, each(v_leak)).map(drift).collect();
            }
        } else {
            values[Parameter::Decay] = vec![1.0];
            values[Parameter::Gain] =
                r.iter().map(|r| if rules.integrates_over_dt { r * dt } else { *r }).collect();
        }
        if let Some((tau_syn, w_in)) = &self.current {
            let rule = rules
                .current
                .ok_or(format!("is current-based, and {framework} has no such neurons"))?;
            (values[Parameter::CurDecay], values[Parameter::CurGain]) =
                leak(rule, dt, ("tau_syn", &each(tau_syn)), ("w_in", &each(w_in)))?;
        }
        let firing = self.firing.as_ref().map(|(threshold, v_reset)| {
            let firing = framework.firing(options, !has_current && !is_recurrent_cell);
            values[Parameter::Threshold] = each(threshold);
            values[Parameter::VReset] =
                if firing.reset == Reset::Value { each(v_reset) } else { Vec::new() };
            values[Parameter::VMin] = Vec::from_iter(options.v_min);
            firing
        });
        let counts = firing.is_some_and(|firing| firing.fire == Fire::Count);
        if counts && values[Parameter::Threshold].iter().any(|&threshold| threshold as f32 <= 0.0) {
            return Err(format!("needs a v_threshold above 0, because {framework} divides by it"));
        }

        let mut parameters = EnumMap::default();
        for (parameter, values) in values {
            parameters[parameter] = coefficient(parameter, &values, shape).ok_or(format!(
                "has parameters that give no finite {} under {framework}'s rules",
                parameter.name(has_current)
            ))?;
        }
        Ok(Dynamics { has_current, firing, d_scale: None, limit: None, parameters })
    }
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
