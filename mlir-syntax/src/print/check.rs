//! Parses a draft, and compares it with the edited IR.

use super::alike::read_alike;
use super::edit::Edit;
use super::hidden::Bodies;
use super::resources::without_keys;
use super::writer::Draft;
use crate::Document;
use crate::bind::{BlockId, Live, OpId, ROOT, Snapshot, ValueId, read, verify};
use melior::ir::attribute::TypeAttribute;
use melior::ir::operation::OperationLike;
use melior::ir::{Attribute, AttributeLike, Module};
use mlir_bridge::source::{Address, Printer, Report, reports, resource_data};
use rustc_hash::FxHashSet;
use std::iter::zip;
use std::ops::Range;

/// The ops to blame, at least one, and what went wrong.
pub struct Fault {
    pub ops: Vec<OpId>,
    pub reason: String,
}

pub fn check(edit: &Edit, draft: &Draft) -> Result<(), Fault> {
    let Document { context, name, .. } = edit.document;
    let module = read(context, &draft.text, name, None).map_err(|refusal| {
        let before =
            &draft.written[..draft.written.partition_point(|&(at, _)| at <= refusal.offset)];
        Fault { ops: vec![before.last().map_or(ROOT, |&(_, op)| op)], reason: refusal.message }
    })?;
    // Before the snapshot, since verifiers cache things in attributes.
    let verdict = verify(context, &module);
    let (parsed, live) = Snapshot::take(&module, edit.ir.ops.len());
    let mut comparison = Comparison {
        edit,
        draft,
        module: &module,
        parsed: &parsed,
        live: &live,
        is_valid: verdict.is_ok(),
        printers: [None, None],
        defaults: FxHashSet::default(),
        values: vec![None; edit.ir.values.len()],
        blocks: vec![None; edit.ir.blocks.len()],
        ops: Vec::new(),
        different: Vec::new(),
    };
    comparison.compare(ROOT, ROOT);
    comparison.compare_contents();
    let ops = comparison.different;
    let Some(&first) = ops.first() else {
        let reason =
            |reports: Vec<Report>| reports.into_iter().map(|report| report.message).collect();
        return verdict.map_err(|reports| Fault { ops: vec![ROOT], reason: reason(reports) });
    };
    Err(Fault { ops, reason: format!("`{}` comes back changed", edit.ir.ops[first].kind()) })
}

