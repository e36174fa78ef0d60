//! From the IR to byte ranges of the text, and back.

use super::snapshot::by_address;
use super::{BlockId, Document, Item, Live, Matching, Name, OpId, Source, ValueId};
use crate::Kind;
use melior::ir::{BlockRef, Location, OperationRef, Value};
use mlir_bridge::source::Address;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A part of the IR.
#[derive(Clone, Copy, Debug)]
pub enum Entity<'c, 'a> {
    /// An op. Cast it to its generated type with `mlir_bridge::View::cast`.
    Operation(OperationRef<'c, 'a>),
    /// A result or a block argument.
    Value(Value<'c, 'a>),
    /// A block.
    Block(BlockRef<'c, 'a>),
}

/// Ties the module as it is now to the text that was parsed. Ranges count bytes.
pub struct SourceMap<'c, 'a> {
    source: &'a Source<'c>,
    live: Live<'c, 'a>,
    matching: Matching,
    ops: FxHashMap<Address, OpId>,
    values: FxHashMap<Address, ValueId>,
    blocks: FxHashMap<Address, BlockId>,
    /// What each `%name` and `^label` token means, among the old values and blocks.
    names: FxHashMap<usize, Named>,
    uses: FxHashMap<ValueId, Vec<usize>>,
}

#[derive(Clone, Copy)]
enum Named {
    Value(ValueId),
    Block(BlockId),
}

impl<'c, 'a> SourceMap<'c, 'a> {
    pub(super) fn new(document: &'a Document<'c>) -> Self {
        let (source, (ir, live)) = (&document.source, document.snapshot());
        let mut map = Self {
            source,
            live,
            matching: Matching::new(source, &ir, Location::unknown(document.context)),
            ops: by_address(ir.ops.iter().map(|op| op.address)),
            values: by_address(ir.values.iter().map(|value| value.address)),
            blocks: by_address(ir.blocks.iter().map(|block| block.address)),
            names: FxHashMap::default(),
            uses: FxHashMap::default(),
        };
        // In reverse, so that a group's name ends up meaning its first value.
        for value in (0..source.ir.values.len()).rev() {
            map.names.extend(source.name_token(value).map(|token| (token, Named::Value(value))));
        }
        for block in 0..source.ir.blocks.len() {
            map.names
                .extend(source.layout.label(block).map(|label| (label.start, Named::Block(block))));
        }
        (0..source.ir.ops.len()).for_each(|op| map.add_uses(op));
        map
    }

    /// An op from its results to its location, a value's name where it is defined, or a block from
    /// its label to its last op. What is new or implicit has no range.
    pub fn range(&self, entity: Entity<'c, 'a>) -> Option<Range<usize>> {
        let Source { tree, ir, layout, .. } = self.source;
        let tokens = match entity {
            Entity::Operation(op) => {
                layout.tokens(Item::Op(self.matching.same(*self.ops.get(&op.into())?)?))?
            }
            Entity::Value(value) => {
                return Some(tree.span(self.source.name_token(self.origin(value)?)?));
            }
            Entity::Block(block) => {
                let block = self.matching.blocks.origin(*self.blocks.get(&block.into())?)?;
                let ops = ir.children(block).filter_map(|op| layout.tokens(Item::Op(op)));
                layout
                    .label(block)
                    .into_iter()
                    .chain(ops)
                    .reduce(|first, last| first.start..last.end)?
            }
        };
        Some(tree.span_of(tokens))
    }

    /// Where the text uses the value, in order.
    pub fn uses(&self, value: Value<'c, 'a>) -> Vec<Range<usize>> {
        let tokens = self.origin(value).and_then(|value| self.uses.get(&value));
        let mut spans: Vec<_> =
            tokens.into_iter().flatten().map(|&token| self.source.tree.span(token)).collect();
        spans.sort_by_key(|span| span.start);
        spans
    }

    /// The value or block that is named at the byte, or else the innermost op around it.
    /// There is none if that has been erased.
    pub fn at(&self, offset: usize) -> Option<Entity<'c, 'a>> {
        let Source { tree, ir, layout, .. } = self.source;
        let token = tree.token_at(offset);
        match self.names.get(&token).filter(|_| tree.span(token).contains(&offset)) {
            Some(&Named::Value(value)) => {
                Some(Entity::Value(self.live.values[self.matching.values.heir(value)?]))
            }
            Some(&Named::Block(block)) => {
                Some(Entity::Block(self.live.blocks[self.matching.blocks.heir(block)?]))
            }
            None => {
                let holds = |&op: &OpId| {
                    layout
                        .tokens(Item::Op(op))
                        .is_some_and(|tokens| tree.span_of(tokens).contains(&offset))
                };
                let inner = |&op: &OpId| {
                    let blocks = ir.ops[op].regions.clone().flat_map(|region| ir.blocks_of(region));
                    blocks.flat_map(|block| ir.children(block)).find(holds)
                };
                let op =
                    std::iter::successors(self.source.top_level().into_iter().find(holds), inner)
                        .last()?;
                let heir =
                    self.matching.ops.heir(op).filter(|&heir| self.matching.is_same[heir])?;
                Some(Entity::Operation(self.live.ops[heir]))
            }
        }
    }

    fn origin(&self, value: Value) -> Option<ValueId> {
        self.matching.values.origin(*self.values.get(&value.into())?)
    }

    fn add_uses(&mut self, op: OpId) {
        let Source { tree, ir, layout, .. } = self.source;
        let operands = ir.operands(op).iter().filter_map(|&value| {
            let name = (tree.text(self.source.name_token(value)?), self.source.name(value)?.index);
            Some((name, Named::Value(value)))
        });
        let successors = ir.successors(op).iter();
        let successors = successors.filter_map(|&block| {
            Some(((tree.text(layout.label(block)?.start), 0), Named::Block(block)))
        });
        let meanings: FxHashMap<_, _> = operands.chain(successors).collect();
        for token in layout.own_tokens(tree, ir, op) {
            if matches!(tree.kind(token), Kind::Value | Kind::Label)
                && !self.names.contains_key(&token)
                && let Some(&meaning) = meanings.get(&Name::parts(tree.text(token)))
            {
                self.names.insert(token, meaning);
                if let Named::Value(value) = meaning {
                    self.uses.entry(value).or_default().push(token);
                }
            }
        }
    }
}
