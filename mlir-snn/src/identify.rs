//! Finds the import options that reproduce a framework's own recording.

use crate::Program;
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
    let floor_rounds = [
        vec![known.v_min],
        if known.v_min.is_none() { FLOORS.map(Some).to_vec() } else { Vec::new() },
    ];
    let (mut trials, mut readings) = (Vec::new(), Readings::default());
    for floors in floor_rounds {
        let programs = distinct_programs(&graph, known, &floors, &compile)?;
        if trials.is_empty() && programs.is_empty() {
            // No rules can import it, so the likeliest ones say why.
            let framework =
                known.framework.or(graph.likely_framework()).or(Framework::all().next());
            graph.network(&ImportOptions { framework, ..*known })?;
        }
        for (options, program) in programs {
            let [output] = program.outputs() else {
                return Err(Error::Request(
                    "the network has several outputs; name the recorded one with --record".into(),
                ));
            };
            let read = read.or_step(program.dt());
            let open = || Recording::open(program.inputs(), inputs, output, recording, &read);
            if let Some(recording) = readings.at_step(read.dt, open) {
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
        let unrunnable = || Error::file(model, "no framework's rules can run it");
        return Err(readings.first_error().unwrap_or_else(unrunnable));
    };
    let alternatives = trials
        .take_while(|(_, difference)| difference.is_none())
        .map(|(options, _)| options)
        .collect();
    Ok(Identification { options, difference, alternatives })
}

/// Compiles the graph under each of the candidates that gives it other dynamics.
fn distinct_programs(
    graph: &Graph,
    known: &ImportOptions,
    floors: &[Option<f64>],
    compile: &CompileOptions,
) -> Result<Vec<(ImportOptions, Program)>> {
    candidates(known, graph.likely_framework(), floors)
        .filter_map(|options| Some((options, graph.import(&options).network?)))
        .unique_by(|(_, network)| fingerprint(network))
        .collect::<Vec<_>>()
        .into_par_iter()
        .map(|(options, network)| Ok((options, compile_network(network, compile)?)))
        .collect()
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

/// The recording as read at each time step so far. Standard input can be read only once, and many
/// rules share a step.
#[derive(Default)]
struct Readings(Vec<(Option<f64>, Result<Recording>)>);

impl Readings {
    /// `None` if it cannot be read at this step.
    fn at_step(
        &mut self,
        dt: Option<f64>,
        open: impl FnOnce() -> Result<Recording>,
    ) -> Option<&mut Recording> {
        let reusable = self.0.iter().position(|(step, found)| {
            *step == dt || found.as_ref().is_ok_and(|found| !found.is_binned)
        });
        let index = reusable.unwrap_or_else(|| {
            self.0.push((dt, open()));
            self.0.len() - 1
        });
        self.0[index].1.as_mut().ok()
    }

    fn first_error(self) -> Option<Error> {
        self.0.into_iter().find_map(|(_, recording)| recording.err())
    }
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

    fn compare(&mut self, program: &Program) -> Result<Option<Difference>> {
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
