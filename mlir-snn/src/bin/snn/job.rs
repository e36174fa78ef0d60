//! What `snn run` and `snn bench` share: their options, the program, and where its outputs go.

use crate::model::{self, blame, quantized};
use itertools::Itertools;
use mlir_snn::data::{
    Accuracy, Block, Destination, Extent, Inputs, Labels, Plot, ReadOptions, Results,
};
use mlir_snn::{Comparison, CompileOptions, Error, Lowering, Probe, Program, Result, Tuning};
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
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
    read: ReadOptions,
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroU16>,
    /// Use only the instructions of this CPU, such as x86-64-v3 [default: this machine's]
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,
    /// The way from the snn dialect to loops
    #[arg(long, value_enum, default_value_t)]
    lowering: Lowering,
    /// Also run in float, and report how each layer differs
    #[arg(long, requires = "quantize", help_heading = "Fixed point")]
    compare: bool,
    #[command(flatten)]
    reading: model::Options,
}

pub struct Job {
    pub program: Program,
    pub inputs: Inputs,
    pub sinks: Sinks,
    /// The time to load and compile.
    pub compile_time: Duration,
}

/// All that takes the outputs.
pub struct Sinks {
    results: Option<Results>,
    labels: Option<Labels>,
    plot: Option<(Plot, Destination)>,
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
        let (model, ranges) = arguments.reading.read(&arguments.model, arguments.read)?;
        let float = arguments.compare.then(|| model.clone());
        let (record, cpu) = (arguments.record.clone(), arguments.cpu.clone());
        let options = CompileOptions { record, lowering: arguments.lowering, tuning, cpu };
        let program = quantized(model, ranges.as_deref())
            .and_then(|model| model.compile(&options))
            .map_err(blame(&arguments.model))?;
        let compile_time = start.elapsed();
        let read = arguments.read.or_step(program.dt());
        let mut inputs = Inputs::open(program.inputs(), &arguments.inputs, &read)?;
        if is_folder && arguments.output.is_none() {
            let folder = default_output.with_file_name("");
            std::fs::create_dir_all(&folder).map_err(|error| Error::file(&folder, error))?;
            arguments.output = Some(default_output);
        }
        let sinks = arguments.sinks(&program, inputs.extent())?;
        if let Some((float, ranges)) = float.zip(ranges) {
            let comparison = float.compare(&ranges, &options, &mut inputs, sinks.labels.as_ref());
            report(&comparison.map_err(blame(&arguments.model))?);
        }
        Ok(Self { program, inputs, sinks, compile_time })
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
            layer.name.clone(),
            float,
            fixed,
            percent(layer.disagreement),
            percent(layer.weight_error),
            layer.saturated.to_string(),
        ]
    });
    crate::tell(crate::table::format(
        ["node", "float spikes", "-q spikes", "disagreement", "weight error", "saturated"],
        rows,
    ));
    if let Some([float, fixed]) = comparison.accuracies {
        crate::tell(format_args!("accuracy in float: {float}\naccuracy with -q: {fixed}"));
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

    fn sinks(&self, program: &Program, extent: Extent) -> Result<Sinks> {
        // An argument may also be NAME=FILE or FILE:NAME.
        let arguments = self
            .inputs
            .iter()
            .chain(&self.labels)
            .chain(&self.reading.calibrate)
            .chain([&self.model]);
        let parts = arguments
            .clone()
            .filter_map(|argument| argument.to_str())
            .flat_map(|text| text.split(['=', ':']));
        let sources = arguments.map(PathBuf::as_path).chain(parts.map(Path::new)).collect_vec();
        let destination = |path: &PathBuf| Destination::new(Some(path), &sources);
        let ports = program.outputs();
        if self.labels.is_some() && ports.len() > 1 {
            return Err(Error::Request(format!(
                "--labels needs one output, but there are {}; pick it with --record",
                ports.len()
            )));
        }
        if self.plot.is_some() && self.plot == self.output {
            return Err(Error::Request("--plot and -o name the same file".into()));
        }
        Ok(Sinks {
            results: self
                .output
                .as_ref()
                .map(|path| Results::new(destination(path)?, ports, extent))
                .transpose()?,
            labels: self
                .labels
                .as_ref()
                .map(|path| Labels::open(path, &ports[0], extent))
                .transpose()?,
            plot: self
                .plot
                .as_ref()
                .map(destination)
                .transpose()?
                .map(|to| (Plot::new(ports, extent), to)),
        })
    }
}

impl Sinks {
    pub fn add(&mut self, block: &Block, outputs: &[Vec<f32>]) -> Result<()> {
        self.labels.iter_mut().for_each(|labels| labels.add(block, &outputs[0]));
        self.plot.iter_mut().for_each(|(plot, _)| plot.add(block, outputs));
        self.results.iter_mut().try_for_each(|results| results.add(block, outputs))
    }

    pub fn finish(self) -> Result<Option<Accuracy>> {
        self.results.map(Results::finish).transpose()?;
        self.plot.map(|(plot, destination)| plot.finish(&destination)).transpose()?;
        Ok(self.labels.map(|labels| labels.accuracy()))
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
    crate::tell(format_args!("{extent}{rule}: {timing}"));
    accuracy.inspect(|accuracy| crate::tell(format_args!("accuracy: {accuracy}")));
}
