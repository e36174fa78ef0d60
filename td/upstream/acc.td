include "mlir/Dialect/OpenACC/OpenACCOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/OpenACC/OpenACC.h">;
