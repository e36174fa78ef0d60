// RUN: tutorial-opt %s --tutorial-upgrade | FileCheck %s --check-prefixes=CHECK,KEPT
// RUN: tutorial-opt %s --tutorial-upgrade=inline | FileCheck %s --check-prefixes=CHECK,INLINED
// RUN: not tutorial-opt %s --tutorial-upgrade=outline 2>&1 | FileCheck %s --check-prefix=OPTION

// OPTION: tutorial-upgrade has no option 'outline'

tutorial.func @main {
  // CHECK: tutorial.named @answer = 42
  tutorial.named @answer = 42
  // CHECK-NEXT: tutorial.const2 7
  %0 = tutorial.const 7
  // KEPT-NEXT: tutorial.read @answer
  // INLINED-NEXT: tutorial.const2 42
  %1 = tutorial.read @answer
  tutorial.return %0, %1
}
