include "mlir/Dialect/Index/IR/IndexOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/Index/IR/IndexAttrs.h">;
def : CppHeader<"mlir/Dialect/Index/IR/IndexDialect.h">;
