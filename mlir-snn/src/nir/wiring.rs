//! Mends the edges that exporters are known to get wrong, and refuses a graph that has lost some.

use super::definition::{Definition, is_neuron};
use super::frameworks::Framework;
use super::layer::Layer;
use crate::error::Problem;
use itertools::Itertools;
use std::collections::HashSet;

type Edge = (String, String);

const LOST_EDGE_CURE: &str = "Exporters lose an edge where plain tensor operations, such as x.view() \
    or x * 2, stand between modules; make those modules, and export again";

/// The edges as the framework ran them. One that is listed twice counts once.
pub fn mended(edges: &[Edge], framework: Framework) -> Vec<Edge> {
    let listed: HashSet<&Edge> = edges.iter().collect();
    let has = |source: &str, target: &str| listed.contains(&(source.into(), target.into()));
    // The neurons of the recurrent cell that has this node as its weights.
    let neurons_of = |weights: &str| {
        let neurons = format!("{}.lif", weights.strip_suffix(".w_rec")?);
        (has(&neurons, weights) && has(weights, &neurons)).then_some(neurons)
    };
    let mend = |(source, target): &Edge| match framework {
        // Where a cell is the first layer, nirtorch also joins its weights to the cell's output.
        Framework::SnnTorch if neurons_of(source).is_some_and(|lif| has(&lif, target)) => None,
        // Spyx writes a cell's input as going into its weights, but adds it to the neurons.
        Framework::Spyx if source.ends_with(".input") => {
            Some((source.clone(), neurons_of(target).unwrap_or(target.clone())))
        }
        _ => Some((source.clone(), target.clone())),
    };
    edges.iter().filter_map(mend).unique().collect()
}

/// snnTorch and Spyx export a recurrent cell as the nodes `lif` and `w_rec`, and only those names
/// tell it from plain neurons in a loop.
pub fn is_recurrent_cell(layers: &[Layer], layer: &Layer) -> bool {
    let mut sources = layer.late.iter().map(|&source| &layers[source].name);
    layer
        .name
        .strip_suffix("lif")
        .is_some_and(|cell| sources.any(|name| name.strip_suffix("w_rec") == Some(cell)))
}

/// The signs that edges or layers went missing on the way into the file.
pub fn losses(layers: &[Layer], framework: Framework) -> Vec<Problem> {
    let mut problems = Vec::from_iter(cut_off_neurons(layers, framework));
    // Later exporters use torch.fx, which sees all operations and names the input otherwise.
    let is_traced =
        framework.traces_an_example() && layers.iter().any(|layer| layer.name == "input");
    if is_traced && problems.is_empty() {
        problems.extend(invented_input(layers).or_else(|| merged_outputs(layers)));
    }
    if framework == Framework::Spyx {
        problems.extend(skipped_layers(layers));
    }
    problems
}

fn cut_off_neurons(layers: &[Layer], framework: Framework) -> Option<Problem> {
    let mut targets = vec![Vec::new(); layers.len()];
    for (index, layer) in layers.iter().enumerate() {
        layer.sources().for_each(|source| targets[source].push(index));
    }
    let sources: Vec<Vec<_>> = layers.iter().map(|layer| layer.sources().collect()).collect();
    let is_fed = reached_from("Input", layers, &targets);
    let is_read = reached_from("Output", layers, &sources);

    let why = |index: usize, layer: &Layer| {
        // A graph that was written by hand may run on a bias or on its resting voltage alone.
        let rests_at_zero = layer.neurons().is_some_and(|fields| {
            fields.leak.iter().all(|(_, v_leak)| v_leak.values.iter().all(|&value| value == 0.0))
        });
        if is_fed[index] || !is_neuron(&layer.kind) {
            None
        } else if !is_read[index] {
            Some("is cut off from both the input and the output")
        } else if framework != Framework::Nir || (sources[index].is_empty() && rests_at_zero) {
            Some("is cut off from the input")
        } else {
            None
        }
    };
    let problem = |(index, layer): (usize, &Layer)| {
        why(index, layer).map(|why| Problem::at(&layer.name, format!("{why}. {LOST_EDGE_CURE}")))
    };
    // The first is the cause of those that follow it.
    layers.iter().enumerate().find_map(problem)
}

/// For each layer, whether a path of `links` leads to it from a node of this kind.
fn reached_from(kind: &str, layers: &[Layer], links: &[Vec<usize>]) -> Vec<bool> {
    let mut is_reached = vec![false; layers.len()];
    let mut pending: Vec<_> = layers.iter().positions(|layer| layer.kind == kind).collect();
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut is_reached[index], true) {
            pending.extend(&links[index]);
        }
    }
    is_reached
}

/// Where a node has lost its source, the `nir` package gives it an Input named after it.
fn invented_input(layers: &[Layer]) -> Option<Problem> {
    let orphan = layers.iter().find(|layer| {
        let mut inputs = layer.now.iter().map(|&source| &layers[source]);
        inputs.any(|input| input.kind == "Input" && input.name == format!("input_{}", layer.name))
    })?;
    Some(Problem::at(&orphan.name, format!("is cut off from the input. {LOST_EDGE_CURE}")))
}

/// nirtorch joins every module whose result it did not see used to the one Output. Whether the
/// model returned their sum, a tuple or only one of them is not in the file.
fn merged_outputs(layers: &[Layer]) -> Option<Problem> {
    let output = layers.iter().find(|layer| layer.kind == "Output" && layer.now.len() > 1)?;
    let names = output.now.iter().map(|&source| format!("'{}'", layers[source].name)).join(" and ");
    let why = format!(
        "has edges from {names}, and the export does not say how the model combined them. Export \
         a model that ends in one module"
    );
    Some(Problem::at(&output.name, why))
}

/// Spyx numbers its layers, and skips those that it cannot export. A gap between two layers of
/// weights is where neurons were.
fn skipped_layers(layers: &[Layer]) -> impl Iterator<Item = Problem> {
    let number_of_weights = |layer: &Layer| match layer.definition {
        Some(Definition::Linear(_) | Definition::Conv { .. }) => {
            layer.name.strip_prefix("layer_")?.parse::<usize>().ok()
        }
        _ => None,
    };
    layers.iter().filter_map(move |layer| {
        let before = &layers[*layer.now.first()?];
        let gap = number_of_weights(layer)?.checked_sub(number_of_weights(before)?)?;
        let why = format!(
            "follows '{}', so the export has lost a layer between them. Spyx cannot export LI or \
             ALIF layers",
            before.name
        );
        (gap > 1).then(|| Problem::at(&layer.name, why))
    })
}
