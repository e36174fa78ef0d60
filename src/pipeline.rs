//! Named sequences of passes.

use crate::diagnostics::panic_message;
use crate::pass::split_options;
use crate::{registry, shim};
use melior::StringRef;
use mlir_sys::{MlirStringCallback, MlirStringRef};
use std::ffi::c_void;
use std::panic::catch_unwind;

/// One name for several passes. It works wherever a pass's name does, and each of its passes still
/// shows in `--mlir-print-ir-after-all`.
pub struct Pipeline {
    /// Its name in another pipeline, and its flag.
    pub argument: &'static str,
    /// One line for `--help`.
    pub description: &'static str,
    /// The names of its options. Any other is an error.
    pub options: &'static [&'static str],
    /// Gives its passes, such as `canonicalize,cse`, from the text of its options.
    pub passes: fn(&str) -> String,
}

impl Pipeline {
    /// Makes it known to other pipelines and to [`opt_main`](crate::opt_main).
    pub fn register(&'static self) {
        let pipeline = shim::MlirBridgePipeline {
            argument: StringRef::new(self.argument).to_raw(),
            description: StringRef::new(self.description).to_raw(),
            data: std::ptr::from_ref(self).cast(),
            expand: Some(expand),
        };
        // SAFETY: the strings and the data are static, and the callback expects a `Pipeline`.
        registry::add_once(self, || unsafe { shim::mlirBridgeRegisterPipeline(pipeline) });
    }
}

unsafe extern "C" fn expand(
    data: *const c_void,
    options: MlirStringRef,
    callback: MlirStringCallback,
    text: *mut c_void,
) -> bool {
    // SAFETY: `register` set the data, and the parser lends the options to this call.
    let (pipeline, options) = unsafe { (&*data.cast::<Pipeline>(), shim::bytes(options)) };
    let options = String::from_utf8_lossy(options);
    let outcome = split_options(pipeline.argument, pipeline.options, &options).and_then(|_| {
        catch_unwind(|| (pipeline.passes)(&options)).map_err(|panic| panic_message(&*panic))
    });
    let (Ok(answer) | Err(answer)) = &outcome;
    // SAFETY: the callback is given its own data, and copies the answer.
    callback.inspect(|callback| unsafe { callback(StringRef::new(answer).to_raw(), text) });
    outcome.is_ok()
}
