//! `--snn-fuse`: groups the ops into stages, and the stages into phases.
//!
//! An op's *level* counts the signals that must be complete before it can start: a synapse is a
//! level above the spikes that it reads, and the neurons after it are on its own level. Ops that are
//! connected on one level form a stage. So the sweeps are as few as the network allows.
//!
//! Each state is updated in place, by the stage that computes its next value. If that would come
//! before some op has read the old value, the readers get a copy.

use crate::dialect::forms::results;
use crate::dialect::{self as snn, DelayOp, EventsOp, LinearOp};
use crate::lower::vector::kernel::{
    has_narrow_sums, in_panels, is_computed, signals_read, stands_alone, weight_bytes,
    works_slot_by_slot,
};
use crate::lower::vector::layout::{LAYOUT, Layouts};
use crate::lower::vector::schedule::{Phase, Schedule};
use crate::lower::vector::{Machine, Tuning};
use crate::step::Step;
use crate::step::rate::{Rate, Rates};
use itertools::Itertools;
use melior::ir::operation::OperationLike;
use melior::ir::{Attribute, OperationRef, Value, ValueLike};
use mlir_bridge::{Builder, Editor, OpError, ValueId, View, defining_op};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::unionfind::UnionFind;
use std::collections::{HashMap, HashSet};

/// A longer chain of ops is cut into several stages. LLVM's time grows faster than a loop's size.
const LONGEST_CHAIN: usize = 96;

/// In a batch, larger weights are applied to many frames while they are in cache.
const BLOCKED_FROM_BYTES: usize = 32 << 10;

/// A convolution uses each weight at many positions of one frame. It waits for other frames only if
/// its weights would not stay in cache from one to the next.
const CONVOLUTION_BLOCKED_FROM_BYTES: usize = 512 << 10;

/// In a stream, more byte weights than this gain more from 16-bit sums than from fusion.
const NARROW_FROM_BYTES: usize = 128 << 10;

pub fn fuse<'c: 'a, 'a>(editor: &Editor<'c, 'a>) -> Result<(), OpError<'c>> {
    let mut step = Step::find(editor.module())?;
    let machine = Machine::of(&step)?;
    let layouts = Layouts::of(&step, machine.lanes);
    let mut copier = Copier { editor, layouts, each_step: HashSet::new() };
    copier.copy_what_is_returned(&mut step);
    // Copying one state may delay the readers of another. No state is copied twice, so this ends.
    loop {
        let planner = Planner::new(&step, machine, &copier.each_step);
        let read_too_late = planner.states_read_too_late();
        if read_too_late.is_empty() {
            Schedule::note(editor, &step, &planner.phases());
            step.commit(editor);
            return Ok(());
        }
        for state in read_too_late {
            copier.copy_for_readers(&step, state);
        }
    }
}

/// Adds the copies that the schedule needs.
struct Copier<'e, 'c, 'a> {
    editor: &'e Editor<'c, 'a>,
    layouts: Layouts,
    /// The copies that must be made at every step, whatever they copy and whatever reads them.
    each_step: HashSet<ValueId>,
}

