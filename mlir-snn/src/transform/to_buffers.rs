//! `--snn-to-buffers`: writes a step function on tensors in the stored form, on memrefs.
//!
//! Each tensor gets a buffer of its own, with three exceptions. An output is computed in its
//! argument. A state that only one neuron or delay uses is updated in place. And a tree of `arith`
//! and `math` ops becomes one `linalg.generic`, with no buffers inside it.

use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::attributes::{self, SYMBOL};
use crate::dialect::constants::{constant, constant_attribute, global_of, load_global, splat};
use crate::dialect::forms::{Slice, alloca, elementwise, reshape, reshaped, results};
use crate::dialect::operands::{Written, destinations, is_arithmetic};
use crate::dialect::types::{is_mask, scalar_type, shaped};
use crate::dialect::{ConvertOp, SynapseOpInterface};

use crate::step::function::{self, Entry};
use crate::step::units::Units;
use crate::step::{Label, Role, Step};
use itertools::Itertools;
use melior::ir::attribute::DenseElementsAttribute;
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, TypeLike, Value, ValueLike};
use mlir_bridge::dialect::{arith, func, memref, tensor};
use mlir_bridge::ods::attribute;
use mlir_bridge::{
    Builder, Editor, Element, OpError, SymbolTable, ValueId, View, defining_op,
    discardable_attributes,
};
use std::collections::{HashMap, HashSet};

struct Writer<'e, 'c, 'a> {
    editor: &'e Editor<'c, 'a>,
    b: Builder<'c, 'a>,
    globals: Builder<'c, 'a>,
    /// The module's symbols as they were, and the names that have been given since.
    symbols: Option<SymbolTable<'c, 'a>>,
    new_symbols: HashSet<String>,
    users: HashMap<ValueId, Vec<OperationRef<'c, 'a>>>,
    returned: HashSet<ValueId>,
    /// The next value of each state.
    next: HashMap<ValueId, Value<'c, 'a>>,
    /// The argument to compute an output in.
    ports: HashMap<ValueId, Value<'c, 'a>>,
    buffers: HashMap<ValueId, Value<'c, 'a>>,
    /// The position of each arithmetic op that waits to be computed within its only user.
    waiting: HashMap<ValueId, usize>,
}

