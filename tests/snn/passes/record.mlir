// RUN: snn-opt %s --snn-record=nodes=first:voltage,first | FileCheck %s
// RUN: not snn-opt %s --snn-record=nodes=third 2>&1 | FileCheck %s --check-prefix=UNKNOWN

!t = tensor<2xf32>

// The second layer and its state are not needed for what is recorded.
// CHECK: func.func @snn_forward_step
// CHECK-SAME: {snn.name = "first:voltage", snn.role = "output"}, tensor<2xf32> {snn.name = "first", snn.role = "output"}
// CHECK: %[[FIRST:.*]]:2 = snn.lif
// CHECK-NEXT: return %[[FIRST]]#1, %[[FIRST]]#1, %[[FIRST]]#0 :
// UNKNOWN: error: {{.*}}'third'{{.*}}'first', 'second'
func.func @snn_forward_step(%x: !t, %u: !t, %v: !t) -> (!t, !t, !t) {
  %empty = tensor.empty() : !t
  %s, %next_u = snn.lif ins(%x) state(%u) out(%empty) {snn.node = "first"} : !t, !t -> !t
  %y, %next_v = snn.li ins(%s) state(%v) out(%empty) {snn.node = "second"} : !t, !t -> !t
  return %next_u, %next_v, %y : !t, !t, !t
}
