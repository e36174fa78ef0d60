//! Finds the import options that reproduce a framework's own recording.

use crate::compile::{CompileOptions, compile_network};
use crate::data::{self, Frames, Inputs, ReadOptions};
use crate::dialect::Coefficient;
use crate::error::{Error, Result};
use crate::lower::Tuning;
use crate::network::{Network, Op, Probe};
use crate::nir::{Framework, Graph, ImportOptions, ResetMode};
use crate::runtime::Port;
use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// The steps to try where the user gives none, after each framework's default.
const STEPS: [f64; 6] = [1e-3, 1e-4, 1e-6, 1.0, 1e-2, 1e-5];

/// The voltage floors to try, if nothing fits without one.
const FLOORS: [f64; 2] = [-1.0, 0.0];

/// What [`identify`] found.
#[derive(Clone, Debug)]
pub struct Identification {
    /// The options that fit best.
    pub options: ImportOptions,
    /// `None` if they reproduce the recording.
    pub difference: Option<Difference>,
    /// Options with other dynamics that reproduce the recording too.
    pub alternatives: Vec<ImportOptions>,
}

/// How an output differs from a recording.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// The number of values that differ.
    pub count: usize,
    /// The number of values compared.
    pub total: usize,
    /// The sample, step and neuron of the first that differs.
    pub first: [usize; 3],
    /// The output there.
    pub found: f32,
    /// The recording there.
    pub expected: f32,
}

/// Runs a NIR file under each framework's rules, and compares with what the framework gave.
///
/// Whatever `known` sets is kept. `record` names the node that was recorded, if not the output.
pub fn identify(
    model: &Path,
    known: &ImportOptions,
    record: Option<Probe>,
    inputs: &[impl AsRef<Path> + Sync],
    recording: &Path,
    read: &ReadOptions,
) -> Result<Identification> {
    let graph = Graph::open(model)?;
    let compile = CompileOptions {
        record: Vec::from_iter(record),
        tuning: Tuning::Stream,
        ..Default::default()
    };
    let mut trials = Vec::new();
    let floor_rounds = [
        vec![known.v_min],
        if known.v_min.is_none() { FLOORS.map(Some).to_vec() } else { Vec::new() },
    ];
    // Standard input can be read only once, and many rules share a time step.
    let mut opened: Vec<(Option<f64>, Result<Recording>)> = Vec::new();
    for floors in floor_rounds {
        let mut networks = candidates(known, graph.likely_framework(), &floors)
            .filter_map(|options| Some((options, graph.import(&options).network?)))
            .unique_by(|(_, network)| fingerprint(network))
            .peekable();
        if trials.is_empty() && networks.peek().is_none() {
            let framework =
                known.framework.or(graph.likely_framework()).or(Framework::all().next());
            graph.network(&ImportOptions { framework, ..*known })?;
        }
        let compiled: Vec<_> = networks
            .collect::<Vec<_>>()
            .into_par_iter()
            .map(|(options, network)| Ok((options, compile_network(network, &compile)?)))
            .collect::<Result<_>>()?;
        for (options, program) in compiled {
            let [output] = program.outputs() else {
                return Err(Error::Request(
                    "the network has several outputs; name the recorded one with --record".into(),
                ));
            };
            let read = read.or_step(program.dt());
            let reusable = |(dt, found): &(Option<f64>, Result<Recording>)| {
                *dt == read.dt || found.as_ref().is_ok_and(|found| !found.is_binned)
            };
            let index = opened.iter().position(reusable).unwrap_or_else(|| {
                opened.push((
                    read.dt,
                    Recording::open(program.inputs(), inputs, output, recording, &read),
                ));
                opened.len() - 1
            });
            if let (_, Ok(recording)) = &mut opened[index] {
                trials.push((options, recording.compare(&program)?));
            }
        }
        if trials.is_empty() || trials.iter().any(|(_, difference)| difference.is_none()) {
            break;
        }
    }

    trials.sort_by_key(|(_, difference)| difference.as_ref().map(|difference| difference.count));
    let mut trials = trials.into_iter();
    let Some((options, difference)) = trials.next() else {
        let unreadable = opened.into_iter().find_map(|(_, recording)| recording.err());
        return Err(
            unreadable.unwrap_or_else(|| Error::file(model, "no framework's rules can run it"))
        );
    };
    let alternatives = trials
        .take_while(|(_, difference)| difference.is_none())
        .map(|(options, _)| options)
        .collect();
    Ok(Identification { options, difference, alternatives })
}

