//! A gather as transposes of square blocks, each as many vectors as a vector has lanes.
//!
//! That is what takes a feature map from channels first to channels last, or back. Shuffling
//! registers is several times quicker than fetching each element by itself.

use super::layout::{HOLE, Layout, source_slots};
use crate::dialect::{GatherOp, constant, shaped};

pub struct Transposition {
    /// For each block, its first slot in the input and in the output. Blocks may overlap.
    pub blocks: Vec<[u32; 2]>,
    /// The slots from one of a block's vectors to the next, in the input and in the output.
    pub strides: [usize; 2],
}

/// The input's element for each element of a gather's output.
pub fn gathered_elements(op: GatherOp) -> Vec<u32> {
    let indices = constant(op.indices()).expect("the check has seen that they are constant");
    let last = shaped(op.input()).count() as i32 - 1;
    bytemuck::cast_slice(indices.bytes())
        .iter()
        .map(|&index: &i32| index.clamp(0, last) as u32)
        .collect()
}

impl Transposition {
    /// The blocks that cover a gather from one layout to another, if there are such.
    pub fn of(op: GatherOp, from: &Layout, to: &Layout) -> Option<Self> {
        let (sources, side) =
            (source_slots(from, to, [gathered_elements(op)].into_iter()), to.lanes);
        let first = *sources.first().filter(|&&first| first != HOLE && side > 1)? as usize;
        let across =
            (*sources.get(1)? as usize).checked_sub(first).filter(|&stride| stride >= side)?;
        let down = sources.iter().position(|&source| source as usize == first + 1)?;
        // Whether the output has, this many vectors and lanes from `slot`, what a block would put there.
        let fits = |slot: usize, vector: usize, lane: usize| {
            let wanted = sources[slot] as usize + vector + lane * across;
            let found = sources.get(slot + vector * down + lane).filter(|&&found| found != HOLE);
            found.is_some_and(|&found| found as usize == wanted)
        };

        let (mut blocks, mut is_covered) = (Vec::new(), vec![false; sources.len()]);
        for slot in (0..sources.len()).filter(|&slot| sources[slot] != HOLE) {
            if is_covered[slot] {
                continue;
            }
            // At an edge, the block moves back until it is whole.
            let vectors = (0..side).take_while(|&vector| fits(slot, vector, 0)).count();
            let lanes = (0..side).take_while(|&lane| fits(slot, 0, lane)).count();
            let start = slot.checked_sub((side - vectors) * down + side - lanes)?;
            for (vector, lane) in itertools::iproduct!(0..side, 0..side) {
                fits(start, vector, lane)
                    .then(|| is_covered[start + vector * down + lane] = true)?;
            }
            blocks.push([sources[start], start as u32]);
        }
        Some(Self { blocks, strides: [across, down] })
    }
}
