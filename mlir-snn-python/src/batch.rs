//! Runs a batch, in blocks that threads take in turn.
//!
//! Each thread converts its own blocks of the input, so no copy of the whole is ever made.

use crate::arrays::all_finite;
use crate::guards::Findings;
use crate::signature::{Batch, PerPort};
use crate::threads::{Helpers, Signals, Stop};
use itertools::izip;
use mlir_snn::data::Block;
use mlir_snn::{Port, Program, Simulation};
use ndarray::{ArrayView5, ArrayViewMut5, Axis, Slice};
use std::ops::Range;
use std::sync::{Mutex, PoisonError, mpsc};

/// About the most that a block's inputs and outputs take as `f32`s, unless one frame is larger.
const BLOCK_BYTES: usize = 8 << 20;

/// What one thread needs for a run. It is kept from call to call.
pub struct Worker {
    simulation: Simulation,
    /// For each input and each output, room for a block that cannot be used where it lies.
    inputs: Vec<Vec<f32>>,
    outputs: Vec<Vec<f32>>,
    pub findings: Findings,
}

/// An output as `[samples, steps, ...]`.
pub type Target<'t> = ArrayViewMut5<'t, f32>;

/// Some samples, with their part of each output.
struct Share<'t> {
    samples: Range<usize>,
    targets: PerPort<Target<'t>>,
}

/// One call's work.
pub struct Run<'r, 't> {
    program: &'r Program,
    batch: &'r Batch,
    steps_at_once: usize,
    /// The samples that no thread has taken, and the number of shares to cut them into.
    rest: Mutex<(Share<'t>, usize)>,
}

impl Worker {
    pub fn new(program: &Program) -> Self {
        Self {
            simulation: program.start(),
            inputs: vec![Vec::new(); program.inputs().len()],
            outputs: vec![Vec::new(); program.outputs().len()],
            findings: Findings::default(),
        }
    }
}

impl<'r, 't> Run<'r, 't> {
    pub fn new(
        program: &'r Program,
        batch: &'r Batch,
        targets: PerPort<Target<'t>>,
        threads: usize,
    ) -> Self {
        let bytes = |is_once: bool| -> usize {
            let ports = program.inputs().iter().chain(program.outputs());
            ports.filter(|port| port.is_once == is_once).map(|port| 4 * port.size()).sum()
        };
        let (samples, frames) = program.most_at_once();
        let most_steps = (BLOCK_BYTES / bytes(false).max(1)).clamp(1, frames);
        let steps_at_once = batch.steps.div_ceil(batch.steps.div_ceil(most_steps));
        let sample_bytes = steps_at_once * bytes(false) + bytes(true);
        let most_samples =
            (BLOCK_BYTES / sample_bytes.max(1)).clamp(1, samples.min(frames / steps_at_once));
        let shares = batch.samples.div_ceil(most_samples).next_multiple_of(threads);
        let all = Share { samples: 0..batch.samples, targets };
        Self { program, batch, steps_at_once, rest: Mutex::new((all, shares.min(batch.samples))) }
    }

    /// Runs all of it. The first worker is the calling thread's, and each helper has one of the rest.
    pub fn finish(
        &self,
        workers: &mut [Worker],
        helpers: Option<&Helpers>,
        stop: &Stop,
        signals: &mut Signals,
    ) {
        let (own, others) = workers.split_first_mut().expect("the calling thread has a worker");
        let Some(helpers) = helpers else { return self.work(own, stop, || signals.poll()) };
        helpers.threads().in_place_scope(|scope| {
            // Nothing is sent. The channel closes when the last helper is done.
            let (working, done) = mpsc::channel::<()>();
            for (worker, working) in others.iter_mut().zip(std::iter::repeat(working)) {
                scope.spawn(move |_| {
                    self.work(worker, stop, || ());
                    drop(working);
                });
            }
            self.work(own, stop, || signals.poll());
            signals.receive(&done);
        });
    }

    fn work(&self, worker: &mut Worker, stop: &Stop, mut between_blocks: impl FnMut()) {
        while let Some(Share { samples, mut targets }) = self.take_share() {
            worker.simulation.restart(samples.len());
            for first in (0..self.batch.steps).step_by(self.steps_at_once) {
                between_blocks();
                if stop.is_requested() {
                    return;
                }
                let steps = first..self.batch.steps.min(first + self.steps_at_once);
                let block = Block { samples: samples.clone(), steps };
                if !self.run_block(worker, &block, &mut targets) {
                    worker.findings.has_misfit = true;
                    return stop.request();
                }
            }
            worker.findings.has_overflowed |= worker.simulation.has_overflowed();
            worker.findings.has_saturated |= worker.simulation.has_saturated();
        }
    }

    fn take_share(&self) -> Option<Share<'t>> {
        let (rest, shares) = &mut *self.rest.lock().unwrap_or_else(PoisonError::into_inner);
        let count = rest.samples.len().div_ceil(std::num::NonZero::new(*shares)?.get());
        let samples = rest.samples.start..rest.samples.start + count;
        let (targets, left) =
            rest.targets.drain(..).map(|target| target.split_at(Axis(0), count)).unzip();
        *rest = Share { samples: samples.end..rest.samples.end, targets: left };
        *shares -= 1;
        Some(Share { samples, targets })
    }

    /// Whether the network could take the block's values.
    fn run_block(&self, worker: &mut Worker, block: &Block, targets: &mut [Target]) -> bool {
        let mut inputs = PerPort::new();
        for (input, port, buffer) in
            izip!(&self.batch.inputs, self.program.inputs(), &mut worker.inputs)
        {
            let values = input.read(block, buffer);
            if !input.suits(port, values) {
                return false;
            }
            if port.grid.is_some() {
                worker.findings.scale.add(values);
            }
            inputs.push(values);
        }

        let mut parts: PerPort<_> = izip!(targets, self.program.outputs())
            .map(|(target, port)| part_of(target, port, block))
            .collect();
        let mut outputs: PerPort<_> = izip!(&mut parts, &mut worker.outputs)
            .map(|(part, buffer)| {
                let count = part.len();
                part.as_slice_mut().unwrap_or_else(|| {
                    buffer.resize(count.max(buffer.len()), 0.0);
                    &mut buffer[..count]
                })
            })
            .collect();
        let outcome =
            worker.simulation.run_on_this_thread(block.steps.len(), &inputs, &mut outputs);
        outcome.expect("the sizes are those of the ports");
        worker.findings.has_overflowed |= !outputs.iter().all(|output| all_finite(output));
        drop(outputs);

        for (part, buffer) in izip!(&mut parts, &worker.outputs) {
            if !part.is_standard_layout() {
                let values = ArrayView5::from_shape(part.raw_dim(), &buffer[..part.len()]);
                part.assign(&values.expect("the buffer has the part's length"));
            }
        }
        true
    }
}

/// Where the block's values go. For an output that is taken once, each block replaces the last.
fn part_of<'p>(target: &'p mut Target, port: &Port, block: &Block) -> Target<'p> {
    let steps = if port.is_once { 0..1 } else { block.steps.clone() };
    target.slice_axis_mut(Axis(1), Slice::from(steps))
}
