include "mlir/Dialect/XeGPU/IR/XeGPUOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/XeGPU/IR/XeGPU.h">;
