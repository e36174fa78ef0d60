include "mlir/Dialect/ArmSME/IR/ArmSMEOps.td"
include "mlir/Dialect/ArmSME/IR/ArmSMEIntrinsicOps.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/ArmSME/IR/ArmSME.h">;
