//! Judges, without the printer's help, which lines an edit has no reason to touch.

use itertools::Itertools;
use melior::ir::operation::OperationLike;
use melior::ir::{BlockLike, BlockRef, OperationRef, Value, ValueLike};
use mlir_bridge::source::{Address, discardable_attributes, properties};
use mlir_bridge::{find_all, operations};
use mlir_syntax::{Document, Entity};
use std::collections::{HashMap, HashSet};
use std::iter::successors;

/// A document before an edit.
pub struct Before {
    text: Vec<u8>,
    ops: Vec<(Address, State)>,
    /// The ops that have tokens of their own on each line.
    owners: Vec<HashSet<Address>>,
    /// The ops and their places when last watched.
    latest: Vec<(Address, Vec<Address>)>,
    implicit: HashSet<Address>,
    /// The ops that have had other neighbours or blocks around them.
    displaced: HashSet<Address>,
}

struct State {
    /// The op and its implicit ops, but not the ops that have text of their own.
    content: String,

    parent: Option<Address>,
    children: Vec<Address>,
}

impl Before {
    pub fn new(document: &Document) -> Self {
        let (tree, map) = (document.tree(), document.source_map());
        let mut owner_of = vec![None::<Address>; tree.end()];
        let mut implicit = HashSet::new();
        for op in find_all::<OperationRef>(document.module().as_operation()) {
            if let Some(range) = map.range(Entity::Operation(op)) {
                owner_of[tree.token_at(range.start)..tree.token_at(range.end)]
                    .fill(Some(op.into()));
            } else {
                implicit.insert(op.into());
            }
        }
        let breaks: Vec<_> = memchr::memchr_iter(b'\n', tree.source()).collect();
        let line = |offset| breaks.partition_point(|&at| at < offset);
        let mut owners = vec![HashSet::new(); breaks.len() + 1];
        for (token, owner) in owner_of.into_iter().enumerate() {
            let span = tree.span(token);
            owners[line(span.start)..=line(span.end - 1)]
                .iter_mut()
                .for_each(|owners| owners.extend(owner));
        }
        let mut before = Self {
            text: tree.source().into(),
            ops: Vec::new(),
            owners,
            latest: Vec::new(),
            implicit,
            displaced: HashSet::new(),
        };
        before.ops = before.states(document);
        before.watch(document.module().as_operation());
        before
    }

    /// Notes what has moved or gone, which later edits could hide.
    pub fn watch(&mut self, module: OperationRef) {
        let place = |op: OperationRef| (Address::from(op), place(op));
        let now: Vec<_> = find_all(module).into_iter().map(place).collect();
        let [old, new] =
            [&self.latest, &now].map(|ops| ops.iter().cloned().collect::<HashMap<_, _>>());
        let survivors = |ops: &[(Address, _)]| -> Vec<_> {
            ops.iter()
                .map(|&(op, _)| op)
                .filter(|op| old.contains_key(op) && new.contains_key(op))
                .collect()
        };
        let pairs =
            |ops: Vec<Address>| ops.into_iter().tuple_windows().collect::<HashSet<(_, _)>>();
        let (before, after) = (pairs(survivors(&self.latest)), pairs(survivors(&now)));
        self.displaced
            .extend(before.difference(&after).flat_map(|&(first, second)| [first, second]));
        self.displaced.extend(survivors(&now).iter().filter(|op| old[op] != new[op]));
        // A later op may get the address of an erased one.
        self.ops.retain(|(op, _)| new.contains_key(op));
        self.implicit.retain(|op| new.contains_key(op));
        self.latest = now;
    }

