include "mlir/Dialect/NVGPU/IR/NVGPUOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/NVGPU/IR/NVGPUDialect.h">;
