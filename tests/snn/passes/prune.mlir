// RUN: snn-opt %s --snn-prune | FileCheck %s --implicit-check-not=unused --implicit-check-not=arith.mulf

!t = tensor<2xf32>

// A state that only feeds itself goes. One that reaches the output a step later stays, as inputs do.
// CHECK: func.func @snn_forward_step({{.*}}"idle"{{.*}}"late"
// CHECK-NEXT: %[[NEXT:.*]] = arith.negf %arg0
// CHECK-NEXT: return %[[NEXT]], %arg2 :
func.func @snn_forward_step(%x: !t, %idle: !t {snn.role = "input", snn.name = "idle"},
    %unused: !t {snn.name = "unused"}, %late: !t {snn.name = "late"}) -> (!t, !t, !t) {
  %product = arith.mulf %unused, %idle : !t
  %next = arith.negf %x : !t
  return %product, %next, %late : !t, !t, !t
}
