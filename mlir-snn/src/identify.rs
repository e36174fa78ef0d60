//! Finds the import options that reproduce a framework's own recording.

use crate::compile::CompileOptions;
use crate::data::{self, Frames, Inputs, ReadOptions};
use crate::error::{Error, Result};
use crate::lower::Tuning;
use crate::model::Model;
use crate::nir::{Candidates, Framework, Graph, ImportOptions};
use crate::runtime::{Port, Program};
use crate::transform::Probe;
use itertools::Itertools;
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::Path;

/// A framework is given up after this many trials in a row that came no closer.
const PATIENCE: usize = 250;

/// How many candidates are compiled side by side. Each holds a copy of the weights.
const COMPILED_AT_ONCE: usize = 8;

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
    /// The output is 0 throughout, so these options are no nearer than any others.
    pub is_silent: bool,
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
    let candidates = Candidates::new(&graph, known);
    let mut search = Search {
        path: model,
        graph: &graph,
        candidates: &candidates,
        compile: CompileOptions {
            record: Vec::from_iter(record),
            tuning: Tuning::Stream,
            ..Default::default()
        },
        inputs: inputs.iter().map(AsRef::as_ref).collect(),
        recording,
        read,
        readings: Readings::default(),
        seen: HashSet::new(),
        trials: Vec::new(),
    };
    for framework in candidates.frameworks() {
        search.run(candidates.starts(framework))?;
        search.refine(framework)?;
        if search.fits().next().is_some() {
            return search.success();
        }
    }

    // Another framework's rules may come closer by chance, but they are not the answer.
    let is_plausible = |trial: &&Trial| {
        candidates.favourite.is_none_or(|favourite| trial.options.framework == Some(favourite))
    };
    if let Some(closest) = closest(search.trials.iter().filter(is_plausible)) {
        let (options, difference) =
            (candidates.shortened(&closest.options), closest.outcome.difference.clone());
        return Ok(Identification { options, difference, alternatives: Vec::new() });
    }
    if let Some(error) = search.readings.first_error() {
        return Err(error);
    }
    // No rules can import it, so the likeliest ones say why.
    let framework = candidates.favourite.unwrap_or(Framework::Nir);
    let plan = graph.plan(&ImportOptions { framework: Some(framework), ..known.clone() })?;
    Model::of_plan(&plan, model)?;
    Err(Error::file(model, "no framework's rules can run it"))
}

/// A best-first search: the closest options so far are changed by one setting at a time.
struct Search<'s> {
    path: &'s Path,
    graph: &'s Graph,
    candidates: &'s Candidates<'s>,
    compile: CompileOptions,
    inputs: Vec<&'s Path>,
    recording: &'s Path,
    read: &'s ReadOptions,
    readings: Readings,
    /// The dynamics that have been tried under each framework. Many options give the same.
    seen: HashSet<(Option<Framework>, u64)>,
    trials: Vec<Trial>,
}

struct Trial {
    options: ImportOptions,
    outcome: Outcome,
    /// Its neighbours have been tried.
    is_explored: bool,
}

/// How one run compares with the recording.
struct Outcome {
    difference: Option<Difference>,
    /// `sum |found - expected| / sum (|found| + |expected|)`. A silent network has the worst, 1,
    /// although it gets most values of a sparse recording right. Early steps weigh most, because
    /// after the first wrong spike the later ones differ whatever the other settings are.
    distance: f64,
    /// The largest value in the recording.
    most_recorded: f32,
}

fn closest<'t>(trials: impl Iterator<Item = &'t Trial>) -> Option<&'t Trial> {
    trials.min_by(|one, other| one.outcome.distance.total_cmp(&other.outcome.distance))
}

