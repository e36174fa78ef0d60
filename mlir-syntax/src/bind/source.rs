//! The text, and the IR as it was when the text was parsed.

use super::distinct::Distinct;
use super::layout::result_groups;
use super::snapshot::by_address;
use super::{Item, Layout, OpId, ROOT, RegionId, Snapshot, ValueId};
use crate::{Kind, Tree};
use itertools::Itertools;
use melior::ir::{Attribute, Location, Module};
use mlir_bridge::source::{Address, Aliased, Definitions};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::ops::Range;

pub struct Source<'c> {
    pub tree: Tree,
    pub ir: Snapshot<'c>,
    pub layout: Layout,
    pub op_at: FxHashMap<Address, OpId>,
    /// The tokens of each alias definition and resource section, in order.
    pub definitions: Vec<Range<usize>>,
    /// What each alias stands for, and the token of its name, in order.
    pub aliases: Vec<(Aliased<'c>, usize)>,
    pub distincts: Vec<(Distinct, Attribute<'c>)>,
    /// Each value's token, its index in the group of that name, and the group's size.
    names: Vec<Option<[u32; 3]>>,
}

/// A value's name: `%base`, or `%base#index` in a group of several.
#[derive(Clone, PartialEq, Eq)]
pub struct Name<'a> {
    pub base: Cow<'a, [u8]>,
    pub index: u32,
    pub group: u32,
}

impl<'a> Name<'a> {
    /// Divides a use such as `%pair#1` into its base and index.
    pub fn parts(text: &[u8]) -> (&[u8], u32) {
        let Some(hash) = memchr::memchr(b'#', text) else { return (text, 0) };
        let index = str::from_utf8(&text[hash + 1..]).ok().and_then(|index| index.parse().ok());
        (&text[..hash], index.unwrap_or_default())
    }

    pub fn as_operand(&self) -> Cow<'a, [u8]> {
        match self.group {
            1 => self.base.clone(),
            _ => [&self.base, format!("#{}", self.index).as_bytes()].concat().into(),
        }
    }
}

impl<'c> Source<'c> {
    pub fn new(
        tree: Tree,
        module: &Module<'c>,
        found: Definitions<'c>,
        distincts: Vec<Distinct>,
    ) -> Self {
        let (ir, _) = Snapshot::take(module, found.operations.len());
        let op_at = by_address(ir.ops.iter().map(|op| op.address));
        let mut offsets = vec![None; ir.ops.len()];
        for (address, offset) in found.operations {
            op_at.get(&address).into_iter().for_each(|&op| offsets[op] = Some(offset));
        }
        let mut finder = TokenFinder { tree: &tree, last: 0 };
        // A custom parser may have made an implicit op at the address of one that it destroyed.
        let is_name = |op: OpId, token| {
            let word = tree.text(token);
            let kind = ir.ops[op].name.as_string_ref();
            tree.kind(token) == Kind::String
                || kind.as_str().is_ok_and(|kind| kind.as_bytes().ends_with(word))
        };
        let names = offsets
            .into_iter()
            .enumerate()
            .map(|(op, offset)| Some(finder.find(offset?)).filter(|&token| is_name(op, token)));
        let layout = Layout::new(&tree, ROOT, names);
        let aliases = found.aliases.into_iter().sorted_by_key(|&(_, offset)| offset);
        let mut aliases =
            aliases.map(|(value, offset)| (value, tree.token_at(offset))).collect_vec();
        let added = aliases.split_off(aliases.len() - distincts.len());
        let distincts =
            distincts.into_iter().zip(added).filter_map(|(distinct, (value, _))| match value {
                Aliased::Attribute(attribute) => Some((distinct, attribute)),
                Aliased::Type(_) => None,
            });
        let distincts = distincts.collect();
        let names = vec![None; ir.values.len()];
        let mut source =
            Self { tree, ir, layout, op_at, definitions: Vec::new(), aliases, distincts, names };
        source.place_top_level();
        source.find_names(found.arguments);
        source
    }

