//! Dense synapses: weights repacked into panels, and one row of a panel added for each event.

use super::emitter::{Emitter, Frame};
use super::place::{Place, Tile, vector_type};
use crate::dialect::arithmetic::{Arithmetic, element_of};
use crate::dialect::{EventsOp, LinearOp, constant, shaped};
use crate::lower::vector::kernel::{events_of, has_narrow_sums, weight_bytes};
use crate::lower::vector::layout::Layout;
use crate::lower::vector::machine::{CACHE_LINE, Cache, ROWS_AHEAD};
use bytemuck::Pod;
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::{AlignedBytes, Builder, Constant, Element, Shaped, View};
use rayon::prelude::*;

/// More weights than this may have to come from memory, so they are asked for early.
const UNCACHED_FROM_BYTES: usize = 6 << 20;

/// With more weights than this, a layer is bound by the cache's speed, and longer rows help that.
const WIDE_FROM_BYTES: usize = 256 << 10;

/// A dense synapse, and how it is computed.
#[derive(Clone, Copy)]
pub struct Linear<'c, 'a> {
    pub op: LinearOp<'c, 'a>,
    pub events: EventsOp<'c, 'a>,
    pub output: Value<'c, 'a>,
    /// The vectors in each panel. The last panel may have fewer.
    pub panel: usize,
    is_blocked: bool,
}

impl Linear<'_, '_> {
    pub fn is_uncached(self) -> bool {
        weight_bytes(self.op) > UNCACHED_FROM_BYTES
    }
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    /// The dense synapses of a stage. They share its tiles, and so the width of their panels.
    pub fn linears(&self, stage: &[OperationRef<'c, 'a>], is_blocked: bool) -> Vec<Linear<'c, 'a>> {
        let (machine, ops) =
            (self.plan.machine, || stage.iter().copied().filter_map(LinearOp::cast));
        let is_large = ops().any(|op| weight_bytes(op) > WIDE_FROM_BYTES);
        let linear = |op: LinearOp<'c, 'a>| {
            let (most, vectors_in_register) = match is_blocked {
                true if has_narrow_sums(op, machine) => (machine.wide_panel(), 2),
                false if is_large => (machine.wide_panel(), 1),
                _ => (machine.panel, 1),
            };
            let output = op.updated()[0];
            let registers = self.plan.layout(output).vectors().div_ceil(vectors_in_register);
            let panel = registers.div_ceil(registers.div_ceil(most)) * vectors_in_register;
            let events = events_of(op.operation()).expect("the plan has seen that it has a list");
            Linear { op, events, output, panel, is_blocked }
        };
        ops().map(linear).collect()
    }

    /// One panel of a dense synapse's output.
    pub fn linear(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        linear: Linear<'c, 'a>,
        tile: Tile<'c, 'a>,
    ) -> Vec<Value<'c, 'a>> {
        let count = self.event_count(b, frame, linear.events);
        self.add_events(b, frame, linear, tile, b.up_to(count), &self.bias(b, linear, tile))
    }

