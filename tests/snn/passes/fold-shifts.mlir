// RUN: snn-opt %s --snn-select-target=triple=aarch64-linux-gnu --snn-fold-shifts --snn-prune | FileCheck %s
// RUN: snn-opt %s --snn-select-target=triple=riscv32imac-unknown-none-elf --snn-fold-shifts | FileCheck %s --check-prefix=SCALAR

!t = tensor<2xi32>
!f = tensor<2xi8>

// SCALAR-NOT: d_scale = 0
func.func @snn_forward_step(%x: !t) -> (!t {snn.role = "output"}, !t) {
  %factors = arith.constant dense<[3, -5]> : !f
  %empty = tensor.empty() : !t

  // A shift to the left moves into the factors, and the limit shrinks to match.
  // CHECK: %[[LIMITED:.*]] = snn.rescale ins(%arg0) {{.*}} {d_scale = 0 : i64, limit = 25 : i64, w_scale = 0 : i64}
  // CHECK: %[[FACTORS:.*]] = arith.constant dense<[12, -20]> : tensor<2xi32>
  // CHECK: snn.scale ins(%[[LIMITED]], %[[FACTORS]])
  %left = snn.rescale ins(%x) out(%empty) {w_scale = 6, d_scale = 8, limit = 100} : !t -> !t
  %y = snn.scale ins(%left, %factors) out(%empty) : !t, !f -> !t

  // A shift to the right drops bits, so it must come first.
  // CHECK: %[[RIGHT:.*]] = snn.rescale ins(%arg0) {{.*}} {d_scale = 6 : i64, w_scale = 8 : i64}
  // CHECK: snn.scale ins(%[[RIGHT]], {{.*}} tensor<2xi8>
  %right = snn.rescale ins(%x) out(%empty) {w_scale = 8, d_scale = 6} : !t -> !t
  %z = snn.scale ins(%right, %factors) out(%empty) : !t, !f -> !t
  return %y, %z : !t, !t
}
