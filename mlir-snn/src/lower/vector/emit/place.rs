//! Moving vectors to and from memory.

use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::shaped;
use crate::lower::vector::layout::Layout;
use crate::lower::vector::machine::Cache;
use melior::ir::attribute::DenseElementsAttribute;
use melior::ir::r#type::IntegerType;
use melior::ir::{Attribute, AttributeLike, Type, TypeLike, Value, ValueLike};
use mlir_bridge::dialect::{arith, memref, vector};
use mlir_bridge::{Builder, Element};

/// A flat memref, and the index in it of slot 0.
#[derive(Clone, Copy)]
pub struct Place<'c, 'a> {
    pub memory: Value<'c, 'a>,
    pub origin: Option<Value<'c, 'a>>,
    /// It ends with its last element, not with a whole vector.
    pub exact: bool,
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

/// One lane is a plain scalar, so a CPU without vectors gets no vector ops.
pub fn vector_type<'c: 'a, 'a>(b: Builder<'c, 'a>, element: Element, lanes: usize) -> Type<'c> {
    in_lanes(element.r#type(b.context()), lanes)
}

/// A constant with a scalar attribute's number in every lane.
pub fn filled<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    number: Attribute<'c>,
    lanes: usize,
) -> Value<'c, 'a> {
    let in_all = || DenseElementsAttribute::splat(in_lanes(number.r#type(), lanes), number).into();
    b.value(arith::constant(if lanes == 1 { number } else { in_all() }))
}

/// As [`vector_type`], for any type of element.
pub fn in_lanes(scalar: Type, lanes: usize) -> Type {
    if lanes == 1 { scalar } else { Type::vector(&[lanes as u64], scalar) }
}

pub fn broadcast<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    scalar: Value<'c, 'a>,
    lanes: usize,
) -> Value<'c, 'a> {
    if lanes == 1 {
        scalar
    } else {
        b.value(vector::broadcast(in_lanes(scalar.r#type(), lanes), scalar))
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
        layout: &Layout,
        width: usize,
        initial: &[Value<'c, 'a>],
        body: impl Fn(Builder<'c, 'a>, Self, &[Value<'c, 'a>]) -> Vec<Value<'c, 'a>>,
    ) -> Vec<Value<'c, 'a>> {
        let (lanes, slots) = (layout.lanes, width * layout.lanes);
        let (whole, rest) = (layout.extent / slots, layout.extent % slots);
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

    pub fn slots(self) -> usize {
        self.vectors * self.lanes
    }

    /// One of its vectors.
    pub fn vector(self, b: Builder<'c, 'a>, vector: usize) -> Self {
        let last_lanes = if vector + 1 == self.vectors { self.last_lanes } else { self.lanes };
        Self { start: self.slot(b, vector), vectors: 1, last_lanes, ..self }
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