impl<'c: 'a, 'a> Copier<'_, 'c, 'a> {
    /// A copy of `value`, in the layout of `model`.
    fn copy(
        &mut self,
        b: Builder<'c, 'a>,
        value: Value<'c, 'a>,
        model: Value<'c, 'a>,
    ) -> Value<'c, 'a> {
        let op = b.at(value.location()).insert(snn::view(value.r#type(), value));
        let layout = self.layouts.get(model).to_attribute(b.context());
        self.editor.set_attribute::<Attribute>(op, LAYOUT, layout);
        results(op)[0]
    }

    /// States and outputs are written slot by slot, at the right rate. What is not computed so, such
    /// as an argument or the result of a `linalg` op, gets a copy that is.
    fn copy_what_is_returned(&mut self, step: &mut Step<'c, 'a>) {
        let (rates, b) = (Rates::of(step), step.builder());
        let mut writable = |value: Value<'c, 'a>, model, is_once: bool| {
            let is_swept =
                |op| is_computed(op) && !stands_alone(op) && LinearOp::cast(op).is_none();
            if defining_op(value).is_some_and(is_swept)
                && (is_once || rates.get(value) != Rate::First)
            {
                return value;
            }
            let copy = self.copy(b, value, model);
            self.each_step.extend((!is_once).then_some(ValueId::from(copy)));
            copy
        };
        for state in step.states.iter_mut().filter(|state| state.after != state.before) {
            state.after = writable(state.after, state.before, false);
        }
        for output in &mut step.outputs {
            output.value = writable(output.value, output.value, output.label.is_once);
        }
    }

    fn copy_for_readers(&mut self, step: &Step<'c, 'a>, state: StateUse<'c, 'a>) {
        let copy = self.copy(step.builder_at_start(), state.before, state.before);
        self.each_step.insert(copy.into());
        for reader in state.readers {
            for (index, _) in
                reader.operands().enumerate().filter(|&(_, x)| x == state.before).collect_vec()
            {
                self.editor.set_operand(reader, index, copy);
            }
        }
    }
}

/// A state, and the ops that read its old value.
struct StateUse<'c, 'a> {
    before: Value<'c, 'a>,
    readers: Vec<OperationRef<'c, 'a>>,
}

/// When an op is computed. The fields are in the order that they sort by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Time {
    rate: Rate,
    /// The most blocked synapses on any path to the op, itself included.
    blocked_so_far: usize,
    /// False only for a blocked synapse, which so comes before the ops that follow it.
    is_swept: bool,
    level: usize,
}

impl Time {
    fn shares_phase_with(self, other: Self) -> bool {
        Self { level: 0, ..self } == Self { level: 0, ..other }
    }
}

/// The ops that touch one state, by number.
struct Accesses<'c, 'a> {
    before: Value<'c, 'a>,
    writer: usize,
    readers: Vec<usize>,
}

/// One attempt at a schedule. The ops are numbered in their order.
struct Planner<'c, 'a> {
    machine: Machine,
    ops: Vec<OperationRef<'c, 'a>>,
    /// For each op, those that it reads, and those that read it.
    sources: Vec<Vec<usize>>,
    users: Vec<Vec<usize>>,
    states: Vec<Accesses<'c, 'a>>,
    times: Vec<Time>,
    /// Whether each op reads its operands from memory, once they are complete.
    starts_stage: Vec<bool>,
}

impl<'c: 'a, 'a> Planner<'c, 'a> {
    fn new(step: &Step<'c, 'a>, machine: Machine, each_step: &HashSet<ValueId>) -> Self {
        let ops = step.ops().into_iter().filter(|&op| is_computed(op)).collect_vec();
        let numbered = ops.iter().enumerate();
        let numbers: HashMap<ValueId, _> = numbered
            .flat_map(|(number, &op)| results(op).into_iter().map(move |x| (x.into(), number)))
            .collect();
        let (mut sources, mut users) = (vec![Vec::new(); ops.len()], vec![Vec::new(); ops.len()]);
        let mut readers = HashMap::<ValueId, Vec<usize>>::new();
        for (number, &op) in ops.iter().enumerate() {
            for operand in signals_read(op) {
                let Some(&source) = numbers.get(&operand.into()) else {
                    readers.entry(operand.into()).or_default().push(number);
                    continue;
                };
                sources[number].push(source);
                users[source].push(number);
            }
        }
        let states = step.states.iter().filter_map(|state| {
            let readers = readers.remove(&state.before.into()).unwrap_or_default();
            Some(Accesses {
                before: state.before,
                writer: *numbers.get(&state.after.into())?,
                readers,
            })
        });
        let states = states.collect();

        let rates = Rates::of(step);
        let time = |&op: &OperationRef<'c, 'a>| {
            let result = results(op)[0];
            // A stream's calls are of one step each, which is both the first and the last.
            let is_each = machine.tuning == Tuning::Stream || each_step.contains(&result.into());
            let rate = if is_each { Rate::Each } else { rates.get(result) };
            Time { rate, blocked_so_far: 0, is_swept: true, level: 0 }
        };
        let times = ops.iter().map(time).collect();
        let starts_stage = ops.iter().map(|&op| !works_slot_by_slot(op)).collect();
        let mut planner = Self { machine, ops, sources, users, states, times, starts_stage };
        planner.choose_phases();
        planner.choose_earliest_levels();
        let returned = step.returned().map(ValueId::from).chain(each_step.iter().copied());
        planner.put_off(&returned.filter_map(|value| numbers.get(&value).copied()).collect());
        planner
    }

