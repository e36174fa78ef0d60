//! Lowering to the LLVM dialect, and running the result in this process.

use crate::diagnostics::capture;
use crate::dialect::memref;
use crate::ir::context_of;
use crate::{Constant, Error, Target, View, edit, find_all, shim};
use melior::StringRef;
use melior::ir::operation::OperationLike;
use melior::ir::{Attribute, Module};
use melior::pass::{self, PassManager};
use mlir_sys::MlirExecutionEngine;
use std::ffi::{CString, c_void};
use std::sync::Once;

/// A compiled function. It takes an array with a pointer to each argument.
pub type PackedFunction = unsafe extern "C" fn(*mut *mut c_void);

/// Lowers the dialects of [`crate::dialect`] to the LLVM dialect.
///
/// Functions take each memref, which must have a static shape, as a bare pointer.
pub fn lower_to_llvm(module: &mut Module) -> Result<(), Error> {
    const PIPELINE: &str = "convert-linalg-to-loops,expand-strided-metadata,lower-affine,\
        convert-scf-to-cf,convert-vector-to-llvm{enable-x86vector},convert-math-to-llvm,\
        convert-arith-to-llvm,convert-func-to-llvm{use-bare-ptr-memref-call-conv},\
        finalize-memref-to-llvm,convert-cf-to-llvm,convert-ub-to-llvm,reconcile-unrealized-casts";
    static REGISTER: Once = Once::new();
    // Registering all passes would link all of upstream into every user.
    REGISTER.call_once(|| {
        pass::linalg::register_convert_linalg_to_loops_pass();
        pass::memref::register_expand_strided_metadata_pass();
        pass::conversion::register_lower_affine();
        pass::conversion::register_scf_to_control_flow();
        pass::conversion::register_vector_to_llvm();
        pass::conversion::register_math_to_llvm();
        pass::conversion::register_arith_to_llvm();
        pass::conversion::register_func_to_llvm();
        pass::conversion::register_finalize_mem_ref_to_llvm();
        pass::conversion::register_control_flow_to_llvm();
        pass::conversion::register_ub_to_llvm();
        pass::conversion::register_reconcile_unrealized_casts();
    });
    let context = context_of(module.as_operation().location());
    let manager = PassManager::new(context);
    manager.enable_verifier(false);
    let pipeline = format!("builtin.module({PIPELINE})");
    melior::utility::parse_pass_pipeline(manager.as_operation_pass_manager(), &pipeline)
        .map_err(|error| Error::Diagnostics(error.to_string()))?;
    crate::verify(module)?;
    capture(context, || manager.run(module).ok())
}

/// Compiled code and its constants. It does not depend on the context that it came from.
pub struct Jit {
    engine: MlirExecutionEngine,
    _constants: Vec<(String, Constant)>,
}

// SAFETY: LLVM's JIT locks its own state, and may be used and destroyed on any thread.
unsafe impl Send for Jit {}
// SAFETY: as above.
unsafe impl Sync for Jit {}

impl Jit {
    /// Lowers the module by [`lower_to_llvm`] and readies it to run.
    ///
    /// `llvm_passes` is a pipeline as `opt -passes` takes it, such as `default<O2>`. Constant
    /// globals bypass LLVM, so their size adds nothing to its time.
    pub fn new(mut module: Module, target: &Target, llvm_passes: &str) -> Result<Self, Error> {
        if let Some(feature) = target.missing_on_host()? {
            return Err(Error::Codegen(format!(
                "that CPU has {feature}, which this machine lacks"
            )));
        }
        let constants = take_constants(&mut module)?;
        lower_to_llvm(&mut module)?;

        let passes =
            CString::new(llvm_passes).map_err(|error| Error::Codegen(error.to_string()))?;
        let op = module.as_operation();
        let mut reasons = Vec::new();
        let engine = capture(context_of(op.location()), || {
            let engine;
            // SAFETY: all arguments outlive the call, and failure comes back as null.
            (engine, reasons) = shim::collect_strings(|callback, data| unsafe {
                shim::mlirBridgeJitCreate(
                    op.to_raw(),
                    target.to_raw(),
                    passes.as_ptr(),
                    callback,
                    data,
                )
            });
            (!engine.ptr.is_null()).then_some(engine)
        })
        .map_err(|error| {
            Error::Codegen(format!("{}\n{error}", reasons.join("\n")).trim().into())
        })?;

        for (name, constant) in &constants {
            let (name, address) = (StringRef::new(name).to_raw(), constant.bytes().as_ptr());
            // SAFETY: the data lives as long as the engine, whose code only reads it.
            unsafe {
                mlir_sys::mlirExecutionEngineRegisterSymbol(engine, name, address.cast_mut().cast())
            }
        }
        Ok(Self { engine, _constants: constants })
    }

    /// Finds a function, which is valid while this JIT lives. The first call generates the code.
    pub fn function(&self, name: &str) -> Result<PackedFunction, Error> {
        // SAFETY: the engine is valid, and gives null or a function of this type.
        let function = unsafe {
            let address = mlir_sys::mlirExecutionEngineLookupPacked(
                self.engine,
                StringRef::new(name).to_raw(),
            );
            std::mem::transmute::<*mut c_void, Option<PackedFunction>>(address)
        };
        function.ok_or_else(|| Error::Codegen(format!("cannot find or link the function '{name}'")))
    }
}

impl Drop for Jit {
    fn drop(&mut self) {
        // SAFETY: this is the only owner.
        unsafe { mlir_sys::mlirExecutionEngineDestroy(self.engine) }
    }
}

/// Turns constant globals into declarations, and returns their data by name.
fn take_constants(module: &mut Module) -> Result<Vec<(String, Constant)>, Error> {
    Ok(edit(module, |editor| {
        let mut constants = Vec::new();
        for global in find_all::<memref::GlobalOp>(editor.module()) {
            let value = global.initial_value().filter(|_| global.constant());
            let Some(constant) = value.and_then(Constant::from_attribute) else { continue };
            if constant.bytes().as_ptr().align_offset(global.alignment().unwrap_or(1) as usize) == 0
            {
                editor.set_attribute::<Attribute>(global.operation(), "initial_value", None);
                editor.set_attribute::<str>(global.operation(), "sym_visibility", None);
                constants.push((global.sym_name().into(), constant));
            }
        }
        Ok(constants)
    })?)
}
