//! Convolutions and pools: each event adds its part of the kernel to the outputs that it reaches.
//!
//! The sums have a border, so no event needs a bounds check. Two tables give each slot of the input
//! its place in the sums and its weights; they hide the input's layout, the stride and the groups.

use super::layout::Image;
use crate::dialect::forms::results;
use crate::dialect::{Axis, SynapseOpInterface, Window, equations, shaped};
use itertools::{Itertools, iproduct};
use melior::ir::OperationRef;
use mlir_bridge::{AlignedBytes, Constant, Element, Shaped, View};

/// Where each event of a convolution or a pool goes.
pub struct Scatter {
    window: Window,
    pub accumulator: Element,
    pub image: Image,
    reaches: [Reach; 2],
    /// The lanes of each addition.
    pub lanes: usize,
    /// The vectors of output channels that one input channel reaches.
    span: usize,
    /// The slots in a row of the sums.
    pub row: usize,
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

impl Scatter {
    pub fn new(op: OperationRef, window: &Window, machine_lanes: usize) -> Self {
        let element = shaped(results(op)[0]).element;
        let is_pool = SynapseOpInterface::cast(op).is_none();
        let accumulator = if is_pool { equations::pool_accumulator(element) } else { element };
        let image = Image::of(window, machine_lanes);
        let (reaches, lanes) = (window.plane().map(Reach::new), image.pitch.min(machine_lanes));
        let outputs = window.output_channels / window.groups;
        let spans = (0..window.groups)
            .map(|group| ((group + 1) * outputs).div_ceil(lanes) - group * outputs / lanes);
        let row =
            (reaches[1].length() * image.pitch).max(reaches[1].border() * image.pitch + image.row);
        Self {
            window: window.clone(),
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

    /// Where output 0 lies in the sums, past the borders.
    pub fn origin(&self) -> usize {
        self.reaches[0].border() * self.row + self.reaches[1].border() * self.image.pitch
    }

    /// An input element's channel, row and column.
    fn position(&self, element: usize) -> [usize; 3] {
        let [height, width] = self.reaches.each_ref().map(|reach| reach.axis.input);
        [element / (height * width), element / width % height, element % width]
    }

    /// The output channels that an input channel feeds.
    fn outputs(&self, channel: usize) -> std::ops::Range<usize> {
        let Window { input_channels, output_channels, groups, .. } = self.window;
        let (group, outputs) = (channel / (input_channels / groups), output_channels / groups);
        group * outputs..(group + 1) * outputs
    }

    /// The first output channel of the vectors that an input channel adds to.
    fn first_output(&self, channel: usize) -> usize {
        (self.outputs(channel).start / self.lanes * self.lanes)
            .min(self.image.pitch - self.span * self.lanes)
    }

    /// Where an event's first addition goes in the sums.
    pub fn target(&self, element: usize) -> usize {
        let [channel, y, x] = self.position(element);
        self.reaches[0].cell(y) * self.row
            + self.reaches[1].cell(x) * self.image.pitch
            + self.first_output(channel)
    }

    /// Where each addition goes, from the first.
    pub fn offsets(&self) -> Vec<usize> {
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
    pub fn kernel(&self, element: usize) -> usize {
        let ([channel, y, x], [down, across]) = (self.position(element), &self.reaches);
        ((channel * down.phases + y % down.phases) * across.phases + x % across.phases)
            * self.kernel_size()
    }

    /// All kernels. A pool has no weights, and adds each event as it is.
    pub fn kernels(&self, weights: Option<&Constant>) -> Constant {
        let (is_pool, one) =
            (weights.is_none(), Constant::from_numbers(Shaped::new(self.accumulator, &[1]), [1]));
        let weights = weights.unwrap_or(&one);
        let (Window { input_channels, groups, .. }, [down, across]) = (&self.window, &self.reaches);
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
                let weight = &weights.bytes()[if is_pool { 0 } else { index * size }..][..size];
                run[(output - self.first_output(channel)) * size..][..size].copy_from_slice(weight);
            }
        }
        Constant::from_bytes(shaped, bytes)
    }
}
