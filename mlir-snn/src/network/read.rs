//! Reads the step function into a graph, by following what each buffer holds.

use super::{Narrowing, Network, Neurons, Node, NodeId, Op, Output, Rescale, StateKind, Synapse};
use crate::dialect::attributes::{ASSUMED_INPUTS, DT, LATE, NODE, RULE, SCALE};
use crate::dialect::constants::global_constant;
use crate::dialect::forms::{loops, reshaped as reshaped_buffer};
use crate::dialect::types::{buffer_type, shaped};
use crate::dialect::{
    AvgPool2dOp, ConvertOp, DelayOp, Dynamics, NeuronOpInterface, RescaleOp, ScaleOp,
    SynapseOpInterface, ThresholdOp, Window,
};
use crate::limits;
use crate::step::{Label, Role, StoredStep};
use melior::ir::operation::OperationLike;
use melior::ir::{AffineMap, RegionLike};
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::Builder;
use mlir_bridge::dialect::arith;
use mlir_bridge::dialect::{func, linalg, memref};
use mlir_bridge::ods::{self, attribute};
use mlir_bridge::{Constant, OpError, ValueId, View, find_all, operations};
use std::collections::HashMap;

/// What a buffer holds at one point of the step.
#[derive(Clone)]
enum Content<'c> {
    Unwritten,
    /// An input, which stays as it is.
    Input(NodeId),
    Constant(Constant),
    Written(NodeId),
    /// A state that no op has touched yet.
    Carried(Label<'c>),
    /// A state that belongs to an op. A neuron's may be read.
    Owned(Option<(NodeId, StateKind)>),
    /// Another buffer in another shape, and the node that stood for it when the view was taken.
    View {
        of: ValueId,
        when: NodeId,
        alias: NodeId,
    },
}

struct Reader<'c, 'a> {
    network: Network,
    buffers: HashMap<ValueId, Content<'c>>,
    globals: HashMap<&'c str, memref::GlobalOp<'c, 'a>>,
    /// The states that were read, each with its `Previous` node.
    carried: Vec<(Value<'c, 'a>, NodeId)>,
}

impl Network {
    /// Reads the module's step function, which must have been verified.
    pub fn read<'c>(module: OperationRef<'c, '_>) -> Result<Self, OpError<'c>> {
        let function = StoredStep::find(module)?;
        let rule = attribute::<str>(function.function.operation(), RULE).map(Into::into);
        let globals = find_all::<memref::GlobalOp>(module).into_iter();
        let mut reader = Reader {
            network: Self {
                dt: attribute::<f64>(function.function.operation(), DT),
                rule,
                assumes_whole_inputs: function.function.operation().has_attribute(ASSUMED_INPUTS),
                ..Self::default()
            },
            buffers: HashMap::new(),
            globals: globals.map(|global| (global.sym_name(), global)).collect(),
            carried: Vec::new(),
        };
        for (role, (value, argument)) in [Role::Input, Role::State, Role::Output]
            .into_iter()
            .flat_map(|role| function.having(role).map(move |x| (role, x)))
        {
            let content = match role {
                Role::Input => {
                    let node = Node::new(Op::Input, &[], shaped(value)).named(&argument.name);
                    Content::Input(reader.network.add(Node { unit: argument.unit, ..node }))
                }
                Role::State => Content::Carried(argument.clone()),
                Role::Output => Content::Unwritten,
            };
            reader.buffers.insert(value.into(), content);
        }
        for op in operations(function.body) {
            reader.op(op).map_err(|why| OpError::new(op, why))?;
        }
        reader.finish(&function).map_err(|why| OpError::new(function.function.operation(), why))
    }
}

