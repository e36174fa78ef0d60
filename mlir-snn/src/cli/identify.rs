//! `snn identify`.

use crate::{Difference, Framework, ImportOptions, Probe, Result};
use itertools::Itertools;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// A NIR file
    model: PathBuf,
    /// The input that the framework ran on; NAME=FILE for each of several
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// What the framework gave
    #[arg(required = true)]
    expected: PathBuf,
    /// The node that was recorded, if it is not the output
    #[arg(long, value_name = "NODE[:voltage|:current]")]
    record: Option<Probe>,
    #[command(flatten)]
    read: super::files::ReadFlags,
    #[command(flatten)]
    known: super::import::Flags,
}

pub fn main(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { model, inputs, expected, record, read, known } = arguments;
    let found =
        crate::identify(&model, &known.options(), record, &inputs, &expected, &read.into())?;
    if let Some(difference) = &found.difference {
        super::print(failure(&found.options, difference))?;
        return Ok(ExitCode::FAILURE);
    }
    super::print(found.options)?;
    super::tell("These flags reproduce the recording.");
    if !found.alternatives.is_empty() {
        let others = found.alternatives.iter().take(5).join("\n  ");
        super::tell(format_args!(
            "So do these, which a longer or busier recording may rule out:\n  {others}"
        ));
    }
    Ok(ExitCode::SUCCESS)
}

fn failure(closest: &ImportOptions, difference: &Difference) -> String {
    let Difference { count, total, first: [sample, step, neuron], found, expected, is_silent } =
        difference;
    let losses = closest.framework.and_then(Framework::export_losses).zip(closest.framework);
    let detail =
        losses.map(|(losses, framework)| format!(" The exporter of {framework} drops {losses}."));
    let nearest = if *is_silent {
        "As exported, the network stays silent on this input.".into()
    } else {
        format!(
            "The closest are: {closest}\n\
             They differ in {count} of {total} values, first at sample {sample}, step {step}, \
             neuron {neuron}: {found}, where the recording has {expected}."
        )
    };
    format!(
        "No flags reproduce the recording, so the export may have lost something.{}\n{nearest}",
        detail.unwrap_or_default()
    )
}
