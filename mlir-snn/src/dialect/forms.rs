//! Shorthands for the upstream ops that a network is written with.

use super::types::{in_form_of, row_major_strides, scalar_type, shaped, signed};
use melior::Context;
use melior::ir::attribute::{ArrayAttribute, StridedLayoutAttribute};
use melior::ir::operation::OperationLike;
use melior::ir::r#type::MemRefType;
use melior::ir::{AffineExpr, AffineMap, OperationRef, TypeLike, Value, ValueLike};
use mlir_bridge::dialect::{linalg, memref, tensor};
use mlir_bridge::ods::Codec;
use mlir_bridge::{Builder, Shaped, View};

pub(crate) fn alloca<'c: 'a, 'a>(b: Builder<'c, 'a>, shaped: &Shaped) -> Value<'c, 'a> {
    b.value(memref::alloca(shaped.memref(b.context()), &[], &[]))
}

/// A `tensor.empty`, for the `out(...)` of an op on tensors.
pub fn empty<'c: 'a, 'a>(b: Builder<'c, 'a>, shaped: &Shaped) -> Value<'c, 'a> {
    b.value(tensor::empty(shaped.tensor(b.context()), &[]))
}

/// The results of an op, as values.
pub fn results<'c: 'a, 'a>(op: OperationRef<'c, 'a>) -> Vec<Value<'c, 'a>> {
    op.results().map(Into::into).collect()
}

