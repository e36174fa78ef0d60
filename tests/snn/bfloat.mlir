// An object for an x86 without bf16 instructions brings its own rounding, which GCC 12's library lacks.
// REQUIRES: x86
// RUN: snn compile %s --cpu x86-64 -o %t
// RUN: llvm-nm %t/bfloat.o | FileCheck %s --implicit-check-not="U __trunc"
// CHECK: W __truncsfbf2

func.func @snn_forward_step(%x: tensor<2xbf16>) -> tensor<2xbf16> {
  %y = arith.mulf %x, %x : tensor<2xbf16>
  return %y : tensor<2xbf16>
}
