include "mlir/Dialect/LLVMIR/XeVMOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/LLVMIR/XeVMDialect.h">;
