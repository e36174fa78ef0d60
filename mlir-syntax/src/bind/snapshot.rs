//! A flat copy of a module's structure, which outlasts any edit.

use itertools::Itertools;
use melior::ir::attribute::DictionaryAttribute;
use melior::ir::operation::OperationLike;
use melior::ir::{
    Attribute, BlockLike, BlockRef, Identifier, Location, Module, OperationRef, Type, ValueLike,
};
use mlir_bridge::source::{self, Address};
use rustc_hash::FxHashMap;
use std::iter::{once, successors};
use std::ops::Range;

/// Ops are numbered in pre-order, so those within one op follow it without a gap.
pub type OpId = usize;
pub type RegionId = usize;
pub type BlockId = usize;
pub type ValueId = usize;

/// The module.
pub const ROOT: OpId = 0;

#[derive(Default)]
pub struct Snapshot<'c> {
    pub ops: Vec<Op<'c>>,
    pub regions: Vec<Region>,
    pub blocks: Vec<Block>,
    pub values: Vec<Value<'c>>,
    operands: Vec<ValueId>,
    successors: Vec<BlockId>,
    /// The first op that uses a value or a block from outside the module.
    pub dangling: Option<OpId>,
}

pub struct Op<'c> {
    pub address: Address,
    pub name: Identifier<'c>,
    pub location: Location<'c>,
    pub attributes: Attribute<'c>,
    pub properties: Option<Attribute<'c>>,
    /// The root has none.
    pub block: Option<BlockId>,
    /// The first op that is not within this one.
    pub end: OpId,
    pub results: Range<ValueId>,
    pub regions: Range<RegionId>,
    operands: Range<usize>,
    successors: Range<usize>,
}

pub struct Region {
    pub op: OpId,
    pub blocks: Range<BlockId>,
}

pub struct Block {
    pub address: Address,
    pub region: RegionId,
    pub arguments: Range<ValueId>,
    /// At any depth.
    pub ops: Range<OpId>,
}

pub struct Value<'c> {
    pub address: Address,
    pub r#type: Type<'c>,
    pub location: Location<'c>,
}

/// What a region is a list of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Item {
    Label(BlockId),
    Op(OpId),
}

/// The IR itself, under the numbers of its snapshot.
#[derive(Default)]
pub struct Live<'c, 'a> {
    pub ops: Vec<OperationRef<'c, 'a>>,
    pub blocks: Vec<BlockRef<'c, 'a>>,
    pub values: Vec<melior::ir::Value<'c, 'a>>,
}

/// An attribute's name, and its values before and after.
pub type AttributeChange<'c> = (String, Option<Attribute<'c>>, Option<Attribute<'c>>);

impl<'c> Op<'c> {
    pub fn kind(&self) -> String {
        self.name.as_string_ref().as_str().unwrap_or_default().into()
    }

    /// The last part of its name.
    pub fn mnemonic(&self) -> String {
        self.kind().rsplit('.').next().unwrap_or_default().into()
    }

    pub fn has_attributes_of(&self, other: &Self) -> bool {
        self.attribute_addresses() == other.attribute_addresses()
    }

    pub fn attribute_addresses(&self) -> (Address, Option<Address>) {
        (self.attributes.into(), self.properties.map(Address::from))
    }

    /// Properties and attributes. Properties that are no dictionary have the empty name.
    pub fn entries(&self) -> Vec<(String, Attribute<'c>)> {
        let entries = |attribute: Attribute<'c>| match DictionaryAttribute::try_from(attribute) {
            Ok(dictionary) => (0..dictionary.len())
                .flat_map(|index| dictionary.element(index))
                .map(|(name, value)| (name.as_string_ref().as_str().unwrap_or("").into(), value))
                .collect(),
            Err(_) => vec![(String::new(), attribute)],
        };
        self.properties.into_iter().chain([self.attributes]).flat_map(entries).collect()
    }

    pub fn attribute_changes(&self, after: &Self) -> Vec<AttributeChange<'c>> {
        let sorted = |op: &Self| op.entries().into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
        let pairs = sorted(self).merge_join_by(sorted(after), |a, b| a.0.cmp(&b.0));
        let changes = pairs.map(|pair| {
            let (before, after) = pair.as_ref().map_any(|a| a.1, |b| b.1).left_and_right();
            (pair.into_left().0, before, after)
        });
        changes.filter(|(_, before, after)| before != after).collect()
    }
}

