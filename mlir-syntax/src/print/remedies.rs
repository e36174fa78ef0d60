//! What to do about ops whose text does not parse back.

use super::check::Fault;
use super::writer::Draft;
use crate::bind::{OpId, Snapshot};
use rustc_hash::FxHashMap;
use std::iter::successors;

/// Each draft costs a parse of the whole text, so only this many are aimed at single ops.
const AIMED_DRAFTS: usize = 8;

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

    /// Returns whether there was anything left to try.
    pub fn strengthen(&mut self, ir: &Snapshot, draft: &Draft, fault: &Fault) -> bool {
        self.drafts += 1;
        let before = self.ops.clone();
        if self.drafts <= AIMED_DRAFTS {
            for &op in &fault.ops {
                let mut outwards = successors(Some(op), |&op| ir.parent(op));
                if let Some(op) = outwards.find(|op| before.get(op) != Some(&Remedy::Generic)) {
                    let next =
                        if before.contains_key(&op) { Remedy::Generic } else { Remedy::Rebuild };
                    self.ops.insert(op, next);
                }
            }
        }
        if self.ops == before {
            self.ops.extend(draft.written.iter().map(|&(_, op)| (op, Remedy::Generic)));
        }
        if self.ops == before {
            self.ops.extend((0..ir.ops.len()).map(|op| (op, Remedy::Generic)));
        }
        self.ops != before
    }
}
