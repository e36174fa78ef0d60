include "mlir/Dialect/IRDL/IR/IRDLOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/IRDL/IR/IRDL.h">;
