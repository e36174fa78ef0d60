//! What the lowering knows of a CPU.

use mlir_bridge::Target;

pub const CACHE_LINE: usize = 64;

/// A level of cache, as a prefetch's locality.
#[derive(Clone, Copy)]
pub enum Cache {
    First = 3,
    Second = 2,
}

#[derive(Clone, Copy, Debug)]
pub struct Machine {
    /// 32-bit elements in a vector register.
    pub lanes: usize,
    /// The registers that can hold vectors, or else integers.
    pub registers: usize,
    /// The most vectors of sums that a dense layer keeps in registers.
    pub panel: usize,
    /// The same, for large layers.
    pub wide_panel: usize,
    /// One instruction packs the selected lanes of a vector together.
    pub compress: bool,
}

impl Machine {
    pub fn of(target: &Target) -> Self {
        let (lanes, registers, panel) = match () {
            () if target.has("avx512f") => (16, 32, 8),
            () if target.has("avx") => (8, 16, 8),
            () if target.has("sse2") => (4, 16, 8),
            () if target.has("neon") && target.is_little_endian() => {
                (4, target.pointer_bits() as usize / 2, 8)
            }
            // RISC-V has twice the registers of most CPUs without vectors.
            () if target.has("i") => (1, 32, 14),
            () => (1, 16, 6),
        };
        let wide_panel = if lanes == 1 { panel } else { (registers - 4).min(16) };
        Self { lanes, registers, panel, wide_panel, compress: lanes == 16 }
    }

    /// What buffers are aligned to: a cache line, where there are vectors to straddle one.
    pub fn alignment(self) -> usize {
        if self.lanes == 1 { 8 } else { CACHE_LINE }
    }
}
