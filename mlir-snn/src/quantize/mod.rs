//! From float to fixed point: i8 weights and i32 states, on the same ops.
//!
//! Every integer signal has a *unit*, the real value of 1, and a *bound* that it cannot pass.
//! Units are chosen for resolution. Wherever a bound could overflow an i32, the op gets a limit and
//! saturates, so nothing ever wraps. A [`Guard`] fails a run whose outputs that has changed.

#[cfg(test)]
mod bounds;
mod calibrate;
mod compare;
mod details;
mod guard;
mod magnitudes;
mod neurons;
mod nodes;
mod outliers;
mod resolution;
mod sensitivity;
mod signals;
mod synapses;
mod weights;

pub use compare::{Comparison, LayerComparison, compare};
pub use guard::Guard;

use crate::data::Inputs;
use crate::error::Error;
use crate::network::{Network, NodeId};

/// The values that an input will take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InputRange {
    /// Spikes or counts, of at most this magnitude.
    Whole(f64),
    /// Real numbers, of at most this magnitude.
    Real(f64),
}

pub(crate) struct Quantized {
    pub network: Network,
    /// For each node of the float network, the node that has its value.
    pub twins: Vec<NodeId>,
    /// For each float synapse, the error of its weights as a share of their size, by root mean square.
    pub weight_errors: Vec<(NodeId, f64)>,
    pub limits: Vec<Limit>,
}

/// A place where the quantized network may saturate.
pub(crate) struct Limit {
    /// The float node that it belongs to.
    pub owner: NodeId,
    pub node: NodeId,
    /// The magnitude at which it saturates, in real units.
    pub value: f64,
}

impl Default for InputRange {
    /// Whatever fits an i8.
    fn default() -> Self {
        Self::Whole(127.0)
    }
}

impl InputRange {
    fn fits_i8(self) -> bool {
        matches!(self, Self::Whole(most) if most <= i8::MAX.into())
    }

    /// The range that also holds these values.
    pub(crate) fn including(self, values: &[f32]) -> Self {
        let (Self::Whole(before) | Self::Real(before)) = self;
        let largest = values.iter().fold(before, |largest, value| largest.max(value.abs().into()));
        match self {
            Self::Whole(_) if values.iter().all(|value| value.fract() == 0.0) => {
                Self::Whole(largest)
            }
            _ => Self::Real(largest),
        }
    }
}

pub(crate) fn quantize_network(
    network: &Network,
    inputs: &[InputRange],
) -> Result<Quantized, String> {
    if let Some(InputRange::Whole(range) | InputRange::Real(range)) =
        inputs.iter().find(|range| match range {
            InputRange::Whole(range) => !(0.0..=f32::MAX.into()).contains(range),
            InputRange::Real(range) => !(1e-30..=f32::MAX.into()).contains(range),
        })
    {
        return Err(format!("the range of an input must be a positive number, but is {range}"));
    }
    match network.nodes.iter().filter(|node| node.shaped.element.is_float()).count() {
        0 if network.assumes_whole_inputs && !inputs.iter().all(|range| range.fits_i8()) => {
            Err("the network is in fixed point already, for inputs that are whole numbers from \
                 -128 to 127; quantize the float network instead"
                .into())
        }
        0 => Ok(Quantized {
            network: Network {
                assumes_whole_inputs: network.assumes_whole_inputs && inputs.is_empty(),
                ..network.clone()
            },
            twins: network.ids().collect(),
            weight_errors: Vec::new(),
            limits: Vec::new(),
        }),
        floats if floats < network.nodes.len() => {
            Err("the network is partly in fixed point, so it cannot be quantized".into())
        }
        _ => {
            let mut quantized = nodes::quantize(network, &magnitudes::estimate(network, inputs))?;
            quantized.network.assumes_whole_inputs = inputs.is_empty();
            Ok(quantized)
        }
    }
}

/// The ranges that suit the data, unless its outliers leave too few steps for the rest.
pub(crate) fn calibrated(network: &Network, data: &mut Inputs) -> Result<Vec<InputRange>, Error> {
    let ranges = data.calibrate()?;
    if !ranges.iter().all(|range| range.fits_i8()) {
        let fixed = quantize_network(network, &ranges).map_err(Error::Request)?.network;
        calibrate::check_resolution(&guard::roundings(&fixed), data, u64::MAX)?;
    }
    Ok(ranges)
}

/// The least power of two that is not below `value`, which must be positive.
fn power_of_two_above(value: f64) -> f64 {
    value.log2().ceil().exp2()
}

fn largest(constant: &mlir_bridge::Constant) -> f64 {
    constant.numbers().fold(0.0, |largest, number| number.to_f64().abs().max(largest))
}