    /// Whether the text spells out the module around its ops.
    pub fn has_explicit_module(&self) -> bool {
        self.layout.op(ROOT).is_some()
    }

    /// The ops that no other op's text encloses.
    pub fn top_level(&self) -> Vec<OpId> {
        if self.has_explicit_module() { vec![ROOT] } else { self.ir.children(0).collect() }
    }

    pub fn name(&self, value: ValueId) -> Option<Name<'_>> {
        let [token, index, group] = self.names[value]?;
        Some(Name { base: self.tree.text(token as usize).into(), index, group })
    }

    /// The token that defines the value.
    pub fn name_token(&self, value: ValueId) -> Option<usize> {
        self.names[value].map(|[token, ..]| token as usize)
    }

    /// The region's labels and ops that have text, with their tokens.
    pub fn items(&self, region: RegionId) -> impl Iterator<Item = (Item, Range<usize>)> {
        self.ir.items(region).filter_map(|item| Some((item, self.layout.tokens(item)?)))
    }

    /// The offset of the op that has this location, or a part of it.
    pub fn locate(&self, location: Location<'c>) -> Option<usize> {
        let mut ops = (0..self.ir.ops.len()).filter(|&op| self.ir.ops[op].location == location);
        if let Some(text) = ops.find_map(|op| self.layout.op(op)) {
            Some(self.tree.span(text.name).start)
        } else if location.is_call_site() {
            self.locate(location.call_site_callee())
        } else if location.is_fused() {
            (0..location.fused_num_locations())
                .find_map(|part| self.locate(location.fused_location(part)))
        } else {
            let value = self.ir.values.iter().position(|value| value.location == location)?;
            Some(self.tree.span(self.name_token(value)?).start)
        }
    }

    fn place_top_level(&mut self) {
        let tree = &self.tree;
        let ops = self.top_level().into_iter();
        let ops = ops.filter_map(|op| Some((self.layout.op(op)?.start, Some(op))));
        let sections = tree.siblings(0..tree.end()).filter(|&token| tree.is(token, "{-#"));
        let others = self.aliases.iter().map(|&(_, token)| token).chain(sections);
        let starts = ops.chain(others.map(|token| (token, None))).chain([(tree.end(), None)]);
        for ((start, op), (end, _)) in starts.sorted().tuple_windows() {
            match op {
                Some(op) => self.layout.place(tree, &self.ir, op, end),
                None => self.definitions.push(start..end),
            }
        }
    }

    fn find_names(&mut self, arguments: Vec<(Address, usize)>) {
        for (op, held) in self.ir.ops.iter().enumerate() {
            let Some(text) = self.layout.op(op) else { continue };
            let names = result_groups(&self.tree, text.name).flat_map(|(token, size)| {
                (0..size).map(move |index| [token, index, size].map(|number| number as u32))
            });
            held.results
                .clone()
                .zip(names)
                .for_each(|(value, name)| self.names[value] = Some(name));
        }
        let offsets: FxHashMap<_, _> = arguments.into_iter().collect();
        let mut finder = TokenFinder { tree: &self.tree, last: 0 };
        for value in self.ir.blocks.iter().flat_map(|block| block.arguments.clone()) {
            let token =
                offsets.get(&self.ir.values[value].address).map(|&offset| finder.find(offset));
            let token = token.filter(|&token| self.tree.kind(token) == Kind::Value);
            self.names[value] = token.map(|token| [token as u32, 0, 1]);
        }
    }
}

/// [`Tree::token_at`] for offsets that mostly come in order, without its cache misses.
pub struct TokenFinder<'a> {
    pub tree: &'a Tree,
    pub last: usize,
}

impl TokenFinder<'_> {
    const NEAR: usize = 64;

    pub fn find(&mut self, offset: usize) -> usize {
        let mut near = self.last..self.tree.end().min(self.last + Self::NEAR);
        let is_ahead = self.tree.span(self.last).start <= offset;
        let found = near.find(|&token| offset < self.tree.span(token).end).filter(|_| is_ahead);
        self.last = found.unwrap_or_else(|| self.tree.token_at(offset));
        self.last
    }
}
