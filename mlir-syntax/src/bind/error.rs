//! Errors at places in the source.

use crate::Position;
use std::fmt::{self, Display};

/// Why a text cannot be read, changed or printed. It displays as `file:line:column: error: …`.
#[derive(Debug)]
pub struct Error {
    /// The name that the document was given.
    pub file: String,
    /// One or more complaints.
    pub diagnostics: Vec<Diagnostic>,
}

/// One complaint.
#[derive(Debug)]
pub struct Diagnostic {
    /// Its place in the text that was parsed, if it has one.
    pub position: Option<Position>,
    /// What is wrong.
    pub message: String,
}

impl Error {
    /// Any more would bury the first, and each takes a pass over the text to place.
    pub(crate) const MOST_DIAGNOSTICS: usize = 20;

    pub(crate) fn new(file: &str, position: Option<Position>, message: impl Into<String>) -> Self {
        let diagnostics = vec![Diagnostic { position, message: message.into() }];
        Self { file: file.into(), diagnostics }
    }

    /// Turns positions in a [`Part`](crate::Part) into positions in its file.
    pub fn after_lines(mut self, lines: usize) -> Self {
        for position in self.diagnostics.iter_mut().flat_map(|found| &mut found.position) {
            position.line += lines;
        }
        self
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut separator = "";
        for Diagnostic { position, message } in &self.diagnostics {
            write!(formatter, "{separator}{}", self.file)?;
            if let Some(Position { line, column }) = position {
                write!(formatter, ":{line}:{column}")?;
            }
            write!(formatter, ": error: {message}")?;
            separator = "\n";
        }
        Ok(())
    }
}

impl std::error::Error for Error {}
