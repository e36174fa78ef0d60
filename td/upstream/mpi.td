include "mlir/Dialect/MPI/IR/MPIOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/MPI/IR/MPI.h">;
