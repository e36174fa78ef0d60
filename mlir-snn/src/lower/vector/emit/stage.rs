//! One stage: its signals are computed tile by tile, and stored wherever they are needed.

use super::delay::Delay;
use super::emitter::{Emitter, Frame};
use super::lookup::Lookup;
use super::panels::Panels;
use super::place::{Tile, in_lanes, vector_type};
use super::plan::Home;
use super::scatter::Scattered;
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::constants::is_constant;
use crate::dialect::forms::results;
use crate::dialect::operands::is_arithmetic;
use crate::dialect::types::{is_mask, scalar_type};
use crate::dialect::{DelayOp, EventsOp, GatherOp, LinearOp, PoolOpInterface, Window, shaped};
use crate::lower::vector::kernel::{events_of, works_slot_by_slot};
use crate::lower::vector::layout::Layout;
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, Value};
use mlir_bridge::dialect::arith;
use mlir_bridge::{Builder, Constant, Element, Shaped, ValueId, View};
use std::collections::HashMap;

/// The vectors in a tile, where no dense synapse sets the width.
const TILE_VECTORS: usize = 2;

/// How one op of a stage gives a vector, with what was made ready for that before the sweep.
enum Kernel<'c, 'a> {
    /// The op itself, on vectors.
    Arithmetic,
    /// Its operand, as it is.
    Copy,
    Panels(Panels<'c, 'a>),
    Sparse(LinearOp<'c, 'a>),
    Scattered(Box<Scattered<'c, 'a>>),
    Gather(Lookup<'c, 'a>),
    Pool(Lookup<'c, 'a>, PoolOpInterface<'c, 'a>),
    Delay(Delay<'c, 'a>),
}

