//! Lowering to the LLVM dialect, and from there to object files.

use crate::diagnostics::capture;
use crate::ir::context_of;
use crate::{Error, Target, ods, registry, shim, walk};
use melior::ir::Module;
use melior::ir::operation::OperationLike;
use melior::pass;
use mlir_sys::{MlirOperation, MlirStringCallback};
use std::ffi::{CString, c_char, c_void};

/// Lowers the dialects of [`crate::dialect`] to the LLVM dialect.
///
/// Functions take each memref, which must have a static shape, as a bare pointer. An `index` gets
/// `index_bits` bits, which must be 64 if there are vector ops: upstream's lowering knows no other.
pub fn lower_to_llvm(module: &mut Module, index_bits: u32) -> Result<(), Error> {
    // Registering all passes would link all of upstream into every user.
    static PASSES: [fn(); 12] = [
        pass::linalg::register_convert_linalg_to_loops_pass,
        pass::memref::register_expand_strided_metadata_pass,
        pass::conversion::register_lower_affine,
        pass::conversion::register_scf_to_control_flow,
        pass::conversion::register_vector_to_llvm,
        pass::conversion::register_math_to_llvm,
        pass::conversion::register_arith_to_llvm,
        pass::conversion::register_func_to_llvm,
        pass::conversion::register_finalize_mem_ref_to_llvm,
        pass::conversion::register_control_flow_to_llvm,
        pass::conversion::register_ub_to_llvm,
        pass::conversion::register_reconcile_unrealized_casts,
    ];
    registry::add_once(&PASSES, || PASSES.iter().for_each(|register| register()));
    let has_any = |is_wanted: fn(&[u8]) -> bool| {
        walk(module.as_operation()).skip(1).map(ods::name).any(is_wanted)
    };
    if !has_any(|name| !name.starts_with(b"llvm.")) {
        return crate::verify(module);
    }
    // Each of these visits every op several times, even where it has nothing to do.
    let is_high_level = has_any(|name| {
        let prefixes = [
            "linalg.",
            "affine.",
            "memref.subview",
            "memref.collapse_shape",
            "memref.expand_shape",
        ];
        prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
    });
    let index = format!("index-bitwidth={index_bits}");
    let to_loops = if is_high_level {
        "convert-linalg-to-loops,expand-strided-metadata,lower-affine,"
    } else {
        ""
    };
    let pipeline = format!(
        "{to_loops}convert-scf-to-cf,\
         convert-vector-to-llvm{{enable-x86vector}},convert-math-to-llvm,convert-arith-to-llvm{{{index}}},\
         convert-func-to-llvm{{use-bare-ptr-memref-call-conv {index}}},finalize-memref-to-llvm{{{index}}},\
         convert-cf-to-llvm{{{index}}},convert-ub-to-llvm,reconcile-unrealized-casts"
    );
    crate::run_passes(module, &pipeline)
}

/// What [`emit`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// LLVM IR, as text.
    Llvm,
    /// Assembly.
    Assembly,
    /// An object file.
    Object,
}

/// Lowers the module by [`lower_to_llvm`], runs LLVM's passes on it, and returns a file's bytes.
///
/// The code is position-independent if the target has an operating system.
pub fn emit(
    module: Module,
    target: &Target,
    index_bits: u32,
    llvm_passes: &str,
    format: Format,
) -> Result<Vec<u8>, Error> {
    let format = match format {
        Format::Llvm => shim::MlirBridgeFormat_MlirBridgeFormatLlvm,
        Format::Assembly => shim::MlirBridgeFormat_MlirBridgeFormatAssembly,
        Format::Object => shim::MlirBridgeFormat_MlirBridgeFormatObject,
    };
    let ((), bytes) = compile(module, index_bits, llvm_passes, |op, passes, callback, data| {
        // SAFETY: all arguments outlive the call.
        unsafe {
            shim::mlirBridgeEmit(
                op,
                target.to_raw(),
                passes,
                target.is_hosted(),
                format,
                callback,
                data,
            )
        }
        .then_some(())
    })?;
    Ok(bytes)
}

/// Lowers the module and hands it to the shim. What the shim writes is its result or its complaint.
pub(crate) fn compile<T>(
    mut module: Module,
    index_bits: u32,
    llvm_passes: &str,
    call: impl FnOnce(MlirOperation, *const c_char, MlirStringCallback, *mut c_void) -> Option<T>,
) -> Result<(T, Vec<u8>), Error> {
    lower_to_llvm(&mut module, index_bits)?;
    let passes = CString::new(llvm_passes).map_err(|error| Error::Codegen(error.to_string()))?;
    let (op, mut written) = (module.as_operation(), Vec::new());
    let outcome = capture(context_of(op.location()), || {
        let (result, parts) =
            shim::collect(|callback, data| call(op.to_raw(), passes.as_ptr(), callback, data));
        written = parts.concat();
        result
    });
    match outcome {
        Ok(result) => Ok((result, written)),
        Err(error) => Err(Error::Codegen(
            format!("{}\n{error}", String::from_utf8_lossy(&written)).trim().into(),
        )),
    }
}
