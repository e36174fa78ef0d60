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
  // expected-error @+1 {{needs its parameters to be constant globals}}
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

func.func @snn_forward_step(%x: memref<2xf32>, %v: memref<2xf32>, %y: memref<2xf32>) {
  snn.li ins(%x) state(%v) out(%y) : memref<2xf32>, memref<2xf32> -> memref<2xf32>
  // expected-error @+1 {{needs each state to be a state argument that no earlier op has used}}
  snn.li ins(%x) state(%v) out(%y) : memref<2xf32>, memref<2xf32> -> memref<2xf32>
  return
}

// -----

#id = affine_map<(i) -> (i)>
func.func @snn_forward_step(%x: memref<2xf32>, %y: memref<2xf32>) {
  // expected-error @+1 {{is not a plain sum of its inputs}}
  linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]} ins(%x, %x : memref<2xf32>, memref<2xf32>) outs(%y : memref<2xf32>) {
  ^bb0(%a: f32, %b: f32, %old: f32):
    %product = arith.mulf %a, %b : f32
    linalg.yield %product : f32
  }
  return
}

// -----

func.func @snn_forward_step(%x: memref<2xf32>, %y: memref<2xf32>) {
  // expected-error @+1 {{cannot be part of a network}}
  %zero = arith.constant 0 : index
  return
}
