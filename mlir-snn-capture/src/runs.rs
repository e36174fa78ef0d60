//! Decides which calls of the function to record, and what they show together.
//!
//! One call cannot show that the result repeats, or which of its constants come from the number of
//! samples or of steps.

use crate::check::Capture;
use crate::graph::Op;
use crate::network::{Network, StepCount};
use crate::refusal::{Reason, Refusal};
use crate::roll;
use crate::trace::{Recording, Trace, batch_axis};
use foldhash::HashSet;
use mlir_snn::call::{Axes, Layout, Output};

/// The walks over a graph recurse as deep as it is.
pub(crate) const STACK_BYTES: usize = 64 << 20;

/// Two samples show whether samples mix, and more would only take longer.
const SAMPLES: usize = 2;

/// The steps of the run that tries another batch size, for a function that takes any number.
const FEW_STEPS: usize = 16;

/// The size of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// The length of the batch axis.
    pub samples: usize,
    /// The length of the time axis, if there is one.
    pub steps: Option<usize>,
}

/// The input that the user gave.
#[derive(Clone, Copy, Debug)]
pub struct Example {
    /// Its size.
    pub size: Size,
    /// Its time axis. The batch is the first other axis.
    pub time_axis: Option<usize>,
}

/// The function to capture.
pub trait Function {
    /// What it can raise.
    type Error;

    /// Calls it on the example, cut or repeated to this size, and tells the trace of all that
    /// happens. If it raises, its state must be put back as it was before the first run.
    fn run(&mut self, size: Size, trace: Trace) -> Result<Recording, Failure<Self::Error>>;
}

/// Why there is no capture.
#[derive(Debug)]
pub enum Failure<E> {
    /// The function cannot be captured.
    Refused(Box<Refusal>),
    /// The function raised this. It may only dislike the size of its input.
    Raised(E),
    /// Something asked us to stop.
    Interrupted(E),
}

impl<E> From<Refusal> for Failure<E> {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal.into())
    }
}

/// Records the function a few times, and finds its step.
pub fn capture<F: Function>(
    function: &mut F,
    example: Example,
) -> Result<Capture, Failure<F::Error>> {
    let mut runs = Runs { function, time_axis: example.time_axis };
    let outcome = runs.capture(Size { samples: SAMPLES, ..example.size });
    // An axis of a result may be as long as the time axis by chance. One more step tells them apart.
    if matches!(&outcome, Err(Failure::Refused(refusal)) if matches!(refusal.reason, Reason::LooksAhead { .. }))
    {
        match runs
            .capture(Size { samples: SAMPLES, steps: example.size.steps.map(|steps| steps + 1) })
        {
            Ok(capture) if capture.steps.is_none() => return Ok(capture),
            Err(stop @ Failure::Interrupted(_)) => return Err(stop),
            _ => {}
        }
    }
    // The function may have been built for the example's batch size alone.
    let may_need_own_size = match &outcome {
        Err(Failure::Raised(_)) => example.size.samples != SAMPLES,
        Err(Failure::Refused(refusal)) => {
            example.size.samples > SAMPLES && concerns_layout(&refusal.reason)
        }
        _ => false,
    };
    if may_need_own_size { runs.capture(example.size) } else { outcome }
}

/// Whether a function may be refused so only because it takes samples for steps, or steps for samples.
fn concerns_layout(reason: &Reason) -> bool {
    use Reason::{LooksAhead, Result, SamplesDiffer, SamplesMix, StepsDiffer};
    matches!(reason, SamplesMix | SamplesDiffer | StepsDiffer(_) | LooksAhead { .. } | Result(_))
}

struct Runs<'f, F> {
    function: &'f mut F,
    time_axis: Option<usize>,
}

/// What a run at another size shows.
enum Likeness {
    /// The same network, but for these constants.
    Same(Vec<StepCount>),
    /// Another network, from this site of the first run on.
    Differs(usize),
    Refused,
    Raised,
}

