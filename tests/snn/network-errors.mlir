// IR whose ops verify, but which is no network.
// RUN: snn-opt %s --convert-snn-to-vector --split-input-file --verify-diagnostics

// expected-error @+1 {{there is no function @snn_forward_step}}
module {}

// -----

// expected-error @+1 {{never writes its output 'output'}}
func.func @snn_forward_step(%x: memref<2xf32>, %y: memref<2xf32>) {
  return
}

// -----

// expected-error @+1 {{argument 0 needs "input", "state" or "output" as its snn.role}}
func.func @snn_forward_step(%x: memref<2xf32> {snn.role = "in"}, %y: memref<2xf32>) {
  return
}

// -----

// expected-error @+1 {{argument 1 needs elements of its own type and shape as its snn.initial}}
func.func @snn_forward_step(%x: memref<2xf32>, %v: memref<2xf32> {snn.initial = dense<1.0> : tensor<3xf32>}, %y: memref<2xf32>) {
  return
}

// -----

// expected-error @+1 {{is too large: node 'input' has 20000000 elements; the limit is 16777216}}
func.func @snn_forward_step(%x: memref<20000000xf32>, %y: memref<20000000xf32>) {
  memref.copy %x, %y : memref<20000000xf32> to memref<20000000xf32>
  return
}

// -----

func.func @snn_forward_step(%x: memref<2xf32>, %w: memref<2x2xf32>, %y: memref<2xf32>) {
  // expected-error @+1 {{needs its parameters to be constants}}
  snn.linear ins(%x, %w) out(%y) : memref<2xf32>, memref<2x2xf32> -> memref<2xf32>
  return
}

// -----

func.func @snn_forward_step(%x: memref<2xf32>, %y: memref<2xf32>) {
  %t = memref.alloca() : memref<2xf32>
  // expected-error @+1 {{reads a buffer that nothing has written}}
  memref.copy %t, %y : memref<2xf32> to memref<2xf32>
  return
}

// -----

func.func @snn_forward_step(%x: memref<2xf32>, %y: memref<2xf32>) {
  // expected-error @+1 {{writes to an input or a constant}}
  memref.copy %x, %x : memref<2xf32> to memref<2xf32>
  return
}

// -----

func.func @snn_forward_step(%x: memref<2xf32>, %y: memref<2xf32>) {
  %zero = arith.constant 0 : index
  // expected-error @+1 {{cannot be part of a network}}
  %first = memref.load %x[%zero] : memref<2xf32>
  return
}

// -----

#id = affine_map<(i) -> (i)>
func.func private @outside(f32) -> f32
func.func @snn_forward_step(%x: memref<2xf32>, %y: memref<2xf32>) {
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%x : memref<2xf32>) outs(%y : memref<2xf32>) {
  ^bb0(%a: f32, %old: f32):
    // expected-error @+1 {{a linalg op may hold only arith and math ops on scalars}}
    %b = func.call @outside(%a) : (f32) -> f32
    linalg.yield %b : f32
  }
  return
}

// -----

func.func @snn_forward_step(%x: memref<2x2xf32>, %y: memref<2x2xf32>) {
  // expected-error @+1 {{reads a buffer that nothing has written}}
  linalg.matmul ins(%x, %x : memref<2x2xf32>, memref<2x2xf32>) outs(%y : memref<2x2xf32>)
  return
}

// -----

// Its first and last index are within the input, but the one between is not.
func.func @snn_forward_step(%x: memref<1xf32>, %y: memref<3xf32>) {
  // expected-error @+1 {{has an index that may fall as its loops go on}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i mod 2)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : memref<1xf32>) outs(%y : memref<3xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  }
  return
}

// -----

// expected-error @+1 {{returns no next value for its state 'v'}}
func.func @snn_forward_step(%x: tensor<2xf32>, %v: tensor<2xf32> {snn.name = "v"}) -> tensor<2xf32> {
  return %x : tensor<2xf32>
}

