//! Convolutions and pools: each event adds its part of the kernel to the outputs that it reaches.
//!
//! The sums have a border, so no event needs a bounds check. Two tables give each slot of the input
//! its place in the sums and its weights; they hide the input's layout, the stride and the groups.

use super::emitter::{Emitter, Frame, Tile, symbol, vector_type};
use super::layout::Image;
use super::plan::Plan;
use crate::dialect::{Axis, Window};
use crate::lower::arithmetic::Arithmetic;
use crate::lower::equations;
use crate::network::{NodeId, Op, Synapse};
use itertools::{Itertools, iproduct};
use melior::ir::Value;
use mlir_bridge::dialect::arith;
use mlir_bridge::{AlignedBytes, Builder, Constant, Element, Shaped};

/// A kernel of more vectors than this is walked by a loop.
const MOST_UNROLLED: usize = 36;

pub struct Scatter<'p> {
    window: &'p Window,
    /// `None` for a pool.
    synapse: Option<&'p Synapse>,
    pub accumulator: Element,
    image: Image,
    reaches: [Reach; 2],
    /// The lanes of each addition.
    lanes: usize,
    /// The vectors of output channels that one input channel reaches.
    span: usize,
    /// The slots in a row of the sums.
    row: usize,
}

/// How events reach outputs along one axis.
///
/// The padded input `stride * cell + phase` reaches the output `cell - back` through the tap at
/// `stride * back + phase`, if the kernel has one there.
struct Reach {
    axis: Axis,
    /// Each `back` that some phase has, largest first.
    backs: Vec<usize>,
    /// The phases that the input has.
    phases: usize,
}

impl Reach {
    fn new(axis: Axis) -> Self {
        let backs =
            (0..axis.kernel).rev().map(|tap| tap * axis.dilation / axis.stride).dedup().collect();
        Self { axis, backs, phases: axis.stride.min(axis.input) }
    }

    /// The length of the border before output 0.
    fn border(&self) -> usize {
        self.backs[0]
    }

    fn cell(&self, input: usize) -> usize {
        (input + self.axis.padding[0]) / self.axis.stride
    }

    /// The length of the sums.
    fn length(&self) -> usize {
        self.border() + self.axis.output().max(self.cell(self.axis.input - 1) + 1)
    }

    fn tap(&self, input: usize, back: usize) -> Option<usize> {
        let Axis { stride, dilation, kernel, padding, .. } = self.axis;
        let offset = stride * back + (input + padding[0]) % stride;
        (offset.is_multiple_of(dilation) && offset / dilation < kernel).then_some(offset / dilation)
    }
}

impl<'p> Scatter<'p> {
    pub fn new(plan: &'p Plan, id: NodeId) -> Self {
        let node = &plan.network[id];
        let (window, synapse, accumulator) = match &node.op {
            Op::Conv(synapse, window) => (window, Some(synapse), node.shaped.element),
            Op::Pool { window, .. } => {
                (window, None, equations::pool_accumulator(node.shaped.element))
            }
            _ => unreachable!("the node is a convolution or a pool"),
        };
        let image = plan[id].layout.image.expect("its output has its channels last");
        let (reaches, lanes) =
            (window.plane().map(Reach::new), image.pitch.min(plan.machine.lanes));
        let outputs = window.output_channels / window.groups;
        let spans = (0..window.groups)
            .map(|group| ((group + 1) * outputs).div_ceil(lanes) - group * outputs / lanes);
        let row =
            (reaches[1].length() * image.pitch).max(reaches[1].border() * image.pitch + image.row);
        Self {
            window,
            synapse,
            accumulator,
            image,
            lanes,
            span: spans.max().unwrap_or(1),
            row,
            reaches,
        }
    }

    /// The size of the sums.
    pub fn sums(&self) -> usize {
        self.reaches[0].length() * self.row
    }

    /// An input element's channel, row and column.
    fn position(&self, element: usize) -> [usize; 3] {
        let [height, width] = self.reaches.each_ref().map(|reach| reach.axis.input);
        [element / (height * width), element / width % height, element % width]
    }

    /// The output channels that an input channel feeds.
    fn outputs(&self, channel: usize) -> std::ops::Range<usize> {
        let Window { input_channels, output_channels, groups, .. } = *self.window;
        let (group, outputs) = (channel / (input_channels / groups), output_channels / groups);
        group * outputs..(group + 1) * outputs
    }

    /// The first output channel of the vectors that an input channel adds to.
    fn first_output(&self, channel: usize) -> usize {
        (self.outputs(channel).start / self.lanes * self.lanes)
            .min(self.image.pitch - self.span * self.lanes)
    }

    /// Where an event's first addition goes in the sums.
    fn target(&self, element: usize) -> usize {
        let [channel, y, x] = self.position(element);
        self.reaches[0].cell(y) * self.row
            + self.reaches[1].cell(x) * self.image.pitch
            + self.first_output(channel)
    }

    /// Where each addition goes, from the first.
    fn offsets(&self) -> Vec<usize> {
        let [down, across] = &self.reaches;
        let offset = |(y, x, vector): (&usize, &usize, usize)| {
            (down.border() - y) * self.row
                + (across.border() - x) * self.image.pitch
                + vector * self.lanes
        };
        iproduct!(&down.backs, &across.backs, 0..self.span).map(offset).collect()
    }

    /// The weights in one kernel: a vector for each offset.
    fn kernel_size(&self) -> usize {
        self.reaches[0].backs.len() * self.reaches[1].backs.len() * self.span * self.lanes
    }

