//! Zeroed memory that suits vector code.

use memmap2::MmapMut;
use std::ops::{Deref, DerefMut};

const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// From this size on, a huge page spreads the data evenly over the cache's sets and spares the TLB.
const HUGE_PAGES_FROM: usize = 256 << 10;

/// Bytes that start on a cache line and share none with other data.
pub struct AlignedBytes {
    storage: Box<dyn DerefMut<Target = [u8]> + Send + Sync>,
    start: usize,
    len: usize,
}

impl AlignedBytes {
    /// `len` zeros. Like a `Vec`, it aborts if there is no memory.
    pub fn zeroed(len: usize) -> Self {
        let alignment = if len < HUGE_PAGES_FROM { CACHE_LINE } else { HUGE_PAGE };
        let padded = len.next_multiple_of(alignment) + alignment;
        let storage: Box<dyn DerefMut<Target = [u8]> + Send + Sync> = if alignment == HUGE_PAGE {
            let map = MmapMut::map_anon(padded).unwrap_or_else(|_| {
                std::alloc::handle_alloc_error(std::alloc::Layout::new::<u8>())
            });
            // Only a hint: the memory works the same without it.
            #[cfg(target_os = "linux")]
            let _ = map.advise(memmap2::Advice::HugePage);
            Box::new(map)
        } else {
            Box::new(vec![0; padded])
        };
        Self { start: storage.as_ptr().align_offset(alignment), storage, len }
    }

    /// A copy of the bytes.
    pub fn copy_of(bytes: &[u8]) -> Self {
        let mut copy = Self::zeroed(bytes.len());
        copy.copy_from_slice(bytes);
        copy
    }
}

impl Deref for AlignedBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.storage[self.start..][..self.len]
    }
}

impl DerefMut for AlignedBytes {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.storage[self.start..][..self.len]
    }
}

impl AsRef<[u8]> for AlignedBytes {
    fn as_ref(&self) -> &[u8] {
        self
    }
}
