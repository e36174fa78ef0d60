#ifndef TOY_DIALECT_TD
#define TOY_DIALECT_TD

include "mlir/Dialect/Arith/IR/ArithBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Toy_Dialect : Dialect {
  let name = "toy";
  let cppNamespace = "::mlir::toy";
  let summary = "The toy language, statement by statement";
  let description = [{
    Variables have names, not addresses. Numbers are `arith.constant`s, and
    BOOL is `i1`. An op converts its operands as the language does, so they may
    have any scalar type unless it says otherwise. An op that can abort the
    program declares no effects, which keeps it from being removed or moved.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let hasCanonicalizer = 1;
}

def Toy_TextType : TypeDef<Toy_Dialect, "Text"> {
  let mnemonic = "text";
  let summary = "bytes up to the first zero";
}

def Toy_Integer : AnyTypeOf<[I1, I8, I16, I32, I64], "a BOOL or an integer">;
def Toy_Scalar : AnyTypeOf<[Toy_Integer, F32, F64], "a toy scalar">;
def Toy_Item : AnyTypeOf<[Toy_Scalar, Toy_TextType], "a toy scalar or text">;

class Toy_Op<string mnemonic, list<Trait> traits = []>
    : Op<Toy_Dialect, mnemonic, traits>;

#endif // TOY_DIALECT_TD
