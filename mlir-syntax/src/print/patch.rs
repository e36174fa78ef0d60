//! Whether an op's old text still holds, as it is or with other names in it.

use super::edit::Edit;
use super::merge::unquoted;
use super::writer::Writer;
use crate::bind::{BlockId, Item, Name, OpId, RegionId, ValueId};
use crate::{Form, Kind, Tree};
use melior::ir::AttributeLike;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::iter::zip;

/// The new text of some tokens.
pub type Patches<'a> = FxHashMap<usize, Cow<'a, [u8]>>;

impl<'a> Writer<'_, 'a> {
    /// Expects the ops within this one to have been judged.
    pub fn is_intact(&self, op: OpId) -> bool {
        let Edit { source, ir, matching, unknown, .. } = self.edit;
        let Some(old) = matching.same(op) else { return false };
        let (before, after) = (&source.ir.ops[old], &ir.ops[op]);
        let text = source.layout.op(old);
        let keeps_location = before.location == after.location
            || after.location == *unknown
            || text.is_none_or(|text| text.location(&source.tree) == text.end);
        before.has_attributes_of(after)
            && keeps_location
            && (text.is_none() || self.may_keep_form(op))
            && self.remedies.of(op).is_none()
            && self.has_old_signature(old, op)
            && zip(before.results.clone(), after.results.clone()).all(|pair| self.keeps_name(pair))
            && zip(source.ir.operands(old), ir.operands(op))
                .all(|(&old, &new)| self.keeps_name((old, new)))
            && zip(source.ir.successors(old), ir.successors(op))
                .all(|(&old, &new)| self.keeps_label(old, new))
            && (text.is_none() || !self.needs_result_names(old, op))
            && zip(before.regions.clone(), after.regions.clone())
                .all(|(old, new)| self.is_region_intact(old, new))
    }

    pub fn is_label_intact(&self, old: BlockId, new: BlockId) -> bool {
        let (before, after) = (&self.edit.source.ir, &self.edit.ir);
        let arguments = [before.blocks[old].arguments.clone(), after.blocks[new].arguments.clone()];
        let [old_arguments, new_arguments] = arguments.clone();
        before.types(old_arguments).eq(after.types(new_arguments))
            && zip(arguments[0].clone(), arguments[1].clone()).all(|pair| self.keeps_name(pair))
            && self.keeps_label(old, new)
    }

    /// The patches that bring the op's own text up to date, but for its attributes.
    pub fn name_patches(&mut self, old: OpId, op: OpId) -> Option<Patches<'a>> {
        let Edit { source, ir, .. } = self.edit;
        let (before, after) = (&source.ir.ops[old], &ir.ops[op]);
        if !self.has_old_signature(old, op) || self.needs_result_names(old, op) {
            return None;
        }
        let mut defined: Vec<_> = zip(before.results.clone(), after.results.clone()).collect();
        for (old, new) in zip(before.regions.clone(), after.regions.clone()) {
            let arguments = (source.ir.entry_arguments(old), ir.entry_arguments(new));
            let holds = match source.layout.brace(old) {
                Some(_) => {
                    source.ir.blocks_of(old).is_empty() == ir.blocks_of(new).is_empty()
                        && source.ir.types(arguments.0.clone()).eq(ir.types(arguments.1.clone()))
                }
                None => self.is_region_intact(old, new),
            };
            defined.extend(holds.then(|| zip(arguments.0, arguments.1))?);
        }
        let mut patches = Patches::default();
        for (old, new) in defined {
            if let (Some(token), Some(old)) = (source.name_token(old), source.name(old)) {
                let new = Some(self.name(new))
                    .filter(|new| (new.index, new.group) == (old.index, old.group))?;
                patches.insert(token, new.base);
            }
        }

        let mut uses = FxHashMap::default();
        for (&old, &new) in zip(source.ir.operands(old), ir.operands(op)) {
            let name = (source.tree.text(source.name_token(old)?), source.name(old)?.index);
            let spelling = (!self.keeps_name((old, new))).then(|| self.name(new).as_operand());
            insert_once(&mut uses, name, spelling)?;
        }
        for (&old, &new) in zip(source.ir.successors(old), ir.successors(op)) {
            let label = source.tree.text(source.layout.label(old)?.start);
            insert_once(&mut uses, (label, 0), Some(self.names.labels[new].clone()))?;
        }
        for token in source.layout.own_tokens(&source.tree, &source.ir, old) {
            if matches!(source.tree.kind(token), Kind::Value | Kind::Label)
                && let Some(Some(spelling)) = uses.get(&Name::parts(source.tree.text(token)))
            {
                patches.entry(token).or_insert_with(|| spelling.clone());
            }
        }
        Some(patches)
    }

    /// The patches that bring the op's attributes up to date, if only symbols in them have changed.
    pub fn symbol_patches(&self, old: OpId, op: OpId) -> Option<Patches<'a>> {
        let Edit { source, ir, .. } = self.edit;
        let (tree, before) = (&source.tree, &source.ir.ops[old]);
        let mut patches = Patches::default();
        if before.has_attributes_of(&ir.ops[op]) {
            return Some(patches);
        }
        let (mut renames, mut expected) = (FxHashMap::default(), 0);
        for (name, old, new) in before.attribute_changes(&ir.ops[op]) {
            let (old, new) = old.zip(new).filter(|(old, _)| !old.is_elements())?;
            let [old, new] = [old, new].map(|value| Tree::parse(value.to_string()));
            (old.end() == new.end()).then_some(())?;
            for token in (0..old.end()).filter(|&token| old.text(token) != new.text(token)) {
                let kind = if name == "sym_name" { Kind::String } else { Kind::Symbol };
                (old.kind(token) == kind && new.kind(token) == kind).then_some(())?;
                insert_once(
                    &mut renames,
                    unquoted(old.text(token)).to_vec(),
                    unquoted(new.text(token)).to_vec(),
                )?;
                expected += 1;
            }
        }
        for token in source.layout.own_tokens(tree, &source.ir, old) {
            let Some(new) = renames.get(unquoted(tree.text(token))) else { continue };
            let quoted = [b"\"", &new[..], b"\""].concat();
            let text = match tree.kind(token) {
                Kind::Symbol if is_bare(new) => [b"@", &new[..]].concat(),
                Kind::Symbol => [b"@", &quoted[..]].concat(),
                Kind::String if token >= 2 && unquoted(tree.text(token - 2)) == b"sym_name" => {
                    quoted
                }
                _ => continue,
            };
            patches.insert(token, text.into());
        }
        // Otherwise some are behind an alias, or some only look the same.
        (patches.len() == expected).then_some(patches)
    }

    /// Whether the options let the op's old text stand.
    pub fn may_keep_form(&self, op: OpId) -> bool {
        let Some((_, text)) = self.edit.text(op) else { return false };
        let is_generic = text.is_generic(&self.edit.source.tree);
        // Upstream cannot rebuild a custom form that it does not know.
        (!self.options.rebuild
            || !is_generic && !self.edit.is_registered(op) && self.options.form != Form::Generic)
            && (self.options.form == Form::AsWritten || is_generic == self.wants_generic(op))
    }

    /// Whether the op has the kind, the types and the counts of parts that it had.
    fn has_old_signature(&self, old: OpId, op: OpId) -> bool {
        let (then, now) = (&self.edit.source.ir, &self.edit.ir);
        let (before, after) = (&then.ops[old], &now.ops[op]);
        before.name == after.name
            && before.regions.len() == after.regions.len()
            && then.successors(old).len() == now.successors(op).len()
            && then.types(before.results.clone()).eq(now.types(after.results.clone()))
            && then
                .types(then.operands(old).iter().copied())
                .eq(now.types(now.operands(op).iter().copied()))
    }

    /// Whether results that had no names are now mentioned.
    pub fn needs_result_names(&self, old: OpId, op: OpId) -> bool {
        let Edit { source, ir, .. } = self.edit;
        source.ir.ops[old].results.clone().all(|value| source.name_token(value).is_none())
            && ir.ops[op].results.clone().any(|value| self.is_mentioned[value])
    }

    fn is_region_intact(&self, old: RegionId, new: RegionId) -> bool {
        let Edit { source, ir, .. } = self.edit;
        let mut before = source.ir.items(old);
        let holds = |item| {
            let origin = self.edit.origin(item);
            origin == before.next()
                && match (origin, item) {
                    (Some(Item::Label(old)), Item::Label(new)) => self.is_label_intact(old, new),
                    (_, Item::Op(op)) => self.intact[op],
                    _ => false,
                }
        };
        ir.items(new).all(holds) && before.next().is_none()
    }

    fn keeps_name(&self, (old, new): (ValueId, ValueId)) -> bool {
        match self.edit.source.name(old) {
            Some(name) => self.names.known(new) == Some(&name),
            None => self.edit.matching.values.origin(new) == Some(old),
        }
    }

    fn keeps_label(&self, old: BlockId, new: BlockId) -> bool {
        let source = self.edit.source;
        source
            .layout
            .label(old)
            .is_none_or(|label| *self.names.labels[new] == *source.tree.text(label.start))
    }
}

/// Fails if the key already has another value.
fn insert_once<K: Hash + Eq, V: PartialEq>(
    map: &mut FxHashMap<K, V>,
    key: K,
    value: V,
) -> Option<()> {
    match map.entry(key) {
        Entry::Occupied(entry) => (*entry.get() == value).then_some(()),
        Entry::Vacant(entry) => Some(_ = entry.insert(value)),
    }
}

fn is_bare(name: &[u8]) -> bool {
    let tree = Tree::parse(name);
    tree.kind(0) == Kind::Word && tree.text(0) == name
}
