//! Where a signal's elements lie in memory.

use crate::dialect::Window;
use mlir_bridge::{AlignedBytes, Constant, Shaped};

/// A map from elements, in row-major order, to *slots*. The slots fill whole vectors; those that
/// no element has are *holes*, and hold 0 in every stored signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub count: usize,
    pub lanes: usize,
    /// `None` keeps the elements' order.
    pub image: Option<Image>,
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

impl Layout {
    pub fn plain(count: usize, lanes: usize) -> Self {
        Self { count, lanes, image: None }
    }

    /// The layout of a convolution's or a pool's output.
    pub fn channels_last(window: &Window, lanes: usize) -> Self {
        let (channels, [height, width]) =
            (window.output_channels, window.plane().map(|axis| axis.output()));
        let pitch = channels.next_power_of_two().min(channels.next_multiple_of(lanes));
        let image =
            Image { channels, height, width, pitch, row: (width * pitch).next_multiple_of(lanes) };
        Self { count: channels * height * width, lanes, image: Some(image) }
    }

    pub fn slot(self, element: usize) -> usize {
        let Some(Image { height, width, pitch, row, .. }) = self.image else { return element };
        let (channel, position) = (element / (height * width), element % (height * width));
        position / width * row + position % width * pitch + channel
    }

    /// The slots up to the last that may hold an element.
    pub fn extent(self) -> usize {
        self.image.map_or(self.count, |image| image.height * image.row)
    }

    pub fn vectors(self) -> usize {
        self.extent().div_ceil(self.lanes)
    }

    pub fn slots(self) -> usize {
        self.vectors() * self.lanes
    }

    /// A value for each element, moved to its slot.
    pub fn arrange(self, values: &Constant) -> Constant {
        let shaped = Shaped::new(values.element(), &[self.slots()]);
        let (size, mut bytes) = (shaped.element.bytes(), AlignedBytes::zeroed(shaped.bytes()));
        for (element, value) in values.bytes().chunks_exact(size).enumerate() {
            bytes[self.slot(element) * size..][..size].copy_from_slice(value);
        }
        Constant::from_bytes(shaped, bytes)
    }

    /// An i32 for each element, moved to its slot.
    pub fn table(self, entry: impl FnMut(usize) -> usize) -> Constant {
        let entries = (0..self.count).map(entry).map(|entry| entry as i32).collect();
        self.arrange(&Constant::from_vec(
            Shaped::new(mlir_bridge::Element::I32, &[self.count]),
            entries,
        ))
    }
}
