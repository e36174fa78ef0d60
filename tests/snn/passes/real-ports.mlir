// RUN: snn-opt %s --snn-real-ports --split-input-file | FileCheck %s

// Each port is converted by its own unit, even where they are all one value.
// CHECK-LABEL: func.func @snn_forward_step(%arg0: tensor<2xf32>
// CHECK-NOT: snn.scale
// CHECK: %[[X:.*]] = snn.convert ins(%arg0) {{.*}} {unit = 5.000000e-01 : f64} : tensor<2xf32> -> tensor<2xi8>
// CHECK: %[[A:.*]] = snn.convert ins(%[[X]]) {{.*}} {unit = 2.000000e+00 : f64} : tensor<2xi8> -> tensor<2xf32>
// CHECK: %[[B:.*]] = snn.convert ins(%[[X]]) {{.*}} {unit = 4.000000e+00 : f64} : tensor<2xi8> -> tensor<2xf32>
// CHECK: return %[[A]], %[[B]]
func.func @snn_forward_step(%x: tensor<2xi8> {snn.scale = 0.5})
    -> (tensor<2xi8> {snn.role = "output", snn.scale = 2.0}, tensor<2xi8> {snn.scale = 4.0}) {
  return %x, %x : tensor<2xi8>, tensor<2xi8>
}

// -----

// A select has the unit of what it selects. A port in f32 is left alone.
// CHECK-LABEL: func.func @snn_forward_step
// CHECK-NEXT: arith.constant
// CHECK-NEXT: arith.cmpf ogt, %arg0
// CHECK: snn.convert {{.*}} {unit = 2.500000e-01 : f64} : tensor<2xi32> -> tensor<2xf32>
func.func @snn_forward_step(%x: tensor<2xf32>, %v: tensor<2xi32> {snn.scale = 0.25}) -> (tensor<2xi32>, tensor<2xi32>) {
  %zero = arith.constant dense<0.0> : tensor<2xf32>
  %is_on = arith.cmpf ogt, %x, %zero : tensor<2xf32>
  %none = arith.constant dense<0> : tensor<2xi32>
  %y = arith.select %is_on, %v, %none : tensor<2xi1>, tensor<2xi32>
  return %v, %y : tensor<2xi32>, tensor<2xi32>
}
