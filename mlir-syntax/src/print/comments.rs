//! Which comments belong to an op, and which are left when it goes.

use super::writer::Writer;
use crate::bind::{Item, OpId, RegionId};
use crate::syntax::{is_line_break, line_end};
use std::ops::Range;

/// Comments that nothing else will write, as byte ranges in order.
pub type Orphans = Vec<Range<usize>>;

impl Writer<'_, '_> {
    /// The start of the comment lines directly above a token, or else of its line, or else of itself.
    pub fn attached_start(&self, token: usize) -> usize {
        let (tree, lines) = (&self.edit.source.tree, &self.edit.lines);
        let Some(mut start) = lines.head(tree.span(token).start) else {
            return tree.span(token).start;
        };
        for comment in self.comments_before(token).collect::<Vec<_>>().into_iter().rev() {
            match lines.head(comment.start) {
                Some(head) if lines.past_break(comment.end) == start => start = head,
                _ => break,
            }
        }
        start
    }

    /// Whether the old op's text is written somewhere, with the comments on and above it.
    pub fn is_carried(&self, old: Item) -> bool {
        let Item::Op(old) = old else { return false };
        let matching = &self.edit.matching;
        matching.ops.heir(old).is_some_and(|op| matching.is_same[op] && !self.is_hidden(op))
    }

    /// Collects the whole-line comments within an item that is erased.
    pub fn orphans_of(&self, old: Item, found: &mut Orphans) {
        let is_whole_line = |comment: &Range<usize>| self.edit.lines.head(comment.start).is_some();
        found.extend(self.own_comments(old).into_iter().filter(is_whole_line));
        if let Item::Op(op) = old {
            self.orphans_in_regions(op, found);
        }
    }

    /// The comments between an item's own tokens.
    pub fn own_comments(&self, old: Item) -> Orphans {
        let source = self.edit.source;
        let tokens = source.layout.tokens(old).unwrap_or_default();
        let comments = |token| self.comments_before(token);
        match old {
            Item::Label(_) => tokens.skip(1).flat_map(comments).collect(),
            Item::Op(op) => source
                .layout
                .own_tokens(&source.tree, &source.ir, op)
                .skip(1)
                .flat_map(comments)
                .collect(),
        }
    }

    /// Collects the whole-line comments in those of an old op's regions that are gone.
    pub fn orphans_in_regions(&self, old: OpId, found: &mut Orphans) {
        let source = self.edit.source;
        for region in
            source.ir.ops[old].regions.clone().filter(|&region| !self.is_rewritten(region))
        {
            let Some(close) =
                source.layout.brace(region).and_then(|open| source.tree.partner(open))
            else {
                continue;
            };
            let items = source.items(region).map(|(item, tokens)| (Some(item), tokens.start));
            for (item, token) in items.chain([(None, close)]) {
                let is_carried = item.is_some_and(|item| self.is_carried(item));
                let limit = if is_carried { self.attached_start(token) } else { usize::MAX };
                let above = self.comments_before(token);
                found.extend(above.filter(|comment| {
                    comment.start < limit && self.edit.lines.head(comment.start).is_some()
                }));
                item.filter(|_| !is_carried)
                    .into_iter()
                    .for_each(|item| self.orphans_of(item, found));
            }
        }
    }

    /// Writes each comment above the current line, with the indentation that it had.
    pub fn write_orphans(&mut self, orphans: impl IntoIterator<Item = Range<usize>>) {
        let lines = &self.edit.lines;
        for comment in orphans {
            self.output.insert_line(&[lines.indent(comment.start), &lines.text[comment]].concat());
        }
    }

    /// The same for the comments in a node's lead.
    pub fn write_orphaned_lead(&mut self, lead: &[u8]) {
        let mut lines = lead.split(|&byte| is_line_break(byte));
        let trailing =
            lines.next().map(|first| [&self.output.indent(), first.trim_ascii_start()].concat());
        for line in trailing.as_deref().into_iter().chain(lines).filter(|line| line.contains(&b'/'))
        {
            self.output.insert_line(line);
        }
    }

    fn is_rewritten(&self, old: RegionId) -> bool {
        self.edit.matching.regions.heir(old).is_some_and(|region| !self.hidden.contains(&region))
    }

    fn is_hidden(&self, op: OpId) -> bool {
        self.edit.ir.region_of(op).is_some_and(|region| self.hidden.contains(&region))
    }

    fn comments_before(&self, token: usize) -> impl Iterator<Item = Range<usize>> {
        let tree = &self.edit.source.tree;
        let text = &tree.source()[..tree.span(token).start];
        let next = move |from: usize| {
            let start = from + memchr::memchr(b'/', &text[from..])?;
            Some(start..line_end(text, start))
        };
        std::iter::successors(next(text.len() - tree.leading(token).len()), move |last| {
            next(last.end)
        })
    }
}
