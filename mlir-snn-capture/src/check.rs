//! Checks the compiled network against the values that PyTorch had.
//!
//! Comparing results would prove little. One rounding at a threshold moves a spike, and that spreads
//! until a right network differs by percents; a wrong one may differ by less. So each op that jumps,
//! such as a comparison, is *forced*: the ops after it get PyTorch's value for it. What is left is
//! continuous, and must agree closely at every step. A forced op's own value may differ from
//! PyTorch's only where its operand is within rounding of the jump.

use crate::emit::{self, Purpose, UNKNOWN};
use crate::graph::{Binary, Id, Op};
use crate::network::Network;
use crate::record::Site;
use crate::refusal::{Reason, Refusal};
use crate::runs::STACK_BYTES;
use foldhash::HashMap;
use itertools::Itertools;
use mlir_snn::{CompileOptions, Model, Program, Tuning, call};

/// The share of a layer's largest value that we put down to rounding: sums of thousands of terms are
/// taken in another order.
const ROUNDING: f32 = 2e-5;

/// The same again for each step, since a neuron without a leak adds up its input's roundings.
const ROUNDING_PER_STEP: f32 = 2.0 * f32::EPSILON;

/// Some dynamics magnify rounding. To measure that, a twin of the sample has its input changed by up
/// to this share, and a value may be off by [`TWIN_MARGIN`] times as much as the twin's.
const TWIN_NOISE: f32 = 1e-6;
const TWIN_MARGIN: f32 = 16.0;

/// A network that has been captured, and is yet to be checked.
pub struct Capture {
    pub(crate) network: Network,
    pub(crate) sites: Vec<Site>,
    pub(crate) layout: call::Layout,
    /// The only number of steps that it works with.
    pub(crate) steps: Option<usize>,
    /// PyTorch's values for nodes of the graph, whose first nodes are the input's frames.
    pub(crate) values: HashMap<Id, Vec<f32>>,
}

/// The units whose values the check's program takes and gives.
struct Harness<'c> {
    capture: &'c Capture,
    forced: Vec<Id>,
    /// The operands of those.
    watched: Vec<Id>,
}

/// How far one output may be off, by what it has been so far.
#[derive(Clone, Copy, Default)]
struct Tolerance {
    largest: f32,
    twin_distance: f32,
}

impl Tolerance {
    fn widen(&mut self, values: &[f32], twin: &[f32]) {
        let largest =
            |most: f32, value: f32| if value.is_finite() { most.max(value.abs()) } else { most };
        self.largest = values.iter().copied().fold(self.largest, largest);
        self.twin_distance =
            values.iter().zip(twin).map(|(a, b)| a - b).fold(self.twin_distance, largest);
    }

    fn at(self, step: usize) -> f32 {
        self.largest * (ROUNDING + ROUNDING_PER_STEP * step as f32)
            + TWIN_MARGIN * self.twin_distance
    }
}

impl Capture {
    /// Optimizes the network, checks it, and gives it as a model.
    pub fn into_model(mut self) -> Result<Model, Refusal> {
        stacker::grow(STACK_BYTES, || {
            self.network.optimize(&self.sites);
            let purpose = Purpose::Model { layout: &self.layout, steps: self.steps };
            let model = emit::model(&self.network, &self.sites, &purpose)
                .map_err(|why| self.cannot_compile(&why))?;
            Harness::new(&self).check().map(|()| model)
        })
    }

    fn cannot_compile(&self, error: &mlir_snn::Error) -> Refusal {
        Reason::Compile(error.to_string()).at(&self.sites[0])
    }

    /// PyTorch's value for a unit at a step.
    fn wanted(&self, unit: Id, step: usize) -> Option<&[f32]> {
        Some(self.values.get(&(*self.network[unit].instances.get(step)?)?)?)
    }
}

impl<'c> Harness<'c> {
    fn new(capture: &'c Capture) -> Self {
        let network = &capture.network;
        let is_known = |id: Id| (0..network.steps).any(|step| capture.wanted(id, step).is_some());
        let forced = (0..network.units.len())
            .filter(|&id| network[id].op.jumps() && is_known(id))
            .collect_vec();
        let operands = forced.iter().flat_map(|&id| &network[id].operands).copied();
        let watched = operands.filter(|&id| network[id].op.constant().is_none()).unique().collect();
        Self { capture, forced, watched }
    }

    fn check(&self) -> Result<(), Refusal> {
        let Capture { network, sites, .. } = self.capture;
        let purpose = Purpose::Check { forced: &self.forced, watched: &self.watched };
        let options = CompileOptions { tuning: Tuning::Stream, ..CompileOptions::default() };
        let program =
            emit::model(network, sites, &purpose).and_then(|model| model.compile(&options));
        let program = program.map_err(|why| self.capture.cannot_compile(&why))?;
        self.run(&program, false).or_else(|_| self.run(&program, true))
    }

