//! Infers every node's shape from the edges. The shapes that files state are often wrong.

use super::definition::Definition;
use super::fields::{Array, without_leading_units};
use super::frameworks::Framework;
use super::layer::{Geometry, Layer};
use crate::dialect::Window;
use crate::error::Problem;
use crate::limits;
use std::sync::Arc;

/// Gives each layer its geometry.
///
/// A traced Input has the shape of the whole example, with any batch and time axes in front. Nothing
/// in the file marks them, so they are taken to be the fewest axes without which the layers fit.
pub fn infer(layers: &mut [Layer], exporter: Framework, problems: &mut Vec<Problem>) {
    if exporter == Framework::Spyx {
        layers.iter_mut().for_each(forget_stated_sizes);
    }
    let example_rank = layers.iter().find_map(|layer| match &layer.definition {
        Some(Definition::Input(shape)) if exporter.traces_an_example() => Some(shape.len()),
        _ => None,
    });
    let mut choices = 0..example_rank.unwrap_or(0);
    if !choices.any(|dropped| propagate(layers, exporter, dropped).is_empty()) {
        problems.extend(propagate(layers, exporter, 0));
    }
}

/// Spyx fills a parameter that all neurons share to the size that it believes the layer has. After
/// a strided convolution that size is wrong.
fn forget_stated_sizes(layer: &mut Layer) {
    let forget = |array: &mut Array| {
        if array.shape.len() > 1 && array.is_uniform() {
            *array = Array::scalar(array.values[0]);
        }
    };
    match &mut layer.definition {
        Some(Definition::Neuron(fields)) => Arc::make_mut(fields).arrays_mut().for_each(forget),
        Some(Definition::Threshold(levels)) => forget(levels),
        _ => {}
    }
}

/// Infers all shapes, from inputs that lack their first `dropped` axes. Returns what does not fit.
fn propagate(layers: &mut [Layer], exporter: Framework, dropped: usize) -> Vec<Problem> {
    let mut problems = Vec::new();
    layers.iter_mut().for_each(|layer| layer.geometry = None);
    let ranks = ranks_taken(layers);
    for index in 0..layers.len() {
        let layer = &layers[index];
        let Some(definition) = &layer.definition else { continue };
        let arriving = layer.now.first().and_then(|&source| layers[source].geometry.as_ref());
        let (input, batch_axes) = match (definition, arriving) {
            (Definition::Input(shape), _) => {
                let frame = &shape[dropped.min(shape.len().saturating_sub(1))..];
                let kept = ranks[index].map_or(frame, |rank| squeezed(frame, rank));
                (Some(kept.to_vec()), shape.len() - kept.len())
            }
            (_, Some(arriving)) => (Some(arriving.output.clone()), arriving.batch_axes),
            (_, None) => (own_shape(layers, layer), 0),
        };
        let after_flatten =
            layer.now.first().is_some_and(|&source| layers[source].kind == "Flatten");
        let fitted = input
            .map(|input| fit(definition, exporter, input, batch_axes, after_flatten))
            .transpose();
        let fitted = fitted.unwrap_or_else(|why| {
            problems.push(Problem::at(&layer.name, why));
            None
        });
        layers[index].geometry = fitted;
    }

    for layer in layers.iter() {
        let Some(Geometry { input, .. }) = &layer.geometry else { continue };
        for source in layer.sources().map(|source| &layers[source]) {
            let Some(Geometry { output, .. }) = &source.geometry else { continue };
            let flattened =
                source.kind == "Flatten" && input[..] == [output.iter().product::<usize>()];
            if without_leading_units(output) != without_leading_units(input) && !flattened {
                let why = format!(
                    "takes the shape {input:?}, but gets {output:?} from '{}'",
                    source.name
                );
                problems.push(Problem::at(&layer.name, why));
            }
        }
    }
    problems
}

/// For each layer, the axes that the first layer from there on to care about them takes.
/// `None` where that is a Flatten, which counts the axes as the file has them.
fn ranks_taken(layers: &[Layer]) -> Vec<Option<usize>> {
    let mut ranks = vec![Some(1); layers.len()];
    for (index, layer) in layers.iter().enumerate().rev() {
        ranks[index] = match &layer.definition {
            Some(Definition::Linear(_)) => Some(1),
            Some(Definition::Conv { rank, .. }) => Some(rank + 1),
            Some(Definition::Pool { .. }) => Some(3),
            Some(Definition::Flatten { .. }) => None,
            _ => ranks[index],
        };
        for &source in &layer.now {
            ranks[source] = ranks[source].zip(ranks[index]).map(|(one, other)| one.max(other));
        }
    }
    ranks
}

