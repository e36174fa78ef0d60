//! `--snn-compose-moves`: leaves only two ops that move elements, `snn.gather` and `snn.view`.
//!
//! ```mlir
//! %t = linalg.transpose ins(%x) ...
//! %y = tensor.extract_slice %t ...      =>  %y = snn.gather ins(%x, %indices) ...
//! ```

use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::forms::{Slice, empty, reshape, reshaped, results, transpose};
use crate::dialect::types::{row_major_strides, signed, tensor_of};
use crate::dialect::{
    self as snn, GatherOp, LinearOp, attributes, constant, shaped, splat, tensor_constant,
};
use crate::lower::vector::layout::grid;
use crate::step::Step;
use crate::transform::prune;
use melior::ir::attribute::DenseElementsAttribute;
use melior::ir::r#type::IntegerType;
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::dialect::{arith, linalg, tensor};
use mlir_bridge::{
    AlignedBytes, Builder, Constant, Editor, Element, OpError, Shaped, ValueId, View, defining_op,
};
use std::collections::HashMap;
use std::rc::Rc;

/// A signal as elements of another.
#[derive(Clone)]
struct Move<'c, 'a> {
    source: Value<'c, 'a>,
    /// The source's element for each of its own. `None` if they are the same, in the same order.
    indices: Option<Rc<[u32]>>,
}

/// What each value that this pass has made is made of.
#[derive(Default)]
struct Moves<'c, 'a>(HashMap<ValueId, Move<'c, 'a>>);

