//! Writes a region, or the file's top level, by walking its old text.
//!
//! All between the old items is copied. An item that stays is written where it was, one that is
//! gone is cut out, and the others get lines of their own, where possible in the place of what
//! they replace.

use super::edit::Edit;
use super::lines::{Shift, has_line_break};
use super::places::{Place, places};
use super::writer::Writer;
use crate::bind::{BlockId, Item, OpId, ROOT, RegionId};
use std::collections::VecDeque;
use std::ops::Range;

/// How the op around a region is written.
pub struct Parent {
    pub op: OpId,
    pub is_generic: bool,
    /// Whether its text leaves the entry block's arguments to a label.
    pub shows_label: bool,
    /// Whether that is its old text.
    pub keeps_text: bool,
}

/// The old text of a region, and how far it has been written.
#[derive(Default)]
pub struct Body {
    pub items: Vec<OldItem>,
    range: Range<usize>,
    is_top_level: bool,
    hoisted: VecDeque<(OpId, Range<usize>)>,
    /// The indentation of the op around it, before and now.
    outer: (Vec<u8>, Vec<u8>),
    /// The indentation of an op without neighbours, or of every op when rebuilding.
    inner: Vec<u8>,
    /// The indentation that labels and ops last had, or first will have.
    neighbours: [Option<Vec<u8>>; 2],
    at: usize,
    /// The first item that `at` has not passed.
    next: usize,
    /// What is left to write of an erased item that `at` is in.
    orphans: Option<VecDeque<Range<usize>>>,
    /// Whether the output's last line holds an inserted item, and has yet to be ended.
    has_open_line: bool,
}

pub struct OldItem {
    /// None for a definition that has been written elsewhere.
    item: Option<Item>,
    pub tokens: Range<usize>,
}

impl Parent {
    /// What is around the top-level ops.
    pub const FILE: Self =
        Self { op: ROOT, is_generic: false, shows_label: false, keeps_text: true };
}

impl Body {
    pub fn top_level(edit: &Edit, range: Range<usize>) -> Self {
        let items = edit.source.top_level().into_iter().map(Item::Op).filter_map(|item| {
            Some(OldItem { item: Some(item), tokens: edit.source.layout.tokens(item)? })
        });
        Self {
            items: items.collect(),
            at: range.start,
            range,
            is_top_level: true,
            ..Self::default()
        }
    }

    /// Narrows the top level to `range`, and gives up the definitions in there.
    pub fn enclose(&mut self, edit: &Edit, range: Range<usize>) -> Vec<Range<usize>> {
        let is_inside =
            |tokens: &&Range<usize>| range.contains(&edit.source.tree.span(tokens.start).start);
        let definitions: Vec<_> =
            edit.source.definitions.iter().filter(is_inside).cloned().collect();
        self.cut_out(definitions.iter().cloned());
        (self.at, self.range) = (range.start, range);
        definitions
    }

    /// Moves each definition to above its op.
    pub fn hoist(&mut self, definitions: Vec<(OpId, Range<usize>)>) {
        self.cut_out(definitions.iter().map(|(_, tokens)| tokens.clone()));
        self.hoisted = definitions.into();
    }

    fn cut_out(&mut self, definitions: impl Iterator<Item = Range<usize>>) {
        self.items.extend(definitions.map(|tokens| OldItem { item: None, tokens }));
        self.items.sort_by_key(|item| item.tokens.start);
    }

    fn shift(&self, rebuilds: bool) -> Shift<'_> {
        match (self.is_top_level, rebuilds) {
            (true, _) => Shift::NONE,
            (_, true) => Shift::Align(&self.inner),
            _ => Shift::Replace(&self.outer.0, &self.outer.1),
        }
    }
}

impl Writer<'_, '_> {
    /// Writes the region with its braces. `indent` is that of the line on which its op starts.
    pub fn write_region(&mut self, region: RegionId, parent: &Parent, indent: &[u8]) {
        let Edit { source, matching, ir, lines, .. } = self.edit;
        let inner = [indent, self.indent_step()].concat();
        let mut body = Body { outer: (Vec::new(), indent.into()), inner, ..Body::default() };
        let old =
            matching.regions.origin(region).and_then(|old| Some((old, source.layout.brace(old)?)));
        if let Some((old, open)) = old {
            let owner = source.layout.op(source.ir.regions[old].op).map_or(open, |text| text.start);
            body.outer.0 = lines.indent(source.tree.span(owner).start).into();
            body.items = source
                .items(old)
                .map(|(item, tokens)| OldItem { item: Some(item), tokens })
                .collect();
            body.range = source.tree.span(open).end
                ..source.tree.span(source.tree.next_sibling(open) - 1).start;
            body.at = body.range.start;
        }
        self.output.push(b"{");
        let items = ir.items(region).filter(|&item| self.is_written(item, parent)).collect();
        let was_one_line = !has_line_break(&lines.text[body.range.clone()]);
        let has_inserted = self.write_body(body, items, parent);
        if old.is_none() || self.options.rebuild || was_one_line && has_inserted {
            self.output.start_line(indent);
        }
        self.output.push(b"}");
    }

