//! Dense synapses: weights repacked into panels, and one row of a panel added for each event.

use super::emitter::{Emitter, Frame, Place, Tile, symbol, vector_type};
use super::layout::Layout;
use super::machine::{CACHE_LINE, Cache};
use crate::lower::arithmetic::{Arithmetic, element_of};
use crate::network::{NodeId, Synapse};
use bytemuck::Pod;
use melior::ir::{Value, ValueLike};
use mlir_bridge::{AlignedBytes, Builder, Constant, Element, Shaped};
use rayon::prelude::*;

/// More weights than this may have to come from memory, so they are asked for early.
pub const UNCACHED_FROM_BYTES: usize = 6 << 20;

/// How many events early that is.
pub const ROWS_AHEAD: usize = 4;

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    /// One panel of a dense synapse's output.
    pub fn linear(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        id: NodeId,
        tile: Tile<'c, 'a>,
    ) -> Vec<Value<'c, 'a>> {
        let count = self.event_count(b, frame, self.plan.network[id].inputs[0]);
        self.add_events(b, frame, id, tile, b.up_to(count), &self.bias(b, id, tile))
    }

    pub fn bias(&self, b: Builder<'c, 'a>, id: NodeId, tile: Tile<'c, 'a>) -> Vec<Value<'c, 'a>> {
        match &self.synapse(id).bias {
            Some(bias) => self.parameter(b, id, "bias", bias, tile),
            None => {
                vec![
                    b.constant(vector_type(b, self.plan.network[id].shaped.element, tile.lanes), 0);
                    tile.vectors
                ]
            }
        }
    }

    /// Adds the panel's rows for a range of the input's list of events.
    pub fn add_events(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        id: NodeId,
        tile: Tile<'c, 'a>,
        range: [Value<'c, 'a>; 3],
        sums: &[Value<'c, 'a>],
    ) -> Vec<Value<'c, 'a>> {
        let (events, panel) =
            (self.events(b, frame, self.plan.network[id].inputs[0]), self.panel(b, id, tile));
        let (element, width) = (element_of(sums[0]), tile.vectors * tile.lanes);
        let lanes = Shaped::of(sums[0].r#type()).map_or(1, |shaped| shaped.count());
        let is_uncached = self.synapse(id).weights.bytes().len() > UNCACHED_FROM_BYTES;
        let looks_ahead =
            is_uncached && tile.lanes > 1 && !(self.plan.is_blocked(id) && frame.index.is_some());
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

    pub fn row_bytes(&self, id: NodeId, vectors: usize) -> usize {
        vectors * self.plan.machine.lanes * self.synapse(id).weights.element().bytes()
    }

    /// The weights of a tile of outputs: a row as wide as the tile for each slot of the input.
    pub fn panel(&self, b: Builder<'c, 'a>, id: NodeId, tile: Tile<'c, 'a>) -> Place<'c, 'a> {
        let (input, output) =
            (self.plan[self.plan.network[id].inputs[0]].layout, self.plan[id].layout);
        let width = self.plan.panel(id) * output.lanes;
        let weights = self.constant(b, symbol("panels", id), || {
            pack(&self.synapse(id).weights, input, output, width)
        });
        weights.from(b, b.times(tile.start, input.extent()))
    }

    pub fn synapse(&self, id: NodeId) -> &Synapse {
        self.plan.network[id].op.synapse().expect("the node is a dense synapse")
    }
}

fn pack(weights: &Constant, input: Layout, output: Layout, width: usize) -> Constant {
    // Sums of 16 bits read a vector past a row with an odd number of them.
    let size = output.slots() * input.extent();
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

fn transpose<T: Pod + Send + Sync>(weights: &[u8], packed: &mut [u8], input: Layout, width: usize) {
    /// Inputs to move at a time, so that the rows being written stay in cache.
    const RUN: usize = 512;
    /// Outputs to move at a time: no more streams than a cache has ways.
    const COLUMNS: usize = 8;
    let slots: Vec<_> = (0..input.count).map(|element| input.slot(element)).collect();
    let sources = bytemuck::cast_slice::<u8, T>(weights).par_chunks(width * input.count);
    let panels = bytemuck::cast_slice_mut::<u8, T>(packed).par_chunks_mut(width * input.extent());
    panels.zip(sources).for_each(|(panel, source)| {
        let width = panel.len() / input.extent();
        let rows: Vec<_> = source.chunks_exact(input.count).collect();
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
