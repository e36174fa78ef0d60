// REQUIRES: x86
// RUN: snn-opt %s --snn-select-target="cpu=x86-64-v4 batch" | FileCheck %s --check-prefix=AVX512
// RUN: snn-opt %s --snn-select-target=cpu=x86-64-v3 | FileCheck %s --check-prefix=AVX2
// RUN: snn-opt %s --snn-select-target=triple=aarch64-linux-gnu | FileCheck %s --check-prefix=NEON
// RUN: snn-opt %s --snn-select-target=triple=riscv32imac-unknown-none-elf | FileCheck %s --check-prefix=SCALAR
// RUN: not snn-opt %s --snn-select-target=cpu=abacus 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// AVX512: snn.target = #snn.target<lanes = 16, registers = 32, {{.*}} batch = true>
// AVX2: snn.target = #snn.target<lanes = 8, registers = 16, {{.*}} batch = false>
// NEON: snn.target = #snn.target<lanes = 4, registers = 32,
// SCALAR: snn.target = #snn.target<lanes = 1, registers = 32,
// UNKNOWN: LLVM knows no CPU 'abacus'
func.func @snn_forward_step(%x: tensor<2xf32>) -> tensor<2xf32> {
  return %x : tensor<2xf32>
}
