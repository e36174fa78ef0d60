//! A dense synapse over all frames of a batch, one block of weights at a time.

use super::emitter::{Emitter, Frame, Tile};
use crate::lower::arithmetic::Arithmetic;
use crate::network::NodeId;
use melior::ir::Value;
use mlir_bridge::Builder;

const L1_BLOCK_BYTES: usize = 32 << 10;
const L2_BLOCK_BYTES: usize = 512 << 10;

/// With fewer events than this in a frame's share of a block, moving the sums costs too much.
const EVENTS_FOR_L1_BLOCKS: usize = 12;

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    pub fn blocked_linear(&self, b: Builder<'c, 'a>, id: NodeId) {
        let [samples, steps] = self.arguments.extent.expect("only a batch has blocked phases");
        let frames = b.mul(samples, steps);
        let source = self.plan.network[id].inputs[0];
        let (input, output) = (self.plan[source].layout, self.plan[id].layout);
        let width = self.plan.machine.panel_for(output.count);

        let total = b.fold(b.up_to(frames), &[b.index(0)], |b, index, total| {
            vec![b.add(total[0], self.event_count(b, &frame(index), source))]
        })[0];
        let weight_bytes = self
            .panel(
                b,
                id,
                Tile {
                    start: b.index(0),
                    vectors: width,
                    lanes: output.lanes,
                    last_lanes: output.lanes,
                },
            )
            .element()
            .bytes();
        let vectors_in =
            |bytes: usize| (bytes / (width * output.lanes * weight_bytes * input.lanes)).max(1);
        let (small, large) = (vectors_in(L1_BLOCK_BYTES), vectors_in(L2_BLOCK_BYTES));
        let is_busy = b.at_or_above(
            total,
            b.times(frames, EVENTS_FOR_L1_BLOCKS * input.vectors().div_ceil(small)),
        );
        let span = b.select(is_busy, b.index(small), b.index(large));

        Tile::cover(b, output, width, &[], |b, tile, _| {
            let end = b.index(input.vectors());
            b.repeat([b.index(0), end, span], |b, first| {
                let (last, is_continued) = (b.at_most(b.add(first, span), end), b.nonzero(first));
                b.repeat(b.up_to(frames), |b, index| {
                    let frame = &frame(index);
                    let sums = self.place(b, frame, &self.storage[id].dense);
                    let so_far = sums.load_tile(b, tile).into_iter().zip(self.bias(b, id, tile));
                    let so_far: Vec<_> =
                        so_far.map(|(stored, bias)| b.select(is_continued, stored, bias)).collect();
                    let [from, to] =
                        [first, last].map(|vector| self.events_before(b, frame, source, vector));
                    sums.store_tile(
                        b,
                        tile,
                        &self.add_events(b, frame, id, tile, [from, to, b.index(1)], &so_far),
                    );
                });
            });
            Vec::new()
        });
    }
}

fn frame<'c, 'a>(index: Value<'c, 'a>) -> Frame<'c, 'a> {
    Frame { index: Some(index), ..Frame::default() }
}
