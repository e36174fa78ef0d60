//! A large dense synapse over all of a call's frames, one block of weights at a time.
//!
//! The frames' own density picks the kernel: a matrix product if most inputs are events, or else
//! events against blocks that fit the first or the second level of cache.

use super::emitter::{Emitter, Frame};
use super::events::Event;
use super::linear::Linear;
use super::place::{Place, Tile, broadcast, vector_type};
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::shaped;
use crate::lower::vector::buffer::{LIST, MARKS};
use crate::lower::vector::kernel::has_narrow_sums;
use crate::lower::vector::layout::Layout;
use crate::lower::vector::machine::{CACHE_LINE, Cache};
use crate::step::rate::Rate;
use melior::ir::Value;
use mlir_bridge::{Builder, Element, View};

const L1_BLOCK_BYTES: usize = 24 << 10;
const L2_BLOCK_BYTES: usize = 512 << 10;

/// With fewer events than this in a frame's share of a block, moving the sums costs too much.
const EVENTS_FOR_L1_BLOCKS: usize = 5;

/// From this share of events, in percent, multiplying by the zeros too is quicker.
const DENSE_FROM_PERCENT: usize = 55;

/// The frames that the matrix product works on at once.
const PRODUCT_FRAMES: usize = 6;

/// One panel's weights for a range of the input's vectors.
#[derive(Clone, Copy)]
struct Block<'c, 'a> {
    linear: Linear<'c, 'a>,
    /// Whether the frames are those of every step, or one for each sample.
    rate: Rate,
    tile: Tile<'c, 'a>,
    first: Value<'c, 'a>,
    last: Value<'c, 'a>,
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    pub fn blocked_linear(&self, b: Builder<'c, 'a>, linear: Linear<'c, 'a>, rate: Rate) {
        let (source, frame) = (linear.events, |b, index| self.frame(b, rate, index));
        let input = self.plan.layout(source.result());
        let vector_bytes =
            linear.panel * input.lanes.pow(2) * shaped(linear.op.weights()).element.bytes();
        let [small, large] =
            [L1_BLOCK_BYTES, L2_BLOCK_BYTES].map(|bytes| (bytes / vector_bytes).max(1));
        let Some([samples, steps]) = self.arguments.extent else {
            return self.each_block(b, linear, rate, b.index(input.vectors()), |b, block| {
                self.add_block(b, &Frame::default(), block)
            });
        };

        let frames = if rate == Rate::Each { b.mul(samples, steps) } else { samples };
        let events = b.fold(b.up_to(frames), &[b.index(0)], |b, index, total| {
            vec![b.add(total[0], self.event_count(b, &frame(b, index), source))]
        })[0];
        let has_each = |count: usize| b.at_or_above(events, b.times(frames, count));
        // Narrow sums are twice as many, and are widened after each block.
        let worthwhile = EVENTS_FOR_L1_BLOCKS
            * if has_narrow_sums(linear.op, self.plan.machine) { 8 } else { 1 };
        let is_busy = has_each(worthwhile * input.vectors().div_ceil(small));
        let span = b.select(is_busy, b.index(small), b.index(large));
        let by_events = |b: Builder<'c, 'a>| {
            self.each_block(b, linear, rate, span, |b, block| {
                let prefetch = self.prefetcher(b, block, frames);
                b.repeat(b.up_to(frames), |b, index| {
                    prefetch(b, index);
                    self.prefetch_frame(b, index, block);
                    self.add_block(b, &frame(b, index), block);
                });
            });
        };
        if source.binary() || !shaped(linear.output).element.is_float() || input.lanes == 1 {
            return by_events(b);
        }
        let by_product = |b: Builder<'c, 'a>| {
            self.each_block(b, linear, rate, b.index(large), |b, block| {
                self.multiply_block(b, block, frames)
            })
        };
        b.branch(
            has_each((input.extent * DENSE_FROM_PERCENT).div_ceil(100)),
            by_product,
            by_events,
        );
    }

