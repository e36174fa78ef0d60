include "mlir/Dialect/Async/IR/AsyncOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/Async/IR/Async.h">;
