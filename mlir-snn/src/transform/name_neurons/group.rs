//! Gathers the arithmetic around a state, as a formula for one element.

use super::linear::{CURRENT, Case, Form, INPUTS, VOLTAGE};
use super::meaning::{Meaning, meaning};
use crate::dialect::constants::{constant, is_constant, splat};
use crate::dialect::forms::{reshaped, results};
use crate::dialect::types::{is_mask, row_major_strides, shaped};
use crate::step::State;
use itertools::Itertools;
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, Value};
use mlir_bridge::dialect::{arith, linalg};
use mlir_bridge::{Constant, ValueId, View, defining_op};
use std::collections::{HashMap, HashSet};

/// A named neuron is written with fewer values than this. It bounds the search and its recursion.
const MOST_VALUES: usize = 256;

pub type Users<'c, 'a> = HashMap<ValueId, Vec<OperationRef<'c, 'a>>>;

/// States, each with the part that it is tried in.
#[derive(Clone, Copy)]
pub struct Roles<'s, 'c, 'a> {
    pub voltage: &'s State<'c, 'a>,
    pub current: Option<&'s State<'c, 'a>>,
    /// A state with the spikes of the step before, which stands for "the voltage was above the threshold".
    pub last_spikes: Option<&'s State<'c, 'a>>,
}

/// How one value of a group is found.
enum Source {
    Variable(usize),
    LastSpikes,
    /// One of the element's numbers.
    Number(usize),
    Op(Meaning, Vec<usize>),
}

/// A group as plain data. Its values are known by their position.
#[derive(Default)]
pub struct Formula {
    sources: Vec<Source>,
    /// The positions of the states' next values.
    pub voltage: usize,
    pub current: Option<usize>,
    pub last_spikes: Option<usize>,
}

/// The numbers of an element begin with the initial values of these states.
pub const INITIAL_VOLTAGE: usize = 0;
pub const INITIAL_SPIKES: usize = 1;

pub struct Group<'c, 'a> {
    pub formula: Formula,
    pub values: Vec<Value<'c, 'a>>,
    pub inputs: Vec<Value<'c, 'a>>,
    /// The constants. Each has a number for every element, or one for all.
    pub columns: Vec<Vec<f64>>,
}

impl Formula {
    /// Each value in this case, for an element with these numbers. One that is not linear is `None`.
    pub fn evaluate(
        &self,
        case: &mut Case,
        numbers: &[f64],
        last_spikes: bool,
    ) -> Vec<Option<Form>> {
        let mut values = Vec::<Option<Form>>::with_capacity(self.sources.len());
        for source in &self.sources {
            let value = match source {
                Source::Variable(index) => Some(Form::variable(*index)),
                Source::LastSpikes => Some(Form::number(last_spikes)),
                Source::Number(column) => Some(Form::number(numbers[*column])),
                Source::Op(meaning, operands) => {
                    let operands: Option<Vec<_>> = operands.iter().map(|&at| values[at]).collect();
                    operands.and_then(|operands| meaning(case, &operands))
                }
            };
            values.push(value.filter(|form| form.0.iter().all(|weight| weight.is_finite())));
        }
        values
    }

    pub fn len(&self) -> usize {
        self.sources.len()
    }
}

/// The values that follow from a state by arithmetic within the step, the nearest first.
pub fn followers<'c: 'a, 'a>(state: Value<'c, 'a>, users: &Users<'c, 'a>) -> Vec<Value<'c, 'a>> {
    let mut found = vec![state];
    for next in 0..MOST_VALUES {
        let Some(&value) = found.get(next) else { break };
        for &user in users.get(&value.into()).into_iter().flatten() {
            if meaning(user).is_some() && !found.contains(&results(user)[0]) {
                found.push(results(user)[0]);
            }
        }
    }
    found
}

struct Gatherer<'s, 'c, 'a> {
    group: Group<'c, 'a>,
    roles: Roles<'s, 'c, 'a>,
    positions: HashMap<ValueId, usize>,
    /// What follows from the voltage or from its spikes, and what only from the current.
    of_voltage: HashSet<ValueId>,
    of_current: HashSet<ValueId>,
    /// The next values of all states.
    carried: &'s HashSet<ValueId>,
    visits: usize,
}

impl<'c: 'a, 'a> Group<'c, 'a> {
    /// All that the states' next values are computed from, back to the inputs; and all that is then
    /// computed from those values and constants alone, such as the spikes.
    pub fn gather(
        roles: Roles<'_, 'c, 'a>,
        users: &Users<'c, 'a>,
        carried: &HashSet<ValueId>,
    ) -> Option<Self> {
        let ids = |state: Option<&State<'c, 'a>>| {
            let values = state.map_or(Vec::new(), |state| followers(state.before, users));
            values.into_iter().map(ValueId::from)
        };
        let initial = |state: Option<&State>| {
            state.and_then(|state| state.label.initial.as_ref()).map_or(vec![0.0], numbers)
        };
        let columns = vec![initial(Some(roles.voltage)), initial(roles.last_spikes)];
        let mut gatherer = Gatherer {
            group: Self {
                formula: Formula::default(),
                values: Vec::new(),
                inputs: Vec::new(),
                columns,
            },
            roles,
            positions: HashMap::new(),
            of_voltage: ids(Some(roles.voltage)).chain(ids(roles.last_spikes)).collect(),
            of_current: ids(roles.current).collect(),
            carried,
            visits: 0,
        };
        gatherer.group.formula.voltage = gatherer.add(roles.voltage.after)?;
        if let Some(state) = roles.current {
            gatherer.group.formula.current = Some(gatherer.add(state.after)?);
        }
        if let Some(state) = roles.last_spikes {
            gatherer.group.formula.last_spikes = Some(gatherer.add(state.after)?);
        }
        let mut later = followers(roles.voltage.before, users);
        // A follower may be listed before one of its operands.
        while let Some(index) = later.iter().position(|&value| gatherer.is_ready(value)) {
            gatherer.add(later.remove(index))?;
        }
        Some(gatherer.group).filter(|group| !group.inputs.is_empty())
    }
}

