//! Turns the outputs of a run into what the call returns.

use crate::arrays::{Library, Output};
use crate::errors::Error;
use crate::signature::{PerPort, check_axes, plain_axes};
use itertools::Itertools;
use mlir_snn::Port;
use mlir_snn::call::{Axes, Layout, Structure};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PyTuple};

/// How a program's outputs are returned.
pub struct Results {
    /// The axes of each output.
    pub axes: Vec<Axes>,
    /// The element type of each, where that is not `float32`.
    dtypes: Vec<Option<String>>,
    template: Template,
}

/// A [`Structure`] whose keys and classes are Python's objects already.
enum Template {
    Output(usize),
    None,
    Tuple(Vec<Template>),
    List(Vec<Template>),
    Dict(Vec<(Py<PyAny>, Template)>),
    NamedTuple(Py<PyAny>, Vec<Template>),
}

impl Results {
    /// As the original function returned them. Without one: the only output, or a dict of all.
    pub fn new(py: Python<'_>, ports: &[Port], layout: Option<&Layout>) -> PyResult<Self> {
        let Some(Layout { outputs, structure, .. }) = layout else {
            let by_name = Self::by_name(py, ports)?;
            let template = if ports.len() == 1 { Template::Output(0) } else { by_name.template };
            return Ok(Self { template, ..by_name });
        };
        if outputs.len() != ports.len() {
            return Err(Error::new_err("snn.call does not have an entry for each output"));
        }
        let axes = outputs.iter().zip(ports).map(|(output, port)| check_axes(output.axes, port));
        let dtypes = outputs.iter().map(|output| Some(output.dtype.clone()));
        Ok(Self {
            axes: axes.try_collect()?,
            dtypes: dtypes.map(|dtype| dtype.filter(|dtype| dtype != "float32")).collect(),
            template: Template::new(py, structure, ports.len())?,
        })
    }

    /// A dict of arrays that are `[samples, steps, ...]`.
    pub fn by_name(py: Python<'_>, ports: &[Port]) -> PyResult<Self> {
        let entry = |(index, port): (usize, &Port)| {
            Ok((pyo3::IntoPyObjectExt::into_py_any(&port.name, py)?, Template::Output(index)))
        };
        Ok(Self {
            axes: ports.iter().map(plain_axes).collect(),
            dtypes: vec![None; ports.len()],
            template: Template::Dict(ports.iter().enumerate().map(entry).collect::<PyResult<_>>()?),
        })
    }

    pub fn build<'py>(
        &self,
        py: Python<'py>,
        outputs: PerPort<Output<'py>>,
        library: Library,
    ) -> PyResult<Bound<'py, PyAny>> {
        static FROM_NUMPY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        static AS_TYPE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let mut arrays = PerPort::new();
        for (output, dtype) in outputs.into_iter().zip(&self.dtypes) {
            let mut array = output.finish();
            if library == Library::Torch {
                array = FROM_NUMPY.import(py, "torch", "from_numpy")?.call1((array,))?;
            }
            if let Some(dtype) = dtype {
                array = AS_TYPE.import(py, "mlir_snn._arrays", "as_type")?.call1((array, dtype))?;
            }
            arrays.push(array);
        }
        self.template.fill(py, &arrays)
    }
}

impl Template {
    fn new(py: Python<'_>, structure: &Structure, outputs: usize) -> PyResult<Self> {
        let each = |items: &[Structure]| -> PyResult<_> {
            items.iter().map(|item| Self::new(py, item, outputs)).collect()
        };
        Ok(match structure {
            Structure::Output(index) if *index < outputs => Self::Output(*index),
            Structure::Output(index) => {
                return Err(Error::new_err(format!("snn.call has output {index}, of {outputs}")));
            }
            Structure::None => Self::None,
            Structure::Tuple(items) => Self::Tuple(each(items)?),
            Structure::List(items) => Self::List(each(items)?),
            Structure::Dict(entries) => {
                let entry = |(key, item): &(serde_json::Value, _)| {
                    let key = py.import("json")?.call_method1("loads", (key.to_string(),))?;
                    Ok((key.unbind(), Self::new(py, item, outputs)?))
                };
                Self::Dict(entries.iter().map(entry).collect::<PyResult<_>>()?)
            }
            Structure::NamedTuple { name, fields, items } => {
                let arguments = (name, PyTuple::new(py, fields)?);
                let class =
                    py.import("mlir_snn._tuples")?.call_method1("tuple_class", arguments)?;
                Self::NamedTuple(class.unbind(), each(items)?)
            }
        })
    }

    fn fill<'py>(
        &self,
        py: Python<'py>,
        arrays: &[Bound<'py, PyAny>],
    ) -> PyResult<Bound<'py, PyAny>> {
        let each = |items: &[Self]| -> PyResult<PerPort<_>> {
            items.iter().map(|item| item.fill(py, arrays)).collect()
        };
        Ok(match self {
            Self::Output(index) => arrays[*index].clone(),
            Self::None => py.None().into_bound(py),
            Self::Tuple(items) => PyTuple::new(py, each(items)?)?.into_any(),
            Self::List(items) => PyList::new(py, each(items)?)?.into_any(),
            Self::NamedTuple(class, items) => {
                class.bind(py).call1(PyTuple::new(py, each(items)?)?)?
            }
            Self::Dict(entries) => {
                let dict = PyDict::new(py);
                for (key, item) in entries {
                    dict.set_item(key, item.fill(py, arrays)?)?;
                }
                dict.into_any()
            }
        })
    }
}
