//! Synapses in panels: the weights are repacked so that each event adds one row of a panel, whose
//! sums stay in registers.

use super::emitter::{Emitter, Frame};
use super::place::{Place, Tile, vector_type};
use crate::dialect::arithmetic::{Arithmetic, element_of};
use crate::dialect::forms::results;
use crate::dialect::{EventsOp, SynapseOpInterface, Window, constant, shaped};
use crate::lower::vector::kernel::{events_of, has_narrow_sums, in_panels, weight_bytes};
use crate::lower::vector::layout::{Image, Layout};
use crate::lower::vector::machine::{CACHE_LINE, Cache, ROWS_AHEAD};
use bytemuck::Pod;
use itertools::Itertools;
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::{AlignedBytes, Builder, Constant, Element, Shaped, View};
use rayon::prelude::*;

/// More weights than this may have to come from memory, so they are asked for early.
pub const UNCACHED_FROM_BYTES: usize = 6 << 20;

/// With more weights than this, a layer is bound by the cache's speed, and longer rows help that.
const WIDE_FROM_BYTES: usize = 256 << 10;

/// With no more sums than this, each would wait for its last fused multiply-add. An addition alone
/// is done sooner.
const SHORT_ROW: usize = 4;

/// A synapse, and the shape of its panels.
#[derive(Clone, Copy)]
pub struct Panels<'c, 'a> {
    pub op: SynapseOpInterface<'c, 'a>,
    pub events: EventsOp<'c, 'a>,
    pub output: Value<'c, 'a>,
    /// The vectors in a row of each panel. The last panel may have fewer.
    pub width: usize,
    /// Each event asks for the row of a later one.
    looks_ahead: bool,
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    /// Those of a stage's synapses that work in panels. They share its tiles, and so their width.
    pub fn panels(&self, stage: &[OperationRef<'c, 'a>], is_fused: bool) -> Vec<Panels<'c, 'a>> {
        let (machine, ops) = (self.plan.machine, || stage.iter().copied().filter_map(in_panels));
        let is_large = ops().any(|op| weight_bytes(op) > WIDE_FROM_BYTES);
        let panels = |op: SynapseOpInterface<'c, 'a>| {
            let (most, vectors_in_register) = match is_fused {
                true if is_large => (machine.wide_panel(), 1),
                false if has_narrow_sums(op, machine) => (machine.wide_panel(), 2),
                _ => (machine.panel, 1),
            };
            let is_dense = Window::of(op.operation()).is_none();
            let outputs = shaped(op.weights()).shape[0];
            let registers = outputs.div_ceil(machine.lanes * vectors_in_register);
            // With many frames or positions at once, whole blocks are asked for instead.
            let is_one_frame = is_dense && (is_fused || self.arguments.extent.is_none());
            Panels {
                op,
                events: events_of(op.operation()).expect("the plan has seen that it has a list"),
                output: results(op.operation())[0],
                width: registers.div_ceil(registers.div_ceil(most)) * vectors_in_register,
                looks_ahead: is_one_frame
                    && machine.lanes > 1
                    && weight_bytes(op) > UNCACHED_FROM_BYTES,
            }
        };
        // The one whose events are ready first goes first.
        ops()
            .map(panels)
            .sorted_by_key(|panels| self.plan.schedule.turn_of(panels.events.operation()))
            .collect()
    }

    /// Which row of a panel each of one output's weights goes to.
    fn rows(&self, panels: Panels<'c, 'a>) -> Layout {
        let lanes = self.plan.machine.lanes;
        let Some(window) = Window::of(panels.op.operation()) else {
            return self.plan.layout(panels.events.result());
        };
        Image::new(window.input_channels, window.plane().map(|axis| axis.kernel), lanes)
            .layout(lanes)
    }

    /// The outputs of a dense synapse, or those of one position of a convolution.
    pub fn columns(&self, panels: Panels<'c, 'a>) -> Layout {
        Layout::plain(shaped(panels.op.weights()).shape[0], self.plan.machine.lanes)
    }

    /// One tile of a fused synapse's output.
    pub fn fused_sums(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        panels: Panels<'c, 'a>,
        tile: Tile<'c, 'a>,
    ) -> Vec<Value<'c, 'a>> {
        let (all, bias) =
            (b.up_to(self.event_count(b, frame, panels.events)), self.bias(b, panels, tile));
        self.add_events(b, frame, panels, (tile, self.panel(b, panels, tile)), all, &bias)
    }

    pub fn bias(
        &self,
        b: Builder<'c, 'a>,
        panels: Panels<'c, 'a>,
        tile: Tile<'c, 'a>,
    ) -> Vec<Value<'c, 'a>> {
        let Some(bias) = panels.op.bias() else {
            let r#type = vector_type(b, shaped(panels.output).element, tile.lanes);
            return vec![b.constant(r#type, 0); tile.vectors];
        };
        self.constant_tile(b, bias, &self.columns(panels), tile)
    }

    /// Adds a row of `panel`, which has the weights of `tile`, for each of a range of the events.
    pub fn add_events(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        panels: Panels<'c, 'a>,
        (tile, panel): (Tile<'c, 'a>, Place<'c, 'a>),
        range: [Value<'c, 'a>; 3],
        sums: &[Value<'c, 'a>],
    ) -> Vec<Value<'c, 'a>> {
        let events = self.events(b, frame, panels.events);
        let (element, width) = (element_of(sums[0]), tile.slots());
        let lanes = Shaped::of(sums[0].r#type()).map_or(1, |shaped| shaped.count());
        // A dense synapse's rows are not as long in every schedule, so it must round one way for all.
        let is_short = sums.len() <= SHORT_ROW && Window::of(panels.op.operation()).is_some();
        b.fold(range, sums, |b, position, sums| {
            if panels.looks_ahead {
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
                    let weights = row.load(b, b.index(vector * lanes), lanes);
                    if is_short {
                        event.multiply_then_add(b, sum, weights)
                    } else {
                        event.add_to(b, sum, weights)
                    }
                })
                .collect()
        })
    }

    /// The weights of a tile of outputs: a row as wide as the tile for each slot of the input.
    pub fn panel(
        &self,
        b: Builder<'c, 'a>,
        panels: Panels<'c, 'a>,
        tile: Tile<'c, 'a>,
    ) -> Place<'c, 'a> {
        let (rows, columns) = (self.rows(panels), self.columns(panels));
        let weights = self.constant(b, self.plan.symbol("panels", panels.output), || {
            let weights =
                constant(panels.op.weights()).expect("the check has seen that they are constant");
            pack(&weights, &rows, &columns, panels.width * columns.lanes)
        });
        weights.from(b, b.times(tile.start, rows.extent))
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
