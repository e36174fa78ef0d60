#ifndef SNN_SYNAPSE_OPS_TD
#define SNN_SYNAPSE_OPS_TD

include "snn/SNNDialect.td"
include "snn/SNNInterfaces.td"

class SNN_SynapseOp<string mnemonic, dag attributes = (ins)>
    : SNN_Op<mnemonic, [SNN_SynapseOpInterface]> {
  let arguments = !con(
      (ins SNN_Read<"the activations">:$input,
           SNN_Read<"the weights">:$weights,
           SNN_MaybeRead<"one value for each output channel">:$bias,
           SNN_Write<"the currents">:$output,
           OptionalAttr<I64Attr>:$w_scale),
      attributes);
  let assemblyFormat = [{
    `ins` `(` $input `,` $weights `)`
    (`bias` `(` $bias^ `:` type($bias) `)`)?
    `out` `(` $output `)` attr-dict
    `:` type($input) `,` type($weights) `->` type($output)
  }];
}

def SNN_LinearOp : SNN_SynapseOp<"linear"> {
  let summary = "Fully connected synapses";
  let description = [{
    `y = W x + b`. An input with several axes is a set of rows, along its last
    axis, and each row is an `x`. In fixed point the operands are sign-extended
    to the output's type, which the bias shares, and `w_scale` counts the
    weights' fractional bits.

    ```mlir
    snn.linear ins(%x, %w) bias(%b : memref<3xf32>) out(%y)
        : memref<4xf32>, memref<3x4xf32> -> memref<3xf32>
    ```
  }];
}

class SNN_ConvOp<string mnemonic, Attr perAxis> : SNN_SynapseOp<mnemonic,
    (ins OptionalAttr<perAxis>:$stride,
         OptionalAttr<perAxis>:$padding,
         OptionalAttr<perAxis>:$padding_end,
         OptionalAttr<perAxis>:$dilation,
         OptionalAttr<I64Attr>:$groups)>;

def SNN_Conv1dOp : SNN_ConvOp<"conv1d", I64Attr> {
  let summary = "Convolution along one axis";
  let description = [{
    As `snn.conv2d`, from `[channels, length]`, with one integer for each
    attribute.

    ```mlir
    snn.conv1d ins(%x, %w) out(%y) {stride = 2 : i64, padding = 1 : i64}
        : memref<2x9xf32>, memref<3x2x3xf32> -> memref<3x5xf32>
    ```
  }];
}

def SNN_Conv2dOp : SNN_ConvOp<"conv2d", DenseI64ArrayAttr> {
  let summary = "Convolution along two axes";
  let description = [{
    PyTorch's cross-correlation, without a batch axis: from
    `[channels, height, width]`, with weights shaped
    `[outputs, channels / groups, height, width]`. `padding` adds zeros on both
    sides of each axis; `padding_end` overrides it for the far side. Fixed
    point is as for `snn.linear`.

    ```mlir
    snn.conv2d ins(%x, %w) out(%y) {padding = array<i64: 1, 1>}
        : memref<2x8x8xf32>, memref<4x2x3x3xf32> -> memref<4x8x8xf32>
    ```
  }];
}

class SNN_PoolOp<string mnemonic, dag attributes = (ins)> : SNN_UnaryOp<mnemonic,
    !con((ins DenseI64ArrayAttr:$kernel,
              OptionalAttr<DenseI64ArrayAttr>:$stride,
              OptionalAttr<DenseI64ArrayAttr>:$padding), attributes),
    [SNN_PoolOpInterface]>;

def SNN_SumPool2dOp : SNN_PoolOp<"sumpool2d"> {
  let summary = "Sum over windows of each channel";
  let description = [{
    The stride defaults to the kernel. An integer sum wraps to the output's
    type, which may be wider than the input's.

    ```mlir
    snn.sumpool2d ins(%x) out(%y) {kernel = array<i64: 2, 2>}
        : memref<4x8x8xi8> -> memref<4x4x4xi8>
    ```
  }];
}

def SNN_AvgPool2dOp : SNN_PoolOp<"avgpool2d"> {
  let summary = "Mean over windows of each channel";
  let description = [{
    As `snn.sumpool2d`, divided by the kernel's size, so padding counts in the
    mean. An integer mean is summed in 32 bits and truncated toward zero.

    ```mlir
    snn.avgpool2d ins(%x) out(%y) {kernel = array<i64: 2, 2>}
        : memref<4x8x8xf32> -> memref<4x4x4xf32>
    ```
  }];
}

class SNN_MaxPoolOp<string mnemonic> : SNN_PoolOp<mnemonic,
    (ins OptionalAttr<DenseI64ArrayAttr>:$padding_end,
         OptionalAttr<DenseI64ArrayAttr>:$dilation)>;

def SNN_MaxPool1dOp : SNN_MaxPoolOp<"maxpool1d"> {
  let summary = "Maximum over windows along one axis";
  let description = [{
    As `snn.maxpool2d`, from `[channels, length]`.

    ```mlir
    %y = snn.maxpool1d ins(%x) out(%empty) {kernel = array<i64: 2>}
        : tensor<4x8xf32> -> tensor<4x4xf32>
    ```
  }];
}

def SNN_MaxPool2dOp : SNN_MaxPoolOp<"maxpool2d"> {
  let summary = "Maximum over windows of each channel";
  let description = [{
    It takes currents or spikes, and its output has its input's type. The
    stride defaults to the kernel. Padding is never the maximum, so each window
    must reach the input. `padding_end` overrides `padding` for the far side,
    which gives PyTorch's `ceil_mode`.

    ```mlir
    %y = snn.maxpool2d ins(%x) out(%empty) {kernel = array<i64: 2, 2>}
        : tensor<4x8x8xf32> -> tensor<4x4x4xf32>
    ```
  }];
}

#endif // SNN_SYNAPSE_OPS_TD
