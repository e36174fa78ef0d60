//! Gathers, and pools that read their windows directly. Both find their input through a table.
//!
//! Where each vector of the output is a run of the input's slots, as when both have their channels
//! last, the table has one entry for the vector, and a plain load serves.

use super::emitter::{Emitter, Frame};
use super::place::{Place, Tile, broadcast};
use super::plan::Home;
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::{GatherOp, PoolOpInterface, Window, equations, shaped};
use crate::lower::vector::layout::{HOLE, source_slots};
use crate::lower::vector::transposition::gathered_elements;
use itertools::{Itertools, iproduct};
use melior::ir::Value;
use mlir_bridge::dialect::arith;
use mlir_bridge::{Builder, Constant, Element, Shaped};

/// A window of more elements than this is walked by a loop.
const MOST_UNROLLED: usize = 16;

/// How one vector is read.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    /// Neighbouring slots.
    Run,
    /// One slot, for all lanes.
    Repeat,
    /// A slot for each lane.
    Scattered,
}

/// One or more signals of one layout, each made of an input's elements.
pub struct Lookup<'c, 'a> {
    input: Place<'c, 'a>,
    table: Place<'c, 'a>,
    access: Access,
    /// The entries of the table for each of the signals.
    entries: usize,
    signals: usize,
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    pub fn gather_lookup(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        op: GatherOp<'c, 'a>,
    ) -> Lookup<'c, 'a> {
        self.lookup(b, frame, op.input(), op.updated()[0], [gathered_elements(op)].into_iter())
    }

    /// A signal for each tap of the window. Only a max pool has padding here, and there a tap in the
    /// padding reads one of its window's other elements, which leaves the maximum as it is.
    pub fn pool_lookup(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        (input, output): (Value<'c, 'a>, Value<'c, 'a>),
        window: &Window,
    ) -> Lookup<'c, 'a> {
        let [down, across] = window.plane();
        let tap = |(tap_y, tap_x)| {
            let [rows, columns] = [(down, tap_y), (across, tap_x)].map(|(axis, tap)| {
                let source = |at| axis.source(at, tap).or(axis.first_source(at)).unwrap_or(0);
                (0..axis.output()).map(source).collect_vec()
            });
            let sources = iproduct!(0..window.input_channels, &rows, &columns);
            sources
                .map(|(channel, y, x)| ((channel * down.input + y) * across.input + x) as u32)
                .collect()
        };
        self.lookup(b, frame, input, output, iproduct!(0..down.kernel, 0..across.kernel).map(tap))
    }

    /// Each of the `signals` has the input's element for each element of the output.
    fn lookup(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        input: Value<'c, 'a>,
        output: Value<'c, 'a>,
        signals: impl Iterator<Item = Vec<u32>>,
    ) -> Lookup<'c, 'a> {
        let (from, to) = (self.plan.layout(input), self.plan.layout(output));
        let slots = source_slots(&from, &to, signals);
        // A port ends with its last element, and any other buffer with a whole vector.
        let end = if matches!(self.plan.home(input), Some(Home::Port { .. })) {
            from.extent
        } else {
            from.slots()
        };
        let starts = |stride| {
            slots
                .chunks(to.lanes)
                .map(|vector| start_of(vector, stride, end))
                .collect::<Option<Vec<_>>>()
        };
        let (access, table) = (starts(1).map(|starts| (Access::Run, starts)))
            .or_else(|| Some((Access::Repeat, starts(0)?)))
            .unwrap_or_else(|| {
                (
                    Access::Scattered,
                    slots.iter().map(|&slot| if slot == HOLE { 0 } else { slot }).collect(),
                )
            });

        let signals = slots.len() / to.slots();
        let (entries, shaped) = (table.len() / signals, Shaped::new(Element::I32, &[table.len()]));
        let table = self
            .constant(b, self.plan.symbol("sources", output), || Constant::from_vec(shaped, table));
        Lookup { input: self.stored(b, frame, input), table, access, entries, signals }
    }
}

/// The slot that lane 0 reads, if the lanes are `stride` apart and all lie before `end`.
fn start_of(vector: &[u32], stride: u32, end: usize) -> Option<u32> {
    let lanes = (0..).zip(vector).filter(|&(_, &slot)| slot != HOLE);
    let start = match lanes.map(|(lane, slot)| slot.checked_sub(lane * stride)).all_equal_value() {
        Ok(start) => start?,
        Err(None) => 0,
        Err(Some(_)) => return None,
    };
    (start as usize + (vector.len() - 1) * (stride as usize) < end).then_some(start)
}

impl<'c: 'a, 'a> Lookup<'c, 'a> {
    /// One vector of the first signal.
    pub fn read(&self, b: Builder<'c, 'a>, vector: Tile<'c, 'a>) -> Value<'c, 'a> {
        self.read_from(b, self.table, vector)
    }

    fn read_from(
        &self,
        b: Builder<'c, 'a>,
        table: Place<'c, 'a>,
        vector: Tile<'c, 'a>,
    ) -> Value<'c, 'a> {
        let lanes = vector.lanes;
        let start =
            || b.to_index(table.load(b, b.value(arith::divui(vector.start, b.index(lanes))), 1));
        match self.access {
            Access::Run => self.input.load(b, start(), lanes),
            Access::Repeat => broadcast(b, self.input.load(b, start(), 1), lanes),
            Access::Scattered => self.input.gather(b, table.load(b, vector.start, lanes), lanes),
        }
    }

    /// One vector of a pool's output.
    pub fn pool(
        &self,
        b: Builder<'c, 'a>,
        op: PoolOpInterface<'c, 'a>,
        vector: Tile<'c, 'a>,
    ) -> Value<'c, 'a> {
        let element = shaped(op.output()).element;
        let total = if op.is_max() { element } else { equations::pool_accumulator(element) };
        let tap = |b: Builder<'c, 'a>, entry| {
            b.cast(self.read_from(b, self.table.from(b, entry), vector), total)
        };
        let combine = |b: Builder<'c, 'a>, so_far, next| {
            if op.is_max() { b.at_least(next, so_far) } else { b.add(so_far, next) }
        };
        let first = tap(b, b.index(0));
        let all = match self.signals <= MOST_UNROLLED {
            true => (1..self.signals)
                .fold(first, |so_far, n| combine(b, so_far, tap(b, b.index(n * self.entries)))),
            false => {
                let others = [self.entries, self.signals * self.entries, self.entries]
                    .map(|bound| b.index(bound));
                b.fold(others, &[first], |b, entry, so_far| {
                    vec![combine(b, so_far[0], tap(b, entry))]
                })[0]
            }
        };
        equations::pool(b, all, op.is_mean().then_some(self.signals), element)
    }
}