impl<'c> Snapshot<'c> {
    /// `about` that many ops are expected.
    pub fn take<'a>(module: &'a Module<'c>, about: usize) -> (Self, Live<'c, 'a>) {
        let (mut snapshot, mut live) = (Self::default(), Live::default());
        snapshot.ops.reserve(about + about / 4);
        snapshot.values.reserve(2 * about);
        snapshot.operands.reserve(2 * about);
        snapshot.add_op(module.as_operation(), None, &mut live);
        snapshot.link(&live);
        (snapshot, live)
    }

    pub fn operands(&self, op: OpId) -> &[ValueId] {
        &self.operands[self.ops[op].operands.clone()]
    }

    pub fn successors(&self, op: OpId) -> &[BlockId] {
        &self.successors[self.ops[op].successors.clone()]
    }

    pub fn region_of(&self, op: OpId) -> Option<RegionId> {
        Some(self.blocks[self.ops[op].block?].region)
    }

    pub fn parent(&self, op: OpId) -> Option<OpId> {
        Some(self.regions[self.region_of(op)?].op)
    }

    pub fn children(&self, block: BlockId) -> impl Iterator<Item = OpId> {
        let Range { start, end } = self.blocks[block].ops;
        successors(Some(start), |&op| Some(self.ops.get(op)?.end)).take_while(move |&op| op < end)
    }

    pub fn blocks_of(&self, region: RegionId) -> Range<BlockId> {
        self.regions[region].blocks.clone()
    }

    /// The region's blocks, each followed by its ops.
    pub fn items(&self, region: RegionId) -> impl Iterator<Item = Item> {
        let items = |block| once(Item::Label(block)).chain(self.children(block).map(Item::Op));
        self.blocks_of(region).flat_map(items)
    }

    pub fn defining_op(&self, value: ValueId) -> Option<OpId> {
        let op = self.ops.partition_point(|op| op.results.end <= value);
        self.ops.get(op)?.results.contains(&value).then_some(op)
    }

    /// The ops at any depth in the region.
    pub fn ops_in(&self, region: RegionId) -> Range<OpId> {
        match &self.blocks[self.blocks_of(region)] {
            [] => 0..0,
            blocks => blocks[0].ops.start..blocks[blocks.len() - 1].ops.end,
        }
    }

    pub fn entry_arguments(&self, region: RegionId) -> Range<ValueId> {
        self.blocks_of(region).next().map_or(0..0, |entry| self.blocks[entry].arguments.clone())
    }

    pub fn types(
        &self,
        values: impl IntoIterator<Item = ValueId>,
    ) -> impl Iterator<Item = Address> {
        values.into_iter().map(|value| self.values[value].r#type.into())
    }

    fn add_op<'a>(
        &mut self,
        op: OperationRef<'c, 'a>,
        block: Option<BlockId>,
        live: &mut Live<'c, 'a>,
    ) where
        'c: 'a,
    {
        let id = self.ops.len();
        let results = self.add_values(op.results().map(Into::into), live);
        let regions = self.regions.len()..self.regions.len() + op.region_count();
        self.ops.push(Op {
            address: op.into(),
            name: op.name(),
            location: op.location(),
            attributes: source::discardable_attributes(op),
            properties: source::properties(op),
            block,
            end: id + 1,
            results,
            regions: regions.clone(),
            operands: 0..0,
            successors: 0..0,
        });
        live.ops.push(op);

        let first_block = self.blocks.len();
        for (region, held) in regions.zip(op.regions()) {
            let start = self.blocks.len();
            for block in mlir_bridge::blocks(held) {
                let arguments = (0..block.argument_count()).flat_map(|index| block.argument(index));
                let arguments = self.add_values(arguments.map(Into::into), live);
                self.blocks.push(Block { address: block.into(), region, arguments, ops: 0..0 });
                live.blocks.push(block);
            }
            self.regions.push(Region { op: id, blocks: start..self.blocks.len() });
        }
        for block in first_block..self.blocks.len() {
            let start = self.ops.len();
            for child in mlir_bridge::operations(live.blocks[block]) {
                self.add_op(child, Some(block), live);
            }
            self.blocks[block].ops = start..self.ops.len();
        }
        self.ops[id].end = self.ops.len();
    }

    fn add_values<'a>(
        &mut self,
        values: impl Iterator<Item = melior::ir::Value<'c, 'a>>,
        live: &mut Live<'c, 'a>,
    ) -> Range<ValueId> {
        let start = self.values.len();
        for value in values {
            let (r#type, location) = (value.r#type(), value.location());
            self.values.push(Value { address: value.into(), r#type, location });
            live.values.push(value);
        }
        start..self.values.len()
    }

    /// Fills in operands and successors, which may come before their definitions.
    fn link(&mut self, live: &Live) {
        let values = by_address(self.values.iter().map(|value| value.address));
        let blocks = by_address(self.blocks.iter().map(|block| block.address));
        for (id, (op, held)) in self.ops.iter_mut().zip(&live.ops).enumerate() {
            let (operands, successors) = (self.operands.len(), self.successors.len());
            self.operands.extend(held.operands().flat_map(|value| values.get(&value.into())));
            self.successors.extend(held.successors().flat_map(|block| blocks.get(&block.into())));
            op.operands = operands..self.operands.len();
            op.successors = successors..self.successors.len();
            if op.operands.len() < held.operand_count()
                || op.successors.len() < held.successor_count()
            {
                self.dangling.get_or_insert(id);
            }
        }
    }
}

/// The number of each address.
pub fn by_address(addresses: impl Iterator<Item = Address>) -> FxHashMap<Address, usize> {
    addresses.zip(0..).collect()
}
