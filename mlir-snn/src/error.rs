//! What can go wrong, worded for the person who must mend it.

use mlir_bridge::{Diagnostic, OpError};
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

/// A message lists no more nodes than this.
const MOST_LISTED: usize = 40;

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a network could not be loaded, compiled or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read, written or used.
    #[error("{}", itertools::join(problems.iter().map(|problem| format!("{}: {problem}", path.display())), "\n"))]
    File {
        /// The file.
        path: PathBuf,
        /// All that is wrong with it.
        problems: Vec<Problem>,
    },
    /// The IR does not parse, verify or compile. Each diagnostic has its place, if the IR has one.
    #[error(transparent)]
    Mlir(#[from] mlir_bridge::Error),
    /// A name is none of the network's inputs.
    #[error("the network has no input '{name}'; it has {}", quoted(known))]
    UnknownInput {
        /// The name that was given.
        name: String,
        /// The inputs' names.
        known: Vec<String>,
    },
    /// A probe names no node.
    #[error("there is no node '{name}' to record; the network has {}", quoted(&known[..known.len().min(MOST_LISTED)]))]
    UnknownNode {
        /// The name that was given.
        name: String,
        /// The names of the nodes and the ports.
        known: Vec<String>,
    },
    /// A probe asks a node for a state that it does not have.
    #[error("node '{node}' has no {state} to record")]
    UnknownState {
        /// The node.
        node: String,
        /// `voltage` or `current`.
        state: &'static str,
    },
    /// The IR is to be printed after a stage that the compiler does not have.
    #[error("there is no stage '{name}'; give 'all', or one of {}", known.join(", "))]
    UnknownStage {
        /// The name that was given.
        name: String,
        /// The stages' names.
        known: Vec<String>,
    },
    /// A call has too many or too few buffers.
    #[error("the network has {expected} {side}s, but was given {given}")]
    PortCount {
        /// Which buffers.
        side: Side,
        /// The network's ports on that side.
        expected: usize,
        /// The call's buffers.
        given: usize,
    },
    /// A call has a buffer of the wrong length.
    #[error(
        "{side} '{name}' needs {} samples x {} steps x {} values, but was given {given} values",
        expected[0], expected[1], expected[2]
    )]
    PortSize {
        /// The port's side.
        side: Side,
        /// The port's name.
        name: String,
        /// The samples, the steps and the values of a frame.
        expected: [usize; 3],
        /// The buffer's length.
        given: usize,
    },
    /// The network has no faithful form in fixed point, or none for these ranges of its inputs.
    #[error("{0}")]
    Unquantizable(Diagnostic),
    /// Rounding an input to fixed point would wipe out its data.
    #[error("{0}")]
    TooCoarse(Coarseness),
    /// A value in fixed point reached its limit, and that changed an output.
    #[error(
        "{site} in step {since} of sample {sample}, and that changes the output in step {step}; \
         fixed point cannot hold this run, so run it in float, or with shorter samples or smaller inputs"
    )]
    Saturation {
        /// What saturated, in words.
        site: String,
        /// The sample.
        sample: usize,
        /// The step in which it saturated.
        since: usize,
        /// The step in which the output changed.
        step: usize,
    },
    /// A network that was quantized without the ranges of its inputs cannot be embedded.
    #[error(
        "fixed point needs to know what the inputs will be: give -q with --whole-inputs \
         for spikes or counts up to 127, or else with --input-range MAX or --calibrate INPUT"
    )]
    NoInputRange,
    /// The target cannot address the network's state.
    #[error("the state needs {bytes} bytes; the limit for this target is {limit}")]
    StateTooLarge {
        /// The size of the state.
        bytes: usize,
        /// The size that it must stay below.
        limit: u64,
    },
    /// The options or arguments are wrong in some other way, such as two that exclude each other.
    #[error("{0}")]
    Request(String),
    /// A value in the network became infinite or NaN, so its results mean nothing.
    #[error("{0}")]
    Overflow(Overflow),
}

/// The inputs or the outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// What a network takes.
    Input,
    /// What it gives.
    Output,
}

impl Display for Side {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Input => "input",
            Self::Output => "output",
        })
    }
}

fn quoted(names: &[String]) -> String {
    itertools::join(names.iter().map(|name| format!("'{name}'")), ", ")
}

/// Where a network first overflowed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overflow {
    /// The sample.
    pub sample: usize,
    /// The step within it.
    pub step: usize,
    /// The node, once [`crate::Model::overflowing_node`] has found it.
    pub node: Option<String>,
}

impl Display for Overflow {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { sample, step, node } = self;
        let place = node.as_ref().map_or("the network".into(), |node| format!("node '{node}'"));
        write!(
            formatter,
            "{place} overflows at step {step} of sample {sample}: a value becomes infinite or NaN; check the scale of the input and the weights, and that the time step suits the time constants"
        )
    }
}

/// How an input's steps in fixed point compare with its data.
#[derive(Clone, Debug, PartialEq)]
pub struct Coarseness {
    /// The input's name.
    pub input: String,
    /// The distance between the values that it can take.
    pub step: f64,
    /// The data's largest magnitude, outliers aside.
    pub usual: f32,
    /// The number of outliers.
    pub outliers: u64,
    /// The data's largest magnitude.
    pub largest: f32,
    /// A range that would suit the data, outliers aside.
    pub range: f64,
}

impl Display for Coarseness {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { input, step, usual, outliers, largest, range } = self;
        write!(
            formatter,
            "in fixed point, input '{input}' has steps of {step}, which is too coarse"
        )?;
        if *outliers == 0 {
            return write!(
                formatter,
                " for data that reaches only {usual}; quantize it with --input-range {range}, \
                 or --calibrate on data like this"
            );
        }
        let plural = if *outliers == 1 { "" } else { "s" };
        write!(
            formatter,
            ": the data is at most {usual} but for {outliers} outlier{plural} of up to \
             {largest}; remove or clip the outlier{plural}, and quantize it with --calibrate on the \
             rest or with --input-range {range}"
        )
    }
}

/// One thing that is wrong with a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The node that it concerns, if it concerns one.
    pub node: Option<String>,
    /// The cause. After a node, it reads on from the node's name.
    pub message: String,
}

impl Error {
    /// An error with one cause.
    pub fn file(path: &Path, message: impl Display) -> Self {
        Self::File { path: path.into(), problems: vec![Problem::general(message)] }
    }

    pub(crate) fn unquantizable(refusal: OpError) -> Self {
        Self::Unquantizable(Diagnostic::from(&refusal))
    }
}

impl From<OpError<'_>> for Error {
    fn from(error: OpError) -> Self {
        Self::Mlir(error.into())
    }
}

impl From<mlir_bridge::WriteError> for Error {
    fn from(error: mlir_bridge::WriteError) -> Self {
        Self::file(&error.path, error.cause)
    }
}

impl Problem {
    pub(crate) fn general(message: impl Display) -> Self {
        Self { node: None, message: message.to_string() }
    }

    pub(crate) fn at(node: &str, message: impl Display) -> Self {
        Self { node: Some(node.into()), message: message.to_string() }
    }
}

impl Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.node {
            Some(node) => write!(formatter, "node '{node}' {}", self.message),
            None => formatter.write_str(&self.message),
        }
    }
}

/// Names the file that an error came from.
pub(crate) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error::file(path, error))
    }
}
