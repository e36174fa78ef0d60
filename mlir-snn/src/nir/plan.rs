//! Settles what each layer does in one step. It needs no MLIR context, so `identify` can weigh
//! hundreds of options quickly.

use super::definition::{Definition, Synapse};
use super::frameworks::Provenance;
use super::layer::{Geometry, Layer};
use super::neurons::{Behaviour, Reading};
use super::options::ImportOptions;
use super::origin::ROUNDING;
use super::settings::Settings;
use super::{timing, wiring};
use crate::dialect::{Coefficient, Window};
use crate::error::Problem;
use crate::limits;
use mlir_bridge::{Constant, Element, Shaped};
use std::hash::{DefaultHasher, Hash, Hasher};

/// A graph with its rules settled.
pub struct Plan {
    /// One for each layer, in the order of execution.
    pub(super) parts: Vec<Part>,
    /// The length of a step, where the network has one.
    pub dt: Option<f64>,
    /// The flags that it was read with, defaults filled in.
    pub rule: String,
}

/// A [`Layer`] with its rules settled.
pub(super) struct Part {
    pub name: String,
    pub operation: Operation,
    pub now: Vec<usize>,
    pub late: Vec<usize>,
    pub input: Shaped,
    pub output: Shaped,
}

/// What a layer does with the sum of its sources.
pub(super) enum Operation {
    Input,
    Output,
    /// It passes the elements on, perhaps in another shape.
    Reshape,
    Linear(Synapse),
    Conv(Synapse, Window),
    Pool {
        mean: bool,
        window: Window,
    },
    Scale(Constant),
    Threshold(Constant),
    /// `length` is one more than the longest of the `steps`.
    Delay {
        steps: Constant,
        length: usize,
    },
    Neurons(Box<Behaviour>),
}

impl Plan {
    /// Gives a plan only if there are no problems, old or new.
    pub(super) fn new(
        layers: &[Layer],
        is_early_file: bool,
        options: &ImportOptions,
        problems: &mut Vec<Problem>,
    ) -> Option<Self> {
        let timing = timing::settle(layers, options)
            .map_err(|why| problems.push(Problem::general(why)))
            .ok()?;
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
            match operation(definition, geometry, reading) {
                Ok(operation) => parts.push(Part {
                    name: layer.name.clone(),
                    operation,
                    now: layer.now.clone(),
                    late: layer.late.clone(),
                    input: real(&geometry.input),
                    output: real(&geometry.output),
                }),
                Err(why) => problems.push(Problem::at(&layer.name, why)),
            }
        }
        if !problems.is_empty() {
            return None;
        }
        let dt = timing.is_meant.then_some(timing.dt);
        let rule = ImportOptions { framework: Some(framework), dt, ..options.clone() };
        Some(Self { parts, dt, rule: rule.to_string() })
    }

    /// Equal for two plans of one graph that behave alike.
    pub fn fingerprint(&self) -> u64 {
        let hasher = &mut DefaultHasher::new();
        for part in &self.parts {
            (&part.now, &part.late).hash(hasher);
            if let Operation::Delay { steps, .. } = &part.operation {
                steps.bytes().hash(hasher);
            }
            let Operation::Neurons(behaviour) = &part.operation else { continue };
            behaviour.dynamics.firing.hash(hasher);
            for each in [&behaviour.initial_voltage, &behaviour.feedback_threshold] {
                each.as_ref().map(Constant::bytes).hash(hasher);
            }
            for coefficient in behaviour.dynamics.parameters.values() {
                match coefficient {
                    None => 0.hash(hasher),
                    Some(Coefficient::Uniform(number)) => {
                        (1, number.to_f64().to_bits()).hash(hasher)
                    }
                    Some(Coefficient::PerNeuron(each)) => (2, each.bytes()).hash(hasher),
                }
            }
        }
        hasher.finish()
    }
}

fn operation(
    definition: &Definition,
    geometry: &Geometry,
    reading: Reading,
) -> Result<Operation, String> {
    let shape = &geometry.input;
    let window = || geometry.window.clone().expect("a convolution or a pool has one");
    Ok(match definition {
        Definition::Input(_) => Operation::Input,
        Definition::Output => Operation::Output,
        Definition::Identity | Definition::Flatten { .. } => Operation::Reshape,
        Definition::Linear(synapse) => Operation::Linear(synapse.clone()),
        Definition::Conv { synapse, .. } => Operation::Conv(synapse.clone(), window()),
        Definition::Pool { mean, .. } => pool(*mean, window()),
        Definition::Scale(factors) => {
            Operation::Scale(Constant::from_numbers(real(shape), factors.broadcast(shape)))
        }
        Definition::Threshold(levels) => {
            Operation::Threshold(Constant::from_numbers(real(shape), levels.broadcast(shape)))
        }
        Definition::Delay(delays) => delay(&delays.broadcast(shape), shape, reading.dt)?,
        Definition::Neuron(fields) => {
            Operation::Neurons(Box::new(fields.behaviour(shape, reading)?))
        }
    })
}

/// The dialect's pools pad both sides alike. One that does not becomes a convolution of each channel.
fn pool(mean: bool, window: Window) -> Operation {
    if window.axes.iter().all(|axis| axis.padding[0] == axis.padding[1]) {
        return Operation::Pool { mean, window };
    }
    let [down, across] = window.plane();
    let weight = if mean { 1.0 / window.taps() as f64 } else { 1.0 };
    let shaped = real(&[window.output_channels, 1, down.kernel, across.kernel]);
    let weights = Constant::from_numbers(shaped, std::iter::repeat(weight));
    Operation::Conv(Synapse { weights, bias: None }, window)
}

fn delay(delays: &[f64], shape: &[usize], dt: f64) -> Result<Operation, String> {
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
    Ok(Operation::Delay {
        steps: Constant::from_vec(Shaped::new(Element::I32, shape), steps),
        length,
    })
}

fn real(shape: &[usize]) -> Shaped {
    Shaped::new(Element::F32, shape)
}
