#ifndef SNN_SIGNAL_OPS_TD
#define SNN_SIGNAL_OPS_TD

include "snn/SNNDialect.td"
include "snn/SNNInterfaces.td"

def SNN_RescaleOp : SNN_UnaryOp<"rescale",
    (ins I64Attr:$w_scale, I64Attr:$d_scale, OptionalAttr<I64Attr>:$limit),
    [SNN_ElementwiseOpInterface]> {
  let summary = "Move integers from one fixed-point scale to another";
  let description = [{
    Extends to i32 and shifts left by `d_scale - w_scale`; right,
    arithmetically, if that is negative. With a `limit`, the result saturates
    at the last value that the shift can give within `-limit .. limit`.

    ```mlir
    snn.rescale ins(%y) out(%q) {w_scale = 6 : i64, d_scale = 12 : i64}
        : memref<4xi32> -> memref<4xi32>
    ```
  }];
}

def SNN_ConvertOp : SNN_UnaryOp<"convert", (ins OptionalAttr<F64Attr>:$unit),
    [SNN_ElementwiseOpInterface]> {
  let summary = "Change the element type and keep the value";
  let description = [{
    Between a float and an integer, `unit` is the real value of the integer 1
    (default 1). A float is rounded to the nearest integer, ties to even.
    Values beyond an integer output's range saturate.

    ```mlir
    snn.convert ins(%v) out(%y) {unit = 0.25 : f64}
        : memref<4xi32> -> memref<4xf32>
    ```
  }];
}

// An op that combines each element of its input with a parameter of its own.
class SNN_BinaryOp<string mnemonic, string parameter, dag attributes = (ins),
                   list<Trait> traits = [SNN_ElementwiseOpInterface]>
    : SNN_Op<mnemonic, traits> {
  let arguments = !con(
      (ins SNN_Read<"the input">:$input),
      !dag(ins, [SNN_Read<"one value for each element">], [parameter]),
      (ins SNN_Write<"the output">:$output),
      attributes);
  let assemblyFormat =
      "`ins` `(` $input `,` $" # parameter # " `)` `out` `(` $output `)` attr-dict "
      # "`:` type($input) `,` type($" # parameter # ") `->` type($output)";
}

def SNN_ScaleOp : SNN_BinaryOp<"scale", "factors",
    (ins OptionalAttr<I64Attr>:$shift, OptionalAttr<I64Attr>:$limit)> {
  let summary = "Multiply each element by its own factor";
  let description = [{
    Integers are sign-extended to the output's type first. With `shift` or
    `limit`, the product is taken in 64 bits, shifted right arithmetically,
    and saturated to `-limit .. limit`.

    ```mlir
    snn.scale ins(%x, %factors) out(%y)
        : memref<4xf32>, memref<4xf32> -> memref<4xf32>
    ```
  }];
}

def SNN_ThresholdOp : SNN_BinaryOp<"threshold", "thresholds"> {
  let summary = "Spike where an element is above its threshold";
  let description = [{
    The thresholds have the input's type.

    ```mlir
    snn.threshold ins(%x, %thresholds) out(%s)
        : memref<4xi32>, memref<4xi32> -> memref<4xi8>
    ```
  }];
}

def SNN_GatherOp : SNN_BinaryOp<"gather", "indices", (ins), []> {
  let summary = "Take each element from any place in the input";
  let description = [{
    `indices` has the output's shape, and holds positions in the input, counted
    row by row and clamped to it. It says any fixed shuffle, such as a flip or
    an upsampling. The vector lowering turns slices, transposes and broadcasts
    into it.

    ```mlir
    %y = snn.gather ins(%x, %indices) out(%empty)
        : tensor<2x3xf32>, tensor<4xi32> -> tensor<4xf32>
    ```
  }];
}

def SNN_DelayOp : SNN_Op<"delay"> {
  let summary = "Delay each element by its own number of steps";
  let description = [{
    `history` is a ring of past inputs, shaped `[length, elements]`, and
    `cursor` is the row that this step writes. The output is read from
    `steps` rows earlier, where `steps` is clamped to `0 .. length - 1`. Then
    the cursor moves on. Both states start at 0.

    ```mlir
    snn.delay ins(%x, %steps) state(%history, %cursor) out(%y)
        : memref<4xf32>, memref<4xi32>, memref<3x4xf32>, memref<1xi32>
        -> memref<4xf32>
    ```
  }];
  let arguments = (ins SNN_Read<"the input">:$input,
                       SNN_Read<"the delay of each element">:$steps,
                       SNN_State<"past inputs">:$history,
                       SNN_State<"the row to write">:$cursor,
                       SNN_Write<"the output">:$output);
  let assemblyFormat = [{
    `ins` `(` $input `,` $steps `)` `state` `(` $history `,` $cursor `)`
    `out` `(` $output `)` attr-dict
    `:` type($input) `,` type($steps) `,` type($history) `,` type($cursor)
    `->` type($output)
  }];
}

#endif // SNN_SIGNAL_OPS_TD
