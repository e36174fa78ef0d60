//! `--snn-entry-points`: turns a step function, lowered in place, into the entry points.

use super::entry::{Arena, Interface};
use super::plain::reshape;
use crate::dialect::types::{buffer_type, shaped};
use crate::step::{Role, StoredStep};
use melior::ir::ValueLike;
use mlir_bridge::dialect::{func, memref};
use mlir_bridge::{Builder, Editor, OpError, View, operations};

pub fn add_entry_points<'c: 'a, 'a>(editor: &Editor<'c, 'a>) -> Result<(), OpError<'c>> {
    let step = StoredStep::find(editor.module())?;
    let ports = step.having(Role::Input).chain(step.having(Role::Output));
    let ports: Vec<_> = ports.map(|(buffer, _)| buffer).collect();
    let [mut state, mut scratch] = [Arena::new(64); 2];
    let states: Vec<_> = (step.having(Role::State))
        .map(|(buffer, label)| (buffer, state.allocate(shaped(buffer)), label))
        .collect();
    // Large layers would overflow the stack, so the buffers move to the scratch.
    let allocas = operations(step.body).filter_map(memref::AllocaOp::cast);
    let buffers: Vec<_> = allocas
        .filter_map(|op| Some((op, scratch.allocate(buffer_type(op.memref().r#type())?))))
        .collect();

    let interface = Interface {
        state_bytes: state.bytes(),
        scratch_bytes: scratch.bytes(),
        frames: 1,
        samples: 1,
    };
    let module = Builder::before(step.function.operation());
    let initial =
        states.iter().filter_map(|(_, part, label)| Some((part.clone(), label.initial.clone()?)));
    interface.define_reset(module, &initial.collect::<Vec<_>>());
    let port_types: Vec<_> = ports.iter().map(|&port| shaped(port)).collect();
    interface.define(module, &port_types, |b, arguments| {
        for (&old, &flat) in ports.iter().zip(&arguments.ports) {
            editor.replace_uses(old, reshape(b, flat, &shaped(old).shape));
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
    editor.erase(step.function.operation());
    Ok(())
}
