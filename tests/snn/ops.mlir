// Each op survives a round trip through its custom form, the generic form and bytecode.
// RUN: snn-opt %s | snn-opt | FileCheck %s
// RUN: snn-opt %s --mlir-print-op-generic | snn-opt | FileCheck %s
// RUN: snn-opt %s --emit-bytecode | snn-opt | FileCheck %s
// The ops have no results, so only their effects keep them alive.
// RUN: snn-opt %s --canonicalize --cse | FileCheck %s

// CHECK-LABEL: @linear
func.func @linear(%x: memref<4xf32>, %w: memref<3x4xf32>, %b: memref<3xf32>, %y: memref<3xf32>) {
  // CHECK-NEXT: snn.linear ins(%arg0, %arg1) out(%arg3) : memref<4xf32>, memref<3x4xf32> -> memref<3xf32>
  snn.linear ins(%x, %w) out(%y) : memref<4xf32>, memref<3x4xf32> -> memref<3xf32>
  // CHECK-NEXT: snn.linear ins(%arg0, %arg1) bias(%arg2 : memref<3xf32>) out(%arg3) {snn.node = "a \22b\22"}
  snn.linear ins(%x, %w) bias(%b : memref<3xf32>) out(%y) {snn.node = "a \"b\""} : memref<4xf32>, memref<3x4xf32> -> memref<3xf32>
  return
}

// CHECK-LABEL: @fixed_point
func.func @fixed_point(%x: memref<4xi8>, %w: memref<3x4xi8>, %y: memref<3xi16>, %q: memref<3xi32>, %v: memref<3xi32>, %s: memref<3xi8>, %r: memref<3xf32>) {
  // CHECK-NEXT: snn.linear ins(%arg0, %arg1) out(%arg2) {w_scale = 6 : i64} : memref<4xi8>, memref<3x4xi8> -> memref<3xi16>
  snn.linear ins(%x, %w) out(%y) {w_scale = 6 : i64} : memref<4xi8>, memref<3x4xi8> -> memref<3xi16>
  // CHECK-NEXT: snn.rescale ins(%arg2) out(%arg3) {d_scale = 12 : i64, w_scale = 6 : i64} : memref<3xi16> -> memref<3xi32>
  snn.rescale ins(%y) out(%q) {w_scale = 6 : i64, d_scale = 12 : i64} : memref<3xi16> -> memref<3xi32>
  // CHECK-NEXT: snn.lif ins(%arg3) state(%arg4) out(%arg5) {d_scale = 12 : i64, decay_int = -3686 : i64, threshold_int = 4096 : i64} : memref<3xi32>, memref<3xi32> -> memref<3xi8>
  snn.lif ins(%q) state(%v) out(%s) {d_scale = 12 : i64, decay_int = -3686 : i64, threshold_int = 4096 : i64} : memref<3xi32>, memref<3xi32> -> memref<3xi8>
  // CHECK-NEXT: snn.convert ins(%arg4) out(%arg6) {unit = 2.500000e-01 : f64} : memref<3xi32> -> memref<3xf32>
  snn.convert ins(%v) out(%r) {unit = 0.25 : f64} : memref<3xi32> -> memref<3xf32>
  return
}

!map = memref<2x3xf32>

// CHECK-LABEL: @neurons
func.func @neurons(%x: !map, %i: !map, %v: !map, %y: !map, %p: !map) {
  // CHECK-NEXT: snn.li ins(%arg0) state(%arg2) out(%arg3) {decay_float = 5.000000e-01 : f64} : memref<2x3xf32>, memref<2x3xf32> -> memref<2x3xf32>
  snn.li ins(%x) state(%v) out(%y) {decay_float = 0.5 : f64} : !map, !map -> !map
  // CHECK-NEXT: snn.lif ins(%arg0) state(%arg2) out(%arg3) fire(count) reset(subtract) decay(%arg4 : memref<2x3xf32>) threshold(%arg4 : memref<2x3xf32>) {v_min_float = -1.000000e+00 : f64}
  snn.lif ins(%x) state(%v) out(%y) threshold(%p : !map) reset(subtract) fire(count) decay(%p : !map) {v_min_float = -1.0 : f64} : !map, !map -> !map
  // CHECK-NEXT: snn.cubali ins(%arg0) state(%arg1, %arg2) out(%arg3) vol_decay(%arg4 : memref<2x3xf32>) {cur_decay_float = 2.500000e-01 : f64}
  snn.cubali ins(%x) state(%i, %v) out(%y) vol_decay(%p : !map) {cur_decay_float = 0.25 : f64} : !map, !map, !map -> !map
  // CHECK-NEXT: snn.cubalif ins(%arg0) state(%arg1, %arg2) out(%arg3) reset(zero_late) {cur_gain_float = 2.000000e+00 : f64, threshold_float = 1.000000e+00 : f64}
  snn.cubalif ins(%x) state(%i, %v) out(%y) reset(zero_late) {cur_gain_float = 2.0 : f64, threshold_float = 1.0 : f64} : !map, !map, !map -> !map
  return
}

