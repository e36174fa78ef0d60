//! The bodies of the passes in `ToyPasses.td`.

use crate::dialect::passes;
use crate::{debug_info, lower, runtime};
use melior::ir::operation::OperationLike;
use mlir_bridge::dialect::llvm;
use mlir_bridge::{OpError, Pass};

static PASSES: &[Pass] = &[
    passes::toy_debug_info(&[llvm::handle], |editor, _| {
        debug_info::annotate(editor).map_err(|error| OpError::at(editor.module().location(), error))
    }),
    passes::convert_toy_to_llvm(&[llvm::handle], |editor, options| {
        lower::module(editor, options.get("outline")? == Some(true))?;
        runtime::link(editor)
    }),
];

/// Makes this crate's passes known by name to pass pipelines.
pub fn register_passes() {
    PASSES.iter().for_each(Pass::register);
}
