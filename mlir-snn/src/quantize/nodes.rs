//! Translates a float network node by node.

use super::details::{self, Details};
use super::magnitudes::Magnitudes;
use super::neurons::{
    INPUT_LIMIT, Plan, STATE_LIMIT, WANTED_FAINT_LEVELS, add_steady_input, integers,
};
use super::signals::{Demand, I32_BOUND, Signal, Signals};
use super::synapses::{Matrix, per_element};
use super::{InputRange, Quantized, largest, power_of_two_above, weights};
use crate::dialect::Fire;
use crate::network::{Network, NodeId, Op, Output, StateKind, Synapse};
use itertools::Itertools;
use mlir_bridge::{Constant, Element, Shaped};
use std::collections::HashMap;

/// A signal that no user has a demand on gets this many integers for its likely magnitude.
const FREE_LEVELS: f64 = (1 << 20) as f64;

/// It gets up to this many where it has faint parts.
const MOST_FREE_LEVELS: f64 = (1 << 24) as f64;

/// The fewest integers that the small weights of a split synapse may be worth in its result.
const FEWEST_PART_LEVELS: f64 = 32.0;

struct Quantizer<'n> {
    float: &'n Network,
    magnitudes: &'n Magnitudes,
    details: &'n [Details],
    plans: HashMap<NodeId, Plan>,
    demands: Vec<Demand>,
    /// The only user of each node that has just one, and is no output.
    users: Vec<Option<NodeId>>,
    /// What rounding took from the biases that feed each layer of neurons, in real units.
    owed: HashMap<NodeId, Vec<f64>>,
    signals: Signals,
    done: Vec<Signal>,
}

pub fn quantize(float: &Network, magnitudes: &Magnitudes) -> Result<Quantized, String> {
    let blame = |id: NodeId, why| {
        let name = float[id]
            .name
            .as_ref()
            .map_or("an unnamed node".into(), |name| format!("node '{name}'"));
        format!("{name} cannot be quantized: it {why}")
    };
    let details = details::find(float, magnitudes);
    let mut plans = HashMap::new();
    for id in float.ids() {
        if let Op::Neuron(neurons) = &float[id].op {
            let input = float[id].inputs[0].0;
            let plan = Plan::new(neurons, magnitudes.of[input], details[input].faintest);
            plans.insert(id, plan.map_err(|why| blame(id, why))?);
        }
    }
    let users = only_users(float);
    let demands = demands(float, magnitudes, &details, &users, &plans);
    let mut quantizer = Quantizer {
        float,
        magnitudes,
        details: &details,
        plans,
        demands,
        users,
        owed: HashMap::new(),
        signals: Signals::new(float),
        done: Vec::new(),
    };
    for id in float.ids() {
        quantizer.signals.owner = (id, float[id].late);
        let signal = quantizer.node(id).map_err(|why| blame(id, why))?;
        let node = &mut quantizer.signals.result.network[signal.id];
        node.name = node.name.take().or(float[id].name.clone());
        quantizer.done.push(signal);
    }
    for id in float.ids() {
        quantizer.close_loop(id).map_err(|why| blame(id, why))?;
    }

    let mut result = quantizer.signals.result;
    result.twins = quantizer.done.iter().map(|signal| signal.id).collect();
    result.network.outputs = float
        .outputs
        .iter()
        .map(|output| Output { source: result.twins[output.source.0], ..output.clone() })
        .collect();
    Ok(result)
}

fn only_users(float: &Network) -> Vec<Option<NodeId>> {
    let mut users = vec![Vec::new(); float.nodes.len()];
    for id in float.ids() {
        float[id].sources().for_each(|source| users[source.0].push(id));
    }
    float.outputs.iter().for_each(|output| users[output.source.0].clear());
    users.into_iter().map(|users| users.into_iter().exactly_one().ok()).collect()
}

