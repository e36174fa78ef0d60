//! The parameters of a neuron node, as its file has them.

use super::fields::{Array, Fields};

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

    pub fn tau_name(&self) -> &'static str {
        if self.current.is_some() { "tau_mem" } else { "tau" }
    }
}

/// The elements of two arrays side by side, with the shorter array repeated.
fn paired(one: &Array, other: &Array) -> impl Iterator<Item = (f64, f64)> {
    let count = one.values.len().max(other.values.len());
    one.values.iter().copied().cycle().zip(other.values.iter().copied().cycle()).take(count)
}
