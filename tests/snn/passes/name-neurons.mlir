// RUN: snn-opt %s --split-input-file --snn-name-neurons | FileCheck %s --implicit-check-not=arith.cmpf

!t = tensor<2xf32>

// As snnTorch's Leaky: the reset comes a step late. The spikes' name and attributes go to the op.
// CHECK: %[[N:.*]]:2 = snn.lif ins(%arg0) state(%arg1) {{.*}} reset(subtract_late) decay(
// CHECK-SAME: {lab.core = 2 : i64, snn.node = "cells", threshold_float = 1.500000e+00 : f64}
// CHECK-NEXT: return %[[N]]#1, %[[N]]#0
func.func @snn_forward_step(%x: !t, %v: !t) -> (!t, !t) {
  %zero = arith.constant dense<0.0> : !t
  %beta = arith.constant dense<[0.0, 0.75]> : !t
  %threshold = arith.constant dense<1.5> : !t
  %old_excess = arith.subf %v, %threshold : !t
  %was = arith.cmpf ogt, %old_excess, %zero : !t
  %reset = arith.uitofp %was : tensor<2xi1> to !t
  %kept = arith.mulf %beta, %v : !t
  %charged = arith.addf %kept, %x : !t
  %drop = arith.mulf %reset, %threshold : !t
  %next = arith.subf %charged, %drop : !t
  %excess = arith.subf %next, %threshold : !t
  %fired = arith.cmpf ogt, %excess, %zero : !t
  %s = arith.uitofp %fired {snn.node = "cells", lab.core = 2} : tensor<2xi1> to !t
  return %next, %s : !t, !t
}

// -----

!t = tensor<2xf32>

// As SpikingJelly's LIF: v + (x - (v - v_reset)) / tau, with the reset as a blend.
// CHECK: snn.lif ins(%arg0) {{.*}} fire(at_or_above) {decay_float = 7.500000e-01 : f64, drift_float = -1.250000e-01 : f64,
// CHECK-SAME: gain_float = 2.500000e-01 : f64, threshold_float = 1.000000e+00 : f64, v_reset_float = -5.000000e-01 : f64}
func.func @snn_forward_step(%x: !t, %v: !t) -> (!t, !t) {
  %one = arith.constant dense<1.0> : !t
  %tau = arith.constant dense<4.0> : !t
  %rest = arith.constant dense<-0.5> : !t
  %above_rest = arith.subf %v, %rest : !t
  %pull = arith.subf %x, %above_rest : !t
  %change = arith.divf %pull, %tau : !t
  %u = arith.addf %v, %change : !t
  %fired = arith.cmpf ole, %one, %u : !t
  %s = arith.uitofp %fired : tensor<2xi1> to !t
  %silent = arith.subf %one, %s : !t
  %kept = arith.mulf %silent, %u : !t
  %reset = arith.mulf %s, %rest : !t
  %next = arith.addf %kept, %reset : !t
  return %next, %s : !t, !t
}

// -----

!t = tensor<2xf32>

// As Norse's LI: the voltage takes the current before that decays. The state keeps its meaning.
// CHECK: %[[N:.*]]:3 = snn.cubali ins(%arg0) state(%arg1, %arg2) {{.*}} {cur_decay_float = 5.000000e-01 : f64,
// CHECK-SAME: cur_gain_float = 5.000000e-01 : f64, gain_float = 2.000000e+00 : f64, vol_decay_float = 1.000000e+00 : f64}
// CHECK-NEXT: return %[[N]]#1, %[[N]]#2, %[[N]]#0
func.func @snn_forward_step(%x: !t, %i: !t, %v: !t) -> (!t, !t, !t) {
  %half = arith.constant dense<0.5> : !t
  %jumped = arith.addf %i, %x : !t
  %next_v = arith.addf %v, %jumped : !t
  %next_i = arith.mulf %jumped, %half : !t
  return %next_i, %next_v, %next_v : !t, !t, !t
}

// -----

!t = tensor<2xf32>

