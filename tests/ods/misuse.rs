// Each of these mistakes is a compile error.
//
// DEFINE: %{rustc} = rustc --edition 2024 --crate-type lib --emit metadata --out-dir %t --error-format short \
// DEFINE:   -L dependency=%{binaries}/deps --extern mlir_bridge=%{binaries}/libmlir_bridge.rlib %s
// RUN: %{rustc}
// RUN: not %{rustc} --cfg types 2>&1 | FileCheck %s --check-prefix=TYPES
// RUN: not %{rustc} --cfg borrows 2>&1 | FileCheck %s --check-prefix=BORROWS

#![allow(unused)]

use mlir_bridge::dialect::{arith, func, memref};
use mlir_bridge::melior::ir::{Module, Type, Value};
use mlir_bridge::traits::{Commutative, HasSymbolTable};
use mlir_bridge::{Editor, Pattern, edit, find_all, rewrite};

fn commutes<'c, 'a>(_: impl Commutative<'c, 'a>) {}

fn right<'c, 'a>(editor: &Editor<'c, 'a>, x: Value<'c, 'a>, add: arith::AddIOp<'c, 'a>) {
    arith::cmpi(x, x, arith::CmpIPredicate::Eq);
    add.set_lhs(editor, x);
    commutes(add);
}

#[cfg(types)]
fn wrong<'c, 'a>(editor: &Editor<'c, 'a>, x: Value<'c, 'a>, t: Type<'c>, sub: arith::SubIOp<'c, 'a>) {
    // TYPES-DAG: misuse.rs:[[#@LINE+1]]:{{.*}} takes 3 arguments but 2 arguments were supplied
    arith::cmpi(x, x);
    // TYPES-DAG: misuse.rs:[[#@LINE+1]]:{{.*}} expected `CmpIPredicate`, found `CmpFPredicate`
    arith::cmpi(x, x, arith::CmpFPredicate::Oeq);
    // TYPES-DAG: misuse.rs:[[#@LINE+1]]:{{.*}} expected `Value<'_, '_>`, found `Type<'_>`
    arith::addi(x, t);
    // TYPES-DAG: misuse.rs:[[#@LINE+1]]:{{.*}} `Option<i64>: From<&str>` is not satisfied
    memref::alloca(t, &[], &[]).alignment("64");
    // TYPES-DAG: misuse.rs:[[#@LINE+1]]:{{.*}} no method named `set_result`
    sub.set_result(editor, x);
    // TYPES-DAG: misuse.rs:[[#@LINE+1]]:{{.*}} Commutative<'_, '_>` is not satisfied
    commutes(sub);
    // TYPES-DAG: misuse.rs:[[#@LINE+1]]:{{.*}} no method named `symbol_table`
    sub.symbol_table();
}

#[cfg(borrows)]
fn some_ops_forgotten(op: func::Op) {
    // BORROWS-DAG: misuse.rs:[[#@LINE+1]]:{{.*}} non-exhaustive patterns
    match op {
        func::Op::Call(_) => {}
    }
}

#[cfg(borrows)]
fn kept_across_an_edit(module: &mut Module) {
    let add = find_all::<arith::AddIOp>(module.as_operation())[0];
    // BORROWS-DAG: misuse.rs:[[#@LINE+1]]:{{.*}} cannot borrow `*module` as mutable
    rewrite(module, &[]);
    add.lhs();
}

#[cfg(borrows)]
fn erased_and_kept(module: &mut Module) {
    let mut kept = None;
    edit(module, |editor| {
        let op = find_all(editor.module())[1];
        editor.erase(op);
        // BORROWS-DAG: misuse.rs:[[#@LINE+1]]:{{.*}} borrowed data escapes
        kept = Some(op);
        Ok(())
    });
}

#[cfg(borrows)]
fn kept_by_a_pattern() {
    static KEPT: std::sync::Mutex<Option<&'static str>> = std::sync::Mutex::new(None);
    // BORROWS-DAG: misuse.rs:[[#@LINE+1]]:{{.*}} borrowed data escapes
    Pattern::new::<func::CallOp>(|_, call| KEPT.lock().unwrap().replace(call.callee()).map(drop));
}
