//! Where a signal's elements lie in memory.

use crate::dialect::forms::results;
use crate::dialect::types::shaped;
use crate::dialect::{LayoutAttr, Window};
use crate::step::Step;
use melior::Context;
use melior::ir::operation::OperationLike;
use melior::ir::{Attribute, Value};
use mlir_bridge::{AlignedBytes, Constant, Element, Shaped, ValueId};
use std::collections::HashMap;

/// On an op or a state: the `#snn.layout` of its value, unless that is plain.
pub const LAYOUT: &str = "snn.layout";

/// A map from elements, in row-major order, to *slots*. The slots fill whole vectors; those that
/// no element has are *holes*.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// The size and the stride of each axis of the grid that the elements form. No two could merge.
    axes: Vec<(usize, usize)>,
    /// The slots up to the last that may hold an element.
    pub extent: usize,
    pub lanes: usize,
}

/// A feature map with its channels last, so that one event's outputs are contiguous.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub channels: usize,
    pub height: usize,
    pub width: usize,
    /// The slots of one position: whole vectors, or a power of two that divides one.
    pub pitch: usize,
    /// The slots of one row: whole vectors.
    pub row: usize,
}

impl Image {
    pub fn new(channels: usize, [height, width]: [usize; 2], lanes: usize) -> Self {
        let pitch = channels.next_power_of_two().min(channels.next_multiple_of(lanes));
        Self { channels, height, width, pitch, row: (width * pitch).next_multiple_of(lanes) }
    }

    /// The output of a convolution or a pool.
    pub fn of(window: &Window, lanes: usize) -> Self {
        Self::new(window.output_channels, window.plane().map(|axis| axis.output()), lanes)
    }

    /// Its input.
    pub fn before(window: &Window, lanes: usize) -> Self {
        Self::new(window.input_channels, window.plane().map(|axis| axis.input), lanes)
    }

    pub fn layout(self, lanes: usize) -> Layout {
        let Self { channels, height, width, pitch, row } = self;
        Layout::new(&[(channels, 1), (height, row), (width, pitch)], height * row, lanes)
    }
}

/// The positions of a grid's points, row by row. Each axis has a size and a stride.
pub fn grid(start: i64, axes: impl DoubleEndedIterator<Item = (usize, i64)>) -> Vec<u32> {
    let mut points = vec![start as u32];
    for (size, stride) in axes.rev() {
        let inner = points.len();
        for index in 1..size as i64 {
            let first = points.len();
            points.extend_from_within(..inner);
            let shift = (index * stride) as u32;
            points[first..].iter_mut().for_each(|point| *point = point.wrapping_add(shift));
        }
    }
    points
}

/// In a table that is being made: a slot that holds no element, so that any source will do.
pub const HOLE: u32 = u32::MAX;

/// Each of the `signals` names an element of `from` for each element of `to`. Gives the same in
/// slots, one signal after another.
pub fn source_slots(
    from: &Layout,
    to: &Layout,
    signals: impl Iterator<Item = Vec<u32>>,
) -> Vec<u32> {
    let (inputs, outputs, mut slots) = (from.slot_of_each(), to.slot_of_each(), Vec::new());
    for sources in signals {
        let first = slots.len();
        slots.resize(first + to.slots(), HOLE);
        for (&slot, source) in outputs.iter().zip(sources) {
            slots[first + slot as usize] = inputs[source as usize];
        }
    }
    slots
}

impl Layout {
    fn new(axes: &[(usize, usize)], extent: usize, lanes: usize) -> Self {
        let mut merged: Vec<(usize, usize)> = Vec::new();
        for &(size, stride) in axes.iter().filter(|(size, _)| *size > 1) {
            match merged.last_mut() {
                Some(outer) if outer.1 == size * stride => *outer = (outer.0 * size, stride),
                _ => merged.push((size, stride)),
            }
        }
        Self { axes: merged, extent, lanes }
    }

    /// The elements in their own order, with no holes between them.
    pub fn plain(count: usize, lanes: usize) -> Self {
        Self::new(&[(count, 1)], count, lanes)
    }

