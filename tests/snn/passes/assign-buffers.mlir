// DEFINE: %{passes} = --snn-compose-moves --snn-choose-kernels --snn-assign-layouts --snn-list-events --snn-fuse --snn-assign-buffers --mlir-print-local-scope
// RUN: snn-opt %s --snn-select-target=triple=aarch64-linux-gnu %{passes} | FileCheck %s --check-prefixes=CHECK,STREAM
// RUN: snn-opt %s --snn-select-target="triple=aarch64-linux-gnu batch" %{passes} | FileCheck %s --check-prefixes=CHECK,BATCH

!t = tensor<255xf32>
!w = tensor<255x255xf32>

// A state takes whole vectors.
// CHECK: func.func @snn_forward_step({{.*}} snn.values = #snn.buffer<offset = 0, count = 256>
// STREAM-SAME: snn.frames = 1 :
// BATCH-SAME: snn.frames = {{[0-9][0-9]+}} :
// CHECK-SAME: snn.state_bytes = 1024
func.func @snn_forward_step(%x: !t, %v: !t) -> (!t, !t) {
  %w = arith.constant dense<0.5> : !w
  %empty = tensor.empty() : !t

  // In a stream the currents stay in registers. In a batch they wait for the next phase.
  // CHECK: snn.linear
  // STREAM-NOT: snn.values
  // BATCH-SAME: snn.values = [#snn.buffer<{{.*}} per_frame =
  %i = snn.linear ins(%x, %w) out(%empty) : !t, !w -> !t

  // What is used only within its stage, or is a state or an output, needs no scratch.
  // CHECK: arith.negf
  // CHECK-NOT: snn.values
  %negated = arith.negf %i : !t
  %next = arith.addf %v, %negated : !t
  return %next, %next : !t, !t
}
