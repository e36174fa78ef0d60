//! The geometry of convolutions and pools.

use super::types::shaped;
use super::{PoolOpInterface, SynapseOpInterface};
use crate::limits;
use itertools::izip;
use melior::ir::OperationRef;
use mlir_bridge::View;

/// How a kernel slides along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    /// The input's length.
    pub input: usize,
    /// The number of taps.
    pub kernel: usize,
    /// The distance between windows.
    pub stride: usize,
    /// The distance between taps.
    pub dilation: usize,
    /// The zeros before and after the input.
    pub padding: [usize; 2],
}

/// A convolution or a pool, without its weights. A pool has one group for each channel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    /// The input's channels.
    pub input_channels: usize,
    /// The output's channels.
    pub output_channels: usize,
    /// The number of runs of channels that are convolved apart.
    pub groups: usize,
    /// One or two axes.
    pub axes: Vec<Axis>,
}

/// A window's settings as a file gives them. Each list has a value for each axis.
#[derive(Clone, Default)]
pub(crate) struct Sliding {
    pub stride: Option<Vec<i64>>,
    pub padding: Option<Vec<i64>>,
    pub padding_end: Option<Vec<i64>>,
    pub dilation: Option<Vec<i64>>,
}

impl Axis {
    /// The input's length with its padding.
    pub fn padded(self) -> usize {
        self.padding[0] + self.input + self.padding[1]
    }

    /// The distance that one window covers.
    pub fn reach(self) -> usize {
        self.dilation * (self.kernel - 1) + 1
    }

    /// The input's element that one tap of one window lies on, unless that is padding.
    pub fn source(self, window: usize, tap: usize) -> Option<usize> {
        let padded = window * self.stride + tap * self.dilation;
        padded.checked_sub(self.padding[0]).filter(|&index| index < self.input)
    }

    /// The first element of the input that a window covers, if there is one.
    pub fn first_source(self, window: usize) -> Option<usize> {
        let tap = self.padding[0].saturating_sub(window * self.stride).div_ceil(self.dilation);
        self.source(window, tap).filter(|_| tap < self.kernel)
    }

    /// The output's length.
    pub fn output(self) -> usize {
        (self.padded() - self.reach()) / self.stride + 1
    }
}

impl PoolOpInterface<'_, '_> {
    /// Whether it takes each window's maximum, and not its sum or mean.
    pub fn is_max(self) -> bool {
        match self {
            Self::MaxPool1d(_) | Self::MaxPool2d(_) => true,
            Self::SumPool2d(_) | Self::AvgPool2d(_) => false,
        }
    }

    /// Whether it divides each window's sum by its size.
    pub fn is_mean(self) -> bool {
        matches!(self, Self::AvgPool2d(_))
    }
}

impl Window {
    /// The window of a verified convolution or pool.
    pub fn of(op: OperationRef) -> Option<Self> {
        Self::read(op)?.ok()
    }

    /// The output's shape.
    pub fn output_shape(&self) -> Vec<usize> {
        [self.output_channels]
            .into_iter()
            .chain(self.axes.iter().map(|axis| axis.output()))
            .collect()
    }

    /// The number of taps.
    pub fn taps(&self) -> usize {
        self.axes.iter().map(|axis| axis.kernel).product()
    }

    /// Its axes as rows and columns. One axis makes a single row.
    pub(crate) fn plane(&self) -> [Axis; 2] {
        match self.axes[..] {
            [down, across] => [down, across],
            _ => [
                Axis { input: 1, kernel: 1, stride: 1, dilation: 1, padding: [0, 0] },
                self.axes[0],
            ],
        }
    }