/// What is known of one vector of the stage's slots.
type Vectors<'c, 'a> = HashMap<ValueId, Value<'c, 'a>>;

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    pub fn stage(&self, b: Builder<'c, 'a>, frame: &Frame<'c, 'a>, ops: &[OperationRef<'c, 'a>]) {
        let (layout, linears) = (self.plan.layout(results(ops[0])[0]), self.panels(ops, true));
        let width = linears.first().map_or(TILE_VECTORS.min(layout.lanes), |linear| linear.width);
        let kernels: Vec<_> = ops
            .iter()
            .map(|&op| (op, self.prepare(b.at(op.location()), frame, op, &linears)))
            .collect();
        // With some of its terms cleared, what is left of a state's formula may not be stable.
        let clears_states = ops.iter().any(|&op| self.plan.operand_to_clear(op).is_some());
        let lists: Vec<_> = ops.iter().copied().filter_map(EventsOp::cast).collect();

        let counts =
            Tile::cover(b, &layout, width, &vec![b.index(0); lists.len()], |b, tile, counts| {
                // A dense synapse keeps a whole tile's sums in registers. All else takes a vector at a time.
                let mut vectors = vec![Vectors::new(); tile.vectors];
                for &linear in &linears {
                    let sums = self.fused_sums(
                        b.at(linear.op.operation().location()),
                        frame,
                        linear,
                        tile,
                    );
                    vectors
                        .iter_mut()
                        .zip(sums)
                        .for_each(|(known, sum)| _ = known.insert(linear.output.into(), sum));
                }
                for (index, known) in vectors.iter_mut().enumerate() {
                    let vector = tile.vector(b, index);
                    for (op, kernel) in &kernels {
                        let value =
                            self.compute(b.at(op.location()), frame, *op, kernel, vector, known);
                        known.insert(results(*op)[0].into(), value);
                    }
                    // Only now, so that each state is read before it is written.
                    ops.iter().for_each(|&op| {
                        self.store(b, frame, results(op)[0], vector, known, clears_states)
                    });
                }
                let list = |(&events, &count): (&EventsOp<'c, 'a>, &Value<'c, 'a>)| {
                    let signal = events.result();
                    let is_input =
                        matches!(self.plan.home(events.input()), Some(Home::Port { .. }));
                    let fired = |(index, known): (usize, &Vectors<'c, 'a>)| {
                        let (nonzero, layout) =
                            (b.nonzero(known[&signal.into()]), self.plan.layout(signal));
                        // An input is loaded with zeros past its end.
                        let occupied =
                            self.occupied(b, &layout, tile.vector(b, index)).filter(|_| !is_input);
                        occupied.map_or(nonzero, |occupied| b.value(arith::andi(nonzero, occupied)))
                    };
                    let masks: Vec<_> = vectors.iter().enumerate().map(fired).collect();
                    self.list_events(b, frame, events, tile, &masks, count)
                };
                lists.iter().zip(counts).map(list).collect()
            });
        frame
            .event_counts
            .borrow_mut()
            .extend(lists.iter().map(|events| events.result().into()).zip(counts));
    }

    fn prepare(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        op: OperationRef<'c, 'a>,
        linears: &[Panels<'c, 'a>],
    ) -> Kernel<'c, 'a> {
        if let Some(&linear) = linears.iter().find(|linear| linear.op.operation() == op) {
            Kernel::Panels(linear)
        } else if let Some((sparse, events)) = LinearOp::cast(op).zip(events_of(op)) {
            self.add_lists(b, frame, sparse, events);
            Kernel::Sparse(sparse)
        } else if let Some((window, events)) = Window::of(op).zip(events_of(op)) {
            Kernel::Scattered(self.scatter(b, frame, op, &window, events).into())
        } else if let Some((window, pool)) = Window::of(op).zip(PoolOpInterface::cast(op)) {
            Kernel::Pool(self.pool_lookup(b, frame, (pool.input(), results(op)[0]), &window), pool)
        } else if let Some(gather) = GatherOp::cast(op) {
            Kernel::Gather(self.gather_lookup(b, frame, gather))
        } else if let Some(delay) = DelayOp::cast(op) {
            Kernel::Delay(self.begin_delay(b, frame, delay))
        } else if is_arithmetic(op) {
            Kernel::Arithmetic
        } else {
            assert!(
                works_slot_by_slot(op),
                "{} has no kernel",
                op.name().as_string_ref().as_str().unwrap_or_default()
            );
            Kernel::Copy
        }
    }

    fn compute(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        op: OperationRef<'c, 'a>,
        kernel: &Kernel<'c, 'a>,
        vector: Tile<'c, 'a>,
        known: &mut Vectors<'c, 'a>,
    ) -> Value<'c, 'a> {
        let result = results(op)[0];
        let mut operand = |value: Value<'c, 'a>| {
            if is_constant(value) {
                return self.constant_tile(b, value, &self.plan.layout(result), vector)[0];
            }
            *known.entry(value.into()).or_insert_with(|| {
                let loaded = self.stored(b, frame, value).load_tile(b, vector)[0];
                if is_mask(value) { b.nonzero(loaded) } else { loaded }
            })
        };
        match kernel {
            Kernel::Arithmetic => {
                let mut operands: Vec<_> = op.operands().map(operand).collect();
                if let Some(index) = self.plan.operand_to_clear(op) {
                    operands[index] =
                        self.clear_operand(b, &self.plan.layout(result), vector, operands[index]);
                }
                results(b.copy(op, &operands, &[in_lanes(scalar_type(result), vector.lanes)]))[0]
            }
            Kernel::Copy => operand(op.operands().next().expect("it has an input")),
            Kernel::Panels(linear) => operand(linear.output),
            Kernel::Sparse(op) => self.drain_lists(b, frame, *op, vector),
            Kernel::Scattered(scattered) => self.drain(b, frame, scattered, vector),
            Kernel::Gather(lookup) => lookup.read(b, vector),
            Kernel::Pool(lookup, pool) => lookup.pool(b, *pool, vector),
            Kernel::Delay(delay) => self.delay(b, frame, delay, vector, operand(delay.op.input())),
        }
    }

    /// Writes one vector of a signal to its own buffer, and to the states and outputs that it is.
    fn store(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        signal: Value<'c, 'a>,
        vector: Tile<'c, 'a>,
        known: &Vectors<'c, 'a>,
        clears_states: bool,
    ) {
        let value = known[&signal.into()];
        let cleared = || {
            let occupied = self.occupied(b, &self.plan.layout(signal), vector);
            occupied.map_or(value, |occupied| b.only(occupied, value))
        };
        let write = |home: Home, value| {
            self.place(b, frame, home, &shaped(signal)).store_tile(b, vector, &[value])
        };
        if let Some(home) = self.plan.home(signal) {
            let as_bytes =
                || b.value(arith::extui(vector_type(b, Element::I8, vector.lanes), value));
            let value = if is_mask(signal) { as_bytes() } else { value };
            // A matrix product multiplies the holes by weights of 0, which a NaN would survive. Other
            // signals keep their holes as computed: a divisor's, for one, must not be 0.
            write(home, if self.plan.is_listed(signal) { cleared() } else { value });
        }
        for &home in self.plan.sinks(signal) {
            if clears_states && matches!(home, Home::State(_)) {
                write(home, cleared());
            } else {
                write(home, value);
            }
        }
    }

    /// The mask of a vector's slots that hold an element, unless all are sure to.
    fn occupied(
        &self,
        b: Builder<'c, 'a>,
        layout: &Layout,
        vector: Tile<'c, 'a>,
    ) -> Option<Value<'c, 'a>> {
        let count = layout.count();
        if layout.extent == count {
            return vector.mask(b, 0);
        }
        let occupied =
            self.constant(b, format!("snn_occupied_{}", self.layout_number(layout)), || {
                layout.arrange(&Constant::from_vec(
                    Shaped::new(Element::I8, &[count]),
                    vec![1i8; count],
                ))
            });
        Some(b.nonzero(occupied.load_tile(b, vector)[0]))
    }
}