/// The unit and bound to make each node in, where it has a choice. A node with one user is made
/// just as that user needs it.
fn demands(
    float: &Network,
    magnitudes: &Magnitudes,
    details: &[Details],
    users: &[Option<NodeId>],
    plans: &HashMap<NodeId, Plan>,
) -> Vec<Demand> {
    let free = |id: NodeId| {
        let likely = Some(magnitudes.of[id.0].likely).filter(|&likely| likely > 0.0).unwrap_or(1.0);
        let unit = (details[id.0].faintest / WANTED_FAINT_LEVELS)
            .clamp(likely / MOST_FREE_LEVELS, likely / FREE_LEVELS);
        Demand::new(power_of_two_above(unit), INPUT_LIMIT)
    };
    let mut demands: Vec<_> = float.ids().map(free).collect();
    for id in float.ids().rev() {
        for &input in float[id].inputs.iter().filter(|input| users[input.0].is_some()) {
            demands[input.0] = match (&float[id].op, plans.get(&id)) {
                (_, Some(plan)) => input_demand(plan),
                (Op::Sum, _) => term_demand(demands[id.0], &float[id].inputs, input, magnitudes),
                (Op::Alias | Op::Delay { .. }, _) => demands[id.0],
                _ => continue,
            };
        }
    }
    demands
}

fn input_demand(plan: &Plan) -> Demand {
    Demand {
        unit: plan.input_unit,
        bound: INPUT_LIMIT,
        d_scale: plan.neurons.dynamics.d_scale.unwrap_or(0),
    }
}

/// Half of a sum's range is shared equally, and half by how large each term can get.
fn term_demand(sum: Demand, terms: &[NodeId], term: NodeId, magnitudes: &Magnitudes) -> Demand {
    let worst = |id: &NodeId| magnitudes.of[id.0].worst.clamp(1e-100, 1e100);
    let share =
        (worst(&term) / terms.iter().map(worst).sum::<f64>() + 1.0 / terms.len() as f64) / 2.0;
    Demand { bound: (sum.bound * share).floor(), ..sum }
}

