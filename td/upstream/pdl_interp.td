include "mlir/Dialect/PDLInterp/IR/PDLInterpOps.td"
