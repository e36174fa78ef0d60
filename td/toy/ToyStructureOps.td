#ifndef TOY_STRUCTURE_OPS_TD
#define TOY_STRUCTURE_OPS_TD

include "mlir/IR/SymbolInterfaces.td"
include "toy/ToyDialect.td"

def Toy_ProgramOp : Toy_Op<"program", [IsolatedFromAbove]> {
  let summary = "The main program, which ends in `toy.exit`";
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "attr-dict-with-keyword $body";
  let hasRegionVerifier = 1;
}

def Toy_ExitOp : Toy_Op<"exit", [Terminator, HasParent<"ProgramOp">]> {
  let summary = "Ends the program, with status 0 if it has no operand";
  let arguments = (ins Optional<Toy_Scalar>:$status);
  let assemblyFormat = "attr-dict ($status^ `:` type($status))?";
}

def Toy_FuncOp : Toy_Op<"func", [IsolatedFromAbove, Symbol]> {
  let summary = "A function of scalars, which ends in `toy.return`";
  let description = [{
    ```mlir
    toy.func @same : (i32) -> i32 {
    ^bb0(%x: i32):
      toy.return %x : i32
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$function_type,
                       OptionalAttr<StrAttr>:$sym_visibility);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "($sym_visibility^)? $sym_name `:` $function_type attr-dict-with-keyword $body";
  let hasRegionVerifier = 1;
}

def Toy_ReturnOp : Toy_Op<"return", [Terminator, HasParent<"FuncOp">]> {
  let summary = "Ends a function, with a value of exactly its result type";
  let arguments = (ins Optional<Toy_Scalar>:$value);
  let assemblyFormat = "attr-dict ($value^ `:` type($value))?";
}

def Toy_CallOp : Toy_Op<"call", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Calls a function, with exactly its types";
  let arguments = (ins Variadic<Toy_Scalar>:$inputs, FlatSymbolRefAttr:$callee);
  let results = (outs Optional<Toy_Scalar>:$result);
  let assemblyFormat = "$callee `(` $inputs `)` attr-dict `:` functional-type($inputs, results)";
}

def Toy_IfOp : Toy_Op<"if", [NoTerminator, SingleBlock, NoRegionArguments]> {
  let summary = "Runs the first body whose condition holds";
  let description = [{
    `elifs` are pairs: a region that ends in `toy.test`, then its body. They lie
    side by side, so that a long chain is not deep.

    ```mlir
    toy.if %small {
      toy.print %a : i32
    } elif {
      toy.test %large
    }, {
      toy.print %b : i32
    } else {
      toy.abort
    }
    ```
  }];
  let arguments = (ins I1:$condition);
  let regions = (region AnyRegion:$body, AnyRegion:$otherwise, VariadicRegion<AnyRegion>:$elifs);
  let assemblyFormat = "$condition $body (`elif` $elifs^)? (`else` $otherwise^)? attr-dict";
  let hasRegionVerifier = 1;
}

def Toy_TestOp : Toy_Op<"test", [Terminator, HasParent<"IfOp">]> {
  let summary = "The condition of an `elif`";
  let arguments = (ins I1:$condition);
  let assemblyFormat = "$condition attr-dict";
}

def Toy_ForOp : Toy_Op<"for", [NoTerminator, SingleBlock, AllTypesMatch<["start", "end", "step"]>]> {
  let summary = "Counts from `start` to below `end`";
  let description = [{
    The counter is the body's argument, and never wraps. If there is anything
    to count, a step of 0 or less aborts.

    ```mlir
    toy.for %zero to %ten step %one : i32 {
    ^bb0(%i: i32):
      toy.print %i : i32
    }
    ```
  }];
  let arguments = (ins SignlessIntOfWidths<[8, 16, 32, 64]>:$start, Toy_Integer:$end, Toy_Integer:$step);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$start `to` $end `step` $step `:` type($start) attr-dict-with-keyword $body";
  let hasRegionVerifier = 1;
}

#endif // TOY_STRUCTURE_OPS_TD
