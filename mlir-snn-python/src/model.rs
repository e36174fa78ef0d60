//! `mlir_snn.Model`.

use crate::compiled::Lazy;
use crate::errors::{InputError, to_python};
use crate::guards::with_inputs;
use crate::port::Port;
use crate::recording::Recorders;
use crate::results::Results;
use crate::signature::Signature;
use crate::simulation::Simulation;
use crate::threads::{in_library, once_in_library};
use mlir_snn::call::Layout;
use mlir_snn::{CompileOptions, EmbedOptions, InputRange, Probe, Tuning};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

/// A spiking network, from `from_torch`, `from_nir` or `load`.
///
/// `model(x, threads=None)` runs a batch, each sample from rest. A model from PyTorch takes and
/// returns what its function did. One from NIR takes and returns `[samples, steps, ...]`, with a
/// dict by name for several inputs or outputs. Tensors give tensors, and anything else gives NumPy
/// arrays. By default it uses every core that the process may.
///
/// It is compiled at its first call, and never changes. Threads may share it, and it pickles.
#[pyclass(frozen, weakref, module = "mlir_snn")]
pub struct Model {
    model: mlir_snn::Model,
    signature: Signature,
    outputs: Vec<mlir_snn::Port>,
    results: Arc<Results>,
    for_batches: Lazy,
    for_streams: Lazy,
    recorders: Recorders,
    probes: OnceLock<mlir_snn::Result<Vec<mlir_snn::Port>>>,
}

impl Model {
    /// Fails if the model's `snn.call` does not fit its ports.
    pub fn new(py: Python<'_>, model: mlir_snn::Model) -> PyResult<Self> {
        let layout = model.call().map(|json| json.parse::<Layout>()).transpose();
        let layout = layout.map_err(crate::errors::Error::new_err)?;
        let outputs = model.outputs();
        let lazy = |tuning| Lazy::new(CompileOptions { tuning, ..CompileOptions::default() });
        Ok(Self {
            signature: Signature::new(model.inputs(), model.steps(), layout.as_ref())?,
            results: Results::new(py, &outputs, layout.as_ref())?.into(),
            outputs,
            for_batches: lazy(Tuning::Batch),
            for_streams: lazy(Tuning::Stream),
            recorders: Recorders::default(),
            probes: OnceLock::new(),
            model,
        })
    }

    /// The names that some names and patterns stand for.
    fn expand(this: &Bound<'_, Self>, names: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
        let module = this.py().import("mlir_snn._recording")?;
        module.call_method1("expand", (this, names))?.extract()
    }
}

fn most_threads(threads: Option<isize>) -> PyResult<usize> {
    match threads {
        None => Ok(usize::MAX),
        Some(count @ 1..) => Ok(count as usize),
        Some(count) => Err(InputError::new_err(format!("threads must be 1 or more, not {count}"))),
    }
}

