// RUN: snn-opt %s --snn-to-values --split-input-file | FileCheck %s

// A global becomes a constant, a state an argument and a result, and a sum an op on whole tensors.
// CHECK-NOT: memref.global
// CHECK-LABEL: func.func @snn_forward_step
// CHECK-SAME: (%arg0: tensor<2xf32> {{.*}}"input"}, %arg1: tensor<2xf32> {{.*}}"state"})
// CHECK-SAME: attributes {user.note = "kept"}
// CHECK: %[[BIAS:.*]] = arith.constant {snn.symbol = "bias"} dense<[1.{{.*}}, 2.{{.*}}]> : tensor<2xf32>
// CHECK: %[[SUM:.*]] = arith.addf %arg0, %[[BIAS]] {snn.node = "sum"} : tensor<2xf32>
// CHECK: %[[LI:.*]]:2 = snn.li ins(%[[SUM]]) state(%arg1)
// CHECK: return %[[LI]]#1, %[[LI]]#0
// CHECK: func.func @other(%{{.*}}: memref<2xf32>)
memref.global "private" constant @bias : memref<2xf32> = dense<[1.0, 2.0]>
func.func @snn_forward_step(%x: memref<2xf32>, %v: memref<2xf32>, %y: memref<2xf32>) attributes {user.note = "kept"} {
  %bias = memref.get_global @bias : memref<2xf32>
  %sum = memref.alloca() : memref<2xf32>
  linalg.add {snn.node = "sum"} ins(%x, %bias : memref<2xf32>, memref<2xf32>) outs(%sum : memref<2xf32>)
  snn.li ins(%sum) state(%v) out(%y) : memref<2xf32>, memref<2xf32> -> memref<2xf32>
  return
}
func.func @other(%x: memref<2xf32>) {
  return
}

// -----

// A view is read as a slice and written as an insert. A reduction is not elementwise, and stays.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK: %[[HALF:.*]] = tensor.extract_slice %arg0[1] [2] [2]
// CHECK: %[[NEXT:.*]] = tensor.insert_slice %[[HALF]] into %arg1[0] [2] [1]
// CHECK: %[[TOTAL:.*]] = linalg.reduce {{.*}}ins(%[[NEXT]] : tensor<4xf32>) outs(%arg2 : tensor<f32>)
// CHECK: return %[[NEXT]], %[[TOTAL]], %[[TOTAL]]
func.func @snn_forward_step(%x: memref<4xf32>, %past: memref<4xf32>, %total: memref<f32>, %y: memref<f32>) {
  %odd = memref.subview %x[1] [2] [2] : memref<4xf32> to memref<2xf32, strided<[2], offset: 1>>
  %front = memref.subview %past[0] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1]>>
  memref.copy %odd, %front : memref<2xf32, strided<[2], offset: 1>> to memref<2xf32, strided<[1]>>
  linalg.reduce { arith.addf } ins(%past : memref<4xf32>) outs(%total : memref<f32>) dimensions = [0]
  memref.copy %total, %y : memref<f32> to memref<f32>
  return
}
