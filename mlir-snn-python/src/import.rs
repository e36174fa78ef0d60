//! Reads models. The package's `from_nir` and `load` have the documented arguments.

use crate::errors::{Error, InputError, to_python};
use crate::model::Model;
use crate::threads::in_library;
use itertools::Itertools;
use mlir_snn::{Framework, ImportOptions, NodeSetting, Setting};
use pyo3::prelude::*;
use std::path::PathBuf;

/// Reads a NIR file or IR. Each setting is a keyword, a node or `None`, and a value.
///
/// Messages call the file by `title`.
#[pyfunction]
pub fn read_file(
    py: Python<'_>,
    path: PathBuf,
    title: PathBuf,
    framework: Option<&str>,
    dt: Option<f64>,
    settings: Vec<(String, Option<String>, Bound<'_, PyAny>)>,
) -> PyResult<Model> {
    let framework = framework.map(str::parse).transpose().map_err(|why| {
        InputError::new_err(format!("{why}; the choices are {}", Framework::all().join(", ")))
    })?;
    let mut options = ImportOptions { framework, dt, ..ImportOptions::default() };
    for (keyword, node, value) in settings {
        let setting = setting(&keyword, &value).map_err(|error| {
            InputError::new_err(format!("{keyword} cannot be {value:?}: {}", error.value(py)))
        })?;
        options.settings.push(NodeSetting { node, setting });
    }
    let model = in_library(py, |_| mlir_snn::Model::load(&path, &options))?;
    let model = model.map_err(|error| match error {
        mlir_snn::Error::File { problems, .. } => mlir_snn::Error::File { path: title, problems },
        other => other,
    });
    Model::new(py, model.map_err(to_python)?)
}

fn setting(keyword: &str, value: &Bound<'_, PyAny>) -> PyResult<Setting> {
    Ok(match keyword {
        "reset" => Setting::Reset(value.extract::<&str>()?.parse().map_err(Error::new_err)?),
        "no_reset_delay" => Setting::NoResetDelay,
        "v_min" => Setting::VMin(value.extract()?),
        "v_reset" => Setting::VReset(value.extract()?),
        "max_spikes" => Setting::MaxSpikes(value.extract()?),
        "norm_input" => Setting::NormInput(value.extract()?),
        _ => return Err(Error::new_err("there is no such setting")),
    })
}

/// Reads what a model was pickled as.
#[pyfunction]
pub fn read_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Model> {
    let model = in_library(py, |_| mlir_snn::Model::from_bytes(bytes, "the pickle"))?;
    Model::new(py, model.map_err(to_python)?)
}
