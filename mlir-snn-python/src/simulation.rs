//! `mlir_snn.Simulation`.

use crate::arrays::{Library, Output, Strided, all_finite};
use crate::errors::{Error, InputError, reworded};
use crate::results::Results;
use crate::signature::{PerPort, Signature};
use crate::threads::generation;
use itertools::izip;
use mlir_snn::data::Block;
use mlir_snn::{Overflow, Program};
use pyo3::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};

/// One sample on its way through a model. `Model.start` makes one.
///
/// Threads that share a simulation take turns. For several samples, start several.
#[pyclass(frozen, module = "mlir_snn")]
pub struct Simulation {
    program: Program,
    signature: Signature,
    results: Arc<Results>,
    may_saturate: bool,
    state: Mutex<State>,
    /// The [`generation`] of the process that last took the state.
    holder: AtomicUsize,
}

struct State {
    simulation: mlir_snn::Simulation,
    /// Room for each input, where it has to be converted.
    buffers: Vec<Vec<f32>>,
    steps: usize,
    /// Why the state is of no more use until it is reset.
    failure: Option<String>,
}

#[pymethods]
impl Simulation {
    /// Advances by one step, and returns that step's outputs.
    ///
    /// `frame` and the outputs have no axis for samples or steps. An output that the model takes
    /// after the last step, such as a sum over time, has its value so far. A frame that is refused
    /// leaves the state as it was.
    #[pyo3(signature = (frame, /))]
    fn step<'py>(&self, frame: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, mut library) = (frame.py(), Library::NumPy);
        let mut inputs = PerPort::new();
        for port in &self.signature.ports {
            let input = self.signature.frame(frame, port)?;
            if input.library == Library::Torch {
                library = Library::Torch;
            }
            inputs.push(Strided::new(input, None));
        }
        let mut outputs = PerPort::new();
        for port in self.program.outputs() {
            outputs.push(Output::zeros(py, &port.shape)?);
        }
        let mut values: PerPort<_> = outputs.iter_mut().map(Output::values).collect();
        let mut guard = self.state(py)?;
        let state = &mut *guard;
        py.detach(|| self.advance(state, &inputs, &mut values))?;
        drop((guard, values));
        self.results.build(py, outputs, library)
    }

    /// Puts the sample back at rest.
    fn reset(&self, py: Python<'_>) -> PyResult<()> {
        let state = &mut *self.state(py)?;
        state.simulation.reset();
        (state.steps, state.failure) = (0, None);
        Ok(())
    }

    /// The number of steps since it was started or reset.
    #[getter]
    fn steps(&self, py: Python<'_>) -> PyResult<usize> {
        Ok(self.state(py)?.steps)
    }
}

impl Simulation {
    pub fn new(
        program: Program,
        signature: Signature,
        results: Arc<Results>,
        may_saturate: bool,
    ) -> Self {
        let buffers = vec![Vec::new(); program.inputs().len()];
        let state = State { simulation: program.start(), buffers, steps: 0, failure: None };
        Self {
            program,
            signature,
            results,
            may_saturate,
            state: state.into(),
            holder: generation().into(),
        }
    }

    /// Waits for any other thread's step.
    fn state(&self, py: Python<'_>) -> PyResult<MutexGuard<'_, State>> {
        loop {
            let guard = match self.state.try_lock() {
                Ok(guard) => guard,
                Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
                Err(TryLockError::WouldBlock) if self.holder.load(Relaxed) != generation() => {
                    return Err(Error::new_err(
                        "this simulation was in mid-step when the process forked; start another",
                    ));
                }
                Err(TryLockError::WouldBlock) => {
                    py.check_signals()?;
                    py.detach(std::thread::yield_now);
                    continue;
                }
            };
            self.holder.store(generation(), Relaxed);
            return Ok(guard);
        }
    }

    fn advance(
        &self,
        state: &mut State,
        frames: &[Strided],
        outputs: &mut [&mut [f32]],
    ) -> PyResult<()> {
        let State { simulation, buffers, steps, failure } = state;
        if let Some(failure) = failure {
            return Err(InputError::new_err(format!("call reset() first: {failure}")));
        }
        if self.signature.steps == Some(*steps) {
            return Err(InputError::new_err(format!(
                "the model works for {steps} steps only; call reset() to begin the next sample"
            )));
        }
        let mut inputs = PerPort::new();
        for (frame, port, buffer) in izip!(frames, self.program.inputs(), buffers) {
            let values = frame.read(&Block { samples: 0..1, steps: 0..1 }, buffer);
            if !frame.suits(port, values)
                && let Some((element, why)) = port.first_misfit(values)
            {
                let why = format!("element {element} of input '{}' {why}", port.name);
                return Err(InputError::new_err(reworded(&mlir_snn::Error::Request(why))));
            }
            inputs.push(values);
        }

        let mut outcome = Ok(());
        let has_overflowed = mlir_bridge::overflows(|| {
            outcome = match (&inputs[..], &mut *outputs) {
                ([input], [output]) => simulation.step(input, output),
                _ => simulation.run(1, &inputs, outputs),
            }
        });
        outcome.expect("the sizes are those of the ports");
        if has_overflowed || !outputs.iter().all(|output| all_finite(output)) {
            *failure = Some(Overflow { sample: 0, step: *steps, node: None }.to_string());
        } else if !self.may_saturate && simulation.has_saturated() {
            *failure = Some(format!(
                "a value reaches its limit in step {steps}, so the results may be wrong from here; \
                 run it in float, or with start(saturate=True) to go on as embedded code would"
            ));
        }
        *steps += 1;
        failure.clone().map_or(Ok(()), |why| Err(InputError::new_err(why)))
    }
}
