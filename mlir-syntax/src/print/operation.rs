//! Writes one op or label: a copy, a patched copy, or upstream's text in the old layout.

use super::aliases::Usable;
use super::body::{Body, Parent};
use super::edit::Edit;
use super::lines::{Lines, Shift, has_line_break};
use super::merge::{Unchanged, merge, without_comments};
use super::node::{Inside, Node, Reading};
use super::patch::Patches;
use super::resources;
use super::upstream::Printout;
use super::writer::Writer;
use crate::bind::{BlockId, Item, OpId, OpText, ROOT, RegionId, ValueId};
use crate::{Kind, Tree};
use melior::ir::AttributeLike;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::iter::zip;
use std::ops::Range;

/// An op that is being written.
struct Frame<'f> {
    parent: Parent,
    /// The indentation of its first line.
    indent: Vec<u8>,
    /// Whether each region's entry block needs a label.
    shows_label: &'f dyn Fn(RegionId) -> bool,
    /// The old text for the region of a module that had none.
    body: Option<Body>,
    shown: Vec<RegionId>,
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
            self.write_nodes(
                &nodes,
                &mut Frame {
                    parent,
                    indent,
                    shows_label: &shows_label,
                    body: None,
                    shown: Vec::new(),
                },
            );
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

    pub fn write_module_around(&mut self, body: Body) {
        let parent = Parent { op: ROOT, is_generic: false, shows_label: false, keeps_text: false };
        self.reprint(ROOT, &parent, None, Some(body));
    }

    pub fn write_label(&mut self, block: BlockId, stays: bool) {
        let Edit { source, ir, matching, .. } = self.edit;
        let old =
            matching.blocks.origin(block).and_then(|old| Some((old, source.layout.label(old)?)));
        let old = old.filter(|(old, _)| stays || self.own_comments(Item::Label(*old)).is_empty());

        if let Some((old, tokens)) = old.clone()
            && !self.options.rebuild
            && self.is_label_intact(old, block)
        {
            return self.copy_tokens(tokens);
        }
        let usable = self.usable(old.iter().flat_map(|(_, tokens)| tokens.clone()));
        let arguments = ir.blocks[block].arguments.clone().map(|value| {
            let (name, upstream) = (self.name(value).base, self.upstream(false));
            let r#type = upstream
                .aliases()
                .respell_all(upstream.printer.r#type(ir.values[value].r#type), &usable);
            [&name, &b": "[..], &r#type].concat()
        });
        let arguments = arguments.collect::<Vec<_>>().join(&b", "[..]);
        let list =
            if arguments.is_empty() { arguments } else { [b"(", &arguments[..], b")"].concat() };
        let tree = Tree::parse([&self.names.labels[block], &list[..], b":"].concat());
        let mut nodes =
            Node::read(&tree, 0..tree.end(), &|token| tree.leading(token).into(), &mut |_| {
                Reading::Keep
            });
        if let Some((_, tokens)) = old {
            nodes = merge(
                self.old_nodes(tokens, None, &Patches::default()),
                nodes,
                &Unchanged::default(),
            );
        }
        let parent = Parent { op: ROOT, is_generic: false, shows_label: false, keeps_text: false };
        self.write_nodes(
            &nodes,
            &mut Frame {
                parent,
                indent: Vec::new(),
                shows_label: &|_| false,
                body: None,
                shown: Vec::new(),
            },
        );
    }

    /// Writes upstream's text, merged with any old nodes, whose names may be up to date.
    fn reprint(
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
        let mut frame =
            Frame { parent, indent, shows_label: &shows_label, body, shown: Vec::new() };
        self.write_nodes(&nodes, &mut frame);
        self.write_location(op);
        ir.ops[op]
            .regions
            .clone()
            .filter(|region| !frame.shown.contains(region))
            .for_each(|region| self.hide(region));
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

    fn write_nodes(&mut self, nodes: &[Node], frame: &mut Frame) {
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
    fn copy_tokens(&mut self, tokens: Range<usize>) {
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
    fn old_nodes(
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

    fn usable(&self, old_tokens: impl Iterator<Item = usize>) -> Usable<'a> {
        let tree = &self.edit.source.tree;
        let used =
            old_tokens.filter(|&token| matches!(tree.kind(token), Kind::Attribute | Kind::Type));
        let used = used.map(|token| tree.text(token)).collect();
        Usable { context: self.edit.document.context, before: self.aliases_end, used }
    }

    /// Writes `loc(…)` if the op had one, or has the location of an op that had.
    fn write_location(&mut self, op: OpId) {
        let Edit { source, ir, unknown, .. } = self.edit;
        let (tree, location) = (&source.tree, ir.ops[op].location);
        let written = |old: OpId| {
            let text = source.layout.op(old)?;
            Some(text.location(tree)..text.end).filter(|tokens| !tokens.is_empty())
        };
        let own = self.edit.text(op).map(|(old, _)| (old, written(old)));
        match own.clone() {
            Some((_, None)) => return,
            // Hoisting a constant erases its location, which is no reason to touch its line.
            Some((old, Some(tokens)))
                if location == source.ir.ops[old].location || location == *unknown =>
            {
                self.output.push(tree.leading(tokens.start));
                return self.output.push(&tree.source()[tree.span_of(tokens)]);
            }
            _ => {}
        }
        let locations = self.locations.get_or_init(|| {
            let located = (0..source.ir.ops.len()).filter(|&old| written(old).is_some());
            located.map(|old| (source.ir.ops[old].location.into(), old)).collect()
        });
        let shared = locations
            .get(&location.into())
            .filter(|_| location != *unknown)
            .and_then(|&old| written(old));
        let is_written = |&(_, name): &(_, usize)| tree.span(name).start < self.aliases_end;
        let first_unwritten = source.aliases.get(source.aliases.partition_point(is_written));
        let is_usable =
            |tokens: &Range<usize>| first_unwritten.is_none_or(|&(_, name)| name > tokens.start);
        let text = match shared.filter(is_usable) {
            Some(tokens) => tree.source()[tree.span_of(tokens)].to_vec(),
            None if own.is_some() => {
                let (usable, upstream) = (self.usable(0..0), self.upstream(false));
                upstream
                    .aliases()
                    .respell_all(upstream.printer.attribute(location.to_attribute()), &usable)
            }
            None => return,
        };
        let old_tokens = own.and_then(|(_, tokens)| tokens);
        self.output.push(old_tokens.map_or(b" ", |tokens| tree.leading(tokens.start)));
        self.output.push(&text);
    }
}

fn shifted_lead<'t>(tree: &Tree, lines: &Lines<'t>, token: usize, shift: Shift) -> Cow<'t, [u8]> {
    lines.shifted(tree.span(token - 1).end..tree.span(token).start, shift, true)
}

/// The old nodes of an op that upstream has no custom form for, with its generic form's dictionary.
fn with_dictionary<'t>(old: &[Node<'t>], name: usize, generic: &[Node<'t>]) -> Vec<Node<'t>> {
    let mut nodes: Vec<_> = old.iter().filter(|node| !node.is("{")).map(without_comments).collect();
    let colon = (name..nodes.len()).find(|&index| nodes[index].is(":")).unwrap_or(nodes.len());
    nodes.splice(colon..colon, generic.iter().filter(|node| node.is("{")).cloned());
    nodes
}
