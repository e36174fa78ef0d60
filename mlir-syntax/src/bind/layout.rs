//! Which tokens belong to which op, region and label, given only where each op's name is.
//!
//! It serves the source and upstream's printouts alike. Upstream's own end of an op can stop
//! short, and line breaks mean nothing: an op ends where the next thing starts.

use super::{BlockId, Item, OpId, RegionId, Snapshot};
use crate::{Kind, Tree};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// An op's tokens.
#[derive(Clone, Copy)]
pub struct OpText {
    /// Its first result, or else its name.
    pub start: usize,
    pub name: usize,
    pub end: usize,
}

/// The places of the ops within one op. What is implicit has none.
pub struct Layout {
    first: OpId,
    ops: Vec<Option<OpText>>,
    braces: FxHashMap<RegionId, usize>,
    labels: FxHashMap<BlockId, Range<usize>>,
}

impl OpText {
    pub fn is_generic(self, tree: &Tree) -> bool {
        tree.kind(self.name) == Kind::String
    }

    /// The `loc` that ends the op, or else its end.
    pub fn location(self, tree: &Tree) -> usize {
        let word =
            tree.partner(self.end - 1).filter(|&open| tree.is(open, "(")).map(|open| open - 1);
        word.filter(|&word| tree.is(word, "loc")).unwrap_or(self.end)
    }
}

impl Layout {
    /// `names` has the token that names each op from `first` on.
    pub fn new(tree: &Tree, first: OpId, names: impl Iterator<Item = Option<usize>>) -> Self {
        let text = |name| OpText { start: results_start(tree, name), name, end: name + 1 };
        let ops = names.map(|name| name.map(text)).collect();
        Self { first, ops, braces: FxHashMap::default(), labels: FxHashMap::default() }
    }

    pub fn op(&self, op: OpId) -> Option<OpText> {
        *self.ops.get(op.checked_sub(self.first)?)?
    }

    /// The region's `{`.
    pub fn brace(&self, region: RegionId) -> Option<usize> {
        self.braces.get(&region).copied()
    }

    /// From the block's label to its colon.
    pub fn label(&self, block: BlockId) -> Option<Range<usize>> {
        self.labels.get(&block).cloned()
    }

    pub fn tokens(&self, item: Item) -> Option<Range<usize>> {
        match item {
            Item::Label(block) => self.label(block),
            Item::Op(op) => self.op(op).map(|text| text.start..text.end),
        }
    }

    /// The tokens that are the op's own, with a region's `{` standing for all of it.
    pub fn own_tokens(&self, tree: &Tree, ir: &Snapshot, op: OpId) -> impl Iterator<Item = usize> {
        let Range { start, end } = self.tokens(Item::Op(op)).unwrap_or_default();
        let regions = self.regions(ir, op);
        std::iter::successors(Some(start), move |token| {
            Some(if regions.contains_key(token) { tree.next_sibling(*token) } else { token + 1 })
        })
        .take_while(move |&token| token < end)
    }

    /// The op's regions that have text, by their `{`.
    pub fn regions(&self, ir: &Snapshot, op: OpId) -> FxHashMap<usize, RegionId> {
        let regions = ir.ops[op].regions.clone();
        regions.filter_map(|region| Some((self.brace(region)?, region))).collect()
    }

    /// Lays out an op that ends before the token `end`, and all within it.
    pub fn place(&mut self, tree: &Tree, ir: &Snapshot, op: OpId, end: usize) {
        let Some(text) = &mut self.ops[op - self.first] else { return };
        text.end = end;
        let regions = ir.ops[op].regions.clone();
        let bare: Vec<_> = regions.filter(|&region| !self.place_region(tree, ir, region)).collect();
        for &region in &bare {
            // Ops that stand outside braces are part of their parent's own text.
            ir.ops_in(region).for_each(|inner| self.ops[inner - self.first] = None);
        }
        if !bare.is_empty() {
            self.place_bare_regions(tree, ir, op, bare);
        }
    }

