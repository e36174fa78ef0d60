include "mlir/Dialect/SMT/IR/SMT.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/SMT/IR/SMTAttributes.h">;
def : CppHeader<"mlir/Dialect/SMT/IR/SMTDialect.h">;
def : CppHeader<"mlir/Dialect/SMT/IR/SMTTypes.h">;
