//! Errors with their locations still attached.

use melior::Context;
use melior::diagnostic::DiagnosticSeverity;
use melior::ir::Location;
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

/// Runs `work`. If it gives nothing, returns the errors that were reported meanwhile.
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
    result.ok_or_else(|| found.into_inner().unwrap_or_default())
}
