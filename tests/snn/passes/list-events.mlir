// RUN: snn-opt %s --snn-select-target=triple=aarch64-linux-gnu --snn-compose-moves --snn-choose-kernels --snn-assign-layouts --snn-list-events --split-input-file | FileCheck %s

!t = tensor<2xf32>
!w = tensor<2x2xf32>

// Two synapses share a list. An input may be any number, but a threshold gives only 0 and 1.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK: %[[X:.*]] = snn.events %arg0
// CHECK-NEXT: snn.linear ins(%[[X]],
// CHECK-NEXT: snn.linear ins(%[[X]],
// CHECK-NEXT: %[[S:.*]] = snn.threshold
// CHECK-NEXT: %[[SPIKES:.*]] = snn.events binary %[[S]]
// CHECK-NEXT: snn.linear ins(%[[SPIKES]],
func.func @snn_forward_step(%x: !t) -> !t {
  %w = arith.constant dense<0.5> : !w
  %empty = tensor.empty() : !t
  %a = snn.linear ins(%x, %w) out(%empty) : !t, !w -> !t
  %b = snn.linear ins(%x, %w) out(%empty) : !t, !w -> !t
  %s = snn.threshold ins(%a, %b) out(%empty) : !t, !t -> !t
  %y = snn.linear ins(%s, %w) out(%empty) : !t, !w -> !t
  return %y : !t
}

// -----

!map = tensor<1x2x2xf32>
!one = tensor<1x1x1xf32>

// A sum pool takes the events of an input, which is mostly 0, but reads currents as they are. A max
// pool never takes events.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK: %[[X:.*]] = snn.events %arg0
// CHECK-NEXT: snn.sumpool2d ins(%[[X]])
// CHECK-NEXT: %[[CURRENTS:.*]] = math.tanh
// CHECK-NEXT: snn.sumpool2d ins(%[[CURRENTS]])
// CHECK-NEXT: snn.maxpool2d ins(%arg0)
func.func @snn_forward_step(%x: !map) -> (!one {snn.role = "output"}, !one {snn.role = "output"}, !one) {
  %empty = tensor.empty() : !one
  %a = snn.sumpool2d ins(%x) out(%empty) {kernel = array<i64: 2, 2>} : !map -> !one
  %currents = math.tanh %x : !map
  %b = snn.sumpool2d ins(%currents) out(%empty) {kernel = array<i64: 2, 2>} : !map -> !one
  %c = snn.maxpool2d ins(%x) out(%empty) {kernel = array<i64: 2, 2>} : !map -> !one
  return %a, %b, %c : !one, !one, !one
}
