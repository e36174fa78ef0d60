//! Folds norms, biases and constant scalings into the weights and the bias of the synapses beside them.

use super::Network;
use crate::graph::{Binary, Constant, Id, Op};
use crate::record::Site;
use itertools::Itertools;

/// An op between a signal and a constant that has one number for each channel.
struct Affine {
    signal: Id,
    op: Binary,
    numbers: Vec<f32>,
}

/// Where the channels lie in a signal: how many there are, and how many elements in a row are of one.
#[derive(Clone, Copy)]
struct Channels {
    count: usize,
    run: usize,
}

impl Network {
    /// For each site, whether it is in a module that has states and no modules within it. What such
    /// a neuron does to its input keeps its order, and its synapse keeps its own output.
    pub(super) fn neuron_sites(&self, sites: &[Site]) -> Vec<bool> {
        let modules = sites.iter().filter_map(|site| site.module.as_deref()).unique().collect_vec();
        let is_leaf = |name: &&str| {
            !modules
                .iter()
                .any(|other| other.strip_prefix(name).is_some_and(|rest| rest.starts_with('.')))
        };
        let carried =
            self.units.iter().filter(|unit| unit.is_past()).map(|past| &self[past.operands[0]]);
        let neurons = carried
            .filter(|unit| unit.op.is_elementwise())
            .filter_map(|unit| sites[unit.site].module.as_deref());
        let neurons = neurons.unique().filter(is_leaf).collect_vec();
        sites
            .iter()
            .map(|site| site.module.as_deref().is_some_and(|name| neurons.contains(&name)))
            .collect()
    }

    /// `is_private` tells whether a unit has only one use.
    pub(super) fn fold_into_synapse(
        &mut self,
        id: Id,
        is_private: &dyn Fn(Id) -> bool,
        is_in_neuron: &[bool],
    ) -> Option<()> {
        if self[id].op.is_synapse() {
            let before = self[id].operands[0];
            return (is_private(before) && !is_in_neuron[self[before].site])
                .then(|| self.fold_before(id))?;
        }
        let (signal, ..) = self.with_constant(id).filter(|(signal, ..)| is_private(*signal))?;
        if is_in_neuron[self[id].site] && self[id].site != self[signal].site {
            return None;
        }
        if self[signal].op.is_synapse() {
            return self.fold_after(id, signal);
        }
        let synapse = *self[signal]
            .operands
            .first()
            .filter(|&&id| self[id].op.is_synapse() && is_private(id))?;
        self.move_before_transpose(id, synapse)
    }

    /// The signal, the op and the constant, if the unit scales or shifts a signal.
    fn with_constant(&self, id: Id) -> Option<(Id, Binary, &Constant)> {
        let (&Op::Binary(op), &[left, right]) = (&self[id].op, &self[id].operands[..]) else {
            return None;
        };
        match (op, self[left].op.constant(), self[right].op.constant()) {
            (Binary::Add | Binary::Sub | Binary::Mul | Binary::Div, None, Some(constant)) => {
                Some((left, op, constant))
            }
            (Binary::Add | Binary::Mul, Some(constant), None) => Some((right, op, constant)),
            _ => None,
        }
    }

    fn affine(&self, id: Id, channels: Channels) -> Option<Affine> {
        let (signal, op, constant) = self.with_constant(id)?;
        let numbers = per_channel(constant, self[id].count(), channels)?;
        numbers.iter().all(|&number| op.apply(1.0, number).is_finite()).then_some(Affine {
            signal,
            op,
            numbers,
        })
    }

    /// The channels of a synapse's input and of its output.
    fn channels(&self, synapse: Id) -> Option<[Channels; 2]> {
        let weights = self[self[synapse].operands[1]].count();
        match &self[synapse].op {
            &Op::Linear { inputs } => {
                Some([inputs, weights / inputs].map(|count| Channels { count, run: 1 }))
            }
            Op::Convolution { window, groups } => {
                let outputs = weights / (window.channels / groups * window.taps());
                let of = |id: Id, count: usize| Channels { count, run: self[id].count() / count };
                Some([of(self[synapse].operands[0], window.channels), of(synapse, outputs)])
            }
            _ => None,
        }
    }

    fn values(&self, id: Id) -> Option<Vec<f32>> {
        Some(self[id].op.constant()?.to_vec(self[id].count()))
    }

    fn bias(&self, synapse: Id, outputs: usize) -> Option<Vec<f32>> {
        self[synapse].operands.get(2).map_or(Some(vec![0.0; outputs]), |&bias| self.values(bias))
    }