    /// The ops in an order of execution, grouped where they must go through the frames together:
    /// those in a cycle, and all that touch one state.
    fn groups(&self) -> Vec<Vec<usize>> {
        let mut graph = DiGraph::<(), ()>::new();
        self.ops.iter().for_each(|_| _ = graph.add_node(()));
        let mut connect =
            |from, to| _ = graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
        for (number, sources) in self.sources.iter().enumerate() {
            sources.iter().for_each(|&source| connect(source, number));
        }
        for Accesses { writer, readers, .. } in &self.states {
            for &reader in readers.iter().filter(|&&reader| self.times[reader].rate == Rate::Each) {
                connect(*writer, reader);
                connect(reader, *writer);
            }
        }
        let numbers = |group: Vec<NodeIndex>| group.into_iter().map(NodeIndex::index).collect();
        petgraph::algo::kosaraju_scc(&graph).into_iter().rev().map(numbers).collect()
    }

    fn choose_phases(&mut self) {
        for group in self.groups() {
            let is_blocked = matches!(group[..], [only] if self.should_block(only));
            let rate = self.times[group[0]].rate;
            let sources = group.iter().flat_map(|&number| &self.sources[number]);
            let before = sources.map(|&source| self.times[source]).filter(|time| time.rate == rate);
            let so_far = before.map(|time| time.blocked_so_far).max().unwrap_or(0);
            for number in group {
                self.times[number].blocked_so_far = so_far + usize::from(is_blocked);
                self.times[number].is_swept = !is_blocked;
            }
        }
    }

    fn should_block(&self, number: usize) -> bool {
        let is_convolution = LinearOp::cast(self.ops[number]).is_none();
        in_panels(self.ops[number]).is_some_and(|op| match self.machine.tuning {
            Tuning::Batch if is_convolution => weight_bytes(op) > CONVOLUTION_BLOCKED_FROM_BYTES,
            Tuning::Stream if is_convolution => false,
            Tuning::Batch => weight_bytes(op) > BLOCKED_FROM_BYTES,
            Tuning::Stream => {
                has_narrow_sums(op, self.machine) && weight_bytes(op) > NARROW_FROM_BYTES
            }
        })
    }

    /// Whether `user` could take the value of `source` from registers.
    fn can_fuse(&self, source: usize, user: usize) -> bool {
        let op = self.ops[source];
        // Without vectors, a panel's worth of unrolled neurons would only spill and fill the flash.
        let is_apart = self.machine.lanes == 1 && in_panels(op).is_some();
        !self.starts_stage[user] && !stands_alone(op) && !is_apart
    }

    fn choose_earliest_levels(&mut self) {
        let mut chains = vec![1; self.ops.len()];
        for number in 0..self.ops.len() {
            let time = self.times[number];
            let in_phase = |&source: &usize| self.times[source].shares_phase_with(time);
            let sources = self.sources[number].iter().copied().filter(in_phase).collect_vec();
            let level_after = |planner: &Self, source: usize| {
                planner.times[source].level + usize::from(!planner.can_fuse(source, number))
            };
            let level = |planner: &Self| {
                sources.iter().map(|&x| level_after(planner, x)).max().unwrap_or(0)
            };
            let fused = sources.iter().filter(|&&source| self.times[source].level == level(self));
            chains[number] += fused.map(|&source| chains[source]).max().unwrap_or(0);
            if chains[number] > LONGEST_CHAIN {
                (self.starts_stage[number], chains[number]) = (true, 1);
            }
            self.times[number].level = level(self);
        }
    }

