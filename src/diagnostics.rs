//! Errors, and their way between MLIR's diagnostics and Rust.

use crate::ods::attribute;
use crate::source::{Report, reports};
use melior::Context;
use melior::ir::operation::OperationLike;
use melior::ir::{Location, OperationRef};
use std::ffi::CString;
use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Why building, parsing, transforming or compiling IR failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An op, type or attribute was built in a context that has not loaded its dialect.
    #[error("cannot build `{0}`: its dialect is not loaded")]
    DialectNotLoaded(&'static str),
    /// A builder was given an attribute or operand that the op cannot hold.
    #[error("cannot build `{op}`: its `{part}` is of the wrong kind")]
    WrongKind {
        /// The op's full name.
        op: &'static str,
        /// The part's name in ODS.
        part: &'static str,
    },
    /// An op, type or attribute is not what it was cast to.
    #[error("expected {expected}, but found {found}")]
    WrongCast {
        /// What it was cast to.
        expected: String,
        /// What it is.
        found: String,
    },
    /// MLIR refused to infer an op's result types.
    #[error("cannot build `{0}`: its result types do not follow from these operands")]
    ResultTypes(&'static str),
    /// The errors that MLIR or a transformation reported. They print a line each.
    #[error("{}", .0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))]
    Diagnostics(Vec<Diagnostic>),
    /// LLVM does not know the target, or cannot make code for it.
    #[error("{0}")]
    Codegen(String),
}

/// One error and its place. Unlike an [`OpError`], it outlives the context.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Where in a file it is, if that is known.
    pub position: Option<Position>,
    /// What is wrong.
    pub message: String,
}

impl Error {
    /// One diagnostic that has no place.
    pub(crate) fn unplaced(message: impl Display) -> Self {
        Self::Diagnostics(vec![Diagnostic { position: None, message: message.to_string() }])
    }
}

impl Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.position {
            Some(position) => write!(formatter, "{position}: {}", self.message),
            None => formatter.write_str(&self.message),
        }
    }
}

/// A complaint about one op.
#[derive(Debug)]
pub struct OpError<'c> {
    location: Location<'c>,
    message: String,
}

impl<'c> OpError<'c> {
    /// The message is worded to follow "'name' op", as upstream's are.
    pub fn new(op: OperationRef<'c, '_>, message: impl Display) -> Self {
        let name = op.name();
        let name = name.as_string_ref().as_str().unwrap_or_default();
        let symbol = attribute::<str>(op, "sym_name").map(|symbol| format!("@{symbol} "));
        Self::at(op.location(), format!("'{name}' op {}{message}", symbol.unwrap_or_default()))
    }

    /// A complaint that is a sentence of its own.
    pub fn at(location: Location<'c>, message: impl Display) -> Self {
        Self { location, message: message.to_string() }
    }
}

/// Why a verifier refuses an op. Make one with `into`.
#[derive(Debug)]
pub enum Complaint<'c> {
    /// About the op itself, worded to follow "'name' op".
    Message(String),
    /// About another op, such as one within it.
    Elsewhere(OpError<'c>),
}

impl<'c> Complaint<'c> {
    pub(crate) fn about(self, op: OperationRef<'c, '_>) -> OpError<'c> {
        match self {
            Self::Message(message) => OpError::new(op, message),
            Self::Elsewhere(error) => error,
        }
    }
}

impl From<String> for Complaint<'_> {
    fn from(message: String) -> Self {
        Self::Message(message)
    }
}

impl From<&str> for Complaint<'_> {
    fn from(message: &str) -> Self {
        Self::Message(message.into())
    }
}

impl<'c> From<OpError<'c>> for Complaint<'c> {
    fn from(error: OpError<'c>) -> Self {
        Self::Elsewhere(error)
    }
}

impl std::error::Error for OpError<'_> {}

impl Display for OpError<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Diagnostic::from(self).fmt(formatter)
    }
}

impl From<&OpError<'_>> for Diagnostic {
    fn from(error: &OpError) -> Self {
        Self { position: Position::of(error.location), message: error.message.clone() }
    }
}

impl From<OpError<'_>> for Error {
    fn from(error: OpError) -> Self {
        Self::Diagnostics(vec![Diagnostic::from(&error)])
    }
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    /// The file's name.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1.
    pub column: u32,
}

impl Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Position {
    /// The first place in a file that the location holds.
    pub fn of(location: Location) -> Option<Self> {
        use mlir_sys::*;
        // SAFETY: the shim gives null or a location of the kind that these getters need.
        unsafe {
            let found = crate::shim::mlirBridgeFindFileLocation(location.to_raw());
            (!found.ptr.is_null()).then(|| Self {
                file: String::from_utf8_lossy(crate::shim::bytes(mlirIdentifierStr(
                    mlirLocationFileLineColRangeGetFilename(found),
                )))
                .into(),
                line: mlirLocationFileLineColRangeGetStartLine(found) as u32,
                column: mlirLocationFileLineColRangeGetStartColumn(found) as u32,
            })
        }
    }
}

/// Runs `work`. If it gives nothing or MLIR reports an error, the error holds the reports.
pub(crate) fn capture<T>(context: &Context, work: impl FnOnce() -> Option<T>) -> Result<T, Error> {
    let diagnostic =
        |Report { location, message }| Diagnostic { position: Position::of(location), message };
    reports(context, work)
        .map_err(|found| Error::Diagnostics(found.into_iter().map(diagnostic).collect()))
}

/// Runs the body of a callback from C++, which a panic must not reach, and reports its failure.
pub(crate) fn guard<'c, T>(
    location: Location<'c>,
    body: impl FnOnce() -> Result<T, OpError<'c>>,
) -> Option<T> {
    let outcome = catch_unwind(AssertUnwindSafe(body));
    let outcome =
        outcome.unwrap_or_else(|panic| Err(OpError::at(location, panic_message(&*panic))));
    let report = |OpError { location, message }: OpError| {
        let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
        // SAFETY: the location is valid, and MLIR copies the message.
        unsafe { mlir_sys::mlirEmitError(location.to_raw(), message.as_ptr()) };
    };
    outcome.map_err(report).ok()
}

pub(crate) fn panic_message(panic: &dyn std::any::Any) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
    format!("internal error: {text}")
}
