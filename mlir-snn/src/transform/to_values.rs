//! `--snn-to-values`: reads a step function on memrefs, by following what each buffer holds.
//!
//! ```mlir
//! snn.li ins(%x) state(%v) out(%y) : memref<..>      %y, %next = snn.li ins(%x) state(%v) out(%empty) : tensor<..>
//! return                                         =>  return %next, %y
//! ```

use super::inline::inline_elementwise;
use crate::dialect as snn;
use crate::dialect::attributes::{self, SYMBOL};
use crate::dialect::forms::{Slice, empty, reshape, reshaped, results};
use crate::dialect::operands::{Written, destinations};
use crate::dialect::types::{buffer_type, shaped};
use crate::step::check::{NOT_A_NETWORK, UNWRITTEN, check};
use crate::step::{Role, State, Step, StoredStep, Terminal, function};
use melior::ir::operation::OperationLike;
use melior::ir::{AttributeLike, OperationRef, TypeLike, Value, ValueLike};
use mlir_bridge::dialect::{arith, func, memref};
use mlir_bridge::{
    Builder, Editor, OpError, Shaped, SymbolTable, ValueId, View, defining_op, find_all, operations,
};
use std::collections::{HashMap, HashSet};

/// Views of views may go this deep, which bounds the recursion through them.
const DEEPEST_VIEW: usize = 256;

/// Leaves the step function on tensors, with its elementwise ops inlined, and checks it.
pub fn to_values<'c>(editor: &Editor<'c, '_>) -> Result<(), OpError<'c>> {
    if !function::is_on_values(editor.module()) {
        read_stored(editor)?;
    }
    // The check comes first too, so that an op is refused where its author wrote it.
    check(&Step::find(editor.module())?)?;
    if inline_elementwise(editor, &Step::find(editor.module())?) {
        check(&Step::find(editor.module())?)?;
    }
    Ok(())
}

/// What a buffer holds at one point of the step.
#[derive(Clone, Copy)]
enum Content<'c, 'a> {
    Unwritten,
    /// An input or a constant, which nothing may write.
    Fixed(Value<'c, 'a>),
    Written(Value<'c, 'a>),
    /// Another buffer in another shape, or a part of it. `depth` counts the views down to a buffer.
    View {
        op: OperationRef<'c, 'a>,
        depth: usize,
    },
}

struct Reader<'e, 'c, 'a> {
    editor: &'e Editor<'c, 'a>,
    b: Builder<'c, 'a>,
    symbols: Option<SymbolTable<'c, 'a>>,
    buffers: HashMap<ValueId, Content<'c, 'a>>,
    /// The tensor of each global that has been read.
    globals: HashMap<&'c str, (memref::GlobalOp<'c, 'a>, Value<'c, 'a>)>,
    /// For each view that has been read, what its source held then, and what it gave.
    viewed: HashMap<ValueId, [Value<'c, 'a>; 2]>,
}

fn read_stored<'c: 'a, 'a>(editor: &Editor<'c, 'a>) -> Result<(), OpError<'c>> {
    let stored = StoredStep::find(editor.module())?;
    let old = stored.function.operation();
    let symbols = SymbolTable::nearest(old);
    let mut step = Step::replacing(editor, stored.function);
    let (buffers, globals, viewed) = Default::default();
    let mut reader = Reader { editor, b: step.builder(), symbols, buffers, globals, viewed };
    for (buffer, label) in stored.having(Role::Input) {
        let value = step.add_argument(&shaped(buffer), buffer.location());
        step.inputs.push(Terminal { value, label: label.clone() });
        reader.buffers.insert(buffer.into(), Content::Fixed(value));
    }
    for (buffer, label) in stored.having(Role::State) {
        let before = step.add_argument(&shaped(buffer), buffer.location());
        step.states.push(State { before, after: before, label: label.clone() });
        reader.buffers.insert(buffer.into(), Content::Written(before));
    }
    for (buffer, _) in stored.having(Role::Output) {
        reader.buffers.insert(buffer.into(), Content::Unwritten);
    }

    for op in operations(stored.body).collect::<Vec<_>>() {
        reader.b = reader.b.at(op.location());
        reader.op(op).map_err(|why| OpError::new(op, why))?;
    }
    for (state, (buffer, _)) in step.states.iter_mut().zip(stored.having(Role::State)) {
        state.after = reader.read(buffer).map_err(|why| OpError::new(old, why))?;
    }
    for (buffer, label) in stored.having(Role::Output) {
        let unwritten = |_| OpError::new(old, format!("never writes its output '{}'", label.name));
        step.add_output(reader.read(buffer).map_err(unwritten)?, label.clone());
    }
    editor.erase(old);
    step.commit(editor);

    let loads = find_all::<memref::GetGlobalOp>(editor.module());
    let still_used: HashSet<_> = loads.iter().map(|load| load.name()).collect();
    for (name, (global, _)) in reader.globals {
        // Code outside the module may read a public one.
        if !still_used.contains(name)
            && global.sym_visibility().is_some_and(|text| text != "public")
        {
            editor.erase(global.operation());
        }
    }
    Ok(())
}

