// RUN: snn-opt %s --snn-select-target=triple=aarch64-linux-gnu --snn-compose-moves --snn-choose-kernels --snn-assign-layouts --split-input-file --mlir-print-local-scope | FileCheck %s

!map = tensor<3x2xf32>

// The convolution puts its three channels last, in a vector of four, and the state follows it. The
// output is plain, so it is gathered.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK-SAME: %arg1: tensor<3x2xf32> {snn.layout = [[LAST:#snn.layout<\[3, 2\] by ?\[1, 4\] in 8>]]
// CHECK: snn.conv1d {{.*}} {snn.layout = [[LAST]]}
// CHECK: %[[NEXT:.*]] = arith.addf {{.*}} {snn.layout = [[LAST]]}
// CHECK: %[[Y:.*]] = snn.gather ins(%[[NEXT]], %{{.*}}) out(%{{[0-9]+}}) :
// CHECK: return %[[NEXT]], %[[Y]]
func.func @snn_forward_step(%x: tensor<1x2xf32>, %v: !map) -> (!map, !map) {
  %w = arith.constant dense<0.5> : tensor<3x1x1xf32>
  %empty = tensor.empty() : !map
  %i = snn.conv1d ins(%x, %w) out(%empty) : tensor<1x2xf32>, tensor<3x1x1xf32> -> !map
  %next = arith.addf %v, %i : !map
  return %next, %next : !map, !map
}

// -----

// With four channels there are no holes. Their transpose is then plain already, and costs nothing.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK: %[[I:.*]] = snn.conv1d
// CHECK-NEXT: %[[Y:.*]] = snn.view %[[I]] : tensor<4x2xf32> -> tensor<2x4xf32>
// CHECK-NEXT: return %[[Y]]
func.func @snn_forward_step(%x: tensor<1x2xf32>) -> tensor<2x4xf32> {
  %w = arith.constant dense<0.5> : tensor<4x1x1xf32>
  %map = tensor.empty() : tensor<4x2xf32>
  %i = snn.conv1d ins(%x, %w) out(%map) : tensor<1x2xf32>, tensor<4x1x1xf32> -> tensor<4x2xf32>
  %rows = tensor.empty() : tensor<2x4xf32>
  %y = linalg.transpose ins(%i : tensor<4x2xf32>) outs(%rows : tensor<2x4xf32>) permutation = [1, 0]
  return %y : tensor<2x4xf32>
}
