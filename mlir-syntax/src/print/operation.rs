//! Writes one op: as a copy, as a patched copy, or else anew.

use super::body::{Body, Parent};
use super::edit::Edit;
use super::lines::{Lines, Shift};
use super::node::{Inside, Node, Reading};
use super::patch::Patches;
use super::writer::Writer;
use crate::Tree;
use crate::bind::{OpId, OpText, RegionId};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::iter::zip;
use std::ops::Range;

/// An op that is being written.
pub struct Frame<'f> {
    parent: Parent,
    /// The indentation of its first line.
    indent: Vec<u8>,
    /// Whether each region's entry block needs a label.
    shows_label: &'f dyn Fn(RegionId) -> bool,
    /// The old text for the region of a module that had none.
    pub body: Option<Body>,
    /// The regions that have been written.
    pub shown: Vec<RegionId>,
}

impl<'f> Frame<'f> {
    pub fn new(parent: Parent, indent: Vec<u8>, shows_label: &'f dyn Fn(RegionId) -> bool) -> Self {
        Self { parent, indent, shows_label, body: None, shown: Vec::new() }
    }
}

impl<'c, 'a> Writer<'c, 'a> {
    pub fn write_op(&mut self, op: OpId, parent: &Parent, stays: bool) {
        let source = self.edit.source;
        let Some((old, text)) = self.edit.text(op) else {
            self.written.push((self.output.text.len(), op));
            return self.reprint(op, parent, None, None);
        };
        let name = self.name_under(op, old, text, parent);

        let is_copy = self.intact[op] && name.is_none();
        if !(is_copy && stays) {
            self.written.push((self.output.text.len(), op));
        }
        if is_copy {
            return self.copy_tokens(text.start..text.end);
        }
        let may_keep = self.remedies.of(op).is_none() && self.may_keep_form(op);
        let patches = if may_keep { self.name_patches(old, op) } else { None };
        let symbols = patches.as_ref().and_then(|_| self.symbol_patches(old, op));
        let (is_patched, is_complete) = (patches.is_some(), symbols.is_some());
        let mut patches = patches.unwrap_or_default();
        patches.extend(symbols.into_iter().flatten().chain(name.map(|name| (text.name, name))));

        let indent = self.output.indent();
        let nodes =
            self.old_nodes(text.start..text.location(&source.tree), Some((old, op)), &patches);
        if is_complete {
            let first = (self.edit.ir.ops[op].regions.start, source.ir.ops[old].regions.start);
            let shows_label = |region: RegionId| {
                let entry = source.ir.blocks_of(region - first.0 + first.1).next();
                entry.is_some_and(|entry| {
                    source.layout.label(entry).is_some()
                        && !source.ir.blocks[entry].arguments.is_empty()
                })
            };
            let parent = Parent {
                op,
                is_generic: text.is_generic(&source.tree),
                shows_label: false,
                keeps_text: true,
            };
            self.write_nodes(&nodes, &mut Frame::new(parent, indent, &shows_label));
            self.write_location(op);
        } else if self.remedies.of(op).is_none() && (!self.options.rebuild || is_patched) {
            self.reprint(op, parent, Some((nodes, is_patched)), None);
        } else {
            self.reprint(op, parent, None, None);
        }
        let mut orphans = Vec::new();
        self.orphans_in_regions(old, &mut orphans);
        self.write_orphans(orphans);
    }

    pub fn write_nodes(&mut self, nodes: &[Node], frame: &mut Frame) {
        for node in nodes {
            if let Inside::Comments = node.inside {
                self.write_orphaned_lead(&node.lead);
                continue;
            }
            self.output.push(&node.lead);
            match node.inside {
                Inside::Region(Some(region)) => {
                    frame.shown.push(region);
                    frame.parent.shows_label = (frame.shows_label)(region);
                    match frame.body.take() {
                        Some(body) => self.write_enclosed(body, &frame.parent),
                        None => self.write_region(region, &frame.parent, &frame.indent),
                    }
                    self.written.push((self.output.text.len(), frame.parent.op));
                }
                Inside::Nodes(ref inner) => {
                    self.output.push(&node.text);
                    self.write_nodes(inner, frame);
                }
                _ => self.output.push(&node.text),
            }
            self.output.push(node.location);
        }
    }

    fn write_enclosed(&mut self, body: Body, parent: &Parent) {
        self.output.push(b"{");
        self.output.end_line();
        let items = self.edit.ir.items(0).skip(usize::from(!parent.shows_label)).collect();
        self.write_body(body, items, parent);
        self.output.start_line(b"");
        self.output.push(b"}");
    }

    /// Copies old text, and indents its later lines as its first has been.
    pub fn copy_tokens(&mut self, tokens: Range<usize>) {
        let Edit { source, lines, .. } = self.edit;
        let (span, indent) = (source.tree.span_of(tokens.clone()), self.output.indent());
        let shift = Shift::Replace(lines.indent(span.start), &indent);
        if shift.is_none() {
            return self.output.push(&lines.text[span]);
        }
        for token in tokens.clone() {
            if token > tokens.start {
                self.output.push(&shifted_lead(&source.tree, lines, token, shift));
            }
            self.output.push(source.tree.text(token));
        }
    }

    /// `ops` are the old op that the tokens are of, and the new one whose regions fill its holes.
    pub fn old_nodes(
        &self,
        tokens: Range<usize>,
        ops: Option<(OpId, OpId)>,
        patches: &Patches<'a>,
    ) -> Vec<Node<'a>> {
        let Edit { source, ir, lines, .. } = self.edit;
        let (tree, indent) = (&source.tree, self.output.indent());
        let shift = Shift::Replace(lines.indent(tree.span(tokens.start).start), &indent);
        let regions = ops.into_iter().flat_map(|(old, op)| {
            let new = ir.ops[op].regions.clone().map(Some).chain(std::iter::repeat(None));
            zip(source.ir.ops[old].regions.clone(), new)
        });
        let regions: FxHashMap<_, _> =
            regions.filter_map(|(old, new)| Some((source.layout.brace(old)?, new))).collect();
        Node::read(tree, tokens, &|token| shifted_lead(tree, lines, token, shift), &mut |token| {
            match (regions.get(&token), patches.get(&token)) {
                (Some(&region), _) => Reading::Region(region),
                (_, Some(text)) => Reading::Replace(text.clone(), token + 1),
                _ => Reading::Keep,
            }
        })
    }

    /// The op's full name, if its text has a short one such as `return` that no longer reads so.
    fn name_under(
        &self,
        op: OpId,
        old: OpId,
        text: OpText,
        parent: &Parent,
    ) -> Option<Cow<'a, [u8]>> {
        let Edit { source, ir, .. } = self.edit;
        let old_parent = source.ir.parent(old)?;
        let was_generic =
            source.layout.op(old_parent).is_some_and(|text| text.is_generic(&source.tree));
        let reads_the_same = source.ir.ops[old_parent].name == ir.ops[parent.op].name
            && was_generic == parent.is_generic;
        (!reads_the_same
            && !text.is_generic(&source.tree)
            && !source.tree.text(text.name).contains(&b'.'))
        .then(|| ir.ops[op].kind().into_bytes().into())
    }
}

fn shifted_lead<'t>(tree: &Tree, lines: &Lines<'t>, token: usize, shift: Shift) -> Cow<'t, [u8]> {
    lines.shifted(tree.span(token - 1).end..tree.span(token).start, shift, true)
}