    /// Where an event's kernel starts. There is one for each channel and phase.
    fn kernel(&self, element: usize) -> usize {
        let ([channel, y, x], [down, across]) = (self.position(element), &self.reaches);
        ((channel * down.phases + y % down.phases) * across.phases + x % across.phases)
            * self.kernel_size()
    }

    fn kernels(&self) -> Constant {
        let one = Constant::from_numbers(Shaped::new(self.accumulator, &[1]), [1]);
        let weights = self.synapse.map_or(&one, |synapse| &synapse.weights);
        let (Window { input_channels, groups, .. }, [down, across]) = (self.window, &self.reaches);
        let shaped = Shaped::new(
            weights.element(),
            &[input_channels * down.phases * across.phases * self.kernel_size()],
        );
        let (size, mut bytes) = (shaped.element.bytes(), AlignedBytes::zeroed(shaped.bytes()));

        let runs = iproduct!(
            0..*input_channels,
            0..down.phases,
            0..across.phases,
            &down.backs,
            &across.backs
        );
        for ((channel, y, x, &up, &left), run) in
            runs.zip(bytes.chunks_exact_mut(self.span * self.lanes * size))
        {
            let (Some(tap_y), Some(tap_x)) = (down.tap(y, up), across.tap(x, left)) else {
                continue;
            };
            for output in self.outputs(channel) {
                let inputs = input_channels / groups;
                let index = ((output * inputs + channel % inputs) * down.axis.kernel + tap_y)
                    * across.axis.kernel
                    + tap_x;
                let weight = &weights.bytes()
                    [if self.synapse.is_some() { index * size } else { 0 }..][..size];
                run[(output - self.first_output(channel)) * size..][..size].copy_from_slice(weight);
            }
        }
        Constant::from_bytes(shaped, bytes)
    }
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    /// Adds all of a frame's events to the node's sums.
    pub fn scatter(&self, b: Builder<'c, 'a>, frame: &Frame<'c, 'a>, id: NodeId) {
        let (scatter, source) = (Scatter::new(self.plan, id), self.plan.network[id].inputs[0]);
        let (input, lanes, offsets) = (self.plan[source].layout, scatter.lanes, scatter.offsets());
        let targets = self
            .constant(b, symbol("targets", id), || input.table(|element| scatter.target(element)));
        let starts = self.constant(b, symbol("kernel_starts", id), || {
            input.table(|element| scatter.kernel(element))
        });
        let kernels = self.constant(b, symbol("kernels", id), || scatter.kernels());
        let (events, sums) =
            (self.events(b, frame, source), self.place(b, frame, &self.storage[id].sums));

        b.repeat(b.up_to(self.event_count(b, frame, source)), |b, position| {
            let event = events.get(b, position, scatter.accumulator, lanes);
            let sums = sums.from(b, b.to_index(targets.load(b, event.slot, 1)));
            let kernel = kernels.from(b, b.to_index(starts.load(b, event.slot, 1)));
            let add = |b: Builder<'c, 'a>, offset, weights| {
                sums.store(
                    b,
                    offset,
                    event.add_to(b, sums.load(b, offset, lanes), kernel.load(b, weights, lanes)),
                );
            };
            if offsets.len() <= MOST_UNROLLED {
                return offsets
                    .iter()
                    .enumerate()
                    .for_each(|(index, &offset)| add(b, b.index(offset), b.index(index * lanes)));
            }
            let table = self.constant(b, symbol("offsets", id), || {
                Constant::from_numbers(
                    Shaped::new(Element::I32, &[offsets.len()]),
                    offsets.iter().map(|&offset| offset as i64),
                )
            });
            b.repeat(b.up_to(b.index(offsets.len())), |b, index| {
                add(b, b.to_index(table.load(b, index, 1)), b.times(index, lanes))
            });
        });
    }

    /// A tile of the node's output. It leaves those sums at 0 for the next step.
    pub fn drain(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        id: NodeId,
        tile: Tile<'c, 'a>,
    ) -> Vec<Value<'c, 'a>> {
        let (scatter, node) = (Scatter::new(self.plan, id), &self.plan.network[id]);
        let ([down, across], image) = (&scatter.reaches, scatter.image);
        let origin = down.border() * scatter.row + across.border() * image.pitch;
        let sums = self.place(b, frame, &self.storage[id].sums).from(b, b.index(origin));
        let bias = scatter.synapse.and_then(|synapse| synapse.bias.as_ref());
        let bias =
            bias.filter(|bias| bias.numbers().any(|number| number.to_f64() != 0.0)).map(|bias| {
                self.constant(b, symbol("bias", id), || {
                    let position =
                        bias.numbers().chain(std::iter::repeat(0.into())).take(image.pitch);
                    Constant::from_numbers(
                        Shaped::new(bias.element(), &[image.row]),
                        position.cycle(),
                    )
                })
            });

        let vector = |vector| {
            let slot = tile.slot(b, vector);
            let y = b.value(arith::divui(slot, b.index(image.row)));
            let column = b.sub(slot, b.times(y, image.row));
            let index = b.add(b.times(y, scatter.row), column);
            let sum = sums.load(b, index, tile.lanes);
            sums.store(b, index, b.constant(vector_type(b, scatter.accumulator, tile.lanes), 0));
            match node.op {
                Op::Pool { mean, .. } => equations::pool(
                    b,
                    sum,
                    mean.then(|| scatter.window.taps()),
                    node.shaped.element,
                ),
                _ => bias.map_or(sum, |bias| b.add(sum, bias.load(b, column, tile.lanes))),
            }
        };
        (0..tile.vectors).map(vector).collect()
    }
}
