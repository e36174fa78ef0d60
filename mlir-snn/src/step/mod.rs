//! The step function on tensors, which is the form that passes work on.
//!
//! ```mlir
//! func.func @snn_forward_step(%x: tensor<2xf32>, %v: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
//!   %next = arith.addf %v, %x : tensor<2xf32>
//!   return %next, %next : tensor<2xf32>, tensor<2xf32>
//! }
//! ```
//!
//! Its arguments are the inputs and the states. Its results are the states' next values, in the
//! same order, and the outputs. Where `snn.role` does not say, the first argument is the input, the
//! last result is the output, and the rest are states.

pub(crate) mod check;
pub(crate) mod content;
pub(crate) mod finite;
pub(crate) mod function;
mod label;
pub(crate) mod outline;
pub(crate) mod rate;
mod stored;
pub(crate) mod units;

pub use function::STEP_FUNCTION;
pub use label::Label;
pub(crate) use {label::Role, stored::StoredStep};

use crate::dialect::attributes;
use crate::dialect::forms::results;
use crate::dialect::types::tensor_type;
use function::Entry;
use melior::ir::operation::OperationLike;
use melior::ir::r#type::FunctionType;
use melior::ir::{BlockLike, BlockRef, Location, OperationRef, RegionLike, Value, ValueLike};
use mlir_bridge::dialect::func::{self, FuncOp};
use mlir_bridge::{
    Builder, Editor, OpError, Shaped, ValueId, View, arguments, defining_op, operations,
};
use std::collections::{HashMap, HashSet};

/// A step function on tensors, with its signature as lists that a pass may change.
///
/// Changes to the lists reach the IR with [`Step::commit`].
#[derive(Clone)]
pub struct Step<'c, 'a> {
    /// The function.
    pub function: FuncOp<'c, 'a>,
    /// The inputs. Each is an argument.
    pub inputs: Vec<Terminal<'c, 'a>>,
    /// What one step hands to the next.
    pub states: Vec<State<'c, 'a>>,
    /// The outputs.
    pub outputs: Vec<Terminal<'c, 'a>>,
    body: BlockRef<'c, 'a>,
    end: OperationRef<'c, 'a>,
}

/// An input or an output.
#[derive(Clone)]
pub struct Terminal<'c, 'a> {
    /// The argument, or the value that is returned.
    pub value: Value<'c, 'a>,
    /// Its name and more.
    pub label: Label<'c>,
}

/// A value that is carried from step to step.
#[derive(Clone)]
pub struct State<'c, 'a> {
    /// The argument: its value as the step begins.
    pub before: Value<'c, 'a>,
    /// Its value as the step ends.
    pub after: Value<'c, 'a>,
    /// Its name and more.
    pub label: Label<'c>,
}

