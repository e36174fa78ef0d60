//! Which part of the source each part of the edited IR continues.
//!
//! An address alone proves nothing, since erased ops' addresses get reused, and passes often make
//! an op anew. A wrong guess costs a name or a comment's place, never meaning: text is only ever
//! kept where its content still holds.

use super::snapshot::{Op, by_address};
use super::{BlockId, OpId, ROOT, RegionId, Snapshot, Source, ValueId};
use melior::ir::Location;
use mlir_bridge::source::Address;
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::iter::zip;

/// A one-to-one relation between some old and some new things.
pub struct Pairs {
    origins: Vec<Option<u32>>,
    heirs: Vec<Option<u32>>,
}

pub struct Matching {
    /// An heir may be another kind of op, which took over its origin's uses or location.
    pub ops: Pairs,
    pub regions: Pairs,
    pub blocks: Pairs,
    pub values: Pairs,
    /// The new ops that are their origins, changed or not, and so have a claim to their text.
    pub is_same: Vec<bool>,
}

impl Pairs {
    fn new(old: usize, new: usize) -> Self {
        Self { origins: vec![None; new], heirs: vec![None; old] }
    }

    pub fn origin(&self, new: usize) -> Option<usize> {
        self.origins[new].map(|old| old as usize)
    }

    pub fn heir(&self, old: usize) -> Option<usize> {
        self.heirs[old].map(|new| new as usize)
    }

    /// Pairs them, if both are free.
    fn join(&mut self, old: usize, new: usize) -> bool {
        let free = self.origins[new].is_none() && self.heirs[old].is_none();
        if free {
            (self.origins[new], self.heirs[old]) = (Some(old as u32), Some(new as u32));
        }
        free
    }

    fn unpaired(side: &[Option<u32>]) -> Vec<usize> {
        (0..side.len()).filter(|&index| side[index].is_none()).collect()
    }
}

impl Matching {
    pub fn new<'c>(source: &Source<'c>, new: &Snapshot<'c>, unknown: Location<'c>) -> Self {
        let old = &source.ir;
        let found = Self {
            ops: Pairs::new(old.ops.len(), new.ops.len()),
            regions: Pairs::new(old.regions.len(), new.regions.len()),
            blocks: Pairs::new(old.blocks.len(), new.blocks.len()),
            values: Pairs::new(old.values.len(), new.values.len()),
            is_same: vec![false; new.ops.len()],
        };
        let mut matcher = Matcher { old, new, unknown, found };
        matcher.join_ops(ROOT, ROOT);
        matcher.ops_by_address(&source.op_at);
        matcher.arguments_by_location();
        if matcher.found.ops.origins.contains(&None) {
            matcher.ops_by_uses(true);
            matcher.ops_by_content();
            matcher.ops_by_uses(false);
            matcher.ops_by_location();
        }
        matcher.ops_by_uses(false);
        matcher.regions();
        matcher.blocks();
        matcher.found
    }

    /// The old op that the new one is.
    pub fn same(&self, op: OpId) -> Option<OpId> {
        self.ops.origin(op).filter(|_| self.is_same[op])
    }
}

struct Matcher<'a, 'c> {
    old: &'a Snapshot<'c>,
    new: &'a Snapshot<'c>,
    unknown: Location<'c>,
    found: Matching,
}

impl Matcher<'_, '_> {
    fn join_ops(&mut self, old: OpId, new: OpId) {
        if !self.found.ops.join(old, new) {
            return;
        }
        let (before, after) = (&self.old.ops[old], &self.new.ops[new]);
        // `func.func` lives on as `llvm.func`, comments and all.

        self.found.is_same[new] =
            before.name == after.name || before.mnemonic() == after.mnemonic();
        if before.results.len() == after.results.len() {
            for (old, new) in zip(before.results.clone(), after.results.clone()) {
                self.found.values.join(old, new);
            }
        }
    }