    /// Asserts that each line with only unchanged ops, comments or aliases is in `printed`: in order
    /// if nothing moved, and with its indentation unless it may have moved.
    pub fn assert_kept(mut self, document: &Document, printed: &[u8], name: &str) {
        self.watch(document.module().as_operation());
        let after = self.states(document);
        let old: HashMap<_, _> = self.ops.iter().map(|(op, state)| (op, state)).collect();
        let new: HashMap<_, _> = after.iter().map(|(op, state)| (op, state)).collect();
        let same = |op: &Address, part: fn(&State, &State) -> bool| {
            old.get(op).zip(new.get(op)).is_some_and(|(old, new)| part(old, new))
        };
        let keeps_order = self.displaced.is_empty();

        let mut left: Vec<_> = lines(printed).collect();
        for (number, (line, owners)) in lines(&self.text).zip(&self.owners).enumerate() {
            let is_crowded = owners.len() > 1
                || line.windows(2).any(|pair| pair == b"{}" || pair == b" }")
                    && line.contains(&b'{');
            let keeps_children = |op: &Address| same(op, |a, b| a.children == b.children);
            let is_undisturbed =
                |op| keeps_children(op) && old[op].parent.iter().all(keeps_children);
            let must_stay = owners.iter().all(|op| same(op, |a, b| a.content == b.content))
                && (!is_crowded || owners.iter().all(is_undisturbed));
            if !must_stay || line.trim_ascii().is_empty() {
                continue;
            }
            let is_displaced = |&op: &Address| {
                successors(Some(op), |op| old.get(op)?.parent)
                    .any(|op| self.displaced.contains(&op))
            };
            let is_exact = keeps_order || !owners.is_empty() && !owners.iter().any(is_displaced);
            let found = left.iter().position(|found| {
                if is_exact { *found == line } else { found.trim_ascii() == line.trim_ascii() }
            });
            let Some(found) = found else {
                let diff = similar::TextDiff::from_lines(&self.text[..], printed);
                panic!("{name}: line {} is lost\n{}", number + 1, diff.unified_diff());
            };
            left.drain(if keeps_order { 0 } else { found }..=found);
        }
        assert_eq!(
            comments(printed).difference(&comments(&self.text)).next(),
            None,
            "{name}: a comment is doubled"
        );
        if self.text.contains(&b'\r') {
            assert!(
                memchr::memchr_iter(b'\n', printed).all(|at| printed[at - 1] == b'\r'),
                "{name}: a bare LF"
            );
        }
    }

    pub fn is_implicit(&self, op: OperationRef) -> bool {
        self.implicit.contains(&op.into())
    }

    fn states(&self, document: &Document) -> Vec<(Address, State)> {
        let is_implicit = |op: &OperationRef| self.is_implicit(*op);
        let state = |op: OperationRef| {
            let children: Vec<_> = blocks(op).flat_map(operations).collect();
            let implicit = children.iter().copied().filter(is_implicit);
            let content = [op].into_iter().chain(implicit).map(content).collect();

            let children = children.into_iter().map(Address::from).collect();
            (
                op.into(),
                State { content, parent: op.parent_operation().map(Address::from), children },
            )
        };
        find_all(document.module().as_operation()).into_iter().map(state).collect()
    }
}

fn blocks<'c, 'a>(op: OperationRef<'c, 'a>) -> impl Iterator<Item = BlockRef<'c, 'a>> {
    op.regions().collect::<Vec<_>>().into_iter().flat_map(mlir_bridge::blocks)
}

fn place(op: OperationRef) -> Vec<Address> {
    successors(op.block(), |block| block.parent_operation()?.block()).map(Address::from).collect()
}

fn content(op: OperationRef) -> String {
    let typed = |value: Value| [Address::from(value), value.r#type().into()];
    // A value that has moved may need another name.
    let home = |value: Value| {
        let owner = melior::ir::operation::OperationResult::try_from(value).ok()?;
        let siblings: Vec<_> =
            owner.owner().results().map(|result| Address::from(Value::from(result))).collect();
        Some((
            owner.owner().block().map(Address::from),
            siblings,
            Address::from(owner.owner().location()),
        ))
    };
    let arguments = |block: BlockRef| -> Vec<_> {
        (0..block.argument_count())
            .map(|index| typed(block.argument(index).unwrap().into()))
            .collect()
    };
    let operands: Vec<_> = op.operands().map(|value| (typed(value), home(value))).collect();
    let results: Vec<_> = op.results().map(|value| typed(value.into())).collect();
    let successors: Vec<_> = op.successors().map(Address::from).collect();
    let blocks: Vec<_> = blocks(op).map(|block| (Address::from(block), arguments(block))).collect();
    let attributes =
        [Some(discardable_attributes(op)), properties(op)].map(|found| found.map(Address::from));
    let (name, block) = (op.name(), op.block().map(Address::from));
    format!(
        "{:?}",
        (name.as_string_ref().as_str(), block, operands, results, successors, blocks, attributes)
    )
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
    text.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line))
}

/// Each comment, and how many of its like come before it.
fn comments(text: &[u8]) -> HashSet<(Vec<u8>, usize)> {
    let tree = mlir_syntax::Tree::parse(text);
    let trivia = (0..=tree.end()).flat_map(|token| tree.trivia(token));
    let mut counts = HashMap::new();
    let numbered =
        trivia.filter(|&(kind, _)| kind == mlir_syntax::Trivia::Comment).map(|(_, comment)| {
            (comment.to_vec(), *counts.entry(comment).and_modify(|count| *count += 1).or_insert(0))
        });
    numbered.collect()
}
