// RUN: snn-opt %s --snn-approximate-math | FileCheck %s

// CHECK-LABEL: @polynomials
// CHECK-NOT: math.{{exp|log|tanh|erf}}
func.func @polynomials(%x: vector<4xf32>) -> vector<4xf32> {
  %a = math.exp %x : vector<4xf32>
  %b = math.log %a : vector<4xf32>
  %c = math.tanh %b : vector<4xf32>
  %d = math.erf %c : vector<4xf32>
  return %d : vector<4xf32>
}

// The polynomials are too coarse for f64, and that of the sine is good only for small angles.
// CHECK-LABEL: @library
// CHECK-NEXT: math.exp %arg0 : f64
// CHECK-NEXT: math.sin %arg1 : f32
func.func @library(%x: f64, %y: f32) -> (f64, f32) {
  %a = math.exp %x : f64
  %b = math.sin %y : f32
  return %a, %b : f64, f32
}