impl<'c: 'a, 'a> Step<'c, 'a> {
    /// Appends a step function with no inputs, states or outputs to the module.
    pub fn new(editor: &Editor<'c, 'a>, location: Location<'c>) -> Self {
        let b = editor.at_end(editor.body(), location);
        let op = b.insert(func::func(STEP_FUNCTION, FunctionType::new(b.context(), &[], &[])));
        Self::empty(FuncOp::cast(op).expect("it was built as one"), b.enter(op, 0, &[]))
    }

    /// The same, in place of a function that the caller will erase.
    pub(crate) fn replacing(editor: &Editor<'c, 'a>, old: FuncOp<'c, 'a>) -> Self {
        let (function, body) = function::begin_again(editor, old, &[], &[]);
        let step = Self::empty(function, body);
        if let Some(end) = old.body().first_block().and_then(|body| body.terminator()) {
            editor.set_location(step.end, end.location());
            attributes::copy(editor, end, step.end);
        }
        step
    }

    fn empty(function: FuncOp<'c, 'a>, b: Builder<'c, 'a>) -> Self {
        let (body, end) = (b.block(), b.insert(func::r#return(&[])));
        Self { function, inputs: Vec::new(), states: Vec::new(), outputs: Vec::new(), body, end }
    }

    /// Reads the signature of the module's step function, which must be on tensors.
    pub fn find(module: OperationRef<'c, 'a>) -> Result<Self, OpError<'c>> {
        const WANTED: &str = "a tensor of static shape";
        let (function, body) = function::find(module)?;
        let complain = |why: String| OpError::new(function.operation(), why);
        let end = body.terminator().filter(|&end| func::ReturnOp::cast(end).is_some());
        let end = end.ok_or_else(|| complain("must end in a return".into()))?;
        let mut step = Self {
            function,
            inputs: Vec::new(),
            states: Vec::new(),
            outputs: Vec::new(),
            body,
            end,
        };

        let dictionaries = function.arg_attrs().unwrap_or_default();
        for (index, value) in arguments(body).enumerate() {
            let (role, label) = function::label(
                function,
                format_args!("argument {index}"),
                (tensor_type(value.r#type()), WANTED),
                dictionaries.get(index).copied(),
                if index == 0 { Role::Input } else { Role::State },
            )?;
            match role {
                Role::Input => step.inputs.push(Terminal { value, label }),
                Role::State => step.states.push(State { before: value, after: value, label }),
                Role::Output => {
                    return Err(complain(format!(
                        "argument {index} is an output, but on tensors those are results"
                    )));
                }
            }
        }

        let dictionaries = function.res_attrs().unwrap_or_default();
        let mut states = step.states.iter_mut();
        for (index, value) in end.operands().enumerate() {
            let (role, label) = function::label(
                function,
                format_args!("result {index}"),
                (tensor_type(value.r#type()), WANTED),
                dictionaries.get(index).copied(),
                if index + 1 == end.operand_count() { Role::Output } else { Role::State },
            )?;
            if role == Role::Output {
                step.outputs.push(Terminal { value, label });
                continue;
            }
            let state = states.next().filter(|state| state.before.r#type() == value.r#type());
            let why =
                || format!("result {index} is not an output, and does not match the next state");
            state.filter(|_| role == Role::State).ok_or_else(|| complain(why()))?.after = value;
        }
        if let Some(state) = states.next() {
            return Err(complain(format!(
                "returns no next value for its state '{}'",
                state.label.name
            )));
        }
        Ok(step)
    }

    /// A builder that appends ops to the step.
    pub fn builder(&self) -> Builder<'c, 'a> {
        Builder::before(self.end)
    }

    /// A builder that puts ops before all those that the step has now.
    pub fn builder_at_start(&self) -> Builder<'c, 'a> {
        Builder::before(self.body.first_operation().unwrap_or(self.end))
    }

    /// The ops in order, without the return.
    pub fn ops(&self) -> Vec<OperationRef<'c, 'a>> {
        operations(self.body).filter(|&op| op != self.end).collect()
    }

    /// Adds an argument that is in no list yet.
    pub(crate) fn add_argument(&self, shaped: &Shaped, location: Location<'c>) -> Value<'c, 'a> {
        self.body.add_argument(shaped.tensor(self.builder().context()), location)
    }

    /// Adds an input, and returns its value.
    pub fn add_input(&mut self, shaped: &Shaped, label: Label<'c>) -> Value<'c, 'a> {
        let value = self.add_argument(shaped, self.end.location());
        self.inputs.push(Terminal { value, label });
        value
    }

    /// Adds a state, and returns its value as the step begins. [`Step::carry`] gives it the next.
    pub fn add_state(&mut self, shaped: &Shaped, label: Label<'c>) -> Value<'c, 'a> {
        let before = self.add_argument(shaped, self.end.location());
        self.states.push(State { before, after: before, label });
        before
    }

    /// Makes `after` the next value of the state `before`. Panics if there is no such state.
    pub fn carry(&mut self, before: Value<'c, 'a>, after: Value<'c, 'a>) {
        let state = self.states.iter_mut().rev().find(|state| state.before == before);
        state.expect("the value is one of the states").after = after;
    }

    /// Adds an output.
    pub fn add_output(&mut self, value: Value<'c, 'a>, label: Label<'c>) {
        self.outputs.push(Terminal { value, label });
    }

    /// The values that the step returns: the next states, and then the outputs.
    pub fn returned(&self) -> impl Iterator<Item = Value<'c, 'a>> {
        let states = self.states.iter().map(|state| state.after);
        states.chain(self.outputs.iter().map(|output| output.value))
    }

    /// The arguments: the inputs, and then the states.
    pub fn arguments(&self) -> impl Iterator<Item = Value<'c, 'a>> {
        let inputs = self.inputs.iter().map(|input| input.value);
        inputs.chain(self.states.iter().map(|state| state.before))
    }

    /// For each value, the ops that have it as an operand, in order. The return is not among them.
    pub fn users(&self) -> HashMap<ValueId, Vec<OperationRef<'c, 'a>>> {
        let mut users = HashMap::<_, Vec<_>>::new();
        for op in self.ops() {
            op.operands().for_each(|operand| users.entry(operand.into()).or_default().push(op));
        }
        users
    }

    /// Drops the ops and states that neither an output nor a value in `kept` depends on.
    pub fn prune(&mut self, editor: &Editor<'c, 'a>, kept: &[Value<'c, 'a>]) {
        let next: HashMap<_, _> =
            self.states.iter().map(|state| (ValueId::from(state.before), state.after)).collect();
        let mut pending: Vec<_> = self.outputs.iter().map(|output| output.value).collect();
        pending.extend(kept);
        let mut live = HashSet::<ValueId>::new();
        while let Some(value) = pending.pop() {
            if !live.insert(value.into()) {
                continue;
            }
            pending.extend(next.get(&value.into()));
            // A region may use constants from outside.
            let inner = defining_op(value).into_iter().flat_map(mlir_bridge::walk);
            inner.for_each(|op| pending.extend(op.operands()));
        }
        self.states.retain(|state| live.contains(&state.before.into()));
        for op in self.ops() {
            if !results(op).into_iter().any(|result| live.contains(&result.into())) {
                editor.erase(op);
            }
        }
    }

    /// Gives another return the location and the attributes of the step's own.
    pub(crate) fn end_like(&self, editor: &Editor<'c, 'a>, other: OperationRef<'c, 'a>) {
        editor.set_location(other, self.end.location());
        attributes::copy(editor, self.end, other);
    }

    /// Writes the lists as the function's signature. An argument that is in none must be unused.
    ///
    /// The ops move to a new function, so the values of the old arguments are no longer of use.
    pub fn commit(self, editor: &Editor<'c, 'a>) {
        let context = editor.context();
        let entry = |value: Value<'c, 'a>, label: &Label<'c>, role| Entry {
            r#type: value.r#type(),
            attributes: label.attributes(context, role),
            location: value.location(),
        };
        let inputs = self.inputs.iter().map(|input| entry(input.value, &input.label, Role::Input));
        let states = self.states.iter().map(|state| entry(state.before, &state.label, Role::State));
        let next = (self.states.iter())
            .map(|state| entry(state.after, &Label::named(&state.label.name), Role::State));
        let outputs =
            self.outputs.iter().map(|output| entry(output.value, &output.label, Role::Output));
        let (_, b) = function::begin_again(
            editor,
            self.function,
            &inputs.chain(states).collect::<Vec<_>>(),
            &next.chain(outputs).collect::<Vec<_>>(),
        );
        self.ops().into_iter().for_each(|op| editor.move_to(op, b));
        self.end_like(editor, b.insert(func::r#return(&self.returned().collect::<Vec<_>>())));
        self.arguments().zip(b.arguments()).for_each(|(old, new)| editor.replace_uses(old, new));
        editor.erase(self.function.operation());
    }
}