impl Quantizer<'_> {
    fn node(&mut self, id: NodeId) -> Result<Signal, String> {
        let (node, demand) = (&self.float[id], self.demands[id.0]);
        let shaped = |element| Shaped::new(element, &node.shaped.shape);
        let inputs: Vec<_> = node.inputs.iter().map(|input| self.done[input.0]).collect();
        let signals = &mut self.signals;
        Ok(match &node.op {
            Op::Input => {
                let (element, unit) = self.fixed_format(id).expect("an input has a range");
                let signal = self.signals.add(
                    Op::Input,
                    &[],
                    shaped(element),
                    unit.unwrap_or(1.0),
                    magnitude(element),
                );
                self.signals.result.network[signal.id].unit = unit;
                signal
            }
            Op::Previous { source, initial } => {
                let format = self.fixed_format(*source).filter(|_| initial.is_none());
                let (element, unit, bound) = match format {
                    Some((element, unit)) => (
                        element,
                        unit.unwrap_or(1.0),
                        magnitude(element)
                            .min(self.magnitudes.of[id.0].worst / unit.unwrap_or(1.0)),
                    ),
                    None => (Element::I32, demand.unit, demand.bound),
                };
                let initial =
                    initial.as_ref().map(|values| rounded(values, unit, bound)).transpose()?;
                self.signals.add(
                    Op::Previous { source: id, initial },
                    &[],
                    shaped(element),
                    unit,
                    bound,
                )
            }
            Op::Constant(values) => {
                let values = rounded(values, demand.unit, demand.bound)?;
                let bound = largest(&values);
                signals.add(Op::Constant(values), &[], shaped(Element::I32), demand.unit, bound)
            }
            Op::Alias | Op::Delay { .. } | Op::Convert { .. } => {
                let op =
                    if matches!(node.op, Op::Delay { .. }) { node.op.clone() } else { Op::Alias };
                signals.add(
                    op,
                    &inputs,
                    shaped(signals.shaped(inputs[0]).element),
                    inputs[0].unit,
                    inputs[0].bound,
                )
            }
            Op::Sum => {
                let demands = node
                    .inputs
                    .iter()
                    .map(|&term| term_demand(demand, &node.inputs, term, self.magnitudes));
                let terms =
                    inputs.iter().zip(demands).map(|(&term, demand)| signals.deliver(term, demand));
                let terms: Vec<_> = terms.collect::<Result<_, _>>()?;
                let bound = terms.iter().map(|term| term.bound).sum();
                signals.add(Op::Sum, &terms, shaped(Element::I32), demand.unit, bound)
            }
            Op::Linear(synapse) | Op::Conv(synapse, _) => self.synapse(id, synapse, inputs[0])?,
            // A mean is a sum in a smaller unit, which is exact.
            Op::Pool { mean, window } => {
                let taps = window.taps() as f64;
                let input = signals.narrow(
                    inputs[0],
                    self.magnitudes.of[node.inputs[0].0].likely,
                    (I32_BOUND / taps).floor(),
                );
                let least = signals.shaped(input).element;
                let fits = |element: &Element| {
                    element.bits() >= least.bits() && input.bound * taps < magnitude(*element)
                };
                let element =
                    [Element::I8, Element::I16].into_iter().find(fits).unwrap_or(Element::I32);
                let unit = if *mean { input.unit / taps } else { input.unit };
                signals.add(
                    Op::Pool { mean: false, window: window.clone() },
                    &[input],
                    shaped(element),
                    unit,
                    input.bound * taps,
                )
            }
            Op::Scale(factors, _) => {
                let factors: Vec<_> = factors.numbers().map(|factor| factor.to_f64()).collect();
                signals.multiply(inputs[0], &factors, demand)?
            }
            Op::Threshold(levels) => {
                let input = signals.convert(inputs[0], Element::I32);
                let levels = integers(levels, |level| {
                    (level / input.unit).floor().clamp(-I32_BOUND, I32_BOUND) as i64
                });
                signals.add(Op::Threshold(levels), &[input], shaped(Element::I8), 1.0, 1.0)
            }
            Op::Neuron(_) => self.neurons(id, inputs[0])?,
            Op::State(kind) => self.state(node.inputs[0], inputs[0], *kind),
            Op::Rescale(_) => unreachable!("a float network has none"),
        })
    }

    /// The type and scale of a node that has no choice of them: an input, or spikes.
    fn fixed_format(&self, id: NodeId) -> Option<(Element, Option<f64>)> {
        Some(match (&self.float[id].op, self.magnitudes.ranges[id.0]) {
            (_, Some(range)) if range.fits_i8() => (Element::I8, None),
            (_, Some(InputRange::Whole(most) | InputRange::Real(most))) => {
                (Element::I16, Some(power_of_two_above(2.0 * most / magnitude(Element::I16))))
            }
            (Op::Threshold(_), _) => (Element::I8, None),
            (Op::Neuron(neurons), _) if neurons.dynamics.firing?.fire == Fire::Count => {
                (Element::I16, None)
            }
            (Op::Neuron(_), _) => (Element::I8, None),
            _ => return None,
        })
    }

    fn synapse(&mut self, id: NodeId, synapse: &Synapse, input: Signal) -> Result<Signal, String> {
        let (node, demand) = (&self.float[id], self.demands[id.0]);
        let fan_in = (synapse.weights.shaped().count() / synapse.weights.shaped().shape[0]) as f64;
        let most = ((I32_BOUND - weights::BIAS_LIMIT) / (127.0 * fan_in)).floor();
        if most < 1.0 {
            return Err(format!(
                "has {fan_in} inputs to each output, and their sum could overflow an i32"
            ));
        }
        let input = self.signals.narrow(input, self.magnitudes.of[node.inputs[0].0].likely, most);

        if self.details[id.0]
            .finest_part
            .is_some_and(|part| part < FEWEST_PART_LEVELS * demand.unit)
        {
            return Err("has weights that differ in size by more than an i32 resolves".into());
        }
        let whole = weights::values(&synapse.weights);
        let parts = match &self.details[id.0].parts[..] {
            [] => vec![&*whole],
            parts => parts.iter().map(Vec::as_slice).collect(),
        };
        let demand = Demand { bound: (demand.bound / parts.len() as f64).floor(), ..demand };
        let mut terms = Vec::new();
        let mut squared_errors = 0.0;
        let mut remainders = None;
        for (index, weights) in parts.iter().enumerate() {
            let matrix = Matrix {
                weights,
                shape: &synapse.weights.shaped().shape,
                bias: synapse.bias.as_ref().filter(|_| index == 0),
                window: if let Op::Conv(_, window) = &node.op { Some(window) } else { None },
                output_shape: &node.shaped.shape,
            };
            let applied = self.signals.apply(&matrix, input, demand)?;
            terms.push(applied.signal);
            squared_errors += applied.squared_errors;
            remainders = remainders.or(applied.bias_remainders);
        }
        let squares: f64 = whole.iter().map(|&weight| f64::from(weight).powi(2)).sum();
        let error = (squared_errors / squares.max(f64::MIN_POSITIVE)).sqrt();
        self.signals.result.weight_errors.push((id, error));

        let sum = if let [only] = terms[..] { only } else { self.signals.sum(&terms) };
        Ok(match remainders {
            Some(each) => self.restore_bias(id, sum, &per_element(&each, node.shaped.count())),
            None => sum,
        })
    }

    /// A synapse rounds each bias to its row's weight step. A bias acts in every step, so that is
    /// too coarse, and the remainder is added apart. That is cheapest in the neurons that it feeds.
    fn restore_bias(&mut self, synapse: NodeId, sum: Signal, remainders: &[f64]) -> Signal {
        let mut users = std::iter::successors(self.users[synapse.0], |user| self.users[user.0]);
        let end = users.find(|&user| !matches!(self.float[user].op, Op::Sum | Op::Alias));
        let Some(neurons) = end.filter(|end| self.plans.contains_key(end)) else {
            return self.signals.offset(sum, remainders);
        };
        let owed = self.owed.entry(neurons).or_insert_with(|| vec![0.0; remainders.len()]);
        owed.iter_mut().zip(remainders).for_each(|(owed, remainder)| *owed += remainder);
        sum
    }

    fn neurons(&mut self, id: NodeId, input: Signal) -> Result<Signal, String> {
        let plan = &self.plans[&id];
        let mut input = self.signals.deliver(input, input_demand(plan))?;
        let mut neurons = plan.neurons.clone();
        match self.owed.get(&id) {
            None => {}
            // A drift would skip the current.
            Some(owed) if neurons.dynamics.has_current => input = self.signals.offset(input, owed),
            Some(owed) => {
                let owed = owed.iter().map(|owed| owed / plan.input_unit).collect_vec();
                add_steady_input(&mut neurons.dynamics, &self.float[id].shaped.shape, &owed);
            }
        }
        // Rounded weights may reach further than the plan foresaw.
        let foreseen = self.magnitudes.of[self.float[id].inputs[0].0].worst / plan.input_unit;
        if input.bound > 1.5 * foreseen + 64.0 {
            neurons.dynamics.limit = Some(STATE_LIMIT as i64);
        }
        let (element, unit, bound) = match self.fixed_format(id) {
            Some((element, _)) => (element, 1.0, self.magnitudes.of[id.0].worst),
            None if neurons.dynamics.limit.is_some() => {
                (Element::I32, plan.voltage_unit, STATE_LIMIT)
            }
            None => (Element::I32, plan.voltage_unit, (2.0 * plan.bound).min(STATE_LIMIT)),
        };
        let (saturates, states) = (neurons.dynamics.limit.is_some(), neurons.states());
        let shaped = Shaped::new(element, &self.float[id].shaped.shape);
        let signal = self.signals.add(Op::Neuron(Box::new(neurons)), &[input], shaped, unit, bound);
        if element == Element::I16 {
            self.signals.watch(signal);
        }
        for &kind in states.iter().filter(|_| saturates) {
            let state = self.state(id, signal, kind);
            self.signals.watch(state);
        }
        Ok(signal)
    }

    fn state(&mut self, id: NodeId, neurons: Signal, kind: StateKind) -> Signal {
        let unit = self.plans[&id].neurons.units[kind].expect("the plan gives each state a unit");
        let shaped = Shaped::new(Element::I32, &self.float[id].shaped.shape);
        self.signals.add(Op::State(kind), &[neurons], shaped, unit, STATE_LIMIT)
    }

    /// Gives a `Previous` its source, in the format that it was given before that source was made.
    fn close_loop(&mut self, id: NodeId) -> Result<(), String> {
        let Op::Previous { source, .. } = self.float[id].op else { return Ok(()) };
        let (previous, mut last) = (self.done[id.0], self.done[source.0]);
        self.signals.owner = (source, false);
        if self.signals.shaped(previous).element == Element::I32 {
            last = self.signals.deliver(last, Demand::new(previous.unit, previous.bound))?;
        }
        if let Op::Previous { source, .. } = &mut self.signals.result.network[previous.id].op {
            *source = last.id;
        }
        Ok(())
    }
}

/// Constant values in steps of `unit`.
fn rounded(values: &Constant, unit: f64, bound: f64) -> Result<Constant, String> {
    if largest(values) / unit > bound {
        return Err("has values so large, beside what it feeds, that they would overflow".into());
    }
    Ok(integers(values, |value| (value / unit).round() as i64))
}

/// The largest magnitude of an integer type.
fn magnitude(element: Element) -> f64 {
    -*element.signed_range().start() as f64
}
