//! One draft of the text: what it can copy, and its top level.

use super::body::{Body, Parent};
use super::edit::Edit;
use super::hoist::hoisted_definitions;
use super::names::Names;
use super::output::Output;
use super::remedies::{Remedies, Remedy};
use super::upstream::Upstream;
use super::{Form, Options, resources};
use crate::bind::{Item, Name, OpId, ROOT, RegionId, ValueId};
use crate::syntax::BYTE_ORDER_MARK;
use mlir_bridge::source::Address;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;
use std::collections::BTreeSet;

pub struct Draft {
    pub text: Vec<u8>,
    /// The ops that were not simply left where and as they were, by their offsets.
    pub written: Vec<(usize, OpId)>,
    /// The regions that upstream's text for their ops does not show.
    pub hidden: FxHashSet<RegionId>,
}

pub struct Writer<'c, 'a> {
    pub edit: &'a Edit<'c, 'a>,
    pub options: Options,
    pub remedies: &'a Remedies,
    pub names: Names<'c, 'a>,
    pub output: Output<'a>,
    pub written: Vec<(usize, OpId)>,
    /// The ops whose old text holds as it is, regions and all.
    pub intact: Vec<bool>,
    /// The values that the text of some op has as an operand.
    pub is_mentioned: Vec<bool>,
    /// Regions that their ops' new text does not show.
    pub hidden: FxHashSet<RegionId>,
    /// Whether something that had text has been hidden since the draft was begun.
    pub has_hidden_text: bool,
    /// The aliases before this offset of the source have been written.
    pub aliases_end: usize,
    /// The keys of the resources that new text refers to.
    pub resources: BTreeSet<Vec<u8>>,
    /// The old op that has each location in a `loc(…)`.
    pub locations: OnceCell<FxHashMap<Address, OpId>>,
    /// How much deeper than its op the source indents a region.
    pub indent_step: OnceCell<&'a [u8]>,
    is_mostly_generic: OnceCell<bool>,
    upstream: [Option<Upstream<'c, 'a>>; 2],
}

impl<'c, 'a> Writer<'c, 'a> {
    pub fn new(edit: &'a Edit<'c, 'a>, options: Options, remedies: &'a Remedies) -> Self {
        let mut writer = Self {
            edit,
            options,
            remedies,
            names: Names::new(edit),
            output: Output::new(edit.lines.ending(), 0),
            written: Vec::new(),
            intact: vec![false; edit.ir.ops.len()],
            is_mentioned: vec![false; edit.ir.values.len()],
            hidden: FxHashSet::default(),
            has_hidden_text: false,
            aliases_end: 0,
            resources: BTreeSet::new(),
            locations: OnceCell::new(),
            indent_step: OnceCell::new(),
            is_mostly_generic: OnceCell::new(),
            upstream: [None, None],
        };
        for op in 0..edit.ir.ops.len() {
            let was_implicit = edit.text(op).is_none()
                && edit.matching.same(op).is_some_and(|old| edit.is_unchanged(old, op));
            if !was_implicit
                || edit.ir.parent(op).is_some_and(|parent| writer.wants_generic(parent))
            {
                edit.ir.operands(op).iter().for_each(|&value| writer.is_mentioned[value] = true);
            }
        }
        for op in (0..edit.ir.ops.len()).rev() {
            writer.intact[op] = writer.is_intact(op);
        }
        writer
    }

    pub fn keeps_everything(&self) -> bool {
        self.intact[ROOT]
    }

    pub fn write(mut self) -> Draft {
        let source = self.edit.lines.text;
        loop {
            self.output = Output::new(self.output.line_ending, source.len());
            self.written.clear();
            self.aliases_end = 0;
            self.write_file();
            // The comments in it were thought to be spoken for.
            if !std::mem::take(&mut self.has_hidden_text) {
                break;
            }
        }
        resources::append_missing(self.edit, self.resources, &mut self.output);
        let mut text = self.output.text;
        if !self.edit.lines.is_start(source.len()) && text.ends_with(self.output.line_ending) {
            let is_code = self.edit.source.tree.leading(self.edit.source.tree.end()).is_empty();
            text.truncate(text.len() - if is_code { self.output.line_ending.len() } else { 0 });
        }
        Draft { text, written: self.written, hidden: self.hidden }
    }

    pub fn upstream(&mut self, generic: bool) -> &mut Upstream<'c, 'a> {
        self.upstream[usize::from(generic)].get_or_insert_with(|| Upstream::new(self.edit, generic))
    }

    pub fn name(&mut self, value: ValueId) -> Name<'a> {
        if let Some(name) = self.names.known(value) {
            return name.clone();
        }
        let custom = self.upstream[0].get_or_insert_with(|| Upstream::new(self.edit, false));
        self.names.get(value, &mut custom.printer)
    }

    /// Whether the op is to be in generic form.
    pub fn wants_generic(&self, op: OpId) -> bool {
        let written = self.edit.text(op).map(|(_, text)| text.is_generic(&self.edit.source.tree));
        match self.options.form {
            _ if self.remedies.of(op) == Some(Remedy::Generic) => true,
            Form::Generic => true,
            Form::Custom => written == Some(true) && !self.edit.is_registered(op),
            Form::AsWritten => written.unwrap_or_else(|| {
                *self.is_mostly_generic.get_or_init(|| self.edit.is_mostly_generic())
            }),
        }
    }

    fn write_file(&mut self) {
        let Edit { source, ir, lines, .. } = self.edit;

        let mark = if lines.text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { b"" };
        self.output.push(mark);
        let mut body = Body::top_level(self.edit, mark.len()..lines.text.len());
        let mut ops = ir.children(0).peekable();
        let holds_one_module = ops.peek().is_some_and(|&op| {
            ir.ops[op].name == ir.ops[ROOT].name && ir.ops[op].end == ir.ops.len()
        });
        if source.has_explicit_module() {
            self.write_body(body, vec![Item::Op(ROOT)], &Parent::FILE);
        } else if ir.ops[ROOT].entries().is_empty() && !holds_one_module {
            let ops: Vec<_> = ops.collect();
            body.hoist(hoisted_definitions(self.edit, &ops));
            self.write_body(body, ops.into_iter().map(Item::Op).collect(), &Parent::FILE);
        } else {
            // The module must now be spelled out, around its ops and after their aliases.
            let (first, last) = (body.items.first(), body.items.last());
            let start =
                first.map_or(lines.text.len(), |first| self.attached_start(first.tokens.start));
            let end = last.map(|last| source.tree.span(last.tokens.end - 1).end);
            let end =
                end.map_or(start, |end| lines.tail(end).map_or(end, |tail| lines.past_break(tail)));
            self.output.push(&lines.text[mark.len()..start]);
            for definition in body.enclose(self.edit, start..end) {
                self.write_definition(definition);
            }
            self.output.start_line(b"");
            self.aliases_end = end;
            self.reprint(ROOT, &Parent::FILE, None, Some(body));
            self.output.end_line();
            self.output.push(&lines.text[end..]);
        }
    }
}
