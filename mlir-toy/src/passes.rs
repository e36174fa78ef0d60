//! The passes of `toy-opt`, in the order that `toyc` runs them.

use crate::{debug_info, lower, runtime};
use melior::ir::operation::OperationLike;
use mlir_bridge::dialect::llvm;
use mlir_bridge::{OpError, Pass};
use std::sync::Once;

static PASSES: &[Pass] = &[
    Pass {
        argument: "toy-debug-info",
        description: "Describe the scopes and variables of toy functions in DWARF's terms",
        options: &[],
        dialects: &[llvm::handle],
        run: |editor, _| {
            debug_info::annotate(editor)
                .map_err(|error| OpError::at(editor.module().location(), error))
        },
    },
    Pass {
        argument: "convert-toy-to-llvm",
        description: "Lower toy to the LLVM dialect, with the parts of the runtime that it calls (option: outline, to split long blocks)",
        options: &["outline"],
        dialects: &[llvm::handle],
        run: |editor, options| {
            lower::module(editor, options.get("outline")? == Some(true))
                .and_then(|()| runtime::link(editor))
        },
    },
];

/// Makes this crate's passes known by name to pass pipelines.
pub fn register_passes() {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| PASSES.iter().for_each(Pass::register));
}
