//! What `snn run` and `snn bench` share: their options, the program, and where its outputs go.

use super::files::{self, ReadFlags};
use super::model::{self, blame, quantized};
use super::sinks::{Sinks, scored_output};
use crate::call::{Axes, Layout};
use crate::data::{self, Accuracy, Extent, Inputs, Labels, Plot, ReadOptions, Results};
use crate::{
    Comparison, CompileOptions, Error, Guard, Lowering, Overflow, Port, Probe, Program, Result,
    Tuning,
};
use itertools::Itertools;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
#[group(id = "job")]
pub struct Arguments {
    /// A NIR file; IR in a .mlir file; or a folder with one .nir and input.csv or input.npy
    pub model: PathBuf,
    /// CSV, .npy, .npz or NIRData; - for standard input; NAME=FILE for each of several inputs
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The .npy, .npz or .csv file to write, or - for CSV on standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Give this node's values instead of the output; may be repeated
    #[arg(long, value_name = "NODE[:voltage|:current]")]
    record: Vec<Probe>,
    /// Each sample's true class, to report accuracy
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,
    /// Draw the first sample's spikes and voltages
    #[arg(long, value_name = "FILE.svg")]
    pub plot: Option<PathBuf>,
    #[command(flatten)]
    read: ReadFlags,
    /// Arrays are shaped [samples, steps, ...], although the model's Python function took another order
    #[arg(long, conflicts_with = "time_major")]
    batch_major: bool,
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroU16>,
    /// Use only the instructions of this CPU, such as x86-64-v3 [default: this machine's]
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,
    /// Print the IR on standard error after this stage, such as snn-fuse, or after all
    #[arg(long, value_name = "STAGE|all")]
    print_ir_after: Option<String>,
    /// The way from the snn dialect to loops
    #[arg(long, value_enum, default_value_t)]
    lowering: LoweringName,
    /// Also run in float, and report how each layer differs
    #[arg(long, requires = "quantize", help_heading = "Fixed point")]
    compare: bool,
    #[command(flatten)]
    reading: model::Options,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum LoweringName {
    /// Event-driven, fused and vectorised
    #[default]
    Vector,
    /// Plain dense loops: the reference
    Linalg,
}

impl From<LoweringName> for Lowering {
    fn from(name: LoweringName) -> Self {
        match name {
            LoweringName::Vector => Self::Vector,
            LoweringName::Linalg => Self::Linalg,
        }
    }
}

pub struct Job {
    pub program: Program,
    pub inputs: Inputs,
    pub sinks: Sinks,
    /// The time to load and compile.
    pub compile_time: Duration,
    guard: Guard,
    arguments: Arguments,
}

impl Job {
    pub fn new(mut arguments: Arguments, tuning: Tuning) -> Result<Self> {
        let is_folder = arguments.model.is_dir();
        let default_output = arguments.model.join("build/results.csv");
        if is_folder {
            arguments.look_in_folder()?;
        } else if arguments.inputs.is_empty() {
            std::fs::metadata(&arguments.model)
                .map_err(|error| Error::file(&arguments.model, error))?;
            return Err(Error::Request(
                "give an INPUT file after the model, or - for standard input".into(),
            ));
        }
        if let Some(threads) = arguments.threads {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get().into());
            pool.build_global().map_err(|error| {
                Error::Request(format!("cannot start {threads} threads: {error}"))
            })?;
        }

        let start = Instant::now();
        let read = ReadOptions::from(arguments.read);
        let (model, ranges) = arguments.reading.read(&arguments.model, read)?;
        let layout = model.call().and_then(|json| json.parse::<Layout>().ok());
        let float = arguments.compare.then(|| model.clone());
        let mut record = arguments.record.clone();
        let scored = arguments.labels.as_ref().map(|_| scored_output(&model.outputs(), &record));
        let scored = scored.transpose()?;
        let unasked = scored.clone().filter(|probe| !record.is_empty() && !record.contains(probe));
        record.extend(unasked.clone());
        let cpu = arguments.cpu.clone();
        let print_ir_after = arguments.print_ir_after.clone();
        let options = CompileOptions {
            record,
            lowering: arguments.lowering.into(),
            tuning,
            cpu,
            print_ir_after,
        };
        let (program, guard) = quantized(model, ranges.as_deref())
            .and_then(|model| model.compile_guarded(&options))
            .map_err(blame(&arguments.model))?;
        let compile_time = start.elapsed();
        let read = read.or_step(program.dt());
        let mut inputs = Inputs::open(program.inputs(), &arguments.inputs, &read)?;
        let extent = inputs.extent();
        // Only NIRData has an axis for samples that the flag does not move.
        if read.time_major && extent.has_sample_axis && !extent.time_major {
            return Err(Error::Request(
                "--time-major does not apply to NIRData, which always has its samples before its steps; drop the flag, or save the input as .npy".into(),
            ));
        }
        if extent.has_sample_axis && !read.time_major && !arguments.batch_major {
            layout.as_ref().map_or(Ok(()), |layout| check_order(layout.input))?;
        }
        let least_steps = layout.and_then(|layout| layout.least_steps);
        if let Some(least) = least_steps.filter(|&least| extent.steps < least) {
            return Err(Error::Request(format!(
                "the input holds {extent}, but the model's results need at least {least} steps"
            )));
        }
        if is_folder && arguments.output.is_none() {
            let folder = default_output.with_file_name("");
            std::fs::create_dir_all(&folder).map_err(|error| Error::file(&folder, error))?;
            arguments.output = Some(default_output);
        }
        let shown = program.outputs().len() - usize::from(unasked.is_some());
        let sinks = arguments.sinks(program.outputs(), shown, scored.as_ref(), extent)?;
        if let Some((float, ranges)) = float.zip(ranges) {
            let options = CompileOptions { record: Vec::from_iter(scored), ..options };
            let labels = sinks.labels.as_ref().map(|(labels, _)| labels);
            let comparison = float.compare(&ranges, &options, &mut inputs, labels);
            let comparison = comparison.map_err(|error| arguments.explain(error, &mut inputs));
            report(&comparison.map_err(blame(&arguments.model))?);
        }
        Ok(Self { program, inputs, sinks, compile_time, guard, arguments })
    }

