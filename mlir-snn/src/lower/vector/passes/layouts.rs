//! `--snn-assign-layouts`: chooses where each signal's elements lie.
//!
//! Some ops have no choice: a convolution or a pool puts its channels last, and ports, dense
//! synapses and `linalg` ops are plain. The signals that are joined by arithmetic, views, delays
//! and states form a *family*, with one layout: that of the first feature map that flows into it.

use super::moves::gather;
use crate::dialect::constants::is_constant;
use crate::dialect::forms::results;
use crate::dialect::{self as snn, DelayOp, GatherOp, Window, attributes, constant, shaped};
use crate::lower::vector::Machine;
use crate::lower::vector::kernel::{
    KERNEL, TRANSPOSES, is_computed, is_loop_nest, signals_read, window_in_panels,
    works_slot_by_slot,
};
use crate::lower::vector::layout::{Image, LAYOUT, Layout, Layouts};
use crate::lower::vector::transposition::Transposition;
use crate::step::Step;
use crate::transform::prune;
use melior::ir::operation::OperationLike;
use melior::ir::{Attribute, OperationRef, Value, ValueLike};
use mlir_bridge::{Builder, Editor, OpError, ValueId, View, defining_op};
use petgraph::unionfind::UnionFind;
use std::collections::HashMap;

struct Chooser<'e, 'c, 'a> {
    editor: &'e Editor<'c, 'a>,
    lanes: usize,
    /// The family of each signal that has a choice.
    families: HashMap<ValueId, usize>,
    chosen: HashMap<usize, Layout>,
    /// The signals that have been copied into another layout.
    copies: HashMap<(ValueId, Layout), Value<'c, 'a>>,
}

