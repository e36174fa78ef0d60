include "mlir/IR/OpBase.td"
include "mlir/IR/PatternBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Tutorial_Dialect : Dialect {
  let name = "tutorial";
  let summary = "Constants, with and without names";
}

class Tutorial_Op<string mnemonic, list<Trait> traits = []>
    : Op<Tutorial_Dialect, mnemonic, traits>;

def Tutorial_ConstOp : Tutorial_Op<"const", [Pure]> {
  let summary = "An integer, in the old form";
  let arguments = (ins I64Attr:$op1);
  let results = (outs I64:$result);
  let assemblyFormat = "$op1 attr-dict";
}

def Tutorial_Const2Op : Tutorial_Op<"const2", [Pure]> {
  let summary = "An integer, in the new form";
  let arguments = (ins I64Attr:$op);
  let results = (outs I64:$result);
  let assemblyFormat = "$op attr-dict";
}

def Tutorial_NamedOp : Tutorial_Op<"named", [Symbol]> {
  let summary = "An integer with a name";
  let description = "A symbol has no results, so `tutorial.read` gives its value.";
  let arguments = (ins SymbolNameAttr:$sym_name, I64Attr:$value);
  let assemblyFormat = "$sym_name `=` $value attr-dict";
}

def Tutorial_ReadOp : Tutorial_Op<"read",
    [Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "The value of a named integer";
  let arguments = (ins FlatSymbolRefAttr:$name);
  let results = (outs I64:$result);
  let assemblyFormat = "$name attr-dict";
}

def Tutorial_FuncOp : Tutorial_Op<"func", [Symbol, SymbolTable, IsolatedFromAbove]> {
  let summary = "A function, which holds the names that it reads";
  let arguments = (ins SymbolNameAttr:$sym_name);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$sym_name attr-dict-with-keyword $body";
}

def Tutorial_ReturnOp : Tutorial_Op<"return", [Terminator, HasParent<"FuncOp">]> {
  let summary = "Ends a function";
  let arguments = (ins Variadic<I64>:$values);
  let assemblyFormat = "$values attr-dict";
}

def ConstToConst2 : Pat<(Tutorial_ConstOp $value), (Tutorial_Const2Op $value)>;
