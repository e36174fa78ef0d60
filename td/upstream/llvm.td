include "mlir/Dialect/LLVMIR/LLVMOps.td"
include "mlir/Dialect/LLVMIR/LLVMIntrinsicOps.td"
include "mlir/Dialect/LLVMIR/LLVMTypes.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/LLVMIR/LLVMDialect.h">;
