//! Runs a network in float and in fixed point side by side.

use super::show;
use crate::compile::{CompileOptions, compile, compile_edited};
use crate::data::{Accuracy, Inputs, Labels, run_checked};
use crate::dialect::forms::empty;
use crate::dialect::{self as snn, NeuronOpInterface, ThresholdOp, shaped};
use crate::error::Result;
use crate::quantize::flow::{node_name, place, producer};
use crate::quantize::{InputRange, Translation, add_fixed_point, float_nodes, quantize};
use crate::step::Step;
use crate::step::content::{Content, Contents};
use crate::transform::to_values;
use melior::ir::operation::OperationLike;
use melior::ir::{Value, ValueLike};
use mlir_bridge::{DetachedModule, Editor, OpError, ValueId, View, defining_op};
use std::collections::HashMap;

/// A value this close to its limit counts as saturated: a reset may have moved it since.
const NEARLY: f64 = 0.98;

/// What quantizing did to a network, on one input.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The nodes that have something to report, in the order of execution.
    pub layers: Vec<LayerComparison>,
    /// In float and in fixed point, if there were labels.
    pub accuracies: Option<[Accuracy; 2]>,
}

/// One node of a [`Comparison`].
#[derive(Clone, Debug, Default)]
pub struct LayerComparison {
    /// The node's name, or else its place in the source as `FILE:LINE`.
    pub name: String,
    /// For a layer that fires, its spikes in float and in fixed point.
    pub spikes: Option<[u64; 2]>,
    /// For a layer that fires, the share of its outputs that differ. For other neurons, the
    /// voltage's error as a share of its size, by root mean square.
    pub disagreement: Option<f64>,
    /// For a synapse, its weights' error as a share of their size, by root mean square.
    pub weight_error: Option<f64>,
    /// The number of its values that were at their limit.
    pub saturated: u64,
    /// It is one of the quantized model's [float nodes](crate::Model::float_nodes).
    pub stays_in_float: bool,
}

/// A row of the report, and the outputs that fill it, by their index.
#[derive(Default)]
struct Row {
    layer: LayerComparison,
    /// The node's value in float and in fixed point.
    pair: Option<[usize; 2]>,
    fires: bool,
    tally: Tally,
    /// The values that can saturate, each with the magnitude at which it does.
    limits: Vec<(usize, f64)>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    sums: [f64; 2],
    differing: u64,
    values: u64,
    squares: f64,
    squared_errors: f64,
}

pub fn compare(
    float: &DetachedModule,
    ranges: &[InputRange],
    options: &CompileOptions,
    inputs: &mut Inputs,
    labels: Option<&Labels>,
) -> Result<Comparison> {
    let options = CompileOptions { print_ir_after: None, ..options.clone() };
    let unrecorded = CompileOptions { record: Vec::new(), ..options.clone() };
    let (program, mut rows) =
        compile_edited(float.clone(), &unrecorded, |editor| show_layers(editor, ranges))?;
    run_checked(&program, inputs, |_, outputs| {
        rows.iter_mut().for_each(|row| row.add(outputs));
        Ok(())
    })?;

    let mut score = |network, mut labels: Labels| -> Result<_> {
        run_checked(&compile(network, &options)?, inputs, |block, outputs| {
            labels.add(block, &outputs[0]);
            Ok(())
        })?;
        Ok(labels.accuracy())
    };
    let mut accuracies = None;
    if let Some(labels) = labels {
        let context = crate::driver::private_context();
        let mut fixed = float.attach(&context)?;
        mlir_bridge::edit(&mut fixed, |editor| {
            to_values(editor).and_then(|()| quantize(editor, ranges))
        })?;
        let fixed = DetachedModule::new(fixed)?;
        accuracies = Some([score(float.clone(), labels.clone())?, score(fixed, labels.clone())?]);
    }
    Ok(Comparison { layers: rows.into_iter().filter_map(Row::finish).collect(), accuracies })
}

/// Both networks in one step function, on the float network's inputs and with no outputs yet.
pub(super) struct SideBySide<'c, 'a> {
    pub both: Step<'c, 'a>,
    pub translation: Translation<'c, 'a>,
}

