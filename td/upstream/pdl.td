include "mlir/Dialect/PDL/IR/PDLOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/PDL/IR/PDL.h">;
def : CppHeader<"mlir/Dialect/PDL/IR/PDLTypes.h">;
