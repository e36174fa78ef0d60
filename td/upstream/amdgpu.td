include "mlir/Dialect/AMDGPU/IR/AMDGPU.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h">;
