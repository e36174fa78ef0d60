//! Writes a graph as a step function.

use super::{Network, Node, NodeId, Op, StateKind, Synapse};
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::attributes::{ASSUMED_INPUTS, DT, LATE, NODE, RULE, SCALE};
use crate::dialect::constants::{define_global, load_global};
use crate::dialect::forms::{alloca, elementwise};
use crate::dialect::{self as snn, Axis, Window};
use crate::step::{Label, Role, STEP_FUNCTION, StoredStep};
use melior::Context;
use melior::ir::attribute::ArrayAttribute;
use melior::ir::operation::OperationLike;
use melior::ir::{Attribute, Location, Module, OperationRef, Value};
use mlir_bridge::dialect::{func, memref};
use mlir_bridge::ods::{self, Codec};
use mlir_bridge::{Builder, Constant, Editor, Element, OpError, Shaped, View, find_all};
use std::collections::{HashMap, HashSet};

struct Writer<'n, 'c, 'a> {
    network: &'n Network,
    globals: Builder<'c, 'a>,
    b: Builder<'c, 'a>,
    /// The arguments that belong to each node: an input's buffer, or its states.
    arguments: HashMap<NodeId, Vec<Value<'c, 'a>>>,
    buffers: Vec<Value<'c, 'a>>,
    /// The globals so far, by the address and type of their data.
    defined: HashMap<(*const u8, Element, Vec<usize>), String>,
}