impl<'c: 'a, 'a> Reader<'c, 'a> {
    fn finish(mut self, function: &StoredStep<'c, 'a>) -> Result<Network, String> {
        for (state, previous) in std::mem::take(&mut self.carried) {
            let last = self.value(state)?;
            if let Op::Previous { source, .. } = &mut self.network[previous].op {
                *source = last;
            }
        }
        for (value, Label { name, unit, .. }) in function.having(Role::Output) {
            let source =
                self.value(value).map_err(|_| format!("never writes its output '{name}'"))?;
            if unit.is_some_and(|unit| unit != self.network.units()[source.0]) {
                self.network[source].unit = *unit;
            }
            self.network.outputs.push(Output { name: name.clone(), source });
        }
        if self.network.outputs.is_empty() || self.network.inputs().next().is_none() {
            return Err("needs at least one input and one output".into());
        }
        if self.network.nodes.iter().any(|node| node.shaped.count() == 0) {
            return Err("has a buffer with no elements".into());
        }
        self.network.check_size().map_err(|why| format!("is too large: {why}"))?;
        Ok(self.network)
    }

    fn op(&mut self, op: OperationRef<'c, 'a>) -> Result<(), String> {
        let result = op.results().next().map(Value::from);
        if func::ReturnOp::cast(op).is_some() || memref::DeallocOp::cast(op).is_some() {
            return Ok(());
        }
        let Some(result) = result else { return self.computation(op) };
        let shaped = buffer_type(result.r#type()).ok_or(UNKNOWN)?;
        let content = if memref::AllocaOp::cast(op).is_some() || memref::AllocOp::cast(op).is_some()
        {
            Content::Unwritten
        } else if let Some(get) = memref::GetGlobalOp::cast(op) {
            if shaped.count() > limits::PARAMETERS {
                return Err(format!("reads more than {} elements, the limit", limits::PARAMETERS));
            }
            let constant = self.globals.get(get.name()).copied().and_then(global_constant);
            Content::Constant(
                constant.ok_or("reads a global that is not a constant with all its data")?,
            )
        } else if let Some(source) = reshaped_buffer(op) {
            let when = self.value(source)?;
            let alias = self.add(op, Node::new(Op::Alias, &[when], shaped));
            Content::View { of: source.into(), when, alias }
        } else {
            return Err(UNKNOWN.into());
        };
        self.buffers.insert(result.into(), content);
        Ok(())
    }

    fn computation(&mut self, op: OperationRef<'c, 'a>) -> Result<(), String> {
        let (kind, inputs, output) = if let Some(synapse) = SynapseOpInterface::cast(op) {
            let bias = synapse.bias().map(|bias| self.constant(bias)).transpose()?;
            let parts = Synapse {
                weights: self.constant(synapse.weights())?,
                bias,
                w_scale: synapse.w_scale(),
            };
            let kind = match Window::of(op) {
                Some(window) => Op::Conv(parts, window),
                None => Op::Linear(parts),
            };
            (kind, vec![synapse.input()], synapse.output())
        } else if let Some(neuron) = NeuronOpInterface::cast(op) {
            return self.neuron(neuron);
        } else if let Some(window) = Window::of(op).filter(|_| {
            crate::dialect::PoolOpInterface::cast(op).is_some_and(|pool| !pool.is_max())
        }) {
            let operands: Vec<_> = op.operands().collect();
            (
                Op::Pool { mean: AvgPool2dOp::cast(op).is_some(), window },
                vec![operands[0]],
                operands[1],
            )
        } else if let Some(op) = RescaleOp::cast(op) {
            (Op::Rescale(op.into()), vec![op.input()], op.output())
        } else if let Some(op) = ConvertOp::cast(op) {
            (Op::Convert { unit: op.unit() }, vec![op.input()], op.output())
        } else if let Some(op) = ScaleOp::cast(op) {
            (Op::Scale(self.constant(op.factors())?, op.into()), vec![op.input()], op.output())
        } else if let Some(op) = ThresholdOp::cast(op) {
            (Op::Threshold(self.constant(op.thresholds())?), vec![op.input()], op.output())
        } else if let Some(op) = DelayOp::cast(op) {
            if self
                .own(op.history(), None)?
                .initial
                .or(self.own(op.cursor(), None)?.initial)
                .is_some()
            {
                return Err("needs states that start at 0".into());
            }
            let (steps, length) = (self.constant(op.steps())?, shaped(op.history()).shape[0]);
            (Op::Delay { steps, length }, vec![op.input()], op.output())
        } else if let Some(op) = memref::CopyOp::cast(op) {
            (Op::Alias, vec![op.source()], op.target())
        } else if let Some(op) = linalg::GenericOp::cast(op) {
            (Op::Sum, sum_terms(op).ok_or("is not a plain sum of its inputs")?, op.outputs()[0])
        } else {
            return Err(UNKNOWN.into());
        };
        let inputs: Vec<_> =
            inputs.into_iter().map(|input| self.value(input)).collect::<Result<_, _>>()?;
        // A bare copy only moves a value, into a state or an output.
        let id = match kind {
            Op::Alias if !op.has_attribute(NODE) => inputs[0],
            _ => self.add(op, Node::new(kind, &inputs, shaped(output))),
        };
        self.store(output, id)
    }

    fn neuron(&mut self, op: NeuronOpInterface<'c, 'a>) -> Result<(), String> {
        let input = self.value(op.input())?;
        let dynamics = Dynamics::of(op)?.try_map(|_, &each| self.constant(each))?;
        let mut neurons = Neurons::at_rest(dynamics);
        let id = NodeId(self.network.nodes.len());
        for (kind, state) in
            [(StateKind::Current, op.current()), (StateKind::Voltage, Some(op.voltage()))]
        {
            if let Some(state) = state {
                Label { initial: neurons.initial[kind], unit: neurons.units[kind], .. } =
                    self.own(state, Some((id, kind)))?;
            }
        }
        self.add(
            op.operation(),
            Node::new(Op::Neuron(Box::new(neurons)), &[input], shaped(op.output())),
        );
        self.store(op.output(), id)
    }

    fn add(&mut self, op: OperationRef<'c, 'a>, node: Node) -> NodeId {
        self.network.add(Node {
            name: attribute::<str>(op, NODE).map(Into::into),
            unit: attribute::<f64>(op, SCALE),
            late: attribute::<ods::Unit>(op, LATE).is_some(),
            ..node
        })
    }

    fn content(&self, buffer: impl Into<ValueId>) -> Content<'c> {
        self.buffers.get(&buffer.into()).cloned().unwrap_or(Content::Unwritten)
    }

    fn value(&mut self, buffer: Value<'c, 'a>) -> Result<NodeId, String> {
        let shaped = shaped(buffer);
        Ok(match self.content(buffer) {
            Content::Input(id) | Content::Written(id) => id,
            Content::Constant(constant) => {
                self.network.add(Node::new(Op::Constant(constant), &[], shaped))
            }
            Content::Carried(Label { initial, unit, .. }) => {
                let id = NodeId(self.network.nodes.len());
                self.network.add(Node {
                    unit,
                    ..Node::new(Op::Previous { source: id, initial }, &[], shaped)
                });
                self.carried.push((buffer, id));
                self.buffers.insert(buffer.into(), Content::Written(id));
                id
            }
            Content::Owned(Some((neuron, kind))) => {
                self.network.add(Node::new(Op::State(kind), &[neuron], shaped))
            }
            Content::View { of, when, alias } => {
                let mut viewed = (self.content(of), when);
                while let (Content::View { of, when, .. }, _) = viewed {
                    viewed = (self.content(of), when);
                }
                match viewed {
                    (Content::Written(now), when) if now != when => {
                        return Err(
                            "reads a view whose buffer has been written since it was taken".into(),
                        );
                    }
                    _ => alias,
                }
            }
            Content::Owned(None) => return Err("reads the state of a delay".into()),
            Content::Unwritten => return Err("reads a buffer that nothing has written".into()),
        })
    }

    fn constant(&self, buffer: Value<'c, 'a>) -> Result<Constant, String> {
        match self.content(buffer) {
            Content::Constant(constant) => Ok(constant),
            _ => Err("needs its parameters to be constant globals".into()),
        }
    }

    /// Gives a state to one op, and returns its argument.
    fn own(
        &mut self,
        state: Value<'c, 'a>,
        owner: Option<(NodeId, StateKind)>,
    ) -> Result<Label<'c>, String> {
        match self.buffers.insert(state.into(), Content::Owned(owner)) {
            Some(Content::Carried(argument)) => Ok(argument),
            _ => Err("needs each state to be a state argument that no earlier op has used".into()),
        }
    }

    fn store(&mut self, buffer: Value<'c, 'a>, id: NodeId) -> Result<(), String> {
        match self.buffers.insert(buffer.into(), Content::Written(id)) {
            Some(Content::Unwritten | Content::Written(_) | Content::Carried(_)) => Ok(()),
            _ => Err("writes to an input, a constant, a view or another op's state".into()),
        }
    }
}

