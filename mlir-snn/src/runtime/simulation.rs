//! The states of some samples, and stepping them.

use super::caller::{self, Caller};
use super::{Code, Port};
use crate::error::{Error, Result, Side};
use mlir_bridge::AlignedBytes;
use rayon::prelude::*;
use std::iter::once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// Samples on their way through a network. A sample's results depend on nothing but its own input.
///
/// Inputs must be finite: nothing here checks that.
pub struct Simulation {
    code: Arc<Code>,
    samples: usize,
    /// It may have room for more samples than there are.
    states: AlignedBytes,
    /// The callers that no thread is using.
    idle: Mutex<Vec<Caller>>,
    overflowed: AtomicBool,
}

/// Some samples of a run, for one thread.
struct Share<'b> {
    samples: usize,
    states: &'b mut [u8],
    inputs: Vec<&'b [f32]>,
    outputs: Vec<&'b mut [f32]>,
}

impl Simulation {
    pub(super) fn new(code: Arc<Code>, samples: usize) -> Self {
        let states = AlignedBytes::zeroed(samples * code.interface.state_bytes);
        let idle = Mutex::new(vec![Caller::new(code.clone())]);
        let mut simulation = Self { code, samples, states, idle, overflowed: false.into() };
        simulation.reset();
        simulation
    }

    /// The number of samples.
    pub fn samples(&self) -> usize {
        self.samples
    }

    /// Whether any float in the network has overflowed in a [`Self::run`] since the last reset.
    pub fn has_overflowed(&self) -> bool {
        self.overflowed.load(Ordering::Relaxed)
    }

    /// Whether any integer has reached its limit since the last reset, which may or may not have
    /// changed an output. Only a program from [`crate::Model::compile_guarded`] can tell.
    #[inline]
    pub fn has_saturated(&mut self) -> bool {
        self.callers().iter().any(|caller| caller.has_saturated)
    }

    /// Puts every sample back at rest.
    pub fn reset(&mut self) {
        self.overflowed = false.into();
        self.callers().iter_mut().for_each(|caller| caller.has_saturated = false);
        let states = self.states.chunks_exact_mut(self.code.interface.state_bytes.max(1));
        states.take(self.samples).for_each(|state| caller::reset(&self.code, state));
    }

    /// Begins again with this many samples at rest, in the same memory where that is enough.
    pub fn restart(&mut self, samples: usize) {
        let bytes = samples * self.code.interface.state_bytes;
        if bytes > self.states.len() {
            self.states = AlignedBytes::zeroed(bytes);
        }
        self.samples = samples;
        self.reset();
    }