impl<'c: 'a, 'a> Gatherer<'_, 'c, 'a> {
    fn is_ready(&self, value: Value<'c, 'a>) -> bool {
        let is_known = |x: Value| self.positions.contains_key(&x.into()) || is_static(x, &mut 0);
        defining_op::<OperationRef>(value).is_some_and(|op| op.operands().all(is_known))
    }

    /// Returns the value's position.
    fn add(&mut self, value: Value<'c, 'a>) -> Option<usize> {
        if let Some(&position) = self.positions.get(&value.into()) {
            return Some(position);
        }
        self.visits += 1;
        let (own, voltage) = (shaped(value), shaped(self.roles.voltage.before));
        let fits =
            own.count() == voltage.count() && (own.element == voltage.element || is_mask(value));
        if !fits || self.visits > MOST_VALUES {
            return None;
        }
        let is = |state: Option<&State>| state.is_some_and(|state| state.before == value);
        let op = defining_op(value).filter(|&op| self.takes(op));
        let source = if is(Some(self.roles.voltage)) {
            Source::Variable(VOLTAGE)
        } else if is(self.roles.current) {
            Source::Variable(CURRENT)
        } else if is(self.roles.last_spikes) {
            Source::LastSpikes
        } else if let Some(column) = column(value) {
            self.group.columns.push(column);
            Source::Number(self.group.columns.len() - 1)
        } else if let Some((op, meaning)) = op.zip(op.and_then(meaning)) {
            Source::Op(
                meaning,
                op.operands().map(|operand| self.add(operand)).collect::<Option<_>>()?,
            )
        } else {
            let variable =
                INPUTS.clone().nth(self.group.inputs.len()).filter(|_| !is_mask(value))?;
            self.group.inputs.push(value);
            Source::Variable(variable)
        };
        self.positions.insert(value.into(), self.group.values.len());
        self.group.values.push(value);
        self.group.formula.sources.push(source);
        Some(self.group.values.len() - 1)
    }

    /// Whether the op is part of the group. What only weighs and adds the inputs is, unless it is a
    /// node or a state of its own.
    fn takes(&self, op: OperationRef<'c, 'a>) -> bool {
        let value = results(op)[0];
        if self.of_voltage.contains(&value.into()) || is_static(value, &mut 0) {
            return true;
        }
        let is_weighing = || is_weighted_sum(op) && !self.carried.contains(&value.into());
        op.discardable_attribute_count() == 0
            && (self.of_current.contains(&value.into()) || is_weighing())
    }
}

fn is_weighted_sum(op: OperationRef) -> bool {
    match arith::Op::cast(op) {
        Some(arith::Op::AddF(_) | arith::Op::SubF(_) | arith::Op::NegF(_)) => true,
        Some(arith::Op::MulF(op)) => is_static(op.lhs(), &mut 0) || is_static(op.rhs(), &mut 0),
        Some(arith::Op::DivF(op)) => is_static(op.rhs(), &mut 0),
        _ => reshaped(op).is_some(),
    }
}

/// Whether the value follows from constants alone. `visits` counts the values looked at.
fn is_static(value: Value, visits: &mut usize) -> bool {
    *visits += 1;
    let Some(op) = defining_op::<OperationRef>(value).filter(|_| *visits <= MOST_VALUES) else {
        return false;
    };
    is_constant(value)
        || linalg::BroadcastOp::cast(op).is_some_and(|op| is_constant(op.input()))
        || (meaning(op).is_some() && op.operands().all(|operand| is_static(operand, visits)))
}

fn numbers(elements: &Constant) -> Vec<f64> {
    match elements.uniform() {
        Some(number) => vec![number.to_f64()],
        None => elements.numbers().map(|number| number.to_f64()).collect(),
    }
}

/// The numbers of a constant, or of a broadcast of one.
fn column(value: Value) -> Option<Vec<f64>> {
    let Some(op) = defining_op::<linalg::BroadcastOp>(value) else {
        let number = splat(value).filter(|_| !is_mask(value));
        return number
            .map(|number| vec![number.to_f64()])
            .or_else(|| Some(numbers(&constant(value)?)));
    };
    let (given, shape) = (numbers(&constant(op.input())?), shaped(value).shape);
    if given.len() == 1 {
        return Some(given);
    }
    let strides = row_major_strides(&shape);
    let kept =
        (0..shape.len()).filter(|&axis| !op.dimensions().contains(&(axis as i64))).collect_vec();
    let source = |index: usize| {
        kept.iter()
            .fold(0, |source, &axis| source * shape[axis] + index / strides[axis] % shape[axis])
    };
    Some((0..shaped(value).count()).map(|index| given[source(index)]).collect())
}