pub fn compose_moves<'c: 'a, 'a>(editor: &Editor<'c, 'a>) -> Result<(), OpError<'c>> {
    for op in Step::find(editor.module())?.ops().into_iter().filter_map(LinearOp::cast) {
        if shaped(op.input()).shape.len() > 1 {
            spread_over_rows(editor, op);
        }
    }
    let mut moves = Moves::default();
    for op in Step::find(editor.module())?.ops() {
        let (b, result) = (editor.before(op), shaped_result(op));
        let new = if let Some((source, indices)) = indices_of(op) {
            moves.take(b, source, indices, &result)
        } else if let Some(concat) = tensor::ConcatOp::cast(op) {
            let parts = concat.inputs().into_iter().zip(Slice::parts_of(concat));
            moves.assemble(b, None, parts.collect(), &result)
        } else if let Some((insert, slice)) = tensor::InsertSliceOp::cast(op).zip(Slice::of(op)) {
            let whole =
                Some(insert.dest()).filter(|&dest| defining_op::<tensor::EmptyOp>(dest).is_none());
            let whole = whole.unwrap_or_else(|| b.constant(insert.dest().r#type(), 0));
            moves.assemble(b, Some(whole), vec![(insert.source(), slice)], &result)
        } else {
            continue;
        };
        defining_op(new).inspect(|&last| attributes::copy(editor, op, last));
        editor.replace(op, &[new]);
    }
    prune(editor)
}

/// A scalar constant has no shape, and is no move either.
fn shaped_result(op: OperationRef) -> Shaped {
    Shaped::of(results(op)[0].r#type()).unwrap_or(Shaped::new(Element::I8, &[]))
}

/// A synapse on rows is a convolution along them, with a kernel of one tap. The two transposes cost
/// nothing, since a convolution takes any layout and puts its channels last.
fn spread_over_rows<'c: 'a, 'a>(editor: &Editor<'c, 'a>, op: LinearOp<'c, 'a>) {
    let (b, result) = (editor.before(op.operation()), shaped(op.output()));
    let weights = constant(op.weights()).expect("the check has seen that they are constant");
    let (outputs, inputs) = (weights.shaped().shape[0], weights.shaped().shape[1]);
    let rows = result.count() / outputs;
    let sums = |shape: &[usize]| empty(b, &Shaped::new(result.element, shape));
    let new = if rows == 1 {
        let input = reshape(b, op.input(), &[inputs]);
        b.insert(snn::linear(input, op.weights(), sums(&[outputs])).bias(op.bias()))
    } else {
        let input = transpose(b, reshape(b, op.input(), &[rows, inputs]), &[1, 0]);
        let kernel = tensor_constant(b, &weights.reshaped(&[outputs, inputs, 1]));
        b.insert(snn::conv1d(input, kernel, sums(&[outputs, rows])).bias(op.bias()))
    };
    attributes::copy(editor, op.operation(), new);
    let by_rows = if rows == 1 { results(new)[0] } else { transpose(b, results(new)[0], &[1, 0]) };
    editor.replace(op.operation(), &[reshape(b, by_rows, &result.shape)]);
}

/// If the op only takes elements from one signal: that signal, and which element each one is.
pub(super) fn indices_of<'c: 'a, 'a>(
    op: OperationRef<'c, 'a>,
) -> Option<(Value<'c, 'a>, Option<Vec<u32>>)> {
    if let Some(source) = reshaped(op) {
        return Some((source, None));
    }
    let strides = |source| signed(&row_major_strides(&shaped(source).shape));
    let along = |strides: Vec<i64>| grid(0, shaped_result(op).shape.into_iter().zip(strides));
    let (source, indices) = if let Some(op) = linalg::TransposeOp::cast(op) {
        let strides = strides(op.input());
        (op.input(), along(op.permutation().iter().map(|&axis| strides[axis as usize]).collect()))
    } else if let Some(op) = linalg::BroadcastOp::cast(op) {
        let mut own = strides(op.input()).into_iter();
        let axes = 0..shaped(op.init()).shape.len() as i64;
        let stride =
            |axis| if op.dimensions().contains(&axis) { 0 } else { own.next().unwrap_or(0) };
        (op.input(), along(axes.map(stride).collect()))
    } else if let Some(gather) = GatherOp::cast(op) {
        let last = shaped(gather.input()).count() as i64 - 1;
        let indices = constant(gather.indices())?;
        (
            gather.input(),
            indices.numbers().map(|index| index.to_i64().clamp(0, last) as u32).collect(),
        )
    } else {
        let source = tensor::ExtractSliceOp::cast(op)?.source();
        (source, positions(&Slice::of(op)?, &shaped(source).shape))
    };
    Some((source, Some(indices)))
}

/// Where each element of a slice lies in a signal of this shape.
fn positions(slice: &Slice, shape: &[usize]) -> Vec<u32> {
    let (start, strides) = slice.within(shape);
    grid(start, slice.shape().into_iter().zip(strides))
}

impl<'c: 'a, 'a> Moves<'c, 'a> {
    /// These elements of `from`, taken straight from what that was itself moved from.
    fn take(
        &mut self,
        b: Builder<'c, 'a>,
        from: Value<'c, 'a>,
        indices: Option<Vec<u32>>,
        result: &Shaped,
    ) -> Value<'c, 'a> {
        let earlier = self.0.get(&from.into()).cloned();
        let Move { source, indices: inner } =
            earlier.unwrap_or(Move { source: from, indices: None });
        let indices: Option<Rc<[u32]>> = match (indices, inner) {
            (Some(outer), Some(inner)) => {
                Some(outer.iter().map(|&index| inner[index as usize]).collect())
            }
            (outer, inner) => outer.map(Rc::from).or(inner),
        };
        let all_in_order = 0..shaped(source).count() as u32;
        let indices = indices.filter(|indices| !indices.iter().copied().eq(all_in_order));

        let r#type = result.tensor(b.context());
        if let Some(number) = splat(source) {
            return b.constant(r#type, number);
        }
        if let Some(elements) = constant(source) {
            let moved = indices.map_or_else(
                || elements.reshaped(&result.shape),
                |indices| pick(&elements, &indices, result),
            );
            return tensor_constant(b, &moved);
        }
        let value = match &indices {
            None => b.value(snn::view(r#type, source)),
            Some(indices) => gather(b, source, indices.to_vec(), result),
        };
        self.0.insert(value.into(), Move { source, indices });
        value
    }

    /// A signal with each part in its slice, and with `rest` wherever there is no part.
    fn assemble(
        &mut self,
        b: Builder<'c, 'a>,
        mut rest: Option<Value<'c, 'a>>,
        parts: Vec<(Value<'c, 'a>, Slice)>,
        result: &Shaped,
    ) -> Value<'c, 'a> {
        for (part, slice) in parts {
            let spread = self.take(b, part, Some(tiled(&slice, &result.shape)), result);
            rest = Some(rest.map_or(spread, |rest| {
                let mut is_inside = vec![0; result.count()];
                positions(&slice, &result.shape)
                    .into_iter()
                    .for_each(|at| is_inside[at as usize] = 1);
                let r#type = tensor_of(&result.shape, IntegerType::new(b.context(), 1).into());
                let is_inside = DenseElementsAttribute::bool_values(r#type, &is_inside);
                b.select(b.value(arith::constant(is_inside.into())), spread, rest)
            }));
        }
        rest.expect("there is at least one part")
    }
}

/// For each element of a signal, the element of the slice that lies there. Outside the slice it
/// repeats, which keeps neighbours together, so that whole vectors can still be loaded.
fn tiled(slice: &Slice, shape: &[usize]) -> Vec<u32> {
    let mut indices = vec![0u32];
    for (axis, &length) in shape.iter().enumerate() {
        let (offset, size, stride) = (slice.offsets[axis], slice.sizes[axis], slice.strides[axis]);
        let own =
            |index: i64| (index - offset).checked_div(stride).unwrap_or(0).rem_euclid(size) as u32;
        let along: Vec<_> = (0..length as i64).map(own).collect();
        let extended =
            indices.iter().flat_map(|outer| along.iter().map(move |own| outer * size as u32 + own));
        indices = extended.collect();
    }
    indices
}

fn pick(elements: &Constant, indices: &[u32], result: &Shaped) -> Constant {
    let (size, mut bytes) = (result.element.bytes(), AlignedBytes::zeroed(result.bytes()));
    for (to, &index) in bytes.chunks_exact_mut(size).zip(indices) {
        to.copy_from_slice(&elements.bytes()[index as usize * size..][..size]);
    }
    Constant::from_bytes(result.clone(), bytes)
}

pub(super) fn gather<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    source: Value<'c, 'a>,
    indices: Vec<u32>,
    result: &Shaped,
) -> Value<'c, 'a> {
    let indices = Constant::from_vec(Shaped::new(Element::I32, &result.shape), indices);
    b.value(snn::gather(source, tensor_constant(b, &indices), empty(b, result)))
}