    fn each_block(
        &self,
        b: Builder<'c, 'a>,
        linear: Linear<'c, 'a>,
        rate: Rate,
        span: Value<'c, 'a>,
        body: impl Fn(Builder<'c, 'a>, Block<'c, 'a>),
    ) {
        let end = b.index(self.plan.layout(linear.events.result()).vectors());
        Tile::cover(b, &self.plan.layout(linear.output), linear.panel, &[], |b, tile, _| {
            b.repeat([b.index(0), end, span], |b, first| {
                body(
                    b,
                    Block { linear, rate, tile, first, last: b.at_most(b.add(first, span), end) },
                )
            });
            Vec::new()
        });
    }

    /// A frame's sums before this block: the bias, or what earlier blocks left.
    fn sums_so_far(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        block: Block<'c, 'a>,
        tile: Tile<'c, 'a>,
    ) -> Vec<Value<'c, 'a>> {
        let stored = self.stored(b, frame, block.linear.output).load_tile(b, tile);
        let is_continued = b.nonzero(block.first);
        stored
            .into_iter()
            .zip(self.bias(b, block.linear, tile))
            .map(|(stored, bias)| b.select(is_continued, stored, bias))
            .collect()
    }

    fn add_block(&self, b: Builder<'c, 'a>, frame: &Frame<'c, 'a>, block: Block<'c, 'a>) {
        let Block { linear, tile, first, last, .. } = block;
        let source = linear.events;
        let [from, to] = [first, last].map(|vector| self.events_before(b, frame, source, vector));
        let sums = self.stored(b, frame, linear.output);
        let so_far = self.sums_so_far(b, frame, block, tile);
        if !has_narrow_sums(linear.op, self.plan.machine) {
            return sums.store_tile(
                b,
                tile,
                &self.add_events(b, frame, linear, tile, [from, to, b.index(1)], &so_far),
            );
        }

        // Bytes are summed in 16 bits, twice as many to a vector, for as long as that cannot overflow.
        sums.store_tile(b, tile, &so_far);
        let run = b.div(
            b.index(i16::MAX as usize / 128),
            self.largest_event(b, frame, source, [from, to]),
        );
        b.repeat([from, to, run], |b, start| {
            let lanes = 2 * tile.lanes;
            let zeros =
                vec![b.constant(vector_type(b, Element::I16, lanes), 0); tile.vectors.div_ceil(2)];
            let range = [start, b.at_most(b.add(start, run), to), b.index(1)];
            for (pair, partial) in
                self.add_events(b, frame, linear, tile, range, &zeros).into_iter().enumerate()
            {
                let slot = tile.slot(b, 2 * pair);
                sums.store(
                    b,
                    slot,
                    b.add(sums.load(b, slot, lanes), b.cast(partial, sums.element())),
                );
            }
        });
    }

