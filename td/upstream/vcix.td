include "mlir/Dialect/LLVMIR/VCIXOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/LLVMIR/VCIXDialect.h">;
