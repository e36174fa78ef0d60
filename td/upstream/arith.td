include "mlir/Dialect/Arith/IR/ArithOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/Arith/IR/Arith.h">;
