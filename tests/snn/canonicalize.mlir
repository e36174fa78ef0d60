// RUN: snn-opt %s --split-input-file --canonicalize --symbol-dce | FileCheck %s

// CHECK-NOT: memref.global
// CHECK-LABEL: @zero_bias
// CHECK-NEXT: snn.linear ins(%arg0, %arg1) out(%arg2) {snn.node = "fc"}
memref.global "private" constant @zeros : memref<3xf32> = dense<0.0>
func.func @zero_bias(%x: memref<2xf32>, %w: memref<3x2xf32>, %y: memref<3xf32>) {
  %b = memref.get_global @zeros : memref<3xf32>
  snn.linear ins(%x, %w) bias(%b : memref<3xf32>) out(%y) {snn.node = "fc"}
      : memref<2xf32>, memref<3x2xf32> -> memref<3xf32>
  return
}

// -----

// CHECK-LABEL: @bias_that_may_change
// CHECK: snn.linear {{.*}} bias
memref.global "private" @zeros : memref<3xf32> = dense<0.0>
func.func @bias_that_may_change(%x: memref<2xf32>, %w: memref<3x2xf32>, %y: memref<3xf32>) {
  %b = memref.get_global @zeros : memref<3xf32>
  snn.linear ins(%x, %w) bias(%b : memref<3xf32>) out(%y)
      : memref<2xf32>, memref<3x2xf32> -> memref<3xf32>
  return
}

// -----

// CHECK-LABEL: @rescales
// CHECK-NEXT: snn.convert ins(%arg0) out(%arg1) {snn.node = "edge", unit = 2.500000e-01
// CHECK-NEXT: snn.rescale {{.*}} limit = 9
// CHECK-NEXT: snn.rescale {{.*}} w_scale = 1
func.func @rescales(%x: memref<2xi16>, %y: memref<2xi32>) {
  snn.rescale ins(%x) out(%y) {w_scale = 2, d_scale = 2, snn.node = "edge"} : memref<2xi16> -> memref<2xi32>
  snn.rescale ins(%x) out(%y) {w_scale = 2, d_scale = 2, limit = 9} : memref<2xi16> -> memref<2xi32>
  snn.rescale ins(%x) out(%y) {w_scale = 1, d_scale = 2} : memref<2xi16> -> memref<2xi32>
  return
}

// A rule makes the rescale a copy, and a Rust pattern then takes the copy out.
// CHECK-LABEL: @rescale_before_neurons
// CHECK-NEXT: %[[SUM:.*]] = memref.alloca
// CHECK-NEXT: snn.linear {{.*}} out(%[[SUM]])
// CHECK-NEXT: snn.li ins(%[[SUM]])
func.func @rescale_before_neurons(%x: memref<2xi8>, %w: memref<2x2xi8>, %v: memref<2xi32>, %y: memref<2xi32>) {
  %sum = memref.alloca() : memref<2xi32>
  snn.linear ins(%x, %w) out(%sum) : memref<2xi8>, memref<2x2xi8> -> memref<2xi32>
  %same = memref.alloca() : memref<2xi32>
  snn.rescale ins(%sum) out(%same) {w_scale = 6, d_scale = 6} : memref<2xi32> -> memref<2xi32>
  snn.li ins(%same) state(%v) out(%y) {d_scale = 6} : memref<2xi32>, memref<2xi32> -> memref<2xi32>
  return
}

// -----

// CHECK-LABEL: @scale_by_one
// CHECK-NEXT: snn.convert ins(%arg0) out(%arg1) :
memref.global "private" constant @ones : memref<2xf32> = dense<1.0>
func.func @scale_by_one(%x: memref<2xf32>, %y: memref<2xf32>) {
  %s = memref.get_global @ones : memref<2xf32>
  snn.scale ins(%x, %s) out(%y) : memref<2xf32>, memref<2xf32> -> memref<2xf32>
  return
}

// -----

// CHECK-LABEL: @scale_after_weights
// CHECK: snn.linear {{.*}} {snn.node = "gain"}
// CHECK-NEXT: snn.li
// CHECK: @w_scaled : memref<2x2xf32> = dense<{{\[\[}}2.000000e+00, 4.000000e+00], [-3.000000e+00, -4.000000e+00]]>
// CHECK-NEXT: @b_scaled : memref<2xf32> = dense<[1.000000e+01, -6.000000e+00]>
memref.global "private" constant @w : memref<2x2xf32> = dense<[[1.0, 2.0], [3.0, 4.0]]>
memref.global "private" constant @b : memref<2xf32> = dense<[5.0, 6.0]>
memref.global "private" constant @s : memref<2xf32> = dense<[2.0, -1.0]>
func.func @scale_after_weights(%x: memref<2xf32>, %v: memref<2xf32>, %y: memref<2xf32>) {
  %w = memref.get_global @w : memref<2x2xf32>
  %b = memref.get_global @b : memref<2xf32>
  %sum = memref.alloca() : memref<2xf32>
  snn.linear ins(%x, %w) bias(%b : memref<2xf32>) out(%sum) {snn.node = "fc"}
      : memref<2xf32>, memref<2x2xf32> -> memref<2xf32>
  %s = memref.get_global @s : memref<2xf32>
  %scaled = memref.alloca() : memref<2xf32>
  snn.scale ins(%sum, %s) out(%scaled) {snn.node = "gain"} : memref<2xf32>, memref<2xf32> -> memref<2xf32>
  snn.li ins(%scaled) state(%v) out(%y) : memref<2xf32>, memref<2xf32> -> memref<2xf32>
  return
}

// -----

// The positions of one channel share its weights, so they cannot take different factors.
// CHECK-LABEL: @factors_within_a_channel
// CHECK: snn.scale
memref.global "private" constant @w : memref<1x1x1xf32> = dense<3.0>
memref.global "private" constant @s : memref<1x2xf32> = dense<[[2.0, -1.0]]>
func.func @factors_within_a_channel(%x: memref<1x2xf32>, %v: memref<1x2xf32>, %y: memref<1x2xf32>) {
  %w = memref.get_global @w : memref<1x1x1xf32>
  %s = memref.get_global @s : memref<1x2xf32>
  %sum = memref.alloca() : memref<1x2xf32>
  %scaled = memref.alloca() : memref<1x2xf32>
  snn.conv1d ins(%x, %w) out(%sum) : memref<1x2xf32>, memref<1x1x1xf32> -> memref<1x2xf32>
  snn.scale ins(%sum, %s) out(%scaled) : memref<1x2xf32>, memref<1x2xf32> -> memref<1x2xf32>
  snn.li ins(%scaled) state(%v) out(%y) : memref<1x2xf32>, memref<1x2xf32> -> memref<1x2xf32>
  return
}
