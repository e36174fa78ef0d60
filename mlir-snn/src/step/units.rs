//! What the integers of a fixed-point network are worth.

use super::Step;
use crate::dialect::attributes::SCALE;
use crate::dialect::forms::results;
use crate::dialect::operands::{Written, sources};
use crate::dialect::types::is_mask;
use crate::dialect::{
    ConvertOp, NeuronOpInterface, RescaleOp, SynapseOpInterface, ThresholdOp, fraction,
};
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::ods::attribute;
use mlir_bridge::{Element, ValueId, View};
use std::collections::HashMap;

/// The *unit* of each integer signal: the real value of 1. A float's is 1.
#[derive(Default)]
pub struct Units(HashMap<ValueId, f64>);

impl Units {
    pub fn of(step: &Step) -> Self {
        let mut units = Self::default();
        let inputs = step.inputs.iter().map(|input| (input.value, input.label.unit));
        let states = step.states.iter().map(|state| (state.before, state.label.unit));
        for (value, unit) in inputs.chain(states) {
            unit.inspect(|&unit| units.set(value, unit));
        }
        step.ops().into_iter().for_each(|op| units.add(op));
        for output in &step.outputs {
            output.label.unit.inspect(|&unit| units.set(output.value, unit));
        }
        units
    }

    pub fn get(&self, value: Value) -> f64 {
        self.0.get(&value.into()).copied().unwrap_or(1.0)
    }

    pub fn set(&mut self, value: Value, unit: f64) {
        if Element::of(value.r#type()).is_some_and(|element| !element.is_float()) {
            self.0.insert(value.into(), unit);
        }
    }

    /// Notes the units of the op's results: what `snn.scale` says, or else what is implied.
    pub fn add(&mut self, op: OperationRef) {
        let values = results(op);
        if let Some((neurons, written)) = NeuronOpInterface::cast(op).zip(Written::of(op)) {
            for (before, &after) in op.operands().skip(written.states.start).zip(&values[1..]) {
                let stated = self.0.get(&before.into()).copied();
                self.set(after, stated.unwrap_or(fraction(neurons.d_scale())));
            }
        }
        self.set(values[0], attribute::<f64>(op, SCALE).unwrap_or_else(|| self.implied(op)));
    }

    /// The unit of the op's first result that follows from the op and from its operands' units.
    pub fn implied(&self, op: OperationRef) -> f64 {
        // The first operand of a select is its mask.
        let input = sources(op).into_iter().find(|&source| !is_mask(source));
        let input = input.map_or(1.0, |input| self.get(input));
        if let Some(synapse) = SynapseOpInterface::cast(op) {
            input * fraction(synapse.w_scale())
        } else if let Some(neurons) = NeuronOpInterface::cast(op) {
            let stated = self.0.get(&neurons.voltage().into()).copied();
            if neurons.fires() { 1.0 } else { stated.unwrap_or(fraction(neurons.d_scale())) }
        } else if let Some(rescale) = RescaleOp::cast(op) {
            fraction(Some(rescale.d_scale()))
        } else if let Some(convert) = ConvertOp::cast(op) {
            convert.unit().unwrap_or(input)
        } else if ThresholdOp::cast(op).is_some() {
            1.0
        } else {
            input
        }
    }
}
