//! Dense synapses: weights repacked into panels, and one row of a panel added for each event.

use super::emitter::{Emitter, Frame, Place, Tile, symbol, vector_type};
use super::layout::Layout;
use crate::lower::arithmetic::Arithmetic;
use crate::network::{NodeId, Op, Synapse};
use bytemuck::Pod;
use melior::ir::Value;
use mlir_bridge::{AlignedBytes, Builder, Constant, Shaped};
use rayon::prelude::*;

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
        let node = &self.plan.network[id];
        let (events, panel) = (self.events(b, frame, node.inputs[0]), self.panel(b, id, tile));
        b.fold(range, sums, |b, position, sums| {
            let event = events.get(b, position, node.shaped.element, tile.lanes);
            let row = panel.load_tile(
                b,
                Tile { start: b.times(event.slot, tile.vectors * tile.lanes), ..tile },
            );
            sums.iter().zip(row).map(|(&sum, weights)| event.add_to(b, sum, weights)).collect()
        })
    }

    /// The weights of a tile of outputs: a row as wide as the tile for each slot of the input.
    pub fn panel(&self, b: Builder<'c, 'a>, id: NodeId, tile: Tile<'c, 'a>) -> Place<'c, 'a> {
        let (input, output) =
            (self.plan[self.plan.network[id].inputs[0]].layout, self.plan[id].layout);
        let width = self.plan.machine.panel_for(output.count) * output.lanes;
        let weights = self.constant(b, symbol("panels", id), || {
            pack(&self.synapse(id).weights, input, output, width)
        });
        weights.from(b, b.times(tile.start, input.extent()))
    }

    fn synapse(&self, id: NodeId) -> &Synapse {
        let Op::Linear(synapse) = &self.plan.network[id].op else {
            unreachable!("the node is a dense synapse")
        };
        synapse
    }
}

fn pack(weights: &Constant, input: Layout, output: Layout, width: usize) -> Constant {
    let shaped = Shaped::new(weights.element(), &[output.slots() * input.extent()]);
    let mut packed = AlignedBytes::zeroed(shaped.bytes());
    let transpose = match shaped.element.bytes() {
        1 => transpose::<u8>,
        2 => transpose::<u16>,
        4 => transpose::<u32>,
        _ => transpose::<u64>,
    };
    transpose(weights.bytes(), &mut packed, input, width);
    Constant::from_bytes(shaped, packed)
}

fn transpose<T: Pod + Send + Sync>(weights: &[u8], packed: &mut [u8], input: Layout, width: usize) {
    /// Inputs to move at a time, so that the rows being written stay in cache.
    const RUN: usize = 16;
    let slots: Vec<_> = (0..input.count).map(|element| input.slot(element)).collect();
    let sources = bytemuck::cast_slice::<u8, T>(weights).par_chunks(width * input.count);
    let panels = bytemuck::cast_slice_mut::<u8, T>(packed).par_chunks_mut(width * input.extent());
    panels.zip(sources).for_each(|(panel, source)| {
        let width = panel.len() / input.extent();
        for (run, slots) in slots.chunks(RUN).enumerate() {
            for (column, row) in source.chunks_exact(input.count).enumerate() {
                for (slot, &weight) in slots.iter().zip(&row[run * RUN..]) {
                    panel[slot * width + column] = weight;
                }
            }
        }
    });
}
