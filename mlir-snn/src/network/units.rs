//! What the integers of a fixed-point network are worth.

use super::{Network, Neurons, Node, NodeId, Op, StateKind};
use crate::dialect::fraction;
use mlir_bridge::{Element, Shaped};

impl Network {
    /// The real value of 1 in each node's elements.
    pub fn units(&self) -> Vec<f64> {
        let mut units = Vec::new();
        for node in &self.nodes {
            units.push(node.unit.unwrap_or(self.implied_unit(node, &units)));
        }
        units
    }

    /// The unit that follows from the node's op and from the units of the nodes before it.
    pub fn implied_unit(&self, node: &Node, units: &[f64]) -> f64 {
        let input = node.inputs.first().map_or(1.0, |input| units[input.0]);
        match (&node.op, node.inputs.first().map(|&input| &self[input].op)) {
            _ if node.shaped.element.is_float() => 1.0,
            (Op::Linear(synapse) | Op::Conv(synapse, _), _) => input * fraction(synapse.w_scale),
            (Op::Rescale(rescale), _) => fraction(Some(rescale.d_scale)),
            (Op::Convert { unit }, _) => unit.unwrap_or(input),
            (Op::Neuron(neurons), _) if neurons.dynamics.firing.is_none() => {
                neurons.unit(StateKind::Voltage)
            }
            (Op::Neuron(_) | Op::Threshold(_), _) => 1.0,
            (Op::State(kind), Some(Op::Neuron(neurons))) => neurons.unit(*kind),
            _ => input,
        }
    }

    /// The same network with f32 inputs and outputs, in real units.
    pub fn with_real_ports(&self) -> Self {
        let convert = |network: &mut Self, source: NodeId, element, unit| {
            let shaped = Shaped::new(element, &network[source].shaped.shape);
            network.add(Node::new(Op::Convert { unit: Some(unit) }, &[source], shaped))
        };
        let units = self.units();
        let mut network = self.rebuild(|new, id, mut node| {
            let element = node.shaped.element;
            if !matches!(node.op, Op::Input) || element == Element::F32 {
                return Some(new.add(node));
            }
            (node.shaped.element, node.unit) = (Element::F32, None);
            let port = new.add(node);
            Some(convert(new, port, element, units[id.0]))
        });
        for (index, original) in self.outputs.iter().enumerate() {
            let source = network.outputs[index].source;
            if network[source].shaped.element != Element::F32 {
                network.outputs[index].source =
                    convert(&mut network, source, Element::F32, units[original.source.0]);
            }
        }
        network
    }
}

impl Neurons {
    fn unit(&self, kind: StateKind) -> f64 {
        self.units[kind].unwrap_or(fraction(self.dynamics.d_scale))
    }
}
