//! Random networks of odd sizes, from every op and rule, for tests.
//!
//! In float, the order of a sum must not decide a spike. So synapses take only *exact* signals,
//! which are small multiples of a power of two, as their weights are.

use super::{Narrowing, Network, Neurons, Node, NodeId, Op, Output, Rescale, StateKind, Synapse};
use crate::dialect::{Coefficient, Dynamics, Fire, Firing, Parameter, Reset, Sliding, Window};
use fastrand::Rng;
use mlir_bridge::{Constant, Element, Number, Shaped};

const D_SCALE: i64 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Build {
    Ordinary,
    /// Many small layers.
    Deep,
    /// More weights than the caches hold.
    Wide,
}

pub struct Generator {
    build: Build,
    rng: Rng,
    /// The type of currents and voltages: a float, or i32 for fixed point.
    state: Element,
    network: Network,
    /// The signals that synapses may read.
    exact: Vec<NodeId>,
    /// The signals of the states' type.
    currents: Vec<NodeId>,
}

impl Generator {
    pub fn network(seed: u64, state: Element, build: Build) -> Network {
        let mut generator = Self {
            rng: Rng::with_seed(seed),
            state,
            build,
            network: Network::default(),
            exact: Vec::new(),
            currents: Vec::new(),
        };
        for input in 0..generator.rng.usize(1..=2) {
            let shaped = Shaped::new(generator.narrow(), &generator.shape());
            let id = generator
                .network
                .add(Node::new(Op::Input, &[], shaped).named(&format!("input{input}")));
            generator.exact.push(id);
        }
        let layers = match build {
            Build::Ordinary => generator.rng.usize(1..=4),
            Build::Deep => 12,
            Build::Wide => 1,
        };
        (0..layers).for_each(|_| generator.layer());
        generator.network
    }

    /// The type of spikes and weights.
    fn narrow(&self) -> Element {
        if self.state.is_float() { self.state } else { Element::I8 }
    }

    fn shape(&mut self) -> Vec<usize> {
        let rng = &mut self.rng;
        match rng.u8(0..5) {
            _ if self.build == Build::Wide => {
                vec![rng.usize(1100..1500) * if self.state.is_float() { 5 } else { 9 } / 4]
            }
            _ if self.build == Build::Deep => vec![rng.usize(1..40) * [1, 6][rng.usize(..2)]],
            0 => vec![rng.usize(1..20)],
            1 | 2 => vec![rng.usize(20..300)],
            3 => vec![rng.usize(1..7), rng.usize(3..24)],
            _ => vec![[1, 2, 3, 6, 18][rng.usize(..5)], rng.usize(3..9), rng.usize(3..9)],
        }
    }

    fn add(&mut self, op: Op, inputs: &[NodeId], element: Element, shape: &[usize]) -> NodeId {
        self.network.add(Node::new(op, inputs, Shaped::new(element, shape)))
    }

    fn shape_of(&self, id: NodeId) -> Vec<usize> {
        self.network[id].shaped.shape.clone()
    }

    fn output(&mut self, source: NodeId) {
        self.network
            .outputs
            .push(Output { name: format!("output{}", self.network.outputs.len()), source });
    }

    /// A multiple of 1/8 in the range, in the states' type.
    fn eighths(&mut self, range: std::ops::RangeInclusive<i64>) -> Number {
        let eighths = self.rng.i64(range);
        if self.state.is_float() {
            (eighths as f64 / 8.0).into()
        } else {
            (eighths << (D_SCALE - 3)).into()
        }
    }

    fn constant(
        &mut self,
        element: Element,
        shape: &[usize],
        mut draw: impl FnMut(&mut Self) -> Number,
    ) -> Constant {
        Constant::from_numbers(Shaped::new(element, shape), std::iter::repeat_with(|| draw(self)))
    }

