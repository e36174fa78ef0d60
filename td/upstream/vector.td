include "mlir/Dialect/Vector/IR/VectorOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/Vector/IR/VectorOps.h">;
