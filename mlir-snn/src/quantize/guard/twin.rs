//! A fixed-point network again in `f64`: the same integers, but with no limit and no rounding.

use crate::dialect::{Coefficient, Dynamics, Parameter, fraction};
use crate::network::{Narrowing, Network, Neurons, Node, NodeId, Op, Synapse};
use enum_map::EnumMap;
use mlir_bridge::{Constant, Element, Shaped};

/// Adds a twin of each node, on the same inputs, and returns the twins.
pub fn add(network: &mut Network) -> Vec<NodeId> {
    let mut twins: Vec<NodeId> = Vec::new();
    for id in network.ids() {
        let Node { op, inputs, shaped, .. } = network[id].clone();
        let is_from_float = inputs.first().is_some_and(|&x| network[x].shaped.element.is_float());
        let mut inputs: Vec<_> = inputs.iter().map(|input| twins[input.0]).collect();
        let wide = Shaped::new(Element::F64, &shaped.shape);
        let mut add = |op, inputs: &[NodeId], shaped| network.add(Node::new(op, inputs, shaped));
        let times = |factor: f64| {
            let factors = Constant::from_numbers(wide.clone(), std::iter::repeat(factor));
            Op::Scale(factors, Narrowing::default())
        };
        let op = match op {
            Op::Input => {
                inputs.push(id);
                Op::Convert { unit: None }
            }
            Op::Convert { unit } => match (is_from_float, shaped.element.is_float()) {
                // The quantizer makes none that narrows, so this one is meant to round and saturate.
                (_, false) => {
                    let unit = unit.filter(|_| is_from_float);
                    inputs = vec![add(Op::Convert { unit }, &inputs, shaped.clone())];
                    Op::Convert { unit: None }
                }
                (false, true) => times(unit.unwrap_or(1.0)),
                (true, true) => Op::Alias,
            },
            Op::Rescale(rescale) => times(fraction(Some(rescale.w_scale - rescale.d_scale))),
            Op::Scale(factors, narrowing) => {
                let shift = fraction(narrowing.shift);
                Op::Scale(widened(&factors, |factor| factor * shift), Narrowing::default())
            }
            Op::Constant(values) => Op::Constant(same(&values)),
            Op::Threshold(levels) => Op::Threshold(same(&levels)),
            Op::Previous { source, initial } => {
                Op::Previous { source, initial: initial.as_ref().map(same) }
            }
            Op::Linear(weights) => Op::Linear(synapse(&weights)),
            Op::Conv(weights, window) => Op::Conv(synapse(&weights), window),
            Op::Neuron(layer) => Op::Neuron(Box::new(neurons(&layer))),
            Op::Alias | Op::Sum | Op::Pool { .. } | Op::Delay { .. } | Op::State(_) => op,
        };
        twins.push(add(op, &inputs, wide));
    }
    for &twin in &twins {
        if let Op::Previous { source, .. } = &mut network[twin].op {
            *source = twins[source.0];
        }
    }
    twins
}

fn widened(constant: &Constant, change: impl Fn(f64) -> f64) -> Constant {
    let shaped = Shaped::new(Element::F64, &constant.shaped().shape);
    Constant::from_numbers(shaped, constant.numbers().map(|number| change(number.to_f64())))
}

fn same(constant: &Constant) -> Constant {
    widened(constant, |value| value)
}

fn synapse(fixed: &Synapse) -> Synapse {
    Synapse { weights: same(&fixed.weights), bias: fixed.bias.as_ref().map(same), w_scale: None }
}

fn neurons(fixed: &Neurons) -> Neurons {
    use Parameter::{CurDecay, CurGain, Decay, Gain, VMin};
    let dynamics = &fixed.dynamics;
    let lowest = dynamics.limit.map_or(f64::MIN, |limit| -limit as f64);
    let parameters = EnumMap::from_fn(|parameter| {
        let change = |value: f64| match parameter {
            CurDecay | CurGain | Decay | Gain => value * fraction(dynamics.d_scale),
            // A floor beyond the limit was moved to the limit, so where it really is is unknown.
            VMin if value <= lowest => f64::MIN,
            _ => value,
        };
        Some(match dynamics.parameters[parameter].as_ref()? {
            Coefficient::Uniform(number) => Coefficient::Uniform(change(number.to_f64()).into()),
            Coefficient::PerNeuron(each) => Coefficient::PerNeuron(widened(each, change)),
        })
    });
    Neurons {
        initial: EnumMap::from_fn(|kind| fixed.initial[kind].as_ref().map(same)),
        ..Neurons::at_rest(Dynamics { d_scale: None, limit: None, parameters, ..*dynamics })
    }
}
