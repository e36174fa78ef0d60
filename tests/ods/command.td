// RUN: mlir-ods %s | FileCheck %s --check-prefix=RUST
// RUN: mlir-ods %s --emit model | FileCheck %s --check-prefix=MODEL
// RUN: mlir-ods %s --emit coverage | FileCheck %s --check-prefix=COVERAGE
// RUN: echo 'def : RustPartName<My_SpinOp, "axis", "around">;' > %t.td
// RUN: echo 'def : RustCppType<["::my::AxisAttr"], RustCodec<"crate::Axis">>;' >> %t.td
// RUN: mlir-ods %s --overlay %t.td | FileCheck %s --check-prefix=OVERLAY
// RUN: sed 's/^..SYNTAX //' %s > %t.syntax.td
// RUN: not mlir-ods %t.syntax.td 2>&1 | FileCheck %s --check-prefix=SYNTAX
// RUN: sed 's/^..CLASH //' %s > %t.clash.td
// RUN: not mlir-ods %t.clash.td 2>&1 | FileCheck %s --check-prefix=CLASH
// RUN: not mlir-ods %t.absent.td 2>&1 | FileCheck %s --check-prefix=ABSENT

include "mlir/IR/OpBase.td"

def My_Dialect : Dialect { let name = "my"; }

def My_Axis : Attr<CPred<"true">, "an axis"> { let storageType = "::my::AxisAttr"; }

// RUST: Turns things
// RUST: pub fn spin_round<'c, 'a, 'b>(
// RUST-NEXT: turns: i64,
// RUST-NEXT: axis: ods::Attribute<'c>,
// MODEL: name: "my.spin.round",
// COVERAGE: my: 1 ops, 0 types, 0 attributes, 0 enums, 2 accessors, 1 untyped
// COVERAGE-NEXT: - `my.spin.round`: `axis` (`::my::AxisAttr`)
// OVERLAY: pub fn around(self) -> crate::Axis
def My_SpinOp : Op<My_Dialect, "spin.round"> {
  let summary = "Turns things";
  let arguments = (ins I64Attr:$turns, My_Axis:$axis);
}

// SYNTAX: syntax.td:[[#@LINE+1]]:{{[0-9]+}}: error: Variable not defined: 'I65Attr'
//SYNTAX def My_BadOp : Op<My_Dialect, "bad"> { let arguments = (ins I65Attr:$x); }

// CLASH: clash.td:[[#@LINE+1]]:5: error: the Rust name `spin_round` is taken
//CLASH def My_TwinOp : Op<My_Dialect, "spin_round">;

// ABSENT: absent.td: No such file
