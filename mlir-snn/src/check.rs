//! A description of a model, with all that keeps it from running.

use crate::dialect::{Coefficient, Dynamics};
use crate::error::{Error, Problem};
use crate::model::{Model, is_ir};
use crate::network::Op;
use crate::nir::{Graph, ImportOptions};
use itertools::Itertools;
use mlir_bridge::Constant;
use std::collections::HashMap;
use std::path::Path;

/// What [`check`] found.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The flags that the network was read with, defaults filled in.
    pub rule: Option<String>,
    /// The length of a step.
    pub dt: Option<f64>,
    /// The nodes, in the order of execution.
    pub nodes: Vec<NodeReport>,
    /// Empty if the network can run.
    pub problems: Vec<Problem>,
}

/// One node of a [`Report`].
#[derive(Clone, Debug)]
pub struct NodeReport {
    /// Its name.
    pub name: String,
    /// Its NIR type, or its op.
    pub kind: String,
    /// The shape of its output, unless a problem hides that.
    pub shape: Option<Vec<usize>>,
    /// For neurons, how they step.
    pub rule: Option<String>,
}

/// Reads a model as [`Model::load`] does, but goes on after a problem.
pub fn check(path: impl AsRef<Path>, options: &ImportOptions) -> Report {
    let path = path.as_ref();
    let report = if is_ir(path) { check_ir(path, options) } else { check_nir(path, options) };
    report.unwrap_or_else(|error| match error {
        Error::File { problems, .. } => Report { problems, ..Report::default() },
        other => Report {
            problems: other.to_string().lines().map(Problem::general).collect(),
            ..Report::default()
        },
    })
}

fn check_nir(path: &Path, options: &ImportOptions) -> Result<Report, Error> {
    let import = Graph::open(path)?.import(options);
    let network = import.network.unwrap_or_default();
    let mut rules: HashMap<_, _> = network
        .nodes
        .iter()
        .filter_map(|node| Some((node.name.as_ref()?, rule(&node.op)?)))
        .collect();
    let nodes = import.layers.iter().map(|layer| NodeReport {
        name: layer.name.clone(),
        kind: layer.kind.clone(),
        shape: layer.geometry.as_ref().map(|geometry| geometry.output.clone()),
        rule: rules.remove(&layer.name),
    });
    Ok(Report {
        nodes: nodes.collect(),
        problems: import.problems,
        rule: network.rule.clone(),
        dt: network.dt,
    })
}

fn check_ir(path: &Path, options: &ImportOptions) -> Result<Report, Error> {
    let network = Model::load(path, options)?.network()?;
    let nodes = network.nodes.iter().map(|node| NodeReport {
        name: node.name.clone().unwrap_or_default(),
        kind: kind(&node.op).into(),
        shape: Some(node.shaped.shape.clone()),
        rule: rule(&node.op),
    });
    Ok(Report {
        nodes: nodes.collect(),
        problems: Vec::new(),
        rule: network.rule.clone(),
        dt: network.dt,
    })
}

fn kind(op: &Op) -> &'static str {
    match op {
        Op::Input => "input",
        Op::Constant(_) => "constant",
        Op::Previous { .. } | Op::State(_) => "state",
        Op::Alias => "view",
        Op::Sum => "sum",
        Op::Linear(_) => "linear",
        Op::Conv(..) => "convolution",
        Op::Pool { .. } => "pool",
        Op::Rescale(_) => "rescale",
        Op::Convert { .. } => "convert",
        Op::Scale(..) => "scale",
        Op::Threshold(_) => "threshold",
        Op::Delay { .. } => "delay",
        Op::Neuron(_) => "neurons",
    }
}

fn rule(op: &Op) -> Option<String> {
    match op {
        Op::Neuron(neurons) => Some(describe(&neurons.dynamics)),
        Op::Delay { length, .. } => Some(format!("up to {} steps", length - 1)),
        _ => None,
    }
}

fn describe(dynamics: &Dynamics<Constant>) -> String {
    let parameters = dynamics.parameters.iter().filter_map(|(parameter, coefficient)| {
        let name = parameter.name(dynamics.has_current);
        Some(match coefficient.as_ref()? {
            Coefficient::Uniform(number) => format!("{name} {}", number.to_f64() as f32),
            Coefficient::PerNeuron(each) => {
                let (least, most) =
                    each.numbers().map(|number| number.to_f64() as f32).minmax().into_option()?;
                format!("{name} {least} to {most}")
            }
        })
    });
    let firing = dynamics
        .firing
        .map(|firing| format!("fire {}, reset {}", firing.fire.keyword(), firing.reset.keyword()));
    let most = dynamics.firing.and_then(|firing| firing.max_spikes);
    parameters.chain(firing).chain(most.map(|most| format!("max_spikes {most}"))).join(", ")
}
