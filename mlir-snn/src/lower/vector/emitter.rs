//! What all kernels share: finding buffers and constants, and moving vectors to and from them.

use super::layout::Layout;
use super::machine::Cache;
use super::plan::Plan;
use super::storage::{Buffer, Storage};
use crate::dialect::forms::{define_global, load_global, shaped};
use crate::lower::arithmetic::{Arithmetic, element_of};
use crate::lower::entry::Arguments;
use crate::network::NodeId;
use melior::ir::r#type::IntegerType;
use melior::ir::{Type, TypeLike, Value, ValueLike};
use mlir_bridge::dialect::{func, memref, vector};
use mlir_bridge::ods;
use mlir_bridge::{Builder, Constant, Element, Shaped};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

pub struct Emitter<'p, 'c, 'a> {
    pub plan: &'p Plan,
    pub storage: &'p Storage,
    pub arguments: Arguments<'c, 'a>,
    globals: Builder<'c, 'a>,
    /// The type of each global so far.
    defined: Rc<RefCell<HashMap<String, Shaped>>>,
}

/// One step of one sample. In a stream there is only one, and all of this is empty.
#[derive(Default)]
pub struct Frame<'c, 'a> {
    /// Its place among the call's frames.
    pub index: Option<Value<'c, 'a>>,
    /// Where its sample's state starts, in bytes.
    pub state: Option<Value<'c, 'a>>,
    /// The number of events of each signal that this function has computed.
    pub event_counts: RefCell<HashMap<NodeId, Value<'c, 'a>>>,
}

/// A flat memref, and the index in it of slot 0.
#[derive(Clone, Copy)]
pub struct Place<'c, 'a> {
    pub memory: Value<'c, 'a>,
    pub origin: Option<Value<'c, 'a>>,
    /// It ends with its last element, not with a whole vector.
    exact: bool,
}

/// A run of whole vectors of a signal.
#[derive(Clone, Copy)]
pub struct Tile<'c, 'a> {
    /// The first slot.
    pub start: Value<'c, 'a>,
    pub vectors: usize,
    pub lanes: usize,
    /// The lanes of the last vector that lie within the signal's extent.
    pub last_lanes: usize,
}

impl<'p, 'c: 'a, 'a> Emitter<'p, 'c, 'a> {
    pub fn new(
        plan: &'p Plan,
        storage: &'p Storage,
        globals: Builder<'c, 'a>,
        arguments: Arguments<'c, 'a>,
    ) -> Self {
        Self { plan, storage, arguments, globals, defined: Rc::default() }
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
        let operands: Vec<_> = operands.chain(&frame.index).chain(&frame.state).copied().collect();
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
            state: frame.state.map(|_| next()),
            ..Frame::default()
        };
        body(&Self { arguments, defined: self.defined.clone(), ..*self }, inner, &frame);
        inner.insert(func::r#return(&[]));
    }

    /// Finds a buffer that the plan gave the node.
    pub fn place(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        buffer: &Option<Buffer>,
    ) -> Place<'c, 'a> {
        let buffer = buffer.as_ref().expect("the storage has every buffer that the plan needs");
        let (memory, stride) = match buffer {
            Buffer::Port(index, count) => (self.arguments.ports[*index], *count),
            Buffer::State(part) => (part.view(b, self.arguments.state, frame.state), 0),
            Buffer::Scratch(part, stride) => (part.view(b, self.arguments.scratch, None), *stride),
        };
        let origin = frame.index.filter(|_| stride > 0).map(|index| b.times(index, stride));
        Place { memory, origin, exact: matches!(buffer, Buffer::Port(..)) }
    }

    /// Finds a flat constant, which `make` gives the first time.
    pub fn constant(
        &self,
        b: Builder<'c, 'a>,
        name: String,
        make: impl FnOnce() -> Constant,
    ) -> Place<'c, 'a> {
        let mut defined = self.defined.borrow_mut();
        let shaped = defined.entry(name.clone()).or_insert_with(|| {
            let constant = make();
            define_global(
                self.globals,
                &name,
                &constant,
                Some((self.plan.machine.lanes * 4).max(constant.element().bytes()) as i64),
            );
            constant.shaped().clone()
        });
        Place { memory: load_global(b, &name, shaped), origin: None, exact: false }
    }

    /// A tile of a constant that has a value for each of the node's elements.
    pub fn parameter(
        &self,
        b: Builder<'c, 'a>,
        id: NodeId,
        what: &str,
        values: &Constant,
        tile: Tile<'c, 'a>,
    ) -> Vec<Value<'c, 'a>> {
        match values.uniform() {
            Some(number) => {
                vec![b.constant(vector_type(b, values.element(), tile.lanes), number); tile.vectors]
            }
            None => self
                .constant(b, symbol(what, id), || self.plan[id].layout.arrange(values))
                .load_tile(b, tile),
        }
    }
}

pub fn symbol(what: &str, id: NodeId) -> String {
    format!("snn_{what}_{}", id.0)
}

/// One lane is a plain scalar, so a CPU without vectors gets no vector ops.
pub fn vector_type<'c: 'a, 'a>(b: Builder<'c, 'a>, element: Element, lanes: usize) -> Type<'c> {
    if lanes == 1 {
        element.r#type(b.context())
    } else {
        Shaped::new(element, &[lanes]).vector(b.context())
    }
}

pub fn broadcast<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    scalar: Value<'c, 'a>,
    lanes: usize,
) -> Value<'c, 'a> {
    if lanes == 1 {
        scalar
    } else {
        b.value(vector::broadcast(vector_type(b, element_of(scalar), lanes), scalar))
    }
}

