// RUN: snn-opt %s --snn-select-target=triple=riscv32imac-unknown-none-elf --snn-delay-sums --split-input-file | FileCheck %s

// Each delay gets a row of sums, and one more row stays 0. The delay and its states are gone.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK-SAME: %[[PENDING:[a-z0-9]*]]: tensor<5xf32> {snn.name = "pending", snn.role = "state"})
// CHECK-NOT: snn.delay
// CHECK: %[[W:.*]] = arith.constant dense<{{\[\[}}4.000000e+00], [3.000000e+00], [2.000000e+00], [1.000000e+00], [0.000000e+00]]>
// CHECK: %[[SUMS:.*]] = snn.linear ins(%arg0, %[[W]]) {{.*}} {snn.node = "fc"}
// CHECK: arith.addf %[[SUMS]], %[[PENDING]]
// CHECK: arith.constant dense<[1, 2, 3, 4, 4]>
func.func @snn_forward_step(%x: tensor<1xf32>, %past: tensor<4x4xf32>, %cursor: tensor<1xi32>)
    -> (tensor<4x4xf32>, tensor<1xi32>, tensor<1xf32>) {
  %first = arith.constant dense<0> : tensor<4xi32>
  %steps = arith.constant dense<[3, 2, 1, 0]> : tensor<4xi32>
  %w = arith.constant dense<[[1.0, 2.0, 3.0, 4.0]]> : tensor<1x4xf32>
  %empty = tensor.empty() : tensor<4xf32>
  %copies = snn.gather ins(%x, %first) out(%empty) : tensor<1xf32>, tensor<4xi32> -> tensor<4xf32>
  %d:3 = snn.delay ins(%copies, %steps) state(%past, %cursor) out(%empty)
      : tensor<4xf32>, tensor<4xi32>, tensor<4x4xf32>, tensor<1xi32> -> tensor<4xf32>
  %y = snn.linear ins(%d#0, %w) out(%x) {snn.node = "fc"} : tensor<4xf32>, tensor<1x4xf32> -> tensor<1xf32>
  return %d#1, %d#2, %y : tensor<4x4xf32>, tensor<1xi32>, tensor<1xf32>
}

// -----

// With one delay for each element there are no copies to save.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK: snn.delay
func.func @snn_forward_step(%x: tensor<4xf32>, %past: tensor<4x4xf32>, %cursor: tensor<1xi32>)
    -> (tensor<4x4xf32>, tensor<1xi32>, tensor<4xf32>) {
  %steps = arith.constant dense<[3, 2, 1, 0]> : tensor<4xi32>
  %w = arith.constant dense<0.5> : tensor<4x4xf32>
  %d:3 = snn.delay ins(%x, %steps) state(%past, %cursor) out(%x)
      : tensor<4xf32>, tensor<4xi32>, tensor<4x4xf32>, tensor<1xi32> -> tensor<4xf32>
  %y = snn.linear ins(%d#0, %w) out(%x) : tensor<4xf32>, tensor<4x4xf32> -> tensor<4xf32>
  return %d#1, %d#2, %y : tensor<4x4xf32>, tensor<1xi32>, tensor<4xf32>
}