    /// Makes `id` a copy of the synapse with another input and bias, and perhaps other weights.
    fn rebuild(
        &mut self,
        id: Id,
        synapse: Id,
        input: Id,
        weights: Option<Vec<f32>>,
        bias: Vec<f32>,
    ) {
        let mut operands = vec![input, self[synapse].operands[1]];
        if let Some(weights) = weights {
            operands[1] = self.push_constant(weights);
        }
        if bias.iter().any(|&number| number != 0.0) {
            operands.push(self.push_constant(bias));
        }
        self[id].site = self[synapse].site;
        self.redefine(id, self[synapse].op.clone(), &operands);
    }

    /// (W x + b) * c = (W c) x + b c, and (W x + b) + c = W x + (b + c)
    fn fold_after(&mut self, id: Id, synapse: Id) -> Option<()> {
        let [_, outputs] = self.channels(synapse)?;
        let Affine { op, numbers, .. } = self.affine(id, outputs)?;
        let bias = self.bias(synapse, outputs.count)?;
        let bias =
            bias.into_iter().zip(&numbers).map(|(bias, &number)| op.apply(bias, number)).collect();
        let mut weights = None;
        if matches!(op, Binary::Mul | Binary::Div) {
            let weights = weights.insert(self.values(self[synapse].operands[1])?);
            let row = weights.len() / outputs.count;
            for (row, &number) in weights.chunks_mut(row).zip(&numbers) {
                row.iter_mut().for_each(|weight| *weight = op.apply(*weight, number));
            }
        }
        self.rebuild(id, synapse, self[synapse].operands[0], weights, bias);
        Some(())
    }

    /// W (x * c) + b = (W c) x + b, and W (x + c) + b = W x + (b + W c)
    fn fold_before(&mut self, synapse: Id) -> Option<()> {
        let [inputs, outputs] = self.channels(synapse)?;
        let Affine { signal, op, numbers } = self.affine(self[synapse].operands[0], inputs)?;
        let is_scaling = matches!(op, Binary::Mul | Binary::Div);
        let (taps, groups) = match &self[synapse].op {
            // Padding is added after the shift, and must stay 0.
            Op::Convolution { window, .. }
                if !is_scaling
                    && window.axes.iter().any(|axis| axis.padding + axis.padding_end > 0) =>
            {
                return None;
            }
            Op::Convolution { window, groups } => (window.taps(), *groups),
            _ => (1, 1),
        };
        let (mut weights, mut bias) =
            (self.values(self[synapse].operands[1])?, self.bias(synapse, outputs.count)?);
        let group_size = inputs.count / groups;
        for (output, row) in weights.chunks_mut(group_size * taps).enumerate() {
            let numbers = &numbers[output / (outputs.count / groups) * group_size..];
            let pairs =
                row.iter_mut().enumerate().map(|(index, weight)| (weight, numbers[index / taps]));
            if is_scaling {
                pairs.for_each(|(weight, number)| *weight = op.apply(*weight, number));
            } else {
                let shift: f64 =
                    pairs.map(|(weight, number)| f64::from(*weight) * f64::from(number)).sum();
                bias[output] = op.apply(bias[output], shift as f32);
            }
        }
        self.rebuild(synapse, synapse, signal, is_scaling.then_some(weights), bias);
        Some(())
    }

    /// transpose(y) * c = transpose(y * c'), where the synapse that gives y can then take c'.
    fn move_before_transpose(&mut self, id: Id, synapse: Id) -> Option<()> {
        let (transpose, op, constant) = self.with_constant(id)?;
        let sources = self[transpose].op.sources()?;
        let [_, outputs] = self.channels(synapse)?;
        let mut moved = vec![f32::NAN; self[synapse].count()];
        if sources.len() != moved.len() {
            return None;
        }
        sources
            .iter()
            .zip(constant.iter(sources.len()))
            .for_each(|(&at, number)| moved[at as usize] = number);
        // A place that was left out is still NaN, which equals nothing.
        per_channel(&Constant::new(moved.clone()), moved.len(), outputs)?;
        let constant = self.push_constant(moved);
        let scaled = self.push_like(synapse, Op::Binary(op), &[synapse, constant]);
        self.redefine(id, self[transpose].op.clone(), &[scaled]);
        Some(())
    }
}

/// The constant's number for each channel, if it has only one for each.
fn per_channel(constant: &Constant, count: usize, channels: Channels) -> Option<Vec<f32>> {
    let numbers =
        (0..channels.count).map(|channel| constant.at(channel * channels.run)).collect_vec();
    let spread =
        numbers.iter().cycle().flat_map(|&number| std::iter::repeat_n(number, channels.run));
    let holds = constant.uniform().is_some() || constant.iter(count).eq(spread.take(count));
    holds.then_some(numbers)
}
