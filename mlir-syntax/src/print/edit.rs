//! The edited module, and how it relates to the source.

use super::lines::Lines;
use crate::bind::{Item, Live, Matching, OpId, OpText, ROOT, Snapshot, Source};
use crate::{Document, Error};
use melior::ir::Location;
use melior::ir::operation::OperationLike;
use mlir_bridge::source::Report;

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
            for (_, item) in
                longest_increasing(self.ir.items(region).filter_map(old_place).collect())
            {
                match item {
                    Item::Label(block) => self.labels_in_place[block] = true,
                    Item::Op(op) => self.ops_in_place[op] = true,
                }
            }
        }
    }
}

/// The longest subsequence whose keys increase.
pub fn longest_increasing<T: Copy>(entries: Vec<(usize, T)>) -> Vec<(usize, T)> {
    if entries.is_sorted_by(|a, b| a.0 < b.0) {
        return entries;
    }
    // The last entry of the best subsequence of each length, and each entry's predecessor.
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::new());
    for (index, &(key, _)) in entries.iter().enumerate() {
        let length = ends.partition_point(|&end| entries[end].0 < key);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        if length == ends.len() { ends.push(index) } else { ends[length] = index }
    }
    let backwards = std::iter::successors(ends.last().copied(), |&index| previous[index]);
    let mut found: Vec<_> = backwards.map(|index| entries[index]).collect();
    found.reverse();
    found
}
