// RUN: snn-opt %s --snn-expand | FileCheck %s --implicit-check-not=snn.lif

!t = tensor<2xf32>

// The neurons become arithmetic, and their name goes to the spikes. A synapse is not elementwise.
// CHECK: %[[CURRENT:.*]] = snn.linear
// CHECK: arith.mulf %{{.*}}, %arg1
// CHECK: %[[V:.*]] = arith.addf %{{.*}}, %[[CURRENT]]
// CHECK: %[[FIRES:.*]] = arith.cmpf ogt, %[[V]]
// CHECK: %[[SPIKES:.*]] = arith.select %[[FIRES]], {{.*}} {snn.node = "cells"}
// CHECK: %[[LOWERED:.*]] = arith.subf %[[V]]
// CHECK: %[[NEXT:.*]] = arith.select %[[FIRES]], %[[LOWERED]], %[[V]]
// CHECK: return %[[NEXT]], %[[SPIKES]]
func.func @snn_forward_step(%x: !t, %v: !t) -> (!t, !t) {
  %w = arith.constant dense<0.5> : tensor<2x2xf32>
  %empty = tensor.empty() : !t
  %i = snn.linear ins(%x, %w) out(%empty) : !t, tensor<2x2xf32> -> !t
  %s, %next = snn.lif ins(%i) state(%v) out(%empty) reset(subtract)
      {decay_float = 0.5, threshold_float = 1.0, snn.node = "cells"} : !t, !t -> !t
  return %next, %s : !t, !t
}
