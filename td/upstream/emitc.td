include "mlir/Dialect/EmitC/IR/EmitC.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/EmitC/IR/EmitC.h">;
