//! Passes written in Rust, and pipelines of passes.

use crate::diagnostics::{capture, guard};
use crate::ir::context_of;
use crate::{Editor, Error, OpError, shim};
use melior::StringRef;
use melior::dialect::DialectHandle;
use melior::ir::operation::OperationLike;
use melior::ir::{Location, Module, OperationRef};
use melior::pass::{PassManager, transform};
use mlir_sys::{MlirDialectRegistry, MlirOperation, MlirStringRef};
use std::ffi::c_void;
use std::fmt::Display;
use std::str::FromStr;
use std::sync::{Mutex, Once, PoisonError};

/// A pass on modules.
pub struct Pass {
    /// Its name in a pipeline, and its flag.
    pub argument: &'static str,
    /// One line for `--help`.
    pub description: &'static str,
    /// The names of its options. Any other is an error.
    pub options: &'static [&'static str],
    /// The dialects whose ops it creates.
    pub dialects: &'static [fn() -> DialectHandle],
    /// Its body.
    pub run: PassBody,
}

/// What a pass does.
pub type PassBody = for<'c, 'a> fn(&Editor<'c, 'a>, &PassOptions<'c>) -> Result<(), OpError<'c>>;

/// The `name=value` pairs that a pass was given.
pub struct PassOptions<'c> {
    pairs: Vec<(String, String)>,
    location: Location<'c>,
}

impl<'c> PassOptions<'c> {
    /// An option's value, if it was given. A name without a value reads as `true`.
    pub fn get<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, OpError<'c>> {
        let given = self.pairs.iter().rfind(|(found, _)| found == name);
        let parse = |(_, value): &(_, String)| {
            value.parse().map_err(|error| {
                OpError::at(self.location, format!("option {name}={value}: {error}"))
            })
        };
        given.map(parse).transpose()
    }

    fn parse(pass: &Pass, text: &str, location: Location<'c>) -> Result<Self, OpError<'c>> {
        let pair = |word: &str| {
            let (name, value) = word.split_once('=').unwrap_or((word, "true"));
            if pass.options.contains(&name) {
                return Ok((name.into(), value.into()));
            }
            let Pass { argument, options, .. } = pass;
            Err(OpError::at(
                location,
                format!("{argument} has no option '{name}'; it takes {options:?}"),
            ))
        };
        Ok(Self { pairs: text.split_whitespace().map(pair).collect::<Result<_, _>>()?, location })
    }
}

impl Pass {
    /// Makes the pass known to pipelines and to [`opt_main`](crate::opt_main). Call it before other
    /// threads parse any.
    pub fn register(&'static self) {
        // MLIR's table has no lock, so each pass writes to it once, however often this is called.
        static REGISTERED: Mutex<Vec<usize>> = Mutex::new(Vec::new());
        let (mut registered, address) = (
            REGISTERED.lock().unwrap_or_else(PoisonError::into_inner),
            std::ptr::from_ref(self) as usize,
        );
        if registered.contains(&address) {
            return;
        }
        registered.push(address);
        let pass = shim::MlirBridgePass {
            argument: StringRef::new(self.argument).to_raw(),
            description: StringRef::new(self.description).to_raw(),
            data: std::ptr::from_ref(self).cast(),
            insertDialects: Some(insert_dialects),
            run: Some(run),
        };
        // SAFETY: the strings and the data are static, and the callbacks expect a `Pass` as data.
        unsafe { shim::mlirBridgeRegisterPass(pass) }
    }
}

unsafe extern "C" fn insert_dialects(data: *const c_void, registry: MlirDialectRegistry) {
    // SAFETY: `register` set the data.
    for handle in unsafe { &*data.cast::<Pass>() }.dialects {
        // SAFETY: the pass manager lends the registry for this call.
        unsafe { mlir_sys::mlirDialectHandleInsertDialect(handle().to_raw(), registry) }
    }
}

unsafe extern "C" fn run(
    data: *const c_void,
    module: MlirOperation,
    options: MlirStringRef,
) -> bool {
    // SAFETY: `register` set the data, and the pass manager lends the rest to this call alone.
    let (pass, module, options) =
        unsafe { (&*data.cast::<Pass>(), OperationRef::from_raw(module), shim::bytes(options)) };
    guard(module.location(), || {
        let options =
            PassOptions::parse(pass, &String::from_utf8_lossy(options), module.location())?;
        Editor::run(module, |editor| (pass.run)(editor, &options))
    })
    .is_some()
}

/// Verifies the module and runs registered passes on it, such as `"canonicalize,cse"`.
///
/// `canonicalize`, `cse` and `symbol-dce` are always registered. It does not verify between passes.
pub fn run_passes(module: &mut Module, passes: &str) -> Result<(), Error> {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        transform::register_canonicalizer();
        transform::register_cse();
        transform::register_symbol_dce();
    });
    let context = context_of(module.as_operation().location());
    let manager = PassManager::new(context);
    manager.enable_verifier(false);
    melior::utility::parse_pass_pipeline(
        manager.as_operation_pass_manager(),
        &format!("builtin.module({passes})"),
    )
    .map_err(|error| Error::Diagnostics(error.to_string()))?;
    crate::verify(module)?;
    capture(context, || manager.run(module).ok())
}
