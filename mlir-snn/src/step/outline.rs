//! A step function as a person would list it: one row for each layer.
//!
//! An `snn` or `linalg` op is a layer by itself. A neuron that is written as arithmetic is dozens of
//! `arith` and `math` ops, so those are gathered by what they pass to each other.

use super::{State, Step};
use crate::dialect::attributes::NODE;
use crate::dialect::forms::{reshaped, results};
use crate::dialect::operands::is_arithmetic;
use crate::dialect::{
    Coefficient, ConvertOp, DelayOp, Dynamics, NeuronOpInterface, PoolOpInterface,
    StatefulOpInterface, SynapseOpInterface, constant, shaped,
};
use itertools::Itertools;
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::dialect::{arith, linalg, tensor};
use mlir_bridge::ods::attribute;
use mlir_bridge::{ValueId, View, defining_op, walk};
use std::collections::{HashMap, HashSet};

/// An input, a layer, or a state that belongs to no layer.
pub struct Row {
    /// Empty if it has none.
    pub name: String,
    pub kind: String,
    pub shape: Vec<usize>,
    pub rule: Option<String>,
}

/// The rows, in the order of execution.
pub fn outline<'c: 'a, 'a>(step: &Step<'c, 'a>) -> Vec<Row> {
    let users = step.users();
    let users_of = |value: Value| users.get(&value.into()).map_or(&[][..], Vec::as_slice);
    let ops = step.ops();
    let mut groups = Groups::new(&ops);
    // The ops that read a state and the op that updates it are one layer.
    let mut own_states = Vec::new();
    let mut rows = step
        .inputs
        .iter()
        .map(|input| plain_row(&input.label.name, "input", input.value))
        .collect_vec();
    for state in &step.states {
        let readers = users_of(state.before);
        let writer = defining_op::<OperationRef>(state.after);
        let joined = readers.iter().filter(|&&reader| groups.join(results(reader)[0], state.after));
        if joined.count() > 0 {
            own_states.push(state);
        } else if !writer.is_some_and(|writer| readers.contains(&writer)) {
            rows.push(plain_row(&state.label.name, "state", state.before));
        }
    }
    let mut first_of_node = HashMap::new();
    for &op in &ops {
        if let Some(name) = node(op).filter(|_| is_arithmetic(op)) {
            groups.join(*first_of_node.entry(name).or_insert(results(op)[0]), results(op)[0]);
        }
        let is_part = |&operand: &Value| defining_op(operand).is_some_and(|op| node(op).is_none());
        op.operands().filter(is_part).for_each(|operand| _ = groups.join(results(op)[0], operand));
    }

    let members =
        ops.iter().filter_map(|&op| Some((groups.root(results(op)[0])?, op))).into_group_map();
    let states = own_states
        .into_iter()
        .filter_map(|state| Some((groups.root(state.after)?, state)))
        .into_group_map();
    let mut listed = HashSet::new();
    for (position, &op) in ops.iter().enumerate() {
        if let Some(root) = groups.root(results(op)[0]) {
            // A group's row stands where its named op does, or else its last.
            let is_head = node(op).is_some() || (groups.names[root].is_none() && position == root);
            if is_head && listed.insert(root) {
                rows.push(arithmetic_row(
                    op,
                    &members[&root],
                    states.get(&root).map_or(&[], Vec::as_slice),
                ));
            }
        } else if node(op).is_some() || !is_helper(op) {
            rows.push(Row {
                rule: rule(op),
                ..plain_row(node(op).unwrap_or_default(), &kind(op), results(op)[0])
            });
        }
    }
    rows
}

/// The arithmetic ops, in sets that grow by joining. An op is known by its position in the step.
struct Groups<'c> {
    positions: HashMap<ValueId, usize>,
    /// A later op of the same set. The last, its *root*, has itself.
    later: Vec<usize>,
    /// At a root, the name of its set's node.
    names: Vec<Option<&'c str>>,
}

impl<'c> Groups<'c> {
    fn new<'a>(ops: &[OperationRef<'c, 'a>]) -> Self
    where
        'c: 'a,
    {
        let arithmetic = ops.iter().enumerate().filter(|&(_, &op)| is_arithmetic(op));
        Self {
            positions: arithmetic
                .map(|(position, &op)| (results(op)[0].into(), position))
                .collect(),
            later: (0..ops.len()).collect(),
            names: ops.iter().map(|&op| node(op)).collect(),
        }
    }

    /// `None` unless arithmetic gives the value.
    fn root(&mut self, value: Value) -> Option<usize> {
        let mut position = *self.positions.get(&value.into())?;
        while self.later[position] != position {
            self.later[position] = self.later[self.later[position]];
            position = self.later[position];
        }
        Some(position)
    }

