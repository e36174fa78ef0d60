//! What the lowering knows of a CPU.

use mlir_bridge::Target;

#[derive(Clone, Copy, Debug)]
pub struct Machine {
    /// 32-bit elements in a vector register.
    pub lanes: usize,
    /// The most vectors of sums that a dense layer keeps in registers.
    pub panel: usize,
    /// One instruction packs the selected lanes of a vector together.
    pub compress: bool,
}

impl Machine {
    pub fn of(target: &Target) -> Self {
        let (lanes, panel) = match () {
            () if target.has("avx512f") => (16, 8),
            () if target.has("avx") => (8, 8),
            () if target.has("sse2") || (target.has("neon") && target.is_little_endian()) => (4, 8),
            // RISC-V has twice the registers of most CPUs without vectors.
            () if target.has("i") => (1, 14),
            () => (1, 6),
        };
        Self { lanes, panel, compress: lanes == 16 }
    }

    /// What buffers are aligned to: a cache line, where there are vectors to straddle one.
    pub fn alignment(self) -> usize {
        if self.lanes == 1 { 8 } else { 64 }
    }

    /// The vectors in each panel of a dense layer. The last panel may have fewer.
    pub fn panel_for(self, outputs: usize) -> usize {
        let vectors = outputs.div_ceil(self.lanes);
        vectors.div_ceil(vectors.div_ceil(self.panel))
    }
}
