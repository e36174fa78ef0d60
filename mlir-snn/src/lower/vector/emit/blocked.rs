//! A large dense synapse over all of a call's frames, one block of weights at a time.
//!
//! The frames' own density picks the kernel: a matrix product if most inputs are events, or else
//! events against blocks that fit the first or the second level of cache.

use super::emitter::{Emitter, Frame};
use super::events::Event;
use super::panels::{Panels, UNCACHED_FROM_BYTES};
use super::place::{Place, Tile, broadcast, vector_type};
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::shaped;
use crate::lower::vector::buffer::{LIST, MARKS};
use crate::lower::vector::kernel::{has_narrow_sums, weight_bytes};
use crate::lower::vector::layout::Layout;
use crate::lower::vector::machine::{CACHE_LINE, Cache};
use crate::step::rate::Rate;
use melior::ir::Value;
use mlir_bridge::{Builder, Element, View};

const L1_BLOCK_BYTES: usize = 24 << 10;
pub const L2_BLOCK_BYTES: usize = 512 << 10;

/// With fewer events than this in a frame's share of a block, moving the sums costs too much.
const EVENTS_FOR_L1_BLOCKS: usize = 5;

/// From this share of events, in percent, multiplying by the zeros too is quicker.
const DENSE_FROM_PERCENT: usize = 55;

/// The frames that the matrix product works on at once.
const PRODUCT_FRAMES: usize = 6;

/// One panel's weights for a range of the input's vectors.
#[derive(Clone, Copy)]
struct Block<'c, 'a> {
    panels: Panels<'c, 'a>,
    /// Whether the frames are those of every step, or one for each sample.
    rate: Rate,
    tile: Tile<'c, 'a>,
    first: Value<'c, 'a>,
    last: Value<'c, 'a>,
}

/// A tile of sums in memory, which a block of weights is added to.
#[derive(Clone, Copy)]
pub struct SumsAt<'c, 'a> {
    pub place: Place<'c, 'a>,
    pub tile: Tile<'c, 'a>,
    /// Whether an earlier block has written them. If not, they start as the bias.
    pub is_begun: Value<'c, 'a>,
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    pub fn blocked_linear(&self, b: Builder<'c, 'a>, panels: Panels<'c, 'a>, rate: Rate) {
        let (source, frame) = (panels.events, |b, index| self.frame(b, rate, index));
        let input = self.plan.layout(source.result());
        if self.arguments.extent.is_none() {
            return self.each_block(b, panels, rate, b.index(input.vectors()), |b, block| {
                self.add_block(b, &Frame::default(), block)
            });
        }
        let (frames, events) = self.frames_and_events(b, panels, rate);
        let (span, _) = self.block_span(b, panels, input.vectors(), frames, events);
        let by_events = |b: Builder<'c, 'a>| {
            self.each_block(b, panels, rate, span, |b, block| {
                let prefetch =
                    self.prefetcher(b, panels, block.tile, [block.first, block.last], frames);
                b.repeat(b.up_to(frames), |b, index| {
                    prefetch(b, index);
                    self.prefetch_frame(b, index, block);
                    self.add_block(b, &frame(b, index), block);
                });
            });
        };
        if source.binary() || !shaped(panels.output).element.is_float() || input.lanes == 1 {
            return by_events(b);
        }
        let by_product = |b: Builder<'c, 'a>| {
            let span = b.index((L2_BLOCK_BYTES / self.bytes_per_vector(panels)).max(1));
            self.each_block(b, panels, rate, span, |b, block| self.multiply_block(b, block, frames))
        };
        let many = b.times(frames, (input.extent * DENSE_FROM_PERCENT).div_ceil(100));
        b.branch(b.at_or_above(events, many), by_product, by_events);
    }

    /// The number of frames that a phase of this rate has, and of the synapse's events in them all.
    pub fn frames_and_events(
        &self,
        b: Builder<'c, 'a>,
        panels: Panels<'c, 'a>,
        rate: Rate,
    ) -> (Value<'c, 'a>, Value<'c, 'a>) {
        let [samples, steps] = self.arguments.extent.unwrap_or([b.index(1); 2]);
        let frames = if rate == Rate::Each { b.mul(samples, steps) } else { samples };
        let events = b.fold(b.up_to(frames), &[b.index(0)], |b, index, total| {
            vec![b.add(total[0], self.event_count(b, &self.frame(b, rate, index), panels.events))]
        });
        (frames, events[0])
    }

