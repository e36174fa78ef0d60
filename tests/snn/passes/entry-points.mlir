// RUN: snn-opt %s --convert-snn-to-linalg --snn-entry-points | FileCheck %s --implicit-check-not=memref.alloca --implicit-check-not=snn_forward_step

// The reset gives the state its initial value.
// CHECK: memref.global "private" constant @[[INITIAL:.*]] : memref<2x2xf32> = dense<1.5
// CHECK: func.func @snn_reset(%arg0: memref<64xi8>)
// CHECK: memref.get_global @[[INITIAL]]

// Ports are flat, the state is a part of one block of bytes, and the buffer a part of another.
// CHECK: func.func @snn_step(%arg0: memref<4xf32>, %arg1: memref<4xf32>, %arg2: memref<64xi8>, %arg3: memref<64xi8>)
// CHECK-SAME: snn.frames = 1 {{.*}} snn.scratch_bytes = 64 {{.*}} snn.state_bytes = 64
// CHECK: memref.view %arg2{{.*}} to memref<2x2xf32>
// CHECK: memref.view %arg3{{.*}} to memref<2x2xf32>
!m = memref<2x2xf32>
func.func @snn_forward_step(%x: !m, %v: !m {snn.initial = dense<1.5> : tensor<2x2xf32>}, %y: !m) {
  %scaled = memref.alloca() : !m
  snn.scale ins(%x, %x) out(%scaled) : !m, !m -> !m
  snn.li ins(%scaled) state(%v) out(%y) {decay_float = 0.5} : !m, !m -> !m
  return
}
