include "mlir/Dialect/Complex/IR/ComplexOps.td"
include "mlir/Dialect/Complex/IR/ComplexAttributes.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/Complex/IR/Complex.h">;
