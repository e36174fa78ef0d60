//! Hands what `mlir_snn._torch` records to the capture crate.

use crate::model::Model;
use crate::threads::in_library;
use mlir_snn_capture::{
    Argument, Call, Dtype, Example, Failure, Function, Recording, Site, Size, Tensor,
};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::{PyException, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyList, PyString, PyTuple};

pyo3::import_exception!(mlir_snn._errors, CaptureError);

/// One run of the function, which the recorder tells of each call.
#[pyclass(module = "mlir_snn._native")]
pub struct Trace {
    running: Option<mlir_snn_capture::Trace>,
    finished: Option<Recording>,
}

/// A tensor as `Storages.describe` gives it: its storage's number, shape, address and bytes, and
/// then its dtype, offset, shape and strides.
type Description = (u64, Vec<usize>, usize, usize, PyBackedStr, usize, Vec<usize>, Vec<usize>);

/// The tensor may be read for as long as `_argument`, the argument that holds the description, lives.
fn tensor<'m>(
    _argument: &'m Bound<'_, PyAny>,
    description: &Bound<'_, PyAny>,
) -> PyResult<Tensor<'m>> {
    let (storage, storage_shape, address, bytes, dtype, offset, shape, strides): Description =
        description.extract()?;
    let memory = match address {
        0 => &[][..],
        // SAFETY: they are the address and the size of a storage in main memory. The recorder holds
        // its tensor until the method that was given this description returns, and runs no op on it.
        _ => unsafe { std::slice::from_raw_parts(address as *const u8, bytes) },
    };
    let axes = shape.into_iter().zip(strides).collect();
    Ok(Tensor { storage, storage_shape, memory, dtype: Dtype::named(&dtype), offset, axes })
}

/// A tuple is a tensor's description.
fn argument<'m>(owner: &'m Bound<'_, PyAny>, value: &Bound<'_, PyAny>) -> PyResult<Argument<'m>> {
    Ok(if value.is_instance_of::<PyTuple>() {
        Argument::Tensor(tensor(owner, value)?)
    } else if let Ok(items) = value.cast::<PyList>() {
        Argument::List(items.iter().map(|item| argument(owner, &item)).collect::<PyResult<_>>()?)
    } else if value.is_none() {
        Argument::None
    } else if value.is_instance_of::<PyString>() {
        Argument::Text(value.extract()?)
    } else {
        Argument::Number(value.extract()?)
    })
}

fn tensors<'m>(descriptions: &'m Bound<'_, PyList>) -> PyResult<Vec<Tensor<'m>>> {
    descriptions.iter().map(|description| tensor(descriptions, &description)).collect()
}

impl Trace {
    fn running(&mut self) -> PyResult<&mut mlir_snn_capture::Trace> {
        self.running.as_mut().ok_or_else(|| PyRuntimeError::new_err("the run has ended"))
    }
}

#[pymethods]
impl Trace {
    fn begin(&mut self, input: &Bound<'_, PyAny>) -> PyResult<()> {
        self.running()?.begin(&tensor(input, input)?);
        Ok(())
    }

    fn follows(&self, storage: u64) -> bool {
        self.running.as_ref().is_some_and(|trace| trace.follows(storage))
    }

    fn is_selection(&self, storage: u64) -> bool {
        self.running.as_ref().is_some_and(|trace| trace.is_selection(storage))
    }

    /// `op` has its name, whether it is random, and whether it reveals values.
    fn call(
        &mut self,
        op: (PyBackedStr, bool, bool),
        names: Vec<PyBackedStr>,
        values: &Bound<'_, PyList>,
        results: &Bound<'_, PyList>,
        site: usize,
        positions: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let failure = std::cell::Cell::new(None);
        let positions = |names: &[&str], first: f64| {
            let found = positions.call1((names.to_vec(), first));
            let found = found.and_then(|array| {
                Ok(array.extract::<PyReadonlyArray1<f64>>()?.as_array().to_vec())
            });
            found.map_err(|error| failure.set(Some(error))).ok()
        };
        let arguments =
            names.iter().zip(values).map(|(name, value)| Ok((&**name, argument(values, &value)?)));
        self.running()?.call(&Call {
            name: &op.0,
            arguments: arguments.collect::<PyResult<_>>()?,
            results: tensors(results)?,
            site,
            is_random: op.1,
            reveals_values: op.2,
            positions: &positions,
        });
        // An ordinary exception has become a refusal. Ctrl-C must go on.
        failure
            .take()
            .filter(|error| !error.is_instance_of::<PyException>(values.py()))
            .map_or(Ok(()), Err)
    }

    fn reveal(&mut self, how: &str, site: usize) -> PyResult<()> {
        self.running()?.reveal(how, site);
        Ok(())
    }

    fn tag(
        &mut self,
        module: usize,
        attribute: Option<String>,
        value: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        self.running()?.tag(module, attribute, &tensor(value, value)?);
        Ok(())
    }

    /// `structure` is JSON, as in `snn.call`.
    fn finish(
        &mut self,
        results: &Bound<'_, PyList>,
        structure: &str,
        sites: Vec<(String, usize, Option<String>, Option<String>)>,
        modules: Vec<String>,
    ) -> PyResult<()> {
        let structure = serde_json::from_str(structure)
            .map_err(|why| CaptureError::new_err(why.to_string()))?;
        let sites = sites.into_iter().map(|(file, line, library, module)| Site {
            file,
            line,
            library,
            module,
        });
        let results = tensors(results)?;
        self.finished = self
            .running
            .take()
            .map(|trace| trace.finish(&results, structure, sites.collect(), &modules));
        Ok(())
    }
}

/// Python's `run(trace, samples, steps)`, which ends by finishing the trace.
struct Runner<'r, 'py>(&'r Bound<'py, PyAny>);

impl Function for Runner<'_, '_> {
    type Error = PyErr;

    fn run(
        &mut self,
        size: Size,
        trace: mlir_snn_capture::Trace,
    ) -> Result<Recording, Failure<PyErr>> {
        let py = self.0.py();
        let trace = Bound::new(py, Trace { running: Some(trace), finished: None })
            .map_err(Failure::Interrupted)?;
        self.0.call1((&trace, size.samples, size.steps)).map_err(|error| {
            match error.is_instance_of::<PyException>(py) {
                true => Failure::Raised(error),
                false => Failure::Interrupted(error),
            }
        })?;
        let recording = trace.borrow_mut().finished.take();
        recording
            .ok_or_else(|| Failure::Interrupted(PyRuntimeError::new_err("the run did not finish")))
    }
}

/// The model of the function that `run` records. The example has this many samples and steps.
#[pyfunction]
pub fn capture(
    run: &Bound<'_, PyAny>,
    samples: usize,
    steps: Option<usize>,
    time_axis: Option<usize>,
) -> PyResult<Model> {
    let example = Example { size: Size { samples, steps }, time_axis };
    let captured =
        mlir_snn_capture::capture(&mut Runner(run), example).map_err(|failure| match failure {
            Failure::Refused(refusal) => CaptureError::new_err(refusal.to_string()),
            Failure::Raised(error) | Failure::Interrupted(error) => error,
        })?;
    let model =
        in_library(run.py(), |_| captured.into_model().map_err(|refusal| refusal.to_string()))?;
    Model::new(run.py(), model.map_err(CaptureError::new_err)?)
}

/// Whether the capture has a rule for the `aten` op of this name.
#[pyfunction]
pub fn knows_op(name: &str) -> bool {
    mlir_snn_capture::knows(name)
}
