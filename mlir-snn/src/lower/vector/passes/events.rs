//! `--snn-list-events`: puts an `snn.events` before each op that is quicker with a list of them.

use crate::dialect::constants::is_constant;
use crate::dialect::forms::results;
use crate::dialect::{self as snn, PoolOpInterface, SynapseOpInterface, Window, shaped};
use crate::lower::vector::Machine;
use crate::lower::vector::layout::{LAYOUT, Layouts};
use crate::step::Step;
use crate::step::content::{Content, Contents};
use melior::ir::{Attribute, OperationRef, Value, ValueLike};
use mlir_bridge::{Editor, OpError, ValueId, View};
use std::collections::{HashMap, HashSet};

/// A pool on currents reads its windows directly, unless they overlap so much that it would read
/// each element more often than this.
const MOST_READS: usize = 4;

pub fn list_events<'c: 'a, 'a>(editor: &Editor<'c, 'a>) -> Result<(), OpError<'c>> {
    let step = Step::find(editor.module())?;
    let (contents, layouts) = (Contents::of(&step), Layouts::of(&step, Machine::of(&step)?.lanes));
    let states: HashSet<ValueId> = step.states.iter().map(|state| state.before.into()).collect();
    let mut lists = HashMap::<ValueId, Value>::new();
    for op in step.ops() {
        let Some(input) = input_to_list(op, &contents) else { continue };
        let list = *lists.entry(input.into()).or_insert_with(|| {
            let (b, layout) =
                (editor.before(op), layouts.get(input).to_attribute(editor.context()));
            let in_layout = |new: OperationRef<'c, 'a>| {
                editor.set_attribute::<Attribute>(new, LAYOUT, layout);
                results(new)[0]
            };
            // A synapse looks each event's value up in the signal, so that must be stored, and must
            // not be a state that is overwritten by then.
            let is_binary = contents.get(input) == Content::Spikes;
            let needs_copy = !is_binary && (states.contains(&input.into()) || is_constant(input));
            let signal = if needs_copy {
                in_layout(b.insert(snn::view(input.r#type(), input)))
            } else {
                input
            };
            in_layout(b.insert(snn::events(signal).binary(is_binary)))
        });
        editor.set_operand(op, 0, list);
    }
    Ok(())
}

/// The op's input, if the op should work from its events.
pub fn input_to_list<'c: 'a, 'a>(
    op: OperationRef<'c, 'a>,
    contents: &Contents,
) -> Option<Value<'c, 'a>> {
    if let Some(synapse) = SynapseOpInterface::cast(op) {
        return Some(synapse.input());
    }
    let (pool, window) =
        (PoolOpInterface::cast(op).filter(|pool| !pool.is_max())?, Window::of(op)?);
    let reads = window.taps().saturating_mul(shaped(pool.output()).count());
    let is_direct = contents.get(pool.input()) == Content::Reals
        && window.axes.iter().all(|axis| axis.padding == [0, 0])
        && reads <= MOST_READS * shaped(pool.input()).count();
    (!is_direct).then(|| pool.input())
}