// -----

// expected-error @+1 {{result 0 is not an output, and does not match the next state}}
func.func @snn_forward_step(%x: tensor<2xf32>, %v: tensor<3xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  return %x, %x : tensor<2xf32>, tensor<2xf32>
}

// -----

func.func @snn_forward_step(%x: tensor<2xf32>, %past: tensor<3x2xf32>, %cursor: tensor<1xi32>)
    -> (tensor<3x2xf32>, tensor<1xi32>, tensor<3x2xf32>) {
  %steps = arith.constant dense<2> : tensor<2xi32>
  // expected-error @+1 {{needs its history and its cursor to be states that no other op uses}}
  %y:3 = snn.delay ins(%x, %steps) state(%past, %cursor) out(%x)
      : tensor<2xf32>, tensor<2xi32>, tensor<3x2xf32>, tensor<1xi32> -> tensor<2xf32>
  return %y#1, %y#2, %y#1 : tensor<3x2xf32>, tensor<1xi32>, tensor<3x2xf32>
}

// -----

func.func @snn_forward_step(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{has no lowering to LLVM}}
  %y = math.asinh %x : tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

func.func @snn_forward_step(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{has no lowering to LLVM}}
  %y = math.isnormal %x : tensor<2xf32>
  return %x : tensor<2xf32>
}

// -----

func.func @snn_forward_step(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{leave its rounding mode out}}
  %y = arith.truncf %x toward_zero : tensor<2xf32> to tensor<2xf16>
  return %x : tensor<2xf32>
}

// -----

func.func @snn_forward_step(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{has no lowering to LLVM}}
  %y = math.asinh %x : tensor<2xf32>
  return %x : tensor<2xf32>
}

// -----

func.func @snn_forward_step(%x: tensor<2xi32>) -> tensor<2xi32> {
  // expected-error @+1 {{needs floats}}
  %y = linalg.softmax dimension(0) ins(%x : tensor<2xi32>) outs(%x : tensor<2xi32>) -> tensor<2xi32>
  return %x : tensor<2xi32>
}

// -----

func.func @snn_forward_step(%x: tensor<2xi32>) -> tensor<2xi32> {
  %long = arith.extsi %x : tensor<2xi32> to tensor<2xi64>
  // expected-error @+1 {{cannot move elements of i64; use i32}}
  %y = tensor.extract_slice %long[0] [1] [1] : tensor<2xi64> to tensor<1xi64>
  return %x : tensor<2xi32>
}

// -----

func.func @snn_forward_step(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{would write one element several times}}
  %y = tensor.insert_slice %x into %x[0] [2] [0] : tensor<2xf32> into tensor<2xf32>
  return %x : tensor<2xf32>
}

// -----

func.func @snn_forward_step(%x: tensor<2xf32>) -> tensor<2xf32> {
  %empty = tensor.empty() : tensor<4xf32>
  // expected-error @+1 {{may leave part of its output unwritten}}
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<2xf32>) outs(%empty : tensor<4xf32>) {
  ^bb0(%element: f32, %old: f32):
    linalg.yield %element : f32
  } -> tensor<4xf32>
  return %x : tensor<2xf32>
}

// -----

func.func @snn_forward_step(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = linalg.map ins(%x : tensor<2xf32>) outs(%x : tensor<2xf32>) (%element: f32, %old: f32) {
    // expected-error @+1 {{only arith and math ops on scalars of f16, bf16, f32, f64}}
    %byte = arith.truncf %element : f32 to f8E4M3FN
    %back = arith.extf %byte : f8E4M3FN to f32
    linalg.yield %back : f32
  }
  return %y : tensor<2xf32>
}

// -----

// expected-error @+1 {{has i64 as its port 'input'; use i32}}
func.func @snn_forward_step(%x: tensor<2xi64>) -> tensor<2xi64> {
  return %x : tensor<2xi64>
}
