//! Writes a plan as a step function on tensors. Each op's location names its node.
//!
//! An edge that closes a cycle carries its source's value of the step before. Where that source has
//! no state, such as a recurrent Affine, it is computed late, from the previous step's spikes. So
//! every state starts at 0, and the bias still arrives in the first step.

use super::definition::Synapse;
use super::neurons::Behaviour;
use super::plan::{Operation, Part, Plan};
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::attributes::{DT, LATE, NODE, RULE, SYMBOL};
use crate::dialect::forms::{empty, reshape, results};
use crate::dialect::{self as snn, Axis, NeuronOpInterface, Window, tensor_constant};
use crate::step::check::check_size;
use crate::step::{Label, State, Step, Terminal};
use itertools::Itertools;
use melior::Context;
use melior::ir::{Location, Module, OperationRef, Value};
use mlir_bridge::ods::{Unit, attribute};
use mlir_bridge::{Builder, Constant, Editor, Element, Shaped, View, defining_op, edit};
use std::collections::HashMap;

/// Fails only if the network is past the limits on size.
pub fn build<'c>(plan: &Plan, context: &'c Context) -> Result<Module<'c>, String> {
    let mut module = Module::new(Location::unknown(context));
    let outcome = edit(&mut module, |editor| Ok(write(plan, editor)));
    outcome.map_err(|error| error.to_string())?.map(|()| module)
}

fn write<'c: 'a, 'a>(plan: &Plan, editor: &Editor<'c, 'a>) -> Result<(), String> {
    let step = Step::new(editor, Location::unknown(editor.context()));
    let (b, function) = (step.builder(), step.function.operation());
    b.annotate::<Unit>(function, "llvm.emit_c_interface", true);
    b.annotate::<str>(function, RULE, &plan.rule);
    plan.dt.inspect(|&dt| b.annotate::<f64>(function, DT, dt));

    let mut writer = Writer { parts: &plan.parts, step, constants: HashMap::new() };
    let layers = writer.layers();
    let mut step = writer.step;
    // Layers that lead nowhere stay, so that they can be recorded.
    step.prune(editor, &layers);
    check_size(&step).map_err(|(_, why)| why)?;
    step.commit(editor);
    Ok(())
}

struct Writer<'p, 'c, 'a> {
    parts: &'p [Part],
    step: Step<'c, 'a>,
    /// By the name of their global. A layer that is computed both late and now has one set.
    constants: HashMap<String, Value<'c, 'a>>,
}

/// Which step's value of a layer is computed.
#[derive(Clone, Copy, PartialEq)]
enum Time {
    Now,
    Late,
}

/// A value for each layer, where it has been computed.
type Values<'c, 'a> = Vec<Option<Value<'c, 'a>>>;

fn values_of<'c, 'a>(values: &Values<'c, 'a>, layers: &[usize]) -> Vec<Value<'c, 'a>> {
    layers.iter().filter_map(|&layer| values[layer]).collect()
}

/// Whether its output before the first step is 0, so that a state can hold its last one.
fn is_silent_at_rest(part: &Part) -> bool {
    matches!(part.operation, Operation::Input | Operation::Delay { .. } | Operation::Neurons(_))
}

/// For each layer, whether its value of the step before is needed.
fn wanted_late(parts: &[Part]) -> Vec<bool> {
    let mut wanted = vec![false; parts.len()];
    parts.iter().flat_map(|part| &part.late).for_each(|&source| wanted[source] = true);
    for (index, part) in parts.iter().enumerate().rev() {
        if wanted[index] && !is_silent_at_rest(part) {
            part.now.iter().for_each(|&source| wanted[source] = true);
        }
    }
    wanted
}