impl Search<'_> {
    fn fits(&self) -> impl Iterator<Item = &Trial> {
        self.trials.iter().filter(|trial| trial.outcome.difference.is_none())
    }

    /// Goes on from this framework's trials until one fits, or they stop coming closer.
    fn refine(&mut self, framework: Framework) -> Result<()> {
        let mut nearest = f64::INFINITY;
        let mut trials_at_nearest = 0;
        while self.fits().next().is_none() {
            let open = self
                .trials
                .iter_mut()
                .filter(|trial| !trial.is_explored && trial.options.framework == Some(framework));
            let Some(next) =
                open.min_by(|one, other| one.outcome.distance.total_cmp(&other.outcome.distance))
            else {
                break;
            };
            next.is_explored = true;
            let distance = next.outcome.distance;
            let neighbours = self.candidates.neighbours(&next.options, next.outcome.most_recorded);
            if distance < nearest {
                (nearest, trials_at_nearest) = (distance, self.trials.len());
            } else if self.trials.len() - trials_at_nearest > PATIENCE {
                break;
            }
            self.run(neighbours)?;
        }
        Ok(())
    }

    /// The options that fit with the fewest settings, and the others that fit.
    fn success(mut self) -> Result<Identification> {
        let simplest = |search: &Self| {
            let fits = search.fits().map(|trial| trial.options.clone());
            fits.sorted_by_key(|options| options.settings.len()).collect_vec()
        };
        // The way here may have passed through settings that turned out not to matter.
        loop {
            let mut fits = simplest(&self);
            let options = fits.remove(0);
            self.run(self.candidates.simplifications(&options))?;
            if simplest(&self)[0] == options {
                let options = self.candidates.shortened(&options);
                return Ok(Identification { options, difference: None, alternatives: fits });
            }
        }
    }

    /// Tries those of the options that can be imported and give dynamics not seen before.
    fn run(&mut self, candidates: Vec<ImportOptions>) -> Result<()> {
        let mut remaining = candidates.into_iter();
        loop {
            let plans = remaining
                .by_ref()
                .filter_map(|options| Some((self.graph.import(&options).plan?, options)))
                .filter(|(plan, options)| self.seen.insert((options.framework, plan.fingerprint())))
                .take(COMPILED_AT_ONCE)
                .collect_vec();
            if plans.is_empty() {
                return Ok(());
            }
            let (path, compile) = (self.path, &self.compile);
            // A step that is too short can take a delay past the limit on size.
            let programs: Vec<_> = plans
                .into_par_iter()
                .filter_map(|(plan, options)| Some((Model::of_plan(&plan, path).ok()?, options)))
                .map(|(model, options)| Ok((options, model.compile(compile)?)))
                .collect::<Result<_>>()?;
            for (options, program) in programs {
                if let Some(outcome) = self.compare(&program)? {
                    self.trials.push(Trial { options, outcome, is_explored: false });
                }
            }
        }
    }

    /// `None` if the recording cannot be read at this program's step.
    fn compare(&mut self, program: &Program) -> Result<Option<Outcome>> {
        let [output] = program.outputs() else {
            return Err(Error::Request(
                "the network has several outputs; name the recorded one with --record".into(),
            ));
        };
        let read = self.read.or_step(program.dt());
        let open =
            || Recording::open(program.inputs(), &self.inputs, output, self.recording, &read);
        let Some(recording) = self.readings.at_step(read.dt, open) else { return Ok(None) };
        let outcome = recording.compare(program)?.ok_or_else(|| {
            let why = "it is 0 throughout, so any flags that keep the network silent would fit; \
                record an input that makes the network fire";
            Error::file(self.recording, why)
        })?;
        Ok(Some(outcome))
    }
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

    /// `None` if the recording is 0 throughout.
    fn compare(&mut self, program: &Program) -> Result<Option<Outcome>> {
        let (size, extent) = (program.outputs()[0].size(), self.inputs.extent());
        let total = extent.samples * extent.steps * size;
        let mut difference: Option<Difference> = None;
        let [mut error, mut found_sum, mut expected_sum] = [0.0; 3];
        let mut most_recorded = 0.0_f32;
        data::run_in_blocks(program, &mut self.inputs, |block, outputs| {
            let pairs = outputs[0].iter().copied().zip(self.expected.read(block)?);
            for (index, (found, expected)) in pairs.enumerate() {
                let first @ [_, step, _] = block.position(index, size);
                let weight = (1.0 + step as f64).powi(-2);
                found_sum += weight * f64::from(found.abs());
                expected_sum += weight * f64::from(expected.abs());
                most_recorded = most_recorded.max(expected);
                if !is_close(found, expected) {
                    error += weight * f64::from((found - expected).abs());
                    let new =
                        Difference { count: 0, total, first, found, expected, is_silent: false };
                    difference.get_or_insert(new).count += 1;
                }
            }
            Ok(())
        })?;
        let difference =
            difference.map(|difference| Difference { is_silent: found_sum == 0.0, ..difference });
        // `min` also turns the NaN of a network that overflowed into the worst distance.
        let distance = (error / (found_sum + expected_sum)).min(1.0);
        Ok((expected_sum > 0.0).then_some(Outcome { difference, distance, most_recorded }))
    }
}

/// Voltages may differ by rounding; spikes never come this close without being equal.
fn is_close(found: f32, expected: f32) -> bool {
    (found - expected).abs() <= 1e-4 * (1.0 + expected.abs())
}
