include "mlir/Dialect/Ptr/IR/PtrOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/Ptr/IR/PtrAttrs.h">;
def : CppHeader<"mlir/Dialect/Ptr/IR/PtrDialect.h">;
def : CppHeader<"mlir/Dialect/Ptr/IR/PtrTypes.h">;
