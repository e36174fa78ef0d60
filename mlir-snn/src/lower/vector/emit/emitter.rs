//! What all kernels share: finding buffers and constants.

use super::place::{Place, Tile, filled};
use super::plan::{Home, Plan};
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::constants::{constant_attribute, define_global, load_global};
use crate::dialect::types::is_mask;
use crate::dialect::{constant, shaped, splat};
use crate::lower::entry::{Arguments, Part};
use crate::lower::vector::buffer::{Buffer, Copies};
use crate::lower::vector::layout::Layout;
use crate::step::rate::Rate;
use melior::ir::attribute::DenseElementsAttribute;
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::dialect::func;
use mlir_bridge::{Builder, Constant, Element, Shaped, ValueId, ods};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

pub struct Emitter<'p, 'c, 'a> {
    pub plan: &'p Plan<'c, 'a>,
    pub arguments: Arguments<'c, 'a>,
    globals: Builder<'c, 'a>,
    defined: Rc<RefCell<Defined>>,
}

/// What has been defined in the module so far.
#[derive(Default)]
struct Defined {
    /// The type of each global.
    globals: HashMap<String, Shaped>,
    /// A number for each layout that a constant has been arranged in.
    layouts: HashMap<Layout, usize>,
}

/// One step of one sample. In a stream there is only one, and all of this is empty.
#[derive(Default)]
pub struct Frame<'c, 'a> {
    /// Its place among the call's frames.
    pub index: Option<Value<'c, 'a>>,
    /// Its sample's place among the call's samples.
    pub sample: Option<Value<'c, 'a>>,
    /// The number of events in each list that this function has made.
    pub event_counts: RefCell<HashMap<ValueId, Value<'c, 'a>>>,
}

