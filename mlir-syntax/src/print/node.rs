//! An op's own text as a small tree that can be changed, with holes for its regions.

use crate::bind::RegionId;
use crate::{Kind, Tree};
use std::borrow::Cow;
use std::ops::Range;

#[derive(Clone)]
pub struct Node<'t> {
    /// The trivia before it, as it is to be written.
    pub lead: Cow<'t, [u8]>,
    pub text: Cow<'t, [u8]>,
    pub kind: Kind,
    pub inside: Inside<'t>,
    /// An argument's `loc(…)`, which upstream's text does not have.
    pub location: &'t [u8],
}

#[derive(Clone)]
pub enum Inside<'t> {
    Nothing,
    /// What the bracket encloses, and then its partner.
    Nodes(Vec<Node<'t>>),
    /// A region of the edited IR, or none for one that is gone.
    Region(Option<RegionId>),
    /// It is no token: the comments of its lead have lost theirs, and need lines of their own.
    Comments,
}

/// What to do with a token.
pub enum Reading<'t> {
    Keep,
    /// Write this in place of all up to the given token.
    Replace(Cow<'t, [u8]>, usize),
    Region(Option<RegionId>),
}

impl<'t> Node<'t> {
    pub fn new(lead: impl Into<Cow<'t, [u8]>>, text: impl Into<Cow<'t, [u8]>>, kind: Kind) -> Self {
        Self { lead: lead.into(), text: text.into(), kind, inside: Inside::Nothing, location: b"" }
    }

    pub fn is(&self, text: &str) -> bool {
        *self.text == *text.as_bytes()
    }

    /// Reads tokens. The first gets no lead.
    pub fn read(
        tree: &'t Tree,
        tokens: Range<usize>,
        lead: &dyn Fn(usize) -> Cow<'t, [u8]>,
        reading: &mut dyn FnMut(usize) -> Reading<'t>,
    ) -> Vec<Self> {
        let first = tokens.start;
        read_level(
            tree,
            tokens,
            &|token| if token == first { Cow::default() } else { lead(token) },
            reading,
        )
    }
}

fn read_level<'t>(
    tree: &'t Tree,
    tokens: Range<usize>,
    lead: &dyn Fn(usize) -> Cow<'t, [u8]>,
    reading: &mut dyn FnMut(usize) -> Reading<'t>,
) -> Vec<Node<'t>> {
    let (mut nodes, mut token) = (Vec::<Node>::new(), tokens.start);
    while token < tokens.end {
        if tree.is(token, "loc")
            && tree.is(token + 1, "(")
            && let Some(last) = nodes.last_mut().filter(|last| last.kind != Kind::Punctuation)
        {
            let end = tree.next_sibling(token + 1);
            last.location = &tree.source()[tree.span(token - 1).end..tree.span(end - 1).end];
            token = end;
            continue;
        }
        let mut node = Node::new(lead(token), tree.text(token), tree.kind(token));
        let mut next = tree.next_sibling(token);
        match reading(token) {
            Reading::Keep if next > token + 1 => {
                node.inside = Inside::Nodes(read_level(tree, token + 1..next, lead, reading));
            }
            Reading::Keep => {}
            Reading::Replace(text, end) => (node.text, next) = (text, end),
            Reading::Region(region) => node.inside = Inside::Region(region),
        }
        nodes.push(node);
        token = next;
    }
    nodes
}