    /// Synapses into neurons, perhaps with a loop, a skip and a tail of other ops.
    fn layer(&mut self) {
        let source =
            self.exact[self.rng.usize(self.exact.len().saturating_sub(2)..self.exact.len())];
        let first = self.synapse(source, None);
        let (shape, mut terms) = (self.shape_of(first), vec![first]);
        let previous = self.rng.bool().then(|| {
            let initial = self
                .rng
                .bool()
                .then(|| self.constant(self.narrow(), &shape, |all| all.rng.i64(0..3).into()));
            let previous =
                self.add(Op::Previous { source: first, initial }, &[], self.narrow(), &shape);
            terms.push(self.synapse(previous, Some(&shape)));
            previous
        });
        if self.rng.u8(..3) == 0 {
            let skip = self.exact[self.rng.usize(..self.exact.len())];
            terms.push(self.synapse(skip, Some(&shape)));
        }
        terms.extend(
            self.currents.iter().find(|&&earlier| self.network[earlier].shaped.shape == shape),
        );
        let mut current =
            if terms.len() > 1 { self.add(Op::Sum, &terms, self.state, &shape) } else { first };
        if self.rng.u8(..4) == 0 {
            let factors = self.constant(self.narrow(), &shape, |all| all.rng.i64(-1..3).into());
            let narrowing =
                Narrowing { shift: self.sometimes(0..3), limit: self.sometimes(100..2000) };
            current = self.add(Op::Scale(factors, narrowing), &[current], self.state, &shape);
        }
        if self.rng.u8(..4) == 0 {
            self.currents.push(current);
            self.output(current);
        }

        let mut spikes = self.neurons(current);
        if self.rng.u8(..4) == 0 {
            let (length, uniform) = (self.rng.usize(1..9), self.rng.bool());
            let steps = self.constant(Element::I32, &shape, |all| {
                if uniform { 5 } else { all.rng.i64(-1..9) }.into()
            });
            spikes = self.add(Op::Delay { steps, length }, &[spikes], self.narrow(), &shape);
        }
        if let Some(Op::Previous { source, .. }) = previous.map(|id| &mut self.network[id].op) {
            *source = spikes;
        }
        self.output(spikes);
        let pooled = self.pool(spikes);
        self.exact.push(pooled.unwrap_or(spikes));
    }

    fn sliding(&mut self, rank: usize) -> Sliding {
        let mut each = |range: std::ops::Range<i64>| {
            Some((0..rank).map(|_| self.rng.i64(range.clone())).collect())
        };
        Sliding {
            stride: each(1..4),
            padding: each(0..3),
            padding_end: each(0..3),
            dilation: each(1..4),
        }
    }

    fn pool(&mut self, source: NodeId) -> Option<NodeId> {
        let (mean, Sliding { stride, padding, .. }) = (self.rng.bool(), self.sliding(2));
        let kernel = if mean { [2, 2] } else { [self.rng.i64(1..4), self.rng.i64(1..4)] };
        let window = Window::pool(
            &self.shape_of(source),
            &kernel,
            Sliding { stride, padding, ..Sliding::default() },
        )
        .ok()?;
        let shape = window.output_shape();
        let pooled = self.add(Op::Pool { mean, window }, &[source], self.narrow(), &shape);
        self.output(pooled);
        Some(pooled)
    }

    /// A convolution where one fits, or else a dense synapse.
    fn synapse(&mut self, mut source: NodeId, wanted: Option<&[usize]>) -> NodeId {
        let input = self.shape_of(source);
        let rank = input.len() - 1;
        let groups = [1, 2, 3, input[0]]
            .into_iter()
            .filter(|groups| input[0].is_multiple_of(*groups))
            .nth(self.rng.usize(..3))
            .unwrap_or(1);
        let (outputs, kernel, sliding) = match wanted {
            Some(wanted) => (
                wanted[0],
                vec![3; rank],
                Sliding { padding: Some(vec![1; rank]), ..Sliding::default() },
            ),
            None => (
                groups * self.rng.usize(1..=(40 / groups).max(1)),
                (0..rank).map(|_| self.rng.usize(1..7)).collect(),
                self.sliding(rank),
            ),
        };
        let mut weights = [vec![outputs, input[0] / groups], kernel].concat();
        let window = Window::convolution(rank, &input, &weights, groups as i64, sliding).ok();
        let window = window.filter(|window| {
            rank > 0 && wanted.is_none_or(|wanted| wanted == window.output_shape())
        });
        let shape = window
            .as_ref()
            .map(Window::output_shape)
            .or(wanted.map(<[_]>::to_vec))
            .unwrap_or_else(|| self.shape());
        if window.is_none() {
            weights = vec![shape.iter().product(), input.iter().product()];
            source = self.add(Op::Alias, &[source], self.narrow(), &weights[1..]);
        }

        let is_float = self.state.is_float();
        let weight = |all: &mut Self| {
            if is_float { all.eighths(-4..=4) } else { all.rng.i64(-128..128).into() }
        };
        let (sums, w_scale) = if is_float {
            (self.state, None)
        } else {
            ([Element::I16, Element::I32][self.rng.usize(..2)], Some(self.rng.i64(6..11)))
        };
        let bias = self.rng.bool().then(|| self.constant(sums, &weights[..1], weight));
        let synapse =
            Synapse { weights: self.constant(self.narrow(), &weights, weight), bias, w_scale };
        let mut id = match window {
            Some(window) => self.add(Op::Conv(synapse, window), &[source], sums, &shape),
            None => self.add(Op::Linear(synapse), &[source], sums, &weights[..1]),
        };
        if self.shape_of(id) != shape {
            id = self.add(Op::Alias, &[id], sums, &shape);
        }
        let limit = self.sometimes(100..2000);
        w_scale.map_or(id, |w_scale| {
            self.add(
                Op::Rescale(Rescale { w_scale, d_scale: D_SCALE, limit }),
                &[id],
                self.state,
                &shape,
            )
        })
    }

