//! Turns scheduled layers into a network.
//!
//! An edge that closes a cycle carries its source's value of the step before. Where that source has
//! no state, such as a recurrent Affine, it is computed late, from the previous step's spikes. So
//! every state starts at 0, and the bias still arrives in the first step.

use super::Layer;
use super::definition::{Definition, is_neuron};
use super::frameworks::Provenance;
use super::neurons::{Behaviour, Reading};
use super::options::ImportOptions;
use super::origin::ROUNDING;
use super::settings::Settings;
use super::shapes::Geometry;
use super::{timing, wiring};
use crate::dialect::{Coefficient, Window};
use crate::error::Problem;
use crate::limits;
use crate::network::{Network, Neurons, Node, NodeId, Op, Output, StateKind, Synapse};
use mlir_bridge::{Constant, Element, Shaped};
use std::hash::{DefaultHasher, Hash, Hasher};

/// Gives a network only if there are no problems, old or new.
pub fn network(
    layers: &[Layer],
    is_early_file: bool,
    options: &ImportOptions,
    problems: &mut Vec<Problem>,
) -> Option<Network> {
    let timing =
        timing::settle(layers, options).map_err(|why| problems.push(Problem::general(why))).ok()?;
    let framework = timing.framework;
    let settings = Settings::new(options.all_settings(), layers, framework)
        .map_err(|why| problems.push(Problem::general(why)))
        .ok()?;
    let mut total = 0;
    let mut parts = Vec::new();
    for (index, layer) in layers.iter().enumerate() {
        let (Some(definition), Some(geometry)) = (&layer.definition, &layer.geometry) else {
            continue;
        };
        total += geometry.output.iter().product::<usize>();
        if total > limits::TOTAL_SIGNAL_ELEMENTS {
            let why = format!(
                "takes the network's signals past {} elements, the limit",
                limits::TOTAL_SIGNAL_ELEMENTS
            );
            problems.push(Problem::at(&layer.name, why));
            return None;
        }
        let reading = Reading {
            framework,
            dt: timing.step_of(index),
            provenance: Provenance {
                is_recurrent_cell: wiring::is_recurrent_cell(layers, layer),
                is_early_file,
            },
            chosen: layer
                .neurons()
                .map(|fields| settings.of(&layer.name, fields))
                .unwrap_or_default(),
        };
        match part(layer, definition, geometry, reading) {
            Ok(part) => parts.push(part),
            Err(why) => problems.push(Problem::at(&layer.name, why)),
        }
    }
    if !problems.is_empty() {
        return None;
    }
    let dt = timing.is_meant.then_some(timing.dt);
    let rule = ImportOptions { framework: Some(framework), dt, ..options.clone() };
    let network = Network { dt, rule: Some(rule.to_string()), ..wire(&parts) };
    network.check_size().map_err(|why| problems.push(Problem::general(why))).ok()?;
    Some(network)
}

struct Part<'g> {
    layer: &'g Layer,
    geometry: &'g Geometry,
    op: Op,
    /// See [`Behaviour::feedback_threshold`].
    feedback_threshold: Option<Constant>,
}

fn part<'g>(
    layer: &'g Layer,
    definition: &Definition,
    geometry: &'g Geometry,
    reading: Reading,
) -> Result<Part<'g>, String> {
    let shape = &geometry.input;
    let window = || geometry.window.clone().expect("a convolution or a pool has one");
    let mut feedback_threshold = None;
    let op = match definition {
        Definition::Input(_) => Op::Input,
        Definition::Output | Definition::Identity | Definition::Flatten { .. } => Op::Alias,
        Definition::Linear(synapse) => Op::Linear(synapse.clone()),
        Definition::Conv { synapse, .. } => Op::Conv(synapse.clone(), window()),
        Definition::Pool { mean, .. } => pool(*mean, window()),
        Definition::Scale(factors) => Op::Scale(
            Constant::from_numbers(real(shape), factors.broadcast(shape)),
            Default::default(),
        ),
        Definition::Threshold(levels) => {
            Op::Threshold(Constant::from_numbers(real(shape), levels.broadcast(shape)))
        }
        Definition::Delay(delays) => delay(&delays.broadcast(shape), shape, reading.dt)?,
        Definition::Neuron(fields) => {
            let behaviour: Behaviour = fields.behaviour(shape, reading)?;
            feedback_threshold = behaviour.feedback_threshold;
            let mut neurons = Neurons::at_rest(behaviour.dynamics);
            neurons.initial[StateKind::Voltage] = behaviour.initial_voltage;
            Op::Neuron(Box::new(neurons))
        }
    };
    Ok(Part { layer, geometry, op, feedback_threshold })
}

