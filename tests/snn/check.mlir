// `snn check` gives a row to each layer, however many ops it is written with.
// RUN: snn check %s | FileCheck %s --match-full-lines
// RUN: snn export %s -o %t.mlir && snn check %t.mlir | FileCheck %s --match-full-lines

// CHECK:      node type shape rule
// CHECK-NEXT: image input 2x4
// CHECK-NEXT: cells:previous state 4
// CHECK-NEXT: pool max pool 2x2
// CHECK-NEXT: back linear 4
// CHECK-NEXT: view 4
// CHECK-NEXT: adaptive neurons 4 states voltage, adaptation; addf, mulf, cmpf, uitofp, subf
// CHECK-NEXT: gate arithmetic 4 tanh, mulf
// CHECK-NEXT: cells neurons 4 decay 0.5 to 0.75, threshold 1, fire above, reset value
// CHECK-NEXT: sum 4
// CHECK-NEXT: share softmax 4
// CHECK-NEXT: reduce scalar maximumf
// CHECK-NEXT: view 1
// CHECK-NOT:  {{.+}}

!t = tensor<4xf32>

func.func @snn_forward_step(%x: tensor<2x4xf32> {snn.name = "image"},
                            %v: !t {snn.name = "adaptive:voltage"},
                            %a: !t {snn.name = "adaptive:adaptation"},
                            %u: !t {snn.name = "cells:voltage"},
                            %last: !t {snn.name = "cells:previous"})
    -> (!t, !t, !t, !t, tensor<1xf32>) {
  %empty = tensor.empty() : !t
  %small = tensor.empty() : tensor<2x2xf32>
  %pooled = snn.maxpool1d ins(%x) out(%small) {kernel = array<i64: 2>, snn.node = "pool"}
      : tensor<2x4xf32> -> tensor<2x2xf32>
  %w = arith.constant dense<0.25> : tensor<4x4xf32>
  %back = snn.linear ins(%last, %w) out(%empty) {snn.node = "back"} : !t, tensor<4x4xf32> -> !t
  %flat = tensor.collapse_shape %pooled [[0, 1]] : tensor<2x2xf32> into !t

  %half = arith.constant dense<0.5> : !t
  %i = arith.addf %flat, %back : !t
  %kept = arith.mulf %v, %half : !t
  %charged = arith.addf %kept, %i : !t
  %level = arith.addf %a, %half : !t
  %fires = arith.cmpf ogt, %charged, %level : !t
  %spikes = arith.uitofp %fires {snn.node = "adaptive"} : tensor<4xi1> to !t
  %v1 = arith.subf %charged, %spikes : !t
  %faded = arith.mulf %a, %half : !t
  %a1 = arith.addf %faded, %spikes : !t

  %open = math.tanh %flat {snn.node = "gate"} : !t
  %gated = arith.mulf %open, %spikes {snn.node = "gate"} : !t
  %decay = arith.constant dense<[0.5, 0.5, 0.75, 0.75]> : !t
  %s, %u1 = snn.lif ins(%gated) state(%u) out(%empty) decay(%decay : !t)
      {threshold_float = 1.0, snn.node = "cells"} : !t, !t -> !t
  %sum = arith.addf %s, %spikes : !t
  %share = linalg.softmax {snn.node = "share"} dimension(0) ins(%sum : !t) outs(%empty : !t) -> !t
  %zero = arith.constant dense<0.0> : tensor<f32>
  %most = linalg.reduce { arith.maximumf } ins(%share : !t) outs(%zero : tensor<f32>) dimensions = [0]
  %y = tensor.expand_shape %most [] output_shape [1] : tensor<f32> into tensor<1xf32>
  return %v1, %a1, %u1, %s, %y : !t, !t, !t, !t, tensor<1xf32>
}
