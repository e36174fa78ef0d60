//! What to do about ops whose text does not parse back.

use super::check::Fault;
use super::writer::Draft;
use crate::bind::{OpId, Snapshot};
use rustc_hash::{FxHashMap, FxHashSet};
use std::iter::successors;

/// Each draft costs a parse of the whole text, so drafts aim at single ops for about this much.
const AIMED_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    /// Upstream's text, with nothing of the source's but names and comments.
    Rebuild,
    /// The same, in generic form.
    Generic,
}

#[derive(Default)]
pub struct Remedies {
    ops: FxHashMap<OpId, Remedy>,
    drafts: usize,
}

impl Remedies {
    pub fn of(&self, op: OpId) -> Option<Remedy> {
        self.ops.get(&op).copied()
    }

    pub fn count(&self) -> usize {
        self.ops.len()
    }

    /// Aims at the ops to blame, then at their kinds, all that changed, and everything.
    /// Returns whether there was anything left to try.
    pub fn strengthen(&mut self, ir: &Snapshot, draft: &Draft, fault: &Fault) -> bool {
        self.drafts += 1;
        let before = self.ops.clone();
        if self.drafts <= (AIMED_BYTES / draft.text.len().max(1)).clamp(4, 200) {
            let has_more = |&op: &OpId| {
                let is_hidden =
                    ir.region_of(op).is_some_and(|region| draft.hidden.contains(&region));
                !is_hidden && before.get(&op) != Some(&Remedy::Generic)
            };
            for op in fault
                .ops
                .iter()
                .filter_map(|&op| successors(Some(op), |&op| ir.parent(op)).find(has_more))
            {
                let next = if before.contains_key(&op) { Remedy::Generic } else { Remedy::Rebuild };
                self.ops.insert(op, next);
            }
        }
        let kinds: FxHashSet<_> = fault.ops.iter().map(|&op| ir.ops[op].kind()).collect();
        let written = || draft.written.iter().map(|&(_, op)| op);
        self.ops != before
            || self.make_generic(written().filter(|&op| kinds.contains(&ir.ops[op].kind())))
            || self.make_generic(written())
            || self.make_generic(0..ir.ops.len())
    }

    /// Returns whether any was not generic yet.
    fn make_generic(&mut self, ops: impl Iterator<Item = OpId>) -> bool {
        ops.filter(|&op| self.ops.insert(op, Remedy::Generic) != Some(Remedy::Generic)).count() > 0
    }
}
