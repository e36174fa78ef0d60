//! Moves alias definitions up, when text that uses them has moved above them.

use super::edit::Edit;
use crate::bind::{Item, OpId};
use crate::{Kind, Tree};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::ops::Range;

/// The tokens of each definition to move, after the top-level op that it must come before.
pub fn hoisted_definitions(edit: &Edit, top_level: &[OpId]) -> Vec<(OpId, Range<usize>)> {
    let Edit { source, ir, .. } = edit;
    let (tree, definitions) = (&source.tree, &source.definitions);
    let definition_of: FxHashMap<_, _> = definitions
        .iter()
        .enumerate()
        .map(|(index, tokens)| (tree.text(tokens.start), index))
        .collect();
    let (mut hoisted, mut done, mut reached) = (Vec::new(), FxHashSet::default(), 0);
    for &top in top_level {
        let staying = edit.text(top).filter(|_| edit.stays(Item::Op(top)));
        reached = staying.map_or(reached, |(_, text)| text.end);
        let mut pending = Vec::new();
        for (old, text) in (top..ir.ops[top].end).filter_map(|op| edit.text(op)) {
            if text.start >= reached {
                pending.extend(source.layout.own_tokens(tree, &source.ir, old));
            }
        }
        let mut needed = BTreeSet::new();
        while let Some(token) = pending.pop() {
            for_each_alias(tree, token, &mut |name| {
                // A location's alias may come after its use anyway.
                if let Some(&index) = definition_of.get(name)
                    && (reached..token).contains(&definitions[index].start)
                    && done.insert(index)
                {
                    needed.insert(index);
                    pending.extend(definitions[index].clone().skip(1));
                }
            });
        }
        hoisted.extend(needed.into_iter().map(|index| (top, definitions[index].clone())));
    }
    hoisted
}

fn for_each_alias(tree: &Tree, token: usize, visit: &mut dyn FnMut(&[u8])) {
    if matches!(tree.kind(token), Kind::Attribute | Kind::Type) {
        match tree.body(token).map(Tree::parse) {
            Some(body) => (0..body.end()).for_each(|token| for_each_alias(&body, token, visit)),
            None => visit(tree.text(token)),
        }
    }
}