    pub fn bias(
        &self,
        b: Builder<'c, 'a>,
        linear: Linear<'c, 'a>,
        tile: Tile<'c, 'a>,
    ) -> Vec<Value<'c, 'a>> {
        let Some(bias) = linear.op.bias() else {
            let r#type = vector_type(b, shaped(linear.output).element, tile.lanes);
            return vec![b.constant(r#type, 0); tile.vectors];
        };
        self.constant_tile(b, bias, &self.plan.layout(linear.output), tile)
    }

    /// Adds the panel's rows for a range of the input's list of events.
    pub fn add_events(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        linear: Linear<'c, 'a>,
        tile: Tile<'c, 'a>,
        range: [Value<'c, 'a>; 3],
        sums: &[Value<'c, 'a>],
    ) -> Vec<Value<'c, 'a>> {
        let (events, panel) = (self.events(b, frame, linear.events), self.panel(b, linear, tile));
        let (element, width) = (element_of(sums[0]), tile.vectors * tile.lanes);
        let lanes = Shaped::of(sums[0].r#type()).map_or(1, |shaped| shaped.count());
        // In a batch, a blocked synapse asks for whole blocks instead.
        let looks_ahead = linear.is_uncached()
            && tile.lanes > 1
            && !(linear.is_blocked && self.arguments.extent.is_some());
        b.fold(range, sums, |b, position, sums| {
            if looks_ahead {
                let row =
                    panel.from(b, b.times(events.slot(b, b.plus(position, ROWS_AHEAD)), width));
                // Caches fetch lines in pairs.
                let pairs = (0..width).step_by(2 * CACHE_LINE / panel.element().bytes());
                pairs.for_each(|slot| row.prefetch(b, b.index(slot), Cache::First));
            }
            let event = events.get(b, position, element, lanes);
            let row = panel.from(b, b.times(event.slot, width));
            sums.iter()
                .enumerate()
                .map(|(vector, &sum)| {
                    event.add_to(b, sum, row.load(b, b.index(vector * lanes), lanes))
                })
                .collect()
        })
    }

    /// The weights of a tile of outputs: a row as wide as the tile for each slot of the input.
    pub fn panel(
        &self,
        b: Builder<'c, 'a>,
        linear: Linear<'c, 'a>,
        tile: Tile<'c, 'a>,
    ) -> Place<'c, 'a> {
        let [input, output] = [linear.events.result(), linear.output].map(|x| self.plan.layout(x));
        let weights = self.constant(b, self.plan.symbol("panels", linear.output), || {
            let weights =
                constant(linear.op.weights()).expect("the check has seen that they are constant");
            pack(&weights, &input, &output, linear.panel * output.lanes)
        });
        weights.from(b, b.times(tile.start, input.extent))
    }
}

fn pack(weights: &Constant, input: &Layout, output: &Layout, width: usize) -> Constant {
    let size = output.slots() * input.extent;
    // Byte weights may be read two vectors at a time, which passes the end of a row of an odd number.
    let spare = if weights.element() == Element::I8 && output.lanes > 1 { output.lanes } else { 0 };
    let shaped = Shaped::new(weights.element(), &[size + spare]);
    let mut packed = AlignedBytes::zeroed(shaped.bytes());
    let transpose = match shaped.element.bytes() {
        1 => transpose::<u8>,
        2 => transpose::<u16>,
        4 => transpose::<u32>,
        _ => transpose::<u64>,
    };
    transpose(weights.bytes(), &mut packed[..size * shaped.element.bytes()], input, width);
    Constant::from_bytes(shaped, packed)
}

fn transpose<T: Pod + Send + Sync>(
    weights: &[u8],
    packed: &mut [u8],
    input: &Layout,
    width: usize,
) {
    /// Inputs to move at a time, so that the rows being written stay in cache.
    const RUN: usize = 512;
    /// Outputs to move at a time: no more streams than a cache has ways.
    const COLUMNS: usize = 8;
    let slots: Vec<_> = input.slot_of_each().into_iter().map(|slot| slot as usize).collect();
    let sources = bytemuck::cast_slice::<u8, T>(weights).par_chunks(width * input.count());
    let panels = bytemuck::cast_slice_mut::<u8, T>(packed).par_chunks_mut(width * input.extent);
    panels.zip(sources).for_each(|(panel, source)| {
        let width = panel.len() / input.extent;
        let rows: Vec<_> = source.chunks_exact(input.count()).collect();
        let (groups, rest) = rows.as_chunks::<COLUMNS>();
        for (slots, first) in slots.chunks(RUN).zip((0..).step_by(RUN)) {
            for (group, column) in groups.iter().zip((0..).step_by(COLUMNS)) {
                let runs = group.map(|row| &row[first..][..slots.len()]);
                for (index, slot) in slots.iter().enumerate() {
                    panel[slot * width + column..][..COLUMNS]
                        .copy_from_slice(&runs.map(|run| run[index]));
                }
            }
        }
        for (row, column) in rest.iter().zip(groups.len() * COLUMNS..) {
            slots
                .iter()
                .zip(*row)
                .for_each(|(slot, &weight)| panel[slot * width + column] = weight);
        }
    });
}
