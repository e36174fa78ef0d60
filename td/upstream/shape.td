include "mlir/Dialect/Shape/IR/ShapeOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/Shape/IR/Shape.h">;