impl<'c: 'a, 'a> Writer<'_, 'c, 'a> {
    /// Writes the ports, the states and all layers. Returns one value of each layer.
    fn layers(&mut self) -> Vec<Value<'c, 'a>> {
        let parts = self.parts;
        let by_name = (0..parts.len()).sorted_by_key(|&index| &parts[index].name).collect_vec();
        let is_input = |index: &usize| matches!(parts[*index].operation, Operation::Input);
        let mut now = vec![None; parts.len()];
        for index in by_name.iter().copied().filter(is_input) {
            let value =
                self.step.add_argument(&parts[index].output, self.builder(index).location());
            self.step.inputs.push(Terminal { value, label: Label::named(&parts[index].name) });
            now[index] = Some(value);
        }

        // For each of the first states, the layer whose output, or else whose late input, it keeps.
        let mut owners = Vec::new();
        let mut before = vec![None; parts.len()];
        for index in wanted_late(parts).into_iter().positions(|is_wanted| is_wanted) {
            let part = &parts[index];
            if is_silent_at_rest(part) {
                owners.push(index);
                before[index] = Some(self.state(index, &part.output, "previous"));
                continue;
            }
            let mut terms = values_of(&before, &part.now);
            if !part.late.is_empty() {
                owners.push(index);
                terms.push(self.state(index, &part.input, "previous"));
            }
            before[index] = Some(self.layer(index, &terms, Time::Late));
        }

        for index in (0..parts.len()).filter(|index| !is_input(index)) {
            let terms =
                [values_of(&now, &parts[index].now), values_of(&before, &parts[index].late)];
            now[index] = Some(self.layer(index, &terms.concat(), Time::Now));
        }
        let now = now.into_iter().flatten().collect_vec();
        for (state, index) in owners.into_iter().enumerate() {
            let after = if is_silent_at_rest(&parts[index]) {
                self.fed_back(index, now[index])
            } else {
                self.sum(index, &values_of(&before, &parts[index].late), Time::Now)
            };
            let owner = self.node_of(after).map(|node| format!("{node}:")).unwrap_or_default();
            self.step.states[state].after = after;
            self.step.states[state].label.name = owner + "previous";
        }
        for index in by_name {
            if matches!(parts[index].operation, Operation::Output) {
                self.step.add_output(now[index], Label::named(&parts[index].name));
            }
        }
        before.into_iter().zip(now).map(|(before, now)| before.unwrap_or(now)).collect()
    }

    /// A builder whose ops have this layer's name as their location.
    fn builder(&self, index: usize) -> Builder<'c, 'a> {
        let b = self.step.builder();
        b.at(Location::name(b.context(), &self.parts[index].name, Location::unknown(b.context())))
    }

    /// The name of the node that gives the value, if one does.
    fn node_of(&self, value: Value<'c, 'a>) -> Option<String> {
        let input = self.step.inputs.iter().find(|input| input.value == value);
        let of_op = || attribute::<str>(defining_op(value)?, NODE).map(Into::into);
        input.map(|input| input.label.name.clone()).or_else(of_op)
    }

    fn state(&mut self, index: usize, shaped: &Shaped, what: &str) -> Value<'c, 'a> {
        let before = self.step.add_argument(shaped, self.builder(index).location());
        let label = Label::named(format!("{}:{what}", self.parts[index].name));
        self.step.states.push(State { before, after: before, label });
        before
    }

    fn constant(&mut self, index: usize, what: &str, elements: &Constant) -> Value<'c, 'a> {
        // Node names may hold anything, so the symbol has the layer's number instead.
        let b = self.builder(index);
        *self.constants.entry(format!("{what}_{index}")).or_insert_with_key(|symbol| {
            let value = tensor_constant(b, elements);
            defining_op(value).inspect(|&op| b.annotate::<str>(op, SYMBOL, symbol));
            value
        })
    }

    /// A layer's input: the sum of the values on its edges.
    fn sum(&self, index: usize, terms: &[Value<'c, 'a>], time: Time) -> Value<'c, 'a> {
        let (b, shaped) = (self.builder(index), &self.parts[index].input);
        if terms.is_empty() {
            return b.constant(shaped.tensor(b.context()), 0);
        }
        let sum = b.sum(&terms.iter().map(|&term| reshape(b, term, &shaped.shape)).collect_vec());
        if let Some(op) = defining_op(sum).filter(|_| time == Time::Late && sum != terms[0]) {
            b.annotate::<Unit>(op, LATE, true);
        }
        sum
    }

    /// Writes a layer's op, and returns its output.
    fn layer(&mut self, index: usize, terms: &[Value<'c, 'a>], time: Time) -> Value<'c, 'a> {
        let (b, part) = (self.builder(index), &self.parts[index]);
        let x = self.sum(index, terms, time);
        let y = || empty(b, &part.output);
        let op = match &part.operation {
            Operation::Input | Operation::Output => return x,
            // A copy, so that the node has an op to carry its name.
            Operation::Reshape if part.input == part.output => b.insert(snn::convert(x, y())),
            Operation::Reshape => {
                defining_op(reshape(b, x, &part.output.shape)).expect("the shape has changed")
            }
            Operation::Linear(synapse) => {
                let (weights, bias) = self.synapse(index, synapse);
                b.insert(snn::linear(x, weights, y()).bias(bias))
            }
            Operation::Conv(synapse, window) => {
                let (weights, bias) = self.synapse(index, synapse);
                convolution(b, window, [x, weights, y()], bias)
            }
            Operation::Pool { mean, window } => pool(b, *mean, window, x, y()),
            Operation::Scale(factors) => {
                b.insert(snn::scale(x, self.constant(index, "factors", factors), y()))
            }
            Operation::Threshold(levels) => {
                b.insert(snn::threshold(x, self.constant(index, "thresholds", levels), y()))
            }
            Operation::Delay { steps, length } => self.delay(index, x, steps, *length),
            Operation::Neurons(behaviour) => self.neurons(index, x, behaviour),
        };
        b.annotate::<str>(op, NODE, &part.name);
        if time == Time::Late {
            b.annotate::<Unit>(op, LATE, true);
        }
        results(op)[0]
    }

