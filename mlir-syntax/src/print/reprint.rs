//! Writes an op whose old text does not hold: upstream's text, in the old layout where there is one.

use super::aliases::Usable;
use super::body::{Body, Parent};
use super::edit::Edit;
use super::lines::{Lines, has_line_break};
use super::merge::{Unchanged, merge, without_comments};
use super::node::{Node, Reading};
use super::operation::Frame;
use super::resources;
use super::upstream::Printout;
use super::writer::Writer;
use crate::Kind;
use crate::bind::{BlockId, Item, OpId, OpText, RegionId, ValueId};
use melior::ir::AttributeLike;
use rustc_hash::FxHashMap;
use std::borrow::Cow;

impl<'c, 'a> Writer<'c, 'a> {
    /// Writes upstream's text, merged with any old nodes, whose names may be up to date.
    pub fn reprint(
        &mut self,
        op: OpId,
        parent: &Parent,
        old: Option<(Vec<Node<'a>>, bool)>,
        body: Option<Body>,
    ) {
        let ir = &self.edit.ir;
        let generic = self.wants_generic(op);
        let (printout, text) = self.upstream(generic).showing(op);
        let indent = self.output.indent();
        let mut nodes = self.result_nodes(op);
        let name = nodes.len();
        nodes.extend(self.new_nodes(op, &printout, text, generic));
        nodes[name].lead = if name == 0 { &b""[..] } else { b" " }.into();
        let mut is_generic = text.is_generic(&printout.tree);
        let kind = ir.ops[op].kind().into_bytes();
        let was_qualified = old.iter().flat_map(|(nodes, _)| nodes).any(|node| *node.text == *kind);
        if !is_generic && (parent.is_generic || was_qualified) {
            nodes[name].text = kind.into();
        }
        if let Some((old, true)) = &old
            && !generic
            && !self.edit.is_registered(op)
            && ir.ops[op].properties.is_none()
        {
            (nodes, is_generic) = (with_dictionary(old, name, &nodes), false);
        }
        // The forms may spell one attribute differently, so only like merges with like.
        let source = self.edit.text(op);
        if let Some((old, _)) = old.filter(|_| {
            source.is_some_and(|(_, text)| text.is_generic(&self.edit.source.tree) == is_generic)
        }) {
            nodes = merge(old, nodes, &self.unchanged(op));
            nodes
                .iter_mut()
                .find(|node| node.kind != Kind::End)
                .into_iter()
                .for_each(|first| self.drop_lead(first));
        } else if let Some((old, text)) = source {
            let tree = &self.edit.source.tree;
            let end = tree.span(text.location(tree) - 1).end;
            self.write_orphans(
                self.own_comments(Item::Op(old)).into_iter().filter(|comment| comment.end < end),
            );
        }
        let shows_label = |region| {
            ir.blocks_of(region).next().is_some_and(|entry| printout.layout.label(entry).is_some())
        };
        let parent = Parent { op, is_generic, shows_label: false, keeps_text: false };
        let mut frame = Frame::new(parent, indent, &shows_label);
        frame.body = body;
        self.write_nodes(&nodes, &mut frame);
        self.write_location(op);
        ir.ops[op]
            .regions
            .clone()
            .filter(|region| !frame.shown.contains(region))
            .for_each(|region| self.hide(region));
    }

    pub fn usable(&self, old_tokens: impl Iterator<Item = usize>) -> Usable<'a> {
        let tree = &self.edit.source.tree;
        let used =
            old_tokens.filter(|&token| matches!(tree.kind(token), Kind::Attribute | Kind::Type));
        let used = used.map(|token| tree.text(token)).collect();
        Usable { context: self.edit.document.context, before: self.aliases_end, used }
    }

