// RUN: snn-opt %s --snn-legalize --split-input-file | FileCheck %s

!t = tensor<2x3xf32>

// CHECK-LABEL: func.func @snn_forward_step
// CHECK: linalg.reduce ins(%arg0 {{.*}} dimensions = [1]
// CHECK: %[[POWERS:.*]] = math.exp
// CHECK: linalg.reduce {{.*}}ins(%[[POWERS]] {{.*}} dimensions = [1]
// CHECK: arith.divf %[[POWERS]], %{{.*}} {snn.node = "shares"}
// CHECK-NOT: linalg.softmax
func.func @snn_forward_step(%x: !t) -> !t {
  %empty = tensor.empty() : !t
  %y = linalg.softmax {snn.node = "shares"} dimension(1) ins(%x : !t) outs(%empty : !t) -> !t
  return %y : !t
}

// -----

!t = tensor<2xi32>

// Only a divisor that might trap is guarded.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK: %[[THREE:.*]] = arith.constant dense<3>
// CHECK-NEXT: %[[THIRD:.*]] = arith.divsi %arg0, %[[THREE]]
// CHECK: %[[SAFE:.*]] = arith.select %{{.*}}, %{{.*}}, %[[THIRD]]
// CHECK-NEXT: arith.remsi %arg0, %[[SAFE]]
func.func @snn_forward_step(%x: !t) -> !t {
  %three = arith.constant dense<3> : !t
  %third = arith.divsi %x, %three : !t
  %y = arith.remsi %x, %third : !t
  return %y : !t
}

// -----

!t = tensor<2xf32>

// A power that is too large is not computed.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK: %[[LARGEST:.*]] = arith.constant dense<88.72
// CHECK: %[[SAFE:.*]] = arith.select %{{.*}}, %arg0, %[[LARGEST]]
// CHECK: %[[POWER:.*]] = math.exp %[[SAFE]]
// CHECK: %[[INFINITY:.*]] = arith.constant dense<0x7F800000>
// CHECK: arith.select %{{.*}}, %[[INFINITY]], %[[POWER]]
func.func @snn_forward_step(%x: !t) -> !t {
  %y = math.exp %x : !t
  return %y : !t
}

// -----

!t = tensor<2xf32>

// A state that decays is flushed. One that is only copied is not, and nor is the output.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK: %[[DECAYED:.*]] = arith.mulf
// CHECK: arith.bitcast %[[DECAYED]]
// CHECK: %[[FLUSHED:.*]] = arith.select %{{.*}}, %[[DECAYED]]
// CHECK-NEXT: return %[[FLUSHED]], %arg0, %[[DECAYED]]
func.func @snn_forward_step(%x: !t, %v: !t, %previous: !t) -> (!t, !t, !t) {
  %half = arith.constant dense<0.5> : !t
  %sum = arith.addf %v, %previous : !t
  %decayed = arith.mulf %sum, %half : !t
  return %decayed, %x, %decayed : !t, !t, !t
}

// -----

!t = tensor<2xf16>

// The polynomial is for f32, and LLVM has no power with a vector of integers.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK: math.erf %{{.*}} : tensor<2xf32>
// CHECK: math.powf {{.*}} : tensor<2xf32>
// CHECK: math.sqrt %{{.*}} : tensor<2xf16>
func.func @snn_forward_step(%x: !t) -> !t {
  %n = arith.constant dense<[2, 3]> : tensor<2xi32>
  %erf = math.erf %x : !t
  %power = math.fpowi %erf, %n : !t, tensor<2xi32>
  %y = math.sqrt %power : !t
  return %y : !t
}
