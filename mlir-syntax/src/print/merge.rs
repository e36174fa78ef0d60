//! Gives upstream's tokens for a changed op the layout, comments and spelling of its old text.
//!
//! The result says what upstream's text says: an old token is kept only in place of its equal.

use super::lines::has_line_break;
use super::node::{Inside, Node};
use crate::Kind;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices};
use std::borrow::Cow;

/// Aligning is quadratic at worst, so longer runs of differing tokens are replaced whole.
const LONGEST_ALIGNED: usize = 2048;

/// What is known not to have changed, and so may keep any spelling.
#[derive(Default)]
pub struct Unchanged {
    /// Names of attributes.
    pub attributes: FxHashSet<Vec<u8>>,
    /// All `dense<…>` literals.
    pub literals: bool,
}

#[derive(PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Key<'a> {
    Text(&'a [u8]),
    Float(u64),
    Symbol(&'a [u8]),
    Region,
}

pub fn merge<'t>(old: Vec<Node<'t>>, new: Vec<Node<'t>>, unchanged: &Unchanged) -> Vec<Node<'t>> {
    merge_level(old, new, unchanged, true)
}

/// A name without its `@` and quotes.
pub fn unquoted(text: &[u8]) -> &[u8] {
    let text = text.strip_prefix(b"@").unwrap_or(text);
    text.strip_prefix(b"\"").and_then(|text| text.strip_suffix(b"\"")).unwrap_or(text)
}

/// With `is_top`, dictionaries here are the op's own.
fn merge_level<'t>(
    old: Vec<Node<'t>>,
    new: Vec<Node<'t>>,
    unchanged: &Unchanged,
    is_top: bool,
) -> Vec<Node<'t>> {
    let runs = align(&old, &new);
    let (mut old, mut new, mut merged) = (old.into_iter(), new.into_iter(), Vec::<Node>::new());
    let mut follows_its_own = true;
    for (are_equal, old_count, new_count) in runs {
        let (mut old, mut new) = (old.by_ref().take(old_count), new.by_ref().take(new_count));
        if are_equal {
            for (mut old, new) in old.zip(new) {
                if !follows_its_own {
                    old.lead = choose_lead(old.lead, new.lead.clone());
                }
                let is_literal =
                    unchanged.literals && merged.last().is_some_and(|last| last.is("dense"));
                merged.push(if is_literal {
                    old
                } else {
                    merge_equals(old, new, unchanged, is_top)
                });
                follows_its_own = true;
            }
            continue;
        }
        if let Some(mut first) = new.next() {
            if let Some(mut replaced) = old.next() {
                first.lead = choose_lead(std::mem::take(&mut replaced.lead), first.lead);
                first.location = replaced.location;
                spell_like(&mut first, &replaced);
                keep_comments(replaced, &mut merged);
            }
            merged.push(first);
        }
        merged.extend(new);
        old.for_each(|dropped| keep_comments(dropped, &mut merged));
        follows_its_own = false;
    }
    merged
}

fn merge_equals<'t>(
    mut old: Node<'t>,
    new: Node<'t>,
    unchanged: &Unchanged,
    is_top: bool,
) -> Node<'t> {
    old.inside = match (std::mem::replace(&mut old.inside, Inside::Nothing), new.inside) {
        (Inside::Nodes(before), Inside::Nodes(mut after)) => {
            if old.is("{") {
                let is_unchanged = |name: &[u8]| is_top && unchanged.attributes.contains(name);
                after = in_old_order(&before, &after, is_unchanged).unwrap_or(after);
            }
            // Properties are in `<{…}>`.
            Inside::Nodes(merge_level(before, after, unchanged, is_top && old.is("<")))
        }
        (_, inside) => inside,
    };
    old
}

/// Runs of nodes: whether they are equal, and their old and new lengths.
fn align(old: &[Node], new: &[Node]) -> Vec<(bool, usize, usize)> {
    let (old, new) = (old.iter().map(key).collect_vec(), new.iter().map(key).collect_vec());
    let prefix = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[prefix..], &new[prefix..]);
    let suffix = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[..old.len() - suffix], &new[..new.len() - suffix]);
    let mut runs = vec![(true, prefix, prefix)];
    if old.len().max(new.len()) <= LONGEST_ALIGNED {
        let steps = capture_diff_slices(Algorithm::Myers, old, new).into_iter();
        runs.extend(steps.map(|step| {
            (step.tag() == DiffTag::Equal, step.old_range().len(), step.new_range().len())
        }));
    } else if old.len() == new.len() {
        runs.extend(old.iter().zip(new).map(|(old, new)| (old == new, 1, 1)));
    } else {
        runs.push((false, old.len(), new.len()));
    }
    runs.push((true, suffix, suffix));
    runs
}

