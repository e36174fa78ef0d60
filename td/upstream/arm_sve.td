include "mlir/Dialect/ArmSVE/IR/ArmSVE.td"
