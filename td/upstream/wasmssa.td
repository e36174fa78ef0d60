include "mlir/Dialect/WasmSSA/IR/WasmSSAOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/WasmSSA/IR/WasmSSA.h">;
