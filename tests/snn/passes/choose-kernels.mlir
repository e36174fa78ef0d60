// RUN: snn-opt %s --snn-select-target=triple=aarch64-linux-gnu --snn-compose-moves --snn-choose-kernels --split-input-file | FileCheck %s

// Weights that are nearly all 0 go into lists, unless a row is only a few vectors long.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK: snn.linear {{.*}} {snn.kernel = "sparse", snn.node = "pruned"}
// CHECK: snn.linear {{.*}} {snn.node = "full"}
// CHECK: snn.linear {{.*}} {snn.node = "short"}
func.func @snn_forward_step(%x: tensor<64xf32>) -> tensor<4xf32> {
  %few = arith.constant sparse<[[0, 1], [9, 3]], [0.5, -2.0]> : tensor<64x64xf32>
  %all = arith.constant dense<0.5> : tensor<64x64xf32>
  %last = arith.constant sparse<[[0, 1]], [0.5]> : tensor<4x64xf32>
  %long = tensor.empty() : tensor<64xf32>
  %short = tensor.empty() : tensor<4xf32>
  %a = snn.linear ins(%x, %few) out(%long) {snn.node = "pruned"} : tensor<64xf32>, tensor<64x64xf32> -> tensor<64xf32>
  %b = snn.linear ins(%a, %all) out(%long) {snn.node = "full"} : tensor<64xf32>, tensor<64x64xf32> -> tensor<64xf32>
  %c = snn.linear ins(%b, %last) out(%short) {snn.node = "short"} : tensor<64xf32>, tensor<4x64xf32> -> tensor<4xf32>
  return %c : tensor<4xf32>
}

// -----

!map = tensor<32x4x4xf32>

// Only the convolution with many channels on both sides works in panels. Spikes are pooled as bytes.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK: snn.conv2d {{.*}} {snn.node = "narrow"}
// CHECK: snn.conv2d {{.*}} {snn.kernel = "panels", snn.node = "wide"}
// CHECK: snn.maxpool2d {{.*}} : tensor<32x4x4xi8> -> tensor<32x2x2xi8>
// CHECK-NEXT: arith.sitofp
func.func @snn_forward_step(%x: tensor<2x4x4xf32>) -> tensor<32x2x2xf32> {
  %first = arith.constant dense<0.5> : tensor<32x2x1x1xf32>
  %second = arith.constant dense<0.5> : tensor<32x32x1x1xf32>
  %empty = tensor.empty() : !map
  %a = snn.conv2d ins(%x, %first) out(%empty) {snn.node = "narrow"} : tensor<2x4x4xf32>, tensor<32x2x1x1xf32> -> !map
  %b = snn.conv2d ins(%a, %second) out(%empty) {snn.node = "wide"} : !map, tensor<32x32x1x1xf32> -> !map
  %s = snn.threshold ins(%b, %a) out(%empty) : !map, !map -> !map
  %small = tensor.empty() : tensor<32x2x2xf32>
  %y = snn.maxpool2d ins(%s) out(%small) {kernel = array<i64: 2, 2>} : !map -> tensor<32x2x2xf32>
  return %y : tensor<32x2x2xf32>
}
