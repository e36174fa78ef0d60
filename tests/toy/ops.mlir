// RUN: toy-opt %s | toy-opt --mlir-print-op-generic | toy-opt | FileCheck %s
// RUN: echo 2 | toyc run %s | FileCheck %s --check-prefix=OUT

// CHECK: toy.func "private" @half : (i32) -> f32 {
toy.func "private" @half : (i32) -> f32 {
^bb0(%x: i32):
  %two = arith.constant 2 : i8
  // CHECK: toy.div %arg0, %c2_i8 : (i32, i8) -> f32
  %half = toy.div %x, %two : (i32, i8) -> f32
  toy.return %half : f32
}

toy.program {
  // CHECK: toy.declare "s"[4] : i8
  toy.declare "s"[4] : i8
  %text = toy.text "hello"
  // CHECK: toy.assign "s" = %{{.*}} : !toy.text
  toy.assign "s" = %text : !toy.text
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %count = toy.get : i32
  // CHECK: toy.for %c0_i32 to %{{.*}} step %c1_i32 : i32 {
  toy.for %zero to %count step %one : i32 {
  ^bb0(%i: i32):
    %first = toy.compare eq %i, %zero : i32, i32
    // CHECK: toy.if
    toy.if %first {
      %all = toy.load "s" : !toy.text
      // CHECK: toy.print continued %{{.*}} : !toy.text
      toy.print continued %all : !toy.text
    // CHECK: } elif {
    } elif {
      %odd = toy.convert %i : i32 to i1
      toy.test %odd
    }, {
      // CHECK: toy.index %{{.*}} below 4 : i32
      %at = toy.index %i below 4 : i32
      %letter = toy.load "s"[%at] : i8
      %half = toy.call @half(%i) : (i32) -> f32
      // OUT: hell1010.500000
      toy.print %letter, %half : i8, f32
    // CHECK: } else {
    } else {
      toy.abort
    }
  }
  toy.exit %zero : i32
}
