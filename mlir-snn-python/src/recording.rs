//! Programs that give values from inside a model, and pictures of those values.

use crate::arrays::{Input, Strided};
use crate::compiled::Lazy;
use crate::errors::InputError;
use crate::port::Port;
use mlir_snn::data::{Block, Extent, Plot};
use mlir_snn::{CompileOptions, Probe, Tuning};
use pyo3::prelude::*;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

/// The programs that a model keeps. Each has its own copy of the weights.
const PROGRAMS_KEPT: usize = 4;

/// The programs for the sets of names that were last recorded, the latest first.
#[derive(Default)]
pub struct Recorders(Mutex<VecDeque<Arc<Lazy>>>);

impl Recorders {
    pub fn get(&self, _holds_gil: Python<'_>, names: &[String], tuning: Tuning) -> Arc<Lazy> {
        let record: Vec<_> = names.iter().map(|name| Probe::from(&**name)).collect();
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same =
            |lazy: &Arc<Lazy>| lazy.options().record == record && lazy.options().tuning == tuning;
        let found = kept.iter().position(is_same).and_then(|index| kept.remove(index));
        let options = CompileOptions { record, tuning, ..CompileOptions::default() };
        let lazy = found.unwrap_or_else(|| Lazy::new(options).into());
        kept.push_front(lazy.clone());
        kept.truncate(PROGRAMS_KEPT);
        lazy
    }
}

/// An SVG with a panel for each port, from its values in one sample.
#[pyfunction]
pub fn draw(
    py: Python<'_>,
    panels: Vec<(Bound<'_, Port>, Bound<'_, PyAny>)>,
    sample: usize,
    steps: usize,
) -> PyResult<String> {
    let (mut ports, mut outputs) = (Vec::new(), Vec::new());
    for (port, values) in panels {
        let port = port.get().0.clone();
        let all = Strided::new(Input::new(&values)?, None);
        let values = all.read(&Block { samples: 0..1, steps: 0..1 }, &mut Vec::new()).to_vec();
        if values.len() != port.size() * if port.is_once { 1 } else { steps } {
            return Err(InputError::new_err(format!("'{}' no longer has its shape", port.name)));
        }
        ports.push(port);
        outputs.push(values);
    }
    Ok(py.detach(|| {
        let extent = Extent { samples: 1, steps, has_sample_axis: true, time_major: false };
        let mut plot = Plot::new(&ports, extent);
        plot.add(&extent.whole(), &outputs);
        plot.to_svg(&format!("sample {sample}"))
    }))
}