impl<'c: 'a, 'a> SideBySide<'c, 'a> {
    pub fn new(editor: &Editor<'c, 'a>, ranges: &[InputRange]) -> Result<Self, OpError<'c>> {
        let Some(mut translation) = add_fixed_point(editor, ranges)? else {
            let why = "the network is in fixed point already, so there is no float to compare with";
            return Err(OpError::at(editor.module().location(), why));
        };
        let mut both = translation.float.clone();
        both.states.extend(translation.fixed.states.iter().cloned());
        both.outputs.clear();
        let b = both.builder_at_start();
        for (float, fixed) in both.inputs.iter().zip(&translation.fixed.inputs) {
            let rounded = snn::convert(float.value, empty(b, &shaped(fixed.value)));
            let rounded = b.value(rounded.unit(fixed.label.unit));
            editor.replace_uses(fixed.value, rounded);
            let next_values = both.states.iter_mut().map(|state| &mut state.after);
            let twins = translation.twins.values_mut().map(|(twin, _)| twin);
            next_values.chain(twins).filter(|x| **x == fixed.value).for_each(|x| *x = rounded);
        }
        Ok(Self { both, translation })
    }

    /// Adds a float signal and its twin as outputs, and returns their indices.
    pub fn show_pair(&mut self, signal: Value<'c, 'a>) -> [usize; 2] {
        let (twin, unit) = self.translation.twins[&signal.into()];
        [show(&mut self.both, signal, 1.0), show(&mut self.both, twin, unit)]
    }
}

fn show_layers<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    ranges: &[InputRange],
) -> Result<Vec<Row>, OpError<'c>> {
    let mut pair = SideBySide::new(editor, ranges)?;
    let mut in_float = float_nodes(&pair.translation.fixed, &pair.translation.ops);
    let contents = Contents::of(&pair.both);
    let (mut rows, mut positions) = (Vec::new(), HashMap::<ValueId, usize>::new());
    for signal in pair.translation.flow.signals.clone() {
        let name = pair.translation.flow.name(signal).map(String::from);
        let stays_in_float =
            in_float.extract_if(.., |node| node_name(signal) == Some(node)).count() > 0;
        let weight_error = pair.translation.weight_errors.get(&signal.into()).copied();
        let neurons = producer::<NeuronOpInterface>(signal);
        let is_number = mlir_bridge::Shaped::of(signal.r#type()).is_some();
        let is_layer = neurons.is_some()
            || producer::<ThresholdOp>(signal).is_some()
            || (stays_in_float && is_number && weight_error.is_none());
        positions.insert(signal.into(), rows.len());
        rows.push(Row {
            layer: LayerComparison {
                name: name.or_else(|| place(signal)).unwrap_or_default(),
                weight_error,
                stays_in_float,
                ..Default::default()
            },
            pair: is_layer.then(|| pair.show_pair(signal)),
            fires: neurons.map_or(contents.get(signal) == Content::Spikes, |op| op.fires()),
            ..Row::default()
        });
    }
    for limit in &pair.translation.limits {
        // The states of neurons count for their node.
        let node = defining_op::<NeuronOpInterface>(limit.owner)
            .and_then(|op| op.operation().result(0).ok());
        let (signal, owner) = (limit.signal, node.map_or(limit.owner, Into::into));
        let shown = show(&mut pair.both, signal.value, signal.unit);
        rows[positions[&owner.into()]].limits.push((shown, signal.bound * signal.unit));
    }
    let unnamed = |name| LayerComparison { name, stays_in_float: true, ..Default::default() };
    rows.extend(in_float.into_iter().map(|name| Row { layer: unnamed(name), ..Row::default() }));
    if pair.both.outputs.is_empty() {
        // A program needs an output.
        pair.show_pair(pair.both.inputs[0].value);
    }
    pair.both.prune(editor, &[]);
    pair.both.commit(editor);
    Ok(rows)
}

impl Row {
    fn add(&mut self, outputs: &[Vec<f32>]) {
        if let Some([float, fixed]) = self.pair {
            self.tally.add(&outputs[float], &outputs[fixed]);
        }
        for &(output, limit) in &self.limits {
            let is_saturated = |value: &&f32| f64::from(value.abs()) >= NEARLY * limit;
            self.layer.saturated += outputs[output].iter().filter(is_saturated).count() as u64;
        }
    }

    /// `None` if it has nothing to report.
    fn finish(self) -> Option<LayerComparison> {
        let Self { mut layer, tally, .. } = self;
        if self.pair.is_some() && self.fires {
            layer.spikes = Some(tally.sums.map(|sum| sum as u64));
            layer.disagreement = Some(tally.differing as f64 / tally.values as f64);
        } else if self.pair.is_some() {
            let squares = tally.squares.max(f64::MIN_POSITIVE);
            layer.disagreement = Some((tally.squared_errors / squares).sqrt());
        }
        let has_figures =
            layer.disagreement.or(layer.weight_error).is_some() || layer.saturated > 0;
        (has_figures || layer.stays_in_float).then_some(layer)
    }
}

impl Tally {
    fn add(&mut self, float: &[f32], fixed: &[f32]) {
        for (&float, &fixed) in float.iter().zip(fixed) {
            let (float, fixed) = (f64::from(float), f64::from(fixed));
            self.sums = [self.sums[0] + float, self.sums[1] + fixed];
            self.differing += u64::from(float != fixed);
            self.squares += float * float;
            self.squared_errors += (float - fixed).powi(2);
        }
        self.values += float.len() as u64;
    }
}