    /// Finds a region through the ops in it, if it has any with text.
    fn place_region(&mut self, tree: &Tree, ir: &Snapshot, region: RegionId) -> bool {
        let mut starts = Vec::new();
        for block in ir.blocks_of(region) {
            let written = ir.children(block).filter_map(|op| Some((op, self.op(op)?.start)));
            for (index, (op, start)) in written.enumerate() {
                if index == 0
                    && let Some(label) = label_before(tree, start)
                {
                    starts.push((Item::Label(block), label));
                }
                starts.push((Item::Op(op), start));
            }
        }
        let Some(open) = starts.first().and_then(|(_, start)| start.checked_sub(1)) else {
            return false;
        };
        let Some(close) = tree.partner(open).filter(|_| tree.is(open, "{")) else { return false };
        self.braces.insert(region, open);
        for (index, &(item, start)) in starts.iter().enumerate() {
            let end = starts.get(index + 1).map_or(close, |&(_, next)| next);
            match item {
                Item::Label(block) => drop(self.labels.insert(block, start..end)),
                Item::Op(op) => self.place(tree, ir, op, end),
            }
        }
        true
    }

    /// Pairs braces that hold at most a label with the regions that show no ops, if their counts agree.
    fn place_bare_regions(
        &mut self,
        tree: &Tree,
        ir: &Snapshot,
        op: OpId,
        mut regions: Vec<RegionId>,
    ) {
        let is_bare = |&open: &usize| {
            let close = tree.partner(open).filter(|_| tree.is(open, "{"));
            close.is_some_and(|close| label_before(tree, close).unwrap_or(close) == open + 1)
        };
        let braces: Vec<_> = self.own_tokens(tree, ir, op).filter(is_bare).collect();
        // An op that computes something is never implied by braces: its region is hidden.
        regions.retain(|&region| ir.ops_in(region).all(|op| ir.operands(op).is_empty()));
        if regions.len() != braces.len() {
            regions.retain(|&region| !ir.blocks_of(region).is_empty());
        }
        if regions.len() == braces.len() {
            for (region, open) in regions.into_iter().zip(braces) {
                self.braces.insert(region, open);
                let label = open + 1..tree.next_sibling(open) - 1;
                let entry = ir.blocks_of(region).next().filter(|_| !label.is_empty());
                self.labels.extend(entry.map(|entry| (entry, label)));
            }
        }
    }
}

/// The token and the size of each group in the `%a, %b:2 =` before an op's name.
pub fn result_groups(tree: &Tree, name: usize) -> impl Iterator<Item = (usize, usize)> {
    let values = (results_start(tree, name)..name).filter(|&token| tree.kind(token) == Kind::Value);
    values.map(|token| {
        let size = tree.is(token + 1, ":").then(|| str::from_utf8(tree.text(token + 2)));
        (token, size.and_then(|size| size.ok()?.parse().ok()).unwrap_or(1))
    })
}

/// Goes back from an op's name over `%a, %b:2 =`.
fn results_start(tree: &Tree, name: usize) -> usize {
    let (mut start, mut separator) = (name, "=");
    while start >= 2 && tree.is(start - 1, separator) {
        let back = if tree.kind(start - 2) == Kind::Number { 4 } else { 2 };
        match start.checked_sub(back) {
            Some(value) if tree.kind(value) == Kind::Value => (start, separator) = (value, ","),
            _ => break,
        }
    }
    start
}

/// Goes back from a token over `^label(…):`.
fn label_before(tree: &Tree, token: usize) -> Option<usize> {
    let last = token.checked_sub(2).filter(|_| tree.is(token - 1, ":"))?;
    let label = tree.partner(last).map_or(Some(last), |open| open.checked_sub(1))?;
    (tree.kind(label) == Kind::Label).then_some(label)
}
