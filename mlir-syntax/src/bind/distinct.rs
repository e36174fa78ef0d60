//! `distinct[N]<…>` attributes, whose ids mean something only within one text.
//!
//! To learn which attribute an id stands for, the parser is given an alias for each.

use crate::Tree;
use memchr::memmem;
use std::collections::BTreeMap;

/// How the source spells one such attribute.
pub struct Distinct {
    pub id: u64,
    pub text: Vec<u8>,
}

/// One spelling for each id.
pub fn find(tree: &Tree) -> Vec<Distinct> {
    let mut found = BTreeMap::new();
    collect(tree, &mut found);
    found.into_iter().map(|(id, text)| Distinct { id, text }).collect()
}

/// Alias definitions to put after the text, in the same order.
pub fn definitions(distincts: &[Distinct]) -> Vec<u8> {
    let definition = |Distinct { id, text }: &Distinct| {
        [format!("\n#distinct$of${id} = ").as_bytes(), text].concat()
    };
    distincts.iter().flat_map(definition).collect()
}

fn collect(tree: &Tree, found: &mut BTreeMap<u64, Vec<u8>>) {
    let mut last = None;
    for offset in memmem::find_iter(tree.source(), "distinct") {
        let token = tree.token_at(offset);

        if last.replace(token) == Some(token) {
            continue;
        }
        if tree.is(token, "distinct") && tree.is(token + 1, "[") && tree.is(token + 4, "<") {
            let id = str::from_utf8(tree.text(token + 2)).ok().and_then(|id| id.parse().ok());
            let whole = &tree.source()[tree.span_of(token..tree.next_sibling(token + 4))];
            found.extend(id.filter(|id| !found.contains_key(id)).map(|id| (id, whole.to_vec())));
        } else if let Some(body) = tree.body(token) {
            collect(&Tree::parse(body), found);
        }
    }
}
