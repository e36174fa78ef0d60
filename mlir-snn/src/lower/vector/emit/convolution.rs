//! A wide convolution, as a dense synapse at each position of its output.
//!
//! The input has its channels last and its events in order. So those under one row of the kernel are
//! one *run* of the list, and an event's place within the run is the row of weights that it adds.
//! One position's sums stay in registers while it goes through its runs.
//!
//! As for a blocked synapse, the density of the frames picks the size of the blocks of weights. The
//! order of each sum is the same for any.

use super::blocked::{L2_BLOCK_BYTES, SumsAt};
use super::emitter::{Emitter, Frame};
use super::panels::Panels;
use super::place::Tile;
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::{Axis, Window};
use crate::lower::vector::layout::Image;
use crate::step::rate::Rate;
use melior::ir::Value;
use mlir_bridge::Builder;
use mlir_bridge::dialect::arith;

/// Each block of weights goes over positions whose sums take about this much, and so stay in L2.
const BAND_BYTES: usize = 128 << 10;

/// The frames that a convolution is applied to.
#[derive(Clone, Copy)]
pub enum Frames<'f, 'c, 'a> {
    One(&'f Frame<'c, 'a>),
    /// All that a phase of this rate has.
    All(Rate),
}

/// How the kernel lies on the input, in vectors.
struct Runs {
    down: Axis,
    across: Axis,
    /// The vectors of one position of the input, and of one of its rows.
    pitch: usize,
    row: usize,
    /// The runs in each row of the kernel. Dilation makes one of each tap.
    in_row: usize,
    /// The vectors of one run.
    length: usize,
}

impl Runs {
    fn new(window: &Window, lanes: usize) -> Self {
        let ([down, across], input) = (window.plane(), Image::before(window, lanes));
        let (pitch, in_row) =
            (input.pitch / lanes, if across.dilation > 1 { across.kernel } else { 1 });
        Self {
            down,
            across,
            pitch,
            row: input.row / lanes,
            in_row,
            length: across.kernel / in_row * pitch,
        }
    }

    fn count(&self) -> usize {
        self.down.kernel * self.in_row
    }
}

/// One panel's weights for some runs, or for some vectors of one run.
#[derive(Clone, Copy)]
struct Block<'c, 'a> {
    tile: Tile<'c, 'a>,
    runs: [Value<'c, 'a>; 2],
    vectors: [Value<'c, 'a>; 2],
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    pub fn convolution(
        &self,
        b: Builder<'c, 'a>,
        panels: Panels<'c, 'a>,
        window: &Window,
        frames: Frames<'_, 'c, 'a>,
    ) {
        let lanes = self.plan.machine.lanes;
        let (runs, output) = (Runs::new(window, lanes), Image::of(window, lanes));
        let (count, events) = match frames {
            Frames::One(frame) => (b.index(1), self.event_count(b, frame, panels.events)),
            Frames::All(rate) => self.frames_and_events(b, panels, rate),
        };
        let (span, is_busy) = self.block_span(b, panels, runs.length, count, events);
        let fits_whole =
            runs.count() * runs.length * self.bytes_per_vector(panels) <= L2_BLOCK_BYTES;
        let runs_at_once =
            b.select(is_busy, b.index(1), b.index(if fits_whole { runs.count() } else { 1 }));

        // A line is one row of one frame's output.
        let lines = b.times(count, output.height);
        let band = b.index((BAND_BYTES / (output.width * panels.width * lanes * 4)).max(1));
        Tile::cover(b, &self.columns(panels), panels.width, &[], |b, tile, _| {
            b.repeat([b.index(0), lines, band], |b, first_line| {
                let lines = [first_line, b.at_most(b.add(first_line, band), lines), b.index(1)];
                b.repeat([b.index(0), b.index(runs.count()), runs_at_once], |b, run| {
                    b.repeat([b.index(0), b.index(runs.length), span], |b, first| {
                        let vectors = [first, b.at_most(b.add(first, span), b.index(runs.length))];
                        let block = Block { tile, runs: [run, b.add(run, runs_at_once)], vectors };
                        self.add_to_lines(b, panels, (&runs, output), frames, block, lines);
                    });
                });
            });
            Vec::new()
        });
    }

    fn add_to_lines(
        &self,
        b: Builder<'c, 'a>,
        panels: Panels<'c, 'a>,
        (runs, output): (&Runs, Image),
        frames: Frames<'_, 'c, 'a>,
        block: Block<'c, 'a>,
        lines: [Value<'c, 'a>; 3],
    ) {
        let [first, last] =
            block.vectors.map(|vector| b.add(b.times(block.runs[0], runs.length), vector));
        let positions = b.times(b.sub(lines[1], lines[0]), output.width);
        let prefetch = self.prefetcher(b, panels, block.tile, [first, last], positions);
        b.repeat(lines, |b, line| {
            let number = b.value(arith::divui(line, b.index(output.height)));
            let y = b.sub(line, b.times(number, output.height));
            let own;
            let frame = match frames {
                Frames::One(frame) => frame,
                Frames::All(rate) => {
                    own = self.frame(b, rate, number);
                    &own
                }
            };
            let row = self.stored(b, frame, panels.output).from(b, b.times(y, output.row));
            let before = b.times(b.sub(line, lines[0]), output.width);
            b.repeat(b.up_to(b.index(output.width)), |b, x| {
                prefetch(b, b.add(before, x));
                let sums = SumsAt {
                    place: row.from(b, b.times(x, output.pitch)),
                    tile: block.tile,
                    is_begun: b.nonzero(first),
                };
                let bounds = [block.runs[0], block.runs[1], b.index(1)];
                self.accumulate(b, frame, panels, sums, Some(bounds), |b, run| {
                    let (start, vectors) = runs.within_input(b, run, [y, x], block.vectors);
                    // The weights are moved so that an event's slot finds its row.
                    let shift = b.times(
                        b.sub(b.times(run, runs.length), start),
                        block.tile.slots() * block.tile.lanes,
                    );
                    (self.panel(b, panels, block.tile).from(b, shift), vectors)
                });
            });
        });
    }
}

impl Runs {
    /// For one run of the kernel at one position of the output: the input's vector where the run
    /// would start, and those of its `part` that do not lie in the padding.
    fn within_input<'c: 'a, 'a>(
        &self,
        b: Builder<'c, 'a>,
        run: Value<'c, 'a>,
        [y, x]: [Value<'c, 'a>; 2],
        part: [Value<'c, 'a>; 2],
    ) -> (Value<'c, 'a>, [Value<'c, 'a>; 2]) {
        let tap_y = b.value(arith::divui(run, b.index(self.in_row)));
        let tap_x = b.sub(run, b.times(tap_y, self.in_row));
        let source = |axis: Axis, at, tap| {
            b.sub(
                b.add(b.times(at, axis.stride), b.times(tap, axis.dilation)),
                b.index(axis.padding[0]),
            )
        };
        let row = source(self.down, y, tap_y);
        let nearest = b.clamp(row, 0..=self.down.input as i64 - 1);
        // A row in the padding is taken as one of no length.
        let length =
            b.select(b.differs(row, nearest), b.index(0), b.index(self.across.input * self.pitch));
        let (first, start) =
            (b.times(nearest, self.row), b.times(source(self.across, x, tap_x), self.pitch));
        let inside = part.map(|vector| {
            b.add(first, b.at_most(b.at_least(b.add(start, vector), b.index(0)), length))
        });
        (b.add(first, start), inside)
    }
}
