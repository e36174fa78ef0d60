//! Writes an op's `loc(…)`.

use super::edit::Edit;
use super::writer::Writer;
use crate::bind::OpId;
use std::ops::Range;

impl Writer<'_, '_> {
    /// Writes `loc(…)` if the op had one, or has the location of an op that had.
    pub fn write_location(&mut self, op: OpId) {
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