    fn run(&self, program: &Program, has_twin: bool) -> Result<(), Refusal> {
        let capture @ Capture { network, values, .. } = self.capture;
        let mut random = fastrand::Rng::with_seed(0);
        let mut runs = (0..=usize::from(has_twin))
            .map(|_| {
                (
                    program.start(),
                    program.outputs().iter().map(|port| vec![0.0; port.size()]).collect_vec(),
                )
            })
            .collect_vec();
        let mut tolerances = vec![Tolerance::default(); program.outputs().len()];
        let unknown =
            vec![UNKNOWN; self.forced.iter().map(|&id| network[id].count()).max().unwrap_or(0)];
        let mut shaken = Vec::new();
        for step in 0..network.steps {
            let frame = &values[&if network.is_input_once { 0 } else { step }];
            if has_twin && (step == 0 || !network.is_input_once) {
                shaken = frame
                    .iter()
                    .map(|value| value * (1.0 + TWIN_NOISE * (2.0 * random.f32() - 1.0)))
                    .collect();
            }
            for ((simulation, outputs), frame) in runs.iter_mut().zip([frame, &shaken]) {
                let forced = self
                    .forced
                    .iter()
                    .map(|&id| capture.wanted(id, step).unwrap_or(&unknown[..network[id].count()]));
                let inputs = [&frame[..]].into_iter().chain(forced).collect_vec();
                let mut outputs = outputs.iter_mut().map(Vec::as_mut_slice).collect_vec();
                simulation
                    .run(1, &inputs, &mut outputs)
                    .map_err(|why| capture.cannot_compile(&why))?;
            }
            for (index, tolerance) in tolerances.iter_mut().enumerate() {
                // What a result that is taken once would be at an earlier step means nothing.
                if step + 1 == network.steps || !program.outputs()[index].is_once {
                    tolerance
                        .widen(&runs[0].1[index], runs.get(1).map_or(&[], |twin| &twin.1[index]));
                }
            }
            let found = runs[0]
                .1
                .iter()
                .zip(&tolerances)
                .map(|(values, tolerance)| (&values[..], tolerance.at(step)));
            self.compare(step, &found.collect_vec())?;
        }
        Ok(())
    }

    /// `found` has each output's values at this step, and how far they may be off.
    fn compare(&self, step: usize, found: &[(&[f32], f32)]) -> Result<(), Refusal> {
        let capture @ Capture { network, sites, .. } = self.capture;
        let differs = |id: Id, found, wanted| {
            Reason::Differs { step, found, wanted }.at(&sites[network[id].site])
        };
        let agree = |id: Id, (found, tolerance): (&[f32], f32), wanted: &[f32]| {
            let is_off = |(a, b): &(&f32, &f32)| {
                !(a == b || (*a - *b).abs() <= tolerance || (a.is_nan() && b.is_nan()))
            };
            found.iter().zip(wanted).find(is_off).map_or(Ok(()), |(&a, &b)| Err(differs(id, a, b)))
        };
        let (results, rest) = found.split_at(network.outputs.len());
        let (own, watched) = rest.split_at(self.forced.len());

        for (&id, &found) in self.watched.iter().zip(watched) {
            capture.wanted(id, step).map_or(Ok(()), |wanted| agree(id, found, wanted))?;
        }
        for (&id, (own, _)) in self.forced.iter().zip(own) {
            let Some(wanted) = capture.wanted(id, step) else { continue };
            let operand = |&operand: &Id| match self.watched.iter().position(|&id| id == operand) {
                Some(index) => Operand::Signal(watched[index].0, watched[index].1),
                None => Operand::Constant(&network[operand].op),
            };
            let operands = network[id].operands.iter().map(operand).collect_vec();
            let is_exact = |index: usize| {
                network[id].operands.iter().zip(&operands).all(|(&id, operand)| match operand {
                    Operand::Signal(found, _) => {
                        capture.wanted(id, step).is_some_and(|all| all[index] == found[index])
                    }
                    Operand::Constant(_) => true,
                })
            };
            for index in (0..own.len())
                .filter(|&index| own[index] != wanted[index] && !wanted[index].is_nan())
            {
                let op = &network[id].op;
                let must_agree =
                    matches!(op, Op::Binary(op) if op.is_comparison()) && is_exact(index);
                if must_agree
                    || !is_within_rounding(op, &operands, index, [own[index], wanted[index]])
                {
                    return Err(differs(id, own[index], wanted[index]));
                }
            }
        }
        for (port, &found) in network.outputs.iter().zip(results) {
            match port.axes.time_axis {
                Some(_) => agree(port.unit, found, &port.wanted[step * found.0.len()..])?,
                None if step + 1 == network.steps => agree(port.unit, found, &port.wanted)?,
                None => {}
            }
        }
        Ok(())
    }
}

enum Operand<'o> {
    /// Our values, and how far they may be off.
    Signal(&'o [f32], f32),
    Constant(&'o Op),
}

impl Operand<'_> {
    fn at(&self, index: usize) -> f32 {
        match self {
            Self::Signal(values, _) => values[index],
            Self::Constant(op) => op.constant().map_or(f32::NAN, |constant| constant.at(index)),
        }
    }

    fn tolerance(&self) -> f32 {
        if let Self::Signal(_, tolerance) = self { *tolerance } else { 0.0 }
    }
}

/// Whether rounding of the operands explains that one element of the op is `own` and not `wanted`.
fn is_within_rounding(
    op: &Op,
    operands: &[Operand],
    index: usize,
    [own, wanted]: [f32; 2],
) -> bool {
    let tolerance: f32 = operands.iter().map(Operand::tolerance).sum();
    if let Op::Reduce { shape, axes, .. } = op {
        let (count, after) = (shape[axes[0]], shape[axes[0] + 1..].iter().product::<usize>());
        let at = |winner: f32| {
            operands[0]
                .at((index / after * count + (winner as usize).min(count - 1)) * after
                    + index % after)
        };
        return (at(own) - at(wanted)).abs() <= 2.0 * tolerance;
    }
    let numbers = operands.iter().map(|operand| operand.at(index)).collect_vec();
    let shifted =
        |by: f32| op.apply(&[&[numbers[0] + by], &numbers[1..]].concat()).unwrap_or(f32::NAN);
    match op {
        Op::Binary(Binary::Remainder) => {
            let distance = (own - wanted).abs();
            distance.min((distance - numbers[1].abs()).abs()) <= 2.0 * tolerance
        }
        Op::Binary(_) => (numbers[0] - numbers[1]).abs() <= tolerance,
        _ => (shifted(-tolerance)..=shifted(tolerance)).contains(&wanted),
    }
}
