//! `--snn-expand`: neurons and the other elementwise `snn` ops become `arith` ops on tensors.

use crate::dialect::{ElementwiseOpInterface, attributes, equations};
use crate::step::Step;
use crate::transform::prune;
use mlir_bridge::{Editor, OpError, View, defining_op};

pub fn expand<'c: 'a, 'a>(editor: &Editor<'c, 'a>) -> Result<(), OpError<'c>> {
    let ops = Step::find(editor.module())?.ops();
    for view in ops.into_iter().filter_map(ElementwiseOpInterface::cast) {
        let op = view.operation();
        let values = equations::apply(editor.before(op), view, |operand| operand)
            .map_err(|why| OpError::new(op, why))?;
        // The op that gives the output keeps the node's name, unless there was nothing to compute.
        if let Some(last) = defining_op(values[0]).filter(|_| values[0] != view.input()) {
            attributes::copy(editor, op, last);
        }
        editor.replace(op, &values);
    }
    prune(editor)
}
