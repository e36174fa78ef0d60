//! Which operands an op writes, and how upstream's ops go through theirs.

use super::forms::results;
use super::types::{is_bit, shaped};
use super::{Op, StatefulOpInterface};
use itertools::Itertools;
use melior::ir::operation::OperationLike;
use melior::ir::{AffineMap, BlockRef, OperationRef, Value, ValueLike};
use mlir_bridge::dialect::{arith, linalg, math};
use mlir_bridge::ods::{List, attribute};
use mlir_bridge::{Element, View, operations};
use std::ops::Range;

/// The positions of the operands that an `snn` op writes.
pub struct Written {
    pub output: usize,
    pub states: Range<usize>,
}

impl Written {
    /// `None` for any other op, and for the two that exist only on tensors.
    pub fn of(op: OperationRef) -> Option<Self> {
        let last = op.operand_count().checked_sub(1)?;
        if let Some(stateful) = StatefulOpInterface::cast(op) {
            let output = 1 + stateful.state_count();
            return Some(Self { output, states: 1..output });
        }
        let op = Op::cast(op)?;
        let states = if matches!(op, Op::Delay(_)) { last - 2..last } else { 0..0 };
        (!matches!(op, Op::View(_) | Op::Events(_))).then_some(Self { output: last, states })
    }

    /// The positions in the order of the results on tensors.
    pub fn in_order(&self) -> impl Iterator<Item = usize> + use<> {
        [self.output].into_iter().chain(self.states.clone())
    }
}

/// The positions of the outputs of a `linalg` op that is a nest of loops.
pub fn linalg_outputs(op: OperationRef) -> Option<Range<usize>> {
    let (view, count) = (linalg::Op::cast(op)?, op.operand_count());
    if op.region_count() == 0 && !matches!(view, linalg::Op::Softmax(_)) {
        return None;
    }
    let outputs = match attribute::<[i32]>(op, "operandSegmentSizes") {
        Some(&[_, outputs]) => outputs as usize,
        _ if matches!(view, linalg::Op::Reduce(_)) => count / 2,
        _ => 1,
    };
    Some(count.checked_sub(outputs)?..count)
}

/// The positions of the operands that an `snn` or `linalg` op writes. On tensors it has a result
/// for each, in this order.
pub fn destinations(op: OperationRef) -> Option<Vec<usize>> {
    let of_snn = Written::of(op).map(|written| written.in_order().collect());
    of_snn.or_else(|| Some(linalg_outputs(op)?.collect()))
}

/// The operands whose values an op on tensors needs. An `snn` op's `out(...)` is not one.
pub fn sources<'c: 'a, 'a>(op: OperationRef<'c, 'a>) -> Vec<Value<'c, 'a>> {
    let output = Written::of(op).map(|written| written.output);
    op.operands().enumerate().filter(|&(index, _)| Some(index) != output).map(|(_, x)| x).collect()
}

/// Whether it is an `arith` or `math` op that gives one result, element by element.
pub fn is_arithmetic(op: OperationRef) -> bool {
    let traits = arith::Op::cast(op).map(arith::Op::traits);
    let traits = traits.or_else(|| math::Op::cast(op).map(math::Op::traits));
    op.result_count() == 1 && traits.is_some_and(|traits| traits.contains(&"Elementwise"))
}

/// Whether the region of a `linalg` op holds only arithmetic on numbers, and constants.
pub fn is_arithmetic_only(body: BlockRef) -> bool {
    operations(body).all(|op| {
        let is_number =
            |value: Value| Element::of(value.r#type()).is_some() || is_bit(value.r#type());
        let is_known = is_arithmetic(op)
            || arith::ConstantOp::cast(op).is_some()
            || linalg::YieldOp::cast(op).is_some();
        is_known && op.operands().chain(results(op)).all(is_number)
    })
}

/// The number of a `linalg` op's loops and, for each axis of each operand, the loop that runs along
/// it. `None` unless each axis is indexed by a plain counter, and by one of its own.
pub fn loops_of_operands(op: OperationRef) -> Option<(usize, Vec<Vec<usize>>)> {
    let of_map = |map: AffineMap| {
        let indices = (0..map.result_count()).flat_map(|index| map.result(index));
        let axes: Option<Vec<_>> =
            indices.map(|index| index.is_dim().then(|| index.dim_position())).collect();
        axes.filter(|axes| axes.iter().all_unique())
    };
    if let Some(maps) =
        attribute::<List<AffineMap>>(op, "indexing_maps").filter(|maps| !maps.is_empty())
    {
        return Some((maps[0].dim_count(), maps.into_iter().map(of_map).collect::<Option<_>>()?));
    }
    Some(match linalg::Op::cast(op)? {
        linalg::Op::Matmul(_) => (3, vec![vec![0, 2], vec![2, 1], vec![0, 1]]),
        linalg::Op::BatchMatmul(_) => (4, vec![vec![0, 1, 3], vec![0, 3, 2], vec![0, 1, 2]]),
        linalg::Op::Reduce(reduce) if op.operand_count() == 2 => {
            let all = 0..shaped(reduce.inputs()[0]).shape.len();
            let kept = all.clone().filter(|&axis| !reduce.dimensions().contains(&(axis as i64)));
            (all.end, vec![all.collect(), kept.collect()])
        }
        _ => return None,
    })
}