/// It does nothing unless the module has a step function on tensors.
pub fn to_buffers<'c>(editor: &Editor<'c, '_>) -> Result<(), OpError<'c>> {
    if !function::is_on_values(editor.module()) {
        return Ok(());
    }
    // The outputs' units must follow from the same ops as when the network is compiled.
    super::to_values(editor)?;
    let step = Step::find(editor.module())?;
    let symbols = SymbolTable::nearest(step.function.operation());
    let (function, b) =
        function::begin_again(editor, step.function, &arguments(editor, &step), &[]);
    let mut arguments = b.arguments();
    let ports = arguments.split_off(step.inputs.len() + step.states.len());
    let outputs = || step.outputs.iter().map(|output| output.value).zip(ports.iter().copied());
    let mut writer = Writer {
        editor,
        b,
        globals: editor.before(function.operation()),
        symbols,
        new_symbols: HashSet::new(),
        users: step.users(),
        returned: step.returned().map(Into::into).collect(),
        next: step.states.iter().map(|state| (state.before.into(), state.after)).collect(),
        ports: outputs().map(|(value, port)| (value.into(), port)).collect(),
        buffers: step.arguments().map(Into::into).zip(arguments).collect(),
        waiting: HashMap::new(),
    };
    for (position, op) in step.ops().into_iter().enumerate() {
        writer.b = b.at(op.location());
        writer.op(op, position);
    }
    writer.b = b.at(step.builder().location());
    for (value, port) in outputs() {
        writer.copy(value, port);
    }
    writer.carry_states(&step);
    step.end_like(editor, writer.b.insert(func::r#return(&[])));
    editor.erase(step.function.operation());
    Ok(())
}

/// The inputs, the states and the outputs. An output in fixed point always states its unit.
fn arguments<'c: 'a, 'a>(editor: &Editor<'c, 'a>, step: &Step<'c, 'a>) -> Vec<Entry<'c>> {
    let (context, units) = (editor.context(), Units::of(step));
    let entry = |value: Value<'c, 'a>, label: &Label<'c>, role| Entry {
        r#type: shaped(value).memref(context),
        attributes: label.attributes(context, role),
        location: value.location(),
    };
    let inputs = step.inputs.iter().map(|input| entry(input.value, &input.label, Role::Input));
    let states = step.states.iter().map(|state| entry(state.before, &state.label, Role::State));
    let outputs = step.outputs.iter().map(|output| {
        let unit = (!shaped(output.value).element.is_float())
            .then(|| output.label.unit.unwrap_or_else(|| units.get(output.value)));
        entry(output.value, &Label { unit, ..output.label.clone() }, Role::Output)
    });
    inputs.chain(states).chain(outputs).collect()
}

impl<'c: 'a, 'a> Writer<'_, 'c, 'a> {
    fn op(&mut self, op: OperationRef<'c, 'a>, position: usize) {
        let (b, result) = (self.b, results(op)[0]);
        if !result.r#type().is_shaped() {
            // A scalar constant, which the region of a linalg op uses.
            self.editor.move_to(op, b);
        } else if arith::ConstantOp::cast(op).is_some() || tensor::EmptyOp::cast(op).is_some() {
            // It gets a buffer when an op needs one.
        } else if is_arithmetic(op) {
            let has_one_user = matches!(self.users_of(result), [user] if is_arithmetic(*user));
            let is_plain = op.discardable_attribute_count() == 0;
            match has_one_user && is_plain && !self.returned.contains(&result.into()) {
                true => _ = self.waiting.insert(result.into(), position),
                false => self.arithmetic(op),
            }
        } else if let Some(source) = named_copy(op) {
            let copy = memref::copy(self.buffer(source), self.allocate(result));
            attributes::copy(self.editor, op, b.insert(copy));
        } else if let Some(written) = destinations(op) {
            self.computation(op, &written);
        } else if let Some(source) = reshaped(op) {
            let source = self.buffer(source);
            let view = reshape(b, source, &shaped(result).shape);
            defining_op(view)
                .filter(|_| view != source)
                .inspect(|&new| attributes::copy(self.editor, op, new));
            self.buffers.insert(result.into(), view);
        } else {
            self.slices(op);
        }
    }

    fn users_of(&self, value: Value) -> &[OperationRef<'c, 'a>] {
        self.users.get(&value.into()).map_or(&[], Vec::as_slice)
    }

    /// A buffer to compute the value in.
    fn allocate(&mut self, value: Value<'c, 'a>) -> Value<'c, 'a> {
        let port = self.ports.get(&value.into()).copied();
        let buffer = port.unwrap_or_else(|| alloca(self.b, &shaped(value)));
        self.buffers.insert(value.into(), buffer);
        buffer
    }

    /// The buffer that holds the value.
    fn buffer(&mut self, value: Value<'c, 'a>) -> Value<'c, 'a> {
        if let Some(&buffer) = self.buffers.get(&value.into()) {
            return buffer;
        }
        if !value.r#type().is_shaped() {
            return value;
        }
        let buffer = load_global(self.b, &self.global(value), &shaped(value));
        self.buffers.insert(value.into(), buffer);
        buffer
    }

    /// Copies a value to a buffer, unless it is there already or is an empty tensor.
    fn copy(&mut self, value: Value<'c, 'a>, to: Value<'c, 'a>) {
        if defining_op::<tensor::EmptyOp>(value).is_none() && self.buffer(value) != to {
            self.b.insert(memref::copy(self.buffers[&value.into()], to));
        }
    }

    /// The name of a global that holds this constant.
    fn global(&mut self, value: Value<'c, 'a>) -> String {
        let op: OperationRef = defining_op(value).expect("only a constant has no buffer yet");
        let elements = match is_mask(value) {
            true => constant(value).map(|bytes| bytes.to_attribute(self.b.context())),
            false => constant_attribute(value),
        };
        let elements = elements.expect("the check has read it");
        let synapse = self.users_of(value).iter().find_map(|&user| SynapseOpInterface::cast(user));
        let purpose = match synapse {
            Some(synapse) if synapse.weights() == value => "weights",
            Some(synapse) if synapse.bias() == Some(value) => "bias",
            _ => "values",
        };
        let existing = |name: &str| self.symbols.as_ref().and_then(|all| all.lookup(name));
        let stated = attribute::<str>(op, SYMBOL);
        let shared = stated.and_then(existing).and_then(memref::GlobalOp::cast);
        if let Some(global) = shared.filter(|global| global.initial_value() == Some(elements)) {
            return global.sym_name().into();
        }
        let numbered = (self.new_symbols.len()..).map(|number| format!("{purpose}_{number}"));
        let mut names = stated.map(String::from).into_iter().chain(numbered);
        let is_free = |name: &String| !self.new_symbols.contains(name) && existing(name).is_none();
        let name = names.find(is_free).expect("the numbers do not run out");

        let global = global_of(self.b.context(), &name, &shaped(value), elements);
        let global = self.globals.at(op.location()).insert(global);
        attributes::copy(self.editor, op, global);
        self.editor.set_attribute::<str>(global, SYMBOL, None);
        self.new_symbols.insert(name.clone());
        name
    }

    /// An `snn` or `linalg` op, which writes the operands at these positions.
    fn computation(&mut self, op: OperationRef<'c, 'a>, written: &[usize]) {
        let mut operands: Vec<_> = op.operands().collect();
        let overwritten = Written::of(op).map(|written| written.output);
        for (index, operand) in operands.iter_mut().enumerate() {
            let Some(position) = written.iter().position(|&found| found == index) else {
                *operand = self.buffer(*operand);
                continue;
            };
            let (before, after) = (*operand, results(op)[position]);
            let is_in_place = overwritten.is_some_and(|output| output != index)
                && self.next.get(&before.into()) == Some(&after)
                && self.users_of(before).len() == 1
                && !self.returned.contains(&before.into());
            if is_in_place {
                *operand = self.buffer(before);
                self.buffers.insert(after.into(), *operand);
            } else {
                *operand = self.allocate(after);
                let empty = defining_op::<tensor::EmptyOp>(before).map(View::operation);
                if let Some((empty, buffer)) = empty.zip(defining_op(*operand)) {
                    self.editor.set_location(buffer, empty.location());
                    attributes::copy(self.editor, empty, buffer);
                }
                if overwritten != Some(index) {
                    self.copy(before, *operand);
                }
            }
        }
        self.b.copy(op, &operands, &[]);
    }

    /// One `linalg.generic` for the op and for those that wait for it. Masks are stored as bytes.
    fn arithmetic(&mut self, root: OperationRef<'c, 'a>) {
        let (mut members, mut inputs, mut pending) = (Vec::new(), Vec::new(), vec![root]);
        while let Some(op) = pending.pop() {
            let position = self.waiting.get(&results(op)[0].into()).copied();
            members.push((position.unwrap_or(usize::MAX), op));
            let is_waiting = |operand: &Value| self.waiting.contains_key(&(*operand).into());
            pending.extend(op.operands().filter(is_waiting).flat_map(defining_op::<OperationRef>));
        }
        members.sort_by_key(|&(position, _)| position);
        for (_, op) in &members {
            let is_stored =
                |x: &Value| !self.waiting.contains_key(&(*x).into()) && splat(*x).is_none();
            inputs.extend(op.operands().filter(is_stored));
        }
        let inputs = inputs.into_iter().unique_by(|&input| ValueId::from(input)).collect_vec();
        let buffers = inputs.iter().map(|&input| self.buffer(input)).collect_vec();
        let (editor, result) = (self.editor, results(root)[0]);
        let output = self.allocate(result);
        let generic = elementwise(self.b, &buffers, &[output], |b, elements| {
            let element = |(&input, &x): (&Value<'c, 'a>, &Value<'c, 'a>)| {
                (input.into(), if is_mask(input) { b.nonzero(x) } else { x })
            };
            let mut scalars: HashMap<ValueId, _> =
                inputs.iter().zip(elements).map(element).collect();
            for &(_, op) in &members {
                let scalar = |x: Value<'c, 'a>| {
                    scalars.get(&x.into()).copied().unwrap_or_else(|| one_of(b, x))
                };
                let (operands, old) = (op.operands().map(scalar).collect_vec(), results(op)[0]);
                let new = b.at(op.location()).copy(op, &operands, &[scalar_type(old)]);
                for (name, _) in discardable_attributes(op) {
                    editor.set_attribute::<str>(
                        new,
                        name.as_string_ref().as_str().unwrap_or_default(),
                        None,
                    );
                }
                scalars.insert(old.into(), results(new)[0]);
            }
            let last = scalars[&result.into()];
            vec![if is_mask(result) {
                b.value(arith::extui(Element::I8.r#type(b.context()), last))
            } else {
                last
            }]
        });
        attributes::copy(editor, root, generic);
    }

    /// An `extract_slice`, an `insert_slice` or a `concat`, as copies to and from views.
    fn slices(&mut self, op: OperationRef<'c, 'a>) {
        let (b, operands) = (self.b, op.operands().collect_vec());
        let result = self.allocate(results(op)[0]);
        let parts = match (tensor::ConcatOp::cast(op), Slice::of(op)) {
            (Some(concat), _) => Slice::parts_of(concat),
            (None, slice) => slice.into_iter().collect(),
        };
        if let Some(insert) = tensor::InsertSliceOp::cast(op) {
            self.copy(insert.dest(), result);
        }
        let mut last = None;
        for (slice, &operand) in parts.iter().zip(&operands) {
            let operand = self.buffer(operand);
            last = Some(b.insert(match tensor::ExtractSliceOp::cast(op) {
                Some(_) => memref::copy(slice.view(b, operand), reshape(b, result, &slice.shape())),
                None => memref::copy(reshape(b, operand, &slice.shape()), slice.view(b, result)),
            }));
        }
        // On a copy of a part, the attributes would describe that part. So the whole gets a view.
        if last.is_some() && op.discardable_attribute_count() > 0 {
            let named = alloca(b, &shaped(result));
            attributes::copy(self.editor, op, b.insert(memref::copy(result, named)));
            self.buffers.insert(results(op)[0].into(), named);
        }
    }

    fn carry_states(&mut self, step: &Step<'c, 'a>) {
        let mut copies = Vec::new();
        for state in &step.states {
            let (mut from, to) = (self.buffer(state.after), self.buffer(state.before));
            let mut root = state.after;
            while let Some(source) = defining_op(root).and_then(reshaped) {
                root = source;
            }
            // Another of these copies may overwrite a state before it is read.
            if from != to && self.next.contains_key(&root.into()) {
                let saved = alloca(self.b, &shaped(from));
                self.b.insert(memref::copy(from, saved));
                from = saved;
            }
            copies.extend((from != to).then(|| memref::copy(from, to)));
        }
        for copy in copies {
            self.b.insert(copy);
        }
    }
}

/// The input of an `snn.convert` that changes nothing, and is there to carry a node's name.
fn named_copy<'c: 'a, 'a>(op: OperationRef<'c, 'a>) -> Option<Value<'c, 'a>> {
    let convert = ConvertOp::cast(op).filter(|_| op.discardable_attribute_count() > 0)?;
    let is_copy = convert.input().r#type() == convert.output().r#type() && convert.unit().is_none();
    is_copy.then(|| convert.input())
}

/// The scalar that fills a constant tensor.
fn one_of<'c: 'a, 'a>(b: Builder<'c, 'a>, tensor: Value<'c, 'a>) -> Value<'c, 'a> {
    let dense =
        constant_attribute(tensor).and_then(|found| DenseElementsAttribute::try_from(found).ok());
    b.value(arith::constant(dense.expect("any other operand is an input").splat_value()))
}