    #[inline]
    fn callers(&mut self) -> &mut [Caller] {
        self.idle.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Advances by one step, for a network with one input and one output.
    ///
    /// For a single sample it runs on the calling thread and allocates nothing.
    #[inline]
    pub fn step(&mut self, input: &[f32], output: &mut [f32]) -> Result<()> {
        let fits = |ports: &[Port], values: usize| matches!(ports, [port] if port.size() == values);
        let is_plain = self.samples == 1
            && fits(&self.code.inputs, input.len())
            && fits(&self.code.outputs, output.len());
        match self.idle.get_mut().unwrap_or_else(PoisonError::into_inner).first_mut() {
            Some(caller) if is_plain => {
                let state = &mut self.states[..self.code.interface.state_bytes];
                caller.call((1, 1), state, once(input), once(output));
                Ok(())
            }
            _ => self.run(1, &[input], &mut [output]),
        }
    }

    /// Advances by `steps` steps, with the samples spread over rayon's threads.
    ///
    /// Each input and output is laid out as `[samples, steps, frame]`, or as `[samples, frame]` if
    /// [it is once](Port::is_once).
    pub fn run(
        &mut self,
        steps: usize,
        inputs: &[&[f32]],
        outputs: &mut [&mut [f32]],
    ) -> Result<()> {
        // Asking for the number of threads starts them, which one sample does not need.
        let threads = if self.samples <= 1 { 1 } else { rayon::current_num_threads() };
        self.run_on(threads, steps, inputs, outputs)
    }

    /// As [`Self::run`], for a caller that has threads of its own.
    pub fn run_on_this_thread(
        &mut self,
        steps: usize,
        inputs: &[&[f32]],
        outputs: &mut [&mut [f32]],
    ) -> Result<()> {
        self.run_on(1, steps, inputs, outputs)
    }

    fn run_on(
        &mut self,
        threads: usize,
        steps: usize,
        inputs: &[&[f32]],
        outputs: &mut [&mut [f32]],
    ) -> Result<()> {
        let code = &self.code;
        self.check(Side::Input, &code.inputs, steps, inputs.iter().map(|input| input.len()))?;
        self.check(Side::Output, &code.outputs, steps, outputs.iter().map(|output| output.len()))?;
        if self.samples == 0 || steps == 0 {
            return Ok(());
        }

        // As many samples as one call takes, but in a number of shares that the threads divide.
        let shares = self
            .samples
            .div_ceil((code.interface.frames / steps).clamp(1, code.interface.samples))
            .next_multiple_of(threads)
            .min(self.samples);
        let mut rest = Share {
            samples: self.samples,
            states: &mut self.states[..self.samples * code.interface.state_bytes],
            inputs: inputs.to_vec(),
            outputs: outputs.iter_mut().map(|output| &mut **output).collect(),
        };
        let shares: Vec<_> =
            (1..=shares).rev().map(|left| rest.split_off(rest.samples.div_ceil(left))).collect();
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let run = |share: Share| {
            let reused = idle().pop();
            let mut caller = reused.unwrap_or_else(|| Caller::new(code.clone()));
            if mlir_bridge::overflows(|| share.run(&mut caller, code, steps)) {
                self.overflowed.store(true, Ordering::Relaxed);
            }
            idle().push(caller);
        };
        if threads == 1 {
            shares.into_iter().for_each(run)
        } else {
            shares.into_par_iter().for_each(run)
        }
        Ok(())
    }

    fn check(
        &self,
        side: Side,
        ports: &[Port],
        steps: usize,
        lengths: impl ExactSizeIterator<Item = usize>,
    ) -> Result<()> {
        if lengths.len() != ports.len() {
            return Err(Error::PortCount { side, expected: ports.len(), given: lengths.len() });
        }
        for (port, length) in ports.iter().zip(lengths) {
            let (samples, size) = (self.samples, port.size());
            let steps = port.frames(steps);
            if samples.checked_mul(steps).and_then(|frames| frames.checked_mul(size))
                != Some(length)
            {
                let (name, expected) = (port.name.clone(), [samples, steps, size]);
                return Err(Error::PortSize { side, name, expected, given: length });
            }
        }
        Ok(())
    }
}

impl Share<'_> {
    /// Takes away the first `samples` samples.
    fn split_off(&mut self, samples: usize) -> Self {
        let all = self.samples;
        let part = |length: usize| ..length / all * samples;
        self.samples -= samples;
        Self {
            samples,
            states: self.states.split_off_mut(part(self.states.len())).unwrap_or_default(),
            inputs: self
                .inputs
                .iter_mut()
                .filter_map(|input| input.split_off(part(input.len())))
                .collect(),
            outputs: self
                .outputs
                .iter_mut()
                .filter_map(|output| output.split_off_mut(part(output.len())))
                .collect(),
        }
    }

    /// Several samples fit one call. A single one may need many.
    fn run(mut self, caller: &mut Caller, code: &Code, steps: usize) {
        let at_once = steps.div_ceil(steps.div_ceil(code.interface.frames));
        for first in (0..steps).step_by(at_once) {
            let now = at_once.min(steps - first);
            let span = |port: &Port| {
                let first = if port.is_once { 0 } else { first };
                first * port.size()..(first + self.samples * port.frames(now)) * port.size()
            };
            let inputs =
                self.inputs.iter().zip(&code.inputs).map(|(input, port)| &input[span(port)]);
            let outputs = self
                .outputs
                .iter_mut()
                .zip(&code.outputs)
                .map(|(output, port)| &mut output[span(port)]);
            caller.call((self.samples, now), self.states, inputs, outputs);
        }
    }
}