impl Network {
    pub fn to_module<'c>(&self, context: &'c Context) -> Module<'c> {
        let location = Location::unknown(context);
        let module = Module::new(location);
        self.write(Builder::at_end(module.body(), location));
        module
    }

    /// Puts this network where the module's is.
    pub fn replace_in<'c: 'a, 'a>(&self, editor: &Editor<'c, 'a>) -> Result<(), OpError<'c>> {
        self.write(Self::erase_from(editor)?);
        Ok(())
    }

    /// Erases the step function and the globals that only it uses. Returns the place for new code.
    pub fn erase_from<'c: 'a, 'a>(editor: &Editor<'c, 'a>) -> Result<Builder<'c, 'a>, OpError<'c>> {
        let function = StoredStep::find(editor.module())?.function.operation();
        let used_in = |root| {
            find_all::<memref::GetGlobalOp>(root)
                .iter()
                .map(|get| get.name())
                .collect::<HashSet<_>>()
        };
        let own = used_in(function);
        editor.erase(function);
        let others = used_in(editor.module());
        for global in find_all::<memref::GlobalOp>(editor.module()) {
            if own.contains(global.sym_name()) && !others.contains(global.sym_name()) {
                editor.erase(global.operation());
            }
        }
        Ok(Builder::at_end(editor.body(), function.location()))
    }

    fn write<'c: 'a, 'a>(&self, module: Builder<'c, 'a>) {
        let context = module.context();
        let (owners, mut arguments): (Vec<_>, Vec<_>) = self.arguments().into_iter().unzip();
        let units = self.units();
        for output in &self.outputs {
            let shaped = &self[output.source].shaped;
            let unit = (!shaped.element.is_float()).then_some(units[output.source.0]);
            arguments.push(Argument { unit, ..Argument::new(Role::Output, &output.name, shaped) });
        }
        let types: Vec<_> =
            arguments.iter().map(|argument| argument.shaped.memref(context)).collect();
        let (function, b) = module.function(STEP_FUNCTION, &types);
        b.annotate::<Attribute>(function, "arg_attrs", Argument::attributes(context, &arguments));
        b.annotate::<ods::Unit>(function, "llvm.emit_c_interface", true);
        self.dt.inspect(|&dt| b.annotate::<f64>(function, DT, dt));
        self.rule.as_ref().inspect(|rule| b.annotate::<str>(function, RULE, rule));
        if self.assumes_whole_inputs {
            b.annotate::<ods::Unit>(function, ASSUMED_INPUTS, true);
        }

        let values = b.arguments();
        let (owned, outputs) = values.split_at(owners.len());
        let mut writer = Writer {
            network: self,
            globals: Builder::before(function),
            b,
            arguments: HashMap::new(),
            buffers: Vec::new(),
            defined: HashMap::new(),
        };
        for (owner, &value) in owners.into_iter().zip(owned) {
            writer.arguments.entry(owner).or_default().push(value);
        }
        let ports: HashMap<_, _> =
            self.outputs.iter().map(|output| output.source).zip(outputs).collect();
        for id in self.ids() {
            let buffer = writer.node(id, ports.get(&id).map(|&&port| port));
            writer.buffers.push(buffer);
        }
        for (output, &port) in self.outputs.iter().zip(outputs) {
            if writer.buffers[output.source.0] != port {
                b.insert(memref::copy(writer.buffers[output.source.0], port));
            }
        }
        writer.carry_states();
        b.insert(func::r#return(&[]));
    }

    /// The inputs, then the states, each with the node that it belongs to.
    fn arguments(&self) -> Vec<(NodeId, Argument)> {
        let mut all = Vec::new();
        for id in self.ids() {
            let Node { op, inputs, shaped, unit, .. } = &self[id];
            let state = |of: NodeId, what: &str, shaped| {
                let owner = self[of].name.as_ref().map(|name| format!("{name}:"));
                Argument::new(Role::State, owner.unwrap_or_default() + what, shaped)
            };
            let mut push = |argument| all.push((id, argument));
            match op {
                Op::Input => {
                    push(Argument {
                        unit: *unit,
                        ..Argument::new(
                            Role::Input,
                            self[id].name.as_deref().unwrap_or("input"),
                            shaped,
                        )
                    });
                }
                Op::Previous { source, initial } => {
                    push(Argument {
                        initial: initial.clone(),
                        unit: *unit,
                        ..state(*source, "previous", shaped)
                    });
                }
                Op::Neuron(neurons) => {
                    for &kind in neurons.states() {
                        let (initial, unit) = (neurons.initial[kind].clone(), neurons.units[kind]);
                        push(Argument {
                            initial,
                            unit,
                            ..state(id, kind.name(), &self[inputs[0]].shaped)
                        });
                    }
                }
                Op::Delay { length, .. } => {
                    let history = Shaped::new(shaped.element, &[*length, shaped.count()]);
                    let cursor = Shaped::new(Element::I32, &[1]);
                    push(state(id, "history", &history));
                    push(state(id, "cursor", &cursor));
                }
                _ => {}
            }
        }
        all.sort_by_key(|(_, argument)| argument.role != Role::Input);
        all
    }
}