    /// Returns whether any item was given a line of its own.
    pub fn write_body(&mut self, mut body: Body, items: Vec<Item>, parent: &Parent) -> bool {
        let Edit { source, lines, .. } = self.edit;
        let mut has_inserted = false;
        (0..body.items.len()).rev().for_each(|index| self.note_indent(&mut body, index));
        for (place, item) in places(self.edit, body.range.clone(), &items).into_iter().zip(items) {
            let to = match place {
                Place::Stays(token) => source.tree.span(token).start,
                Place::Within(offset) => offset,
                Place::Anywhere => self.default_place(&body),
            };
            while let Some((_, definition)) =
                body.hoisted.pop_front_if(|(op, _)| item == Item::Op(*op))
            {
                let above =
                    if let Place::Stays(token) = place { self.attached_start(token) } else { to };
                self.advance(&mut body, above, false);
                self.write_definition(definition);
                body.has_open_line = true;
            }
            self.advance(&mut body, to, matches!(place, Place::Stays(_)));
            if body.is_top_level {
                self.aliases_end = self.aliases_end.max(body.at);
            }
            if let Place::Stays(_) = place {
                if self.options.rebuild {
                    self.output.start_line(&self.indent_for(&body, item));
                }
                self.write_item(item, parent, true);
                body.at = source.tree.span(body.items[body.next].tokens.end - 1).end;
                body.next += 1;
            } else {
                self.insert(&body, item, parent, matches!(place, Place::Within(_)));
                (body.has_open_line, has_inserted) = (true, true);
            }
        }
        if !body.range.is_empty() || body.has_open_line || lines.text.is_empty() {
            let end = body.range.end;
            self.advance(&mut body, end, true);
        }
        has_inserted
    }

    /// Writes an alias definition or a section on a new line, with any comment after it.
    pub fn write_definition(&mut self, tokens: Range<usize>) {
        let (lines, span) = (&self.edit.lines, self.edit.source.tree.span_of(tokens));
        self.output.start_line(lines.indent(span.start));
        self.output.push(&lines.text[span.start..lines.tail(span.end).unwrap_or(span.end)]);
    }

    fn write_item(&mut self, item: Item, parent: &Parent, stays: bool) {
        match item {
            Item::Label(block) => self.write_label(block, stays),
            Item::Op(op) => self.write_op(op, parent, stays),
        }
    }

    /// Entry blocks' labels and terminators can be implicit.
    fn is_written(&mut self, item: Item, parent: &Parent) -> bool {
        let Edit { ir, source, matching, .. } = self.edit;
        match item {
            Item::Label(block) => {
                let held = &ir.blocks[block];
                let had_label = |old: BlockId| source.layout.label(old).is_some();
                block != ir.blocks_of(held.region).start
                    || parent.shows_label
                    || parent.is_generic && (held.ops.is_empty() || !held.arguments.is_empty())
                    || held.arguments.is_empty()
                        && !self.options.rebuild
                        && matching.blocks.origin(block).is_some_and(had_label)
            }
            Item::Op(op) => {
                let is_last = ir.ops[op]
                    .block
                    .is_some_and(|block| ir.blocks[block].ops.end == ir.ops[op].end);
                let is_as_before = parent.keeps_text
                    && self.intact[op]
                    && self.edit.stays(item)
                    && ir.region_of(op).is_some_and(|region| ir.blocks_of(region).len() == 1);
                self.edit.text(op).is_some()
                    || parent.is_generic
                    || !is_last
                    || !is_as_before && !self.upstream(false).leaves_implicit(op)
            }
        }
    }

    /// Above the next op and its comments, or else below the last item.
    fn default_place(&self, body: &Body) -> usize {
        let lines = &self.edit.lines;
        let place = match body.items.get(body.next) {
            _ if body.has_open_line => body.at,
            Some(OldItem { item: Some(Item::Op(_)) | None, tokens }) => {
                self.attached_start(tokens.start)
            }
            None if body.items.is_empty() => lines.head(body.range.end).unwrap_or(body.range.end),
            _ => lines.tail(body.at).unwrap_or(body.at),
        };
        place.clamp(body.at, body.range.end)
    }

