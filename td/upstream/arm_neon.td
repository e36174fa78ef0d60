include "mlir/Dialect/ArmNeon/ArmNeon.td"
