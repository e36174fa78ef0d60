//! Rolls the graph of all steps up into one.
//!
//! The nodes that do the same job in different steps form a *class*. We find the classes by walking
//! back from the results of the last step (`classes`). That is a guess, so we then go through every
//! step and match it with them, node by node (`proof`). An operand from an earlier step becomes a
//! [`Op::Past`], and the constant that stands in its place in the first steps its initial value.

mod classes;
mod likeness;
mod names;
mod ports;
mod proof;
mod ticks;

use crate::graph::{Constant, Graph, Id, Op};
use crate::network::{Network, Unit};
use crate::refusal::{Reason, Refusal};
use crate::trace::Recording;
use classes::Classes;
use foldhash::HashMap;
use proof::Proof;
use std::sync::Arc;

/// The most ops in one step. Only what could not be rolled up comes near it.
const MOST_OPS: usize = 20_000;

/// Where an operand comes from, as its user sees it.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// It is the same at every step.
    Fixed,
    /// The user's own step.
    Now,
    /// This many steps before the user's.
    Past(usize),
}

fn source(graph: &Graph, user: Id, operand: Id) -> Source {
    match graph[user].step.zip(graph[operand].step) {
        None => Source::Fixed,
        Some((now, then)) if now == then => Source::Now,
        Some((now, then)) => Source::Past(now - then),
    }
}

pub fn roll(recording: &mut Recording) -> Result<Network, Refusal> {
    recording.returned.as_ref().map_err(Clone::clone)?;
    if let Some(axis) = recording.time_axis {
        return roll_steps(recording, recording.input_shape[axis], &HashMap::default());
    }
    let unmarked = recording.graph.nodes.clone();
    if let Some((steps, first_uses)) = ticks::mark_steps(&mut recording.graph, &recording.roots)
        && let Ok(network) = roll_steps(recording, steps, &first_uses)
    {
        return Ok(network);
    }
    // The input is all there from the start, so the whole function can be one step.
    recording.graph.rewind(unmarked);
    roll_steps(recording, 1, &HashMap::default())
}

fn roll_steps(
    recording: &mut Recording,
    steps: usize,
    first_uses: &HashMap<Id, Id>,
) -> Result<Network, Refusal> {
    let (mut ports, results) = ports::find(recording, steps, first_uses)?;
    let Recording { graph, sites, .. } = &*recording;
    let refuse = |(reason, node): (Reason, Id)| reason.at(&sites[graph[node].site]);
    let last = results.iter().filter_map(|nodes| nodes.last().copied()).collect::<Vec<_>>();
    let classes = Classes::guess(graph, &last, &results.concat()).map_err(refuse)?;
    let proof = Proof::of(graph, &classes, &results, steps).map_err(refuse)?;

    let (mut units, places, least_steps) = units(graph, &classes, &proof, steps);
    names::give(recording, &classes, &proof, steps, |class, name, is_state| {
        let unit = &mut units[places[&class]];
        if is_state { &mut unit.state_name } else { &mut unit.name }.get_or_insert(name);
    });
    ports.iter_mut().zip(last).for_each(|(port, node)| port.unit = places[&classes.of[&node]]);
    let frame = graph[0].shape.clone();
    Ok(Network {
        units,
        frame,
        outputs: ports,
        steps,
        least_steps,
        is_input_once: recording.time_axis.is_none(),
    })
}

/// The step's ops, the place of each class among them, and the fewest steps that they are right for.
fn units(
    graph: &Graph,
    classes: &Classes,
    proof: &Proof,
    steps: usize,
) -> (Vec<Unit>, HashMap<Id, Id>, usize) {
    let places: HashMap<Id, Id> = classes.all.iter().copied().zip(0..).collect();
    let (mut units, mut extras, mut least_steps) = (Vec::new(), Vec::new(), 1);
    for &class in &classes.all {
        let node = &graph[class];
        let instances: Arc<[_]> = match node.step {
            Some(_) => proof.instances.get(&class).map_or(&[][..], Vec::as_slice).into(),
            None => vec![Some(class); steps].into(),
        };
        let mut operands = Vec::new();
        for (position, &operand) in node.operands.iter().enumerate() {
            // Each use of a constant is a unit of its own, so that runs can be compared use by use.
            let (op, sources) = match source(graph, class, operand) {
                _ if graph[operand].op.constant().is_some() => {
                    (graph[operand].op.clone(), Vec::new())
                }
                Source::Past(lag) => {
                    let known = |step| proof.initial.get(&(class, position, step)).cloned();
                    if (0..lag).any(|step| known(step).is_none()) {
                        let latest = instances.iter().rposition(Option::is_some).unwrap_or(0);
                        least_steps = least_steps.max(steps - latest + lag);
                    }
                    let initial = (0..lag).map(|step| known(step).unwrap_or(Constant::splat(0.0)));
                    (Op::Past(initial.collect()), vec![places[&classes.of[&operand]]])
                }
                Source::Fixed | Source::Now => {
                    operands.push(places[&classes.of[&operand]]);
                    continue;
                }
            };
            operands.push(classes.all.len() + extras.len());
            extras.push(Unit::new(op, &sources, &graph[operand].shape, node.site));
        }
        units.push(Unit {
            instances,
            ..Unit::new(node.op.clone(), &operands, &node.shape, node.site)
        });
    }
    units.extend(extras);
    (units, places, least_steps.min(steps))
}
