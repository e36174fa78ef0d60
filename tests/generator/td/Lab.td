include "mlir-ods/Rust.td"
include "mlir/Dialect/Arith/IR/ArithOps.td"
include "mlir/IR/Properties.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

def Lab_Dialect : Dialect {
  let name = "lab";
  let cppNamespace = "::test::lab";
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
  let hasConstantMaterializer = 1;
}

let cppNamespace = "::test::lab" in {
  def Lab_Rounding : I32Enum<"Rounding", "how to round",
      [I32EnumCase<"Down", 0, "down">, I32EnumCase<"ToEven", 1, "to_even">]>;
  def Lab_Access : I8BitEnum<"Access", "what is allowed",
      [I8BitEnumCaseNone<"None", "none">, I8BitEnumCaseBit<"Read", 0, "read">,
       I8BitEnumCaseBit<"Write", 7, "write">]>;
  def Lab_Source : OpInterface<"Source"> {
    let methods = [InterfaceMethod<"The input.", "::mlir::Value", "getInput">];
  }
}

let assemblyFormat = "`<` $value `>`" in {
  def Lab_RoundingAttr : EnumAttr<Lab_Dialect, Lab_Rounding, "rounding">;
  def Lab_AccessAttr : EnumAttr<Lab_Dialect, Lab_Access, "access">;
}

def Lab_FixedType : TypeDef<Lab_Dialect, "Fixed"> {
  let mnemonic = "fixed";
  let parameters = (ins "Type":$storage, "unsigned":$fraction_bits, EnumParameter<Lab_Rounding>:$rounding);
  let assemblyFormat = "`<` params `>`";
  let genVerifyDecl = 1;
}

def Lab_TokenType : TypeDef<Lab_Dialect, "Token"> { let mnemonic = "token"; }

def Lab_LayoutAttr : AttrDef<Lab_Dialect, "Layout"> {
  let mnemonic = "layout";
  let parameters = (ins StringRefParameter<>:$name, ArrayRefParameter<"int64_t">:$strides,
                        OptionalParameter<"AccessAttr">:$access,
                        OptionalParameter<"std::optional<unsigned>">:$bank);
  let assemblyFormat = "`<` $name `,` `[` $strides `]` (`access` $access^)? (`bank` $bank^)? `>`";
}

class Lab_Op<string mnemonic, list<Trait> traits = []> : Op<Lab_Dialect, mnemonic, traits>;

def Lab_StoreOp : Lab_Op<"store"> {
  let arguments = (ins TypeAttrOf<Lab_FixedType>:$type,
      OptionalAttr<Lab_LayoutAttr>:$layout,
      DefaultValuedAttr<Lab_RoundingAttr, "Rounding::ToEven">:$rounding,
      DefaultValuedOptionalAttr<UI16Attr, "7">:$retries,
      OptionalAttr<Arith_FastMathAttr>:$fastmath,
      OptionalAttr<StrArrayAttr>:$labels,
      OptionalAttr<DenseBoolArrayAttr>:$mask,
      OptionalAttr<ElementsAttr>:$table,
      OptionalAttr<TypedAttrInterface>:$typed,
      UnitAttr:$checked);
}

def Lab_ConfigureOp : Lab_Op<"configure"> {
  let arguments = (ins I64Prop:$depth, StringProp:$label, UnitProp:$eager,
      DefaultValuedProp<BoolProp, "true">:$safe, OptionalProp<I32Prop>:$limit,
      IntArrayProp<I64Prop>:$sizes, EnumProp<Lab_Access>:$access);
}

def Lab_GatherOp : Lab_Op<"gather", [AttrSizedOperandSegments, AttrSizedResultSegments, Lab_Source]> {
  let arguments = (ins AnyType:$input, Optional<AnyType>:$mask, Variadic<AnyType>:$indices,
      VariadicOfVariadic<AnyType, "group_sizes">:$groups, DenseI32ArrayAttr:$group_sizes);
  let results = (outs Variadic<AnyType>:$values, Optional<Lab_TokenType>:$token);
}

def Lab_DispatchOp : Lab_Op<"dispatch", [Terminator]> {
  let successors = (successor AnySuccessor:$fallback, VariadicSuccessor<AnySuccessor>:$targets);
  let regions = (region AnyRegion:$guard, VariadicRegion<AnyRegion>:$cases);
  let hasRegionVerifier = 1;
}

def Lab_DoubleOp : Lab_Op<"double", [Pure, SameOperandsAndResultType, Lab_Source]> {
  let arguments = (ins AnySignlessInteger:$input);
  let results = (outs AnySignlessInteger:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
  let hasFolder = 1;
  let hasVerifier = 1;
  let hasCanonicalizer = 1;
}

def Lab_SwapOp : Lab_Op<"swap", [Pure]> {
  let arguments = (ins I64:$a, I64:$b);
  let results = (outs I64:$first, I64:$second);
  let assemblyFormat = "$a `,` $b attr-dict";
  let hasFolder = 1;
}

// Its result has the bits of both operands.
def Lab_JoinOp : Lab_Op<"join", [Pure, DeclareOpInterfaceMethods<InferTypeOpInterface>]> {
  let arguments = (ins AnyType:$high, AnyType:$low);
  let results = (outs AnySignlessInteger:$result);
  let assemblyFormat = "$high `,` $low attr-dict `:` type($high) `,` type($low)";
}

def Lab_IsWide : RustPredicate<"is_wide", [RustValue], "Whether the value is an i64.">;

// x + x = double(x)
def : Pat<(Arith_AddIOp $x, $x, $flags), (Lab_DoubleOp $x), [(Lab_IsWide $x)]>;
