// A pass that comes too early, too late or twice says so.
// DEFINE: %{target} = --snn-select-target=triple=aarch64-linux-gnu
// DEFINE: %{laid-out} = %{target} --snn-compose-moves --snn-choose-kernels --snn-assign-layouts
// DEFINE: %{passes} =
// DEFINE: %{says} =
// DEFINE: %{check} = not snn-opt %t/network.mlir %{passes} 2>&1 | FileCheck %s --check-prefix=%{says} --implicit-check-not=panicked
// RUN: split-file %s %t

// REDEFINE: %{passes} = --snn-compose-moves --snn-choose-kernels --snn-assign-layouts
// REDEFINE: %{says} = TARGET
// RUN: %{check}
// TARGET: has no target; run --snn-select-target first

// REDEFINE: %{passes} = %{target} --snn-compose-moves --snn-choose-kernels --snn-list-events
// REDEFINE: %{says} = EARLY
// RUN: %{check}
// EARLY: is not ready for --snn-list-events; run --snn-assign-layouts first

// REDEFINE: %{passes} = %{laid-out} --snn-assign-layouts
// REDEFINE: %{says} = LATE
// RUN: %{check}
// REDEFINE: %{passes} = %{laid-out} --snn-expand
// RUN: %{check}
// REDEFINE: %{passes} = %{laid-out} --snn-select-target=triple=riscv32imac-unknown-none-elf
// RUN: %{check}
// LATE: has been through --snn-assign-layouts, so it is too late for --snn-

// REDEFINE: %{passes} = %{laid-out} --snn-list-events --snn-fuse --snn-assign-buffers --snn-emit-vector
// REDEFINE: %{says} = NEURONS
// RUN: %{check}
// NEURONS: 'snn.li' op has no vector code; run the earlier passes

// What is no network is refused by whichever pass meets it first.
// RUN: not snn-opt %t/call.mlir --snn-select-target 2>&1 | FileCheck %s --check-prefix=CALL
// RUN: not snn-opt %t/call.mlir --snn-fold-shifts 2>&1 | FileCheck %s --check-prefix=CALL
// RUN: not snn-opt %t/call.mlir --snn-expand 2>&1 | FileCheck %s --check-prefix=CALL
// RUN: not snn-opt %t/call.mlir --snn-compose-moves 2>&1 | FileCheck %s --check-prefix=CALL
// RUN: not snn-opt %t/call.mlir --snn-to-buffers 2>&1 | FileCheck %s --check-prefix=CALL
// CALL: 'func.call' op cannot be part of a network

//--- network.mlir
func.func @snn_forward_step(%x: memref<2xf32>, %v: memref<2xf32>, %y: memref<2xf32>) {
  snn.li ins(%x) state(%v) out(%y) : memref<2xf32>, memref<2xf32> -> memref<2xf32>
  return
}

//--- call.mlir
func.func private @elsewhere()
func.func @snn_forward_step(%x: tensor<2xf32>) -> tensor<2xf32> {
  func.call @elsewhere() : () -> ()
  return %x : tensor<2xf32>
}