    /// The weights of one panel for one vector of the input.
    pub fn bytes_per_vector(&self, panels: Panels<'c, 'a>) -> usize {
        panels.width * self.plan.machine.lanes.pow(2) * shaped(panels.op.weights()).element.bytes()
    }

    /// The vectors in each block, when `length` of them are cut into blocks. Also gives whether the
    /// frames are so busy that those blocks are made to fit L1.
    pub fn block_span(
        &self,
        b: Builder<'c, 'a>,
        panels: Panels<'c, 'a>,
        length: usize,
        frames: Value<'c, 'a>,
        events: Value<'c, 'a>,
    ) -> (Value<'c, 'a>, Value<'c, 'a>) {
        let [small, large] = [L1_BLOCK_BYTES, L2_BLOCK_BYTES].map(|bytes| {
            let most = (bytes / self.bytes_per_vector(panels)).max(1);
            length.div_ceil(length.div_ceil(most))
        });
        // Narrow sums are twice as many, and are widened after each block.
        let is_narrow = has_narrow_sums(panels.op, self.plan.machine);
        let worthwhile = EVENTS_FOR_L1_BLOCKS * if is_narrow { 8 } else { 1 };
        let blocks = self.plan.layout(panels.events.result()).vectors().div_ceil(small);
        let is_busy = b.at_or_above(events, b.times(frames, worthwhile * blocks));
        (b.select(is_busy, b.index(small), b.index(large)), is_busy)
    }

    fn each_block(
        &self,
        b: Builder<'c, 'a>,
        panels: Panels<'c, 'a>,
        rate: Rate,
        span: Value<'c, 'a>,
        body: impl Fn(Builder<'c, 'a>, Block<'c, 'a>),
    ) {
        let end = b.index(self.plan.layout(panels.events.result()).vectors());
        Tile::cover(b, &self.plan.layout(panels.output), panels.width, &[], |b, tile, _| {
            b.repeat([b.index(0), end, span], |b, first| {
                body(
                    b,
                    Block { panels, rate, tile, first, last: b.at_most(b.add(first, span), end) },
                )
            });
            Vec::new()
        });
    }

    fn sums_so_far(
        &self,
        b: Builder<'c, 'a>,
        panels: Panels<'c, 'a>,
        sums: SumsAt<'c, 'a>,
    ) -> Vec<Value<'c, 'a>> {
        let stored = sums.place.load_tile(b, sums.tile).into_iter();
        let both = stored.zip(self.bias(b, panels, sums.tile));
        both.map(|(stored, bias)| b.select(sums.is_begun, stored, bias)).collect()
    }

    fn sums_of(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        block: Block<'c, 'a>,
        tile: Tile<'c, 'a>,
    ) -> SumsAt<'c, 'a> {
        SumsAt {
            place: self.stored(b, frame, block.panels.output),
            tile,
            is_begun: b.nonzero(block.first),
        }
    }

    fn add_block(&self, b: Builder<'c, 'a>, frame: &Frame<'c, 'a>, block: Block<'c, 'a>) {
        let Block { panels, tile, first, last, .. } = block;
        let sums = self.sums_of(b, frame, block, tile);
        self.accumulate(b, frame, panels, sums, None, |b, _| {
            (self.panel(b, panels, tile), [first, last])
        });
    }

    /// Adds the events of one or more runs of the input to sums in memory. For each run that the
    /// loop `runs` counts, `run` gives the weights and the range of the input's vectors.
    pub fn accumulate(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        panels: Panels<'c, 'a>,
        sums: SumsAt<'c, 'a>,
        runs: Option<[Value<'c, 'a>; 3]>,
        run: impl Fn(Builder<'c, 'a>, Value<'c, 'a>) -> (Place<'c, 'a>, [Value<'c, 'a>; 2]),
    ) {
        let (so_far, is_narrow) =
            (self.sums_so_far(b, panels, sums), has_narrow_sums(panels.op, self.plan.machine));
        let add = |b: Builder<'c, 'a>, number, in_registers: &[Value<'c, 'a>]| {
            let (weights, vectors) = run(b, number);
            let [from, to] =
                vectors.map(|vector| self.events_before(b, frame, panels.events, vector));
            if is_narrow {
                self.add_bytes(b, frame, panels, sums, weights, [from, to]);
                return Vec::new();
            }
            self.add_events(
                b,
                frame,
                panels,
                (sums.tile, weights),
                [from, to, b.index(1)],
                in_registers,
            )
        };
        let (in_memory, in_registers) = so_far.split_at(if is_narrow { so_far.len() } else { 0 });
        sums.place.store_tile(b, sums.tile, in_memory);
        let totals = match runs {
            Some(bounds) => b.fold(bounds, in_registers, add),
            None => add(b, b.index(0), in_registers),
        };
        sums.place.store_tile(b, sums.tile, &totals);
    }

