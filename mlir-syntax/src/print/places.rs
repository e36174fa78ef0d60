//! Where in a region's old text each of its ops and labels is to go.

use super::edit::{Edit, longest_increasing};
use crate::bind::Item;
use std::ops::Range;

/// Where a new item goes.
#[derive(Clone, Copy)]
pub enum Place {
    /// Where its text is, which starts at this token.
    Stays(usize),
    /// At this offset, within an item that is gone.
    Within(usize),
    Anywhere,
}

/// `text` is the byte range of the region's old text.
pub fn places(edit: &Edit, text: Range<usize>, items: &[Item]) -> Vec<Place> {
    let Edit { source, ir, .. } = edit;
    let old_start = |item| Some(source.layout.tokens(edit.origin(item)?)?.start);
    let staying = |&item: &Item| {
        old_start(item).filter(|_| edit.stays(item)).map_or(Place::Anywhere, Place::Stays)
    };
    let mut places: Vec<_> = items.iter().map(staying).collect();

    // The old place of what an item was or replaces will do, if that is between the same neighbours.
    let (mut candidates, mut run, mut after) = (Vec::new(), Vec::new(), 0);
    let mut end_run = |run: &mut Vec<(usize, usize)>, between: Range<usize>| {
        candidates.extend(
            run.drain(..).filter(|(offset, _)| between.contains(offset) && text.contains(offset)),
        );
    };
    for (index, &item) in items.iter().enumerate() {
        if let Place::Stays(token) = places[index] {
            end_run(&mut run, after..source.tree.span(token).start);
            let tokens = edit.origin(item).and_then(|old| source.layout.tokens(old));
            after = tokens.map_or(after, |tokens| source.tree.span_of(tokens).end);
        } else {
            run.extend(old_start(item).map(|token| (source.tree.span(token).start + 1, index)));
        }
    }
    end_run(&mut run, after..usize::MAX);
    longest_increasing(candidates, |_| 0)
        .into_iter()
        .for_each(|(offset, index)| places[index] = Place::Within(offset));

    // What a pattern made on the way to a replacement goes with it.
    for index in (1..items.len()).rev() {
        if let ([Place::Anywhere, Place::Within(_)], &[Item::Op(op), Item::Op(next)]) =
            (&places[index - 1..=index], &items[index - 1..=index])
            && ir.ops[op].location == ir.ops[next].location
        {
            places[index - 1] = places[index];
        }
    }
    places
}
