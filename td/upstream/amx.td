include "mlir/Dialect/AMX/AMX.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/AMX/AMXDialect.h">;