/// Every choice that `known` leaves open: the likely framework first, and defaults before flags.
fn candidates(
    known: &ImportOptions,
    likely: Option<Framework>,
    floors: &[Option<f64>],
) -> impl Iterator<Item = ImportOptions> {
    let frameworks = known
        .framework
        .map_or_else(|| likely.into_iter().chain(Framework::all()).collect(), |only| vec![only]);
    let steps = known.dt.map_or_else(
        || [None].into_iter().chain(STEPS.map(Some)).collect(),
        |only| vec![Some(only)],
    );
    iproduct!(steps, frameworks, floors, [known.no_reset_delay, true], [false, true]).map(
        |(dt, framework, &v_min, no_reset_delay, other_reset)| {
            let other = if framework.default_reset() == ResetMode::Zero {
                ResetMode::Subtract
            } else {
                ResetMode::Zero
            };
            ImportOptions {
                framework: Some(framework),
                dt,
                reset: known.reset.or(other_reset.then_some(other)),
                no_reset_delay,
                v_min,
            }
        },
    )
}

/// Equal for two imports of one graph that behave alike.
fn fingerprint(network: &Network) -> u64 {
    let hasher = &mut DefaultHasher::new();
    for node in &network.nodes {
        match &node.op {
            Op::Delay { steps, .. } => steps.bytes().hash(hasher),
            Op::Neuron(neurons) => {
                neurons.dynamics.firing.map(|firing| (firing.fire, firing.reset)).hash(hasher);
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

/// The input that a framework was given, and what it made of it.
struct Recording {
    inputs: Inputs,
    expected: Frames,
    /// It came from events, so it depends on the time step.
    is_binned: bool,
}

impl Recording {
    fn open(
        ports: &[Port],
        inputs: &[impl AsRef<Path>],
        output: &Port,
        path: &Path,
        read: &ReadOptions,
    ) -> Result<Self> {
        let inputs = Inputs::open(ports, inputs, read)?;
        let expected = Frames::open(path, output, "output", read)?;
        let (given, recorded) = (inputs.extent(), expected.extent());
        if (given.samples, given.steps) != (recorded.samples, recorded.steps) {
            return Err(Error::file(
                path,
                format!("it holds {recorded}, but the input holds {given}"),
            ));
        }
        Ok(Self { is_binned: inputs.is_binned() || expected.is_binned(), inputs, expected })
    }

    fn compare(&mut self, program: &crate::Program) -> Result<Option<Difference>> {
        let (size, extent) = (program.outputs()[0].size(), self.inputs.extent());
        let mut difference: Option<Difference> = None;
        data::run_in_blocks(program, &mut self.inputs, |block, outputs| {
            let pairs = outputs[0].iter().copied().zip(self.expected.read(block)?).enumerate();
            for (index, (found, expected)) in
                pairs.filter(|(_, (found, expected))| !is_close(*found, *expected))
            {
                let first = block.position(index, size);
                let total = extent.samples * extent.steps * size;
                difference
                    .get_or_insert(Difference { count: 0, total, first, found, expected })
                    .count += 1;
            }
            Ok(())
        })?;
        Ok(difference)
    }
}

/// Voltages may differ by rounding; spikes never come this close without being equal.
fn is_close(found: f32, expected: f32) -> bool {
    (found - expected).abs() <= 1e-4 * (1.0 + expected.abs())
}