    /// The weights and the bias.
    fn synapse(
        &mut self,
        index: usize,
        synapse: &Synapse,
    ) -> (Value<'c, 'a>, Option<Value<'c, 'a>>) {
        let weights = self.constant(index, "weights", &synapse.weights);
        (weights, synapse.bias.as_ref().map(|bias| self.constant(index, "bias", bias)))
    }

    fn delay(
        &mut self,
        index: usize,
        x: Value<'c, 'a>,
        steps: &Constant,
        length: usize,
    ) -> OperationRef<'c, 'a> {
        let (b, shaped) = (self.builder(index), &self.parts[index].output);
        let history = Shaped::new(shaped.element, &[length, shaped.count()]);
        let history = self.state(index, &history, "history");
        let cursor = self.state(index, &Shaped::new(Element::I32, &[1]), "cursor");
        let steps = self.constant(index, "steps", steps);
        let op = b.insert(snn::delay(x, steps, history, cursor, empty(b, shaped)));
        self.step.carry(history, results(op)[1]);
        self.step.carry(cursor, results(op)[2]);
        op
    }

    fn neurons(
        &mut self,
        index: usize,
        x: Value<'c, 'a>,
        behaviour: &Behaviour,
    ) -> OperationRef<'c, 'a> {
        let (b, shaped) = (self.builder(index), &self.parts[index].output);
        let has_current = behaviour.dynamics.has_current;
        let current = has_current.then(|| self.state(index, shaped, "current"));
        let voltage = self.state(index, shaped, "voltage");
        let state = self.step.states.last_mut().expect("it has just been added");
        state.label.initial = behaviour.initial_voltage.clone();

        let constant = |parameter: snn::Parameter, each: &Constant| {
            self.constant(index, parameter.name(has_current), each)
        };
        let op = behaviour.dynamics.map(constant).insert(b, x, current, voltage, empty(b, shaped));
        for (before, &after) in current.into_iter().chain([voltage]).zip(&results(op)[1..]) {
            self.step.carry(before, after);
        }
        op
    }

    /// What a recurrent edge from this layer takes into the next step.
    fn fed_back(&mut self, index: usize, output: Value<'c, 'a>) -> Value<'c, 'a> {
        let (b, part) = (self.builder(index), &self.parts[index]);
        let Operation::Neurons(behaviour) = &part.operation else { return output };
        let Some(levels) = &behaviour.feedback_threshold else { return output };
        let neurons: NeuronOpInterface = defining_op(output).expect("the layer is neurons");
        let (_, voltage) = neurons.updated_states();
        let levels = self.constant(index, "thresholds", levels);
        b.value(snn::threshold(voltage, levels, empty(b, &part.output)))
    }
}

fn per_axis(window: &Window, setting: impl Fn(&Axis) -> usize) -> Vec<i64> {
    window.axes.iter().map(|axis| setting(axis) as i64).collect()
}

fn convolution<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    window: &Window,
    [x, weights, y]: [Value<'c, 'a>; 3],
    bias: Option<Value<'c, 'a>>,
) -> OperationRef<'c, 'a> {
    let stride = per_axis(window, |axis| axis.stride);
    let padding = per_axis(window, |axis| axis.padding[0]);
    let padding_end = Some(per_axis(window, |axis| axis.padding[1])).filter(|end| *end != padding);
    let dilation =
        Some(per_axis(window, |axis| axis.dilation)).filter(|all| all.iter().any(|&each| each > 1));
    let groups = (window.groups > 1).then_some(window.groups as i64);
    if window.axes.len() == 1 {
        let op = snn::conv1d(x, weights, y)
            .bias(bias)
            .groups(groups)
            .stride(stride[0])
            .padding(padding[0]);
        b.insert(op.padding_end(padding_end.map(|all| all[0])).dilation(dilation.map(|all| all[0])))
    } else {
        let op = snn::conv2d(x, weights, y)
            .bias(bias)
            .groups(groups)
            .stride(&*stride)
            .padding(&*padding);
        b.insert(op.padding_end(padding_end.as_deref()).dilation(dilation.as_deref()))
    }
}

fn pool<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    is_mean: bool,
    window: &Window,
    x: Value<'c, 'a>,
    y: Value<'c, 'a>,
) -> OperationRef<'c, 'a> {
    let kernel = per_axis(window, |axis| axis.kernel);
    let stride = per_axis(window, |axis| axis.stride);
    let padding = per_axis(window, |axis| axis.padding[0]);
    if is_mean {
        b.insert(snn::avgpool2d(x, y, &kernel).stride(&*stride).padding(&*padding))
    } else {
        b.insert(snn::sumpool2d(x, y, &kernel).stride(&*stride).padding(&*padding))
    }
}
