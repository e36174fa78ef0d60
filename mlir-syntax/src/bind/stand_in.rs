//! Generic stand-ins for ops of unknown dialects in custom form, which upstream refuses.
//!
//! They cover the common shape: `dialect.op %a, %b {attributes} : types`.

use super::layout::result_groups;
use crate::syntax::line_breaks;
use crate::{Kind, Tree};
use melior::Context;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A stand-in spells out a type for each result, so `%many:9999999999` must not be believed.
const MOST_RESULTS: usize = 1 << 12;

/// The tokens of an op of the common shape.
pub struct Shape {
    pub name: usize,
    operands: Vec<usize>,
    /// Empty, at the colon, if it has no dictionary.
    pub attributes: Range<usize>,
    /// What follows the colon.
    types: Vec<Range<usize>>,
    /// What follows `to` or `->`.
    result_types: Option<Vec<Range<usize>>>,
    pub end: usize,
}

/// Every op in the text that has the common shape and an unknown dialect.
pub fn find(context: &Context, tree: &Tree) -> Vec<Shape> {
    let mut known = FxHashMap::default();
    let (mut shapes, mut token) = (Vec::new(), 0);
    while token < tree.end() {
        let is_unknown = dialect(tree, token).is_some_and(|dialect| {
            !*known
                .entry(dialect)
                .or_insert_with(|| mlir_bridge::source::has_dialect(context, dialect))
        });
        if is_unknown && let Some(shape) = Shape::at(tree, token) {
            token = shape.end;
            shapes.push(shape);
        } else if tree.is(token, "<") || tree.is(token, "[") || tree.is(token, "{-#") {
            token = tree.next_sibling(token);
        } else {
            token += 1;
        }
    }
    shapes
}

/// The dialect, if the token could be the name of an op in custom form.
pub fn dialect(tree: &Tree, token: usize) -> Option<&str> {
    let word = (tree.kind(token) == Kind::Word).then(|| tree.text(token))?;
    Some(str::from_utf8(word).ok()?.split_once('.')?.0)
}

impl Shape {
    pub fn at(tree: &Tree, name: usize) -> Option<Self> {
        let value = |token| (tree.kind(token) == Kind::Value).then_some(token + 1);
        let (operands, after) = list(tree, name + 1, value).unwrap_or((Vec::new(), name + 1));
        let colon = if tree.is(after, "{") { tree.next_sibling(after) } else { after };
        let is_region = colon > after && matches!(tree.kind(after + 1), Kind::Value | Kind::Label);
        if is_region || !tree.is(colon, ":") {
            return None;
        }
        let types_at = |token| list(tree, token, |token| type_end(tree, token));
        let (types, mut end) = types_at(colon + 1)?;
        let mut result_types = None;
        if tree.is(end, "to") || tree.is(end, "->") {
            let results;
            (results, end) = types_at(end + 1)?;
            result_types = Some(results);
        }
        let operands = operands.into_iter().map(|tokens| tokens.start).collect();
        let goes_on =
            matches!(tree.kind(end), Kind::Open | Kind::Punctuation) && !tree.is(end, "{-#");
        (!goes_on).then_some(Self {
            name,
            operands,
            attributes: after..colon,
            types,
            result_types,
            end,
        })
    }

    /// The op in generic form, on as many lines as before.
    pub fn generic(&self, tree: &Tree) -> Vec<u8> {
        let bytes = |tokens: &Range<usize>| match tokens.is_empty() {
            true => &[][..],
            false => &tree.source()[tree.span_of(tokens.clone())],
        };
        // One type stands for all.
        let spread = |types: &[Range<usize>], count| match types {
            [only] => vec![bytes(only); count].join(&b", "[..]),
            _ => types.iter().map(bytes).collect::<Vec<_>>().join(&b", "[..]),
        };
        let (operands, results) = (self.operands.len(), result_count(tree, self.name));
        let inputs = if operands == 0 { Vec::new() } else { spread(&self.types, operands) };
        let outputs = match &self.result_types {
            Some(types) => spread(types, results.max(1)),
            None if results == 0 => Vec::new(),
            None => spread(&self.types, results),
        };
        let names: Vec<_> = self.operands.iter().map(|&operand| tree.text(operand)).collect();
        let (name, names) = (tree.text(self.name), names.join(&b", "[..]));
        let attributes = bytes(&self.attributes);
        let mut text = [
            b"\"", name, b"\"(", &names, b") ", attributes, b" : (", &inputs, b") -> (", &outputs,
            b")",
        ]
        .concat();
        let missing = line_breaks(bytes(&(self.name..self.end))).saturating_sub(line_breaks(&text));
        text.extend(std::iter::repeat_n(b'\n', missing));
        text
    }
}

/// Reads `a, b` or `(a, b)`, and returns the elements and the token after them.
fn list(
    tree: &Tree,
    start: usize,
    element_end: impl Fn(usize) -> Option<usize>,
) -> Option<(Vec<Range<usize>>, usize)> {
    let close = tree.partner(start).filter(|_| tree.is(start, "("));
    let (mut elements, mut at) = (Vec::new(), start + usize::from(close.is_some()));
    while Some(at) != close {
        let end = element_end(at)?;
        elements.push(at..end);
        if !tree.is(end, ",") {
            at = end;
            break;
        }
        at = end + 1;
    }
    match close {
        Some(close) => (at == close).then_some((elements, close + 1)),
        None => Some((elements, at)),
    }
}

fn type_end(tree: &Tree, token: usize) -> Option<usize> {
    match tree.kind(token) {
        Kind::Word if tree.is(token + 1, "<") => Some(tree.next_sibling(token + 1)),
        Kind::Word | Kind::Type => Some(token + 1),
        _ if tree.is(token, "(") && tree.is(tree.next_sibling(token), "->") => {
            let results = tree.next_sibling(token) + 1;
            if tree.is(results, "(") {
                Some(tree.next_sibling(results))
            } else {
                type_end(tree, results)
            }
        }
        _ => None,
    }
}

fn result_count(tree: &Tree, name: usize) -> usize {
    result_groups(tree, name).map(|(_, count)| count.min(MOST_RESULTS)).sum()
}