/// The dialect's pools pad both sides alike. One that does not becomes a convolution of each channel.
fn pool(mean: bool, window: Window) -> Op {
    if window.axes.iter().all(|axis| axis.padding[0] == axis.padding[1]) {
        return Op::Pool { mean, window };
    }
    let [down, across] = window.plane();
    let weight = if mean { 1.0 / window.taps() as f64 } else { 1.0 };
    let shaped = real(&[window.output_channels, 1, down.kernel, across.kernel]);
    let weights = Constant::from_numbers(shaped, std::iter::repeat(weight));
    Op::Conv(Synapse { weights, bias: None, w_scale: None }, window)
}

fn delay(delays: &[f64], shape: &[usize], dt: f64) -> Result<Op, String> {
    let whole = |delay: &f64| {
        let (exact, steps) = (delay / dt, (delay / dt).round());
        if steps < 0.0 || (exact - steps).abs() > ROUNDING * steps.max(1.0) {
            return Err(format!(
                "has a delay of {:e}, which is not a whole number of steps of {dt:e}; check --dt",
                *delay as f32
            ));
        }
        // A longer one is past the limit on size either way.
        Ok(steps.min(limits::TOTAL_SIGNAL_ELEMENTS as f64) as i32)
    };
    let steps: Vec<_> = delays.iter().map(whole).collect::<Result<_, _>>()?;
    let length = steps.iter().max().map_or(1, |&longest| longest as usize + 1);
    Ok(Op::Delay { steps: Constant::from_vec(Shaped::new(Element::I32, shape), steps), length })
}

fn real(shape: &[usize]) -> Shaped {
    Shaped::new(Element::F32, shape)
}

fn wire(parts: &[Part]) -> Network {
    let is_silent_at_rest = |part: &Part| {
        matches!(part.op, Op::Input | Op::Delay { .. }) || is_neuron(&part.layer.kind)
    };
    let mut wanted_late = vec![false; parts.len()];
    parts.iter().flat_map(|part| &part.layer.late).for_each(|&source| wanted_late[source] = true);
    for (index, part) in parts.iter().enumerate().rev() {
        if wanted_late[index] && !is_silent_at_rest(part) {
            part.layer.now.iter().for_each(|&source| wanted_late[source] = true);
        }
    }

    let mut network = Network::default();
    let mut now = vec![None; parts.len()];
    let by_name = || {
        itertools::Itertools::sorted_by_key(parts.iter().enumerate(), |(_, part)| &part.layer.name)
    };
    for (index, part) in by_name().filter(|(_, part)| matches!(part.op, Op::Input)) {
        now[index] =
            Some(network.add(
                Node::new(Op::Input, &[], real(&part.geometry.output)).named(&part.layer.name),
            ));
    }

    // The states, each with the layer whose output, or else whose late input, it keeps.
    let mut states = Vec::new();
    let mut before = vec![None; parts.len()];
    let values = |of: &[Option<NodeId>], layers: &[usize]| {
        layers.iter().filter_map(|&layer| of[layer]).collect::<Vec<_>>()
    };
    for (index, part) in parts.iter().enumerate().filter(|&(index, _)| wanted_late[index]) {
        let mut state = |network: &mut Network, shape| {
            let id = network.add(Node::new(
                Op::Previous { source: NodeId(0), initial: None },
                &[],
                real(shape),
            ));
            states.push((id, index));
            id
        };
        if is_silent_at_rest(part) {
            before[index] = Some(state(&mut network, &part.geometry.output));
            continue;
        }
        let mut terms = values(&before, &part.layer.now);
        if !part.layer.late.is_empty() {
            terms.push(state(&mut network, &part.geometry.input));
        }
        let first = network.nodes.len();
        before[index] = Some(apply(&mut network, part, &terms));
        network.nodes[first..].iter_mut().for_each(|node| node.late = true);
    }

    for (index, part) in parts.iter().enumerate().filter(|(_, part)| !matches!(part.op, Op::Input))
    {
        let terms = [values(&now, &part.layer.now), values(&before, &part.layer.late)].concat();
        now[index] = Some(apply(&mut network, part, &terms));
    }
    let now: Vec<_> = now.into_iter().flatten().collect();
    for (state, index) in states {
        let part = &parts[index];
        let source = match is_silent_at_rest(part) {
            true => fed_back(&mut network, part, now[index]),
            false => sum(&mut network, &values(&before, &part.layer.late), &part.geometry.input),
        };
        network[state].op = Op::Previous { source, initial: None };
    }
    let outputs = by_name().filter(|(_, part)| part.layer.kind == "Output");
    network.outputs = outputs
        .map(|(index, part)| Output { name: part.layer.name.clone(), source: now[index] })
        .collect();
    // Layers that lead nowhere stay, so that they can be recorded.
    network.pruned(
        now.iter()
            .zip(wanted_late)
            .filter(|(_, late)| !late)
            .map(|(&id, _)| id)
            .chain(before.into_iter().flatten()),
    )
}

