//! Compares a region that has no text with the one that the parser makes up for it.
//!
//! The body of `linalg.reciprocal` is implied by its name. Canonicalizing hoists its constants and
//! reorders it, and yet it computes the same, which is no reason to spell it out.

use crate::bind::{BlockId, Live, OpId, Snapshot, ValueId};
use itertools::Itertools;
use mlir_bridge::source::is_commutative;
use rustc_hash::FxHashSet;
use std::iter::zip;

/// Implied bodies are a few ops long, and matching them may backtrack.
const MOST_STEPS: usize = 1000;

pub struct Bodies<'a, 'c> {
    pub edited: &'a Snapshot<'c>,
    pub live: &'a Live<'c, 'a>,
    pub parsed: &'a Snapshot<'c>,
    /// The parsed counterparts of edited values, the blocks' arguments among them.
    pub values: &'a [Option<ValueId>],
}

impl Bodies<'_, '_> {
    /// Whether all in both blocks is part of one expression, wherever its ops now stand.
    pub fn compute_the_same(&self, block: BlockId, twin: BlockId) -> bool {
        let (ours, theirs) = (&self.edited.blocks[block].ops, &self.parsed.blocks[twin].ops);
        let (mut pairs, mut steps) = (Vec::new(), 0);
        if ours.is_empty()
            || theirs.is_empty()
            || !self.pair(ours.end - 1, theirs.end - 1, &mut pairs, &mut steps)
        {
            return false;
        }
        let (ours_seen, theirs_seen): (FxHashSet<_>, FxHashSet<_>) = pairs.into_iter().unzip();
        ours.clone().all(|op| ours_seen.contains(&op))
            && theirs.clone().all(|op| theirs_seen.contains(&op))
    }

    fn pair(
        &self,
        op: OpId,
        other: OpId,
        pairs: &mut Vec<(OpId, OpId)>,
        steps: &mut usize,
    ) -> bool {
        let Self { edited, parsed, .. } = self;
        let (ours, theirs) = (&edited.ops[op], &parsed.ops[other]);
        *steps += 1;
        let is_alike = *steps <= MOST_STEPS
            && ours.name == theirs.name
            && ours.has_attributes_of(theirs)
            && ours.regions.is_empty()
            && edited.types(ours.results.clone()).eq(parsed.types(theirs.results.clone()))
            && edited.operands(op).len() == parsed.operands(other).len();
        let mut orders = vec![edited.operands(op).to_vec()];
        if is_commutative(self.live.ops[op]) {
            orders.push(orders[0].iter().rev().copied().collect_vec());
        }
        let known = pairs.len();
        is_alike
            && orders.into_iter().any(|operands| {
                pairs.truncate(known);
                pairs.push((op, other));
                zip(operands, parsed.operands(other)).all(|(value, &twin)| {
                    self.values[value] == Some(twin)
                        || edited.defining_op(value).zip(parsed.defining_op(twin)).is_some_and(
                            |(a, b)| {
                                value - edited.ops[a].results.start
                                    == twin - parsed.ops[b].results.start
                                    && parsed.ops[b].block == theirs.block
                                    && self.pair(a, b, pairs, steps)
                            },
                        )
                })
            })
    }
}
