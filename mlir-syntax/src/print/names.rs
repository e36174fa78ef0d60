//! The names of values and the labels of blocks.
//!
//! What stayed in place keeps its name. What moved or replaces something gets the old name if that
//! is free. The rest get upstream's suggestion, made unique, when they are first written.

use super::edit::Edit;
use super::scopes::Scopes;
use crate::bind::{BlockId, Item, Name, OpId, ROOT, RegionId, ValueId};
use itertools::Itertools;
use mlir_bridge::source::Printer;
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::ops::Range;

pub struct Names<'c, 'a> {
    edit: &'a Edit<'c, 'a>,
    values: Vec<Option<Name<'a>>>,
    pub labels: Vec<Cow<'a, [u8]>>,
    scopes: Option<Scopes>,
    /// Where to go on searching for a free number, for each stem in each region.
    next_numbers: FxHashMap<(Vec<u8>, RegionId), usize>,
}

/// An old name that some values would like. The weakest claims come last.
struct Claim<'a> {
    rank: Rank,
    base: Cow<'a, [u8]>,
    values: Range<ValueId>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// In place, within ops that are all in place.
    Settled,
    InPlace,
    Moved,
    Replacement,
}

impl<'c, 'a> Names<'c, 'a> {
    pub fn new(edit: &'a Edit<'c, 'a>) -> Self {
        let mut names = Self {
            edit,
            values: vec![None; edit.ir.values.len()],
            labels: (0..edit.ir.regions.len()).flat_map(|region| labels(edit, region)).collect(),
            scopes: None,
            next_numbers: FxHashMap::default(),
        };
        let mut contested = Vec::new();
        names.gather_claims(ROOT, true, &mut contested);
        contested.sort_by_key(|claim| claim.rank);
        for Claim { base, values, .. } in contested {
            let scopes = names.scopes();
            if scopes.is_free(&base, &scopes.needed(values.clone())) {
                names.give(base, values);
            }
        }
        names
    }

    /// The value's name, if it has one so far.
    pub fn known(&self, value: ValueId) -> Option<&Name<'a>> {
        self.values[value].as_ref()
    }

    /// The value's name, made up now if need be.
    pub fn get(&mut self, value: ValueId, printer: &mut Printer<'a>) -> Name<'a> {
        if self.values[value].is_none() {
            let ir = &self.edit.ir;
            let siblings =
                ir.defining_op(value).map_or(value..value + 1, |op| ir.ops[op].results.clone());
            let suggestions = siblings.map(|value| {
                let is_unnamed = self.values[value].is_none();
                (is_unnamed.then(|| self.suggestion(value, printer)), value..value + 1)
            });
            let groups =
                suggestions.coalesce(|(first, values), (second, next)| match first == second {
                    true => Ok((first, values.start..next.end)),
                    false => Err(((first, values), (second, next))),
                });
            for (suggestion, values) in groups.collect_vec() {
                if let Some(suggestion) = suggestion {
                    let base = self.fresh(&suggestion, values.start);
                    self.give(base.into(), values);
                }
            }
        }
        self.values[value].clone().expect("it has just been named")
    }

    fn suggestion(&self, value: ValueId, printer: &mut Printer<'a>) -> Vec<u8> {
        let Edit { source, matching, live, .. } = self.edit;
        let old = matching.values.origin(value).and_then(|old| source.name(old));
        match old.filter(|name| name.group == 1) {
            Some(name) => name.base.into(),
            None => without_suffix(Name::parts(printer.value(live.values[value])).0).into(),
        }
    }

    /// A name like `suggestion` that nothing else has in or around the value's region.
    fn fresh(&mut self, suggestion: &[u8], value: ValueId) -> Vec<u8> {
        self.scopes();
        let scopes = self.scopes.as_ref().expect("they have just been made");
        let stretch = scopes.whole_region(value);
        let digits = suggestion.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let stem = match &suggestion[..suggestion.len() - digits] {
            stem @ (b"%" | b"%arg") => stem.to_vec(),
            _ if scopes.is_free(suggestion, &stretch) => return suggestion.into(),
            _ => [suggestion, b"_"].concat(),
        };
        let numbered = |number: usize| [&stem, number.to_string().as_bytes()].concat();
        let next = self.next_numbers.entry((stem.clone(), scopes.home(value))).or_default();
        let number = gallop(*next, |number| scopes.is_free(&numbered(number), &stretch));
        *next = number + 1;
        numbered(number)
    }

    fn give(&mut self, base: Cow<'a, [u8]>, values: Range<ValueId>) {
        if let Some(scopes) = &mut self.scopes {
            scopes.take(&base, scopes.needed(values.clone()));
        }
        let group = values.len() as u32;
        for (value, index) in values.zip(0..) {
            self.values[value] = Some(Name { base: base.clone(), index, group });
        }
    }

    fn scopes(&mut self) -> &Scopes {
        let groups = self.values.iter().enumerate().filter_map(|(value, name)| {
            let name = name.as_ref().filter(|name| name.index == 0)?;
            Some((&*name.base, value..value + name.group as usize))
        });
        self.scopes.get_or_insert_with(|| Scopes::new(&self.edit.ir, groups))
    }

    /// Grants the settled claims within the op, and collects the others.
    fn gather_claims(&mut self, op: OpId, is_settled: bool, contested: &mut Vec<Claim<'a>>) {
        let edit @ Edit { ir, source, matching, .. } = self.edit;
        for item in ir.ops[op].regions.clone().flat_map(|region| ir.items(region)) {
            let defined = |ir: &crate::bind::Snapshot, item| match item {
                Item::Label(block) => ir.blocks[block].arguments.clone(),
                Item::Op(op) => ir.ops[op].results.clone(),
            };
            let values = defined(ir, item);
            let before = edit.origin(item).map_or(0..0, |origin| defined(&source.ir, origin));
            let rank = match item {
                _ if edit.stays(item) && is_settled => Rank::Settled,
                _ if edit.stays(item) => Rank::InPlace,
                Item::Op(op) if !matching.is_same[op] => Rank::Replacement,
                _ => Rank::Moved,
            };
            let mut claim =
                |is_own: bool, base, values| match if is_own { rank } else { Rank::Replacement } {
                    Rank::Settled => self.give(base, values),
                    rank => contested.push(Claim { rank, base, values }),
                };
            // One group that has grown or shrunk keeps its name.
            let resized =
                before.clone().next().and_then(|first| source.name(first)).filter(|name| {
                    matches!(item, Item::Op(_))
                        && name.group > 1
                        && name.group as usize == before.len()
                });
            if let Some(name) = resized.filter(|_| !values.is_empty()) {
                claim(true, name.base, values);
            } else {
                for value in values.clone() {
                    let Some(old) = matching.values.origin(value) else { continue };
                    let Some(name) = source.name(old).filter(|name| name.index == 0) else {
                        continue;
                    };
                    let group = value..value + name.group as usize;
                    let origins = group.clone().map(|value| matching.values.origin(value));
                    let fits =
                        group.end <= values.end && (name.group == 1 || matches!(item, Item::Op(_)));
                    if fits && origins.eq((old..old + group.len()).map(Some)) {
                        claim(before.contains(&old), name.base, group);
                    }
                }
            }
            if let Item::Op(op) = item {
                self.gather_claims(op, rank == Rank::Settled, contested);
            }
        }
    }
}

