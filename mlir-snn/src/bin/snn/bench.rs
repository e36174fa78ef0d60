//! `snn bench`.

use crate::job::{self, Job, summarize};
use itertools::{Itertools, izip};
use mlir_snn::data::Extent;
use mlir_snn::{Program, Result, Simulation, Tuning};
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// Passes are repeated for this long, and at least [`LEAST_PASSES`] times.
const DURATION: Duration = Duration::from_millis(500);
const LEAST_PASSES: usize = 4;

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
    let Job { program, mut inputs, mut sinks, compile_time } = Job::new(job, tuning)?;
    let extent = inputs.extent();
    let (block, frames) = (extent.whole(), extent.whole().frames());
    let values = inputs.read(&block)?;
    let values = values.iter().map(Vec::as_slice).collect_vec();
    let mut outputs =
        program.outputs().iter().map(|port| vec![0.0; frames * port.size()]).collect_vec();
    let mut slices = outputs.iter_mut().map(Vec::as_mut_slice).collect_vec();

    let mut simulation = program.start_batch(if stream { 1 } else { extent.samples });
    let (began, mut best, mut passes) = (Instant::now(), Duration::MAX, 0);
    while passes < LEAST_PASSES || began.elapsed() < DURATION {
        let start = Instant::now();
        if stream {
            stream_pass(&program, &mut simulation, extent, &values, &mut slices)?;
        } else {
            simulation.reset();
            simulation.run(extent.steps, &values, &mut slices)?;
        }
        (best, passes) = (best.min(start.elapsed()), passes + 1);
    }

    sinks.add(&block, &outputs)?;
    let accuracy = sinks.finish()?;
    summarize(
        &program,
        extent,
        format_args!("compiled in {compile_time:.1?}, best of {passes} passes {best:.1?}"),
        accuracy,
    );
    let run_s = best.as_secs_f64();
    if json {
        crate::print(serde_json::json!({"compile_s": compile_time.as_secs_f64(), "run_s": run_s}))?;
    } else {
        let (each, rate) = (run_s * 1e6 / frames as f64, extent.samples as f64 / run_s);
        crate::print(format_args!(
            "{each:.3} microseconds per sample and step, {rate:.0} samples per second"
        ))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn stream_pass(
    program: &Program,
    simulation: &mut Simulation,
    extent: Extent,
    inputs: &[&[f32]],
    outputs: &mut [&mut [f32]],
) -> Result<()> {
    if let ([input], [output]) = (inputs, &mut *outputs) {
        let (width_in, width_out) = (program.inputs()[0].size(), program.outputs()[0].size());
        for (input, output) in
            input.chunks(extent.steps * width_in).zip(output.chunks_mut(extent.steps * width_out))
        {
            simulation.reset();
            for (input, output) in
                input.chunks_exact(width_in).zip(output.chunks_exact_mut(width_out))
            {
                simulation.step(input, output)?;
            }
        }
        return Ok(());
    }
    for frame in 0..extent.whole().frames() {
        if frame % extent.steps == 0 {
            simulation.reset();
        }
        let inputs = izip!(inputs, program.inputs())
            .map(|(all, port)| &all[frame * port.size()..][..port.size()]);
        let outputs = izip!(&mut *outputs, program.outputs())
            .map(|(all, port)| &mut all[frame * port.size()..][..port.size()]);
        simulation.run(1, &inputs.collect_vec(), &mut outputs.collect_vec())?;
    }
    Ok(())
}
