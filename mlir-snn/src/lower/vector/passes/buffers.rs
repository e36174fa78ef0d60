//! `--snn-assign-buffers`: places the states in a sample's state, and each value that outlives its
//! stage in the scratch.

use crate::dialect::forms::results;
use crate::dialect::{DelayOp, EventsOp, LinearOp, Window, shaped};
use crate::lower::entry::{Arena, Interface};
use crate::lower::vector::buffer::{Buffer, Copies, LIST, MARKS, SUMS, VALUES};
use crate::lower::vector::cascade::Cascade;
use crate::lower::vector::kernel::{
    as_transposes, events_of, is_loop_nest, is_sparse, signals_read, stands_alone,
    window_in_panels, works_slot_by_slot,
};
use crate::lower::vector::layout::Layouts;
use crate::lower::vector::machine::{CACHE_LINE, ROWS_AHEAD};
use crate::lower::vector::scatter::Scatter;
use crate::lower::vector::schedule::{Schedule, Turn};
use crate::lower::vector::{Machine, Tuning};
use crate::step::Step;
use crate::step::rate::Rate;
use melior::ir::attribute::ArrayAttribute;
use melior::ir::{Attribute, OperationRef, Value};
use mlir_bridge::{Editor, Element, OpError, Shaped, ValueId, View};
use std::collections::{HashMap, HashSet};

/// The most frames in one call of a batch. Enough that each weight, once in cache, is used often.
const MOST_FRAMES: usize = 512;

/// The frames or samples of one call are fewer where their signals would take more than this.
const MOST_SIGNAL_BYTES: usize = 64 << 20;

pub fn assign_buffers<'c: 'a, 'a>(editor: &Editor<'c, 'a>) -> Result<(), OpError<'c>> {
    let mut step = Step::find(editor.module())?;
    let (context, machine) = (editor.context(), Machine::of(&step)?);
    let (layouts, schedule) = (Layouts::of(&step, machine.lanes), Schedule::of(&step)?);
    let state_bytes = place_states(editor, &mut step, &layouts, machine);

    let needs = Needs::of(&schedule, &layouts, machine);
    let per_call = |is_counted: fn(Copies) -> bool| {
        let counted = needs.iter().filter(|need| is_counted(need.copies));
        let bytes = Scratch::new(machine, 1, 1).place_all(counted).1;
        (MOST_SIGNAL_BYTES / bytes.max(1)).min(MOST_FRAMES)
    };
    let (frames, samples) = match machine.tuning {
        Tuning::Stream => (1, 1),
        Tuning::Batch => {
            let frames = per_call(|copies| matches!(copies, Copies::PerFrame(_))).max(2);
            (frames, per_call(|copies| matches!(copies, Copies::PerSample(_))).clamp(1, frames))
        }
    };
    let (buffers, scratch_bytes) = Scratch::new(machine, frames, samples).place_all(needs.iter());

    for op in step.ops() {
        for name in [VALUES, LIST, MARKS, SUMS] {
            editor.set_attribute::<Attribute>(op, name, None);
        }
    }
    let mut values = Vec::new();
    for (index, (need, buffer)) in needs.iter().zip(buffers).enumerate() {
        let mut attribute = buffer.to_attribute(context);
        if need.purpose == VALUES {
            values.push(attribute);
            attribute = ArrayAttribute::new(context, &values).into();
            if needs.get(index + 1).is_none_or(|next| next.op != need.op || next.purpose != VALUES)
            {
                values.clear();
            }
        }
        editor.set_attribute::<Attribute>(need.op, need.purpose, Some(attribute));
    }
    let interface = Interface { state_bytes, scratch_bytes, frames, samples };
    interface.note_on(step.builder(), step.function.operation());
    step.commit(editor);
    Ok(())
}