impl<'c: 'a, 'a> Writer<'_, 'c, 'a> {
    /// Writes the node's op, and returns the buffer that holds its value.
    fn node(&mut self, id: NodeId, port: Option<Value<'c, 'a>>) -> Value<'c, 'a> {
        let (b, node) = (self.b, &self.network[id]);
        let inputs: Vec<_> = node.inputs.iter().map(|input| self.buffers[input.0]).collect();
        let states = self.arguments.get(&id).cloned().unwrap_or_default();
        let output = match &node.op {
            Op::Input | Op::Previous { .. } => return states[0],
            Op::Constant(constant) => return self.global(id, "values", constant),
            Op::State(kind) => {
                let states = &self.arguments[&node.inputs[0]];
                return if *kind == StateKind::Current {
                    states[0]
                } else {
                    states[states.len() - 1]
                };
            }
            Op::Alias if self.network[node.inputs[0]].shaped != node.shaped => {
                let op =
                    reshape(b, inputs[0], &self.network[node.inputs[0]].shaped.shape, &node.shaped);
                self.describe(op, node);
                return op.result(0).expect("it gives a view").into();
            }
            _ => port.unwrap_or_else(|| alloca(b, &node.shaped)),
        };
        let input = inputs[0];
        let op = match &node.op {
            Op::Sum => {
                elementwise(b, &inputs, &[output], |b, terms| vec![b.sum(&terms[..inputs.len()])])
            }
            Op::Linear(synapse) => self.synapse(id, synapse, None, [input, output]),
            Op::Conv(synapse, window) => self.synapse(id, synapse, Some(window), [input, output]),
            Op::Pool { mean, window } => {
                let kernel = per_axis(window, |axis| axis.kernel);
                let stride = per_axis(window, |axis| axis.stride);
                let padding = per_axis(window, |axis| axis.padding[0]);
                match mean {
                    true => b.insert(
                        snn::avgpool2d(input, output, &kernel).stride(&*stride).padding(&*padding),
                    ),
                    false => b.insert(
                        snn::sumpool2d(input, output, &kernel).stride(&*stride).padding(&*padding),
                    ),
                }
            }
            Op::Rescale(rescale) => b.insert(
                snn::rescale(input, output, rescale.w_scale, rescale.d_scale).limit(rescale.limit),
            ),
            Op::Convert { unit } => b.insert(snn::convert(input, output).unit(*unit)),
            Op::Scale(factors, narrowing) => {
                let op = snn::scale(input, self.global(id, "factors", factors), output);
                b.insert(op.shift(narrowing.shift).limit(narrowing.limit))
            }
            Op::Threshold(levels) => {
                b.insert(snn::threshold(input, self.global(id, "thresholds", levels), output))
            }
            Op::Delay { steps, .. } => b.insert(snn::delay(
                input,
                self.global(id, "steps", steps),
                states[0],
                states[1],
                output,
            )),
            Op::Neuron(neurons) => {
                let has_current = neurons.dynamics.has_current;
                let dynamics = neurons
                    .dynamics
                    .map(|parameter, each| self.global(id, parameter.name(has_current), each));
                dynamics.insert(
                    b,
                    input,
                    has_current.then(|| states[0]),
                    states[states.len() - 1],
                    output,
                )
            }
            _ => b.insert(memref::copy(input, output)),
        };
        self.describe(op, node);
        output
    }

    fn synapse(
        &mut self,
        id: NodeId,
        synapse: &Synapse,
        window: Option<&Window>,
        [input, output]: [Value<'c, 'a>; 2],
    ) -> OperationRef<'c, 'a> {
        let weights = self.global(id, "weights", &synapse.weights);
        let bias = synapse.bias.as_ref().map(|bias| self.global(id, "bias", bias));
        let Some(window) = window else {
            return self
                .b
                .insert(snn::linear(input, weights, output).bias(bias).w_scale(synapse.w_scale));
        };
        let (stride, padding) =
            (per_axis(window, |axis| axis.stride), per_axis(window, |axis| axis.padding[0]));
        let padding_end =
            Some(per_axis(window, |axis| axis.padding[1])).filter(|end| *end != padding);
        let dilation = Some(per_axis(window, |axis| axis.dilation))
            .filter(|all| all.iter().any(|&each| each > 1));
        let groups = (window.groups > 1).then_some(window.groups as i64);
        macro_rules! conv {
            ($op:path, $setting:expr) => {{
                let [stride, padding, padding_end, dilation] =
                    [Some(&stride), Some(&padding), padding_end.as_ref(), dilation.as_ref()]
                        .map(|all| all.map($setting));
                let op =
                    $op(input, weights, output).bias(bias).w_scale(synapse.w_scale).groups(groups);
                self.b.insert(
                    op.stride(stride).padding(padding).padding_end(padding_end).dilation(dilation),
                )
            }};
        }
        match window.axes.len() {
            1 => conv!(snn::conv1d, |all| all[0]),
            _ => conv!(snn::conv2d, Vec::as_slice),
        }
    }

