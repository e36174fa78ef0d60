//! A model's program for batches, with what its calls reuse.

use crate::arrays::Output;
use crate::batch::{Run, Worker};
use crate::errors::to_python;
use crate::guards::{Findings, Guards};
use crate::results::Results;
use crate::signature::{Batch, PerPort};
use crate::threads::{Helpers, Signals, Stop, once_in_library};
use itertools::izip;
use mlir_snn::{CompileOptions, Model, Program};
use pyo3::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

/// A batch that takes less than this is done before a sleeping thread could join in.
const WORTH_SHARING_NANOSECONDS: u64 = 50_000;

/// A program that is compiled when it is first needed, and only once.
pub struct Lazy {
    options: CompileOptions,
    compiled: OnceLock<mlir_snn::Result<Compiled>>,
}

pub struct Compiled {
    pub program: Program,
    pub guards: Guards,
    /// The workers that no call is using.
    idle: Mutex<Vec<Worker>>,
    /// The threads' time for each frame of the last batch, in picoseconds.
    frame_time: AtomicU64,
}

impl Lazy {
    pub fn new(options: CompileOptions) -> Self {
        Self { options, compiled: OnceLock::new() }
    }

    pub fn options(&self) -> &CompileOptions {
        &self.options
    }

    pub fn get(&self, py: Python<'_>, model: &Model) -> PyResult<&Compiled> {
        let compile = || {
            let (program, guards) = Guards::compile(model, &self.options)?;
            Ok(Compiled { program, guards, idle: Mutex::default(), frame_time: u64::MAX.into() })
        };
        once_in_library(py, &self.compiled, compile)?.as_ref().map_err(to_python)
    }
}

impl Compiled {
    /// Runs each sample from rest, on at most `threads` threads.
    pub fn call<'py>(
        &self,
        py: Python<'py>,
        batch: Batch,
        results: &Results,
        threads: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut outputs = PerPort::new();
        for (port, &axes) in izip!(self.program.outputs(), &results.axes) {
            outputs.push(Output::for_batch(py, &port.shape, axes, [batch.samples, batch.steps])?);
        }
        let library = batch.library;
        if batch.samples > 0 {
            let findings = self.run(py, &batch, &mut outputs, results, threads)?;
            self.guards.check(py, &self.program, batch, findings)?;
        }
        results.build(py, outputs, library)
    }

    fn run(
        &self,
        py: Python<'_>,
        batch: &Batch,
        outputs: &mut [Output],
        results: &Results,
        threads: usize,
    ) -> PyResult<Findings> {
        let frames = batch.samples.saturating_mul(batch.steps) as u64;
        let expected = self.frame_time.load(Relaxed).saturating_mul(frames) / 1000;
        let threads = if expected < WORTH_SHARING_NANOSECONDS { 1 } else { threads };
        let helpers = Helpers::claim(py, threads.min(batch.samples) - 1)?;
        let threads = 1 + helpers.as_ref().map_or(0, Helpers::count);

        let worker = |_| self.idle(py).pop().unwrap_or_else(|| Worker::new(&self.program));
        let mut workers: PerPort<_> = (0..threads).map(worker).collect();
        let targets = izip!(outputs, &results.axes).map(|(output, &axes)| output.by_sample(axes));
        let run = Run::new(&self.program, batch, targets.collect(), threads);
        let outcome = py.detach(|| {
            let (stop, start) = (Stop::default(), Instant::now());
            let mut signals = Signals::new(&stop);
            run.finish(&mut workers, helpers.as_ref(), &stop, &mut signals);
            let picoseconds = 1000 * start.elapsed().as_nanos() as u64;
            self.frame_time.store(picoseconds.saturating_mul(threads as u64) / frames, Relaxed);
            signals.finish()
        });
        let findings = workers.iter_mut().map(|worker| std::mem::take(&mut worker.findings));
        let findings = findings.fold(Findings::default(), Findings::and);
        // In reverse, so that each thread gets the same memory next time, which its cache has.
        self.idle(py).extend(workers.into_iter().rev());
        outcome.map(|()| findings)
    }

    fn idle(&self, _holds_gil: Python<'_>) -> MutexGuard<'_, Vec<Worker>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
