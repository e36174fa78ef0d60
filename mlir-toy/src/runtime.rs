//! The runtime, and the one place that calls compiled code.

use melior::ir::operation::OperationLike;
use melior::ir::{Operation, OperationRef};
use mlir_bridge::dialect::llvm;
use mlir_bridge::{Editor, Error, Jit, OpError, SymbolTable, View, walk};

/// Copies into the module each part of the runtime that it uses and lacks.
pub fn link<'c: 'a, 'a>(editor: &Editor<'c, 'a>) -> Result<(), OpError<'c>> {
    let broken = |error| OpError::at(editor.module().location(), error);
    let runtime =
        mlir_bridge::parse(editor.context(), include_bytes!("runtime.mlir"), "runtime.mlir")
            .map_err(broken)?;
    let parts = SymbolTable::nearest(runtime.as_operation()).expect("a module is a table");
    let mut present = SymbolTable::nearest(editor.module()).expect("a module is a table");
    let mut users = vec![editor.module()];
    while let Some(user) = users.pop() {
        for name in walk(user).flat_map(used_symbol).collect::<Vec<_>>() {
            if let (None, Some(part)) = (present.lookup(name), parts.lookup(name)) {
                users.push(present.insert(editor, Operation::clone(&part))?);
            }
        }
    }
    Ok(())
}

fn used_symbol<'c: 'a, 'a>(op: OperationRef<'c, 'a>) -> Option<&'c str> {
    llvm::CallOp::cast(op)
        .and_then(|call| call.callee())
        .or_else(|| Some(llvm::AddressOfOp::cast(op)?.global_name()))
}

/// Runs a lowered `toy.program`, and gives its status.
pub fn call_main(jit: &Jit) -> Result<u8, Error> {
    let (main, mut status) = (jit.function("main")?, 0i32);
    // SAFETY: the lowering makes `i32 main()`, whose packed form takes a place for the result.
    unsafe { main([(&raw mut status).cast()].as_mut_ptr()) };
    Ok(status as u8)
}
