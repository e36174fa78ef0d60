//! Walks over the elements of strided arrays.

/// An axis of an array: its number of elements, and the distance between them.
pub type Stride = (usize, usize);

/// Visits the position of each element, row by row.
pub fn for_each_position(start: usize, axes: &[Stride], visit: &mut impl FnMut(usize)) {
    match axes {
        [] => visit(start),
        [(size, stride)] => (0..*size).for_each(|index| visit(start + index * stride)),
        [(size, stride), rest @ ..] => {
            (0..*size).for_each(|index| for_each_position(start + index * stride, rest, visit));
        }
    }
}

/// What `read` gives for the position of each element, row by row.
pub fn collect<T>(start: usize, axes: &[Stride], mut read: impl FnMut(usize) -> T) -> Vec<T> {
    let mut all = Vec::with_capacity(count(axes));
    for_each_position(start, &merged(axes), &mut |position| all.push(read(position)));
    all
}

pub fn positions(start: usize, axes: &[Stride]) -> Vec<usize> {
    collect(start, axes, |position| position)
}

pub fn count(axes: &[Stride]) -> usize {
    axes.iter().map(|(size, _)| size).product()
}

/// The same walk in as few axes as possible.
pub fn merged(axes: &[Stride]) -> Vec<Stride> {
    let mut merged: Vec<Stride> = Vec::new();
    for &(size, stride) in axes.iter().filter(|(size, _)| *size != 1) {
        match merged.last_mut() {
            Some(last) if last.1 == size * stride => *last = (last.0 * size, stride),
            _ => merged.push((size, stride)),
        }
    }
    merged
}

/// The axes of an array whose elements lie row by row.
pub fn row_major(shape: &[usize]) -> Vec<Stride> {
    (0..shape.len()).map(|axis| (shape[axis], shape[axis + 1..].iter().product())).collect()
}
