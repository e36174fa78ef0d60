//! Differences between two ops that their custom form declares to be none.

use crate::{Kind, Tree};
use itertools::Itertools;
use melior::Context;
use melior::ir::Attribute;
use mlir_bridge::source::reports;
use std::ops::Range;

/// Whether two printouts of an op say the same, regions aside.
///
/// `%m[%i + %i]` and `%m[%i * 2]` do: the parser gives both one operand and the same map.
pub fn read_alike(context: &Context, texts: [&[u8]; 2]) -> bool {
    let trees = texts.map(Tree::parse);
    let [ours, theirs] = trees.each_ref().map(|tree| {
        let is_region = |token| tree.is(token, "{") && tree.leading(token + 1).contains(&b'\n');
        let own = tree.siblings(0..tree.end()).filter(|&token| !is_region(token));
        own.map(|token| (tree, token..tree.next_sibling(token))).collect_vec()
    });
    ours.len() == theirs.len()
        && ours.into_iter().zip(theirs).all(|(ours, theirs)| {
            let mut names = Vec::new();
            let mut map = |(tree, tokens)| subscripts(context, tree, tokens, &mut names);
            ours.0.source()[ours.0.span_of(ours.1.clone())]
                == theirs.0.source()[theirs.0.span_of(theirs.1.clone())]
                || map(ours).is_some_and(|ours| Some(ours) == map(theirs))
        })
}

/// `[%i + symbol(%n)]` as an affine map, whose inputs are numbered by their places in `names`.
fn subscripts<'c, 't>(
    context: &'c Context,
    tree: &'t Tree,
    tokens: Range<usize>,
    names: &mut Vec<&'t [u8]>,
) -> Option<Attribute<'c>> {
    let mut results = String::new();
    for token in (tokens.start + 1..tokens.end - 1).filter(|&token| !tree.is(token, "symbol")) {
        let text = tree.text(token);
        if tree.kind(token) == Kind::Value {
            let place = names.iter().position(|&name| name == text).unwrap_or(names.len());
            names.extend((place == names.len()).then_some(text));
            // As symbols, they may multiply and divide.
            results += &format!("s{place} ");
        } else {
            results += &format!("{} ", str::from_utf8(text).ok()?);
        }
    }
    let inputs = (0..names.len()).map(|place| format!("s{place}")).join(", ");
    let map = format!("affine_map<()[{inputs}] -> ({results})>");
    reports(context, || Attribute::parse(context, &map)).ok().filter(|_| !results.is_empty())
}