    fn ops_by_address(&mut self, op_at: &FxHashMap<Address, OpId>) {
        let mut last = ROOT;
        for (new, after) in self.new.ops.iter().enumerate() {
            let next = self.old.ops.get(last + 1).filter(|next| next.address == after.address);
            let Some(old) = next.map(|_| last + 1).or_else(|| op_at.get(&after.address).copied())
            else {
                continue;
            };
            let before = &self.old.ops[old];
            let same_location = before.location == after.location;
            // Hoisting a constant erases its location, and merging it with another may give it one.
            let is_hoisted = || {
                [before.location, after.location].contains(&self.unknown)
                    && before.has_attributes_of(after)
            };
            let is_nearby = || {
                let parent = self.new.parent(new).and_then(|parent| self.found.ops.origin(parent));
                parent.is_some_and(|parent| (parent..self.old.ops[parent].end).contains(&old))
            };
            if before.name == after.name
                && (same_location && after.location != self.unknown
                    || (same_location || is_hoisted()) && is_nearby())
            {
                self.join_ops(old, new);
                last = old;
            }
        }
    }

    /// Arguments keep their locations when a conversion gives them new types.
    fn arguments_by_location(&mut self) {
        let arguments = |ir: &Snapshot| -> Vec<ValueId> {
            ir.blocks.iter().flat_map(|block| block.arguments.clone()).collect()
        };
        let (old, new) = (arguments(self.old), arguments(self.new));
        for by_address in [true, false] {
            let key = |ir: &Snapshot, value: ValueId| {
                let value = &ir.values[value];
                let location = Address::from(value.location);
                (by_address || location != self.unknown.into())
                    .then_some((location, by_address.then_some(value.address)))
            };
            let values = &mut self.found.values;
            let free = old.iter().filter(|&&value| values.heir(value).is_none());
            let mut candidates = Candidates::new(free.map(|&value| (key(self.old, value), value)));
            for &value in &new {
                if values.origin(value).is_none()
                    && let Some(old) = candidates.take(key(self.new, value))
                {
                    values.join(old, value);
                }
            }
        }
    }

    /// Finds ops that were erased and made again, under the same parent.
    fn ops_by_content(&mut self) {
        let key = |ir: &Snapshot, op: OpId, parent, operands: Vec<ValueId>| {
            let held = &ir.ops[op];
            let types: Vec<_> = ir.types(held.results.clone()).collect();
            (parent, held.kind(), held.attribute_addresses(), types, operands)
        };
        let old = Pairs::unpaired(&self.found.ops.heirs).into_iter().map(|op| {
            (
                self.old
                    .parent(op)
                    .map(|parent| key(self.old, op, parent, self.old.operands(op).into())),
                op,
            )
        });
        let mut candidates = Candidates::new(old);
        for new in Pairs::unpaired(&self.found.ops.origins) {
            let parent = self.new.parent(new).and_then(|parent| self.found.ops.origin(parent));
            let operands =
                self.new.operands(new).iter().map(|&value| self.found.values.origin(value));
            let key = parent
                .zip(operands.collect())
                .map(|(parent, operands)| key(self.new, new, parent, operands));
            if let Some(old) = candidates.take(key) {
                self.join_ops(old, new);
            }
        }
    }

    /// A value that stands where an erased one stood replaces it. Users go first, so chains follow.
    fn ops_by_uses(&mut self, of_one_kind: bool) {
        for user in (0..self.new.ops.len()).rev() {
            let Some(origin) = self.found.same(user) else { continue };
            let (before, after) = (self.old.operands(origin), self.new.operands(user));
            for (&old, &new) in zip(before, after).filter(|_| before.len() == after.len()) {
                if self.found.values.heir(old).is_some() || self.found.values.origin(new).is_some()
                {
                    continue;
                }
                let ops = self.old.defining_op(old).zip(self.new.defining_op(new));
                if of_one_kind
                    && ops.is_none_or(|(old, new)| self.old.ops[old].name != self.new.ops[new].name)
                {
                    continue;
                }
                ops.into_iter().for_each(|(old, new)| self.join_ops(old, new));
                self.found.values.join(old, new);
            }
        }
    }

