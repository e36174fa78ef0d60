//! What each type of node says about itself, before its input's shape is known.

use super::fields::{Array, Budget, Fields};
use super::file::{IDENTITY, RawNode};
use super::neuron_fields::NeuronFields;
use crate::dialect::Sliding;
use mlir_bridge::{Constant, Shaped};
use std::sync::Arc;

/// A node as its file has it.
pub struct Node {
    /// The type, as the file names it.
    pub kind: String,
    pub definition: Result<Definition, String>,
}

#[derive(Clone)]
pub struct Synapse {
    pub weights: Constant,
    pub bias: Option<Constant>,
}

#[derive(Clone)]
pub enum Definition {
    Input(Vec<usize>),
    Output,
    Identity,
    Flatten { start: i64, end: i64 },
    Linear(Synapse),
    Conv { rank: usize, synapse: Synapse, groups: i64, sliding: Sliding, pads_same: bool },
    Pool { mean: bool, kernel: Vec<i64>, sliding: Sliding },
    Scale(Array),
    Threshold(Array),
    Delay(Array),
    Neuron(Arc<NeuronFields>),
}

pub fn is_neuron(kind: &str) -> bool {
    matches!(kind, "I" | "IF" | "LI" | "LIF" | "CubaLI" | "CubaLIF")
}

impl Definition {
    pub fn read(node: &RawNode, file: &std::fs::File, budget: &mut Budget) -> Result<Self, String> {
        let fields = &mut Fields { node, file, budget };
        Ok(match &*node.kind {
            "Input" => Self::Input(input_shape(fields)?),
            "Output" => Self::Output,
            IDENTITY => Self::Identity,
            "Flatten" => Self::Flatten {
                start: fields.integer_or("start_dim", 1)?,
                end: fields.integer_or("end_dim", -1)?,
            },
            "Linear" | "Affine" => Self::Linear(synapse(fields, 2)?),
            "Conv1d" => convolution(fields, 1)?,
            "Conv2d" => convolution(fields, 2)?,
            "SumPool2d" | "AvgPool2d" => Self::Pool {
                mean: node.kind == "AvgPool2d",
                kernel: fields.per_axis("kernel_size", 2)?.ok_or("has no field 'kernel_size'")?,
                sliding: Sliding {
                    stride: fields.per_axis("stride", 2)?,
                    padding: fields.per_axis("padding", 2)?,
                    ..Sliding::default()
                },
            },
            "Scale" => Self::Scale(fields.finite("scale")?),
            "Threshold" => Self::Threshold(fields.finite("threshold")?),
            "Delay" => Self::Delay(fields.finite("delay")?),
            kind if is_neuron(kind) => Self::Neuron(Arc::new(NeuronFields::read(fields)?)),
            kind => return Err(format!("has the type '{kind}', which is not a NIR primitive")),
        })
    }

    /// The parameters that have a value for each element.
    pub fn arrays(&self) -> Vec<(&'static str, &Array)> {
        match self {
            Self::Scale(array) => vec![("scale", array)],
            Self::Threshold(array) => vec![("threshold", array)],
            Self::Delay(array) => vec![("delay", array)],
            Self::Neuron(fields) => fields.arrays(),
            _ => Vec::new(),
        }
    }
}

fn input_shape(fields: &mut Fields) -> Result<Vec<usize>, String> {
    let shape = fields.integers("shape")?;
    if shape.iter().any(|&size| size < 1) {
        return Err(format!("is shaped {shape:?}, but needs at least one element"));
    }
    Ok(shape.into_iter().map(|size| size as usize).collect())
}

fn synapse(fields: &mut Fields, rank: usize) -> Result<Synapse, String> {
    let weights = fields.constant("weight")?;
    let shape = &weights.shaped().shape;
    let batch_axes =
        shape.len().checked_sub(rank).filter(|&extra| shape[..extra].iter().all(|&size| size == 1));
    let batch_axes = batch_axes
        .ok_or(format!("needs weights with {rank} axes, but they are shaped {shape:?}"))?;
    let (weights, outputs) = (weights.reshaped(&shape[batch_axes..]), shape[batch_axes]);

    let has_bias = fields.node.kind == "Affine" || fields.has("bias");
    let bias = match has_bias.then(|| fields.constant("bias")).transpose()? {
        Some(bias) if ![1, outputs].contains(&bias.shaped().count()) => {
            return Err(format!(
                "has {outputs} outputs, but a bias shaped {:?}",
                bias.shaped().shape
            ));
        }
        bias => bias.map(|bias| {
            Constant::from_numbers(Shaped::new(bias.element(), &[outputs]), bias.numbers().cycle())
        }),
    };
    Ok(Synapse { weights, bias })
}

fn convolution(fields: &mut Fields, rank: usize) -> Result<Definition, String> {
    let synapse = synapse(fields, rank + 2)?;
    let mut sliding = Sliding {
        stride: fields.per_axis("stride", rank)?,
        dilation: fields.per_axis("dilation", rank)?,
        ..Sliding::default()
    };
    let padding = fields.text("padding");
    match padding.as_deref() {
        None => sliding.padding = fields.per_axis("padding", rank)?,
        Some("valid") => {}
        Some("same") => {
            let dilations = sliding.dilation.iter().flatten().copied().chain(std::iter::repeat(1));
            let kernel = &synapse.weights.shaped().shape[2..];
            let totals = kernel
                .iter()
                .zip(dilations)
                .map(|(&taps, dilation)| dilation.saturating_mul(taps as i64 - 1));
            let (before, after) = totals.map(|total| (total / 2, total - total / 2)).unzip();
            (sliding.padding, sliding.padding_end) = (Some(before), Some(after));
        }
        Some(other) => {
            return Err(format!("has the padding '{other}', which is neither 'same' nor 'valid'"));
        }
    }
    let groups = fields.integer_or("groups", 1)?;
    Ok(Definition::Conv {
        rank,
        synapse,
        groups,
        sliding,
        pads_same: padding.as_deref() == Some("same"),
    })
}