    /// `%a, %b:2 =`
    fn result_nodes(&mut self, op: OpId) -> Vec<Node<'a>> {
        let source = self.edit.source;
        let was_unnamed = self.edit.text(op).is_some_and(|(old, text)| {
            text.start == text.name
                && !source.ir.ops[old].results.is_empty()
                && !self.needs_result_names(old, op)
        });
        let mut nodes = Vec::new();
        let mark =
            |lead: &'static [u8], text: &'static [u8]| Node::new(lead, text, Kind::Punctuation);
        for value in self.edit.ir.ops[op].results.clone().filter(|_| !was_unnamed) {
            let name = self.name(value);
            if name.index == 0 {
                let lead = if nodes.is_empty() { &b""[..] } else { b" " };
                nodes.push(Node::new(lead, name.base, Kind::Value));
                if name.group > 1 {
                    let size =
                        Node::new(&b""[..], name.group.to_string().into_bytes(), Kind::Number);
                    nodes.extend([mark(b"", b":"), size]);
                }
                nodes.push(mark(b"", b","));
            }
        }
        nodes.last_mut().into_iter().for_each(|last| *last = mark(b" ", b"="));
        nodes
    }

    /// Upstream's text from the op's name on, with our names, aliases, indentation and line ending.
    fn new_nodes<'t>(
        &mut self,
        op: OpId,
        printout: &'t Printout,
        text: OpText,
        generic: bool,
    ) -> Vec<Node<'t>>
    where
        'a: 't,
    {
        let Edit { source, ir, live, .. } = self.edit;
        let Printout { tree, layout, .. } = printout;
        let regions = layout.regions(ir, op);
        // Sibling regions reuse names, so one means the argument of the next region that has it.
        let mut values = FxHashMap::<Vec<u8>, Vec<(usize, ValueId)>>::default();
        let arguments = ir.ops[op].regions.clone().flat_map(|region| {
            ir.entry_arguments(region).map(move |value| (layout.brace(region).unwrap_or(0), value))
        });
        // Some printers write the ops of a region as part of their own text.
        let inline = ir.ops[op].regions.clone().filter(|&region| layout.brace(region).is_none());
        let inline = inline.flat_map(|region| ir.ops_in(region));
        let mentioned =
            inline.flat_map(|op| ir.operands(op).iter().copied().chain(ir.ops[op].results.clone()));
        let operands = ir.operands(op).iter().copied().chain(mentioned);
        for (before, value) in operands.map(|value| (usize::MAX, value)).chain(arguments) {
            let name = self.upstream(generic).printer.value(live.values[value]);
            values.entry(name.into()).or_default().push((before, value));
        }
        let label = |&block: &BlockId| Some((tree.text(layout.label(block)?.start), block));
        let labels: FxHashMap<_, _> = ir.successors(op).iter().filter_map(label).collect();

        let old_tokens = self.edit.matching.ops.origin(op).into_iter();
        let mut usable = self.usable(
            old_tokens.flat_map(|old| source.layout.own_tokens(&source.tree, &source.ir, old)),
        );
        if self.remedies.of(op).is_some() {
            usable.before = 0;
        }
        let aliases = self.upstream(generic).aliases();
        let (indent, line_ending) = (self.output.indent(), self.output.line_ending);
        let own_indent = Lines::new(tree.source()).indent(tree.span(text.start).start).len();
        let lead = |token| match tree.leading(token) {
            lead if has_line_break(lead) => {
                let spaces = lead.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
                [line_ending, &indent, spaces.get(own_indent..).unwrap_or_default()].concat().into()
            }
            lead => Cow::from(lead),
        };
        Node::read(tree, text.name..text.end, &lead, &mut |token| {
            let spelled = tree.text(token);
            let replace = |text| Reading::Replace(text, token + 1);
            match tree.kind(token) {
                Kind::Open if regions.contains_key(&token) => {
                    Reading::Region(regions.get(&token).copied())
                }
                Kind::Value => {
                    let meanings = values.get(spelled).map_or(&[][..], Vec::as_slice);
                    let meaning =
                        meanings.iter().find(|&&(before, _)| token < before).or(meanings.first());
                    meaning
                        .map_or(Reading::Keep, |&(_, value)| replace(self.name(value).as_operand()))
                }
                Kind::Label => labels
                    .get(spelled)
                    .map_or(Reading::Keep, |&block| replace(self.names.labels[block].clone())),
                _ if token == text.name => Reading::Keep,
                kind => {
                    let end = if spelled == b"dense_resource" {
                        tree.next_sibling(token + 1)
                    } else {
                        token + 1
                    };
                    if end > token + 1 || kind == Kind::Attribute {
                        let whole = &tree.source()[tree.span_of(token..end)];
                        self.resources
                            .extend(resources::keys(whole).map(|key| whole[key].to_vec()));
                    }
                    let respelled = aliases.respell(tree, token, &usable);
                    respelled
                        .map_or(Reading::Keep, |(text, next)| Reading::Replace(text.into(), next))
                }
            }
        })
    }

    fn unchanged(&self, op: OpId) -> Unchanged {
        let Some((old, _)) = self.edit.text(op) else { return Unchanged::default() };
        let (before, after) = (&self.edit.source.ir.ops[old], &self.edit.ir.ops[op]);
        let changes = before.attribute_changes(after);
        let mut unchanged = Unchanged::default();
        if before.name == after.name {
            unchanged.attributes =
                before.entries().into_iter().map(|(name, _)| name.into_bytes()).collect();
            changes.iter().for_each(|(name, ..)| _ = unchanged.attributes.remove(name.as_bytes()));
            let mut values = changes.iter().flat_map(|&(_, old, new)| [old, new]).flatten();
            unchanged.literals = !values
                .any(|value| value.is_elements() || value.is_array() || value.is_dictionary());
        }
        unchanged
    }

    fn drop_lead(&mut self, node: &mut Node) {
        self.write_orphaned_lead(&std::mem::take(&mut node.lead));
    }

    fn hide(&mut self, region: RegionId) {
        let Edit { source, ir, matching, .. } = self.edit;
        let inner = ir.ops_in(region).flat_map(|op| ir.ops[op].regions.clone());
        for region in inner.chain([region]) {
            let had_text = matching
                .regions
                .origin(region)
                .is_some_and(|old| source.layout.brace(old).is_some())
                || ir.ops_in(region).any(|op| self.edit.text(op).is_some());
            self.has_hidden_text |= self.hidden.insert(region) && had_text;
        }
    }
}

/// The old nodes of an op that upstream has no custom form for, with its generic form's dictionary.
fn with_dictionary<'t>(old: &[Node<'t>], name: usize, generic: &[Node<'t>]) -> Vec<Node<'t>> {
    let mut nodes: Vec<_> = old.iter().filter(|node| !node.is("{")).map(without_comments).collect();
    let colon = (name..nodes.len()).find(|&index| nodes[index].is(":")).unwrap_or(nodes.len());
    nodes.splice(colon..colon, generic.iter().filter(|node| node.is("{")).cloned());
    nodes
}
