//! Why a function cannot be captured, worded for the person who wrote it.

use crate::record::Site;

/// The cure for a function that cannot be run step by step at all.
const AS_ONE_STEP: &str = "Or put the batch axis first and give time_axis=None, for a model that \
    takes all steps at once";

/// A reason, and the place in the user's code that it concerns.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{site}: {reason}")]
pub struct Refusal {
    /// The place.
    pub site: Site,
    /// The cause and the cure.
    pub reason: Reason,
}

/// What stands in the way. Each message gives the cause and then the cure.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Reason {
    #[error(
        "{0} is not supported on values that depend on the input. Write it with other ops, or move \
         it out of the function, before or after the model"
    )]
    Unsupported(String),
    #[error(
        "this computes in {0}, and a model computes in float32. Call .float() on the network and \
         its input, and turn autocast off"
    )]
    Dtype(&'static str),
    #[error(
        "{0} hands Python something that depends on the input, so the code may branch on the data. \
         Choose between tensors with torch.where, or move this out of the function"
    )]
    Branch(String),
    #[error(
        "a norm takes its statistics from the batch, as it does in training mode, so samples mix. \
         Call .eval() on the network, and let its norms keep running statistics"
    )]
    Training,
    #[error(
        "this mixes the samples of a batch, and a model runs each sample alone. Keep the batch axis \
         in every result, and combine samples outside the function. Check too that time_axis is \
         right, and that no layer was built for another batch size"
    )]
    SamplesMix,
    #[error(
        "this treats the samples of a batch differently, and a model runs each sample alone. Give \
         all samples the same parameters and initial state, and check that time_axis is right"
    )]
    SamplesDiffer,
    #[error(
        "this depends on the number of samples in the batch, and a model runs each sample alone. \
         Move it out of the function"
    )]
    BatchSize,
    #[error(
        "the steps differ: step {0} does not do here what the last steps do, and a model repeats \
         one step. Use the same ops and parameters at every step; give what changes with time as \
         part of the input, and what is special at first as an initial state. {AS_ONE_STEP}"
    )]
    StepsDiffer(usize),
    #[error(
        "this looks ahead: the result for step {result} needs the input of step {input}, and a \
         model sees one step at a time. Use only earlier steps (pad a convolution over time on the \
         left alone), and check that time_axis is right. {AS_ONE_STEP}"
    )]
    LooksAhead { result: usize, input: usize },
    #[error(
        "the result does not repeat: this used other numbers when the function was called again. \
         Reset the neurons' state inside the function, call .eval() on the network to turn dropout \
         off, and draw any noise outside the function"
    )]
    DoesNotRepeat,
    #[error(
        "the result does not repeat: {0} draws random numbers. Call .eval() on the network, and \
         draw spikes or noise outside the function, as its input"
    )]
    Random(String),
    #[error("{0}")]
    Result(String),
    #[error(
        "the model differs from PyTorch here by more than rounding: at step {step} it has {found} \
         where PyTorch has {wanted}. If code outside PyTorch changes a tensor, do that with \
         PyTorch's ops; if not, this is a fault in mlir-snn, so please report it"
    )]
    Differs { step: usize, found: f32, wanted: f32 },
    #[error("the network cannot be compiled: {0}")]
    Compile(String),
}

impl Reason {
    pub(crate) fn unsupported(what: &str) -> Self {
        Self::Unsupported(what.into())
    }

    pub(crate) fn at(self, site: &Site) -> Refusal {
        Refusal { site: site.clone(), reason: self }
    }
}
