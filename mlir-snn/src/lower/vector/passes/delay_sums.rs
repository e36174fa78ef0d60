//! `--snn-delay-sums`: a synapse on delayed copies of a signal is applied first, and its sums are
//! delayed instead.
//!
//! ```text
//! y(t) = W0 x(t) + W1 x(t - 1) + W2 x(t - 2)     =>     due = [W0; W1; W2] x(t) + pending
//!                                                       y(t) = due[0], and pending = due[1..]
//! ```
//!
//! That is how a convolution over time, or a delay for each synapse, is computed. A spike is then one
//! event, and not one for each delay.

use super::moves::{gather, indices_of};
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::forms::{empty, reshape, reshaped, results};
use crate::dialect::{
    self as snn, DelayOp, LinearOp, attributes, constant, shaped, tensor_constant,
};
use crate::limits;
use crate::lower::vector::Machine;
use crate::lower::vector::cascade::Cascade;
use crate::step::{Label, Step};
use crate::transform::prune;
use itertools::Itertools;
use melior::ir::Value;
use mlir_bridge::{AlignedBytes, Constant, Editor, OpError, Shaped, View, defining_op};

/// With fewer copies of each element than this, the delay is cheap as it is.
const FEWEST_COPIES: usize = 4;

/// The new weights have a place for every element at every delay. They may be this many times the old.
const MOST_GROWTH: usize = 2;

/// A synapse's input, as delayed elements of another signal.
struct Taps<'c, 'a> {
    source: Value<'c, 'a>,
    /// For each element of the input, the source's element and its delay. No two are the same.
    taps: Vec<(usize, usize)>,
    /// One more than the longest delay.
    rows: usize,
}

pub fn delay_sums<'c: 'a, 'a>(editor: &Editor<'c, 'a>) -> Result<(), OpError<'c>> {
    let mut step = Step::find(editor.module())?;
    let lanes = Machine::of(&step)?.lanes;
    let mut replaced = Vec::new();
    for op in step.ops().into_iter().filter_map(LinearOp::cast) {
        let sums = Taps::of(op).and_then(|taps| delayed_sums(editor, &mut step, op, &taps, lanes));
        replaced.extend(sums.map(|sums| (op.operation(), sums)));
    }
    if replaced.is_empty() {
        return Ok(());
    }
    // The step may return the old results, so they are replaced once its return has been written.
    step.commit(editor);
    replaced.into_iter().for_each(|(op, sums)| editor.replace(op, &[sums]));
    prune(editor)
}

impl<'c: 'a, 'a> Taps<'c, 'a> {
    fn of(op: LinearOp<'c, 'a>) -> Option<Self> {
        let unshaped =
            |value| std::iter::successors(Some(value), |&x| reshaped(defining_op(x)?)).last();
        let delayed = unshaped(op.input()).filter(|_| shaped(op.input()).shape.len() == 1)?;
        let delay =
            defining_op::<DelayOp>(delayed).filter(|delay| delay.updated()[0] == delayed)?;
        let (source, elements) = indices_of(defining_op(unshaped(delay.input())?)?)?;
        let steps = Cascade::of(delay).steps;
        let delays = steps.numbers().map(|steps| steps.to_i64() as usize);
        let taps = elements?.into_iter().map(|element| element as usize).zip(delays).collect_vec();
        let (count, rows) =
            (shaped(source).count(), 1 + taps.iter().map(|&(_, delay)| delay).max()?);
        let is_worthwhile =
            taps.len() >= FEWEST_COPIES * count && rows * count <= MOST_GROWTH * taps.len();
        (is_worthwhile && taps.iter().all_unique()).then_some(Self { source, taps, rows })
    }

    /// The weights from each element of the source to a row of sums for each delay, `pitch` apart.
    fn weights(&self, old: &Constant, shaped: Shaped, pitch: usize) -> Constant {
        let (size, count) = (shaped.element.bytes(), shaped.shape[1]);
        let mut bytes = AlignedBytes::zeroed(shaped.bytes());
        for (output, row) in old.bytes().chunks_exact(size * self.taps.len()).enumerate() {
            for (&(element, delay), weight) in self.taps.iter().zip(row.chunks_exact(size)) {
                bytes[((delay * pitch + output) * count + element) * size..][..size]
                    .copy_from_slice(weight);
            }
        }
        Constant::from_bytes(shaped, bytes)
    }
}

/// The synapse's result, computed the new way.
fn delayed_sums<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    step: &mut Step<'c, 'a>,
    op: LinearOp<'c, 'a>,
    taps: &Taps<'c, 'a>,
    lanes: usize,
) -> Option<Value<'c, 'a>> {
    let (result, weights, count) =
        (shaped(op.output()), constant(op.weights())?, shaped(taps.source).count());
    // Rows of whole vectors move with plain loads. One more row stays 0, and moves in from the end.
    let pitch = result.count().next_multiple_of(lanes);
    let all = Shaped::new(result.element, &[(taps.rows + 1) * pitch]);
    let matrix = Shaped::new(weights.element(), &[all.count(), count]);
    if all.count() > limits::SIGNAL_ELEMENTS || matrix.count() > limits::PARAMETERS {
        return None;
    }

    let b = editor.before(op.operation());
    let weights = tensor_constant(b, &taps.weights(&weights, matrix, pitch));
    let new = b.insert(snn::linear(reshape(b, taps.source, &[count]), weights, empty(b, &all)));
    attributes::copy(editor, op.operation(), new);
    let pending = step.add_state(&all, Label::named("pending"));
    let due = b.add(results(new)[0], pending);
    let next = |slot: usize| (if slot < taps.rows * pitch { slot + pitch } else { slot }) as u32;
    step.carry(pending, gather(b, due, (0..all.count()).map(next).collect(), &all));
    let now = gather(b, due, (0..result.count() as u32).collect(), &result);
    Some(op.bias().map_or(now, |bias| b.add(now, bias)))
}
