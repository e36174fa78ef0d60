//! Reads back all that the earlier passes decided.

use crate::dialect::forms::results;
use crate::dialect::operands::is_arithmetic;
use crate::dialect::{ElementwiseOpInterface, EventsOp, Op, SynapseOpInterface};
use crate::lower::entry::Interface;
use crate::lower::vector::Machine;
use crate::lower::vector::buffer::{Buffer, LIST, MARKS, SUMS, VALUES};
use crate::lower::vector::kernel::{events_of, is_computed, is_loop_nest};
use crate::lower::vector::layout::{Layout, Layouts};
use crate::lower::vector::schedule::Schedule;
use crate::step::Step;
use melior::ir::attribute::ArrayAttribute;
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, Value};
use mlir_bridge::{OpError, ValueId, View};
use std::collections::{HashMap, HashSet};

/// Where a value is kept.
#[derive(Clone, Copy)]
pub enum Home {
    /// An input or an output, by its position among the entry point's arguments.
    Port {
        index: usize,
        is_once: bool,
    },
    State(Buffer),
    Scratch(Buffer),
}

pub struct Plan<'c, 'a> {
    pub step: Step<'c, 'a>,
    pub machine: Machine,
    pub interface: Interface,
    pub schedule: Schedule<'c, 'a>,
    layouts: Layouts,
    homes: HashMap<ValueId, Home>,
    /// The states and outputs that each value is written to.
    sinks: HashMap<ValueId, Vec<Home>>,
    /// An op's other buffers, by its first result and their purpose.
    scratch: HashMap<(ValueId, &'static str), Buffer>,
    /// The signals whose events are listed.
    listed: HashSet<ValueId>,
    /// A number for each op's first result, to name its globals by.
    numbers: HashMap<ValueId, usize>,
}

impl<'c: 'a, 'a> Plan<'c, 'a> {
    pub fn of(step: Step<'c, 'a>) -> Result<Self, OpError<'c>> {
        let (function, machine) = (step.function.operation(), Machine::of(&step)?);
        let no_buffers =
            || OpError::new(function, "has no buffers; run --snn-assign-buffers first");
        let mut plan = Self {
            machine,
            schedule: Schedule::of(&step)?,
            interface: Interface::noted_on(function).ok_or_else(no_buffers)?,
            layouts: Layouts::of(&step, machine.lanes),
            homes: HashMap::new(),
            sinks: HashMap::new(),
            scratch: HashMap::new(),
            listed: HashSet::new(),
            numbers: HashMap::new(),
            step: step.clone(),
        };
        for (index, port) in step.inputs.iter().chain(&step.outputs).enumerate() {
            let home = Home::Port { index, is_once: port.label.is_once };
            match index < step.inputs.len() {
                true => _ = plan.homes.insert(port.value.into(), home),
                false => plan.sinks.entry(port.value.into()).or_default().push(home),
            }
        }
        for state in &step.states {
            let buffer = state.label.other(VALUES).and_then(Buffer::from_attribute);
            let home = Home::State(buffer.ok_or_else(no_buffers)?);
            plan.homes.insert(state.before.into(), home);
            plan.sinks.entry(state.after.into()).or_default().push(home);
        }
        for (number, op) in step.ops().into_iter().enumerate() {
            if !has_kernel(op) {
                return Err(OpError::new(
                    op,
                    "has no vector code; run the earlier passes of --convert-snn-to-vector first",
                ));
            }
            plan.read_buffers(op);
            plan.listed.extend(EventsOp::cast(op).map(|events| ValueId::from(events.input())));
            plan.numbers.insert(results(op)[0].into(), number);
        }
        Ok(plan)
    }

    fn read_buffers(&mut self, op: OperationRef<'c, 'a>) {
        let listed =
            op.attribute(VALUES).ok().and_then(|found| ArrayAttribute::try_from(found).ok());
        for (index, result) in results(op).into_iter().enumerate() {
            let buffer = listed.and_then(|all| Buffer::from_attribute(all.element(index).ok()?));
            self.homes.extend(buffer.map(|buffer| (result.into(), Home::Scratch(buffer))));
        }
        for purpose in [LIST, MARKS, SUMS] {
            let buffer = op.attribute(purpose).ok().and_then(Buffer::from_attribute);
            self.scratch.extend(buffer.map(|buffer| ((results(op)[0].into(), purpose), buffer)));
        }
    }

    pub fn layout(&self, value: Value) -> Layout {
        self.layouts.get(value)
    }

    /// Where the value is kept, unless it lives only in registers or is a constant.
    pub fn home(&self, value: Value) -> Option<Home> {
        self.homes.get(&value.into()).copied()
    }

    pub fn is_listed(&self, value: Value) -> bool {
        self.listed.contains(&value.into())
    }

    pub fn sinks(&self, value: Value) -> &[Home] {
        self.sinks.get(&value.into()).map_or(&[], Vec::as_slice)
    }

    pub fn scratch(&self, op: OperationRef, purpose: &'static str) -> Option<Buffer> {
        self.scratch.get(&(results(op)[0].into(), purpose)).copied()
    }

    pub fn has(&self, op: OperationRef, purpose: &'static str) -> bool {
        self.scratch(op, purpose).is_some()
    }

    /// The name of a global or a function that belongs to the op which gives this value.
    pub fn symbol(&self, what: &str, value: Value) -> String {
        format!("snn_{what}_{}", self.numbers[&value.into()])
    }
}

fn has_kernel(op: OperationRef) -> bool {
    let Some(found) = Op::cast(op) else {
        return !is_computed(op)
            || is_arithmetic(op)
            || (is_loop_nest(op) && op.region_count() > 0);
    };
    let is_elementwise = ElementwiseOpInterface::cast(found.operation()).is_some();
    !is_elementwise && (SynapseOpInterface::cast(op).is_none() || events_of(op).is_some())
}