#[pymethods]
impl Model {
    #[pyo3(signature = (x, /, *, threads = None))]
    fn __call__<'py>(
        &self,
        x: &Bound<'py, PyAny>,
        threads: Option<isize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, batch) = (x.py(), self.signature.batch(x)?);
        self.for_batches.get(py, &self.model)?.call(
            py,
            batch,
            &self.results,
            most_threads(threads)?,
        )
    }

    /// Starts one sample at rest, to be given a frame at a time.
    ///
    /// With `record`, which takes what `Model.record` does, each step returns a dict of those
    /// values in place of the outputs. In fixed point a step fails once any value reaches its limit;
    /// with `saturate` it goes on, as embedded code does.
    #[pyo3(signature = (*, record = None, saturate = false))]
    fn start(
        this: &Bound<'_, Self>,
        record: Option<&Bound<'_, PyAny>>,
        saturate: bool,
    ) -> PyResult<Simulation> {
        let (py, model) = (this.py(), this.get());
        let (program, results) = if let Some(names) = record {
            let lazy = model.recorders.get(py, &Self::expand(this, names)?, Tuning::Stream);
            let program = lazy.get(py, &model.model)?.program.clone();
            let results = Results::by_name(py, program.outputs())?;
            (program, results.into())
        } else {
            (model.for_streams.get(py, &model.model)?.program.clone(), model.results.clone())
        };
        Ok(Simulation::new(program, model.signature.clone(), results, saturate))
    }

    /// Runs a batch, and returns a `Recording` of values from inside the model.
    ///
    /// Each name is one of `Model.probes`, such as `"lif1"` or `"lif1:voltage"`, or a pattern such
    /// as `"*:voltage"`. With none, it records all that spikes, and the outputs.
    #[pyo3(signature = (x, /, *names, threads = None))]
    fn record<'py>(
        this: &Bound<'py, Self>,
        x: &Bound<'py, PyAny>,
        names: &Bound<'py, PyTuple>,
        threads: Option<isize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, model) = (this.py(), this.get());
        let batch = model.signature.batch(x)?;
        let lazy = model.recorders.get(py, &Self::expand(this, names)?, Tuning::Batch);
        let compiled = lazy.get(py, &model.model)?;
        let (ports, steps) = (compiled.program.outputs(), batch.steps);
        let arrays =
            compiled.call(py, batch, &Results::by_name(py, ports)?, most_threads(threads)?)?;
        let ports: Vec<_> = ports.iter().cloned().map(Port).collect();
        py.import("mlir_snn._recording")?.call_method1("Recording", (arrays, ports, steps))
    }

    /// Returns the model in fixed point, with 8-bit weights. It is called as this one is.
    ///
    /// Say what its inputs will be in one of three ways: `x` is a batch of typical data,
    /// `input_range` is the largest magnitude of real numbers, and `whole_inputs` stands for spikes
    /// or other whole numbers from -128 to 127. A call refuses inputs that are anything else.
    #[pyo3(signature = (x = None, /, *, input_range = None, whole_inputs = false))]
    fn quantize(
        &self,
        py: Python<'_>,
        x: Option<&Bound<'_, PyAny>>,
        input_range: Option<f64>,
        whole_inputs: bool,
    ) -> PyResult<Self> {
        let ranges = match (x, input_range, whole_inputs) {
            (Some(x), None, false) => {
                let batch = self.signature.batch(x)?;
                if batch.samples == 0 {
                    return Err(InputError::new_err("there are no samples to calibrate on"));
                }
                with_inputs(py, &self.signature.ports, batch, |data| self.model.calibrate(data))?
            }
            (None, Some(largest), false) => vec![InputRange::Real(largest)],
            (None, None, true) => vec![InputRange::default()],
            _ => {
                return Err(PyTypeError::new_err(
                    "quantize() needs one of: a batch of typical inputs, input_range=MAX, or whole_inputs=True",
                ));
            }
        };
        Self::new(py, in_library(py, |_| self.model.quantize(&ranges))?.map_err(to_python)?)
    }

    /// Writes the model for `load`, `snn` and `snn-opt`: as bytecode to a `.mlirbc` file, or as
    /// text to a `.mlir` file. A file that exists is replaced whole, or not at all.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        in_library(py, |_| self.model.save(&path))?.map_err(to_python)
    }

    /// Compiles the model for any target, and writes `NAME.o`, `NAME.h` and `NAME.rs` to a folder.
    ///
    /// `target` is a triple such as `"thumbv7em-none-eabihf"`, and `cpu` a name such as
    /// `"cortex-m7"`; both default to this machine's. `shared` also links `libNAME.so`, with the
    /// compiler in `$CC` or else `cc`. `record` names values to give in place of the outputs.
    #[pyo3(signature = (folder, *, name = "model", target = None, cpu = None, shared = false, record = None))]
    fn embed<'py>(
        this: &Bound<'py, Self>,
        folder: PathBuf,
        name: &str,
        target: Option<String>,
        cpu: Option<String>,
        shared: bool,
        record: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, model) = (this.py(), &this.get().model);
        let names = record.map(|names| Self::expand(this, names)).transpose()?;
        let record = names.iter().flatten().map(|name| Probe::from(&**name)).collect();
        let options = EmbedOptions { name: name.into(), target, cpu, record, ..Default::default() };
        let embedded = in_library(py, |_| model.embed(&options))?.map_err(to_python)?;
        let files = py.detach(|| embedded.write(&folder, shared, &[])).map_err(to_python)?;
        let files: Vec<_> = files.iter().map(|file| folder.join(file)).collect();
        let sizes = (files, embedded.flash_bytes, embedded.state_bytes, embedded.stack_bytes);
        py.import("mlir_snn._embedded")?.call_method1("Embedded", sizes)
    }

    /// The inputs.
    #[getter]
    fn inputs(&self) -> Vec<Port> {
        self.signature.ports.iter().cloned().map(Port).collect()
    }

    /// The outputs.
    #[getter]
    fn outputs(&self) -> Vec<Port> {
        self.outputs.iter().cloned().map(Port).collect()
    }

    /// All that can be recorded, in the order of execution.
    #[getter]
    fn probes(&self, py: Python<'_>) -> PyResult<Vec<Port>> {
        let ports = once_in_library(py, &self.probes, || self.model.recordable())?;
        Ok(ports.as_ref().map_err(to_python)?.iter().cloned().map(Port).collect())
    }

    /// The only number of steps that it can run, or `None` if it takes any.
    #[getter]
    fn steps(&self) -> Option<usize> {
        self.signature.steps
    }

    /// The length of a step, if it came from a NIR file that has one.
    #[getter]
    fn dt(&self) -> Option<f64> {
        self.model.dt()
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let table = in_library(py, |_| self.model.table())?.map_err(to_python)?;
        Ok(format!("Model of {}\n{table}", self.signature))
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        let bytes = in_library(py, |_| self.model.to_bytecode())?.map_err(to_python)?;
        Ok((py.import("mlir_snn._reading")?.getattr("unpickle")?, (PyBytes::new(py, &bytes),)))
    }

    fn __copy__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__(this: Py<Self>, _memo: &Bound<'_, PyAny>) -> Py<Self> {
        this
    }
}
