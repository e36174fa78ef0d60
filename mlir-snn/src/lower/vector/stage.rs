//! One stage: a signal computed tile by tile, and stored wherever it is needed.

use super::delay::Cascade;
use super::emitter::{Emitter, Frame, Place, Tile, symbol};
use super::storage::Buffer;
use crate::lower::arithmetic::Arithmetic;
use crate::lower::equations::{self, States};
use crate::network::{Neurons, NodeId, Op, StateKind};
use melior::ir::Value;
use mlir_bridge::{Builder, Constant, Element, Shaped};

/// The vectors in a tile, where no dense synapse sets the width.
const TILE_VECTORS: usize = 2;

type Vectors<'c, 'a> = Vec<Value<'c, 'a>>;

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    pub fn stage(&self, b: Builder<'c, 'a>, frame: &Frame<'c, 'a>, root: NodeId) {
        let (plan, buffers) = (self.plan, &self.storage[root]);
        let (layout, sinks) = (plan[root].layout, self.sinks(root));
        let is_input = matches!(plan.network[root].op, Op::Input);
        if is_input && sinks.is_empty() && buffers.events.is_none() {
            return;
        }
        let mut width = TILE_VECTORS.min(layout.lanes);
        for member in plan.members(root) {
            match plan.network[member].op {
                Op::Linear(_) => width = plan.panel(member),
                Op::Conv(..) | Op::Pool { .. } => self.scatter(b, frame, member),
                _ => {}
            }
        }

        let none_yet = buffers.events.as_ref().map(|_| b.index(0));
        let count = Tile::cover(b, layout, width, none_yet.as_slice(), |b, tile, count| {
            let mut values = self.compute(b, frame, root, tile);
            if !is_input && (buffers.dense.is_some() || buffers.events.is_some()) {
                self.clear_holes(b, root, tile, &mut values);
            }
            for sink in &sinks {
                self.place(b, frame, sink).store_tile(b, tile, &values);
            }
            count
                .iter()
                .map(|&count| self.list_events(b, frame, root, tile, &values, count))
                .collect()
        });
        frame.event_counts.borrow_mut().extend(count.into_iter().map(|count| (root, count)));

        if let Op::Delay { steps, length } = &plan.network[root].op {
            let period = Cascade::new(steps, *length).period();
            let (cursor, first) = (self.place(b, frame, &buffers.cursor), b.index(0));
            cursor.store(b, first, equations::next_cursor(b, cursor.load(b, first, 1), period));
        }
    }

    /// The buffers that get the node's value.
    fn sinks(&self, id: NodeId) -> Vec<Option<Buffer>> {
        let (signal, inputs) = (&self.plan[id], self.plan.network.inputs().count());
        let own = self.storage[id].dense.clone().filter(|dense| !matches!(dense, Buffer::Port(..)));
        let outputs =
            signal.outputs.iter().map(|output| Buffer::Port(inputs + output, signal.layout.count));
        let carries =
            signal.carries.iter().filter_map(|&previous| self.storage[previous].carried.clone());
        own.into_iter().chain(outputs).chain(carries).map(Some).collect()
    }

    fn clear_holes(
        &self,
        b: Builder<'c, 'a>,
        id: NodeId,
        tile: Tile<'c, 'a>,
        values: &mut Vectors<'c, 'a>,
    ) {
        let layout = self.plan[id].layout;
        let masks: Vec<_> = if layout.extent() == layout.count {
            (0..tile.vectors).map(|vector| tile.mask(b, vector)).collect()
        } else {
            let ones = || {
                Constant::from_vec(
                    Shaped::new(Element::I8, &[layout.count]),
                    vec![1i8; layout.count],
                )
            };
            let occupied = self.constant(b, symbol("occupied", id), || layout.arrange(&ones()));
            occupied
                .load_tile(b, tile)
                .into_iter()
                .map(|occupied| Some(b.nonzero(occupied)))
                .collect()
        };
        for (value, mask) in values.iter_mut().zip(masks) {
            *value = mask.map_or(*value, |mask| b.only(mask, *value));
        }
    }

    /// A tile of a node that this stage computes, or that an earlier one stored.
    fn operand(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        id: NodeId,
        tile: Tile<'c, 'a>,
    ) -> Vectors<'c, 'a> {
        match self.plan[id].fused {
            true => self.compute(b, frame, id, tile),
            false => self.place(b, frame, &self.storage[id].dense).load_tile(b, tile),
        }
    }

    fn compute(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        id: NodeId,
        tile: Tile<'c, 'a>,
    ) -> Vectors<'c, 'a> {
        let (node, buffers) = (&self.plan.network[id], &self.storage[id]);
        let element = node.shaped.element;
        let load = |buffer| self.place(b, frame, buffer).load_tile(b, tile);
        let input = || self.operand(b, frame, node.inputs[0], tile).into_iter();
        let with = |what, values| input().zip(self.parameter(b, id, what, values, tile));
        match &node.op {
            Op::Input => load(&buffers.dense),
            Op::Previous { .. } => load(&buffers.carried),
            Op::State(kind) => load(&self.storage[node.inputs[0]].states[*kind]),
            Op::Constant(values) => self.parameter(b, id, "values", values, tile),
            Op::Alias if self.plan[node.inputs[0]].layout == self.plan[id].layout => {
                input().collect()
            }
            Op::Alias => self.rearrange(b, frame, id, tile),
            Op::Sum => node.inputs[1..].iter().fold(input().collect(), |sums: Vectors, &term| {
                sums.into_iter()
                    .zip(self.operand(b, frame, term, tile))
                    .map(|(sum, term)| b.add(sum, term))
                    .collect()
            }),
            Op::Linear(_) => self.linear(b, frame, id, tile),
            Op::Conv(..) | Op::Pool { .. } => self.drain(b, frame, id, tile),
            Op::Rescale(rescale) => input().map(|x| equations::rescale(b, x, *rescale)).collect(),
            Op::Convert { unit } => {
                input().map(|x| equations::convert(b, x, *unit, element)).collect()
            }
            Op::Scale(factors, narrowing) => with("factors", factors)
                .map(|(x, factor)| equations::scale(b, x, factor, *narrowing, element))
                .collect(),
            Op::Threshold(levels) => with("thresholds", levels)
                .map(|(x, level)| equations::threshold(b, x, level, element))
                .collect(),
            Op::Delay { steps, length } => {
                self.delay(b, frame, id, tile, &Cascade::new(steps, *length), input().collect())
            }
            Op::Neuron(neurons) => self.neurons(b, frame, id, tile, neurons),
        }
    }

    fn rearrange(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        id: NodeId,
        tile: Tile<'c, 'a>,
    ) -> Vectors<'c, 'a> {
        let source = self.plan.network[id].inputs[0];
        let table = || self.plan[id].layout.table(|element| self.plan[source].layout.slot(element));
        let slots = self.constant(b, symbol("sources", id), table).load_tile(b, tile);
        let values = self.place(b, frame, &self.storage[source].dense);
        slots.into_iter().map(|slots| values.gather(b, slots, tile.lanes)).collect()
    }

    fn neurons(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        id: NodeId,
        tile: Tile<'c, 'a>,
        neurons: &Neurons,
    ) -> Vectors<'c, 'a> {
        let (node, states) = (&self.plan.network[id], &self.storage[id].states);
        let inputs = self.operand(b, frame, node.inputs[0], tile);
        let has_current = neurons.dynamics.has_current;
        let currents = has_current.then(|| self.place(b, frame, &states[StateKind::Current]));
        let voltages = self.place(b, frame, &states[StateKind::Voltage]);
        let step = |(vector, input)| {
            let one = Tile { start: tile.slot(b, vector), vectors: 1, ..tile };
            let dynamics = neurons.dynamics.map(|parameter, each| {
                self.parameter(b, id, parameter.name(has_current), each, one)[0]
            });
            let load = |states: Place<'c, 'a>| states.load(b, one.start, one.lanes);
            let old = States { current: currents.map(load), voltage: load(voltages) };
            let (new, output) = equations::neuron(b, &dynamics, input, old, node.shaped.element);
            currents
                .zip(new.current)
                .inspect(|(currents, current)| currents.store(b, one.start, *current));
            voltages.store(b, one.start, new.voltage);
            output
        };
        inputs.into_iter().enumerate().map(step).collect()
    }
}
