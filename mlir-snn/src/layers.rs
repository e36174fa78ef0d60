//! A model's layers, for people to look at and to record from.

use crate::dialect::attributes::NODE;
use crate::dialect::forms::results;
use crate::dialect::{self as snn, NeuronOpInterface, SynapseOpInterface, shaped};
use crate::driver::{Driver, private_context};
use crate::error::Result;
use crate::lower::vector::passes::input_to_list;
use crate::model::Model;
use crate::runtime::{Description, Port};
use crate::step::content::{Content, Contents};
use crate::step::rate::{Rate, Rates};
use crate::step::{Step, Terminal};
use crate::transform::Probe;
use itertools::Itertools;
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, Value};
use mlir_bridge::View;
use mlir_bridge::ods::attribute;

/// One row of the table.
struct Layer<'c, 'a> {
    name: String,
    kinds: Vec<String>,
    value: Value<'c, 'a>,
    notes: Vec<String>,
}

impl Model {
    /// A table of the layers: their shapes, types and states, and how each is run.
    pub fn table(&self) -> Result<String> {
        let context = private_context();
        let driver = Driver::new(&context, &self.ir, &[], None)?;
        let step = driver.step()?;
        let rows = layers(&step).into_iter().map(|Layer { name, kinds, value, notes }| {
            let states = step.states.iter().filter_map(|state| state.label.name.rsplit_once(':'));
            let states = states.filter(|&(owner, _)| owner == name).map(|(_, state)| state);
            let (states, shaped) = (states.unique().join(", "), shaped(value));
            let (shape, element) = (shaped.shape.iter().join("x"), shaped.element.to_string());
            let [kinds, notes] = [kinds, notes].map(|words| words.iter().unique().join(", "));
            [name, kinds, shape, element, states, notes]
        });
        Ok(crate::table::format(["name", "kind", "shape", "type", "states", "runs"], rows))
    }

    /// The port that each of [`Self::probes`] would give, and then that of each other named state.
    pub fn recordable(&self) -> Result<Vec<Port>> {
        let context = private_context();
        let mut probes = self.probes();
        let driver = Driver::new(&context, &self.ir, &[], None)?;
        let states = driver.step()?.states.into_iter().map(|state| state.label.name);
        probes.extend(states.filter(|name| name.contains(':')).map(|name| Probe::from(&*name)));
        let driver = Driver::new(&context, &self.ir, &probes, None)?;
        let [_, outputs] = Description::of(&driver.step()?).ports;
        Ok(outputs)
    }
}

/// The inputs, each node that has a name, each `snn` op that has none, and the outputs.
fn layers<'c: 'a, 'a>(step: &Step<'c, 'a>) -> Vec<Layer<'c, 'a>> {
    let (contents, rates) = (Contents::of(step), Rates::of(step));
    let port = |Terminal { value, label }: &Terminal<'c, 'a>, kind: &str, when: &str| Layer {
        name: label.name.clone(),
        kinds: vec![kind.into()],
        value: *value,
        notes: Vec::from_iter(label.is_once.then(|| when.into())),
    };
    let inputs = step.inputs.iter().map(|input| port(input, "input", "the same at every step"));
    let mut layers = inputs.collect_vec();
    for op in step.ops() {
        let (name, value) = (attribute::<str>(op, NODE), results(op)[0]);
        let is_port = |port: &Terminal| Some(&*port.label.name) == name;
        let is_idle = name.is_none() || step.inputs.iter().chain(&step.outputs).any(is_port);
        if is_idle && snn::Op::cast(op).is_none() {
            continue;
        }
        let (kind, notes) = (kind(op), notes(op, &contents, &rates));
        // A node's name is on its last op, as in the linear, rescale and scale of fixed point.
        let is_layer =
            SynapseOpInterface::cast(op).is_some() || NeuronOpInterface::cast(op).is_some();
        let continues = |last: &&mut Layer<'c, 'a>| {
            let finishes = last.name.is_empty() && op.operands().any(|input| input == last.value);
            Some(&*last.name) == name || (finishes && !is_layer)
        };
        match layers.last_mut().filter(continues) {
            Some(layer) => {
                layer.name = name.unwrap_or_default().into();
                layer.kinds.push(kind);
                layer.notes.extend(notes);
                layer.value = value;
            }
            None => {
                let name = name.unwrap_or_default().into();
                layers.push(Layer { name, kinds: vec![kind], value, notes });
            }
        }
    }
    layers.extend(step.outputs.iter().map(|output| port(output, "output", "after the last step")));
    layers
}

fn kind(op: OperationRef) -> String {
    let name = op.name();
    match name.as_string_ref().as_str().unwrap_or_default().split_once('.') {
        Some(("snn", kind)) => kind.into(),
        Some(("tensor", _)) => "view".into(),
        _ => "arithmetic".into(),
    }
}

fn notes<'c: 'a, 'a>(op: OperationRef<'c, 'a>, contents: &Contents, rates: &Rates) -> Vec<String> {
    let mut notes = Vec::new();
    match rates.get(results(op)[0]) {
        Rate::First => notes.push("once for each sample".into()),
        Rate::Last => notes.push("after the last step".into()),
        Rate::Each => {}
    }
    // Currents are listed too, but few of them are 0, so that saves next to nothing.
    match input_to_list(op, contents).map(|input| contents.get(input)) {
        Some(Content::Spikes | Content::Counts) => notes.push("event-driven".into()),
        Some(Content::Reals) => notes.push("dense".into()),
        None => {}
    }
    if let Some(synapse) = SynapseOpInterface::cast(op) {
        let weights = shaped(synapse.weights());
        notes.push(format!("{} {} weights", weights.count(), weights.element));
    }
    notes
}