/// Returns the size of one sample's state.
fn place_states<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    step: &mut Step<'c, 'a>,
    layouts: &Layouts,
    machine: Machine,
) -> usize {
    let mut counts = HashMap::<ValueId, usize>::new();
    for delay in step.ops().into_iter().filter_map(DelayOp::cast) {
        let slots = layouts.get(delay.updated()[0]).slots();
        counts.insert(delay.history().into(), Cascade::of(delay).rows() * slots);
        counts.insert(delay.cursor().into(), 1);
    }
    let mut arena = Arena::new(machine.alignment());
    for state in &mut step.states {
        let count = counts.get(&state.before.into()).copied();
        let count = count.unwrap_or_else(|| layouts.get(state.before).slots());
        let offset = arena.allocate(Shaped::new(shaped(state.before).element, &[count])).offset;
        let buffer = Buffer { offset, count, copies: Copies::One };
        state.label.set_other(
            editor.context(),
            VALUES,
            Some(buffer.to_attribute(editor.context())),
        );
    }
    arena.bytes()
}

/// A buffer that an op needs.
struct Need<'c, 'a> {
    op: OperationRef<'c, 'a>,
    /// The attribute to note it in.
    purpose: &'static str,
    element: Element,
    /// The elements of one copy.
    count: usize,
    copies: Copies,
    /// The phase that writes it, and the last that reads it. `None` if it relies on starting at 0,
    /// so that its memory can serve nothing else.
    lifetime: Option<(usize, usize)>,
}

/// Finds the buffers that the ops need, in the order of the schedule.
struct Needs<'s, 'c, 'a> {
    schedule: &'s Schedule<'c, 'a>,
    found: Vec<Need<'c, 'a>>,
}

impl<'s, 'c: 'a, 'a> Needs<'s, 'c, 'a> {
    fn of(
        schedule: &'s Schedule<'c, 'a>,
        layouts: &Layouts,
        machine: Machine,
    ) -> Vec<Need<'c, 'a>> {
        let ops =
            || schedule.phases.iter().flat_map(|phase| phase.stages.iter().flatten().copied());
        let (readers, lanes) = (readers_from_memory(schedule, ops()), machine.lanes);
        let readers = |value: Value| readers.get(&value.into()).map_or(&[][..], Vec::as_slice);
        let convolutions = ops().filter(|&op| window_in_panels(op).is_some());
        let read_in_runs: HashSet<ValueId> =
            convolutions.flat_map(events_of).map(|events| events.result().into()).collect();
        let mut needs = Self { schedule, found: Vec::new() };
        for op in ops() {
            let (result, turn) = (results(op)[0], schedule.turn_of(op));
            let layout = layouts.get(result);
            if EventsOp::cast(op).is_some() {
                // Events are stored a vector at a time, and read ahead, past the last one.
                let count = layout.slots() + lanes.max(ROWS_AHEAD);
                needs.add(op, LIST, Shaped::new(Element::I32, &[count]), readers(result));
                let is_apart = |reader: &Turn| !reader.shares_function_with(turn);
                if readers(result).iter().any(is_apart) || read_in_runs.contains(&result.into()) {
                    let marks = Shaped::new(Element::I32, &[layout.vectors() + 1]);
                    needs.add(op, MARKS, marks, readers(result)).lifetime = None;
                }
                continue;
            }
            if is_sparse(op) {
                // The lists' padding is added to a spare vector.
                let sums = Shaped::new(shaped(result).element, &[layout.slots() + lanes]);
                needs.add(op, SUMS, sums, &[]).lifetime = None;
            }
            if let Some(window) =
                Window::of(op).filter(|_| events_of(op).is_some() && !stands_alone(op))
            {
                let scatter = Scatter::new(op, &window, lanes);
                needs
                    .add(op, SUMS, Shaped::new(scatter.accumulator, &[scatter.sums()]), &[])
                    .lifetime = None;
            }
            let stored = if is_loop_nest(op) { results(op) } else { vec![result] };
            for value in stored.into_iter().filter(|&x| is_loop_nest(op) || !readers(x).is_empty())
            {
                // Byte weights are summed in 16 bits, two vectors at a time, which may pass the end.
                let spare = if LinearOp::cast(op).is_some() { lanes } else { 0 };
                let count = layouts.get(value).slots() + spare;
                let need = needs.add(
                    op,
                    VALUES,
                    Shaped::new(shaped(value).element, &[count]),
                    readers(value),
                );
                if is_loop_nest(op) || as_transposes(op).is_some() {
                    // It never writes the holes, which must not hold garbage.
                    need.lifetime = None;
                }
            }
        }
        needs.found
    }

    fn add(
        &mut self,
        op: OperationRef<'c, 'a>,
        purpose: &'static str,
        shaped: Shaped,
        readers: &[Turn],
    ) -> &mut Need<'c, 'a> {
        let (phase, count) = (self.schedule.turn_of(op).phase, shaped.count());
        let later = || readers.iter().map(|reader| reader.phase).filter(|&other| other != phase);
        let is_each_step = |phase: usize| self.schedule.phases[phase].rate == Rate::Each;
        // An odd number of cache lines, so that the copies do not compete for the same sets.
        let line = CACHE_LINE / shaped.element.bytes();
        let stride = (count.div_ceil(line) | 1) * line;
        let is_blocked = self.schedule.phases[phase].is_blocked;
        let copies = match () {
            () if later().next().is_none() => Copies::One,
            () if is_each_step(phase) && (is_blocked || later().any(is_each_step)) => {
                Copies::PerFrame(stride)
            }
            () => Copies::PerSample(stride),
        };
        let lifetime = later().max().map(|last| (phase, last));
        self.found.push_mut(Need { op, purpose, element: shaped.element, count, copies, lifetime })
    }
}