struct Comparison<'c, 'a> {
    edit: &'a Edit<'c, 'a>,
    draft: &'a Draft,
    module: &'a Module<'c>,
    parsed: &'a Snapshot<'c>,
    live: &'a Live<'c, 'a>,
    is_valid: bool,
    /// For each form, those of the edited and the parsed module.
    printers: [Option<[Printer<'a>; 2]>; 2],
    /// Kinds of op, their attributes, and values of those that are as good as none.
    defaults: FxHashSet<(String, String, Option<Address>)>,
    /// The parsed counterparts of what is in the edited IR.
    values: Vec<Option<ValueId>>,
    blocks: Vec<Option<BlockId>>,
    ops: Vec<(OpId, OpId)>,
    different: Vec<OpId>,
}

impl<'c, 'a> Comparison<'c, 'a> {
    /// Pairs up the ops, blocks and values within two ops.
    fn compare(&mut self, op: OpId, other: OpId) {
        let (edited, parsed) = (&self.edit.ir, self.parsed);
        let (ours, theirs) = (&edited.ops[op], &parsed.ops[other]);
        let mut same = ours.name == theirs.name && ours.regions.len() == theirs.regions.len();
        same &= self.pair_values(ours.results.clone(), theirs.results.clone());

        for (region, twin) in zip(ours.regions.clone(), theirs.regions.clone()) {
            same &= edited.blocks_of(region).len() == parsed.blocks_of(twin).len();
            for (block, twin) in zip(edited.blocks_of(region), parsed.blocks_of(twin)) {
                self.blocks[block] = Some(twin);
                let arguments = edited.blocks[block].arguments.clone();
                same &= self.pair_values(arguments, parsed.blocks[twin].arguments.clone());
                let bodies = Bodies { edited, live: &self.edit.live, parsed, values: &self.values };
                if self.draft.hidden.contains(&region) && bodies.compute_the_same(block, twin) {
                    continue;
                }
                if edited.children(block).count() == parsed.children(twin).count() {
                    zip(edited.children(block), parsed.children(twin))
                        .for_each(|(a, b)| self.compare(a, b));
                } else {
                    same = false;
                }
            }
        }
        if same { self.ops.push((op, other)) } else { self.different.push(op) }
    }

    /// A value or block without a counterpart is in an op that has been blamed already.
    fn compare_contents(&mut self) {
        let agree = |pairs: &[Option<usize>], ours: &[usize], theirs: &[usize]| {
            ours.len() == theirs.len()
                && zip(ours, theirs)
                    .all(|(&ours, &theirs)| pairs[ours].is_none_or(|twin| twin == theirs))
        };
        let (edited, parsed) = (&self.edit.ir, self.parsed);
        for (op, other) in std::mem::take(&mut self.ops) {
            let is_equal = agree(&self.values, edited.operands(op), parsed.operands(other))
                && agree(&self.blocks, edited.successors(op), parsed.successors(other))
                && (edited.ops[op].has_attributes_of(&parsed.ops[other])
                    || self.have_equal_attributes(op, other));
            if !is_equal && !self.differ_only_in_subscripts(op, other) {
                self.different.push(op);
            }
        }
    }

    fn pair_values(&mut self, ours: Range<ValueId>, theirs: Range<ValueId>) -> bool {
        ours.len() == theirs.len()
            && zip(ours, theirs).all(|(value, twin)| {
                self.values[value] = Some(twin);
                let (ours, theirs) =
                    (self.edit.ir.values[value].r#type, self.parsed.values[twin].r#type);
                ours == theirs || {
                    let [ours, theirs] =
                        [ours, theirs].map(|r#type| TypeAttribute::new(r#type).into());
                    self.are_equal(ours, theirs)
                }
            })
    }

    fn have_equal_attributes(&mut self, op: OpId, other: OpId) -> bool {
        let ours = &self.edit.ir.ops[op];
        ours.attribute_changes(&self.parsed.ops[other]).into_iter().all(|change| match change {
            (_, Some(ours), Some(theirs)) => self.are_equal(ours, theirs),
            // Builders spell out default values that parsers leave absent, and the other way round.
            // Only an op's custom printer tells what its defaults are: it shows the two alike.
            (name, only, None) | (name, None, only) => {
                let ops = [self.edit.live.ops[op], self.live.ops[other]];
                let is_inherent = ops.iter().all(|op| op.discardable_attribute(&name).is_err());
                let key = (ours.kind(), name, only.map(Address::from));
                let is_default =
                    is_inherent && (self.defaults.contains(&key) || self.read_alike(op, other));
                self.defaults.extend(is_default.then_some(key));
                is_default
            }
        })
    }

    /// Subscripts are written with their operands in place, and parse to a map with each operand
    /// once, in the order of first use.
    fn differ_only_in_subscripts(&mut self, op: OpId, other: OpId) -> bool {
        let ours = &self.edit.ir.ops[op];
        let is_map = |value: Option<Attribute>| value.is_some_and(|value| value.is_affine_map());
        let changes = ours.attribute_changes(&self.parsed.ops[other]);
        ours.entries().into_iter().any(|(_, value)| value.is_affine_map())
            && changes.into_iter().all(|(_, ours, theirs)| is_map(ours) && is_map(theirs))
            && self.read_alike(op, other)
    }

    /// Modules of the same structure get the same names, so equal names mean counterparts.
    fn read_alike(&mut self, op: OpId, other: OpId) -> bool {
        let (context, ours, theirs) =
            (self.edit.document.context, self.edit.live.ops[op], self.live.ops[other]);
        self.is_valid && {
            let [edited, parsed] = self.printers(false);
            read_alike(context, [edited.operation(ours).0, parsed.operation(theirs).0])
        }
    }

    /// Each parse makes its own `distinct` attributes and resources, so those never have one address.
    fn are_equal(&mut self, ours: Attribute<'c>, theirs: Attribute<'c>) -> bool {
        let context = self.edit.document.context;
        let [edited, parsed] = self.printers(true);
        let text = edited.attribute(ours);
        if without_keys(text) == without_keys(parsed.attribute(theirs)) {
            return resource_data(ours) == resource_data(theirs);
        }
        // The parser simplifies affine expressions, so some have no text but that of their equal.
        let is_affine = memchr::memmem::find(text, b"affine_").is_some();
        is_affine
            && reports(context, || Attribute::parse(context, str::from_utf8(text).ok()?))
                .is_ok_and(|reread| reread == theirs)
    }

    /// Both number `distinct` attributes in the order that they meet them.
    fn printers(&mut self, generic: bool) -> &mut [Printer<'a>; 2] {
        let modules = [self.edit.document.module(), self.module];
        self.printers[usize::from(generic)]
            .get_or_insert_with(|| modules.map(|module| Printer::new(module, generic)))
    }
}
