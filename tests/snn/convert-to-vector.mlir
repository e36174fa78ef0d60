// REQUIRES: x86
// RUN: snn-opt %s --convert-snn-to-vector="cpu=x86-64-v4" --cse | FileCheck %s --check-prefixes=CHECK,AVX512
// RUN: snn-opt %s --convert-snn-to-vector="cpu=x86-64-v3" --cse | FileCheck %s --check-prefixes=CHECK,AVX2
// RUN: snn-opt %s --convert-snn-to-vector="cpu=x86-64-v4 batch" | FileCheck %s --check-prefix=BATCH
// RUN: not snn-opt %s --convert-snn-to-vector="width=8" 2>&1 | FileCheck %s --check-prefix=OPTION
// RUN: not snn-opt %s --convert-snn-to-vector="cpu=abacus" 2>&1 | FileCheck %s --check-prefix=CPU

// The weights are repacked in rows of whole vectors, and the originals are gone.
// CHECK-NOT: @recurrent
// AVX512-DAG: memref.global "private" constant @snn_panels_{{.*}} : memref<96xf32>
// AVX512-DAG: memref.global "private" constant @snn_panels_{{.*}} : memref<640xf32>
// AVX2-DAG: memref.global "private" constant @snn_panels_{{.*}} : memref<480xf32>
// CHECK: func.func @snn_step(%arg0: memref<3xf32>, %arg1: memref<20xf32>, %arg2: memref<{{.*}}xi8>, %arg3: memref<{{.*}}xi8>)

// Events are listed without a branch.
// AVX512: x86vector.avx512.mask.compress
// AVX2: memref.get_global @snn_set_lanes
// CHECK: math.ctpop

// Each synapse loops over events with its sums in registers. Only the input's may be other than 1.
// AVX512: scf.for {{.*}} -> (vector<16xf32>, vector<16xf32>)
// AVX2: scf.for {{.*}} -> (vector<8xf32>, vector<8xf32>, vector<8xf32>)
// CHECK-NOT: vector.store
// CHECK: vector.fma
// CHECK-NOT: vector.store
// CHECK: scf.for
// CHECK-NOT: {{vector.fma|vector.store}}
// CHECK: scf.yield

// The neurons fire before anything is stored.
// CHECK-NOT: vector.store
// CHECK: arith.cmpf ogt
// CHECK: vector.maskedstore %arg1
// CHECK-NOT: snn_forward_step

// BATCH: func.func @snn_run({{.*}}: index, {{.*}}: index) attributes {snn.frames = 512
// OPTION: convert-snn-to-vector has no option 'width'
// CPU: LLVM knows no CPU 'abacus'

memref.global "private" constant @forward : memref<20x3xf32> = dense<0.5>
memref.global "private" constant @recurrent : memref<20x20xf32> = dense<-0.25>

!layer = memref<20xf32>
#id = affine_map<(i) -> (i)>

func.func @snn_forward_step(%x: memref<3xf32>, %v: !layer, %previous: !layer, %s: !layer) {
  %w = memref.get_global @forward : memref<20x3xf32>
  %r = memref.get_global @recurrent : memref<20x20xf32>
  %a = memref.alloca() : !layer
  %b = memref.alloca() : !layer
  %sum = memref.alloca() : !layer
  snn.linear ins(%x, %w) out(%a) : memref<3xf32>, memref<20x3xf32> -> !layer
  snn.linear ins(%previous, %r) out(%b) : !layer, memref<20x20xf32> -> !layer
  linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]} ins(%a, %b : !layer, !layer) outs(%sum : !layer) {
  ^bb0(%p: f32, %q: f32, %old: f32):
    %total = arith.addf %p, %q : f32
    linalg.yield %total : f32
  }
  snn.lif ins(%sum) state(%v) out(%s) {decay_float = 0.5 : f64, threshold_float = 1.0 : f64} : !layer, !layer -> !layer
  memref.copy %s, %previous : !layer to !layer
  return
}
