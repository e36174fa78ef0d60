//! Reading and writing strided views of a storage.

use super::shuffle::{Source, shuffle};
use super::signal::{Digit, Signal, cell_shape, common_cut, walk};
use super::{Cell, Outcome};
use crate::graph::Graph;
use crate::strides::{self, Stride};
use itertools::Itertools;

/// A view of a signal whose elements are counted row by row, as those of a storage are.
pub fn view(graph: &mut Graph, whole: &Signal, offset: usize, axes: &[Stride]) -> Outcome {
    if let Some(found) = locate(whole, offset, axes) {
        return Ok(found);
    }
    let shape: Vec<_> = axes.iter().map(|axis| axis.0).collect();
    let sources = strides::collect(offset, axes, |index| Source::Element { operand: 0, index });
    shuffle(graph, std::slice::from_ref(whole), &sources, &shape)
}

pub fn reshape(graph: &mut Graph, signal: &Signal, shape: &[usize]) -> Outcome {
    match locate(signal, 0, &strides::row_major(shape)) {
        Some(found) => Ok(found),
        None => {
            let settled = signal.settled(graph)?;
            view(graph, &settled, 0, &strides::row_major(shape))
        }
    }
}

/// The view in terms of the signal's digits, if no index of it carries from one digit to the next.
fn locate(whole: &Signal, mut offset: usize, axes: &[Stride]) -> Option<Signal> {
    let join = |slow: Digit, fast: Digit| match fast.scaled(slow.size, fast.size) == slow {
        true => Ok(fast.scaled(slow.size * fast.size, 1)),
        false => Err((slow, fast)),
    };
    let digits: Vec<_> = whole.axes.iter().flatten().copied().coalesce(join).collect();
    let places = strides::row_major(&digits.iter().map(|digit| digit.size).collect_vec());

    let mut found = whole.with_axes(Vec::new());
    // The highest value that each digit takes in the view.
    let mut highest = Vec::new();
    for (digit, (_, place)) in digits.iter().zip(&places) {
        highest.push(offset / place);
        found.first_cell += offset / place * digit.cells;
        found.first_element += offset / place * digit.elements;
        offset %= place;
    }
    for &(mut size, mut stride) in axes {
        let mut axis = Vec::new();
        if stride == 0 && size > 1 {
            axis.push(Digit::repeating(size, false));
        }
        while stride != 0 && size > 1 {
            let index = places.iter().position(|&(_, place)| place <= stride)?;
            let (digit, place) = (digits[index], places[index].1);
            let factor = stride.is_multiple_of(place).then_some(stride / place)?;
            let taken = if (size - 1) * factor < digit.size { size } else { digit.size / factor };
            if taken < 2 || !size.is_multiple_of(taken) {
                return None;
            }
            highest[index] += (taken - 1) * factor;
            axis.insert(0, digit.scaled(taken, factor));
            (size, stride) = (size / taken, stride * taken);
        }
        found.axes.push(axis);
    }
    digits.iter().zip(highest).all(|(digit, highest)| highest < digit.size).then_some(found)
}

/// The storage of `count` elements that a view holds, if it covers all of it.
pub fn covering(value: &Signal, axes: &[Stride], count: usize) -> Option<Signal> {
    let order =
        (0..axes.len()).sorted_by_key(|&axis| std::cmp::Reverse(axes[axis].1)).collect_vec();
    let in_order = strides::merged(&order.iter().map(|&axis| axes[axis]).collect_vec());
    let is_dense = matches!(in_order[..], [] | [(_, 1)]) && strides::count(axes) == count;
    is_dense.then(|| value.permuted(order))
}

/// Cuts a storage of constants so that a view of it can take the value's cells whole. Only those of
/// its axes stay inner along which the view has inner digits.
///
/// So `result[:, t] = spikes` makes an outer axis of the steps.
pub fn cut_for(storage: &Signal, value: &Signal, axes: &[Stride]) -> Signal {
    let mut inner_strides = Vec::new();
    for (digits, &(_, mut stride)) in value.axes.iter().zip(axes) {
        for digit in digits.iter().rev() {
            inner_strides.extend((!digit.is_outer).then_some(stride..stride * digit.size));
            stride *= digit.size;
        }
    }
    let places = strides::row_major(&storage.shape());
    let is_outer = |&axis: &usize| {
        let (size, place) = places[axis];
        inner_strides.iter().all(|inner| inner.end <= place || inner.start >= place * size)
    };
    storage.turned((0..storage.rank()).filter(is_outer), true)
}

/// The storage after a value has been written to a view of it.
pub fn overwrite(
    graph: &mut Graph,
    storage: &Signal,
    (offset, axes): (usize, &[Stride]),
    value: &Signal,
) -> Outcome {
    let is_settled = {
        let plain = Signal::new(&storage.cuts(), Vec::new());
        (&plain.axes, 0, 0) == (&storage.axes, storage.first_cell, storage.first_element)
            && graph[storage.cells[0].node].count()
                == cell_shape(&storage.cuts()).iter().product::<usize>()
    };
    let storage = if is_settled { storage.clone() } else { storage.settled(graph)? };
    let fits = |target: &Signal| {
        let is_cut_enough =
            |axis| common_cut([target.cut(axis), value.cut(axis)]) == target.cut(axis);
        (0..target.rank()).all(|axis| is_cut_enough(axis) || value.is_constant())
    };
    let Some(target) = locate(&storage, offset, axes).filter(fits) else {
        return overwrite_elements(graph, storage, (offset, axes), value);
    };

    let digits = || target.axes.iter().flatten();
    let outer = walk(digits().filter(|digit| digit.is_outer), |digit| digit.cells);
    let inner = walk(digits().filter(|digit| !digit.is_outer), |digit| digit.elements);
    let shape = cell_shape(&storage.cuts());
    let count: usize = shape.iter().product();
    let is_whole =
        strides::count(&inner) == count && matches!(strides::merged(&inner)[..], [] | [(_, 1)]);
    // Where each element of a new cell is among the old cell's elements followed by the value's.
    let mut indices: Vec<u32> = Vec::new();
    if !is_whole {
        indices.extend(0..count as u32);
        for (index, at) in strides::positions(target.first_element, &inner).into_iter().enumerate()
        {
            indices[at] = (count + index) as u32;
        }
    }
    let mut cells = storage.cells.to_vec();
    let written = value.recut(graph, &target.cuts())?.grid(graph)?;
    for (at, new) in strides::positions(target.first_cell, &outer).into_iter().zip(written) {
        cells[at] = if is_whole {
            new
        } else if strides::count(&inner) == count {
            let indices = indices.iter().map(|index| index - count as u32).collect();
            Cell { node: graph.gather(new.node, indices, &shape), ..new }
        } else {
            let both = graph.join(&[cells[at].node, new.node]);
            Cell::from_operands(graph.gather(both, indices.clone(), &shape), &[cells[at], new])?
        };
    }
    Ok(Signal::new(&storage.cuts(), cells))
}

fn overwrite_elements(
    graph: &mut Graph,
    storage: Signal,
    (offset, axes): (usize, &[Stride]),
    value: &Signal,
) -> Outcome {
    let shape = storage.shape();
    let kept = (0..shape.iter().product()).map(|index| Source::Element { operand: 0, index });
    let mut sources = kept.collect_vec();
    for (index, at) in strides::positions(offset, axes).into_iter().enumerate() {
        sources[at] = Source::Element { operand: 1, index };
    }
    shuffle(graph, &[storage, value.clone()], &sources, &shape)
}
