//! Rewrites that leave less to compute. Those here keep every value exactly.

use super::Network;
use crate::graph::{Binary, Constant, Id, Op, Pool, Reduction, Slide, Unary, Window};
use crate::record::Site;

impl Network {
    pub(super) fn simplify(&mut self, sites: &[Site]) {
        loop {
            let (uses, is_in_neuron) = (self.uses(), self.neuron_sites(sites));
            // A rewrite changes how often its operands are used, so their other users must wait.
            let mut is_changed = vec![false; self.units.len()];
            for id in 0..is_changed.len() {
                if self[id].is_past()
                    || self[id].operands.iter().any(|&operand| is_changed[operand])
                {
                    continue;
                }
                let is_private = |id: Id| uses.get(id) == Some(&1);
                is_changed[id] = (self.fold_constants(id))
                    .or_else(|| self.drop_idle_op(id))
                    .or_else(|| self.merge_moves(id))
                    .or_else(|| self.take_from_part(id))
                    .or_else(|| self.recognize_pool(id))
                    .or_else(|| self.fold_into_synapse(id, &is_private, &is_in_neuron))
                    .is_some();
            }
            if !is_changed.contains(&true) {
                return;
            }
            self.tidy();
        }
    }

    fn fold_constants(&mut self, id: Id) -> Option<()> {
        let constant = |&operand: &Id| Some((self[operand].op.constant()?, self[operand].count()));
        let constants: Vec<_> = self[id].operands.iter().map(constant).collect::<Option<_>>()?;
        let folded = self[id].op.fold(&constants, self[id].count())?;
        self.redefine(id, Op::Constant(folded), &[]);
        Some(())
    }

    fn drop_idle_op(&mut self, id: Id) -> Option<()> {
        let (&Op::Binary(op), &[left, right]) = (&self[id].op, &self[id].operands[..]) else {
            return None;
        };
        for (side, this, other) in [(0, left, right), (1, right, left)] {
            let number = self.uniform(this);
            let is = |id: Id, op: Unary| self[id].op == Op::Unary(op);
            let same = match (op, number) {
                // x + 0, x * 1 and so on
                (_, Some(_)) if number == op.identity(side) => other,
                // spike > 0, spike == 1 and so on
                (_, Some(number))
                    if op.is_comparison()
                        && self[other].op.is_logical()
                        && keeps_truth(op, side, number) =>
                {
                    other
                }
                // max(|x|, 0)
                (Binary::Max, Some(0.0)) if is(other, Unary::Abs) => other,
                // 0 * spike
                (Binary::Mul, Some(0.0)) if self[other].op.is_logical() => {
                    self.push_like(id, Op::Constant(Constant::splat(0.0)), &[])
                }
                // sign(x) * |x|
                (Binary::Mul, None)
                    if is(this, Unary::Sign)
                        && is(other, Unary::Abs)
                        && self[this].operands == self[other].operands =>
                {
                    self[this].operands[0]
                }
                _ => continue,
            };
            self.forward(id, same);
            return Some(());
        }
        None
    }

    /// Two shuffles in a row are one, or none.
    fn merge_moves(&mut self, id: Id) -> Option<()> {
        let inner = *self[id].operands.first()?;
        let is_move = |id: Id| matches!(self[id].op, Op::Strided { .. } | Op::Gather(_));
        if !is_move(id) || !is_move(inner) {
            return None;
        }
        let (first, source) = (self[inner].op.sources()?, self[inner].operands[0]);
        let indices: Vec<_> =
            self[id].op.sources()?.into_iter().map(|at| first[at as usize]).collect();
        self.move_from(id, source, indices);
        Some(())
    }

    /// A shuffle that takes from only one part of a concatenation needs only that part.
    fn take_from_part(&mut self, id: Id) -> Option<()> {
        let whole = &self[*self[id].operands.first()?];
        let Op::Concat { rows } = whole.op else { return None };
        let (indices, width, mut start) =
            (self[id].op.sources()?, (whole.count() / rows) as u32, 0);
        for &part in &whole.operands {
            let columns = start..start + (self[part].count() / rows) as u32;
            if indices.iter().all(|index| columns.contains(&(index % width))) {
                let within =
                    |index: &u32| index / width * columns.len() as u32 + index % width - start;
                self.move_from(id, part, indices.iter().map(within).collect());
                return Some(());
            }
            start = columns.end;
        }
        None
    }

    fn move_from(&mut self, id: Id, source: Id, indices: Vec<u32>) {
        if indices.iter().copied().eq(0..self[source].count() as u32) {
            self.forward(id, source);
        } else {
            self.redefine(id, Op::Gather(indices.into()), &[source]);
        }
    }

    /// The mean of each channel of a feature map is a pool, and a mean times its count is a sum.
    fn recognize_pool(&mut self, id: Id) -> Option<()> {
        let &[inner, number] = &self[id].operands[..] else { return None };
        let (number, source) = (self.uniform(number)?, *self[inner].operands.first()?);
        let pool = match (&self[id].op, &self[inner].op) {
            (Op::Binary(Binary::Mul), Op::Pool(Pool::Mean, window))
                if window.taps() as f32 == number =>
            {
                Op::Pool(Pool::Sum, window.clone())
            }
            (
                Op::Binary(Binary::Div),
                Op::Reduce { kind: Reduction::Fold(Binary::Add), shape, axes },
            ) => {
                let (&[channels, count], [1]) = (&shape[..], &axes[..]) else { return None };
                let map = self[source]
                    .shape
                    .split_first()
                    .filter(|(own, map)| **own == channels && map.len() <= 2)?
                    .1;
                let axes = map.iter().map(|&length| Slide {
                    kernel: length,
                    stride: length,
                    ..Slide::still(length)
                });
                (count as f32 == number)
                    .then(|| Op::Pool(Pool::Mean, Window { channels, axes: axes.collect() }))?
            }
            _ => return None,
        };
        self.redefine(id, pool, &[source]);
        Some(())
    }
}

/// Whether the op, with the number on this side, gives 0 for 0 and 1 for 1.
fn keeps_truth(op: Binary, side: usize, number: f32) -> bool {
    [0.0, 1.0]
        .into_iter()
        .all(|x| x == if side == 0 { op.apply(number, x) } else { op.apply(x, number) })
}
