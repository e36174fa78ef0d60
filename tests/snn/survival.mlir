// What the compiler does not understand, it passes on: locations, node names, unknown attributes
// and other functions.

// DEFINE: %{opt} = snn-opt --allow-unregistered-dialect --mlir-print-debuginfo --mlir-print-local-scope
// DEFINE: %{stored} = FileCheck %s --check-prefixes=ALL,STORED,BUFFER
// DEFINE: %{values} = FileCheck %s --check-prefixes=ALL,VALUES,BUFFER

// RUN: snn export %s | %{opt} | %{stored}
// RUN: snn export %s -o %t.mlirbc && %{opt} %t.mlirbc | %{stored}
// RUN: snn export %t.mlirbc | %{opt} | %{stored}

// RUN: %{opt} %s --snn-to-values --snn-to-buffers | %{stored}
// RUN: %{opt} %s --snn-record=nodes=result | %{stored}
// RUN: %{opt} %s --snn-real-ports | %{stored}
// RUN: %{opt} %s --snn-prune | %{stored}
// RUN: %{opt} %s --snn-legalize | %{stored}
// RUN: %{opt} %s --canonicalize | %{stored}

// RUN: %{opt} %s --snn-to-values -o %t.values.mlir && %{values} < %t.values.mlir
// RUN: snn export %t.values.mlir | %{opt} | %{stored}
// RUN: %{opt} %t.values.mlir --snn-record=nodes=result | %{values}
// RUN: %{opt} %t.values.mlir --snn-real-ports | %{values}
// RUN: %{opt} %t.values.mlir --snn-prune | %{values}
// RUN: %{opt} %t.values.mlir --snn-legalize | %{values}
// RUN: %{opt} %t.values.mlir --canonicalize | %{values}
// RUN: %{opt} %t.values.mlir --snn-select-target --snn-fold-shifts | %{values}
// RUN: %{opt} %t.values.mlir --snn-expand | %{values}
// RUN: %{opt} %s --convert-snn-to-linalg | %{stored}

// Quantizing replaces each buffer with others, of other types.
// RUN: snn export %s -q | %{opt} | FileCheck %s --check-prefixes=ALL,STORED
// RUN: %{opt} %s --snn-quantize | FileCheck %s --check-prefixes=ALL,STORED
// RUN: %{opt} %t.values.mlir --snn-quantize | FileCheck %s --check-prefixes=ALL,VALUES

// ALL:         module attributes {lab.board = #lab.board<"rev 2">}
// STORED-DAG:    memref.global "private" constant @w {{.*}}alignment = 64 : i64, lab.bank = 3 : i64{{.*}} loc("weights.npz":1:1)
// STORED-DAG:    memref.global constant @levels
// ALL:           func.func @snn_forward_step(
// ALL-SAME:        {lab.pin = 7 : i64{{[^}]*}}} loc("model.py":1:2)
// ALL-SAME:        {lab.memory = "sram"{{[^}]*}}} loc("model.py":1:3)
// ALL-SAME:        {lab.pin = 8 : i64, snn.name = "result"
// ALL-SAME:        lab.author = "a tool"
// VALUES-DAG:      arith.constant {{.*}}lab.bank = 3 : i64{{.*}} loc("weights.npz":1:1)
// BUFFER-DAG:      {lab.scratch} : {{.*}} loc("model.py":2:1)
// ALL-DAG:         lab.core = 0 : i64
// ALL-DAG:         snn.node = "fc"
// ALL-DAG:         loc("fc"("model.py":3:1))
// ALL-DAG:         lab.core = 1 : i64, snn.node = "skip"
// ALL-DAG:         loc("model.py":4:1)
// ALL-DAG:         lab.core = 2 : i64, snn.node = "cells"
// ALL-DAG:         loc("model.py":5:1)
// ALL-DAG:         lab.core = 3 : i64, snn.node = "gate"
// ALL-DAG:         loc("model.py":6:1)
// ALL:             return {lab.last}{{.*}} loc("model.py":7:1)
// ALL-NEXT:      } loc("model.py":1:1)
// ALL:           func.func @helper
// ALL:             "lab.blink"() {times = 2 : i64} : () -> () loc("helper.c":2:1)
// ALL:             cf.cond_br
// ALL:         } loc("model.py":0:0)

module attributes {lab.board = #lab.board<"rev 2">} {
  memref.global "private" constant @w : memref<2x2xf32> = dense<[[0.5, 0.25], [0.75, 0.5]]>
      {alignment = 64, lab.bank = 3} loc("weights.npz":1:1)
  memref.global constant @levels : memref<2xf32> = dense<[0.5, 0.25]>

  func.func @snn_forward_step(%x: memref<2xf32> {lab.pin = 7} loc("model.py":1:2),
                              %v: memref<2xf32> {lab.memory = "sram"} loc("model.py":1:3),
                              %y: memref<2xf32> {lab.pin = 8, snn.name = "result"})
      attributes {lab.author = "a tool"} {
    %w = memref.get_global @w : memref<2x2xf32>
    %levels = memref.get_global @levels : memref<2xf32>
    %i = memref.alloca() {lab.scratch} : memref<2xf32> loc("model.py":2:1)
    snn.linear ins(%x, %w) out(%i) {lab.core = 0, snn.node = "fc"}
        : memref<2xf32>, memref<2x2xf32> -> memref<2xf32> loc("fc"("model.py":3:1))
    %sum = memref.alloca() : memref<2xf32>
    linalg.add {lab.core = 1, snn.node = "skip"} ins(%i, %x : memref<2xf32>, memref<2xf32>)
        outs(%sum : memref<2xf32>) loc("model.py":4:1)
    %s = memref.alloca() : memref<2xf32>
    snn.lif ins(%sum) state(%v) out(%s)
        {decay_float = 0.5, threshold_float = 1.0, lab.core = 2, snn.node = "cells"}
        : memref<2xf32>, memref<2xf32> -> memref<2xf32> loc("model.py":5:1)
    snn.threshold ins(%s, %levels) out(%y) {lab.core = 3, snn.node = "gate"}
        : memref<2xf32>, memref<2xf32> -> memref<2xf32> loc("model.py":6:1)
    return {lab.last} loc("model.py":7:1)
  } loc("model.py":1:1)

  func.func @helper(%again: i1) {
    cf.br ^blink
  ^blink:
    "lab.blink"() {times = 2} : () -> () loc("helper.c":2:1)
    cf.cond_br %again, ^blink, ^done
  ^done:
    return
  }
} loc("model.py":0:0)
