//! The `mlir-opt` driver.

use crate::{Destination, WriteError, shim};
use melior::dialect::{DialectHandle, DialectRegistry};
use mlir_sys::MlirStringRef;
use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitCode;

/// The `main` of an `mlir-opt` that knows all of upstream, these dialects, and every registered pass.
///
/// The file that `-o` names is replaced whole or not at all, and may not be the input.
pub fn opt_main(tool: &str, dialects: &[DialectHandle]) -> ExitCode {
    let registry = DialectRegistry::new();
    for dialect in dialects {
        dialect.insert_dialect(&registry);
    }
    match run(tool, &registry) {
        Ok(true) => return ExitCode::SUCCESS,
        Ok(false) => {}
        Err(error) => eprintln!("error: {error}"),
    }
    ExitCode::FAILURE
}

/// Whether it succeeded. If not, MLIR has said why.
fn run(tool: &str, registry: &DialectRegistry) -> Result<bool, WriteError> {
    let c_string = |bytes: Vec<u8>| CString::new(bytes).expect("arguments hold no NUL");
    // LLVM keeps pointers to the arguments until the process ends.
    let arguments =
        std::env::args_os().map(|argument| c_string(argument.into_encoded_bytes()).into_raw());
    let argv = arguments.chain([std::ptr::null_mut()]).collect::<Vec<_>>().leak();
    let (argc, argv) = (argv.len() as i32 - 1, argv.as_mut_ptr());
    let (tool, registry) = (c_string(tool.into()), registry.to_raw());
    // SAFETY: `argv` holds `argc` C strings and a null.
    let ((), paths) = shim::collect(|callback, data| unsafe {
        shim::mlirBridgeParseOptArguments(argc, argv, tool.as_ptr(), registry, callback, data)
    });
    let [source, output] = [0, 1].map(|index| Path::new(OsStr::from_bytes(&paths[index])));
    let input = MlirStringRef { data: paths[0].as_ptr().cast(), length: paths[0].len() };

    // Upstream would empty the file before it reads the input, and delete it on an error.
    let destination = Destination::new(Some(output), &[source])?;
    if destination.path().is_none() {
        // SAFETY: `argv` is as above, and `paths` outlives the call.
        return Ok(unsafe { shim::mlirBridgeOptToStandardOutput(argc, argv, input, registry) });
    }
    // SAFETY: `paths` outlives the call.
    let (succeeded, result) = shim::collect(|callback, data| unsafe {
        shim::mlirBridgeOptToCallback(input, registry, callback, data)
    });
    if succeeded {
        destination.write(|file| file.write_all(&result[0]))?;
    }
    Ok(succeeded)
}
