//! Where each value's name must not mean anything else.
//!
//! Upstream's parser holds a name from its definition, or an earlier use, to the end of its region.
//! Two values can share a name if those stretches of the text do not overlap.

use crate::bind::{OpId, ROOT, RegionId, Snapshot, ValueId};
use rustc_hash::FxBuildHasher;
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Range;

/// A stretch of the text, in steps of a walk over the IR.
pub type Stretch = Range<u32>;

pub struct Scopes {
    first_mention: Vec<u32>,
    homes: Vec<RegionId>,
    regions: Vec<Stretch>,
    /// The end of each stretch in which a name is taken, by the name's hash and the start.
    taken: BTreeMap<(u64, u32), u32>,
}

impl Scopes {
    /// `settled` are names that are known to agree with each other, and their values.
    pub fn new<'a>(
        ir: &Snapshot,
        settled: impl Iterator<Item = (&'a [u8], Range<ValueId>)>,
    ) -> Self {
        let mut scopes = Self {
            first_mention: vec![u32::MAX; ir.values.len()],
            homes: vec![0; ir.values.len()],
            regions: vec![0..0; ir.regions.len()],
            taken: BTreeMap::new(),
        };
        scopes.walk(ir, ROOT, &mut 0);
        let entry = |(name, values)| {
            let stretch = scopes.needed(values);
            ((FxBuildHasher.hash_one::<&[u8]>(name), stretch.start), stretch.end)
        };
        scopes.taken = settled.map(entry).collect();
        scopes
    }

    pub fn home(&self, value: ValueId) -> RegionId {
        self.homes[value]
    }

    /// Where the parser holds the name of these values.
    pub fn needed(&self, values: Range<ValueId>) -> Stretch {
        let end = self.whole_region(values.start).end;
        self.first_mention[values].iter().copied().min().unwrap_or(end)..end
    }

    /// Where a reader would be confused by another value of the same name.
    pub fn whole_region(&self, value: ValueId) -> Stretch {
        self.regions[self.homes[value]].clone()
    }

    pub fn is_free(&self, name: &[u8], stretch: &Stretch) -> bool {
        let hash = FxBuildHasher.hash_one(name);
        let last = self.taken.range((hash, 0)..(hash, stretch.end)).next_back();
        last.is_none_or(|(_, &end)| end <= stretch.start)
    }

    pub fn take(&mut self, name: &[u8], stretch: Stretch) {
        self.taken.insert((FxBuildHasher.hash_one(name), stretch.start), stretch.end);
    }

    fn walk(&mut self, ir: &Snapshot, op: OpId, step: &mut u32) {
        ir.operands(op).iter().for_each(|&value| self.mention(value, *step));
        for region in ir.ops[op].regions.clone() {
            let start = *step;
            for block in ir.blocks_of(region) {
                self.define(ir.blocks[block].arguments.clone(), region, step);
                for child in ir.children(block) {
                    self.walk(ir, child, step);
                    self.define(ir.ops[child].results.clone(), region, step);
                }
            }
            self.regions[region] = start..*step;
        }
    }

    fn define(&mut self, values: Range<ValueId>, region: RegionId, step: &mut u32) {
        for value in values {
            self.mention(value, *step);
            self.homes[value] = region;
        }
        *step += 1;
    }

    fn mention(&mut self, value: ValueId, step: u32) {
        self.first_mention[value] = self.first_mention[value].min(step);
    }
}