    fn describe(&self, op: OperationRef<'c, 'a>, node: &Node) {
        node.name.as_ref().inspect(|name| self.b.annotate::<str>(op, NODE, name));
        node.unit.inspect(|&unit| self.b.annotate::<f64>(op, SCALE, unit));
        if node.late {
            self.b.annotate::<ods::Unit>(op, LATE, true);
        }
    }

    fn global(&mut self, id: NodeId, what: &str, constant: &Constant) -> Value<'c, 'a> {
        let shaped = constant.shaped();
        let key = (constant.bytes().as_ptr(), shaped.element, shaped.shape.clone());
        let name = self.defined.entry(key).or_insert_with(|| {
            // Node names may hold anything, so the symbol has the node's number instead.
            let name = format!("{what}_{}", id.0);
            define_global(self.globals, &name, constant, None);
            name
        });
        load_global(self.b, name, shaped)
    }

    fn carry_states(&self) {
        let mut copies = Vec::new();
        for id in self.network.ids() {
            let Op::Previous { source, .. } = self.network[id].op else { continue };
            let (mut from, mut root) = (self.buffers[source.0], source);
            while matches!(self.network[root].op, Op::Alias) {
                root = self.network[root].inputs[0];
            }
            // Another of these copies may overwrite a state before it is read.
            if matches!(self.network[root].op, Op::Previous { .. }) {
                let saved = alloca(self.b, &self.network[source].shaped);
                self.b.insert(memref::copy(from, saved));
                from = saved;
            }
            copies.push(memref::copy(from, self.buffers[id.0]));
        }
        for copy in copies {
            self.b.insert(copy);
        }
    }
}

fn per_axis(window: &Window, setting: impl Fn(&Axis) -> usize) -> Vec<i64> {
    window.axes.iter().map(|axis| setting(axis) as i64).collect()
}

/// A view with axes merged, or else with axes split.
fn reshape<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    buffer: Value<'c, 'a>,
    from: &[usize],
    to: &Shaped,
) -> OperationRef<'c, 'a> {
    let (context, r#type) = (b.context(), to.memref(b.context()));
    if to.shape.len() < from.len() {
        return b.insert(memref::collapse_shape(
            r#type,
            buffer,
            &reassociation(context, from, &to.shape),
        ));
    }
    let sizes: Vec<_> = to.shape.iter().map(|&size| size as i64).collect();
    b.insert(memref::expand_shape(
        r#type,
        buffer,
        &[],
        &reassociation(context, &to.shape, from),
        &sizes,
    ))
}

/// The runs of `from`'s axes that merge into each of `to`'s.
fn reassociation<'c>(
    context: &'c Context,
    from: &[usize],
    to: &[usize],
) -> Vec<ArrayAttribute<'c>> {
    let mut axes = from.iter().enumerate();
    let group = |(position, &size): (usize, &usize)| {
        let (mut members, mut product) = (Vec::new(), 1);
        while members.is_empty() || product < size || position + 1 == to.len() {
            let Some((axis, length)) = axes.next() else { break };
            members.push(i64::encode(context, axis as i64));
            product *= length;
        }
        ArrayAttribute::new(context, &members)
    };
    to.iter().enumerate().map(group).collect()
}

struct Argument {
    role: Role,
    name: String,
    shaped: Shaped,
    unit: Option<f64>,
    initial: Option<Constant>,
}

impl Argument {
    fn new(role: Role, name: impl Into<String>, shaped: &Shaped) -> Self {
        Self { role, name: name.into(), shaped: shaped.clone(), unit: None, initial: None }
    }

    fn attributes<'c>(context: &'c Context, arguments: &[Self]) -> Attribute<'c> {
        let dictionary = |Self { role, name, unit, initial, .. }: &Self| {
            Label { unit: *unit, initial: initial.clone(), ..Label::named(name) }
                .attributes(context, *role)
                .into()
        };
        ArrayAttribute::new(context, &arguments.iter().map(dictionary).collect::<Vec<_>>()).into()
    }
}
