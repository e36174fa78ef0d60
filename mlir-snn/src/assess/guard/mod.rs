//! Fails a fixed-point run whose outputs its limits or its input's steps have spoilt.
//!
//! The program gets an *alarm*: one hidden output, which is not 0 once some value has been at its
//! limit. Most runs never raise it. One that does is run again beside a *twin*, which has the same
//! integer weights but computes in `f64` without limits, to see whether it mattered.

mod alarm;
mod limited;
mod probes;
#[cfg(test)]
mod tests;
mod twin;
mod verdict;

use super::calibrate::{check_resolution, roundings};
use super::resolution::Rounding;
use crate::compile::{CompileOptions, Lowering, compile_edited};
use crate::data::{Inputs, run_in_blocks};
use crate::error::{Error, Result};
use crate::lower::Tuning;
use crate::runtime::Program;
use crate::step::Step;
use alarm::Calls;
use mlir_bridge::DetachedModule;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use verdict::{Change, Layout, Sample};

/// The values of a run's input that are enough to show that its steps suit it.
const ENOUGH_VALUES: u64 = 1 << 16;

/// Checks the runs of a program from [`crate::Model::compile_guarded`]. In float it does nothing.
pub struct Guard {
    roundings: Vec<(String, Option<Rounding>)>,
    /// The network, if it has anything that can saturate.
    network: Option<DetachedModule>,
    options: CompileOptions,
    alarm: Arc<AtomicBool>,
    /// The network beside its twin, once a run has needed it.
    beside_twin: OnceLock<(Program, Layout)>,
}

impl Guard {
    pub(crate) fn idle() -> Self {
        Self {
            roundings: Vec::new(),
            network: None,
            options: CompileOptions::default(),
            alarm: Arc::default(),
            beside_twin: OnceLock::new(),
        }
    }

    pub(crate) fn compile(
        network: DetachedModule,
        options: &CompileOptions,
    ) -> Result<(Program, Self)> {
        let mut guard = Self {
            network: Some(network.clone()),
            options: CompileOptions { print_ir_after: None, ..options.clone() },
            ..Self::idle()
        };
        let calls = match (options.lowering, options.tuning) {
            (Lowering::Vector, Tuning::Stream) => Calls::OneStep,
            (Lowering::Vector, Tuning::Batch) | (Lowering::Linalg, _) => Calls::ManySteps,
        };
        let (mut program, ()) = compile_edited(network, options, |editor| {
            let mut step = Step::find(editor.module())?;
            step.prune(editor, &[]);
            guard.roundings = roundings(&step);
            if !alarm::add(&mut step, calls) {
                // There will be no second run, so the weights can be freed once they are repacked.
                guard.network = None;
            }
            step.commit(editor);
            Ok(())
        })?;
        if guard.network.is_some() {
            program = program.with_alarm(guard.alarm.clone());
        }
        Ok((program, guard))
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
        let (program, layout) = self.beside_twin(network)?;
        let steps = inputs.extent().steps;
        let sizes: Vec<_> = program.outputs().iter().map(|port| port.size()).collect();
        let mut samples = Vec::new();
        run_in_blocks(program, inputs, |block, outputs| {
            if block.steps.start == 0 {
                samples = vec![Sample::new(layout, &sizes); block.samples.len()];
            }
            let mut frames = Vec::new();
            let positions = itertools::iproduct!(block.samples.clone(), block.steps.clone());
            for (frame, (sample, step)) in positions.enumerate() {
                let each = outputs.iter().zip(&sizes);
                frames.clear();
                frames.extend(each.map(|(values, &size)| &values[frame * size..][..size]));
                let state = &mut samples[sample - block.samples.start];
                if let Some(Change { site, since }) = state.step(layout, &frames, step, steps) {
                    let site = layout.sites[site].description.clone();
                    return Err(Error::Saturation { site, sample, since, step });
                }
            }
            Ok(())
        })
    }

    fn beside_twin(&self, network: &DetachedModule) -> Result<&(Program, Layout)> {
        if let Some(compiled) = self.beside_twin.get() {
            return Ok(compiled);
        }
        let compiled = compile_edited(network.clone(), &self.options, |editor| {
            let mut step = Step::find(editor.module())?;
            step.prune(editor, &[]);
            let layout = probes::add_twin(editor, &mut step);
            step.commit(editor);
            Ok(layout)
        })?;
        Ok(self.beside_twin.get_or_init(|| compiled))
    }
}
