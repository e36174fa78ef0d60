//! `mlir_snn.Port`.

use pyo3::prelude::*;
use pyo3::types::PyTuple;

/// An input or an output of a model.
#[pyclass(frozen, module = "mlir_snn")]
pub struct Port(pub mlir_snn::Port);

#[pymethods]
impl Port {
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

    /// Whether it carries spikes, and not a voltage or a current.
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
        Ok(format!("Port(name={:?}, shape={})", self.0.name, self.shape(py)?))
    }
}