// CHECK-LABEL: @conv1d
func.func @conv1d(%x: memref<2x9xf32>, %w: memref<3x2x3xf32>, %y: memref<3x5xf32>) {
  // CHECK-NEXT: snn.conv1d ins(%arg0, %arg1) out(%arg2) {padding = 1 : i64, stride = 2 : i64} : memref<2x9xf32>, memref<3x2x3xf32> -> memref<3x5xf32>
  snn.conv1d ins(%x, %w) out(%y) {stride = 2 : i64, padding = 1 : i64} : memref<2x9xf32>, memref<3x2x3xf32> -> memref<3x5xf32>
  return
}

// CHECK-LABEL: @images
func.func @images(%x: memref<4x8x8xf32>, %w: memref<4x2x2x3xf32>, %y: memref<4x8x8xf32>, %z: memref<4x4x4xf32>) {
  // CHECK-NEXT: snn.conv2d ins(%arg0, %arg1) out(%arg2) {dilation = array<i64: 1, 2>, groups = 2 : i64, padding = array<i64: 0, 2>, padding_end = array<i64: 1, 2>}
  snn.conv2d ins(%x, %w) out(%y) {groups = 2 : i64, dilation = array<i64: 1, 2>, padding = array<i64: 0, 2>, padding_end = array<i64: 1, 2>} : memref<4x8x8xf32>, memref<4x2x2x3xf32> -> memref<4x8x8xf32>
  // CHECK-NEXT: snn.sumpool2d ins(%arg2) out(%arg3) {kernel = array<i64: 2, 2>} : memref<4x8x8xf32> -> memref<4x4x4xf32>
  snn.sumpool2d ins(%y) out(%z) {kernel = array<i64: 2, 2>} : memref<4x8x8xf32> -> memref<4x4x4xf32>
  // CHECK-NEXT: snn.avgpool2d ins(%arg2) out(%arg3) {kernel = array<i64: 3, 3>, padding = array<i64: 1, 1>, stride = array<i64: 2, 2>}
  snn.avgpool2d ins(%y) out(%z) {kernel = array<i64: 3, 3>, stride = array<i64: 2, 2>, padding = array<i64: 1, 1>} : memref<4x8x8xf32> -> memref<4x4x4xf32>
  return
}

// CHECK-LABEL: @signals
func.func @signals(%x: memref<4xf64>, %p: memref<4xf64>, %y: memref<4xf64>, %steps: memref<4xi32>, %ring: memref<3x4xf64>, %cursor: memref<1xi32>) {
  // CHECK-NEXT: snn.scale ins(%arg0, %arg1) out(%arg2) : memref<4xf64>, memref<4xf64> -> memref<4xf64>
  snn.scale ins(%x, %p) out(%y) : memref<4xf64>, memref<4xf64> -> memref<4xf64>
  // CHECK-NEXT: snn.threshold ins(%arg0, %arg1) out(%arg2) : memref<4xf64>, memref<4xf64> -> memref<4xf64>
  snn.threshold ins(%x, %p) out(%y) : memref<4xf64>, memref<4xf64> -> memref<4xf64>
  // CHECK-NEXT: snn.delay ins(%arg0, %arg3) state(%arg4, %arg5) out(%arg2) : memref<4xf64>, memref<4xi32>, memref<3x4xf64>, memref<1xi32> -> memref<4xf64>
  snn.delay ins(%x, %steps) state(%ring, %cursor) out(%y) : memref<4xf64>, memref<4xi32>, memref<3x4xf64>, memref<1xi32> -> memref<4xf64>
  return
}

