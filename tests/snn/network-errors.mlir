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