impl<'c: 'a, 'a> Place<'c, 'a> {
    /// The same memory, with `slot` as slot 0.
    pub fn from(self, b: Builder<'c, 'a>, slot: Value<'c, 'a>) -> Self {
        Self { origin: Some(self.index(b, slot)), ..self }
    }

    pub fn index(self, b: Builder<'c, 'a>, slot: Value<'c, 'a>) -> Value<'c, 'a> {
        self.origin.map_or(slot, |origin| b.add(origin, slot))
    }

    pub fn element(self) -> Element {
        shaped(self.memory).element
    }

    pub fn load(self, b: Builder<'c, 'a>, slot: Value<'c, 'a>, lanes: usize) -> Value<'c, 'a> {
        let index = [self.index(b, slot)];
        match lanes {
            1 => b.value(memref::load(self.memory, &index)),
            _ => b.value(vector::load(vector_type(b, self.element(), lanes), self.memory, &index)),
        }
    }

    pub fn store(self, b: Builder<'c, 'a>, slot: Value<'c, 'a>, value: Value<'c, 'a>) {
        let index = [self.index(b, slot)];
        match value.r#type().is_vector() {
            true => b.insert(vector::store(value, self.memory, &index)),
            false => b.insert(memref::store(value, self.memory, &index)),
        };
    }

    /// Asks for a slot's cache line, which need not exist.
    pub fn prefetch(self, b: Builder<'c, 'a>, slot: Value<'c, 'a>, cache: Cache) {
        b.insert(memref::prefetch(self.memory, &[self.index(b, slot)], false, cache as i32, true));
    }

    /// The elements at a vector of slots.
    pub fn gather(self, b: Builder<'c, 'a>, slots: Value<'c, 'a>, lanes: usize) -> Value<'c, 'a> {
        if lanes == 1 {
            return self.load(b, b.to_index(slots), 1);
        }
        let (r#type, origin) = (vector_type(b, self.element(), lanes), self.index(b, b.index(0)));
        b.value(vector::gather(
            r#type,
            self.memory,
            &[origin],
            slots,
            first_lanes(b, lanes, lanes),
            b.constant(r#type, 0),
        ))
    }

    pub fn load_tile(self, b: Builder<'c, 'a>, tile: Tile<'c, 'a>) -> Vec<Value<'c, 'a>> {
        let (r#type, run) = (vector_type(b, self.element(), tile.lanes), self.from(b, tile.start));
        let load = |vector| {
            let slot = b.index(vector * tile.lanes);
            match self.exact.then(|| tile.mask(b, vector)).flatten() {
                Some(mask) => b.value(vector::maskedload(
                    r#type,
                    self.memory,
                    &[run.index(b, slot)],
                    mask,
                    b.constant(r#type, 0),
                )),
                None => run.load(b, slot, tile.lanes),
            }
        };
        (0..tile.vectors).map(load).collect()
    }

    pub fn store_tile(self, b: Builder<'c, 'a>, tile: Tile<'c, 'a>, values: &[Value<'c, 'a>]) {
        let run = self.from(b, tile.start);
        for (vector, &value) in values.iter().enumerate() {
            let slot = b.index(vector * tile.lanes);
            match self.exact.then(|| tile.mask(b, vector)).flatten() {
                Some(mask) => {
                    _ = b.insert(vector::maskedstore(
                        self.memory,
                        &[run.index(b, slot)],
                        mask,
                        value,
                    ))
                }
                None => run.store(b, slot, value),
            }
        }
    }
}

impl<'c: 'a, 'a> Tile<'c, 'a> {
    /// Covers a signal with tiles of `width` vectors: whole ones in a loop, and then the rest.
    /// `body` passes values on from tile to tile.
    pub fn cover(
        b: Builder<'c, 'a>,
        layout: Layout,
        width: usize,
        initial: &[Value<'c, 'a>],
        body: impl Fn(Builder<'c, 'a>, Self, &[Value<'c, 'a>]) -> Vec<Value<'c, 'a>>,
    ) -> Vec<Value<'c, 'a>> {
        let (lanes, slots) = (layout.lanes, width * layout.lanes);
        let (whole, rest) = (layout.extent() / slots, layout.extent() % slots);
        let tile = |start| Self { start, vectors: width, lanes, last_lanes: lanes };
        let carried = match whole {
            0 => initial.to_vec(),
            1 => body(b, tile(b.index(0)), initial),
            _ => b.fold(
                [0, whole * slots, slots].map(|bound| b.index(bound)),
                initial,
                |b, start, carried| body(b, tile(start), carried),
            ),
        };
        if rest == 0 {
            return carried;
        }
        body(
            b,
            Self {
                vectors: rest.div_ceil(lanes),
                last_lanes: (rest - 1) % lanes + 1,
                ..tile(b.index(whole * slots))
            },
            &carried,
        )
    }

    /// The first slot of one of its vectors.
    pub fn slot(self, b: Builder<'c, 'a>, vector: usize) -> Value<'c, 'a> {
        b.plus(self.start, vector * self.lanes)
    }

    /// The lanes of a vector that lie within the extent, unless all do.
    pub fn mask(self, b: Builder<'c, 'a>, vector: usize) -> Option<Value<'c, 'a>> {
        (vector + 1 == self.vectors && self.last_lanes < self.lanes)
            .then(|| first_lanes(b, self.last_lanes, self.lanes))
    }
}

fn first_lanes<'c: 'a, 'a>(b: Builder<'c, 'a>, count: usize, lanes: usize) -> Value<'c, 'a> {
    let r#type = Type::vector(&[lanes as u64], IntegerType::new(b.context(), 1).into());
    b.value(vector::constant_mask(r#type, &[count as i64]))
}