    /// The block times all frames, a few frames at a time so that each weight is loaded once for them.
    fn multiply_block(&self, b: Builder<'c, 'a>, block: Block<'c, 'a>, frames: Value<'c, 'a>) {
        let Block { linear, rate, tile, first, last } = block;
        let (source, machine) = (linear.events, self.plan.machine);
        let rows = [
            b.times(first, tile.lanes),
            b.at_most(b.times(last, tile.lanes), b.index(self.plan.layout(source.result()).extent)),
            b.index(1),
        ];
        // Three quarters of the registers hold sums. A last group that is short repeats a frame.
        let width = machine.registers * 3 / 4 / PRODUCT_FRAMES;
        let layout = Layout::plain(tile.vectors * tile.lanes, tile.lanes);
        Tile::cover(b, &layout, width, &[], |b, columns, _| {
            let outputs = Tile { start: b.add(tile.start, columns.start), ..columns };
            let weights = self.panel(b, linear, tile).from(b, columns.start);
            b.repeat([b.index(0), frames, b.index(PRODUCT_FRAMES)], |b, index| {
                let last_frame = b.sub(frames, b.index(1));
                let group: Vec<_> = (0..PRODUCT_FRAMES)
                    .map(|offset| self.frame(b, rate, b.at_most(b.plus(index, offset), last_frame)))
                    .collect();
                let inputs: Vec<_> =
                    group.iter().map(|frame| self.stored(b, frame, source.input())).collect();
                let so_far: Vec<_> = group
                    .iter()
                    .flat_map(|frame| self.sums_so_far(b, frame, block, outputs))
                    .collect();
                let sums = b.fold(rows, &so_far, |b, slot, sums| {
                    let row = weights.load_tile(
                        b,
                        Tile { start: b.times(slot, tile.vectors * tile.lanes), ..columns },
                    );
                    let mut next = Vec::new();
                    for (input, sums) in inputs.iter().zip(sums.chunks(columns.vectors)) {
                        let event = Event {
                            slot,
                            value: Some(broadcast(b, input.load(b, slot, 1), tile.lanes)),
                        };
                        next.extend(
                            sums.iter()
                                .zip(&row)
                                .map(|(&sum, &weights)| event.add_to(b, sum, weights)),
                        );
                    }
                    next
                });
                for (frame, sums) in group.iter().zip(sums.chunks(columns.vectors)) {
                    self.stored(b, frame, linear.output).store_tile(b, outputs, sums);
                }
            });
            Vec::new()
        });
    }

    /// Asks for what a later frame will need of this block. Each frame's loop ends in a branch that
    /// cannot be predicted, so the CPU does not look that far ahead by itself.
    fn prefetch_frame(
        &self,
        b: Builder<'c, 'a>,
        index: Value<'c, 'a>,
        Block { linear, rate, tile, first, .. }: Block<'c, 'a>,
    ) {
        const FRAMES_AHEAD: usize = 2;
        const EVENTS_AHEAD: usize = 48;
        let (now, later) =
            (self.frame(b, rate, index), self.frame(b, rate, b.plus(index, FRAMES_AHEAD)));
        let lines = |place: Place<'c, 'a>, start, count: usize| {
            let place = place.from(b, start);
            (0..count)
                .step_by(CACHE_LINE / place.element().bytes())
                .for_each(|slot| place.prefetch(b, b.index(slot), Cache::First));
        };
        let of_events =
            |purpose| self.scratch(b, &later, linear.events.operation(), purpose, Element::I32);
        lines(of_events(MARKS), first, 1);
        // Its events lie about where this frame's do.
        lines(of_events(LIST), self.events_before(b, &now, linear.events, first), EVENTS_AHEAD);
        lines(self.stored(b, &later, linear.output), tile.start, tile.vectors * tile.lanes);
    }

    /// For weights that no cache holds: each frame asks for its share of the next block.
    fn prefetcher(
        &self,
        b: Builder<'c, 'a>,
        block: Block<'c, 'a>,
        frames: Value<'c, 'a>,
    ) -> impl Fn(Builder<'c, 'a>, Value<'c, 'a>) + use<'c, 'a> {
        /// With too few frames to use most of a block, this keeps them from fetching it all.
        const MOST_LINES: usize = 32;
        let is_wanted = block.linear.is_uncached();
        let (panel, per_vector) =
            (self.panel(b, block.linear, block.tile), block.tile.vectors * block.tile.lanes.pow(2));
        let (next, line) =
            (panel.from(b, b.times(block.last, per_vector)), CACHE_LINE / panel.element().bytes());
        let lines =
            b.div(b.times(b.sub(block.last, block.first), per_vector), b.times(frames, line));
        let share = b.times(b.at_most(b.plus(lines, 1), b.index(MOST_LINES)), line);
        move |b, index| {
            if is_wanted {
                let start = b.mul(index, share);
                b.repeat([start, b.add(start, share), b.index(line)], |b, slot| {
                    next.prefetch(b, slot, Cache::Second)
                });
            }
        }
    }
}