/// The shape less its leading unit axes, down to `rank` axes.
fn squeezed(shape: &[usize], rank: usize) -> &[usize] {
    &shape[shape.len().saturating_sub(rank.max(without_leading_units(shape).len()))..]
}

/// The input that a layer's own parameters imply, where no edge of this step gives one.
fn own_shape(layers: &[Layer], layer: &Layer) -> Option<Vec<usize>> {
    let definition = layer.definition.as_ref()?;
    if let Definition::Linear(synapse) = definition {
        return Some(vec![synapse.weights.shaped().shape[1]]);
    }
    let largest = definition
        .arrays()
        .into_iter()
        .map(|(_, array)| array)
        .max_by_key(|array| array.values.len())?;
    if largest.values.len() > 1 {
        return Some(without_leading_units(&largest.shape).to_vec());
    }
    let fed_back = layer.late.iter().find_map(|&source| match &layers[source].definition {
        Some(Definition::Linear(synapse)) => Some(synapse.weights.shaped().shape[0]),
        _ => None,
    });
    layer.now.is_empty().then(|| vec![fed_back.unwrap_or(1)])
}

fn fit(
    definition: &Definition,
    exporter: Framework,
    mut input: Vec<usize>,
    batch_axes: usize,
    after_flatten: bool,
) -> Result<Geometry, String> {
    let mut window = None;
    let output = match definition {
        Definition::Linear(synapse) => {
            let &[outputs, inputs] = &synapse.weights.shaped().shape[..] else {
                unreachable!("they have two axes")
            };
            let count: usize = input.iter().product();
            if count != inputs {
                let hint = if count == outputs { "; they may be transposed" } else { "" };
                return Err(format!(
                    "has weights shaped [{outputs}, {inputs}], for {inputs} inputs, but gets {input:?}{hint}"
                ));
            }
            if without_leading_units(&input).len() > 1 && !after_flatten {
                return Err(format!(
                    "takes a flat input, but gets {input:?}; put a Flatten node before it"
                ));
            }
            input = vec![inputs];
            vec![outputs]
        }
        Definition::Conv { rank, synapse, groups, sliding, pads_same } => {
            input = squeezed(&input, rank + 1).to_vec();
            let weights = &synapse.weights.shaped().shape;
            let mut found = Window::convolution(*rank, &input, weights, *groups, sliding.clone())?;
            if exporter == Framework::Spyx && *pads_same {
                pad_as_jax(&mut found);
            }
            window.insert(found).output_shape()
        }
        Definition::Pool { kernel, sliding, .. } => {
            input = squeezed(&input, 3).to_vec();
            let mut found = Window::pool(&input, kernel, sliding.clone())?;
            // Spyx's pools are "VALID" or "SAME", and for the second it writes both sides' total.
            if exporter == Framework::Spyx && found.axes.iter().any(|axis| axis.padding != [0, 0]) {
                pad_as_jax(&mut found);
            }
            window.insert(found).output_shape()
        }
        Definition::Flatten { start, end } => flatten(&input, [*start, *end], batch_axes)?,
        _ => input.clone(),
    };
    if output.iter().fold(1usize, |count, &size| count.saturating_mul(size))
        > limits::SIGNAL_ELEMENTS
    {
        return Err(format!(
            "gives the shape {output:?}; the limit is {} elements",
            limits::SIGNAL_ELEMENTS
        ));
    }
    if let Some((name, array)) =
        definition.arrays().into_iter().find(|(_, array)| !array.fits(&input))
    {
        return Err(format!("has '{name}' shaped {:?}, but gets {input:?}", array.shape));
    }
    Ok(Geometry { input, output, window, batch_axes })
}

/// JAX's "SAME": just enough padding for `ceil(input / stride)` outputs, with the odd one at the end.
fn pad_as_jax(window: &mut Window) {
    for axis in &mut window.axes {
        let last_start = (axis.input.div_ceil(axis.stride) - 1) * axis.stride;
        let total = (last_start + axis.reach()).saturating_sub(axis.input);
        axis.padding = [total / 2, total - total / 2];
    }
}

fn flatten(input: &[usize], dims: [i64; 2], batch_axes: usize) -> Result<Vec<usize>, String> {
    let rank = input.len() as i64;
    let [first, last] =
        dims.map(|dim| if dim < 0 { dim + rank } else { dim - batch_axes as i64 }.max(0));
    if rank == 1 {
        return Ok(input.to_vec());
    }
    if first > last || last >= rank {
        return Err(format!("cannot flatten the axes {} to {} of {input:?}", dims[0], dims[1]));
    }
    let (first, last) = (first as usize, last as usize);
    Ok([&input[..first], &[input[first..=last].iter().product()], &input[last + 1..]].concat())
}