    /// The layout that has the same slots as this one, with element `n` where this one has element
    /// `sources[n]`. There is one if that is a transpose.
    pub fn permuted(&self, sources: &[u32]) -> Option<Self> {
        let mut is_taken = vec![false; self.count()];
        let mut take = |&source: &u32| !std::mem::replace(&mut is_taken[source as usize], true);
        if sources.len() != self.count() || !sources.iter().all(&mut take) {
            return None;
        }
        let own = self.slot_of_each();
        let slots: Vec<_> = sources.iter().map(|&source| own[source as usize]).collect();
        // Each axis, from the innermost, goes on for as long as the slots rise evenly.
        let (mut axes, mut inner) = (Vec::new(), 1);
        while inner < slots.len() {
            let stride = slots[inner] as usize;
            let along = slots.iter().step_by(inner).enumerate();
            let size = along.take_while(|&(index, &slot)| slot as usize == index * stride).count();
            if size < 2 {
                return None;
            }
            axes.insert(0, (size, stride));
            inner *= size;
        }
        let layout = Self::new(&axes, self.extent, self.lanes);
        (inner == slots.len() && layout.slot_of_each() == slots).then_some(layout)
    }

    pub fn is_plain(&self) -> bool {
        *self == Self::plain(self.count(), self.lanes)
    }

    pub fn count(&self) -> usize {
        self.axes.iter().map(|(size, _)| size).product()
    }

    pub fn vectors(&self) -> usize {
        self.extent.div_ceil(self.lanes)
    }

    pub fn slots(&self) -> usize {
        self.vectors() * self.lanes
    }

    /// The slot of each element.
    pub fn slot_of_each(&self) -> Vec<u32> {
        grid(0, self.axes.iter().map(|&(size, stride)| (size, stride as i64)))
    }

    /// A value for each element, moved to its slot. The holes get 0.
    pub fn arrange(&self, values: &Constant) -> Constant {
        let shaped = Shaped::new(values.element(), &[self.slots()]);
        let (size, mut bytes) = (shaped.element.bytes(), AlignedBytes::zeroed(shaped.bytes()));
        for (slot, value) in self.slot_of_each().into_iter().zip(values.bytes().chunks_exact(size))
        {
            bytes[slot as usize * size..][..size].copy_from_slice(value);
        }
        Constant::from_bytes(shaped, bytes)
    }

    /// An i32 for each element, moved to its slot.
    pub fn table(&self, mut entry: impl FnMut(usize) -> usize) -> Constant {
        let mut entries = vec![0i32; self.slots()];
        for (element, slot) in self.slot_of_each().into_iter().enumerate() {
            entries[slot as usize] = entry(element) as i32;
        }
        Constant::from_vec(Shaped::new(Element::I32, &[self.slots()]), entries)
    }

    /// `None` for a plain layout.
    pub fn to_attribute<'c>(&self, context: &'c Context) -> Option<Attribute<'c>> {
        let (sizes, strides): (Vec<_>, Vec<_>) =
            self.axes.iter().map(|&(size, stride)| (size as u64, stride as u64)).unzip();
        // An attribute's lists cannot be empty.
        let [sizes, strides] =
            [sizes, strides].map(|all| if all.is_empty() { vec![1] } else { all });
        let attribute = || LayoutAttr::new(context, &sizes, &strides, self.extent as u64).ok();
        (!self.is_plain()).then(attribute).flatten().map(Into::into)
    }

    fn from_attribute(attribute: Attribute, lanes: usize) -> Option<Self> {
        let layout = LayoutAttr::try_from(attribute).ok()?;
        let axes = layout.sizes().into_iter().zip(layout.strides());
        let axes: Vec<_> = axes.map(|(size, stride)| (size as usize, stride as usize)).collect();
        Some(Self::new(&axes, layout.extent() as usize, lanes))
    }
}

/// The layouts that `--snn-assign-layouts` wrote into a step.
pub struct Layouts {
    noted: HashMap<ValueId, Layout>,
    lanes: usize,
}

impl Layouts {
    pub fn of(step: &Step, lanes: usize) -> Self {
        let of_states = step.states.iter().map(|state| (state.before, state.label.other(LAYOUT)));
        let of_ops = step.ops().into_iter().map(|op| (results(op)[0], op.attribute(LAYOUT).ok()));
        let read = |(value, attribute): (Value, Option<Attribute>)| {
            Some((value.into(), Layout::from_attribute(attribute?, lanes)?))
        };
        Self { noted: of_states.chain(of_ops).filter_map(read).collect(), lanes }
    }

    pub fn get(&self, value: Value) -> Layout {
        let plain = || Layout::plain(shaped(value).count(), self.lanes);
        self.noted.get(&value.into()).cloned().unwrap_or_else(plain)
    }
}