impl From<RescaleOp<'_, '_>> for Rescale {
    fn from(op: RescaleOp) -> Self {
        Self { w_scale: op.w_scale(), d_scale: op.d_scale(), limit: op.limit() }
    }
}

impl From<ScaleOp<'_, '_>> for Narrowing {
    fn from(op: ScaleOp) -> Self {
        Self { shift: op.shift(), limit: op.limit() }
    }
}

const UNKNOWN: &str = "cannot be part of a network, which has only snn ops, constant globals, \
    buffers, copies, sums and reshapes";
/// The terms of a fan-in, in the order that they are added, if the op is one.
fn sum_terms<'c: 'a, 'a>(op: linalg::GenericOp<'c, 'a>) -> Option<Vec<Value<'c, 'a>>> {
    let (inputs, [output]) = (op.inputs(), &op.outputs()[..]) else { return None };
    let result = buffer_type(output.r#type())?;
    let block = op.region().first_block()?;
    let b = Builder::at_end(block, op.operation().location());
    let rank = result.shape.len();
    let identity = AffineMap::new(b.context(), rank, 0, &loops(b, rank));
    if op.indexing_maps() != vec![identity; inputs.len() + 1]
        || inputs.iter().any(|input| input.r#type() != output.r#type())
    {
        return None;
    }

    let arguments = b.arguments();
    let input_of =
        |value| inputs.get(arguments.iter().position(|&argument| argument == value)?).copied();
    let (mut terms, mut total) = (Vec::new(), None);
    for inner in operations(block) {
        if let Some(end) = linalg::YieldOp::cast(inner) {
            return (end.values().first().copied() == total).then_some(terms);
        }
        let is_addition = match result.element.is_float() {
            true => arith::AddFOp::cast(inner).is_some(),
            false => arith::AddIOp::cast(inner).is_some(),
        };
        // Each addition takes the total so far and one more input, on either side.
        let fresh = inner.operands().filter(|&operand| Some(operand) != total);
        let fresh: Vec<_> = fresh.map(input_of).collect::<Option<_>>()?;
        if !is_addition || fresh.len() != if total.is_some() { 1 } else { 2 } {
            return None;
        }
        terms.extend(fresh);
        total = Some(inner.result(0).ok()?.into());
    }
    None
}
