// RUN: snn-opt %s --convert-snn-to-linalg | FileCheck %s --implicit-check-not='snn.' --implicit-check-not=collapse_shape
// What is left needs no lowering of math, vector or strided metadata.
// RUN: snn-opt %s --convert-snn-to-linalg --convert-linalg-to-affine-loops --lower-affine --convert-scf-to-cf \
// RUN:   --convert-func-to-llvm --convert-cf-to-llvm --finalize-memref-to-llvm --convert-arith-to-llvm \
// RUN:   --reconcile-unrealized-casts | mlir-translate --mlir-to-llvmir -o /dev/null

// CHECK-LABEL: @linear
// CHECK: linalg.generic {{.*}} ins(%arg2 : memref<3xi32>) outs(%arg3 : memref<3xi32>)
// CHECK: iterator_types = ["parallel", "reduction"]} ins(%arg0, %arg1 : memref<4xi8>, memref<3x4xi8>) outs(%arg3
// CHECK-COUNT-2: arith.extsi {{.*}} : i8 to i32
// CHECK-NEXT: arith.muli
// CHECK-NEXT: arith.addi
func.func @linear(%x: memref<4xi8>, %w: memref<3x4xi8>, %b: memref<3xi32>, %y: memref<3xi32>) {
  snn.linear ins(%x, %w) bias(%b : memref<3xi32>) out(%y) : memref<4xi8>, memref<3x4xi8> -> memref<3xi32>
  return
}

// CHECK-LABEL: @rescale
// CHECK: %[[LEFT:.*]] = arith.constant 6 : i32
// CHECK-NEXT: arith.shli %{{.*}}, %[[LEFT]]
// CHECK: %[[RIGHT:.*]] = arith.constant 2 : i32
// CHECK-NEXT: arith.shrsi %{{.*}}, %[[RIGHT]]
func.func @rescale(%x: memref<3xi32>, %y: memref<3xi32>) {
  snn.rescale ins(%x) out(%y) {w_scale = 6 : i64, d_scale = 12 : i64} : memref<3xi32> -> memref<3xi32>
  snn.rescale ins(%x) out(%y) {w_scale = 14 : i64, d_scale = 12 : i64} : memref<3xi32> -> memref<3xi32>
  return
}

// CHECK-LABEL: @fixed_point_lif
// CHECK: arith.muli {{.*}} : i64
// CHECK: arith.shrsi {{.*}} : i64
// CHECK: arith.cmpi sgt
// CHECK: linalg.yield {{.*}} : i8, i32
func.func @fixed_point_lif(%x: memref<3xi32>, %v: memref<3xi32>, %s: memref<3xi8>) {
  snn.lif ins(%x) state(%v) out(%s) {d_scale = 12 : i64, decay_int = 3686 : i64, threshold_int = 4096 : i64} : memref<3xi32>, memref<3xi32> -> memref<3xi8>
  return
}

!row = memref<3xf32>

// CHECK-LABEL: @counting_cubalif
// CHECK: ins(%arg0, %arg4 : {{.*}}) outs(%arg3, %arg1, %arg2 :
// CHECK: arith.divf
// CHECK: arith.fptosi
// CHECK: linalg.yield {{.*}} : f32, f32, f32
func.func @counting_cubalif(%x: !row, %i: !row, %v: !row, %s: !row, %th: !row) {
  snn.cubalif ins(%x) state(%i, %v) out(%s) fire(count) reset(subtract) threshold(%th : !row) {cur_decay_float = 0.5 : f64} : !row, !row, !row -> !row
  return
}

// CHECK-LABEL: @images
// CHECK: memref.alloca() : memref<2x6x6xf32>
// CHECK: ["parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]
// CHECK: ["parallel", "parallel", "parallel", "reduction", "reduction"]
// CHECK: arith.divf
// CHECK: memref.reinterpret_cast %arg3 to offset: [0], sizes: [16], strides: [1]
func.func @images(%x: memref<2x4x4xf32>, %w: memref<4x1x3x3xf32>, %y: memref<4x4x4xf32>, %z: memref<4x2x2xf32>, %out: memref<16xf32>) {
  snn.conv2d ins(%x, %w) out(%y) {padding = array<i64: 1, 1>, groups = 2 : i64} : memref<2x4x4xf32>, memref<4x1x3x3xf32> -> memref<4x4x4xf32>
  snn.avgpool2d ins(%y) out(%z) {kernel = array<i64: 2, 2>} : memref<4x4x4xf32> -> memref<4x2x2xf32>
  %flat = memref.collapse_shape %z [[0, 1, 2]] : memref<4x2x2xf32> into memref<16xf32>
  memref.copy %flat, %out : memref<16xf32> to memref<16xf32>
  return
}

// CHECK-LABEL: @delay
// CHECK: scf.for
// CHECK: memref.store {{.*}} : memref<5x3xf32>
// CHECK: memref.load {{.*}} : memref<5x3xf32>
// CHECK: memref.store {{.*}} : memref<1xi32>
func.func @delay(%x: !row, %steps: memref<3xi32>, %ring: memref<5x3xf32>, %cursor: memref<1xi32>, %y: !row) {
  snn.delay ins(%x, %steps) state(%ring, %cursor) out(%y) : !row, memref<3xi32>, memref<5x3xf32>, memref<1xi32> -> !row
  return
}