fn key<'a>(node: &'a Node) -> Key<'a> {
    match (&node.inside, node.kind, float(node)) {
        (Inside::Region(_), ..) => Key::Region,
        (_, Kind::Symbol, _) => Key::Symbol(unquoted(&node.text)),
        (.., Some(value)) => Key::Float(value.to_bits()),
        _ => Key::Text(&node.text),
    }
}

fn float(node: &Node) -> Option<f64> {
    let is_float = node.kind == Kind::Number && node.text.contains(&b'.');
    is_float.then(|| str::from_utf8(&node.text).ok()?.parse().ok())?
}

/// Writes `0.5`, not `5.000000e-01`, where the old number had no exponent.
fn spell_like(new: &mut Node, old: &Node) {
    if let (Some(value), Some(_)) = (float(new), float(old)) {
        let plain = format!("{value:?}");
        if !old.text.iter().any(|byte| b"eE".contains(byte)) && !plain.contains('e') {
            new.text = plain.into_bytes().into();
        }
    }
}

/// The old line breaks and alignment stay, but upstream knows where a space is needed.
fn choose_lead<'t>(old: Cow<'t, [u8]>, new: Cow<'t, [u8]>) -> Cow<'t, [u8]> {
    if has_line_break(&old) || !old.is_empty() && !new.is_empty() { old } else { new }
}

fn keep_comments<'t>(dropped: Node<'t>, merged: &mut Vec<Node<'t>>) {
    if dropped.lead.contains(&b'/') {
        merged.push(Node {
            inside: Inside::Comments,
            ..Node::new(dropped.lead, &b""[..], Kind::End)
        });
    }
    if let Inside::Nodes(inner) = dropped.inside {
        inner.into_iter().for_each(|node| keep_comments(node, merged));
    }
}

/// Upstream sorts a dictionary. This puts its entries in the old order, with new ones last.
fn in_old_order<'t>(
    old: &[Node<'t>],
    new: &[Node<'t>],
    is_unchanged: impl Fn(&[u8]) -> bool,
) -> Option<Vec<Node<'t>>> {
    let old: FxHashMap<_, _> = entries(old)?
        .into_iter()
        .zip(0..)
        .map(|((name, entry), place)| (name, (place, entry)))
        .collect();
    let sorted = entries(new)?
        .into_iter()
        .sorted_by_key(|(name, _)| old.get(name).map_or(usize::MAX, |old| old.0));
    let mut nodes = Vec::new();
    for (name, entry) in sorted {
        let entry = old.get(name).filter(|_| is_unchanged(name)).map_or(entry, |old| old.1);
        let is_first = nodes.is_empty();
        nodes.extend((!is_first).then(|| Node::new(&b""[..], &b","[..], Kind::Punctuation)));
        let start = nodes.len();
        nodes.extend(entry.iter().map(without_comments));
        nodes[start].lead = if is_first { &b""[..] } else { b" " }.into();
    }
    nodes.extend(new.last().cloned());
    Some(nodes)
}

/// Each entry and its name, if these are the insides of a dictionary.
fn entries<'a, 't>(nodes: &'a [Node<'t>]) -> Option<Vec<(&'a [u8], &'a [Node<'t>])>> {
    let entry = |entry: &'a [Node<'t>]| {
        let name = entry.first().filter(|name| matches!(name.kind, Kind::Word | Kind::String))?;
        // Where there are operands, their order matters.
        let has_operands = entry.iter().any(|node| node.kind == Kind::Value);
        (entry.get(1).is_none_or(|node| node.is("=")) && !has_operands)
            .then_some((unquoted(&name.text), entry))
    };
    nodes.split_last()?.1.split(|node| node.is(",")).map(entry).collect()
}

/// A copy of an old node, whose comments come from the original.
pub fn without_comments<'t>(node: &Node<'t>) -> Node<'t> {
    let lead = if node.lead.is_empty() { &b""[..] } else { b" " };
    let inside = match &node.inside {
        Inside::Nodes(inner) => Inside::Nodes(inner.iter().map(without_comments).collect()),
        inside => inside.clone(),
    };
    Node { inside, location: node.location, ..Node::new(lead, node.text.clone(), node.kind) }
}