    /// Runs all of the input into the sinks. `progress` is told the frames of each block.
    pub fn run(&mut self, mut progress: impl FnMut(usize)) -> Result<()> {
        let outcome = data::run_checked(&self.program, &mut self.inputs, |block, outputs| {
            progress(block.frames());
            self.sinks.add(block, outputs)
        });
        outcome.map_err(|error| self.arguments.explain(error, &mut self.inputs))?;
        self.guard.check(&mut self.inputs).map_err(blame(&self.arguments.model))
    }
}

/// Refuses to guess at the axes of a file, where the function that the model came from did not
/// have the usual order. With its samples and steps swapped, a run would succeed and mean nothing.
fn check_order(Axes { batch_axis, time_axis }: Axes) -> Result<()> {
    match time_axis {
        Some(axis) if (batch_axis, axis) != (0, 1) => Err(Error::Request(format!(
            "this model's function had its steps on axis {axis}, so say how the input is laid out: \
             --time-major for [steps, samples, ...], or --batch-major for [samples, steps, ...]"
        ))),
        _ => Ok(()),
    }
}

fn report(comparison: &Comparison) {
    let percent = |share: Option<f64>| {
        share.map(|share| format!("{:.3}%", 100.0 * share)).unwrap_or_default()
    };
    let rows = comparison.layers.iter().map(|layer| {
        let [float, fixed] =
            layer.spikes.map(|counts| counts.map(|count| count.to_string())).unwrap_or_default();
        [
            layer.name.clone() + if layer.stays_in_float { " (float)" } else { "" },
            float,
            fixed,
            percent(layer.disagreement),
            percent(layer.weight_error),
            layer.saturated.to_string(),
        ]
    });
    super::tell(crate::table::format(
        ["node", "float spikes", "-q spikes", "disagreement", "weight error", "saturated"],
        rows,
    ));
    if let Some([float, fixed]) = comparison.accuracies {
        super::tell(format_args!("accuracy in float: {float}\naccuracy with -q: {fixed}"));
    }
}

impl Arguments {
    fn look_in_folder(&mut self) -> Result<()> {
        let folder = self.model.clone();
        let entries = std::fs::read_dir(&folder).map_err(|error| Error::file(&folder, error))?;
        let files = entries.flatten().map(|entry| entry.path()).collect_vec();
        let only = |what: &str, wanted: fn(&str) -> bool| {
            let found = files
                .iter()
                .filter(|file| wanted(&file.file_name().unwrap_or_default().to_string_lossy()));
            found.exactly_one().cloned().map_err(|all| {
                Error::file(&folder, format!("it needs one {what}, but has {}", all.count()))
            })
        };
        // macOS leaves a hidden twin beside each file that it copies to a foreign disk.
        self.model = only(".nir file", |name| name.ends_with(".nir") && !name.starts_with('.'))?;
        if self.inputs.is_empty() {
            self.inputs.push(only("input.csv or input.npy", |name| {
                ["input.csv", "input.npy"].contains(&name)
            })?);
        }
        Ok(())
    }

    /// Names the node in an overflow. The model is read again, since a run does not keep its weights.
    fn explain(&self, error: Error, inputs: &mut Inputs) -> Error {
        let Error::Overflow(overflow) = error else { return error };
        let model = self.reading.read(&self.model, self.read.into());
        let node = model.and_then(|(model, _)| model.overflowing_node(inputs, &overflow));
        Error::file(&self.model, Overflow { node: node.ok().flatten(), ..overflow })
    }

    /// The first `shown` of the `ports` are written and drawn.
    fn sinks(
        &self,
        ports: &[Port],
        shown: usize,
        scored: Option<&Probe>,
        extent: Extent,
    ) -> Result<Sinks> {
        let inputs =
            itertools::chain!(&self.inputs, &self.labels, &self.reading.calibrate, [&self.model]);
        let [output, plot] = [&self.output, &self.plot]
            .map(|path| path.as_ref().map(|path| files::destination(Some(path), inputs.clone())));
        let (output, plot) = (output.transpose()?, plot.transpose()?);
        if output.as_ref().zip(plot.as_ref()).is_some_and(|(one, other)| one.collides_with(other)) {
            return Err(Error::Request("--plot and -o name the same file".into()));
        }
        let labels = self.labels.as_ref().zip(scored).map(|(path, scored)| {
            let index = ports.iter().position(|port| port.name == scored.node);
            let index = index.expect("the program gives the output that is scored");
            Labels::open(path, &ports[index], extent).map(|labels| (labels, index))
        });
        Ok(Sinks {
            shown,
            results: output.map(|to| Results::new(to, &ports[..shown], extent)).transpose()?,
            labels: labels.transpose()?,
            plot: plot.map(|to| (Plot::new(&ports[..shown], extent), to)),
        })
    }
}

/// What was run, under which rules, and how well it classified.
pub fn summarize(
    program: &Program,
    extent: Extent,
    timing: std::fmt::Arguments,
    accuracy: Option<Accuracy>,
) {
    let rule = program.rule().map(|rule| format!(" ({rule})")).unwrap_or_default();
    super::tell(format_args!("{extent}{rule}: {timing}"));
    accuracy.inspect(|accuracy| super::tell(format_args!("accuracy: {accuracy}")));
}
