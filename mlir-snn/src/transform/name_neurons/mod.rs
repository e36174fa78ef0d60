//! `--snn-name-neurons`: arithmetic that equals a named neuron becomes that op.
//!
//! ```mlir
//! %kept = arith.mulf %v, %half
//! %u = arith.addf %kept, %x                     %s, %next = snn.lif ins(%x) state(%v) out(%empty)
//! %fired = arith.cmpf ogt, %u, %one         =>      {decay_float = 0.5, threshold_float = 1.0}
//! %s = arith.uitofp %fired
//! %next = arith.select %fired, %zero, %u
//! ```
//!
//! It goes by what the ops compute, and not by how they are written. Each state keeps its meaning.

mod fit;
mod group;
mod linear;
mod meaning;
mod rewrite;

use crate::dialect::shaped;
use crate::step::content::{Content, Contents};
use crate::step::{State, Step};
use group::{Group, Roles, Users, followers};
use itertools::{Itertools, iproduct};
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::{Editor, OpError, ValueId, defining_op};
use rewrite::Layer;
use std::collections::{HashMap, HashSet};

pub fn name_neurons<'c: 'a, 'a>(editor: &Editor<'c, 'a>) -> Result<(), OpError<'c>> {
    let mut step = Step::find(editor.module())?;
    let voltages = looping_states(&step);
    if voltages.is_empty() {
        return Ok(());
    }
    let contents = Contents::of(&step);
    let holds_spikes = |state: &State| contents.get(state.before) == Content::Spikes;
    let mut absorbed = Vec::new();
    // The last comes first, so that a voltage can take its current before that is named by itself.
    for before in voltages.into_iter().rev() {
        let (states, users) = (step.states.clone(), step.users());
        let carried: HashSet<ValueId> = states.iter().map(|state| state.after.into()).collect();
        let voltage = states.iter().find(|state| state.before == before).expect("none was dropped");
        let own = followers(before, &users);
        if holds_spikes(voltage) || !own.contains(&voltage.after) {
            continue;
        }
        let is_current = |state: &&State<'c, 'a>| {
            let is_like = state.before.r#type() == before.r#type() && !own.contains(&state.after);
            let leads_to =
                |all: Vec<Value>| all.contains(&state.after) && all.contains(&voltage.after);
            is_like && !holds_spikes(state) && leads_to(followers(state.before, &users))
        };
        let currents = states.iter().filter(is_current).map(Some).chain([None]);
        let spikes =
            states.iter().filter(|state| holds_spikes(state) && own.contains(&state.after));
        for (last_spikes, current) in iproduct!(spikes.map(Some).chain([None]), currents) {
            let layer = recognize(Roles { voltage, current, last_spikes }, &users, &carried);
            if layer.and_then(|layer| layer.rewrite(editor, &mut step, &users)).is_some() {
                absorbed.extend(last_spikes.map(|state| state.before));
                break;
            }
        }
    }
    let (users, returned) = (step.users(), step.returned().collect_vec());
    absorbed.retain(|&state| !users.contains_key(&state.into()) && !returned.contains(&state));
    step.states.retain(|state| !absorbed.contains(&state.before));
    step.commit(editor);
    Ok(())
}

/// The float states that arithmetic updates, in the order of those updates.
fn looping_states<'c: 'a, 'a>(step: &Step<'c, 'a>) -> Vec<Value<'c, 'a>> {
    let update = |state: &State<'c, 'a>| {
        let op = defining_op::<OperationRef>(state.after)
            .filter(|&op| meaning::meaning(op).is_some())?;
        shaped(state.before).element.is_float().then_some((op, state.before))
    };
    let updates = step.states.iter().filter_map(update).collect_vec();
    let states_of = |op| updates.iter().filter(move |(own, _)| *own == op).map(|&(_, state)| state);
    step.ops().into_iter().flat_map(states_of).collect()
}

fn recognize<'s, 'c: 'a, 'a>(
    roles: Roles<'s, 'c, 'a>,
    users: &Users<'c, 'a>,
    carried: &HashSet<ValueId>,
) -> Option<Layer<'s, 'c, 'a>> {
    let group = Group::gather(roles, users, carried)?;
    // Elements that have the same numbers are one kind of neuron, which is fitted once.
    let (mut known, mut elements) = (HashMap::new(), Vec::new());
    let kind = |index: usize| {
        let numbers = group.columns.iter().map(|column| column[index % column.len()]).collect_vec();
        *known.entry(numbers.iter().map(|x| x.to_bits()).collect_vec()).or_insert_with(|| {
            elements.push(numbers);
            elements.len() - 1
        })
    };
    let kinds = (0..group.columns.iter().map(Vec::len).max()?).map(kind).collect();
    Some(Layer { fit: fit::fit(&group.formula, &elements)?, roles, group, kinds })
}
