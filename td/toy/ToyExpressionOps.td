#ifndef TOY_EXPRESSION_OPS_TD
#define TOY_EXPRESSION_OPS_TD

include "mlir/IR/EnumAttr.td"
include "toy/ToyDialect.td"

def Toy_Arithmetic : OpInterface<"Arithmetic"> {
  let cppNamespace = "::mlir::toy";
  let description = "An op that converts two operands to its result type, and combines them.";
  let methods = [
    InterfaceMethod<"The left operand.", "::mlir::Value", "getLhs">,
    InterfaceMethod<"The right operand.", "::mlir::Value", "getRhs">,
    InterfaceMethod<"The result.", "::mlir::Value", "getResult">
  ];
}

class Toy_ArithmeticOp<string mnemonic, string what, list<Trait> traits, Type type = Toy_Scalar>
    : Toy_Op<mnemonic, traits # [Toy_Arithmetic]> {
  let summary = what;
  let description = "Both operands convert to the result type first. Integers wrap.";
  let arguments = (ins type:$lhs, type:$rhs);
  let results = (outs type:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` functional-type(operands, results)";
  let hasFolder = 1;
}

def Toy_AddOp : Toy_ArithmeticOp<"add", "Sum", [Pure, Commutative]>;
def Toy_SubOp : Toy_ArithmeticOp<"sub", "Difference", [Pure]>;
def Toy_MulOp : Toy_ArithmeticOp<"mul", "Product", [Pure, Commutative]>;
def Toy_DivOp : Toy_ArithmeticOp<"div", "Quotient, toward zero; an integer zero aborts", []>;
def Toy_RemOp : Toy_ArithmeticOp<"rem", "Remainder, with the dividend's sign; an integer zero aborts", []>;
def Toy_AndOp : Toy_ArithmeticOp<"and", "Bitwise and", [Pure, Commutative], Toy_Integer>;
def Toy_OrOp : Toy_ArithmeticOp<"or", "Bitwise or", [Pure, Commutative], Toy_Integer>;
def Toy_XorOp : Toy_ArithmeticOp<"xor", "Bitwise exclusive or", [Pure, Commutative], Toy_Integer>;

def Toy_Relation : I32EnumAttr<"Relation", "what a comparison asks", [
    I32EnumAttrCase<"Less", 0, "lt">,
    I32EnumAttrCase<"LessOrEqual", 1, "le">,
    I32EnumAttrCase<"Greater", 2, "gt">,
    I32EnumAttrCase<"GreaterOrEqual", 3, "ge">,
    I32EnumAttrCase<"Equal", 4, "eq">,
    I32EnumAttrCase<"Unequal", 5, "ne">]> {
  let cppNamespace = "::mlir::toy";
}

def Toy_CompareOp : Toy_Op<"compare", [Pure]> {
  let summary = "Comparison";
  let description = [{
    Both operands convert to the type of higher rank. Every relation is false
    on a NaN.

    ```mlir
    %less = toy.compare lt %a, %b : i8, f32
    ```
  }];
  let arguments = (ins Toy_Scalar:$lhs, Toy_Scalar:$rhs, Toy_Relation:$relation);
  let results = (outs I1:$result);
  let assemblyFormat = "$relation $lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs)";
  let hasFolder = 1;
}

def Toy_ConvertOp : Toy_Op<"convert", [Pure]> {
  let summary = "Conversion";
  let description = [{
    An `i1` is 0 or 1. Integers are sign-extended, or keep their low bits. A
    float loses its fraction and is clamped to `i64` first, with NaN as 0.
  }];
  let arguments = (ins Toy_Scalar:$input);
  let results = (outs Toy_Scalar:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `to` type($result)";
  let hasFolder = 1;
}

def Toy_TextOp : Toy_Op<"text", [Pure]> {
  let summary = "A string literal";
  let arguments = (ins StrAttr:$value);
  let results = (outs Toy_TextType:$result);
  let assemblyFormat = "$value attr-dict";
}

#endif // TOY_EXPRESSION_OPS_TD