    /// Bytes are summed in 16 bits, twice as many to a vector, for as long as that cannot overflow.
    fn add_bytes(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        panels: Panels<'c, 'a>,
        SumsAt { place, tile, .. }: SumsAt<'c, 'a>,
        weights: Place<'c, 'a>,
        [from, to]: [Value<'c, 'a>; 2],
    ) {
        let largest = self.largest_event(b, frame, panels.events, [from, to]);
        let at_once = b.div(b.index(i16::MAX as usize / 128), largest);
        b.repeat([from, to, at_once], |b, start| {
            let lanes = 2 * tile.lanes;
            let zeros =
                vec![b.constant(vector_type(b, Element::I16, lanes), 0); tile.vectors.div_ceil(2)];
            let range = [start, b.at_most(b.add(start, at_once), to), b.index(1)];
            let partial = self.add_events(b, frame, panels, (tile, weights), range, &zeros);
            for (pair, partial) in partial.into_iter().enumerate() {
                let slot = tile.slot(b, 2 * pair);
                place.store(
                    b,
                    slot,
                    b.add(place.load(b, slot, lanes), b.cast(partial, place.element())),
                );
            }
        });
    }

    /// The block times all frames, a few frames at a time so that each weight is loaded once for them.
    fn multiply_block(&self, b: Builder<'c, 'a>, block: Block<'c, 'a>, frames: Value<'c, 'a>) {
        let Block { panels, rate, tile, first, last } = block;
        let (source, machine) = (panels.events, self.plan.machine);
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
            let weights = self.panel(b, panels, tile).from(b, columns.start);
            b.repeat([b.index(0), frames, b.index(PRODUCT_FRAMES)], |b, index| {
                let last_frame = b.sub(frames, b.index(1));
                let group: Vec<_> = (0..PRODUCT_FRAMES)
                    .map(|offset| self.frame(b, rate, b.at_most(b.plus(index, offset), last_frame)))
                    .collect();
                let inputs: Vec<_> =
                    group.iter().map(|frame| self.stored(b, frame, source.input())).collect();
                let so_far: Vec<_> = group
                    .iter()
                    .flat_map(|frame| {
                        self.sums_so_far(b, panels, self.sums_of(b, frame, block, outputs))
                    })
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
                    self.stored(b, frame, panels.output).store_tile(b, outputs, sums);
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
        Block { panels, rate, tile, first, .. }: Block<'c, 'a>,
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
            |purpose| self.scratch(b, &later, panels.events.operation(), purpose, Element::I32);
        lines(of_events(MARKS), first, 1);
        // Its events lie about where this frame's do.
        lines(of_events(LIST), self.events_before(b, &now, panels.events, first), EVENTS_AHEAD);
        lines(self.stored(b, &later, panels.output), tile.start, tile.vectors * tile.lanes);
    }

    /// For weights that the cache does not hold: each of the `turns` that a block has, one for each
    /// frame or position, asks for its share of the next block.
    pub fn prefetcher(
        &self,
        b: Builder<'c, 'a>,
        panels: Panels<'c, 'a>,
        tile: Tile<'c, 'a>,
        [first, last]: [Value<'c, 'a>; 2],
        turns: Value<'c, 'a>,
    ) -> impl Fn(Builder<'c, 'a>, Value<'c, 'a>) + use<'c, 'a> {
        /// With too few turns to use most of a block, this keeps them from fetching it all.
        const MOST_LINES: usize = 32;
        let is_wanted = weight_bytes(panels.op) > UNCACHED_FROM_BYTES;
        let (panel, per_vector) = (self.panel(b, panels, tile), tile.slots() * tile.lanes);
        let (next, line) =
            (panel.from(b, b.times(last, per_vector)), CACHE_LINE / panel.element().bytes());
        let lines = b.div(b.times(b.sub(last, first), per_vector), b.times(turns, line));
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