// As Sinabs' IAF: spikes are counted up to a limit, and the voltage has a floor.
// CHECK: snn.lif {{.*}} fire(count) reset(subtract) {decay_float = 1.000000e+00 : f64, max_spikes = 3 : i64,
// CHECK-SAME: threshold_float = 5.000000e-01 : f64, v_min_float = -1.000000e+00 : f64}
func.func @snn_forward_step(%x: !t, %v: !t) -> (!t, !t) {
  %zero = arith.constant dense<0.0> : !t
  %half = arith.constant dense<0.5> : !t
  %most = arith.constant dense<3.0> : !t
  %floor = arith.constant dense<-1.0> : !t
  %u = arith.addf %v, %x : !t
  %is_positive = arith.cmpf ogt, %u, %zero : !t
  %positive = arith.uitofp %is_positive : tensor<2xi1> to !t
  %ratio = arith.divf %u, %half : !t
  %whole = math.trunc %ratio : !t
  %count = arith.mulf %positive, %whole : !t
  %s = arith.minimumf %count, %most : !t
  %drop = arith.mulf %s, %half : !t
  %left = arith.subf %u, %drop : !t
  %height = arith.subf %left, %floor : !t
  %raised = arith.maximumf %height, %zero : !t
  %next = arith.addf %raised, %floor : !t
  return %next, %s : !t, !t
}

// -----

!t = tensor<2xf32>

// A state with the last spikes is dropped, if it only says that the voltage is above the threshold.
// Two inputs with different weights are scaled and added.
// CHECK: func.func @snn_forward_step(%arg0: {{[^%]*}}, %arg1: {{[^%]*}}, %arg2: {{[^%]*}}) ->
// CHECK: %[[SCALED:.*]] = snn.scale ins(%arg1
// CHECK: %[[SUM:.*]] = arith.addf %arg0, %[[SCALED]]
// CHECK: snn.lif ins(%[[SUM]]) state(%arg2) {{.*}} reset(zero_first)
func.func @snn_forward_step(%x: !t, %y: !t {snn.role = "input"}, %v: !t, %z: !t) -> (!t, !t, !t) {
  %one = arith.constant dense<1.0> : !t
  %silent = arith.subf %one, %z : !t
  %kept = arith.mulf %v, %silent : !t
  %excited = arith.addf %kept, %x : !t
  %next = arith.subf %excited, %y : !t
  %fired = arith.cmpf ogt, %next, %one : !t
  %s = arith.uitofp %fired : tensor<2xi1> to !t
  return %next, %s, %s : !t, !t, !t
}

// -----

!t = tensor<2xf32>

// One neuron subtracts a little less than its threshold, so the layer is no named op.
// CHECK: func.func
// CHECK-NOT: snn.li
// CHECK: arith.cmpf
func.func @snn_forward_step(%x: !t, %v: !t) -> (!t, !t) {
  %one = arith.constant dense<1.0> : !t
  %drop = arith.constant dense<[1.0, 0.9999999]> : !t
  %u = arith.addf %v, %x : !t
  %fired = arith.cmpf ogt, %u, %one : !t
  %s = arith.uitofp %fired : tensor<2xi1> to !t
  %lowered = arith.subf %u, %drop : !t
  %next = arith.select %fired, %lowered, %u : tensor<2xi1>, !t
  return %next, %s : !t, !t
}

// -----

!t = tensor<2xf32>

// Nor is an integrator with a ceiling, however far away that is.
// CHECK: func.func
// CHECK-NOT: snn.li
// CHECK: arith.minimumf
func.func @snn_forward_step(%x: !t, %v: !t) -> (!t, !t) {
  %ceiling = arith.constant dense<1.0e20> : !t
  %u = arith.addf %v, %x : !t
  %next = arith.minimumf %u, %ceiling : !t
  return %next, %next : !t, !t
}

// -----

!t = tensor<2xf32>

// The op would hide the voltage before its reset, which is the output here.
// CHECK: func.func
// CHECK-NOT: snn.li
// CHECK: arith.cmpf
func.func @snn_forward_step(%x: !t, %v: !t) -> (!t, !t) {
  %zero = arith.constant dense<0.0> : !t
  %one = arith.constant dense<1.0> : !t
  %u = arith.addf %v, %x : !t
  %fired = arith.cmpf ogt, %u, %one : !t
  %next = arith.select %fired, %zero, %u : tensor<2xi1>, !t
  return %next, %u : !t, !t
}
