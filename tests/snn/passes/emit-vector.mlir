// DEFINE: %{passes} = --snn-compose-moves --snn-choose-kernels --snn-assign-layouts --snn-list-events --snn-fuse --snn-assign-buffers --snn-emit-vector
// RUN: snn-opt %s --snn-select-target=triple=aarch64-linux-gnu %{passes} | FileCheck %s --check-prefixes=CHECK,STREAM
// RUN: snn-opt %s --snn-select-target="triple=aarch64-linux-gnu batch" %{passes} | FileCheck %s --check-prefixes=CHECK,BATCH
// RUN: snn-opt %s --snn-select-target=triple=riscv32imac-unknown-none-elf %{passes} | FileCheck %s --check-prefix=SCALAR --implicit-check-not=vector

!t = tensor<3xf32>

// CHECK: func.func @snn_reset
// STREAM: func.func @snn_step(%arg0: memref<3xf32>, %arg1: memref<3xf32>,
// BATCH: func.func @snn_run({{.*}}: index, %{{.*}}: index)

// The ports end within a vector, so they are masked. The state is whole vectors.
// CHECK: vector.maskedload %arg0
// CHECK: %[[NEXT:.*]] = arith.addf {{.*}} : vector<4xf32>
// CHECK-DAG: vector.store %[[NEXT]]
// CHECK-DAG: vector.maskedstore %arg1{{.*}}, %[[NEXT]]
// CHECK-NOT: snn_forward_step

// SCALAR: arith.addf {{.*}} : f32
func.func @snn_forward_step(%x: !t, %v: !t) -> (!t, !t) {
  %next = arith.addf %v, %x : !t
  return %next, %next : !t, !t
}