    /// A setting that only fixed point has, and need not have.
    fn sometimes(&mut self, range: std::ops::Range<i64>) -> Option<i64> {
        (!self.state.is_float() && self.rng.bool()).then(|| self.rng.i64(range))
    }

    /// Returns their spikes, or else those of a threshold after them.
    fn neurons(&mut self, input: NodeId) -> NodeId {
        let (shape, has_current) = (self.shape_of(input), self.rng.bool());
        let (fire, reset) = (
            Fire::CASES[self.rng.usize(..Fire::CASES.len())],
            Reset::CASES[self.rng.usize(..Reset::CASES.len())],
        );
        let max_spikes = (fire == Fire::Count && self.rng.bool()).then(|| self.rng.i64(1..4));
        let firing = (self.rng.u8(..5) > 0).then_some(Firing { fire, reset, max_spikes });
        let parameters = enum_map::EnumMap::from_fn(|parameter| {
            let (applies, is_optional, range) = match parameter {
                Parameter::CurDecay => (has_current, false, 0..=6),
                Parameter::CurGain => (has_current, true, 1..=8),
                Parameter::Decay => (true, false, 0..=8),
                Parameter::Gain => (true, true, 1..=8),
                Parameter::Drift => (true, true, -1..=2),
                Parameter::Threshold => (firing.is_some(), false, 8..=24),
                Parameter::VReset => (firing.is_some(), true, -8..=2),
                Parameter::VMin => (true, true, -8..=2),
            };
            let may_vary = firing.is_some() || parameter != Parameter::VMin;
            (applies && !(is_optional && self.rng.bool())).then(|| match self.rng.u8(..4) {
                0 if may_vary => Coefficient::PerNeuron(
                    self.constant(self.state, &shape, |all| all.eighths(range.clone())),
                ),
                _ => Coefficient::Uniform(self.eighths(range)),
            })
        });
        let dynamics = Dynamics {
            has_current,
            firing,
            d_scale: (!self.state.is_float()).then_some(D_SCALE),
            limit: self.sometimes(500..3000),
            parameters,
        };
        let mut neurons = Neurons::at_rest(dynamics);
        neurons.initial[StateKind::Voltage] =
            self.rng.bool().then(|| self.constant(self.state, &shape, |all| all.eighths(-8..=16)));
        let kind = neurons.states()[0];

        let element = if firing.is_some() { self.narrow() } else { self.state };
        let mut id = self.add(Op::Neuron(Box::new(neurons)), &[input], element, &shape);
        if self.rng.bool() {
            let state = self.add(Op::State(kind), &[id], self.state, &shape);
            self.output(state);
        }
        // Float counts are unbounded, and in a loop they would outgrow exact sums.
        if firing.is_none() || (fire == Fire::Count && self.state.is_float()) {
            self.output(id);
            let levels = self.constant(self.state, &shape, |all| all.eighths(0..=12));
            id = self.add(Op::Threshold(levels), &[id], self.narrow(), &shape);
        }
        id
    }
}
