//! Passes from a network to a network. None of them knows the target.

mod inline;
mod legalize;
mod legalize_math;
mod name_neurons;
mod real_ports;
mod record;
mod to_buffers;
mod to_values;

pub use legalize::legalize;
pub use name_neurons::name_neurons;
pub use real_ports::real_ports;
pub use record::{Observable, Probe, probes, record, record_in};
pub use to_buffers::to_buffers;
pub use to_values::to_values;

use crate::step::{Step, function};
use melior::ir::operation::OperationLike;
use mlir_bridge::{Editor, OpError, View, operations};

/// Runs a change to the step function on tensors, and leaves it in the form that it was in.
pub fn in_either_form<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    change: impl FnOnce(&Editor<'c, 'a>) -> Result<(), OpError<'c>>,
) -> Result<(), OpError<'c>> {
    let was_on_values = function::is_on_values(editor.module());
    to_values(editor)?;
    change(editor)?;
    if was_on_values { Ok(()) } else { to_buffers(editor) }
}

/// `--snn-prune`.
pub fn prune<'c>(editor: &Editor<'c, '_>) -> Result<(), OpError<'c>> {
    let mut step = Step::find(editor.module())?;
    step.prune(editor, &[]);
    step.commit(editor);
    Ok(())
}

/// Erases all but the step function, which is on tensors and so needs nothing else.
pub fn isolate<'c>(editor: &Editor<'c, '_>) -> Result<(), OpError<'c>> {
    let step = function::find(editor.module())?.0.operation();
    if step.parent_operation() != Some(editor.module()) {
        editor.move_to(step, editor.at_end(editor.body(), step.location()));
    }
    let others: Vec<_> = operations(editor.body()).filter(|&op| op != step).collect();
    others.into_iter().for_each(|op| editor.erase(op));
    Ok(())
}