/// What a recurrent edge from this node takes into the next step.
fn fed_back(network: &mut Network, part: &Part, node: NodeId) -> NodeId {
    let Some(threshold) = &part.feedback_threshold else { return node };
    let shaped = || real(&part.geometry.output);
    let voltage = network.add(Node::new(Op::State(StateKind::Voltage), &[node], shaped()));
    network.add(Node::new(Op::Threshold(threshold.clone()), &[voltage], shaped()))
}

fn apply(network: &mut Network, part: &Part, terms: &[NodeId]) -> NodeId {
    let input = sum(network, terms, &part.geometry.input);
    if part.layer.kind == "Output" {
        return input;
    }
    network.add(
        Node::new(part.op.clone(), &[input], real(&part.geometry.output)).named(&part.layer.name),
    )
}

fn sum(network: &mut Network, terms: &[NodeId], shape: &[usize]) -> NodeId {
    let in_shape = |&term: &NodeId| match network[term].shaped.shape == shape {
        true => term,
        false => network.add(Node::new(Op::Alias, &[term], real(shape))),
    };
    match terms.iter().map(in_shape).collect::<Vec<_>>()[..] {
        [] => network.add(Node::new(
            Op::Constant(Constant::from_numbers(real(shape), [0.0])),
            &[],
            real(shape),
        )),
        [only] => only,
        ref terms => network.add(Node::new(Op::Sum, terms, real(shape))),
    }
}

/// Equal for two imports of one graph that behave alike.
pub fn fingerprint(network: &Network) -> u64 {
    let hasher = &mut DefaultHasher::new();
    for node in &network.nodes {
        node.inputs.hash(hasher);
        match &node.op {
            Op::Delay { steps, .. } => steps.bytes().hash(hasher),
            Op::Neuron(neurons) => {
                neurons.dynamics.firing.hash(hasher);
                neurons.initial[StateKind::Voltage].as_ref().map(Constant::bytes).hash(hasher);
                for coefficient in neurons.dynamics.parameters.values() {
                    match coefficient {
                        None => 0.hash(hasher),
                        Some(Coefficient::Uniform(number)) => {
                            (1, number.to_f64().to_bits()).hash(hasher)
                        }
                        Some(Coefficient::PerNeuron(each)) => (2, each.bytes()).hash(hasher),
                    }
                }
            }
            _ => {}
        }
    }
    hasher.finish()
}
