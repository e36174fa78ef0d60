//! Errors with their locations still attached.

use crate::diagnostics::guard;
use crate::ir::context_of;
use crate::{Editor, OpError};
use melior::Context;
use melior::diagnostic::DiagnosticSeverity;
use melior::ir::operation::OperationLike;
use melior::ir::{Location, Module};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;

/// An error that MLIR reported.
#[derive(Debug)]
pub struct Report<'c> {
    /// What it is about.
    pub location: Location<'c>,
    /// What is wrong.
    pub message: String,
}

/// Runs `work`. If it gives nothing or MLIR reports an error, returns the errors.
pub fn reports<'c, T>(
    context: &'c Context,
    work: impl FnOnce() -> Option<T>,
) -> Result<T, Vec<Report<'c>>> {
    let found = Mutex::new(Vec::new());
    let handler = context.attach_diagnostic_handler(|diagnostic| {
        if let (DiagnosticSeverity::Error, Ok(mut found)) = (diagnostic.severity(), found.lock()) {
            // SAFETY: the context owns the location.
            let location = unsafe { Location::from_raw(diagnostic.location().to_raw()) };
            found.push(Report { location, message: diagnostic.to_string() });
        }
        true
    });
    let result = catch_unwind(AssertUnwindSafe(work));
    // The handler borrows `found`, so it must go even if `work` panicked.
    context.detach_diagnostic_handler(handler);
    let result = result.unwrap_or_else(|panic| resume_unwind(panic));
    let found = found.into_inner().unwrap_or_default();
    result.filter(|_| found.is_empty()).ok_or(found)
}

/// As [`edit`](crate::edit), with the error as a report.
pub fn edit<'c, T>(
    module: &mut Module<'c>,
    work: impl for<'a> FnOnce(&Editor<'c, 'a>) -> Result<T, OpError<'c>>,
) -> Result<T, Vec<Report<'c>>> {
    let location = module.as_operation().location();
    let outcome = crate::edit(module, work);
    reports(context_of(location), || guard(location, || outcome))
}
