//! What the lowering knows of a CPU.

use crate::dialect::TargetAttr;
use crate::step::Step;
use melior::ir::Attribute;
use melior::ir::operation::OperationLike;
use mlir_bridge::{Editor, OpError, Target, View};

pub const CACHE_LINE: usize = 64;

/// Weights that no cache holds are asked for this many events early.
pub const ROWS_AHEAD: usize = 4;

/// On the step function: a `#snn.target`.
const TARGET: &str = "snn.target";

/// A level of cache, as a prefetch's locality.
#[derive(Clone, Copy)]
pub enum Cache {
    First = 3,
    Second = 2,
}

/// The calls that compiled code is made fastest for. It serves both kinds either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tuning {
    /// One step at a time.
    Stream,
    /// Many steps or samples at once.
    #[default]
    Batch,
}

#[derive(Clone, Copy, Debug)]
pub struct Machine {
    /// 32-bit elements in a vector register.
    pub lanes: usize,
    /// The registers that can hold vectors, or else integers.
    pub registers: usize,
    /// The most vectors of sums that a dense layer keeps in registers.
    pub panel: usize,
    pub tuning: Tuning,
}

impl Machine {
    pub fn new(target: &Target, tuning: Tuning) -> Self {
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
        Self { lanes, registers, panel, tuning }
    }

    /// Reads what [`Self::note_on`] wrote.
    pub fn of<'c: 'a, 'a>(step: &Step<'c, 'a>) -> Result<Self, OpError<'c>> {
        let function = step.function.operation();
        let noted =
            function.attribute(TARGET).ok().and_then(|found| TargetAttr::try_from(found).ok());
        let machine = noted.map(|target| Self {
            lanes: target.lanes() as usize,
            registers: target.registers() as usize,
            panel: target.panel() as usize,
            tuning: if target.batch() { Tuning::Batch } else { Tuning::Stream },
        });
        let is_sound = |machine: &Self| {
            [1, 4, 8, 16].contains(&machine.lanes)
                && (16..=32).contains(&machine.registers)
                && (1..=machine.registers).contains(&machine.panel)
        };
        machine
            .filter(is_sound)
            .ok_or_else(|| OpError::new(function, "has no target; run --snn-select-target first"))
    }

    pub fn note_on<'c: 'a, 'a>(self, editor: &Editor<'c, 'a>) -> Result<(), OpError<'c>> {
        let step = Step::find(editor.module())?;
        let [lanes, registers, panel] =
            [self.lanes, self.registers, self.panel].map(|size| size as u64);
        let target = TargetAttr::new(
            editor.context(),
            lanes,
            registers,
            panel,
            self.tuning == Tuning::Batch,
        );
        editor.set_attribute::<Attribute>(
            step.function.operation(),
            TARGET,
            target.ok().map(Into::into),
        );
        Ok(())
    }

    /// As [`Self::panel`], for large layers, which leave only a few registers for other uses.
    pub fn wide_panel(self) -> usize {
        if self.lanes == 1 { self.panel } else { (self.registers - 4).min(16) }
    }

    /// Whether one instruction packs the selected lanes of a vector together, as AVX-512's does.
    pub fn can_compress(self) -> bool {
        self.lanes == 16
    }

    /// What buffers are aligned to: a cache line, where there are vectors to straddle one.
    pub fn alignment(self) -> usize {
        if self.lanes == 1 { 8 } else { CACHE_LINE }
    }
}
