//! A synapse whose weights are mostly 0. Each input has a list of its other weights and of the
//! outputs that they lead to, and each event adds its list to the sums, one number at a time.

use super::emitter::{Emitter, Frame};
use super::place::{Place, Tile, vector_type};
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::{EventsOp, LinearOp, constant, shaped};
use crate::lower::vector::buffer::SUMS;
use crate::lower::vector::layout::Layout;
use melior::ir::Value;
use mlir_bridge::{AlignedBytes, Builder, Constant, Element, Shaped, View};
use std::cell::LazyCell;

/// On a CPU with vectors, a list is taken this many entries at a time, and is padded for that.
const UNROLLED: usize = 4;

/// The lists of all inputs, one after another.
struct Lists {
    /// Where each slot's list starts, and then where the last ends.
    starts: Constant,
    outputs: Constant,
    weights: Constant,
}

impl Lists {
    /// The padding leads to the spare slots after the outputs', in turn, so that no addition has to
    /// wait for the one before.
    fn new(matrix: &Constant, input: &Layout, output: &Layout, unrolled: usize) -> Self {
        let (size, slots) = (matrix.element().bytes(), input.slot_of_each());
        let mut lists = vec![Vec::<(usize, &[u8])>::new(); input.extent];
        for (target, row) in matrix.bytes().chunks_exact(size * slots.len()).enumerate() {
            let weights = slots.iter().zip(row.chunks_exact(size));
            for (&slot, weight) in weights.filter(|(_, weight)| !is_zero(weight, matrix.element()))
            {
                lists[slot as usize].push((target, weight));
            }
        }
        let mut spare = (output.slots()..output.slots() + output.lanes).cycle();
        let mut starts = vec![0];
        for list in &mut lists {
            let padding = list.len().next_multiple_of(unrolled) - list.len();
            list.extend(spare.by_ref().take(padding).map(|slot| (slot, &[0u8; 8][..size])));
            starts.push(starts[starts.len() - 1] + list.len() as i32);
        }

        // A global cannot be empty.
        let count = (starts[lists.len()] as usize).max(1);
        let mut weights = AlignedBytes::zeroed(count * size);
        let entries = || lists.iter().flatten();
        weights
            .chunks_exact_mut(size)
            .zip(entries())
            .for_each(|(to, (_, from))| to.copy_from_slice(from));
        let index = if output.slots() + output.lanes <= i16::MAX as usize {
            Element::I16
        } else {
            Element::I32
        };
        Self {
            outputs: Constant::from_numbers(
                Shaped::new(index, &[count]),
                entries().map(|&(slot, _)| slot as i64),
            ),
            weights: Constant::from_bytes(Shaped::new(matrix.element(), &[count]), weights),
            starts: Constant::from_vec(Shaped::new(Element::I32, &[starts.len()]), starts),
        }
    }
}

/// Masking a float's weights leaves zeros of either sign, and the sign is the last byte's top bit.
fn is_zero(weight: &[u8], element: Element) -> bool {
    let last = if element.is_float() { 0x7f } else { 0xff };
    weight
        .split_last()
        .is_some_and(|(top, rest)| top & last == 0 && rest.iter().all(|&byte| byte == 0))
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    /// Adds all of a frame's events to the op's sums.
    pub fn add_lists(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        op: LinearOp<'c, 'a>,
        source: EventsOp<'c, 'a>,
    ) {
        let (output, element) = (op.updated()[0], shaped(op.output()).element);
        let unrolled = UNROLLED.min(self.plan.machine.lanes);
        let lists = LazyCell::new(|| {
            let matrix = constant(op.weights()).expect("the check has seen that they are constant");
            Lists::new(
                &matrix,
                &self.plan.layout(source.result()),
                &self.plan.layout(output),
                unrolled,
            )
        });
        let starts =
            self.constant(b, self.plan.symbol("list_starts", output), || lists.starts.clone());
        let outputs =
            self.constant(b, self.plan.symbol("list_outputs", output), || lists.outputs.clone());
        let weights =
            self.constant(b, self.plan.symbol("list_weights", output), || lists.weights.clone());
        let (events, sums) = (self.events(b, frame, source), self.sparse_sums(b, frame, op));

        b.repeat(b.up_to(self.event_count(b, frame, source)), |b, position| {
            let event = events.get(b, position, element, 1);
            let [from, to] =
                [0, 1].map(|next| b.to_index(starts.load(b, b.plus(event.slot, next), 1)));
            b.repeat([from, to, b.index(unrolled)], |b, first| {
                for entry in (0..unrolled).map(|next| b.plus(first, next)) {
                    let slot = b.to_index(outputs.load(b, entry, 1));
                    sums.store(
                        b,
                        slot,
                        event.add_to(b, sums.load(b, slot, 1), weights.load(b, entry, 1)),
                    );
                }
            });
        });
    }

    /// One vector of the op's output. It leaves those sums at 0 for the next step.
    pub fn drain_lists(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        op: LinearOp<'c, 'a>,
        vector: Tile<'c, 'a>,
    ) -> Value<'c, 'a> {
        let sums = self.sparse_sums(b, frame, op);
        let sum = sums.load(b, vector.start, vector.lanes);
        sums.store(b, vector.start, b.constant(vector_type(b, sums.element(), vector.lanes), 0));
        let layout = self.plan.layout(op.updated()[0]);
        op.bias().map_or(sum, |bias| b.add(sum, self.constant_tile(b, bias, &layout, vector)[0]))
    }

    fn sparse_sums(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        op: LinearOp<'c, 'a>,
    ) -> Place<'c, 'a> {
        self.scratch(b, frame, op.operation(), SUMS, shaped(op.output()).element)
    }
}
