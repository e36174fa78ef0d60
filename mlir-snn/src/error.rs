//! What can go wrong, worded for the person who must mend it.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a network could not be loaded, compiled or run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file cannot be read, written or used.
    #[error("{}", itertools::join(problems.iter().map(|problem| format!("{}: {problem}", path.display())), "\n"))]
    File {
        /// The file.
        path: PathBuf,
        /// All that is wrong with it.
        problems: Vec<Problem>,
    },
    /// The IR does not parse, verify or compile.
    #[error(transparent)]
    Mlir(#[from] mlir_bridge::Error),
    /// The options or arguments do not fit the network.
    #[error("{0}")]
    Request(String),
    /// A value in the network became infinite or NaN, so its results mean nothing.
    #[error("{0}")]
    Overflow(Overflow),
}

/// Where a network first overflowed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overflow {
    /// The sample.
    pub sample: usize,
    /// The step within it.
    pub step: usize,
    /// The node, once [`crate::data::overflowing_node`] has found it.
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
}

impl From<mlir_bridge::OpError<'_>> for Error {
    fn from(error: mlir_bridge::OpError) -> Self {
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
