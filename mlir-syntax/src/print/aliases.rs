//! Puts the source's aliases and `distinct` ids into upstream's text.

use crate::bind::Source;
use crate::{Kind, Tree};
use melior::Context;
use mlir_bridge::source::{Aliased, Printer, has_dialect};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Aliases {
    /// By the first token of upstream's text and any brackets after it. The longest come first.
    by_head: FxHashMap<Vec<u8>, Vec<Alias>>,
    /// Added to upstream's `distinct` ids, to make them none of the source's.
    first_free_id: u64,
}

struct Alias {
    upstream: Vec<u8>,
    ours: Vec<u8>,
    /// Where the source defines it. A `distinct` attribute needs no definition.
    offset: Option<usize>,
}

/// Which aliases an op may use.
pub struct Usable<'a> {
    pub context: &'a Context,
    /// Those that the source defines before this offset.
    pub before: usize,
    /// Those that the op used, which win over others.
    pub used: FxHashSet<&'a [u8]>,
}

impl Aliases {
    pub fn new(source: &Source, printer: &mut Printer) -> Self {
        let mut by_head = FxHashMap::<_, Vec<Alias>>::default();
        let mut add = |upstream: &[u8], ours: &[u8], offset| {
            let tree = Tree::parse(upstream);
            let alias = Alias { upstream: upstream.into(), ours: ours.into(), offset };
            by_head.entry(head(&tree, 0).to_vec()).or_default().push(alias);
        };
        for &(value, token) in &source.aliases {
            let is_location = source.tree.is(token + 2, "loc");
            let upstream = match value {
                Aliased::Attribute(_) if is_location => continue,
                Aliased::Attribute(attribute) => printer.attribute(attribute),
                Aliased::Type(r#type) => printer.r#type(r#type),
            };
            add(upstream, source.tree.text(token), Some(source.tree.span(token).start));
        }
        let mut first_free_id = 0;
        for (distinct, attribute) in &source.distincts {
            add(printer.attribute(*attribute), &distinct.text, None);
            first_free_id = first_free_id.max(distinct.id.saturating_add(1));
        }
        for aliases in by_head.values_mut() {
            aliases.sort_by_key(|alias| std::cmp::Reverse(alias.upstream.len()));
        }
        Self { by_head, first_free_id }
    }

    /// Our text for what starts at `token`, if we have another, and the token after it.
    pub fn respell(&self, tree: &Tree, token: usize, usable: &Usable) -> Option<(Vec<u8>, usize)> {
        if self.by_head.is_empty() {
            return None;
        }
        let start = tree.span(token).start;
        let fits = |alias: &&Alias| {
            let end = start + alias.upstream.len();
            // A bare `1 : i32` or `f32` may be part of a custom syntax, or mean something else here.
            let is_distinctive =
                alias.upstream.ends_with(b">") || b"#!".contains(&alias.upstream[0]);
            alias.offset.is_none_or(|offset| offset < usable.before)
                && (is_distinctive || usable.used.contains(&*alias.ours))
                && tree.source()[start..].starts_with(&alias.upstream)
                && tree.span(tree.token_at(end - 1)).end == end
        };
        let mut fitting = self.by_head.get(head(tree, token)).into_iter().flatten().filter(fits);
        if let Some(alias) =
            fitting.clone().find(|alias| usable.used.contains(&*alias.ours)).or(fitting.next())
        {
            return Some((alias.ours.clone(), tree.token_at(start + alias.upstream.len())));
        }
        let text = match tree.kind(token) {
            Kind::Number if token >= 2 && tree.is(token - 2, "distinct") => {
                let id: u64 = str::from_utf8(tree.text(token)).ok()?.parse().ok()?;
                id.saturating_add(self.first_free_id).to_string().into()
            }
            Kind::Attribute | Kind::Type => {
                let body = tree.body(token)?;
                let name = tree.text(token).strip_suffix(body)?;
                let dialect = str::from_utf8(&name[1..]).ok()?.split('.').next()?;
                // An unknown dialect's body is only a string, in which an alias is not expanded.
                has_dialect(usable.context, dialect)
                    .then(|| [name, &self.respell_all(body, usable)].concat())?
            }
            _ => return None,
        };
        Some((text, token + 1))
    }

    pub fn respell_all(&self, text: &[u8], usable: &Usable) -> Vec<u8> {
        let tree = Tree::parse(text);
        let (mut ours, mut token) = (Vec::new(), 0);
        while token <= tree.end() {
            ours.extend(tree.leading(token));
            let (text, next) =
                self.respell(&tree, token, usable).unwrap_or((tree.text(token).into(), token + 1));
            ours.extend(text);
            token = next;
        }
        ours
    }
}

fn head(tree: &Tree, token: usize) -> &[u8] {
    let has_brackets = tree.kind(token) == Kind::Word
        && tree.kind(token + 1) == Kind::Open
        && tree.leading(token + 1).is_empty();
    let end = if has_brackets { tree.next_sibling(token + 1) } else { tree.next_sibling(token) };
    &tree.source()[tree.span_of(token..end)]
}
