//! Compiled code in this process.

use crate::codegen::compile;
use crate::dialect::memref;
use crate::{Constant, Error, Target, edit, find_all, shim};
use melior::StringRef;
use melior::ir::Module;
use mlir_sys::MlirExecutionEngine;
use std::ffi::c_void;

/// A compiled function. It takes an array with a pointer to each argument.
pub type PackedFunction = unsafe extern "C" fn(*mut *mut c_void);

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
    /// Lowers the module by [`crate::lower_to_llvm`] and readies it to run.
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
        let (engine, _) = compile(module, 64, llvm_passes, |op, passes, callback, data| {
            // SAFETY: all arguments outlive the call, and failure comes back as null.
            let engine =
                unsafe { shim::mlirBridgeJitCreate(op, target.to_raw(), passes, callback, data) };
            (!engine.ptr.is_null()).then_some(engine)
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
                global.set_initial_value(editor, None);
                global.set_sym_visibility(editor, None);
                constants.push((global.sym_name().into(), constant));
            }
        }
        Ok(constants)
    })?)
}
