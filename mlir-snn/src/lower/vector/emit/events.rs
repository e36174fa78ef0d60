//! Lists a signal's events, without branches, and walks such a list.

use super::emitter::{Emitter, Frame};
use super::place::{Place, Tile, broadcast};
use crate::dialect::EventsOp;
use crate::dialect::arithmetic::{Arithmetic, element_of};
use crate::lower::vector::buffer::{LIST, MARKS};
use melior::ir::r#type::IntegerType;
use melior::ir::{Type, TypeLike, Value, ValueLike};
use mlir_bridge::dialect::{arith, math, vector, x86vector};
use mlir_bridge::{Builder, Constant, Element, Shaped, View};

/// One frame's events of one signal.
#[derive(Clone, Copy)]
pub struct Events<'c, 'a> {
    slots: Place<'c, 'a>,
    /// The signal itself, unless all its events are 1.
    values: Option<Place<'c, 'a>>,
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    /// Appends the tile's events to the op's list of `count` events, and returns the new count.
    /// Each of the tile's vectors has a mask of its events.
    pub fn list_events(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        op: EventsOp<'c, 'a>,
        tile: Tile<'c, 'a>,
        masks: &[Value<'c, 'a>],
        mut count: Value<'c, 'a>,
    ) -> Value<'c, 'a> {
        let (list, lanes) =
            (self.scratch(b, frame, op.operation(), LIST, Element::I32), tile.lanes);
        // The first mark is always 0, as all of the scratch is at first.
        let marks = self.plan.has(op.operation(), MARKS).then(|| {
            let marks = self.scratch(b, frame, op.operation(), MARKS, Element::I32);
            marks.from(b, b.value(arith::divui(tile.start, b.index(lanes))))
        });
        let start = broadcast(b, b.to_i32(tile.start), lanes);
        for (vector, &mask) in masks.iter().enumerate() {
            let first = vector * lanes;
            let bits = mask_bits(b, mask, lanes);
            let slots = match lanes {
                1 => b.plus(start, first),
                _ if self.plan.machine.can_compress() => b.value(x86vector::avx512_mask_compress(
                    mask,
                    b.add(
                        start,
                        b.vector_constant(&Constant::from_numbers(
                            Shaped::new(Element::I32, &[lanes]),
                            first as i64..,
                        )),
                    ),
                )),
                _ => b.add(b.plus(start, first), self.set_lanes(b, bits, lanes)),
            };
            list.store(b, count, slots);
            count = b
                .add(count, b.to_index(if lanes == 1 { bits } else { b.value(math::ctpop(bits)) }));
            marks.inspect(|marks| marks.store(b, b.index(vector + 1), b.to_i32(count)));
        }
        count
    }

    /// The numbers of the lanes whose bits are set, packed together, from a table.
    fn set_lanes(&self, b: Builder<'c, 'a>, bits: Value<'c, 'a>, lanes: usize) -> Value<'c, 'a> {
        let table = self.constant(b, "snn_set_lanes".into(), || {
            let row = |bits: usize| {
                let set = (0..lanes as i64).filter(move |lane| bits >> lane & 1 == 1);
                set.chain(std::iter::repeat(0)).take(lanes)
            };
            Constant::from_numbers(
                Shaped::new(Element::I8, &[lanes << lanes]),
                (0..1 << lanes).flat_map(row),
            )
        });
        b.cast(table.load(b, b.times(b.to_index(bits), lanes), lanes), Element::I32)
    }

    pub fn events(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        op: EventsOp<'c, 'a>,
    ) -> Events<'c, 'a> {
        let values = (!op.binary()).then(|| self.stored(b, frame, op.input()));
        Events { slots: self.scratch(b, frame, op.operation(), LIST, Element::I32), values }
    }

    /// The number of the op's events that lie before one of its vectors.
    pub fn events_before(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        op: EventsOp<'c, 'a>,
        vector: Value<'c, 'a>,
    ) -> Value<'c, 'a> {
        b.to_index(self.scratch(b, frame, op.operation(), MARKS, Element::I32).load(b, vector, 1))
    }

    /// The largest magnitude in a range of a list of events that are bytes, and at least 1.
    pub fn largest_event(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        op: EventsOp<'c, 'a>,
        [from, to]: [Value<'c, 'a>; 2],
    ) -> Value<'c, 'a> {
        let (events, one) = (self.events(b, frame, op), b.index(1));
        if events.values.is_none() {
            return one;
        }
        let largest = b.fold([from, to, one], &[b.to_i32(one)], |b, position, largest| {
            let value = events.get(b, position, Element::I32, 1).value;
            value
                .map(|value| b.at_least(b.value(math::absi(value)), largest[0]))
                .into_iter()
                .collect()
        });
        b.to_index(largest[0])
    }

    pub fn event_count(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        op: EventsOp<'c, 'a>,
    ) -> Value<'c, 'a> {
        let known = frame.event_counts.borrow().get(&op.result().into()).copied();
        known.unwrap_or_else(|| {
            self.events_before(b, frame, op, b.index(self.plan.layout(op.result()).vectors()))
        })
    }
}

/// A mask as an i32, with a bit for each lane.
fn mask_bits<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    mut mask: Value<'c, 'a>,
    lanes: usize,
) -> Value<'c, 'a> {
    if lanes > 1 {
        let packed = Type::vector(&[1], IntegerType::new(b.context(), lanes as u32).into());
        mask = b.value(vector::extract(b.value(vector::bitcast(packed, mask)), &[], &[0]));
    }
    b.value(arith::extui(Element::I32.r#type(b.context()), mask))
}

/// One event, ready to be multiplied with weights.
#[derive(Clone, Copy)]
pub struct Event<'c, 'a> {
    pub slot: Value<'c, 'a>,
    /// Its value in every lane, unless that is 1.
    pub value: Option<Value<'c, 'a>>,
}

impl<'c: 'a, 'a> Events<'c, 'a> {
    /// The slot at a position of the list. Just past the list's end, it is any number.
    pub fn slot(self, b: Builder<'c, 'a>, position: Value<'c, 'a>) -> Value<'c, 'a> {
        b.to_index(self.slots.load(b, position, 1))
    }

    /// The event at a position of the list, for sums of this type.
    pub fn get(
        self,
        b: Builder<'c, 'a>,
        position: Value<'c, 'a>,
        element: Element,
        lanes: usize,
    ) -> Event<'c, 'a> {
        let slot = self.slot(b, position);
        Event {
            slot,
            value: self
                .values
                .map(|values| broadcast(b, b.cast(values.load(b, slot, 1), element), lanes)),
        }
    }
}

impl<'c: 'a, 'a> Event<'c, 'a> {
    /// `sum + value * weights`.
    pub fn add_to(
        self,
        b: Builder<'c, 'a>,
        sum: Value<'c, 'a>,
        weights: Value<'c, 'a>,
    ) -> Value<'c, 'a> {
        let is_float_vector = element_of(sum).is_float() && sum.r#type().is_vector();
        match self.value.filter(|_| is_float_vector) {
            Some(value) => b.value(vector::fma(value, b.cast(weights, element_of(sum)), sum)),
            None => self.multiply_then_add(b, sum, weights),
        }
    }

    /// The same, with the product rounded by itself.
    pub fn multiply_then_add(
        self,
        b: Builder<'c, 'a>,
        sum: Value<'c, 'a>,
        weights: Value<'c, 'a>,
    ) -> Value<'c, 'a> {
        let weights = b.cast(weights, element_of(sum));
        b.add(sum, self.value.map_or(weights, |value| b.mul(value, weights)))
    }
}
