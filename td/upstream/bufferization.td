include "mlir/Dialect/Bufferization/IR/BufferizationOps.td"
include "mlir/Dialect/Bufferization/IR/BufferizationEnums.td"
