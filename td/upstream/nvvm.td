include "mlir/Dialect/LLVMIR/NVVMOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/LLVMIR/NVVMDialect.h">;
