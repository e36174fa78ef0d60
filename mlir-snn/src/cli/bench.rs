//! `snn bench`.

use super::job::{self, Job, summarize};
use crate::data::{Block, Inputs};
use crate::{Program, Result, Simulation, Tuning};
use itertools::{Itertools, izip};
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// Passes are repeated for this long, and at least [`LEAST_PASSES`] times.
const DURATION: Duration = Duration::from_millis(500);
const LEAST_PASSES: usize = 4;
/// About how much memory the inputs, states and outputs take. Anything larger is timed in blocks.
const MEMORY_BYTES: usize = 256 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// Call the step function once for each step, on one thread
    #[arg(long)]
    stream: bool,
    /// Print the times as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    job: job::Arguments,
}

pub fn main(Arguments { stream, json, job }: Arguments) -> Result<ExitCode> {
    let tuning = if stream { Tuning::Stream } else { Tuning::Batch };
    let mut job = Job::new(job, tuning)?;
    // The results, and the checks on them, come from a run of their own that is not timed.
    job.run(drop)?;
    let Job { program, mut inputs, sinks, compile_time, .. } = job;
    let extent = inputs.extent();
    let frames = extent.whole().frames();

    let mut timer = Timer::new(&program, &inputs, stream);
    let (began, mut best, mut passes) = (Instant::now(), Duration::MAX, 0);
    while passes < LEAST_PASSES || began.elapsed() < DURATION {
        best = best.min(timer.pass(&mut inputs)?);
        passes += 1;
    }

    let accuracy = sinks.finish()?;
    summarize(
        &program,
        extent,
        format_args!("compiled in {compile_time:.1?}, best of {passes} passes {best:.1?}"),
        accuracy,
    );
    let run_s = best.as_secs_f64();
    if json {
        super::print(serde_json::json!({"compile_s": compile_time.as_secs_f64(), "run_s": run_s}))?;
    } else {
        let (each, rate) = (run_s * 1e6 / frames as f64, extent.samples as f64 / run_s);
        super::print(format_args!(
            "{each:.3} microseconds per sample and step, {rate:.0} samples per second"
        ))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Times passes over the input, without the time that it takes to read.
struct Timer<'p> {
    program: &'p Program,
    stream: bool,
    blocks: Vec<Block>,
    /// Each input's values in the block that was read last.
    values: Vec<Vec<f32>>,
    outputs: Vec<Vec<f32>>,
    /// One for a batch. Streams share one too, unless each must last until the next block.
    simulations: Vec<Simulation>,
}

impl<'p> Timer<'p> {
    fn new(program: &'p Program, inputs: &Inputs, stream: bool) -> Self {
        let bytes_per_thread = MEMORY_BYTES / rayon::current_num_threads();
        let blocks = inputs.blocks(program, bytes_per_thread).collect();
        let outputs = vec![Vec::new(); program.outputs().len()];
        Self { program, stream, blocks, values: Vec::new(), outputs, simulations: Vec::new() }
    }

    fn pass(&mut self, inputs: &mut Inputs) -> Result<Duration> {
        let (program, mut total) = (self.program, Duration::ZERO);
        for block in &self.blocks {
            if self.values.is_empty() || self.blocks.len() > 1 {
                // The old block goes first, so that there are never two in memory.
                self.values.clear();
                self.values = inputs.read(block)?;
            }
            let values = self.values.iter().map(Vec::as_slice).collect_vec();
            let outputs = izip!(&mut self.outputs, program.outputs()).map(|(output, port)| {
                output.resize(block.values(port), 0.0);
                output.as_mut_slice()
            });
            let mut outputs = outputs.collect_vec();

            let has_whole_samples = block.steps.len() == inputs.extent().steps;
            let (count, samples_each) = match (self.stream, has_whole_samples) {
                (false, _) => (1, block.samples.len()),
                (true, true) => (1, 1),
                (true, false) => (block.samples.len(), 1),
            };
            self.simulations.retain(|simulation| simulation.samples() == samples_each);
            self.simulations.resize_with(count, || program.start_batch(samples_each));

            let start = Instant::now();
            let turns = if self.stream { block.samples.len() } else { 1 };
            for turn in 0..turns {
                let simulation = &mut self.simulations[turn % count];
                if block.steps.start == 0 {
                    simulation.reset();
                }
                if self.stream {
                    step_through(program, simulation, block, turn, &values, &mut outputs)?;
                } else {
                    simulation.run(block.steps.len(), &values, &mut outputs)?;
                }
            }
            total += start.elapsed();
        }
        Ok(total)
    }
}

/// Makes one call for each step of one of the block's samples.
fn step_through(
    program: &Program,
    simulation: &mut Simulation,
    block: &Block,
    sample: usize,
    inputs: &[&[f32]],
    outputs: &mut [&mut [f32]],
) -> Result<()> {
    let mut steps = 0..block.steps.len();
    if let ([input], [output]) = (inputs, &mut *outputs) {
        let (port_in, port_out) = (&program.inputs()[0], &program.outputs()[0]);
        return steps.try_for_each(|step| {
            let frame = |port| block.frame(port, sample, step);
            simulation.step(&input[frame(port_in)], &mut output[frame(port_out)])
        });
    }
    steps.try_for_each(|step| {
        let frame = |port| block.frame(port, sample, step);
        let inputs = izip!(inputs, program.inputs()).map(|(all, port)| &all[frame(port)]);
        let outputs =
            izip!(&mut *outputs, program.outputs()).map(|(all, port)| &mut all[frame(port)]);
        simulation.run(1, &inputs.collect_vec(), &mut outputs.collect_vec())
    })
}