    /// Writes the old text up to `to`, but for the items in it, which are all gone.
    fn advance(&mut self, body: &mut Body, to: usize, before_token: bool) {
        let Edit { source, lines, .. } = self.edit;
        while let Some(OldItem { item, tokens }) = body.items.get(body.next) {
            let (item, first, span) = (*item, tokens.start, source.tree.span_of(tokens.clone()));
            if span.start > to || span.start == to && !before_token {
                break;
            }
            if body.orphans.is_none() {
                self.note_indent(body, body.next);
            }
            if span.start == to {
                break;
            }
            if body.orphans.is_none() {
                let mut orphans = Vec::new();
                if item.is_some_and(|item| self.is_carried(item)) {
                    self.copy(body, self.attached_start(first).max(body.at), false);
                } else {
                    self.copy(body, span.start, true);
                    item.into_iter().for_each(|item| self.orphans_of(item, &mut orphans));
                }
                orphans.sort_by_key(|comment| comment.start);
                body.orphans = Some(orphans.into());
            }
            while let Some(comment) =
                body.orphans.as_mut().and_then(|all| all.pop_front_if(|next| next.start < to))
            {
                if std::mem::take(&mut body.has_open_line) {
                    self.output.end_line();
                }
                self.write_orphans([comment]);
            }
            if to < span.end {
                body.at = to;
                return;
            }
            body.at = match lines.tail(span.end) {
                Some(tail) if self.output.trim() => lines.past_break(tail),
                Some(tail) => tail,
                None => {
                    if !body.has_open_line && self.output.trim() {
                        self.output.push(&self.indent_for(body, item.unwrap_or(Item::Op(0))));
                    } else if !body.has_open_line {
                        self.output.push(b" ");
                    }
                    lines.past_spaces(span.end)
                }
            };
            (body.next, body.orphans) = (body.next + 1, None);
        }
        self.copy(body, to.max(body.at), before_token);
    }

    /// Copies white space, comments and definitions.
    fn copy(&mut self, body: &mut Body, to: usize, before_token: bool) {
        let lines = &self.edit.lines;
        if body.at == to && !before_token {
            return;
        }
        if std::mem::take(&mut body.has_open_line) {
            let next = lines.past_spaces(body.at).min(to);
            if lines.is_start(body.at) && !body.range.is_empty() || lines.text.is_empty() {
                self.output.end_line();
            } else if body.range.is_empty() || !lines.is_end(next) {
                let is_closer = next == body.range.end;
                let indent = if is_closer {
                    body.outer.1.clone()
                } else {
                    self.indent_for(body, Item::Op(0))
                };
                self.output.start_line(&indent);
                body.at = next;
                self.output.push(&lines.text[body.at..to]);
                body.at = to;
                return;
            }
        }
        self.output.push(&lines.shifted(
            body.at..to,
            body.shift(self.options.rebuild),
            before_token,
        ));
        body.at = to;
    }

    /// Writes an item on lines of its own, with the comments that go with it.
    fn insert(&mut self, body: &Body, item: Item, parent: &Parent, is_in_old_place: bool) {
        let Edit { source, lines, .. } = self.edit;
        let indent = self.indent_for(body, item);
        let old = self.edit.origin(item).and_then(|old| Some((old, source.layout.tokens(old)?)));
        let is_carried = old.as_ref().is_some_and(|&(old, _)| self.is_carried(old));
        self.output.start_line(b"");
        if let Some((_, tokens)) = old.as_ref().filter(|_| is_carried) {
            let start = source.tree.span(tokens.start).start;
            let above = self.attached_start(tokens.start)..lines.head(start).unwrap_or(start);
            self.output.push(&lines.shifted(
                above,
                Shift::Replace(lines.indent(start), &indent),
                false,
            ));
        }
        self.output.push(&indent);
        self.write_item(item, parent, false);
        if let Some((_, tokens)) = old.filter(|_| is_carried || is_in_old_place) {
            let end = source.tree.span_of(tokens).end;
            self.output.push(&lines.text[end..lines.tail(end).unwrap_or(end)]);
        }
    }

    fn note_indent(&self, body: &mut Body, index: usize) {
        let (lines, old) = (&self.edit.lines, &body.items[index]);
        let start = self.edit.source.tree.span(old.tokens.start).start;
        if let (Some(item), Some(head)) = (old.item, lines.head(start)) {
            let indent = lines.shifted(head..start, body.shift(false), true);
            let known = &mut body.neighbours[usize::from(matches!(item, Item::Op(_)))];
            if known.as_deref() != Some(&indent) {
                *known = Some(indent.into());
            }
        }
    }

    fn indent_for(&self, body: &Body, item: Item) -> Vec<u8> {
        let is_op = matches!(item, Item::Op(_));
        let neighbour =
            body.neighbours[usize::from(is_op)].as_ref().filter(|_| !self.options.rebuild);
        neighbour.unwrap_or(if is_op { &body.inner } else { &body.outer.1 }).clone()
    }

    fn indent_step(&self) -> &[u8] {
        let Edit { source, lines, .. } = self.edit;
        let indent = |op| Some(lines.indent(source.tree.span(source.layout.op(op)?.start).start));
        let step = |op| {
            indent(op)?.strip_prefix(indent(source.ir.parent(op)?)?).filter(|step| !step.is_empty())
        };
        self.indent_step.get_or_init(|| {
            (0..source.ir.ops.len())
                .find_map(step)
                .filter(|_| !self.options.rebuild)
                .unwrap_or(b"  ")
        })
    }
}
