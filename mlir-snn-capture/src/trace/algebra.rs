//! Arithmetic on whole signals, done cell by cell.

use super::signal::{Cell, Cut, Signal, cell_shape, common_cut, size_of_kind, whole};
use super::{Outcome, Trace};
use crate::graph::{Binary, Constant, Graph, Id, Op, Reduction, Unary};
use itertools::Itertools;

impl Trace {
    pub(super) fn number(&mut self, number: f64) -> Signal {
        Signal::constant(&mut self.graph, Constant::splat(number as f32), &[])
    }

    /// The node of a signal that holds only constants.
    pub(super) fn parameter(&mut self, signal: &Signal) -> Outcome<Id> {
        Ok(signal.turned(0..signal.rank(), false).grid(&mut self.graph)?[0].node)
    }

    /// Makes each cell of a result from the same cell of each operand. All have the same outer
    /// digits. `build` gets their nodes, and the shape of the result's cells.
    pub(super) fn each_cell(
        &mut self,
        operands: &[Signal],
        cuts: &[Cut],
        mut build: impl FnMut(&mut Graph, &[Id], &[usize]) -> Id,
    ) -> Outcome {
        let grids: Vec<_> =
            operands.iter().map(|operand| operand.grid(&mut self.graph)).try_collect()?;
        let shape = cell_shape(cuts);
        let cells = (0..grids[0].len()).map(|index| {
            let cells = grids.iter().map(|grid| grid[index]).collect_vec();
            let nodes = cells.iter().map(|cell| cell.node).collect_vec();
            Cell::from_operands(build(&mut self.graph, &nodes, &shape), &cells)
        });
        Ok(Signal::new(cuts, cells.try_collect()?))
    }

    /// The operands, with the same cut on each of these axes.
    pub(super) fn aligned(
        &mut self,
        operands: &[Signal],
        axes: impl Iterator<Item = usize>,
    ) -> Outcome<Vec<Signal>> {
        let common = |axis| (axis, common_cut(operands.iter().map(|operand| operand.cut(axis))));
        let common = axes.map(common).collect_vec();
        let align = |operand: &Signal| {
            let mut cuts = operand.cuts();
            common.iter().for_each(|(axis, cut)| cuts[*axis].clone_from(cut));
            operand.recut(&mut self.graph, &cuts)
        };
        operands.iter().map(align).collect()
    }

    /// An elementwise op, which broadcasts as PyTorch's do.
    pub(super) fn elementwise(&mut self, op: Op, operands: &[&Signal]) -> Outcome {
        let rank = operands.iter().map(|operand| operand.rank()).max().unwrap_or(0);
        let mut shape = vec![1; rank];
        for operand in operands {
            let sizes = shape.iter_mut().rev().zip(operand.shape().into_iter().rev());
            sizes.for_each(|(size, own)| *size = own.max(*size));
        }
        let operands = operands.iter().map(|operand| operand.broadcast(&shape)).collect_vec();
        let operands = self.aligned(&operands, 0..rank)?;
        let cuts = operands[0].cuts();
        self.each_cell(&operands, &cuts, |graph, nodes, shape| graph.add(op.clone(), nodes, shape))
    }

    pub(super) fn unary(&mut self, op: Unary, x: &Signal) -> Outcome {
        self.elementwise(Op::Unary(op), &[x])
    }

    pub(super) fn binary(&mut self, op: Binary, x: &Signal, y: &Signal) -> Outcome {
        self.elementwise(Op::Binary(op), &[x, y])
    }

    /// `x` and a number, in that order.
    pub(super) fn with_number(&mut self, op: Binary, x: &Signal, number: f64) -> Outcome {
        let number = self.number(number);
        self.binary(op, x, &number)
    }

    /// A number and `x`, in that order.
    pub(super) fn number_with(&mut self, op: Binary, number: f64, x: &Signal) -> Outcome {
        let number = self.number(number);
        self.binary(op, &number, x)
    }

    pub(super) fn select(&mut self, condition: &Signal, yes: &Signal, no: &Signal) -> Outcome {
        self.elementwise(Op::Select, &[condition, yes, no])
    }

