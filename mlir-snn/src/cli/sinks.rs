//! All that takes a run's outputs: the results, the picture and the score.

use crate::data::{Accuracy, Block, Destination, Labels, Plot, Results};
use crate::{Error, Observable, Port, Probe, Result};
use itertools::Itertools;

pub struct Sinks {
    /// The number of the program's outputs that were asked for. One more may follow, for the labels.
    pub shown: usize,
    pub results: Option<Results>,
    /// The labels, and the index of the output that they score.
    pub labels: Option<(Labels, usize)>,
    pub plot: Option<(Plot, Destination)>,
}

impl Sinks {
    pub fn add(&mut self, block: &Block, outputs: &[Vec<f32>]) -> Result<()> {
        let shown = &outputs[..self.shown];
        self.labels.iter_mut().for_each(|(labels, scored)| labels.add(block, &outputs[*scored]));
        self.plot.iter_mut().for_each(|(plot, _)| plot.add(block, shown));
        self.results.iter_mut().try_for_each(|results| results.add(block, shown))
    }

    pub fn finish(self) -> Result<Option<Accuracy>> {
        self.results.map(Results::finish).transpose()?;
        self.plot.map(|(plot, destination)| plot.finish(&destination)).transpose()?;
        Ok(self.labels.map(|(labels, _)| labels.accuracy()))
    }
}

/// What labels score: the network's output, whatever is recorded. Of several, the one that is.
pub fn scored_output(outputs: &[Port], record: &[Probe]) -> Result<Probe> {
    let probes = outputs
        .iter()
        .map(|output| Probe { node: output.name.clone(), observable: Observable::Output });
    probes.filter(|probe| outputs.len() == 1 || record.contains(probe)).exactly_one().map_err(|_| {
        let names = outputs.iter().map(|output| format!("'{}'", output.name)).join(", ");
        Error::Request(format!(
            "--labels needs one output, but the network has {names}; pick one of them with --record"
        ))
    })
}
