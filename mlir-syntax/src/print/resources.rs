//! `dense_resource` attributes, whose data is in a `{-# … #-}` section.

use super::edit::Edit;
use super::output::Output;
use crate::{Kind, Tree};
use memchr::memmem;
use std::collections::BTreeSet;
use std::ops::Range;

const OPENING: &[u8] = b"dense_resource<";

/// Where the text names a resource.
pub fn keys(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    memmem::find_iter(text, OPENING).map(|at| at + OPENING.len()).map(|start| {
        start..memchr::memchr(b'>', &text[start..]).map_or(text.len(), |length| start + length)
    })
}

/// A context gives each resource that it parses a key of its own, so keys cannot be compared.
pub fn without_keys(text: &[u8]) -> Vec<u8> {
    let (mut rest, mut copied) = (Vec::new(), 0);
    for key in keys(text) {
        rest.extend(&text[copied.min(key.start)..key.start]);
        copied = key.end;
    }
    [&rest, &text[copied..]].concat()
}

/// Adds a section for those of the `wanted` resources that the source's sections lack.
pub fn append_missing(edit: &Edit, mut wanted: BTreeSet<Vec<u8>>, output: &mut Output) {
    let source = &edit.source.tree;
    if !wanted.is_empty() {
        entries(source).for_each(|key| _ = wanted.remove(source.text(key)));
    }
    if wanted.is_empty() {
        return;
    }
    // Only the printout of a whole module has the data.
    let whole = Tree::parse(edit.document.module().as_operation().to_string());
    let missing: Vec<_> = entries(&whole).filter(|&key| wanted.contains(whole.text(key))).collect();
    if missing.is_empty() {
        return;
    }
    let ending = output.line_ending;
    let entry = |&key: &usize| [b"      ", &whole.source()[whole.span_of(key..key + 3)]].concat();
    let entries = missing.iter().map(entry).collect::<Vec<_>>().join(&[b",", ending].concat()[..]);
    output.start_line(b"");
    for line in [
        &b""[..],
        b"{-#",
        b"  dialect_resources: {",
        b"    builtin: {",
        &entries,
        b"    }",
        b"  }",
        b"#-}",
    ] {
        output.push(line);
        output.end_line();
    }
}

/// The key of each `key: "data"` in the text's sections.
fn entries(tree: &Tree) -> impl Iterator<Item = usize> {
    let sections = tree.siblings(0..tree.end()).filter(|&token| tree.is(token, "{-#"));
    let tokens = sections.flat_map(|open| open..tree.next_sibling(open));
    tokens.filter(|&key| tree.is(key + 1, ":") && tree.kind(key + 2) == Kind::String)
}
