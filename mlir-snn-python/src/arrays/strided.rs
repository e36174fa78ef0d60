//! Reads blocks of samples and steps from an array with any order of axes and any strides.

use super::values::{Element, convert};
use super::{Input, PerAxis, all_fit};
use mlir_snn::Port;
use mlir_snn::call::Axes;
use mlir_snn::data::Block;

/// An array, understood as samples of steps of frames.
pub struct Strided {
    input: Input,
    /// The bytes from one sample to the next.
    sample_stride: isize,
    /// The same for steps, unless it has one frame for all of them.
    step_stride: Option<isize>,
    frame: PerAxis<Axis>,
}

#[derive(Clone, Copy)]
struct Axis {
    size: usize,
    stride: isize,
}

impl Strided {
    /// Without `axes`, the whole array is one frame.
    pub fn new(input: Input, axes: Option<Axes>) -> Self {
        let batch_axis = axes.map(|axes| axes.batch_axis);
        let time_axis = axes.and_then(|axes| axes.time_axis);
        let mut frame = PerAxis::new();
        for (index, (&size, &stride)) in input.shape.iter().zip(&input.strides).enumerate() {
            if ![batch_axis, time_axis].contains(&Some(index)) {
                append(&mut frame, Axis { size, stride });
            }
        }
        Self {
            sample_stride: batch_axis.map_or(0, |axis| input.strides[axis]),
            step_stride: time_axis.map(|axis| input.strides[axis]),
            frame,
            input,
        }
    }

    /// The block as `[samples, steps, frame]`: in place if it lies so, or else copied to `buffer`.
    pub fn read<'b>(&'b self, block: &Block, buffer: &'b mut Vec<f32>) -> &'b [f32] {
        let mut axes = PerAxis::new();
        let mut first = self.input.origin;
        let leading =
            [(&block.samples, Some(self.sample_stride)), (&block.steps, self.step_stride)];
        for (range, stride) in leading {
            let Some(stride) = stride else { continue };
            append(&mut axes, Axis { size: range.len(), stride });
            first = first.wrapping_add_signed(range.start as isize * stride);
        }
        self.frame.iter().for_each(|&axis| append(&mut axes, axis));

        let count: usize = axes.iter().map(|axis| axis.size).product();
        let is_packed = matches!(axes[..], [] | [Axis { stride: 4, .. }]);
        if self.input.element == Element::F32
            && is_packed
            && let Ok(values) = bytemuck::try_cast_slice(&self.input.bytes()[first..][..4 * count])
        {
            return values;
        }
        if buffer.len() < count {
            buffer.resize(count, 0.0);
        }
        self.gather(&axes, first, &mut buffer[..count]);
        &buffer[..count]
    }

    /// Whether the port can take these values, which were read from here.
    pub fn suits(&self, port: &Port, values: &[f32]) -> bool {
        let takes_any = port.grid.is_none() && !self.input.element.is_float();
        takes_any || all_fit(port, values)
    }

    fn gather(&self, axes: &[Axis], first: usize, values: &mut [f32]) {
        let (element, bytes) = (self.input.element, self.input.bytes());
        match axes {
            [] => convert(element, bytes, first, 0, values),
            [only] => convert(element, bytes, first, only.stride, values),
            [outer, inner @ ..] => {
                for (index, part) in values.chunks_exact_mut(values.len() / outer.size).enumerate()
                {
                    let first = first.wrapping_add_signed(index as isize * outer.stride);
                    self.gather(inner, first, part);
                }
            }
        }
    }
}

/// Adds an inner axis. Where it continues the last one, the two become one longer row.
fn append(axes: &mut PerAxis<Axis>, inner: Axis) {
    match axes.last_mut() {
        _ if inner.size == 1 => {}
        Some(outer) if outer.stride == inner.stride * inner.size as isize => {
            *outer = Axis { size: outer.size * inner.size, stride: inner.stride };
        }
        _ => axes.push(inner),
    }
}
