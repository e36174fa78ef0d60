//! Slices, transposes, broadcasts, concatenations and other shuffles.

use super::{Emitter, floats, integer_tensor, signed};
use crate::graph::Id;
use crate::strides::{self, Stride};
use itertools::Itertools;
use melior::ir::Value;
use mlir_bridge::dialect::tensor;
use mlir_snn::dialect::forms::{self, Slice};
use mlir_snn::dialect::{self as snn};

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    /// A slice, then a transpose and then a broadcast, each only if it is needed.
    pub(super) fn strided(&mut self, id: Id, offset: usize, axes: &[Stride]) -> Value<'c, 'a> {
        let count = self.network[self.network[id].operands[0]].count();
        let moving = axes.iter().copied().filter(|axis| axis.1 != 0).collect_vec();
        let order = (0..moving.len())
            .sorted_by_key(|&axis| std::cmp::Reverse(moving[axis].1))
            .collect_vec();
        let Some((shape, slice)) =
            as_box(count, offset, &order.iter().map(|&axis| moving[axis]).collect_vec())
        else {
            return self.gather(id, &strides::collect(offset, axes, |at| at as u32));
        };
        let (b, mut x) = (self.builder(id), self.operand(id, 0, &shape));
        if slice.shape() != shape {
            x = slice.extract(b, x, &slice.shape());
        }
        let mut full = axes.iter().map(|axis| axis.0).collect_vec();
        let mut added = axes.iter().positions(|axis| axis.1 == 0).collect_vec();
        if moving.is_empty() {
            (full, added) = (vec![1, strides::count(axes)], vec![1]);
        } else {
            x = forms::reshape(b, x, &order.iter().map(|&axis| moving[axis].0).collect_vec());
            x = forms::transpose(
                b,
                x,
                &(0..order.len()).sorted_by_key(|&place| order[place]).collect_vec(),
            );
        }
        if strides::count(axes) == 1 { x } else { forms::broadcast(b, x, &full, &added) }
    }

    pub(super) fn gather(&mut self, id: Id, indices: &[u32]) -> Value<'c, 'a> {
        let (b, shape, source) = (self.builder(id), self.shape(id), self.network[id].operands[0]);
        let x = self.value(source, &self.shape(source));
        b.value(snn::gather(
            x,
            integer_tensor(b, indices.to_vec(), &shape),
            forms::empty(b, &floats(&shape)),
        ))
    }

    pub(super) fn concat(&mut self, id: Id, rows: usize) -> Value<'c, 'a> {
        if let Some(taps) = self.delay_line(id).filter(|_| rows == 1) {
            return taps;
        }
        // Where the parts are whole channels of the result, they keep its other axes.
        let (network, own) = (self.network, self.shape(id));
        let counts =
            network[id].operands.iter().map(|&part| network[part].count() / rows).collect_vec();
        let fits = |&axis: &usize| {
            let after: usize = own[axis + 1..].iter().product();
            own[..axis].iter().product::<usize>() == rows
                && counts.iter().all(|count| count.is_multiple_of(after))
        };
        let (whole, axis) = match (0..own.len()).find(fits) {
            Some(axis) => (own, axis),
            None => (vec![rows, counts.iter().sum()], 1),
        };
        let part = |(position, count): (usize, &usize)| {
            let mut shape = whole.clone();
            shape[axis] = count / whole[axis + 1..].iter().product::<usize>();
            self.operand(id, position, &shape)
        };
        let parts = counts.iter().enumerate().map(part).collect_vec();
        let b = self.builder(id);
        b.value(tensor::concat(floats(&whole).tensor(b.context()), &parts, axis as i64))
    }
}

/// A shape for `count` elements, and the box in it that these axes walk. Their strides must fall.
fn as_box(count: usize, offset: usize, axes: &[Stride]) -> Option<(Vec<usize>, Slice)> {
    let mut axes = axes.to_vec();
    if axes.last().is_none_or(|axis| axis.1 != 1) {
        axes.push((1, 1));
    }
    let (mut shape, mut offsets, mut enclosing) = (Vec::new(), Vec::new(), count);
    for &(size, stride) in &axes {
        let start = offset % enclosing / stride;
        if !enclosing.is_multiple_of(stride) || start + size > enclosing / stride {
            return None;
        }
        shape.push(enclosing / stride);
        offsets.push(start);
        enclosing = stride;
    }
    let sizes = signed(axes.iter().map(|axis| axis.0).collect());
    Some((shape, Slice { offsets: signed(offsets), strides: vec![1; sizes.len()], sizes }))
}
