//! Any fixed movement of elements, followed element by element. It is the slow way, for what digits
//! cannot describe.

use super::Outcome;
use super::signal::{Cell, Signal, cell_shape, walk, whole};
use crate::graph::{Constant, Graph};
use crate::strides;
use foldhash::{HashMap, HashMapExt};
use itertools::Itertools;

/// Where an element of the result comes from.
#[derive(Clone, Copy)]
pub enum Source {
    /// An operand's element, counted row by row.
    Element {
        operand: usize,
        index: usize,
    },
    Number(f32),
}

/// Where each element of an operand is: its cell, and its place in that.
struct Places {
    cells: Vec<u32>,
    elements: Vec<u32>,
}

impl Places {
    fn of(signal: &Signal) -> Self {
        let digits = || signal.axes.iter().flatten();
        let (cells, elements) =
            (walk(digits(), |digit| digit.cells), walk(digits(), |digit| digit.elements));
        Self {
            cells: strides::collect(signal.first_cell, &cells, |at| at as u32),
            elements: strides::collect(signal.first_element, &elements, |at| at as u32),
        }
    }
}

/// The tensor of this shape whose elements come from `sources`, row by row.
pub fn shuffle(
    graph: &mut Graph,
    operands: &[Signal],
    sources: &[Source],
    shape: &[usize],
) -> Outcome {
    let operands: Vec<_> = operands.iter().map(|operand| operand.settled(graph)).try_collect()?;
    let places = operands.iter().map(Places::of).collect_vec();
    let axes = strides::row_major(shape);
    let is_outer =
        (0..shape.len()).map(|axis| crosses_cells(&places, sources, &axes, axis)).collect_vec();
    let of_kind = |outer| {
        (0..shape.len()).filter(|&at| is_outer[at] == outer).map(|at| axes[at]).collect_vec()
    };
    let cuts = shape.iter().zip(&is_outer).map(|(&size, &outer)| whole(size, outer)).collect_vec();

    let mut cells = Vec::new();
    for start in strides::positions(0, &of_kind(true)) {
        let elements = strides::collect(start, &of_kind(false), |at| match sources[at] {
            Source::Number(number) => Err(number),
            Source::Element { operand, index } => {
                let cell = operands[operand].cells[places[operand].cells[index] as usize];
                let element = places[operand].elements[index];
                let constant = graph[cell.node].op.constant();
                constant.map_or(Ok((cell, element)), |all| Err(all.at(element as usize)))
            }
        });
        cells.push(gather(graph, &elements, &cell_shape(&cuts))?);
    }
    Ok(Signal::new(&cuts, cells))
}

/// Whether some line along the axis takes from two cells of one operand.
fn crosses_cells(
    places: &[Places],
    sources: &[Source],
    axes: &[strides::Stride],
    axis: usize,
) -> bool {
    let (size, stride) = axes[axis];
    let others = [&axes[..axis], &axes[axis + 1..]].concat();
    let mut seen = vec![None; places.len()];
    strides::positions(0, &others).into_iter().any(|start| {
        seen.fill(None);
        (0..size).any(|step| match sources[start + step * stride] {
            Source::Number(_) => false,
            Source::Element { operand, index } => {
                let cell = places[operand].cells[index];
                *seen[operand].get_or_insert(cell) != cell
            }
        })
    })
}

/// The cell with these elements. Each is a place in another cell, or else a number.
fn gather(
    graph: &mut Graph,
    elements: &[Result<(Cell, u32), f32>],
    shape: &[usize],
) -> Outcome<Cell> {
    let cells = elements.iter().flatten().map(|element| element.0).dedup().unique().collect_vec();
    let numbers = elements.iter().filter_map(|element| element.err());
    if cells.is_empty() {
        return Ok(Cell {
            node: graph.constant(Constant::new(numbers.collect()), shape),
            sample: None,
        });
    }
    let (mut starts, mut end) = (HashMap::new(), 0);
    for cell in &cells {
        starts.insert(cell.node, end);
        end += graph[cell.node].count() as u32;
    }
    let numbers = numbers.map(f32::to_bits).dedup().unique().collect_vec();
    let number_places: HashMap<_, _> = numbers.iter().copied().zip(end..).collect();
    let indices = elements.iter().map(|element| match element {
        Ok((cell, place)) => starts[&cell.node] + place,
        Err(number) => number_places[&number.to_bits()],
    });
    let mut parts = cells.iter().map(|cell| cell.node).collect_vec();
    if !numbers.is_empty() {
        let constant = Constant::new(numbers.iter().copied().map(f32::from_bits).collect());
        parts.push(graph.constant(constant, &[numbers.len()]));
    }
    let joined = graph.join(&parts);
    Cell::from_operands(graph.gather(joined, indices.collect(), shape), &cells)
}
