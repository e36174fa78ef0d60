//! Checks the arguments of a call against the network's inputs.

use crate::arrays::{Input, Library, PerAxis, Strided};
use crate::errors::{Error, InputError};
use itertools::Itertools;
use mlir_snn::Port;
use mlir_snn::call::{Axes, Layout};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use smallvec::SmallVec;
use std::fmt::{self, Display};

/// One for each input or output. Nearly all networks have so few that this needs no allocation.
pub type PerPort<T> = SmallVec<[T; 2]>;

/// What a model takes.
#[derive(Clone)]
pub struct Signature {
    pub ports: Vec<Port>,
    /// The only number of steps that it can run.
    pub steps: Option<usize>,
    least_steps: usize,
    /// The axes that the original function had. Without them it takes `[samples, steps, ...]`.
    axes: Option<Axes>,
}

/// The inputs of one call.
pub struct Batch {
    pub inputs: PerPort<Strided>,
    pub samples: usize,
    pub steps: usize,
    pub library: Library,
}

/// `[samples, steps, ...]`, or `[samples, ...]` for a port that is given or taken once.
pub fn plain_axes(port: &Port) -> Axes {
    Axes { batch_axis: 0, time_axis: (!port.is_once).then_some(1) }
}

/// Refuses axes that no array of this port has. They come from a file, which may have been edited.
pub fn check_axes(axes: Axes, port: &Port) -> PyResult<Axes> {
    let rank = port.shape.len() + 1 + usize::from(!port.is_once);
    let has_time = |axis: usize| axis < rank && axis != axes.batch_axis && !port.is_once;
    if axes.batch_axis < rank && axes.time_axis.map_or(port.is_once, has_time) {
        Ok(axes)
    } else {
        Err(Error::new_err(format!("the axes in snn.call do not fit '{}'", port.name)))
    }
}

impl Signature {
    pub fn new(ports: Vec<Port>, steps: Option<usize>, layout: Option<&Layout>) -> PyResult<Self> {
        if steps.is_none() && ports.iter().all(|port| port.is_once) {
            return Err(Error::new_err("no input has steps, and snn.steps does not give them"));
        }
        let axes = match (layout, &ports[..]) {
            (None, _) => None,
            (Some(layout), [port]) => Some(check_axes(layout.input, port)?),
            (Some(_), _) => return Err(Error::new_err("snn.call is for networks with one input")),
        };
        let least_steps = layout.and_then(|layout| layout.least_steps).unwrap_or(1);
        Ok(Self { ports, steps, least_steps, axes })
    }

    /// Takes an array for each input, with samples and steps.
    pub fn batch(&self, argument: &Bound<'_, PyAny>) -> PyResult<Batch> {
        let mut batch =
            Batch { inputs: PerPort::new(), samples: 0, steps: 0, library: Library::NumPy };
        let (mut samples, mut steps) = (None, None);
        for port in &self.ports {
            let input = self.input(argument, port)?;
            let axes = self.axes_of(port);
            let wanted = [samples, self.steps.or(steps)];
            let Some((has_samples, has_steps)) = self.extent(&input.shape, port, axes, wanted)
            else {
                return Err(self.misshapen_batch(&input.shape, port, axes, wanted));
            };
            (samples, steps) = (Some(has_samples), has_steps.or(steps));
            if input.library == Library::Torch {
                batch.library = Library::Torch;
            }
            batch.inputs.push(Strided::new(input, Some(axes)));
        }
        batch.samples = samples.unwrap_or(0);
        batch.steps = steps.or(self.steps).unwrap_or(0);
        if batch.steps == 0 {
            return Err(InputError::new_err("the input has no steps"));
        }
        if batch.steps < self.least_steps {
            return Err(InputError::new_err(format!(
                "the input has {} steps, but the model's results need at least {}",
                batch.steps, self.least_steps
            )));
        }
        Ok(batch)
    }

    /// Takes one frame of one of the inputs.
    pub fn frame(&self, argument: &Bound<'_, PyAny>, port: &Port) -> PyResult<Input> {
        let input = self.input(argument, port)?;
        if is_alike(&input.shape, port) {
            return Ok(input);
        }
        Err(InputError::new_err(format!(
            "{} is shaped {:?}, but a step takes one frame of {:?}, with no axis for samples or steps",
            self.title(port),
            input.shape,
            port.shape
        )))
    }

