include "mlir/Dialect/Linalg/IR/LinalgOps.td"
include "mlir/Dialect/Linalg/IR/LinalgStructuredOps.td"
include "mlir/Dialect/Linalg/IR/LinalgRelayoutOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/Linalg/IR/Linalg.h">;
