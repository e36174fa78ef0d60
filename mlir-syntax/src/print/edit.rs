//! The edited module, and how it relates to the source.

use super::lines::Lines;
use crate::bind::{Item, Live, Matching, OpId, OpText, ROOT, Snapshot, Source};
use crate::{Document, Error};
use melior::ir::Location;
use melior::ir::operation::OperationLike;
use mlir_bridge::source::Report;
use std::collections::BTreeMap;

pub struct Edit<'c, 'a> {
    pub document: &'a Document<'c>,
    pub source: &'a Source<'c>,
    pub lines: Lines<'a>,
    pub ir: Snapshot<'c>,
    pub live: Live<'c, 'a>,
    pub matching: Matching,
    pub unknown: Location<'c>,
    ops_in_place: Vec<bool>,
    labels_in_place: Vec<bool>,
}

impl<'c, 'a> Edit<'c, 'a> {
    pub fn new(document: &'a Document<'c>) -> Result<Self, Error> {
        let (source, (ir, live)) = (&document.source, document.snapshot());
        let unknown = Location::unknown(document.context);
        let mut edit = Self {
            document,
            source,
            lines: Lines::new(source.tree.source()),
            matching: Matching::new(source, &ir, unknown),
            ops_in_place: vec![false; ir.ops.len()],
            labels_in_place: vec![false; ir.blocks.len()],
            ir,
            live,
            unknown,
        };
        if let Some(op) = edit.ir.dangling {
            let kind = edit.ir.ops[op].kind();
            return Err(edit.error(op, format!("'{kind}' op uses what is not in the module")));
        }
        edit.find_items_in_place();
        Ok(edit)
    }

    pub fn error(&self, op: OpId, message: String) -> Error {
        self.document.error(vec![Report { location: self.ir.ops[op].location, message }])
    }

    /// Whether the item is in its old region, and has kept its order there.
    pub fn stays(&self, item: Item) -> bool {
        match item {
            Item::Label(block) => self.labels_in_place[block],
            Item::Op(op) => self.ops_in_place[op],
        }
    }

    /// What the item continues or replaces.
    pub fn origin(&self, item: Item) -> Option<Item> {
        match item {
            Item::Label(block) => self.matching.blocks.origin(block).map(Item::Label),
            Item::Op(op) => self.matching.ops.origin(op).map(Item::Op),
        }
    }

    /// The old op that this one is, if that has text.
    pub fn text(&self, op: OpId) -> Option<(OpId, OpText)> {
        let old = self.matching.same(op)?;
        Some((old, self.source.layout.op(old)?))
    }

    /// Whether the op has the attributes and operands that it had.
    pub fn is_unchanged(&self, old: OpId, op: OpId) -> bool {
        let origins = self.ir.operands(op).iter().map(|&value| self.matching.values.origin(value));
        self.source.ir.ops[old].has_attributes_of(&self.ir.ops[op])
            && origins.eq(self.source.ir.operands(old).iter().copied().map(Some))
    }

    pub fn is_registered(&self, op: OpId) -> bool {
        self.live.ops[op].type_id().is_some()
    }

    /// Whether most of the ops that could have a custom form were written without it.
    pub fn is_mostly_generic(&self) -> bool {
        let vote = |op| match self.text(op)?.1.is_generic(&self.source.tree) {
            true => self.is_registered(op).then_some(1),
            false => Some(-1),
        };
        (0..self.ir.ops.len()).filter_map(vote).sum::<i64>() > 0
    }

    /// Where either of two items could be the one that moved, it is the smaller, or the one made anew.
    fn claim_to_stay(&self, item: Item) -> usize {
        let Item::Op(op) = item else { return 1 };
        let (address, end) = (self.ir.ops[op].address, self.ir.ops[op].end);
        let old_address = self.matching.same(op).map(|old| self.source.ir.ops[old].address);
        end - op + usize::from(old_address == Some(address))
    }

    fn find_items_in_place(&mut self) {
        self.ops_in_place[ROOT] = true;
        let old = &self.source.ir;
        for region in 0..self.ir.regions.len() {
            let Some(home) = self.matching.regions.origin(region) else { continue };
            let old_place = |item| match item {
                Item::Label(block) => {
                    let block = &old.blocks[self.matching.blocks.origin(block)?];
                    (block.region == home).then_some((2 * block.ops.start, item))
                }
                Item::Op(op) => {
                    let op = self.matching.same(op)?;
                    (old.region_of(op) == Some(home)).then_some((2 * op + 1, item))
                }
            };
            let entries = self.ir.items(region).filter_map(old_place).collect();
            for (_, item) in longest_increasing(entries, |item| self.claim_to_stay(item)) {
                match item {
                    Item::Label(block) => self.labels_in_place[block] = true,
                    Item::Op(op) => self.ops_in_place[op] = true,
                }
            }
        }
    }
}

/// The longest subsequence whose keys increase. Of several, it is the one that is worth most.
pub fn longest_increasing<T: Copy>(
    entries: Vec<(usize, T)>,
    worth: impl Fn(T) -> usize,
) -> Vec<(usize, T)> {
    if entries.is_sorted_by(|a, b| a.0 < b.0) {
        return entries;
    }
    // By last key, the length and worth of each subsequence that beats all with a lower one, and
    // its last entry.
    let mut best = BTreeMap::<usize, ((usize, usize), usize)>::new();
    let mut previous = Vec::new();
    for (index, &(key, value)) in entries.iter().enumerate() {
        let before = best.range(..key).next_back().map(|(_, &found)| found);
        previous.push(before.map(|(_, last)| last));
        let (length, total) = before.map_or((0, 0), |(score, _)| score);
        let score = (length + 1, total + worth(value));
        while let Some((&beaten, _)) = best.range(key..).next().filter(|(_, old)| old.0 <= score) {
            best.remove(&beaten);
        }
        best.entry(key).or_insert((score, index));
    }
    let last = best.last_key_value().map(|(_, &(_, last))| last);
    let backwards = std::iter::successors(last, |&index| previous[index]);
    let mut found: Vec<_> = backwards.map(|index| entries[index]).collect();
    found.reverse();
    found
}
