include "mlir/Dialect/SPIRV/IR/SPIRVOps.td"
include "mlir/Dialect/SPIRV/IR/SPIRVAttributes.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/SPIRV/IR/SPIRVAttributes.h">;
def : CppHeader<"mlir/Dialect/SPIRV/IR/SPIRVDialect.h">;
