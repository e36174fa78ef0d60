// RUN: snn-opt %s --snn-compose-moves --split-input-file | FileCheck %s --implicit-check-not=linalg.transpose --implicit-check-not=_slice --implicit-check-not=_shape

// A transpose and a slice of it are one gather.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK: %[[INDICES:.*]] = arith.constant dense<{{\[}}[1, 4], [2, 5]]>
// CHECK: %[[Y:.*]] = snn.gather ins(%arg0, %[[INDICES]])
// CHECK-NEXT: return %[[Y]]
func.func @snn_forward_step(%x: tensor<2x3xf32>) -> tensor<2x2xf32> {
  %empty = tensor.empty() : tensor<3x2xf32>
  %t = linalg.transpose ins(%x : tensor<2x3xf32>) outs(%empty : tensor<3x2xf32>) permutation = [1, 0]
  %y = tensor.extract_slice %t[1, 0] [2, 2] [1, 1] : tensor<3x2xf32> to tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// -----

// A reshape moves nothing, and a constant is moved now.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK-NEXT: %[[FLAT:.*]] = snn.view %arg0 : tensor<1x2xf32> -> tensor<2xf32>
// CHECK-NEXT: %[[PART:.*]] = arith.constant dense<[1.{{.*}}, 3.{{.*}}]>
// CHECK-NEXT: arith.addf %[[FLAT]], %[[PART]]
func.func @snn_forward_step(%x: tensor<1x2xf32>) -> tensor<2xf32> {
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<1x2xf32> into tensor<2xf32>
  %all = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %part = tensor.extract_slice %all[0] [2] [2] : tensor<3xf32> to tensor<2xf32>
  %y = arith.addf %flat, %part : tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// A concatenation chooses between its parts.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK: %[[IS_SECOND:.*]] = arith.constant dense<[false, false, true, true]>
// CHECK: arith.select %[[IS_SECOND]]
func.func @snn_forward_step(%x: tensor<2xf32>) -> tensor<4xf32> {
  %negated = arith.negf %x : tensor<2xf32>
  %y = tensor.concat dim(0) %x, %negated : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// A synapse on rows is a convolution along them.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK: snn.conv1d {{.*}} {snn.node = "rows"} : tensor<3x5xf32>, tensor<4x3x1xf32> -> tensor<4x5xf32>
func.func @snn_forward_step(%x: tensor<5x3xf32>) -> tensor<5x4xf32> {
  %w = arith.constant dense<0.5> : tensor<4x3xf32>
  %empty = tensor.empty() : tensor<5x4xf32>
  %y = snn.linear ins(%x, %w) out(%empty) {snn.node = "rows"} : tensor<5x3xf32>, tensor<4x3xf32> -> tensor<5x4xf32>
  return %y : tensor<5x4xf32>
}
