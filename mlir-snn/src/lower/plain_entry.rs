//! `--snn-entry-points`: turns a step function, lowered in place, into the entry points.

use super::entry::{Arena, Interface};
use super::plain::reshape;
use crate::dialect::forms::buffer_type;
use crate::dialect::signature::{Role, StepFunction};
use melior::ir::ValueLike;
use mlir_bridge::dialect::{func, memref};
use mlir_bridge::{Builder, Editor, OpError, View, operations};

pub fn add_entry_points<'c>(editor: &Editor<'c, '_>) -> Result<Interface, OpError<'c>> {
    let step = StepFunction::find(editor.module())?;
    let having = |role| step.arguments.iter().filter(move |(_, argument)| argument.role == role);
    let ports: Vec<_> = having(Role::Input).chain(having(Role::Output)).collect();
    let [mut state, mut scratch] = [Arena::new(64); 2];
    let states: Vec<_> = having(Role::State)
        .map(|(value, argument)| (*value, state.allocate(argument.shaped.clone()), argument))
        .collect();
    // Large layers would overflow the stack, so the buffers move to the scratch.
    let allocas = operations(step.body).filter_map(memref::AllocaOp::cast);
    let buffers: Vec<_> = allocas
        .filter_map(|op| Some((op, scratch.allocate(buffer_type(op.memref().r#type())?))))
        .collect();

    let interface =
        Interface { state_bytes: state.bytes(), scratch_bytes: scratch.bytes(), frames: 1 };
    let module = Builder::before(step.op);
    let initial = states
        .iter()
        .filter_map(|(_, part, argument)| Some((part.clone(), argument.initial.clone()?)));
    interface.define_reset(module, &initial.collect::<Vec<_>>());
    let port_types: Vec<_> = ports.iter().map(|(_, argument)| argument.shaped.clone()).collect();
    interface.define(module, &port_types, |b, arguments| {
        for ((old, argument), &flat) in ports.iter().zip(&arguments.ports) {
            editor.replace_uses(*old, reshape(b, flat, &argument.shaped.shape));
        }
        for (old, part, _) in &states {
            editor.replace_uses(*old, part.view(b, arguments.state, None));
        }
        for (alloca, part) in &buffers {
            editor.replace_uses(alloca.memref(), part.view(b, arguments.scratch, None));
            editor.erase(alloca.operation());
        }
        for op in operations(step.body)
            .filter(|&op| func::ReturnOp::cast(op).is_none())
            .collect::<Vec<_>>()
        {
            editor.move_to(op, b);
        }
    });
    editor.erase(step.op);
    Ok(interface)
}
