//! Makes up for Spyx's order of elements.
//!
//! Spyx holds a feature map as `[height, width, channels]`. Its exporter moves the channels to the
//! front, as NIR wants, but leaves all that follows a Flatten in the old order. Reordering those
//! parameters once costs nothing when the network runs.

use super::definition::Definition;
use super::fields::Array;
use super::layer::Layer;
use crate::error::Problem;
use mlir_bridge::Constant;
use std::sync::Arc;

/// Reorders the parameters from each Flatten up to the next weights.
pub fn reorder_flattened(layers: &mut [Layer], problems: &mut Vec<Problem>) {
    // For each layer that gives a flattened map, where Spyx has each of its elements.
    let mut orders: Vec<Option<Vec<usize>>> = vec![None; layers.len()];
    for index in 0..layers.len() {
        let outcome = match layers[index].now.iter().find_map(|&source| orders[source].clone()) {
            Some(order) => reorder(&mut layers[index], order),
            None => order_of_flatten(layers, index),
        };
        match outcome {
            Ok(order) => orders[index] = order,
            Err(why) => problems.push(Problem::at(&layers[index].name, why)),
        }
    }
}

/// `None` unless the layer is a Flatten whose order differs from Spyx's.
fn order_of_flatten(layers: &[Layer], index: usize) -> Result<Option<Vec<usize>>, String> {
    let layer = &layers[index];
    let Some(geometry) = layer.geometry.as_ref().filter(|_| layer.kind == "Flatten") else {
        return Ok(None);
    };
    let &[channels, height, width] = &geometry.input[..] else { return Ok(None) };
    let pixels = height * width;
    if channels == 1 || pixels == 1 {
        return Ok(None);
    }
    // With no convolution or pool to fix the axes, the user may have given Spyx's own shape.
    if layers[..index].iter().all(|layer| layer.kind == "Input") {
        let ends_in_channels = width < channels;
        return ends_in_channels.then_some(None).ok_or(format!(
            "flattens an input shaped {:?}, and the file does not say whether Spyx had it in that \
             order or with the channels last. Export the model with a flat input",
            geometry.input
        ));
    }
    Ok(Some((0..channels * pixels).map(|at| at % pixels * channels + at / pixels).collect()))
}

/// Returns the order again if the layer passes it on.
fn reorder(layer: &mut Layer, order: Vec<usize>) -> Result<Option<Vec<usize>>, String> {
    // Its parameters may not have the size of the map, and that has been reported.
    if layer.geometry.is_none() {
        return Ok(None);
    }
    let reorder_array = |array: &mut Array| {
        if array.values.len() == order.len() {
            array.values = order.iter().map(|&at| array.values[at]).collect();
        }
    };
    let is_in_chain = layer.now.len() == 1 && layer.late.is_empty();
    match layer.definition.as_mut().filter(|_| is_in_chain) {
        Some(Definition::Linear(synapse)) => {
            let weights: &[f32] = bytemuck::cast_slice(synapse.weights.bytes());
            let rows = weights.chunks(order.len());
            let reordered = rows.flat_map(|row| order.iter().map(|&at| row[at])).collect();
            synapse.weights =
                Constant::from_vec::<f32>(synapse.weights.shaped().clone(), reordered);
            return Ok(None);
        }
        Some(Definition::Neuron(fields)) => {
            Arc::make_mut(fields).arrays_mut().for_each(reorder_array)
        }
        Some(Definition::Threshold(levels)) => reorder_array(levels),
        Some(Definition::Flatten { .. }) => {}
        _ => {
            return Err("takes a feature map that Spyx flattened with the channels last, which NIR \
                cannot say. Export the model with a Linear after its Flatten, or without the Flatten"
                .into());
        }
    }
    Ok(Some(order))
}
