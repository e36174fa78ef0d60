//! A tensor, as the nodes that hold its elements.
//!
//! A tensor of `[steps * samples, channels, width]` is cut into one *cell* for each step and sample,
//! and each cell is a node of `[channels, width]`. To describe that, an index along an axis is
//! written in *digits*: here the first axis has a digit for the step and one for the sample. An
//! *outer* digit chooses among cells, and an *inner* one among the elements of a cell. So the
//! description is small however large the tensor, and views change nothing but the digits.

use crate::graph::{Constant, Graph, Id};
use crate::refusal::Reason;
use crate::strides::{self, Stride};
use itertools::Itertools;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cell {
    pub node: Id,
    /// `None` if it does not depend on the input.
    pub sample: Option<usize>,
}

impl Cell {
    /// The cell of a node that is computed from these.
    pub fn from_operands(node: Id, operands: &[Self]) -> Result<Self, Reason> {
        let sample = operands.iter().filter_map(|cell| cell.sample).dedup().at_most_one();
        Ok(Self { node, sample: sample.map_err(|_| Reason::SamplesMix)? })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Digit {
    pub size: usize,
    /// Whether ops are to be applied to each of its values apart.
    pub is_outer: bool,
    /// How far one step of it moves in the list of cells.
    pub cells: usize,
    /// How far one step of it moves within a cell.
    pub elements: usize,
}

impl Digit {
    /// A digit along which nothing changes.
    pub fn repeating(size: usize, is_outer: bool) -> Self {
        Self { size, is_outer, cells: 0, elements: 0 }
    }

    /// A digit of `size` steps that are each `factor` of this one's.
    pub fn scaled(self, size: usize, factor: usize) -> Self {
        Self { size, cells: self.cells * factor, elements: self.elements * factor, ..self }
    }
}

/// How one axis is cut: the sizes of its digits, the slowest first, and whether each is outer.
pub type Cut = Vec<(usize, bool)>;

/// The cut of an axis that is all of one kind.
pub fn whole(size: usize, is_outer: bool) -> Cut {
    if size == 1 { Vec::new() } else { vec![(size, is_outer)] }
}

/// The shape of the cells of a tensor that is cut so.
pub fn cell_shape(cuts: &[Cut]) -> Vec<usize> {
    let has_inner = |cut: &&Cut| cut.is_empty() || cut.iter().any(|digit| !digit.1);
    cuts.iter().filter(has_inner).map(|cut| size_of_kind(cut, false)).collect()
}

/// The number of indices that the outer digits of an axis make, or the inner ones.
pub fn size_of_kind(cut: &Cut, is_outer: bool) -> usize {
    cut.iter().filter(|digit| digit.1 == is_outer).map(|digit| digit.0).product()
}

#[derive(Clone)]
pub struct Signal {
    /// The digits of each axis, the slowest first. None has the size 1.
    pub axes: Vec<Vec<Digit>>,
    /// They all have the same number of elements.
    pub cells: Arc<[Cell]>,
    pub first_cell: usize,
    pub first_element: usize,
}

impl Signal {
    /// A tensor whose cells, and the elements of each, lie row by row.
    pub fn new(cuts: &[Cut], cells: Vec<Cell>) -> Self {
        let digits =
            |cut: &Cut| cut.iter().map(|&(size, outer)| Digit::repeating(size, outer)).collect();
        let mut axes: Vec<Vec<_>> = cuts.iter().map(digits).collect();
        let (mut outer, mut inner) = (1, 1);
        for digit in axes.iter_mut().flatten().rev() {
            if digit.is_outer {
                digit.cells = outer;
                outer *= digit.size;
            } else {
                digit.elements = inner;
                inner *= digit.size;
            }
        }
        Self { axes, cells: cells.into(), first_cell: 0, first_element: 0 }
    }

    pub fn constant(graph: &mut Graph, constant: Constant, shape: &[usize]) -> Self {
        let cuts: Vec<_> = shape.iter().map(|&size| whole(size, false)).collect();
        Self::new(&cuts, vec![Cell { node: graph.constant(constant, shape), sample: None }])
    }

    pub fn rank(&self) -> usize {
        self.axes.len()
    }

    pub fn size(&self, axis: usize) -> usize {
        self.axes[axis].iter().map(|digit| digit.size).product()
    }

    pub fn shape(&self) -> Vec<usize> {
        (0..self.rank()).map(|axis| self.size(axis)).collect()
    }

    pub fn is_constant(&self) -> bool {
        self.cells.iter().all(|cell| cell.sample.is_none())
    }

    /// Whether the axis has digits, and all are outer.
    pub fn is_outer(&self, axis: usize) -> bool {
        matches!(self.cut(axis)[..], [(_, true)])
    }

    pub fn cut(&self, axis: usize) -> Cut {
        let digits = self.axes[axis].iter().map(|digit| (digit.size, digit.is_outer));
        digits
            .coalesce(|a, b| if a.1 == b.1 { Ok((a.0 * b.0, a.1)) } else { Err((a, b)) })
            .collect()
    }

    pub fn cuts(&self) -> Vec<Cut> {
        (0..self.rank()).map(|axis| self.cut(axis)).collect()
    }

    pub fn with_axes(&self, axes: Vec<Vec<Digit>>) -> Self {
        Self { axes, cells: self.cells.clone(), ..*self }
    }

    /// Its axis `n` is this one's axis `order[n]`. An axis that is left out stays at its index 0.
    pub fn permuted(&self, order: impl IntoIterator<Item = usize>) -> Self {
        self.with_axes(order.into_iter().map(|axis| self.axes[axis].clone()).collect())
    }

    pub fn swapped(&self, first: usize, second: usize) -> Self {
        let mut swapped = self.clone();
        swapped.axes.swap(first, second);
        swapped
    }

    /// With a new axis of size 1.
    pub fn unsqueezed(&self, axis: usize) -> Self {
        let mut unsqueezed = self.clone();
        unsqueezed.axes.insert(axis, Vec::new());
        unsqueezed
    }

    pub fn broadcast(&self, shape: &[usize]) -> Self {
        let missing = std::iter::repeat_n(Vec::new(), shape.len() - self.rank());
        let mut axes: Vec<_> = missing.chain(self.axes.iter().cloned()).collect();
        for (digits, &size) in axes.iter_mut().zip(shape) {
            if digits.is_empty() && size > 1 {
                digits.push(Digit::repeating(size, false));
            }
        }
        self.with_axes(axes)
    }

    /// With these axes wholly inner, so that each cell spans them, or wholly outer.
    pub fn turned(&self, axes: impl IntoIterator<Item = usize>, is_outer: bool) -> Self {
        let mut turned = self.clone();
        for axis in axes {
            turned.axes[axis].iter_mut().for_each(|digit| digit.is_outer = is_outer);
        }
        turned
    }

    /// The elements at one index of an axis, which stays with the size 1.
    pub fn at(&self, axis: usize, mut index: usize) -> Self {
        let mut part = self.clone();
        for digit in std::mem::take(&mut part.axes[axis]).iter().rev() {
            part.first_cell += index % digit.size * digit.cells;
            part.first_element += index % digit.size * digit.elements;
            index /= digit.size;
        }
        part
    }

    /// The same tensor with each axis cut so.
    pub fn recut(&self, graph: &mut Graph, cuts: &[Cut]) -> Result<Self, Reason> {
        let attempt = |signal: &Self| {
            let axes = signal.axes.iter().zip(cuts).map(|(digits, cut)| split(digits, cut));
            Some(signal.with_axes(axes.collect::<Option<_>>()?))
        };
        match attempt(self) {
            Some(signal) => Ok(signal),
            None => attempt(&self.settled(graph)?).ok_or(Reason::SamplesMix),
        }
    }

    /// The same tensor, with cells and elements that lie row by row.
    pub fn settled(&self, graph: &mut Graph) -> Result<Self, Reason> {
        Ok(Self::new(&self.cuts(), self.grid(graph)?))
    }

    /// A cell for each value of the outer digits, row by row, with the elements of the inner ones.
    pub fn grid(&self, graph: &mut Graph) -> Result<Vec<Cell>, Reason> {
        let digits = || self.axes.iter().flatten();
        let outer = || digits().filter(|digit| digit.is_outer);
        let inner: Vec<_> = digits().filter(|digit| !digit.is_outer).copied().collect();
        let shape = cell_shape(&self.cuts());
        let cells = strides::positions(self.first_cell, &walk(outer(), |digit| digit.cells));
        let elements =
            strides::positions(self.first_element, &walk(outer(), |digit| digit.elements));
        let mut grid: Vec<Cell> = Vec::with_capacity(cells.len());
        for (cell, element) in cells.into_iter().zip(elements) {
            let cell = self.cell(graph, (cell, element), &inner, &shape)?;
            let is_near =
                |other: &&Cell| match [cell, **other].map(|cell| graph[cell.node].op.constant()) {
                    [Some(new), Some(old)] => new.is_near(old, graph[cell.node].count()),
                    _ => false,
                };
            grid.push(
                *grid.first().filter(is_near).or(grid.last().filter(is_near)).unwrap_or(&cell),
            );
        }
        Ok(grid)
    }

    /// The cell that starts at this cell and element, and spans the digits.
    fn cell(
        &self,
        graph: &mut Graph,
        (cell, element): (usize, usize),
        digits: &[Digit],
        shape: &[usize],
    ) -> Result<Cell, Reason> {
        let (across, within): (Vec<&Digit>, Vec<_>) =
            digits.iter().partition(|digit| digit.cells != 0);
        let within = walk(within, |digit| digit.elements);
        if across.is_empty() {
            let Cell { node, sample } = self.cells[cell];
            return Ok(Cell { node: graph.strided(node, element, &within, shape), sample });
        }

        // It spans several cells. Join what it takes of each, and then put the digits in order.
        let part_size = strides::count(&within);
        let cells =
            strides::collect(cell, &walk(across.clone(), |digit| digit.cells), |at| self.cells[at]);
        let elements = strides::positions(element, &walk(across, |digit| digit.elements));
        let parts = cells.iter().zip(elements);
        let parts =
            parts.map(|(cell, start)| graph.strided(cell.node, start, &within, &[part_size]));
        let parts: Vec<_> = parts.collect();
        let mut next = [1, part_size];
        let mut order = walk(digits, |_| 0);
        for (digit, (_, stride)) in digits.iter().zip(&mut order).rev() {
            let next = &mut next[usize::from(digit.cells != 0)];
            *stride = *next;
            *next *= digit.size;
        }
        let joined = graph.join(&parts);
        Cell::from_operands(graph.strided(joined, 0, &order, shape), &cells)
    }
}

/// The digits as the axes of an array.
pub fn walk<'d>(
    digits: impl IntoIterator<Item = &'d Digit>,
    stride: impl Fn(&Digit) -> usize,
) -> Vec<Stride> {
    digits.into_iter().map(|digit| (digit.size, stride(digit))).collect()
}

/// The digits of an axis, split where the cut has its borders, and of the kinds that it says.
fn split(digits: &[Digit], cut: &Cut) -> Option<Vec<Digit>> {
    let mut pending: Vec<_> = digits.iter().rev().copied().collect();
    let mut split = Vec::new();
    for &(mut size, is_outer) in cut {
        while size > 1 {
            let mut digit = pending.pop()?;
            if digit.size > size && digit.size.is_multiple_of(size) {
                pending.push(digit.scaled(digit.size / size, 1));
                digit = digit.scaled(size, digit.size / size);
            }
            size = size.is_multiple_of(digit.size).then_some(size / digit.size)?;
            split.push(Digit { is_outer, ..digit });
        }
    }
    Some(split)
}

/// The cut of an axis in which a digit is outer if it is so in any of these cuts.
pub fn common_cut(cuts: impl IntoIterator<Item = Cut>) -> Cut {
    // Each digit as the range of strides that it covers.
    let (mut borders, mut outer) = (vec![1], Vec::new());
    for cut in cuts {
        let mut stride = 1;
        for &(size, is_outer) in cut.iter().rev() {
            outer.extend(is_outer.then_some(stride..stride * size));
            stride *= size;
            borders.push(stride);
        }
    }
    let borders: Vec<usize> = borders.into_iter().sorted().rev().dedup().collect();
    if borders.iter().tuple_windows().any(|(high, &low)| !high.is_multiple_of(low)) {
        return whole(borders[0], true);
    }
    let is_outer = |low| outer.iter().any(|range| range.contains(low));
    let digits = borders.iter().tuple_windows().map(|(high, low)| (high / low, is_outer(low)));
    digits.coalesce(|a, b| if a.1 == b.1 { Ok((a.0 * b.0, a.1)) } else { Err((a, b)) }).collect()
}
