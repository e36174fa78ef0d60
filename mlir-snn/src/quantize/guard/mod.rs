//! Fails a fixed-point run whose outputs its limits or its input's steps have spoilt.
//!
//! The program gets an *alarm*: one hidden output, which is not 0 in a step where some value is at
//! its limit. Most runs never raise it. One that does is run again beside a *twin*, which has the
//! same integer weights but computes in `f64` without limits, to see whether it mattered.

mod alarm;
mod probes;
#[cfg(test)]
mod tests;
mod twin;
mod verdict;

use super::calibrate::check_resolution;
use super::resolution::Rounding;
use crate::compile::CompileOptions;
use crate::data::{Inputs, run_in_blocks};
use crate::error::{Error, Result};
use crate::network::Network;
use crate::network::{compile_network, recording};
use crate::runtime::Program;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use verdict::{Change, Sample};

pub(crate) use probes::roundings;

/// The values of a run's input that are enough to show that its steps suit it.
const ENOUGH_VALUES: u64 = 1 << 16;

/// Checks the runs of a program from [`crate::Model::compile_guarded`]. In float it does nothing.
pub struct Guard {
    roundings: Vec<(String, Option<Rounding>)>,
    /// The network, if it has anything that can saturate.
    network: Option<Network>,
    options: CompileOptions,
    alarm: Arc<AtomicBool>,
}

impl Guard {
    pub(crate) fn idle() -> Self {
        Self {
            roundings: Vec::new(),
            network: None,
            options: CompileOptions::default(),
            alarm: Arc::default(),
        }
    }

    pub(crate) fn compile(original: Network, options: &CompileOptions) -> Result<(Program, Self)> {
        let network = recording(&original, &options.record)?;
        drop(original);
        let mut guard = Self {
            roundings: roundings(&network),
            network: None,
            options: CompileOptions { record: Vec::new(), ..options.clone() },
            alarm: Arc::default(),
        };
        let Some(alarmed) = alarm::add(&network) else {
            return Ok((compile_network(network, &guard.options)?, guard));
        };
        guard.network = Some(network);
        let program = compile_network(alarmed, &guard.options)?;
        Ok((program.with_alarm(guard.alarm.clone()), guard))
    }

    /// Call it once the program has run on `inputs`. It fails if their values are too small for
    /// the steps that they were rounded to, or if saturation has changed an output.
    pub fn check(&self, inputs: &mut Inputs) -> Result<()> {
        self.check_resolution(inputs)?;
        if self.alarm.load(Ordering::Relaxed) { self.check_saturation(inputs) } else { Ok(()) }
    }

    /// The first half of [`Self::check`], which does not run the network.
    pub fn check_resolution(&self, inputs: &mut Inputs) -> Result<()> {
        check_resolution(&self.roundings, inputs, ENOUGH_VALUES)
    }

    /// The second half, for a run that [has saturated](crate::Simulation::has_saturated).
    pub fn check_saturation(&self, inputs: &mut Inputs) -> Result<()> {
        let Some(network) = &self.network else { return Ok(()) };
        let (both, layout) = probes::beside_twin(network);
        let program = compile_network(both, &self.options)?;
        let sizes: Vec<_> = program.outputs().iter().map(|port| port.size()).collect();
        let mut samples = Vec::new();
        run_in_blocks(&program, inputs, |block, outputs| {
            if block.steps.start == 0 {
                samples = vec![Sample::new(&layout, &sizes); block.samples.len()];
            }
            let mut frames = Vec::new();
            let positions = itertools::iproduct!(block.samples.clone(), block.steps.clone());
            for (frame, (sample, step)) in positions.enumerate() {
                let each = outputs.iter().zip(&sizes);
                frames.clear();
                frames.extend(each.map(|(values, &size)| &values[frame * size..][..size]));
                let state = &mut samples[sample - block.samples.start];
                if let Some(Change { site, since }) = state.step(&layout, &frames, step) {
                    let site = &layout.sites[site].description;
                    return Err(Error::Request(format!(
                        "{site} in step {since} of sample {sample}, and that changes the output \
                         in step {step}; fixed point cannot hold this run, so run it in float, or \
                         with shorter samples or smaller inputs"
                    )));
                }
            }
            Ok(())
        })
    }
}