// CHECK-LABEL: @layers
func.func @layers(%x: memref<4x5xi8>, %y: memref<4x3xi8>, %image: memref<1x4x4xf32>, %pooled: memref<1x2x2xf32>, %indices: memref<4x3xi32>, %w: memref<3x4xf32>, %rows: memref<1x4x3xf32>) {
  // CHECK-NEXT: snn.maxpool1d ins(%arg0) out(%arg1) {kernel = array<i64: 2>, padding_end = array<i64: 1>} : memref<4x5xi8> -> memref<4x3xi8>
  snn.maxpool1d ins(%x) out(%y) {kernel = array<i64: 2>, padding_end = array<i64: 1>} : memref<4x5xi8> -> memref<4x3xi8>
  // CHECK-NEXT: snn.maxpool2d ins(%arg2) out(%arg3) {dilation = array<i64: 2, 2>, kernel = array<i64: 2, 2>, stride = array<i64: 1, 1>}
  snn.maxpool2d ins(%image) out(%pooled) {kernel = array<i64: 2, 2>, stride = array<i64: 1, 1>, dilation = array<i64: 2, 2>} : memref<1x4x4xf32> -> memref<1x2x2xf32>
  // CHECK-NEXT: snn.gather ins(%arg0, %arg4) out(%arg1) : memref<4x5xi8>, memref<4x3xi32> -> memref<4x3xi8>
  snn.gather ins(%x, %indices) out(%y) : memref<4x5xi8>, memref<4x3xi32> -> memref<4x3xi8>
  // CHECK-NEXT: snn.linear ins(%arg2, %arg5) out(%arg6) : memref<1x4x4xf32>, memref<3x4xf32> -> memref<1x4x3xf32>
  snn.linear ins(%image, %w) out(%rows) : memref<1x4x4xf32>, memref<3x4xf32> -> memref<1x4x3xf32>
  return
}

!one = tensor<1x1xf32>
!cube = tensor<1x1x1xf32>

// On tensors an op gives its output, and then its new states.
// CHECK-LABEL: @tensors
func.func @tensors(%x: !one, %i: !one, %v: !one, %indices: tensor<1x1x1xi32>, %cube: !cube, %cursor: tensor<1xi32>) -> (!one, !one, !cube, !one, tensor<1xi32>) {
  // CHECK-NEXT: %0 = snn.linear ins(%arg0, %arg1) out(%arg0) : tensor<1x1xf32>, tensor<1x1xf32> -> tensor<1x1xf32>
  %rows = snn.linear ins(%x, %i) out(%x) : !one, !one -> !one
  // CHECK-NEXT: %1:3 = snn.cubalif ins(%0) state(%arg1, %arg2) out(%arg0) : tensor<1x1xf32>, tensor<1x1xf32>, tensor<1x1xf32> -> tensor<1x1xf32>
  %spikes, %next_i, %next_v = snn.cubalif ins(%rows) state(%i, %v) out(%x) : !one, !one, !one -> !one
  // CHECK-NEXT: %2 = snn.maxpool1d ins(%1#0) out(%arg0) {kernel = array<i64: 1>} : tensor<1x1xf32> -> tensor<1x1xf32>
  %line = snn.maxpool1d ins(%spikes) out(%x) {kernel = array<i64: 1>} : !one -> !one
  // CHECK-NEXT: %3 = snn.gather ins(%2, %arg3) out(%arg4) : tensor<1x1xf32>, tensor<1x1x1xi32> -> tensor<1x1x1xf32>
  %image = snn.gather ins(%line, %indices) out(%cube) : !one, tensor<1x1x1xi32> -> !cube
  // CHECK-NEXT: %4 = snn.maxpool2d ins(%3) out(%arg4) {kernel = array<i64: 1, 1>} : tensor<1x1x1xf32> -> tensor<1x1x1xf32>
  %pooled = snn.maxpool2d ins(%image) out(%cube) {kernel = array<i64: 1, 1>} : !cube -> !cube
  // CHECK-NEXT: %5:3 = snn.delay ins(%4, %arg3) state(%arg1, %arg5) out(%arg4)
  %late, %past, %next = snn.delay ins(%pooled, %indices) state(%i, %cursor) out(%cube) : !cube, tensor<1x1x1xi32>, !one, tensor<1xi32> -> !cube
  return %next_i, %next_v, %late, %past, %next : !one, !one, !cube, !one, tensor<1xi32>
}

// CHECK-LABEL: @lowering
func.func @lowering(%x: tensor<2x2xf32>) -> tensor<4xf32> {
  // CHECK-NEXT: %0 = snn.view %arg0 : tensor<2x2xf32> -> tensor<4xf32>
  %flat = snn.view %x : tensor<2x2xf32> -> tensor<4xf32>
  // CHECK-NEXT: snn.events binary %0 : tensor<4xf32>
  %listed = snn.events binary %flat : tensor<4xf32>
  return %listed : tensor<4xf32>
}
