include "mlir/Dialect/Shard/IR/ShardOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/Shard/IR/ShardDialect.h">;
def : CppHeader<"mlir/Dialect/Shard/IR/ShardOps.h">;