/// The same elements in another shape. It works on a tensor, or on a memref with no gaps.
pub fn reshape<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    signal: Value<'c, 'a>,
    shape: &[usize],
) -> Value<'c, 'a> {
    let from = shaped(signal);
    if from.shape == shape {
        return signal;
    }
    let (context, is_tensor) = (b.context(), signal.r#type().is_tensor());
    let r#type = in_form_of(signal, &Shaped::new(from.element, shape));
    if let Some(groups) = reassociation(context, &from.shape, shape) {
        return match is_tensor {
            true => b.value(tensor::collapse_shape(r#type, signal, &groups)),
            false => b.value(memref::collapse_shape(r#type, signal, &groups)),
        };
    }
    let Some(groups) = reassociation(context, shape, &from.shape) else {
        // Upstream only merges axes or splits them, so any other change goes by way of one axis.
        return reshape(b, reshape(b, signal, &[from.count()]), shape);
    };
    match is_tensor {
        true => b.value(tensor::expand_shape(r#type, signal, &[], &groups, &signed(shape))),
        false => b.value(memref::expand_shape(r#type, signal, &[], &groups, &signed(shape))),
    }
}

/// The runs of `fine`'s axes that merge into each of `coarse`'s, if there are such.
fn reassociation<'c>(
    context: &'c Context,
    fine: &[usize],
    coarse: &[usize],
) -> Option<Vec<ArrayAttribute<'c>>> {
    let mut axes = fine.iter().enumerate();
    let group = |(position, &size): (usize, &usize)| {
        let (mut members, mut product) = (Vec::new(), 1);
        while members.is_empty() || product < size || position + 1 == coarse.len() {
            let Some((axis, length)) = axes.next() else { break };
            members.push(i64::encode(context, axis as i64));
            product *= length;
        }
        (product == size && !members.is_empty()).then(|| ArrayAttribute::new(context, &members))
    };
    coarse
        .iter()
        .enumerate()
        .map(group)
        .collect::<Option<_>>()
        .filter(|_| coarse.len() < fine.len())
}

/// The signal that a `collapse_shape` or an `expand_shape` reshapes, in either form.
pub(crate) fn reshaped<'c, 'a>(op: OperationRef<'c, 'a>) -> Option<Value<'c, 'a>> {
    (memref::CollapseShapeOp::cast(op).map(|op| op.src()))
        .or_else(|| memref::ExpandShapeOp::cast(op).map(|op| op.src()))
        .or_else(|| tensor::CollapseShapeOp::cast(op).map(|op| op.src()))
        .or_else(|| tensor::ExpandShapeOp::cast(op).map(|op| op.src()))
}

/// A box of a signal's elements. Each list has a number for every axis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slice {
    /// The first index.
    pub offsets: Vec<i64>,
    /// The number of elements.
    pub sizes: Vec<i64>,
    /// The distance between them.
    pub strides: Vec<i64>,
}

impl Slice {
    /// The box of an `extract_slice`, an `insert_slice` or a `subview`, if all of it is static.
    pub(crate) fn of(op: OperationRef) -> Option<Self> {
        let list = |name| mlir_bridge::ods::attribute::<[i64]>(op, name).map(<[_]>::to_vec);
        let signals = if tensor::InsertSliceOp::cast(op).is_some() { 2 } else { 1 };
        let [offsets, sizes, strides] =
            ["static_offsets", "static_sizes", "static_strides"].map(list);
        Some(Self { offsets: offsets?, sizes: sizes?, strides: strides? })
            .filter(|_| op.operand_count() == signals)
    }

    /// Where each input of a `tensor.concat` lies in its result.
    pub(crate) fn parts_of(op: tensor::ConcatOp) -> Vec<Self> {
        let (axis, mut start) = (op.dim() as usize, 0);
        let part = |input| {
            let sizes = signed(&shaped(input).shape);
            let mut offsets = vec![0; sizes.len()];
            offsets[axis] = start;
            start += sizes[axis];
            Self { offsets, strides: vec![1; sizes.len()], sizes }
        };
        op.inputs().into_iter().map(part).collect()
    }

    /// Its own shape.
    pub fn shape(&self) -> Vec<usize> {
        self.sizes.iter().map(|&size| size as usize).collect()
    }

    /// In a signal of this shape, the position of the box's first element, and the distance
    /// between its neighbours along each axis.
    pub(crate) fn within(&self, shape: &[usize]) -> (i64, Vec<i64>) {
        let outer = signed(&row_major_strides(shape));
        let start = self.offsets.iter().zip(&outer).map(|(offset, stride)| offset * stride).sum();
        (start, self.strides.iter().zip(&outer).map(|(own, outer)| own * outer).collect())
    }

    /// These elements of a tensor, in `shape`, which may leave out axes of size 1.
    pub fn extract<'c: 'a, 'a>(
        &self,
        b: Builder<'c, 'a>,
        source: Value<'c, 'a>,
        shape: &[usize],
    ) -> Value<'c, 'a> {
        let Self { offsets, sizes, strides } = self;
        let r#type = Shaped::new(shaped(source).element, shape).tensor(b.context());
        b.value(tensor::extract_slice(r#type, source, &[], &[], &[], offsets, sizes, strides))
    }

    /// The tensor `whole`, with `part` in this box.
    pub fn insert<'c: 'a, 'a>(
        &self,
        b: Builder<'c, 'a>,
        part: Value<'c, 'a>,
        whole: Value<'c, 'a>,
    ) -> Value<'c, 'a> {
        let Self { offsets, sizes, strides } = self;
        b.value(tensor::insert_slice(part, whole, &[], &[], &[], offsets, sizes, strides))
    }

    /// A view of this box of a memref that has the default layout.
    pub(crate) fn view<'c: 'a, 'a>(
        &self,
        b: Builder<'c, 'a>,
        buffer: Value<'c, 'a>,
    ) -> Value<'c, 'a> {
        let Self { offsets, sizes, strides } = self;
        let (start, distances) = self.within(&shaped(buffer).shape);
        let layout = StridedLayoutAttribute::new(b.context(), start, &distances).into();
        let r#type = MemRefType::new(scalar_type(buffer), sizes, Some(layout), None).into();
        b.value(memref::subview(r#type, buffer, &[], &[], &[], offsets, sizes, strides))
    }
}

/// A tensor whose axis `n` is the input's axis `permutation[n]`.
pub fn transpose<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    input: Value<'c, 'a>,
    permutation: &[usize],
) -> Value<'c, 'a> {
    if permutation.is_sorted() {
        return input;
    }
    let Shaped { element, shape } = shaped(input);
    let shape = permutation.iter().map(|&axis| shape[axis]).collect();
    let output = empty(b, &Shaped { element, shape });
    let op = b.insert(linalg::transpose(&[output.r#type()], input, output, &signed(permutation)));
    with_body(b, op, |_, x| vec![x[0]])[0]
}

/// A tensor of `shape`, which repeats the input along the `added` axes.
pub fn broadcast<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    input: Value<'c, 'a>,
    shape: &[usize],
    added: &[usize],
) -> Value<'c, 'a> {
    if added.is_empty() {
        return input;
    }
    let output = empty(b, &Shaped::new(shaped(input).element, shape));
    let op = b.insert(linalg::broadcast(&[output.r#type()], input, output, &signed(added)));
    with_body(b, op, |_, x| vec![x[0]])[0]
}

/// Folds a tensor along some axes, which are in rising order. `combine` gets one element and the
/// total so far, which starts at `initial`.
pub fn reduce<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    input: Value<'c, 'a>,
    axes: &[usize],
    initial: f64,
    combine: impl FnOnce(Builder<'c, 'a>, Value<'c, 'a>, Value<'c, 'a>) -> Value<'c, 'a>,
) -> Value<'c, 'a> {
    let Shaped { element, shape } = shaped(input);
    let kept = (0..shape.len()).filter(|axis| !axes.contains(axis)).map(|axis| shape[axis]);
    let r#type = Shaped { element, shape: kept.collect() }.tensor(b.context());
    let op = b.insert(linalg::reduce(
        &[r#type],
        &[input],
        &[b.constant(r#type, initial)],
        &signed(axes),
    ));
    with_body(b, op, |b, x| vec![combine(b, x[0], x[1])])[0]
}

/// Gives a new `linalg` op its region, and returns its results. `body` gets one element of each
/// operand, and returns the outputs' new elements.
pub fn with_body<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    op: OperationRef<'c, 'a>,
    body: impl FnOnce(Builder<'c, 'a>, &[Value<'c, 'a>]) -> Vec<Value<'c, 'a>>,
) -> Vec<Value<'c, 'a>> {
    let inner = b.enter(op, 0, &op.operands().map(scalar_type).collect::<Vec<_>>());
    inner.insert(linalg::r#yield(&body(inner, &inner.arguments())));
    results(op)
}

/// An operand of a `linalg.generic`, and its index on each axis in terms of the loops.
pub type Indexed<'c, 'a> = (Value<'c, 'a>, Vec<AffineExpr<'c>>);

/// The counters of a nest of loops.
pub fn loops<'c: 'a, 'a>(b: Builder<'c, 'a>, count: usize) -> Vec<AffineExpr<'c>> {
    (0..count).map(|position| AffineExpr::dim(b.context(), position)).collect()
}

/// A `linalg.generic`, in either form, with parallel loops outside reducing ones. `body` is as for
/// [`with_body`].
pub fn generic<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    (parallel, reducing): (usize, usize),
    inputs: &[Indexed<'c, 'a>],
    outputs: &[Indexed<'c, 'a>],
    body: impl FnOnce(Builder<'c, 'a>, &[Value<'c, 'a>]) -> Vec<Value<'c, 'a>>,
) -> OperationRef<'c, 'a> {
    let map = |(_, indices): &Indexed<'c, 'a>| {
        AffineMap::new(b.context(), parallel + reducing, 0, indices)
    };
    let maps: Vec<_> = inputs.iter().chain(outputs).map(map).collect();
    let mut iterators = vec![linalg::IteratorType::Parallel; parallel];
    iterators.resize(parallel + reducing, linalg::IteratorType::Reduction);

    let [inputs, outputs] = [inputs, outputs]
        .map(|operands| operands.iter().map(|(signal, _)| *signal).collect::<Vec<_>>());
    let types: Vec<_> = outputs.iter().map(ValueLike::r#type).filter(TypeLike::is_tensor).collect();
    let op = b.insert(linalg::generic(&types, &inputs, &outputs, &maps, &iterators));
    with_body(b, op, body);
    op
}

/// A `linalg.generic` over the elements of signals that have one shape.
pub fn elementwise<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    inputs: &[Value<'c, 'a>],
    outputs: &[Value<'c, 'a>],
    body: impl FnOnce(Builder<'c, 'a>, &[Value<'c, 'a>]) -> Vec<Value<'c, 'a>>,
) -> OperationRef<'c, 'a> {
    let rank = shaped(outputs[0]).shape.len();
    let indexed = |signals: &[Value<'c, 'a>]| {
        signals.iter().map(|&signal| (signal, loops(b, rank))).collect::<Vec<_>>()
    };
    generic(b, (rank, 0), &indexed(inputs), &indexed(outputs), body)
}
