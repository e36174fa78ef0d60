include "mlir/Dialect/OpenMP/OpenMPOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/OpenMP/OpenMPDialect.h">;
