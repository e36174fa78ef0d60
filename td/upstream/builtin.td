include "mlir/IR/BuiltinOps.td"
include "mlir/IR/BuiltinTypes.td"
include "mlir/IR/BuiltinAttributes.td"
include "mlir/IR/BuiltinLocationAttributes.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/IR/BuiltinDialect.h">;
def : CppHeader<"mlir/IR/DialectResourceBlobManager.h">;

def : RustOptionalParameter<Builtin_MemRef, "memorySpace">;
def : RustOptionalParameter<Builtin_RankedTensor, "encoding">;
def : RustOptionalParameter<Builtin_UnrankedMemRef, "memorySpace">;
def : RustOptionalParameter<FusedLoc, "metadata">;