/// For each value, when it is read from memory and not from registers.
fn readers_from_memory<'c: 'a, 'a>(
    schedule: &Schedule<'c, 'a>,
    ops: impl Iterator<Item = OperationRef<'c, 'a>>,
) -> HashMap<ValueId, Vec<Turn>> {
    let mut readers = HashMap::<_, Vec<_>>::new();
    for op in ops {
        let turn = schedule.turn_of(op);
        let is_fused =
            |&value: &Value| works_slot_by_slot(op) && schedule.turn(value) == Some(turn);
        let behind_events =
            events_of(op).filter(|events| !events.binary()).map(|events| events.input());
        for value in
            signals_read(op).into_iter().filter(|value| !is_fused(value)).chain(behind_events)
        {
            readers.entry(value.into()).or_default().push(turn);
        }
    }
    readers
}

/// Hands out the scratch.
struct Scratch {
    arena: Arena,
    frames: usize,
    samples: usize,
    /// The offset and size of each part that may be used again, and the last phase that reads it.
    reusable: Vec<(usize, usize, usize)>,
}

impl Scratch {
    fn new(machine: Machine, frames: usize, samples: usize) -> Self {
        Self { arena: Arena::new(machine.alignment()), frames, samples, reusable: Vec::new() }
    }

    /// Returns the buffers, and the size of the scratch.
    fn place_all<'n>(
        mut self,
        needs: impl Iterator<Item = &'n Need<'n, 'n>>,
    ) -> (Vec<Buffer>, usize) {
        (needs.map(|need| self.place(need)).collect(), self.arena.bytes())
    }

    fn place(&mut self, need: &Need) -> Buffer {
        let (count, copies) = match need.copies {
            Copies::PerFrame(stride) => (self.frames * stride, need.copies),
            Copies::PerSample(stride) => (self.samples * stride, need.copies),
            Copies::One => (need.count, Copies::One),
        };
        let shaped = Shaped::new(need.element, &[count]);
        let Some((first, last)) = need.lifetime else {
            return Buffer { offset: self.arena.allocate(shaped).offset, count, copies };
        };
        let free = self
            .reusable
            .iter_mut()
            .filter(|(_, bytes, until)| *until < first && *bytes >= shaped.bytes());
        if let Some((offset, _, until)) = free.min_by_key(|(_, bytes, _)| *bytes) {
            *until = last;
            return Buffer { offset: *offset, count, copies };
        }
        let (bytes, offset) = (shaped.bytes(), self.arena.allocate(shaped).offset);
        self.reusable.push((offset, bytes, last));
        Buffer { offset, count, copies }
    }
}