impl<'c: 'a, 'a> Reader<'_, 'c, 'a> {
    fn op(&mut self, op: OperationRef<'c, 'a>) -> Result<(), String> {
        if func::ReturnOp::cast(op).is_some() || memref::DeallocOp::cast(op).is_some() {
            Ok(())
        } else if arith::ConstantOp::cast(op).is_some() {
            // The regions of linalg ops may use it.
            self.editor.move_to(op, self.b);
            Ok(())
        } else if let Some(copy) = memref::CopyOp::cast(op) {
            let mut value = self.read(copy.source())?;
            if op.discardable_attribute_count() > 0 {
                // A bare copy only moves a value. This one may be a node that a user records.
                let named = self.b.insert(snn::convert(value, empty(self.b, &shaped(value))));
                attributes::copy(self.editor, op, named);
                value = results(named)[0];
            }
            self.write(copy.target(), value)
        } else if let Some(written) = destinations(op).filter(|_| op.result_count() == 0) {
            self.computation(op, &written)
        } else if let [buffer] = results(op)[..] {
            self.define(op, buffer)
        } else {
            Err(NOT_A_NETWORK.into())
        }
    }

    /// An op that gives a buffer.
    fn define(&mut self, op: OperationRef<'c, 'a>, buffer: Value<'c, 'a>) -> Result<(), String> {
        let is_slice = memref::SubViewOp::cast(op).is_some() && Slice::of(op).is_some();
        let is_view = (is_slice || reshaped(op).is_some()) && buffer.r#type().is_mem_ref();
        if is_view && Shaped::of(buffer.r#type()).is_some() {
            let depth = match self.content(op.operands().next().ok_or(NOT_A_NETWORK)?)? {
                Content::View { depth, .. } => depth + 1,
                _ => 1,
            };
            if depth > DEEPEST_VIEW {
                return Err(format!(
                    "is a view of more than {DEEPEST_VIEW} other views, the limit"
                ));
            }
            self.buffers.insert(buffer.into(), Content::View { op, depth });
            if op.discardable_attribute_count() > 0 {
                // It may be a node that a user records, though no op reads it.
                _ = self.read(buffer);
            }
            return Ok(());
        }
        let shaped = buffer_type(buffer.r#type()).ok_or(NOT_A_NETWORK)?;
        let content = match memref::Op::cast(op) {
            Some(memref::Op::Alloca(_) | memref::Op::Alloc(_)) => Content::Unwritten,
            Some(memref::Op::GetGlobal(load)) => {
                let value = self.global(load.name(), &shaped)?;
                defining_op(value).inspect(|&constant| attributes::copy(self.editor, op, constant));
                Content::Fixed(value)
            }
            _ => return Err(NOT_A_NETWORK.into()),
        };
        self.buffers.insert(buffer.into(), content);
        Ok(())
    }

    fn global(&mut self, name: &'c str, shaped: &Shaped) -> Result<Value<'c, 'a>, String> {
        if let Some((_, value)) = self.globals.get(name) {
            return Ok(*value);
        }
        let global =
            self.symbols.as_ref().and_then(|all| memref::GlobalOp::cast(all.lookup(name)?));
        let elements =
            global.filter(|global| global.constant()).and_then(|global| global.initial_value());
        let elements = elements.filter(|found| found.r#type() == shaped.tensor(self.b.context()));
        let (global, elements) = global
            .zip(elements)
            .ok_or("reads a global that is not a constant with all its data")?;
        let op = self.b.at(global.operation().location()).insert(arith::constant(elements));
        attributes::copy(self.editor, global.operation(), op);
        self.b.annotate::<str>(op, SYMBOL, name);
        // Under the global's own name for it, so that it goes back with the other attributes.
        global.alignment().inspect(|&bytes| self.b.annotate::<i64>(op, "alignment", bytes));
        self.globals.insert(name, (global, results(op)[0]));
        Ok(results(op)[0])
    }

    /// An `snn` or `linalg` op, which writes the operands at these positions.
    fn computation(&mut self, op: OperationRef<'c, 'a>, written: &[usize]) -> Result<(), String> {
        let buffers: Vec<_> = op.operands().collect();
        let overwritten = Written::of(op).map(|written| written.output);
        let mut operands = Vec::new();
        for (index, &buffer) in buffers.iter().enumerate() {
            operands.push(match buffer.r#type().is_mem_ref() {
                false => buffer,
                true if overwritten == Some(index) => self.empty_for(buffer),
                // The check refuses an empty tensor if the op does read it.
                true if written.contains(&index) => {
                    self.content(buffer)?;
                    self.read(buffer).unwrap_or_else(|_| self.empty_for(buffer))
                }
                true => self.read(buffer)?,
            });
        }
        let types: Vec<_> = written.iter().map(|&index| operands[index].r#type()).collect();
        let new = self.b.copy(op, &operands, &types);
        written
            .iter()
            .zip(results(new))
            .try_for_each(|(&index, value)| self.write(buffers[index], value))
    }

    /// An empty tensor that stands for the buffer, with the place and attributes of its allocation.
    fn empty_for(&self, buffer: Value<'c, 'a>) -> Value<'c, 'a> {
        let tensor = empty(self.b, &shaped(buffer));
        let is_view = matches!(self.content(buffer), Ok(Content::View { .. }));
        if let Some((allocation, op)) =
            defining_op::<OperationRef>(buffer).zip(defining_op(tensor)).filter(|_| !is_view)
        {
            self.editor.set_location(op, allocation.location());
            attributes::copy(self.editor, allocation, op);
        }
        tensor
    }

    fn content(&self, buffer: Value<'c, 'a>) -> Result<Content<'c, 'a>, String> {
        self.buffers.get(&buffer.into()).copied().ok_or_else(|| NOT_A_NETWORK.into())
    }

    fn read(&mut self, buffer: Value<'c, 'a>) -> Result<Value<'c, 'a>, String> {
        let op = match self.content(buffer)? {
            Content::Unwritten => return Err(UNWRITTEN.into()),
            Content::Fixed(value) | Content::Written(value) => return Ok(value),
            Content::View { op, .. } => op,
        };
        let source = self.read(source_of(op))?;
        let earlier = self.viewed.get(&buffer.into()).copied();
        if let Some([_, value]) = earlier.filter(|[then, _]| *then == source) {
            return Ok(value);
        }
        let (b, shape) = (self.b.at(op.location()), shaped(buffer).shape);
        let value = match Slice::of(op) {
            Some(slice) => slice.extract(b, source, &shape),
            None => reshape(b, source, &shape),
        };
        if let Some(new) = defining_op(value).filter(|_| earlier.is_none() && value != source) {
            attributes::copy(self.editor, op, new);
        }
        self.viewed.insert(buffer.into(), [source, value]);
        Ok(value)
    }

    fn write(&mut self, buffer: Value<'c, 'a>, value: Value<'c, 'a>) -> Result<(), String> {
        let op = match self.content(buffer)? {
            Content::Fixed(_) => return Err("writes to an input or a constant".into()),
            Content::Unwritten | Content::Written(_) => {
                self.buffers.insert(buffer.into(), Content::Written(value));
                return Ok(());
            }
            Content::View { op, .. } => op,
        };
        let (b, source) = (self.b, source_of(op));
        let whole = match Slice::of(op) {
            Some(slice) => {
                let zeros = |_| b.constant(shaped(source).tensor(b.context()), 0);
                slice.insert(b, value, self.read(source).unwrap_or_else(zeros))
            }
            None => reshape(b, value, &shaped(source).shape),
        };
        self.write(source, whole)?;
        if let Ok(now) = self.read(source) {
            self.viewed.insert(buffer.into(), [now, value]);
        }
        Ok(())
    }
}

fn source_of<'c: 'a, 'a>(view: OperationRef<'c, 'a>) -> Value<'c, 'a> {
    view.operands().next().expect("a view has a source")
}
