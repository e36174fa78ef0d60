// RUN: snn-opt %s --snn-to-buffers --split-input-file | FileCheck %s

!t = tensor<2xf32>

// A tree of arithmetic is one loop. The neurons update their state, and write the output, in place.
// CHECK: memref.global "private" constant @[[BIAS:.*]] : memref<2xf32> = dense<[1.{{.*}}, 2.{{.*}}]>
// CHECK-LABEL: func.func @snn_forward_step
// CHECK-SAME: (%arg0: memref<2xf32> {{.*}}"input"}, %arg1: memref<2xf32> {{.*}}"state"}, %arg2: memref<2xf32> {{.*}}"output"})
// CHECK: linalg.generic {{.*}} outs(%[[SUM:.*]] : memref<2xf32>)
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK: snn.li ins(%[[SUM]]) state(%arg1) out(%arg2)
// CHECK-NEXT: return
func.func @snn_forward_step(%x: !t, %v: !t) -> (!t, !t) {
  %bias = arith.constant dense<[1.0, 2.0]> : !t
  %square = arith.mulf %x, %x : !t
  %sum = arith.addf %square, %bias : !t
  %empty = tensor.empty() : !t
  %y, %next = snn.li ins(%sum) state(%v) out(%empty) : !t, !t -> !t
  return %next, %y : !t, !t
}

// -----

!t = tensor<2xf32>

// The old voltage is needed afterwards, so the neurons work on a copy.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK: memref.copy %arg1, %[[COPY:.*]] : memref
// CHECK: snn.li ins(%arg0) state(%[[COPY]])
// CHECK: linalg.generic {{.*}}%arg1{{.*}} outs(%arg2
// CHECK: memref.copy %[[COPY]], %arg1
func.func @snn_forward_step(%x: !t, %v: !t) -> (!t, !t) {
  %empty = tensor.empty() : !t
  %y, %next = snn.li ins(%x) state(%v) out(%empty) : !t, !t -> !t
  %change = arith.subf %y, %v : !t
  return %next, %change : !t, !t
}