/// The labels of the region's blocks. Those that were in it before come first to their old ones.
fn labels<'a>(edit: &'a Edit, region: RegionId) -> Vec<Cow<'a, [u8]>> {
    let Edit { source, matching, ir, .. } = edit;
    let old = |block: BlockId| {
        let origin = matching.blocks.origin(block)?;
        let is_native = matching.regions.origin(region) == Some(source.ir.blocks[origin].region);
        Some((source.tree.text(source.layout.label(origin)?.start), is_native))
    };
    let blocks = ir.blocks_of(region);
    if blocks.len() == 1 {
        return vec![old(blocks.start).map_or(&b"^bb0"[..], |(label, _)| label).into()];
    }
    let native = blocks.clone().filter_map(old).filter(|&(_, is_native)| is_native);
    let mut taken: FxHashSet<Cow<[u8]>> = native.map(|(label, _)| label.into()).collect();
    let kept =
        |block| old(block).filter(|&(label, is_native)| is_native || taken.insert(label.into()));
    let kept = blocks.map(kept).collect_vec();
    let mut fresh = (0..).map(|number| Cow::from(format!("^bb{number}").into_bytes()));
    let label = |kept: Option<(&'a [u8], bool)>| match kept {
        Some((label, _)) => label.into(),
        None => fresh.find(|label| !taken.contains(label)).expect("numbers do not run out"),
    };
    kept.into_iter().map(label).collect()
}

/// Drops the `_3` by which upstream tells its own names apart.
fn without_suffix(name: &[u8]) -> &[u8] {
    match memchr::memrchr(b'_', name) {
        Some(at @ 2..) if name[at + 1..].iter().all(u8::is_ascii_digit) => &name[..at],
        _ => name,
    }
}

/// A free number from `start` on, after logarithmically many tries: the first, if there are no gaps.
fn gallop(start: usize, is_free: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut high) = (start, start);
    while !is_free(high) {
        (low, high) = (high + 1, start + 2 * (high - start) + 1);
    }
    while low < high {
        let middle = low.midpoint(high);
        if is_free(middle) { high = middle } else { low = middle + 1 }
    }
    high
}