    /// Makes one set of two, unless they belong to different nodes. Returns whether they are one.
    fn join(&mut self, one: Value, other: Value) -> bool {
        let Some((one, other)) = self.root(one).zip(self.root(other)) else { return false };
        let Ok(name) =
            [one, other].into_iter().filter_map(|root| self.names[root]).dedup().at_most_one()
        else {
            return false;
        };
        self.later[one.min(other)] = one.max(other);
        self.names[one.max(other)] = name;
        true
    }
}

fn node<'c>(op: OperationRef<'c, '_>) -> Option<&'c str> {
    attribute::<str>(op, NODE)
}

/// The op's name without its dialect.
fn mnemonic(op: OperationRef) -> String {
    let name = op.name();
    let name = name.as_string_ref().as_str().unwrap_or_default();
    name.split_once('.').map_or(name, |(_, mnemonic)| mnemonic).into()
}

fn is_helper(op: OperationRef) -> bool {
    arith::ConstantOp::cast(op).is_some() || tensor::EmptyOp::cast(op).is_some()
}

fn plain_row(name: &str, kind: &str, value: Value) -> Row {
    Row { name: name.into(), kind: kind.into(), shape: shaped(value).shape, rule: None }
}

fn arithmetic_row(head: OperationRef, members: &[OperationRef], states: &[&State]) -> Row {
    let is_sum = |&op: &OperationRef| {
        matches!(arith::Op::cast(op), Some(arith::Op::AddF(_) | arith::Op::AddI(_)))
    };
    // A state is named `NODE:WHAT`.
    let names = states
        .iter()
        .map(|state| state.label.name.rsplit_once(':').unwrap_or(("", &state.label.name)));
    let (owners, names): (Vec<_>, Vec<_>) = names.unzip();
    let name = node(head).or(owners.first().copied()).unwrap_or_default();
    let ops = members.iter().map(|&op| mnemonic(op)).unique().join(", ");
    let (kind, rule) = match names[..] {
        [] if members.iter().all(is_sum) => ("sum", None),
        [] => ("arithmetic", Some(ops)),
        [only] => ("neurons", Some(format!("state {only}; {ops}"))),
        _ => ("neurons", Some(format!("states {}; {ops}", names.join(", ")))),
    };
    Row { rule, ..plain_row(name, kind, results(head)[0]) }
}

fn kind(op: OperationRef) -> String {
    let is_copy = ConvertOp::cast(op).is_some_and(|op| op.input().r#type() == op.output().r#type());
    if let Some(synapse) = SynapseOpInterface::cast(op) {
        match synapse {
            SynapseOpInterface::Linear(_) => "linear",
            SynapseOpInterface::Conv1d(_) | SynapseOpInterface::Conv2d(_) => "convolution",
        }
        .into()
    } else if let Some(pool) = PoolOpInterface::cast(op) {
        if pool.is_max() { "max pool" } else { "pool" }.into()
    } else if StatefulOpInterface::cast(op).is_some() {
        "neurons".into()
    } else if is_copy || reshaped(op).is_some() {
        "view".into()
    } else {
        mnemonic(op).replace('_', " ")
    }
}

fn rule(op: OperationRef) -> Option<String> {
    if let Some(neurons) = NeuronOpInterface::cast(op) {
        return Some(describe(&Dynamics::of(neurons).ok()?));
    }
    if let Some(delay) = DelayOp::cast(op) {
        return Some(format!("up to {} steps", shaped(delay.history()).shape[0] - 1));
    }
    if StatefulOpInterface::cast(op).is_some() {
        return Some(mnemonic(op));
    }
    let is_open =
        matches!(linalg::Op::cast(op), Some(linalg::Op::Generic(_) | linalg::Op::Reduce(_)));
    let inner = walk(op).filter(|&inner| is_open && is_arithmetic(inner));
    Some(inner.map(mnemonic).unique().join(", ")).filter(|ops| !ops.is_empty())
}

fn describe(dynamics: &Dynamics<Value>) -> String {
    let parameters = dynamics.parameters.iter().filter_map(|(parameter, coefficient)| {
        let name = parameter.name(dynamics.has_current);
        Some(match coefficient.as_ref()? {
            Coefficient::Uniform(number) => format!("{name} {}", number.to_f64() as f32),
            Coefficient::PerNeuron(each) => {
                let Some(each) = constant(*each) else { return Some(format!("{name} computed")) };
                let (least, most) =
                    each.numbers().map(|number| number.to_f64() as f32).minmax().into_option()?;
                format!("{name} {least} to {most}")
            }
        })
    });
    let firing = dynamics
        .firing
        .map(|firing| format!("fire {}, reset {}", firing.fire.keyword(), firing.reset.keyword()));
    let most = dynamics.firing.and_then(|firing| firing.max_spikes);
    parameters.chain(firing).chain(most.map(|most| format!("max_spikes {most}"))).join(", ")
}
