include "mlir/Dialect/DLTI/DLTIAttrs.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/DLTI/DLTI.h">;