    /// Reduces some axes to the size 1. Over cells it is a running total, which rolls into a state.
    pub(super) fn fold(&mut self, op: Binary, x: &Signal, axes: &[usize]) -> Outcome {
        let mut x = self.reduce_within_cells(Reduction::Fold(op), x, axes)?;
        for &axis in axes {
            let mut total = x.at(axis, 0);
            for index in 1..x.size(axis) {
                total = self.binary(op, &total, &x.at(axis, index))?;
            }
            x = total;
        }
        Ok(x)
    }

    /// Reduces the inner digits of some axes.
    pub(super) fn reduce_within_cells(
        &mut self,
        kind: Reduction,
        x: &Signal,
        axes: &[usize],
    ) -> Outcome {
        let mut cuts = x.cuts();
        // Neighbours that are both reduced, or both kept, count as one axis.
        let sizes = cuts
            .iter()
            .enumerate()
            .map(|(axis, cut)| (size_of_kind(cut, false), axes.contains(&axis)));
        let runs = (sizes.filter(|run| run.0 > 1))
            .coalesce(|a, b| if a.1 == b.1 { Ok((a.0 * b.0, a.1)) } else { Err((a, b)) })
            .collect_vec();
        let reduced = runs.iter().positions(|run| run.1).collect_vec();
        if reduced.is_empty() {
            return Ok(x.clone());
        }
        let op = Op::Reduce { kind, shape: runs.iter().map(|run| run.0).collect(), axes: reduced };
        axes.iter().for_each(|&axis| cuts[axis] = whole(size_of_kind(&cuts[axis], true), true));
        self.each_cell(std::slice::from_ref(x), &cuts, |graph, nodes, shape| {
            graph.add(op.clone(), nodes, shape)
        })
    }

    pub(super) fn mean(&mut self, x: &Signal, axes: &[usize]) -> Outcome {
        let sum = self.fold(Binary::Add, x, axes)?;
        let count: usize = axes.iter().map(|&axis| x.size(axis)).product();
        self.with_number(Binary::Div, &sum, count as f64)
    }

    /// Joins signals along an axis. Where they have no inner digit on it, their cells stay apart.
    pub(super) fn concat(&mut self, parts: &[Signal], axis: usize) -> Outcome {
        let has_inner = |part: &Signal| part.axes[axis].iter().any(|digit| !digit.is_outer);
        let is_outer = !parts.iter().any(|part| !part.is_constant() && has_inner(part));
        let parts = parts.iter().map(|part| part.turned([axis], is_outer)).collect_vec();
        let parts = self.aligned(&parts, (0..parts[0].rank()).filter(|&other| other != axis))?;
        let mut cuts = parts[0].cuts();
        cuts[axis] = whole(parts.iter().map(|part| part.size(axis)).sum(), is_outer);
        let rows = cuts[..axis].iter().map(|cut| size_of_kind(cut, is_outer)).product();
        if !is_outer {
            return self.each_cell(&parts, &cuts, |graph, nodes, shape| match nodes {
                [only] => *only,
                _ => graph.add(Op::Concat { rows }, nodes, shape),
            });
        }
        let grids: Vec<_> = parts.iter().map(|part| part.grid(&mut self.graph)).try_collect()?;
        let row = |row: usize| {
            grids.iter().flat_map(move |grid| &grid[row * grid.len() / rows..][..grid.len() / rows])
        };
        let joined = Signal::new(&cuts, (0..rows).flat_map(row).copied().collect());

        // Parts of one sample at one step are better computed as one from here on. If there is one
        // for each step, though, they may be steps that look ahead, and that must stay visible.
        let moment = |cell: &Cell| Some((cell.sample?, self.graph[cell.node].step?));
        let is_together = self.time_axis.is_some_and(|time| self.input_shape[time] != parts.len())
            && parts.iter().all(|part| part.size(axis) == 1)
            && grids.iter().all(|grid| {
                grid.iter()
                    .zip(&grids[0])
                    .all(|(a, b)| moment(a).is_some() && moment(a) == moment(b))
            });
        Ok(joined.turned(is_together.then_some(axis), false))
    }
}
