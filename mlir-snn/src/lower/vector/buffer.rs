//! The parts of memory that `--snn-assign-buffers` gives to states and ops.

use crate::dialect::BufferAttr;
use melior::Context;
use melior::ir::Attribute;

/// On a state: its part of a sample's state. On an op: a list, with the part of the scratch that
/// holds each of its results.
pub const VALUES: &str = "snn.values";

/// On `snn.events`: the slots of the events, in order.
pub const LIST: &str = "snn.list";

/// On `snn.events` that another function or a wide convolution reads: the number of events before each vector, and then
/// the number of all.
pub const MARKS: &str = "snn.marks";

/// On an op that scatters its events: its sums, which are 0 between steps.
pub const SUMS: &str = "snn.sums";

/// Which frames of a call have a copy of a buffer to themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Copies {
    /// All use the same one, in turn.
    One,
    /// Each frame has one. They are this many elements apart.
    PerFrame(usize),
    /// Each sample has one.
    PerSample(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Buffer {
    /// In bytes.
    pub offset: usize,
    /// The elements of all copies together.
    pub count: usize,
    pub copies: Copies,
}

impl Buffer {
    pub fn to_attribute(self, context: &Context) -> Attribute<'_> {
        let (per_frame, per_sample) = match self.copies {
            Copies::One => (0, 0),
            Copies::PerFrame(stride) => (stride as u64, 0),
            Copies::PerSample(stride) => (0, stride as u64),
        };
        let buffer =
            BufferAttr::new(context, self.offset as u64, self.count as u64, per_frame, per_sample);
        buffer.expect("any numbers will do").into()
    }

    pub fn from_attribute(attribute: Attribute) -> Option<Self> {
        let buffer = BufferAttr::try_from(attribute).ok()?;
        let copies = match (buffer.per_frame() as usize, buffer.per_sample() as usize) {
            (0, 0) => Copies::One,
            (0, stride) => Copies::PerSample(stride),
            (stride, _) => Copies::PerFrame(stride),
        };
        Some(Self { offset: buffer.offset() as usize, count: buffer.count() as usize, copies })
    }
}
