include "mlir/Dialect/MLProgram/IR/MLProgramOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/MLProgram/IR/MLProgram.h">;
