include "mlir/Dialect/UB/IR/UBOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/UB/IR/UBOps.h">;