    pub(crate) fn read(op: OperationRef) -> Option<Result<Self, String>> {
        if let Some(pool) = PoolOpInterface::cast(op) {
            let settings = [pool.stride(), pool.padding(), pool.padding_end(), pool.dilation()];
            let [stride, padding, padding_end, dilation] = settings.map(|all| all.map(Vec::from));
            let sliding = Sliding { stride, padding, padding_end, dilation };
            let rank = if matches!(pool, PoolOpInterface::MaxPool1d(_)) { 1 } else { 2 };
            return Some(Self::pool_along(
                rank,
                &shaped(pool.input()).shape,
                pool.kernel(),
                sliding,
            ));
        }
        let synapse = SynapseOpInterface::cast(op)?;
        let (rank, settings, groups) = match synapse {
            SynapseOpInterface::Linear(_) => return None,
            SynapseOpInterface::Conv1d(op) => {
                let settings = [op.stride(), op.padding(), op.padding_end(), op.dilation()];
                (1, settings.map(|setting| setting.map(|value| vec![value])), op.groups())
            }
            SynapseOpInterface::Conv2d(op) => {
                let settings = [op.stride(), op.padding(), op.padding_end(), op.dilation()];
                (2, settings.map(|setting| setting.map(Vec::from)), op.groups())
            }
        };
        let [stride, padding, padding_end, dilation] = settings;
        let sliding = Sliding { stride, padding, padding_end, dilation };
        let (input, weights) = (shaped(synapse.input()).shape, shaped(synapse.weights()).shape);
        Some(Self::convolution(rank, &input, &weights, groups.unwrap_or(1), sliding))
    }

    pub(crate) fn convolution(
        rank: usize,
        input: &[usize],
        weights: &[usize],
        groups: i64,
        sliding: Sliding,
    ) -> Result<Self, String> {
        if weights.len() != rank + 2 {
            return Err(format!(
                "needs weights with {} axes, but they are shaped {weights:?}",
                rank + 2
            ));
        }
        let kernel: Vec<_> = weights[2..].iter().map(|&size| size as i64).collect();
        let axes = axes(rank, input, &kernel, sliding)?;
        let (input_channels, output_channels) = (input[0], weights[0]);
        let groups = usize::try_from(groups)
            .ok()
            .filter(|&groups| groups > 0 && output_channels % groups == 0)
            .ok_or(format!(
                "cannot divide {output_channels} output channels into {groups} groups"
            ))?;
        let taken = weights[1].saturating_mul(groups);
        if taken != input_channels {
            return Err(format!(
                "has weights for {taken} input channels, but its input has {input_channels}"
            ));
        }
        Ok(Self { input_channels, output_channels, groups, axes })
    }

    /// A pool along two axes.
    pub(crate) fn pool(input: &[usize], kernel: &[i64], sliding: Sliding) -> Result<Self, String> {
        Self::pool_along(2, input, kernel, sliding)
    }

    fn pool_along(
        rank: usize,
        input: &[usize],
        kernel: &[i64],
        mut sliding: Sliding,
    ) -> Result<Self, String> {
        sliding.stride.get_or_insert_with(|| kernel.to_vec());
        let axes = axes(rank, input, kernel, sliding)?;
        Ok(Self { input_channels: input[0], output_channels: input[0], groups: input[0], axes })
    }
}

fn axes(
    rank: usize,
    input: &[usize],
    kernel: &[i64],
    sliding: Sliding,
) -> Result<Vec<Axis>, String> {
    if input.len() != rank + 1 {
        return Err(format!(
            "needs an input with channels and {rank} more axes, but it is shaped {input:?}"
        ));
    }
    let each = |name: &str, values: Option<Vec<i64>>, least: usize| -> Result<Vec<usize>, String> {
        let values = values.unwrap_or_else(|| vec![least as i64; rank]);
        let range = least as i64..=limits::SIGNAL_ELEMENTS as i64;
        if values.len() != rank || !values.iter().all(|value| range.contains(value)) {
            let most = range.end();
            return Err(format!(
                "needs a {name} from {least} to {most} on each of {rank} axes, but has {values:?}"
            ));
        }
        Ok(values.into_iter().map(|value| value as usize).collect())
    };
    let settings = izip!(
        &input[1..],
        each("kernel", Some(kernel.to_vec()), 1)?,
        each("stride", sliding.stride, 1)?,
        each("dilation", sliding.dilation, 1)?,
        each("padding", sliding.padding.clone(), 0)?,
        each("padding", sliding.padding_end.or(sliding.padding), 0)?,
    );
    let axis = |(&input, kernel, stride, dilation, before, after)| {
        let axis = Axis { input, kernel, stride, dilation, padding: [before, after] };
        match (axis.reach(), axis.padded()) {
            (reach, padded) if reach > padded => Err(format!(
                "has a kernel that spans {reach} elements of an axis with only {padded}"
            )),
            _ => Ok(axis),
        }
    };
    settings.map(axis).collect()
}
