include "mlir/Dialect/Tosa/IR/TosaOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/Tosa/IR/TosaOps.h">;