fn roll(recording: &mut Recording) -> Result<Network, Refusal> {
    stacker::grow(STACK_BYTES, || roll::roll(recording))
}

impl<F: Function> Runs<'_, F> {
    fn capture(&mut self, size: Size) -> Result<Capture, Failure<F::Error>> {
        let mut first = self.function.run(size, Trace::new(self.time_axis, None))?;
        let fingerprints: HashSet<_> = first.graph.fingerprints().into_iter().collect();
        let network = roll(&mut first);

        // If a longer run gives the same network, the function repeats as well.
        let longer = match (&network, size.steps) {
            (Ok(network), Some(steps)) => {
                self.compare(network, &first, Size { steps: Some(steps + 1), ..size })?
            }
            _ => Likeness::Refused,
        };
        if matches!(longer, Likeness::Raised) {
            // That put the state back, which would hide a missing reset.
            self.run(size, &first)?;
        }
        let counts = if let Likeness::Same(counts) = longer { Some(counts) } else { None };
        if counts.is_none() && !first.roots.is_empty() {
            ensure_repeats(&fingerprints, &self.run(size, &first)?)?;
        }
        let mut network = network?;

        let more = Size { samples: size.samples + 1, ..size };
        let shorter = Size { steps: size.steps.map(|steps| steps.min(FEW_STEPS)), ..more };
        let is_settled = counts.is_some()
            && shorter != more
            && matches!(self.compare(&network, &first, shorter)?, Likeness::Same(same) if Some(&same) == counts.as_ref());
        if !is_settled && let Likeness::Differs(site) = self.compare(&network, &first, more)? {
            return Err(Reason::BatchSize.at(&first.sites[site]).into());
        }

        network.count_steps(counts.as_deref().unwrap_or_default());
        let outputs = network
            .outputs
            .iter()
            .map(|port| Output { axes: port.axes, dtype: port.dtype.name().into() });
        let layout = Layout {
            input: Axes { batch_axis: batch_axis(self.time_axis), time_axis: self.time_axis },
            outputs: outputs.collect(),
            structure: first.structure,
            least_steps: Some(network.least_steps).filter(|&least| least > 1 && counts.is_some()),
        };
        let steps = counts.is_none().then_some(network.steps);
        Ok(Capture { network, sites: first.sites, layout, steps, values: first.values })
    }

    fn run(&mut self, size: Size, first: &Recording) -> Result<Recording, Failure<F::Error>> {
        self.function.run(size, Trace::new(self.time_axis, Some(first)))
    }

    fn compare(
        &mut self,
        network: &Network,
        first: &Recording,
        size: Size,
    ) -> Result<Likeness, Failure<F::Error>> {
        let mut other = match self.run(size, first) {
            Err(Failure::Raised(_)) => return Ok(Likeness::Raised),
            other => other?,
        };
        Ok(match roll(&mut other).map(|theirs| network.compare(&theirs)) {
            Ok(Ok(_)) if other.structure != first.structure => Likeness::Differs(0),
            Ok(Ok(counts)) => Likeness::Same(counts),
            Ok(Err(site)) => Likeness::Differs(site),
            Err(_) => Likeness::Refused,
        })
    }
}

/// The second run must compute its results from the same ops and constants as the first.
fn ensure_repeats(first: &HashSet<u64>, second: &Recording) -> Result<(), Refusal> {
    let Recording { graph, roots, sites, .. } = second;
    if roots.is_empty() {
        return Err(Reason::DoesNotRepeat.at(&sites[0]));
    }
    let nodes = itertools::izip!(
        &graph.nodes,
        graph.fingerprints(),
        graph.needed_by(roots.iter().copied())
    );
    let mut new = nodes
        .filter(|(_, print, is_needed)| *is_needed && !first.contains(print))
        .map(|(node, ..)| node);
    match new.find(|node| !matches!(node.op, Op::Constant(_))) {
        Some(node) => Err(Reason::DoesNotRepeat.at(&sites[node.site])),
        None => Ok(()),
    }
}