impl<'p, 'c: 'a, 'a> Emitter<'p, 'c, 'a> {
    pub fn new(
        plan: &'p Plan<'c, 'a>,
        globals: Builder<'c, 'a>,
        arguments: Arguments<'c, 'a>,
    ) -> Self {
        Self { plan, arguments, globals, defined: Rc::default() }
    }

    /// Emits `body` as a function of its own, and a call to it. LLVM's time grows faster than a
    /// function's size, so a deep network must not be one function.
    pub fn outline(
        &self,
        b: Builder<'c, 'a>,
        name: &str,
        frame: &Frame<'c, 'a>,
        body: impl FnOnce(&Self, Builder<'c, 'a>, &Frame<'c, 'a>),
    ) {
        let Arguments { ports, state, scratch, extent } = &self.arguments;
        let operands = ports.iter().chain([state, scratch]).chain(extent.iter().flatten());
        let operands: Vec<_> = operands.chain(&frame.index).chain(&frame.sample).copied().collect();
        let (function, inner) = self
            .globals
            .function(name, &operands.iter().map(ValueLike::r#type).collect::<Vec<_>>());
        b.annotate::<str>(function, "sym_visibility", "private");
        b.annotate::<ods::Unit>(function, "no_inline", true);
        b.insert(func::call(&[], &operands, name));

        let mut values = inner.arguments().into_iter();
        let mut next = || values.next().expect("there is one for each operand");
        let ports = ports.iter().map(|_| next()).collect();
        let arguments = Arguments {
            ports,
            state: next(),
            scratch: next(),
            extent: extent.map(|_| [next(), next()]),
        };
        let frame = Frame {
            index: frame.index.map(|_| next()),
            sample: frame.sample.map(|_| next()),
            ..Frame::default()
        };
        body(&Self { arguments, defined: self.defined.clone(), ..*self }, inner, &frame);
        inner.insert(func::r#return(&[]));
    }

    /// One of the frames that a phase of this rate goes through. Where that is one for each sample,
    /// it is the sample's last. Otherwise its sample is not known.
    pub fn frame(&self, b: Builder<'c, 'a>, rate: Rate, number: Value<'c, 'a>) -> Frame<'c, 'a> {
        match self.arguments.extent.filter(|_| rate != Rate::Each) {
            None => Frame { index: Some(number), ..Frame::default() },
            Some([_, steps]) => {
                let last = b.sub(b.mul(b.plus(number, 1), steps), b.index(1));
                Frame { index: Some(last), sample: Some(number), ..Frame::default() }
            }
        }
    }

    /// The frame's part of a port, the state or the scratch, for a value of this type.
    pub fn place(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        home: Home,
        value: &Shaped,
    ) -> Place<'c, 'a> {
        let view = |Buffer { offset, count, .. }, memory, shift| {
            Part { offset, shaped: Shaped::new(value.element, &[count]) }.view(b, memory, shift)
        };
        let (memory, copies) = match home {
            Home::Port { index, is_once: true } => {
                (self.arguments.ports[index], Copies::PerSample(value.count()))
            }
            Home::Port { index, .. } => {
                (self.arguments.ports[index], Copies::PerFrame(value.count()))
            }
            Home::State(buffer) => {
                let start =
                    frame.sample.map(|sample| b.times(sample, self.plan.interface.state_bytes));
                (view(buffer, self.arguments.state, start), Copies::One)
            }
            Home::Scratch(buffer) => (view(buffer, self.arguments.scratch, None), buffer.copies),
        };
        let origin = match copies {
            Copies::One => None,
            Copies::PerFrame(stride) => frame.index.map(|index| b.times(index, stride)),
            Copies::PerSample(stride) => frame.sample.map(|sample| b.times(sample, stride)),
        };
        Place { memory, origin, exact: matches!(home, Home::Port { .. }) }
    }

    /// Where a value that is in memory lies. A constant is put there, in its own order.
    pub fn stored(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        value: Value<'c, 'a>,
    ) -> Place<'c, 'a> {
        match self.plan.home(value) {
            Some(home) => self.place(b, frame, home, &shaped(value)),
            None => self.arranged(b, value, &self.plan.layout(value)),
        }
    }

    /// One of an op's other buffers.
    pub fn scratch(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        op: OperationRef<'c, 'a>,
        purpose: &'static str,
        element: Element,
    ) -> Place<'c, 'a> {
        let buffer = self.plan.scratch(op, purpose).expect("each op has the buffers that it needs");
        self.place(b, frame, Home::Scratch(buffer), &Shaped::new(element, &[]))
    }

    /// Finds a flat constant, which `make` gives the first time.
    pub fn constant(
        &self,
        b: Builder<'c, 'a>,
        name: String,
        make: impl FnOnce() -> Constant,
    ) -> Place<'c, 'a> {
        let known = self.defined.borrow().globals.get(&name).cloned();
        let shaped = known.unwrap_or_else(|| {
            let constant = make();
            let alignment = (self.plan.machine.lanes * 4).max(constant.element().bytes());
            define_global(self.globals, &name, &constant, Some(alignment as i64));
            self.defined.borrow_mut().globals.insert(name.clone(), constant.shaped().clone());
            constant.shaped().clone()
        });
        Place { memory: load_global(b, &name, &shaped), origin: None, exact: false }
    }

    /// A number that tells this layout from the others, for the name of a global.
    pub fn layout_number(&self, layout: &Layout) -> usize {
        let layouts = &mut self.defined.borrow_mut().layouts;
        let next = layouts.len();
        *layouts.entry(layout.clone()).or_insert(next)
    }

    fn arranged(&self, b: Builder<'c, 'a>, value: Value<'c, 'a>, layout: &Layout) -> Place<'c, 'a> {
        let name = format!("{}_{}", self.plan.symbol("values", value), self.layout_number(layout));
        self.constant(b, name, || {
            layout.arrange(&constant(value).expect("a value with no buffer is a constant"))
        })
    }

    /// A tile of a constant tensor, in this layout.
    pub fn constant_tile(
        &self,
        b: Builder<'c, 'a>,
        value: Value<'c, 'a>,
        layout: &Layout,
        tile: Tile<'c, 'a>,
    ) -> Vec<Value<'c, 'a>> {
        let dense = constant_attribute(value)
            .and_then(|found| DenseElementsAttribute::try_from(found).ok());
        let Some(number) =
            dense.filter(|_| splat(value).is_some()).map(|dense| dense.splat_value())
        else {
            let loaded = self.arranged(b, value, layout).load_tile(b, tile).into_iter();
            return loaded
                .map(|bytes| if is_mask(value) { b.nonzero(bytes) } else { bytes })
                .collect();
        };
        vec![filled(b, number, tile.lanes); tile.vectors]
    }
}
