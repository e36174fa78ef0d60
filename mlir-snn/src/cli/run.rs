//! `snn run`.

use super::job::{Arguments, Job, summarize};
use crate::{Result, Tuning};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// A shorter run shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

pub fn main(mut arguments: Arguments) -> Result<ExitCode> {
    if !arguments.model.is_dir() {
        arguments.output.get_or_insert("-".into());
    }
    let mut job = Job::new(arguments, Tuning::Batch)?;
    let (extent, start) = (job.inputs.extent(), Instant::now());
    let style = ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left")
        .expect("the template is valid");
    let bar = ProgressBar::with_draw_target(
        Some(extent.whole().frames() as u64),
        ProgressDrawTarget::hidden(),
    );
    let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
    job.run(|frames| {
        if bar.is_hidden() && start.elapsed() > PATIENCE {
            // This target stays hidden unless standard error is a terminal.
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.inc(frames as u64);
    })?;
    drop(bar);
    let run_time = start.elapsed();
    let Job { program, sinks, compile_time, .. } = job;
    summarize(
        &program,
        extent,
        format_args!("compiled in {compile_time:.1?}, ran in {run_time:.1?}"),
        sinks.finish()?,
    );
    Ok(ExitCode::SUCCESS)
}