    /// The argument itself, or else its entry for this port.
    fn input(&self, argument: &Bound<'_, PyAny>, port: &Port) -> PyResult<Input> {
        let entries = argument.cast::<PyDict>().ok();
        if entries.is_none() && self.ports.len() == 1 {
            return Input::new(argument);
        }
        let entries = entries.filter(|entries| entries.len() == self.ports.len());
        match entries.map(|entries| entries.get_item(&port.name)).transpose()?.flatten() {
            Some(entry) => Input::new(&entry),
            None => Err(PyTypeError::new_err(format!(
                "give a dict with an array for each of the model's inputs: {}",
                self.ports.iter().map(|port| format!("'{}'", port.name)).join(", ")
            ))),
        }
    }

    /// The samples and steps of an array of this shape, unless it does not fit.
    fn extent(
        &self,
        shape: &[usize],
        port: &Port,
        axes: Axes,
        [wanted_samples, wanted_steps]: [Option<usize>; 2],
    ) -> Option<(usize, Option<usize>)> {
        let samples = *shape.get(axes.batch_axis)?;
        let steps = match axes.time_axis {
            Some(axis) => Some(*shape.get(axis)?),
            None => None,
        };
        let is_leading = |axis| axis == axes.batch_axis || Some(axis) == axes.time_axis;
        let frame: PerAxis<_> =
            (0..shape.len()).filter(|&axis| !is_leading(axis)).map(|axis| shape[axis]).collect();
        // `[steps, 1]` must not be taken for many samples of one step.
        let is_lenient = self.axes.is_none() && !frame.is_empty();
        let fits = frame[..] == port.shape || (is_lenient && is_alike(&frame, port));
        let agrees = wanted_samples.is_none_or(|wanted| wanted == samples)
            && wanted_steps.zip(steps).is_none_or(|(wanted, steps)| wanted == steps);
        (fits && agrees).then_some((samples, steps))
    }

    #[cold]
    fn misshapen_batch(
        &self,
        shape: &[usize],
        port: &Port,
        axes: Axes,
        [samples, steps]: [Option<usize>; 2],
    ) -> PyErr {
        let has_other_length = self.extent(shape, port, axes, [samples, None]).is_some();
        let cause = if has_other_length && self.steps.is_some() {
            "; the function that it was taken from works only at that length"
        } else {
            ""
        };
        InputError::new_err(format!(
            "{} is shaped {shape:?}, but the model takes {}{cause}",
            self.title(port),
            axis_names(port, axes, [samples, steps])
        ))
    }

    fn axes_of(&self, port: &Port) -> Axes {
        self.axes.unwrap_or_else(|| plain_axes(port))
    }

    fn title(&self, port: &Port) -> String {
        if self.ports.len() == 1 { "the input".into() } else { format!("input '{}'", port.name) }
    }
}

/// What a call takes, such as `[samples, steps, 64]`.
impl Display for Signature {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let each = self.ports.iter().map(|port| {
            let names = axis_names(port, self.axes_of(port), [None, self.steps]);
            if self.ports.len() == 1 { names } else { format!("'{}': {names}", port.name) }
        });
        write!(formatter, "{}", each.format(", "))?;
        match self.steps.filter(|_| self.ports.iter().all(|port| port.is_once)) {
            Some(steps) => write!(formatter, ", shown for {steps} steps"),
            None => Ok(()),
        }
    }
}

/// Such as `[25 steps, samples, 64]`, with the numbers of samples and steps where they are known.
fn axis_names(port: &Port, axes: Axes, [samples, steps]: [Option<usize>; 2]) -> String {
    let mut names = port.shape.iter().map(usize::to_string).collect_vec();
    let leading = [(Some(axes.batch_axis), "samples", samples), (axes.time_axis, "steps", steps)];
    for (axis, name, size) in leading.into_iter().sorted() {
        if let Some(axis) = axis {
            names.insert(axis, size.map_or(name.into(), |size| format!("{size} {name}")));
        }
    }
    format!("[{}]", names.join(", "))
}

/// Whether this is the port's shape or that shape flattened, axes of size 1 aside.
///
/// Exporters to NIR add and drop such axes freely.
fn is_alike(frame: &[usize], port: &Port) -> bool {
    let is_long = |&&size: &&usize| size != 1;
    let long = || frame.iter().filter(is_long);
    long().eq(port.shape.iter().filter(is_long)) || long().eq([&port.size()])
}
