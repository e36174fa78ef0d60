include "mlir/Dialect/LLVMIR/ROCDLOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/LLVMIR/ROCDLDialect.h">;