    /// Moves each op up to the level of its first user, so that its value need not be stored. The
    /// `pinned` ops are stored anyway, and so are lists of events: they stay beside their sources.
    fn put_off(&mut self, pinned: &HashSet<usize>) {
        for number in (0..self.ops.len()).rev() {
            let (op, time) = (self.ops[number], self.times[number]);
            let users = &self.users[number];
            let is_fusable = |&user: &usize| {
                self.times[user].shares_phase_with(time) && self.can_fuse(number, user)
            };
            let keeps_state = DelayOp::cast(op).is_some();
            let is_pinned =
                (pinned.contains(&number) && !keeps_state) || EventsOp::cast(op).is_some();
            if !is_pinned && users.iter().all(is_fusable) {
                let first_use = users.iter().map(|&user| self.times[user].level).min();
                self.times[number].level = first_use.unwrap_or(time.level);
            }
        }
        // Nothing waits for a next value that no op reads, so it can wait for the state's readers.
        for Accesses { writer, readers, .. } in &self.states {
            let after_reading = |&reader: &usize| {
                self.times[reader].level + usize::from(!works_slot_by_slot(self.ops[reader]))
            };
            let in_phase = readers
                .iter()
                .filter(|&&reader| self.times[reader].shares_phase_with(self.times[*writer]));
            let level = in_phase.map(after_reading).max().unwrap_or(0);
            if self.users[*writer].is_empty() && snn::ViewOp::cast(self.ops[*writer]).is_some() {
                self.times[*writer].level = self.times[*writer].level.max(level);
            }
        }
    }

    /// Within one stage, all slots of a vector are read before any is written.
    fn states_read_too_late(&self) -> Vec<StateUse<'c, 'a>> {
        let is_endangered = |Accesses { writer, readers, .. }: &&Accesses<'c, 'a>| {
            readers.iter().any(|&reader| match works_slot_by_slot(self.ops[reader]) {
                true => self.times[reader] > self.times[*writer],
                false => self.times[reader] >= self.times[*writer],
            })
        };
        let uses = |state: &Accesses<'c, 'a>| StateUse {
            before: state.before,
            readers: state.readers.iter().map(|&reader| self.ops[reader]).collect(),
        };
        self.states.iter().filter(is_endangered).map(uses).collect()
    }

    fn phases(&self) -> Vec<Phase<'c, 'a>> {
        let mut stages = UnionFind::new(self.ops.len());
        let edges = self
            .sources
            .iter()
            .enumerate()
            .flat_map(|(user, all)| all.iter().map(move |&x| (x, user)));
        let accesses =
            self.states.iter().flat_map(|state| state.readers.iter().map(|&x| (x, state.writer)));
        for (one, other) in
            edges.chain(accesses).filter(|&(one, other)| self.times[one] == self.times[other])
        {
            stages.union(one, other);
        }
        let stages = (0..self.ops.len()).into_group_map_by(|&number| stages.find_mut(number));

        // A stage that reads no state need not wait for the step before, so the CPU can start it early.
        let readers: HashSet<_> = self.states.iter().flat_map(|state| &state.readers).collect();
        let order = |stage: &Vec<usize>| {
            (self.times[stage[0]], stage.iter().any(|op| readers.contains(op)), stage[0])
        };
        let (mut phases, mut last) = (Vec::<Phase>::new(), None::<Time>);
        for stage in stages.into_values().sorted_by_key(order) {
            let time = self.times[stage[0]];
            let ops = stage.into_iter().map(|number| self.ops[number]).collect();
            match phases.last_mut() {
                Some(phase)
                    if time.is_swept && last.is_some_and(|last| last.shares_phase_with(time)) =>
                {
                    phase.stages.push(ops)
                }
                _ => phases.push(Phase {
                    rate: time.rate,
                    is_blocked: !time.is_swept,
                    stages: vec![ops],
                }),
            }
            last = Some(time);
        }
        phases
    }
}