pub fn assign_layouts<'c: 'a, 'a>(editor: &Editor<'c, 'a>) -> Result<(), OpError<'c>> {
    let mut step = Step::find(editor.module())?;
    let (lanes, families) = (Machine::of(&step)?.lanes, families(&step));
    let mut chooser =
        Chooser { editor, lanes, families, chosen: HashMap::new(), copies: HashMap::new() };
    let ops: Vec<_> = step.ops().into_iter().filter(|&op| is_computed(op)).collect();
    ops.iter().for_each(|&op| chooser.choose(op));
    step.states.iter().for_each(|state| chooser.follow(state.before, state.after));

    ops.iter().for_each(|&op| chooser.meet(op));
    let b = step.builder();
    for state in &mut step.states {
        let layout = chooser.layout(state.before);
        if !is_constant(state.after) {
            state.after = chooser.in_layout(b, state.after, &layout);
        }
        state.label.set_other(b.context(), LAYOUT, layout.to_attribute(b.context()));
    }
    for output in &mut step.outputs {
        let plain = Layout::plain(shaped(output.value).count(), lanes);
        output.value = chooser.in_layout(b, output.value, &plain);
    }
    let views = ops.into_iter().filter_map(GatherOp::cast).filter(|&op| chooser.is_free(op));
    let views: Vec<_> = views.collect();
    step.commit(editor);
    for op in views {
        let view = snn::view(op.output().r#type(), op.input());
        let view = editor.before(op.operation()).insert(view);
        attributes::copy(editor, op.operation(), view);
        editor.replace(op.operation(), &results(view));
    }
    mark_transposes(editor, lanes)?;
    prune(editor)
}

fn mark_transposes<'c: 'a, 'a>(editor: &Editor<'c, 'a>, lanes: usize) -> Result<(), OpError<'c>> {
    let step = Step::find(editor.module())?;
    let layouts = Layouts::of(&step, lanes);
    for op in step.ops().into_iter().filter_map(GatherOp::cast) {
        let blocks = Transposition::of(op, &layouts.get(op.input()), &layouts.get(op.updated()[0]));
        editor.set_attribute::<str>(op.operation(), KERNEL, blocks.map(|_| TRANSPOSES));
    }
    Ok(())
}

fn families(step: &Step) -> HashMap<ValueId, usize> {
    let has_choice = |&op: &OperationRef| works_slot_by_slot(op) || GatherOp::cast(op).is_some();
    let ops: Vec<_> = step.ops().into_iter().filter(has_choice).collect();
    let states = step.states.iter().map(|state| state.before);
    let members = states.chain(ops.iter().map(|&op| results(op)[0])).map(ValueId::from);
    let numbers: HashMap<_, usize> = members.zip(0..).collect();

    let mut sets = UnionFind::new(numbers.len());
    let mut join = |one: Value, other: Value| {
        if let Some((&one, &other)) = numbers.get(&one.into()).zip(numbers.get(&other.into())) {
            sets.union(one, other);
        }
    };
    for op in ops.into_iter().filter(|&op| works_slot_by_slot(op)) {
        signals_read(op).into_iter().for_each(|operand| join(results(op)[0], operand));
    }
    step.states.iter().for_each(|state| join(state.before, state.after));
    numbers.into_iter().map(|(value, number)| (value, sets.find_mut(number))).collect()
}

impl<'c: 'a, 'a> Chooser<'_, 'c, 'a> {
    /// A signal's layout. One whose family has none yet is plain.
    fn layout(&self, value: Value<'c, 'a>) -> Layout {
        let chosen = self.families.get(&value.into()).and_then(|family| self.chosen.get(family));
        let image =
            || Some(Image::of(&Window::of(defining_op(value)?)?, self.lanes).layout(self.lanes));
        chosen
            .cloned()
            .or_else(image)
            .unwrap_or_else(|| Layout::plain(shaped(value).count(), self.lanes))
    }

    fn settle(&mut self, value: Value<'c, 'a>, layout: Layout) {
        if let Some(&family) = self.families.get(&value.into()) {
            self.chosen.entry(family).or_insert(layout);
        }
    }

    /// Gives the family of `value` the layout of `source`, unless that is plain.
    fn follow(&mut self, value: Value<'c, 'a>, source: Value<'c, 'a>) {
        let layout = self.layout(source);
        if !layout.is_plain() {
            self.settle(value, layout);
        }
    }

    fn choose(&mut self, op: OperationRef<'c, 'a>) {
        let result = results(op)[0];
        if works_slot_by_slot(op) {
            signals_read(op).into_iter().for_each(|operand| self.follow(result, operand));
        } else if let Some(gather) = GatherOp::cast(op)
            && let Some(layout) = self.without_moving(gather)
        {
            self.settle(gather.input(), self.layout(gather.input()));
            self.settle(result, layout);
        }
    }

    /// The layout in which a gather's result would be its input, slot for slot.
    fn without_moving(&self, op: GatherOp<'c, 'a>) -> Option<Layout> {
        let (count, indices) = (shaped(op.input()).count(), constant(op.indices())?);
        let indices: &[u32] = bytemuck::cast_slice(indices.bytes());
        let is_in_range =
            indices.len() == count && indices.iter().all(|&index| (index as usize) < count);
        is_in_range.then(|| self.layout(op.input()).permuted(indices))?
    }

    fn is_free(&self, op: GatherOp<'c, 'a>) -> bool {
        self.without_moving(op) == Some(self.layout(op.updated()[0]))
    }

    /// Notes the op's layout, and gives it each operand in the layout that it needs.
    fn meet(&mut self, op: OperationRef<'c, 'a>) {
        let (b, layout) = (self.editor.before(op), self.layout(results(op)[0]));
        self.editor.set_attribute::<Attribute>(op, LAYOUT, layout.to_attribute(b.context()));
        let read = signals_read(op);
        for (index, operand) in op.operands().enumerate().collect::<Vec<_>>() {
            let is_owned_state = DelayOp::cast(op).is_some() && index > 0;
            let needed = match () {
                () if is_owned_state => continue,
                // A constant is arranged as its user needs it, unless its events are listed.
                () if !read.contains(&operand) && (index > 0 || window_in_panels(op).is_none()) => {
                    continue;
                }
                () if works_slot_by_slot(op) => layout.clone(),
                () if is_loop_nest(op) => Layout::plain(shaped(operand).count(), self.lanes),
                () => match window_in_panels(op) {
                    Some(window) => Image::before(&window, self.lanes).layout(self.lanes),
                    // It finds its input's elements through a table, so any layout will do.
                    None => continue,
                },
            };
            let arranged = self.in_layout(b, operand, &needed);
            self.editor.set_operand(op, index, arranged);
        }
    }

    /// The signal itself if it has this layout, or else a copy.
    fn in_layout(
        &mut self,
        b: Builder<'c, 'a>,
        value: Value<'c, 'a>,
        layout: &Layout,
    ) -> Value<'c, 'a> {
        if self.layout(value) == *layout {
            return value;
        }
        *self.copies.entry((value.into(), layout.clone())).or_insert_with(|| {
            let in_order = (0..layout.count() as u32).collect();
            let copy = gather(b.at(value.location()), value, in_order, &shaped(value));
            let op = defining_op(copy).expect("it is a gather");
            self.editor.set_attribute::<Attribute>(op, LAYOUT, layout.to_attribute(b.context()));
            copy
        })
    }
}
