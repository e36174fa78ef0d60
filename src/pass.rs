//! Passes written in Rust, and running passes by name.

use crate::diagnostics::{capture, guard};
use crate::ir::context_of;
use crate::{Editor, Error, OpError, registry, shim};
use melior::StringRef;
use melior::dialect::DialectHandle;
use melior::ir::operation::OperationLike;
use melior::ir::{Location, Module, OperationRef};
use melior::pass::{PassManager, transform};
use melior::utility::parse_pass_pipeline;
use mlir_sys::{MlirDialectRegistry, MlirOperation, MlirStringRef};
use std::ffi::c_void;
use std::fmt::Display;
use std::str::FromStr;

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
}

/// Splits the options of the pass or pipeline `argument` into names and values.
pub(crate) fn split_options(
    argument: &str,
    known: &[&str],
    text: &str,
) -> Result<Vec<(String, String)>, String> {
    let pair = |word: &str| {
        let (name, value) = word.split_once('=').unwrap_or((word, "true"));
        match known.contains(&name) {
            true => Ok((name.into(), value.into())),
            false => Err(format!("{argument} has no option '{name}'; it takes {known:?}")),
        }
    };
    text.split_whitespace().map(pair).collect()
}

impl Pass {
    /// Makes the pass known to pipelines and to [`opt_main`](crate::opt_main).
    pub fn register(&'static self) {
        let pass = shim::MlirBridgePass {
            argument: StringRef::new(self.argument).to_raw(),
            description: StringRef::new(self.description).to_raw(),
            data: std::ptr::from_ref(self).cast(),
            insertDialects: Some(insert_dialects),
            run: Some(run),
        };
        // SAFETY: the strings and the data are static, and the callbacks expect a `Pass` as data.
        registry::add_once(self, || unsafe { shim::mlirBridgeRegisterPass(pass) });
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
        let location = module.location();
        let pairs = split_options(pass.argument, pass.options, &String::from_utf8_lossy(options))
            .map_err(|why| OpError::at(location, why))?;
        let options = PassOptions { pairs, location };
        Editor::run(module, |editor| (pass.run)(editor, &options))
    })
    .is_some()
}

/// Verifies the module and runs registered passes on it, such as `"canonicalize,cse"`.
///
/// `canonicalize`, `cse` and `symbol-dce` are always registered. It does not verify between passes.
pub fn run_passes(module: &mut Module, passes: &str) -> Result<(), Error> {
    static EVERYDAY: [fn(); 3] = [
        transform::register_canonicalizer,
        transform::register_cse,
        transform::register_symbol_dce,
    ];
    registry::add_once(&EVERYDAY, || EVERYDAY.iter().for_each(|register| register()));
    let context = context_of(module.as_operation().location());
    let manager = PassManager::new(context);
    manager.enable_verifier(false);
    let text = format!("builtin.module({passes})");
    registry::read(|| parse_pass_pipeline(manager.as_operation_pass_manager(), &text))
        .map_err(Error::unplaced)?;
    crate::verify(module)?;
    capture(context, || manager.run(module).ok())
}
