//! `mlir_snn.Port`.

use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};
use std::num::NonZeroUsize;

/// An input or an output of a model, or a value inside it that can be recorded.
#[pyclass(frozen, module = "mlir_snn")]
pub struct Port(pub mlir_snn::Port);

#[pymethods]
impl Port {
    #[new]
    fn new(name: String, shape: Vec<NonZeroUsize>, is_spiking: bool, is_once: bool) -> Self {
        let mut port =
            mlir_snn::Port::new(name, shape.into_iter().map(NonZeroUsize::get).collect());
        (port.is_spiking, port.is_once) = (is_spiking, is_once);
        Self(port)
    }

    fn __getnewargs__(&self) -> (&str, &[usize], bool, bool) {
        (&self.0.name, &self.0.shape, self.0.is_spiking, self.0.is_once)
    }

    /// The name of its node or module.
    #[getter]
    fn name(&self) -> &str {
        &self.0.name
    }

    /// The shape of one sample at one step.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.0.shape)
    }

    /// Whether it may carry spikes, and not a voltage or a current. Every input may.
    #[getter]
    fn is_spiking(&self) -> bool {
        self.0.is_spiking
    }

    /// Whether it has no axis for steps: an input that is the same at each, or an output that is
    /// taken after the last.
    #[getter]
    fn is_once(&self) -> bool {
        self.0.is_once
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!(
            "Port(name={}, shape={})",
            PyString::new(py, &self.0.name).repr()?,
            self.shape(py)?
        ))
    }
}
