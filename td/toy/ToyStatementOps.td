#ifndef TOY_STATEMENT_OPS_TD
#define TOY_STATEMENT_OPS_TD

include "toy/ToyDialect.td"

defvar Toy_Size = ConfinedAttr<I64Attr, [IntMinValue<1>, IntMaxValue<0x7fffffff>]>;

def Toy_DeclareOp : Toy_Op<"declare"> {
  let summary = "A variable, zeroed, until the end of the block";
  let description = [{
    With a `size` it is an array, whose first elements `initial` may give.
    `parameter` tells a debugger which argument it holds, from 1. It may not
    hide another variable.

    ```mlir
    toy.declare "squares"[10] : i32
    ```
  }];
  let arguments = (ins StrAttr:$name, TypeAttrOf<Toy_Scalar>:$type,
                       OptionalAttr<Toy_Size>:$size, OptionalAttr<ElementsAttr>:$initial,
                       OptionalAttr<UI16Attr>:$parameter);
  let hasVerifier = 1;
  let assemblyFormat = "$name (`` `[` $size^ `]`)? `:` $type attr-dict";
}

def Toy_IndexOp : Toy_Op<"index"> {
  let summary = "An index into an array of this size; one out of range aborts";
  let arguments = (ins Toy_Integer:$input, Toy_Size:$size);
  let results = (outs I64:$result);
  let assemblyFormat = "$input `below` $size attr-dict `:` type($input)";
}

def Toy_AssignOp : Toy_Op<"assign"> {
  let summary = "Converts a value to a variable's type, and stores it";
  let description = [{
    The index comes from a `toy.index`. Text goes into a whole `i8` array: it
    is cut off or padded with zeros.

    ```mlir
    toy.assign "squares"[%i] = %value : i64
    ```
  }];
  let arguments = (ins Toy_Item:$value, Optional<I64>:$index, StrAttr:$name);
  let assemblyFormat = "$name (`` `[` $index^ `]`)? `=` $value attr-dict `:` type($value)";
}

def Toy_LoadOp : Toy_Op<"load"> {
  let summary = "Reads a variable, an element, or a whole `i8` array as text";
  let arguments = (ins Optional<I64>:$index, StrAttr:$name);
  let results = (outs Toy_Item:$result);
  let assemblyFormat = "$name (`` `[` $index^ `]`)? attr-dict `:` type($result)";
}

def Toy_PrintOp : Toy_Op<"print"> {
  let summary = "Writes its items, and ends the line unless `continued`";
  let arguments = (ins Variadic<Toy_Item>:$items, UnitAttr:$to_error, UnitAttr:$continued);
  let assemblyFormat = [{
    (`to_error` $to_error^)? (`continued` $continued^)? attr-dict ($items^ `:` type($items))?
  }];
}

def Toy_GetOp : Toy_Op<"get"> {
  let summary = "Reads a number from standard input, or aborts";
  let results = (outs Toy_Scalar:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Toy_AbortOp : Toy_Op<"abort"> {
  let summary = "Reports its location and raises SIGABRT";
  let assemblyFormat = "attr-dict";
}

#endif // TOY_STATEMENT_OPS_TD
