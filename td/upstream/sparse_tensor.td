include "mlir/Dialect/SparseTensor/IR/SparseTensorOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/SparseTensor/IR/SparseTensor.h">;

def : RustCppType<["Level"], RustCodec<"u64">>;
