// RUN: snn-opt %s --split-input-file --snn-expand | FileCheck %s --implicit-check-not=snn.lif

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

// -----

!t = tensor<2xi32>
!counts = tensor<2xi16>

// A common threshold divides as a constant, which needs no division instruction.
// CHECK: %[[THRESHOLD:.*]] = arith.constant dense<4096>
// CHECK: arith.divsi %{{.*}}, %[[THRESHOLD]]
func.func @snn_forward_step(%x: !t, %v: !t) -> (!t, !counts) {
  %empty = tensor.empty() : !counts
  %s, %next = snn.lif ins(%x) state(%v) out(%empty) fire(count) reset(subtract)
      {d_scale = 12 : i64, decay_int = 3686 : i64, threshold_int = 4096 : i64} : !t, !t -> !counts
  return %next, %s : !t, !counts
}