    /// Patterns give what they make the location of what they replace. The heir is an op of the
    /// same mnemonic, or else the last that was made in the same parent.
    fn ops_by_location(&mut self) {
        let unknown = self.unknown;
        let located = |op: &Op| (op.location != unknown).then(|| Address::from(op.location));
        let namesake = |op: &Op| Some((located(op)?, op.mnemonic()));
        let old = Pairs::unpaired(&self.found.ops.heirs).into_iter();
        let mut namesakes =
            Candidates::new(old.clone().map(|op| (namesake(&self.old.ops[op]), op)));
        for new in Pairs::unpaired(&self.found.ops.origins) {
            if let Some(old) = namesakes.take(namesake(&self.new.ops[new])) {
                self.join_ops(old, new);
            }
        }
        let old = old.filter(|&op| self.found.ops.heir(op).is_none());
        let mut others = Candidates::new(
            old.map(|op| (located(&self.old.ops[op]).zip(self.old.parent(op)), op)),
        );
        for new in Pairs::unpaired(&self.found.ops.origins) {
            let op = &self.new.ops[new];
            let is_last = self.new.ops.get(op.end).is_none_or(|next| {
                next.block != op.block
                    || next.location != op.location
                    || self.found.ops.origin(op.end).is_some()
            });
            let parent = self.new.parent(new).and_then(|parent| self.found.ops.origin(parent));
            if let Some(old) = others.take(located(op).zip(parent).filter(|_| is_last)) {
                self.join_ops(old, new);
            }
        }
    }

    /// A region continues that of the same op, or else the one that its ops came from.
    fn regions(&mut self) {
        let in_same_place = |found: &Matching, region: RegionId, any_heir: bool| {
            let op = self.new.regions[region].op;
            let origin = found.ops.origin(op).filter(|_| any_heir || found.is_same[op])?;
            self.old.ops[origin].regions.clone().nth(region - self.new.ops[op].regions.start)
        };
        let by_contents = |found: &Matching, region: RegionId| {
            let mut children =
                self.new.blocks_of(region).flat_map(|block| self.new.children(block));
            children.find_map(|op| {
                self.old.region_of(found.same(op)?).filter(|&old| found.regions.heir(old).is_none())
            })
        };
        for attempt in 0..3 {
            for new in Pairs::unpaired(&self.found.regions.origins) {
                let old = match attempt {
                    1 => by_contents(&self.found, new),
                    _ => in_same_place(&self.found, new, attempt == 2),
                };
                old.map(|old| self.found.regions.join(old, new));
            }
        }
    }

    fn blocks(&mut self) {
        for new in 0..self.new.regions.len() {
            let old = self.found.regions.origin(new).and_then(|old| self.old.blocks_of(old).next());
            old.zip(self.new.blocks_of(new).next()).map(|(old, new)| self.join_blocks(old, new));
        }
        let block_at = by_address(self.old.blocks.iter().map(|block| block.address));
        for new in Pairs::unpaired(&self.found.blocks.origins) {
            let children = self.new.children(new).filter_map(|op| self.found.same(op));
            let homes: Vec<_> = children.filter_map(|op| self.old.ops[op].block).collect();
            let old_region = self.found.regions.origin(self.new.blocks[new].region);
            let at_address = block_at.get(&self.new.blocks[new].address).copied();
            let at_address =
                at_address.filter(|&old| Some(self.old.blocks[old].region) == old_region);
            at_address.into_iter().chain(homes).any(|old| self.join_blocks(old, new));
        }
    }

    fn join_blocks(&mut self, old: BlockId, new: BlockId) -> bool {
        let (before, after) = (&self.old.blocks[old].arguments, &self.new.blocks[new].arguments);
        let joined = self.found.blocks.join(old, new);
        if joined && before.len() == after.len() {
            for (old, new) in zip(before.clone(), after.clone()) {
                self.found.values.join(old, new);
            }
        }
        joined
    }
}

/// Old things by key, to be taken first to last. Those without a key match nothing.
struct Candidates<K>(FxHashMap<K, Vec<usize>>);

impl<K: Hash + Eq> Candidates<K> {
    fn new(entries: impl DoubleEndedIterator<Item = (Option<K>, usize)>) -> Self {
        let mut map = FxHashMap::<K, Vec<usize>>::default();
        for (key, old) in entries.rev().filter_map(|(key, old)| Some((key?, old))) {
            map.entry(key).or_default().push(old);
        }
        Self(map)
    }

    fn take(&mut self, key: Option<K>) -> Option<usize> {
        self.0.get_mut(&key?)?.pop()
    }
}
