// DEFINE: %{options} =
// DEFINE: %{fuse} = snn-opt %s --split-input-file --snn-select-target="triple=aarch64-linux-gnu %{options}" --snn-compose-moves --snn-choose-kernels --snn-assign-layouts --snn-list-events --snn-fuse
// RUN: %{fuse} | FileCheck %s --check-prefixes=CHECK,STREAM
// REDEFINE: %{options} = batch
// RUN: %{fuse} | FileCheck %s --check-prefixes=CHECK,BATCH

!t = tensor<4xf32>
!w = tensor<4x4xf32>

// Arithmetic joins the stage of the synapse before it. The next synapse needs all of that first.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK: snn.linear {{.*}}snn.stage = [[#FIRST:]]
// CHECK: arith.addf {{.*}}snn.stage = [[#FIRST]]
// CHECK: snn.linear {{.*}}snn.stage = [[#FIRST + 1]]
func.func @snn_forward_step(%x: !t, %v: !t) -> (!t, !t) {
  %w = arith.constant dense<0.5> : !w
  %empty = tensor.empty() : !t
  %i = snn.linear ins(%x, %w) out(%empty) : !t, !w -> !t
  %next = arith.addf %v, %i : !t
  %y = snn.linear ins(%next, %w) out(%empty) : !t, !w -> !t
  return %next, %y : !t, !t
}

// -----

!t = tensor<256xf32>
!w = tensor<256x256xf32>

// In a batch, a large synapse has a phase of its own.
// CHECK-LABEL: func.func @snn_forward_step
// STREAM-NOT: snn.blocked
// BATCH: snn.linear {{.*}}snn.blocked, snn.phase = [[#OWN:]]
// BATCH: arith.negf {{.*}}snn.phase = [[#OWN + 1]]
func.func @snn_forward_step(%x: !t) -> !t {
  %w = arith.constant dense<0.5> : !w
  %empty = tensor.empty() : !t
  %i = snn.linear ins(%x, %w) out(%empty) : !t, !w -> !t
  %y = arith.negf %i : !t
  return %y : !t
}

// -----

!t = tensor<4xf32>

// In a batch, what needs only a still input comes first, and what only the last step needs, last.
// CHECK-LABEL: func.func @snn_forward_step
// STREAM-NOT: snn.rate
// BATCH: arith.negf {{.*}}snn.rate = "first"
// BATCH: arith.addf
// BATCH-NOT: snn.rate
// BATCH: math.absf {{.*}}snn.rate = "last"
func.func @snn_forward_step(%x: !t {snn.once}, %v: !t) -> (!t, !t {snn.once}) {
  %negated = arith.negf %x : !t
  %next = arith.addf %v, %negated : !t
  %y = math.absf %next : !t
  return %next, %y : !t, !t
}
