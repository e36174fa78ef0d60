include "mlir/Dialect/GPU/IR/GPUOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/GPU/IR/GPUDialect.h">;
