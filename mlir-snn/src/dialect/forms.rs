//! The upstream ops that a network is written with: buffers, constants, loops over elements.

use melior::Context;
use melior::ir::operation::OperationLike;
use melior::ir::{
    AffineExpr, AffineMap, OperationRef, RegionLike, Type, TypeLike, Value, ValueLike,
};
use mlir_bridge::dialect::{arith, linalg, memref};
use mlir_bridge::ods::Codec;
use mlir_bridge::{Builder, Constant, Shaped, View, operations};

/// Reads a memref type that has a static shape and the default layout and memory space.
pub fn buffer_type(r#type: Type) -> Option<Shaped> {
    let shaped = Shaped::of(r#type).filter(|_| r#type.is_mem_ref())?;
    let memref = melior::ir::r#type::MemRefType::try_from(r#type).ok()?;
    let default_layout = AffineMap::decode(memref.layout()).is_some_and(|map| map.is_identity());
    (memref.memory_space().is_none() && default_layout).then_some(shaped)
}

/// The type and shape of a verified op's operand.
pub fn shaped(buffer: Value) -> Shaped {
    Shaped::of(buffer.r#type()).expect("the op's constraints give its operands a static shape")
}

pub fn alloca<'c: 'a, 'a>(b: Builder<'c, 'a>, shaped: &Shaped) -> Value<'c, 'a> {
    b.value(memref::alloca(shaped.memref(b.context()), &[], &[]))
}

/// A private constant, which `load_global` reads.
pub fn constant_global<'c, 'a, 'b>(
    context: &'c Context,
    name: &'b str,
    constant: &Constant,
) -> memref::GlobalOpBuilder<'c, 'a, 'b> {
    let r#type = constant.shaped().memref(context).try_into().expect("it is a memref");
    memref::global(name, r#type)
        .sym_visibility("private")
        .constant(true)
        .initial_value(constant.to_attribute(context))
}

pub fn define_global(globals: Builder, name: &str, constant: &Constant, alignment: Option<i64>) {
    globals.insert(constant_global(globals.context(), name, constant).alignment(alignment));
}

/// The elements of a global, if it is a constant that has all its data and is within the limit.
pub fn global_constant(global: memref::GlobalOp) -> Option<Constant> {
    let fits = Shaped::of(global.r#type().into())?.count() <= crate::limits::PARAMETERS;
    Constant::from_attribute(global.initial_value().filter(|_| fits && global.constant())?)
}

pub fn load_global<'c: 'a, 'a>(b: Builder<'c, 'a>, name: &str, shaped: &Shaped) -> Value<'c, 'a> {
    b.value(memref::get_global(shaped.memref(b.context()), name))
}

/// The buffer that a `memref.collapse_shape` or `memref.expand_shape` views.
pub fn reshaped_buffer<'c, 'a>(op: OperationRef<'c, 'a>) -> Option<Value<'c, 'a>> {
    let collapsed = memref::CollapseShapeOp::cast(op).map(|op| op.src());
    collapsed.or_else(|| memref::ExpandShapeOp::cast(op).map(|op| op.src()))
}

/// An operand of a `linalg.generic`, and its index on each axis in terms of the loops.
pub type Indexed<'c, 'a> = (Value<'c, 'a>, Vec<AffineExpr<'c>>);

/// The counters of a nest of loops.
pub fn loops<'c: 'a, 'a>(b: Builder<'c, 'a>, count: usize) -> Vec<AffineExpr<'c>> {
    (0..count).map(|position| AffineExpr::dim(b.context(), position)).collect()
}

/// A `linalg.generic` with parallel loops outside reducing ones. `body` gets one element of each
/// input and output, and returns the outputs' new elements.
pub fn generic<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    (parallel, reducing): (usize, usize),
    inputs: &[Indexed<'c, 'a>],
    outputs: &[Indexed<'c, 'a>],
    body: impl FnOnce(Builder<'c, 'a>, &[Value<'c, 'a>]) -> Vec<Value<'c, 'a>>,
) -> OperationRef<'c, 'a> {
    let context = b.context();
    let all = || inputs.iter().chain(outputs);
    let map =
        |(_, indices): &Indexed<'c, 'a>| AffineMap::new(context, parallel + reducing, 0, indices);
    let maps: Vec<_> = all().map(map).collect();
    let mut iterators = vec![linalg::IteratorType::Parallel; parallel];
    iterators.resize(parallel + reducing, linalg::IteratorType::Reduction);

    let buffers = |operands: &[Indexed<'c, 'a>]| {
        operands.iter().map(|(buffer, _)| *buffer).collect::<Vec<_>>()
    };
    let op = b.insert(linalg::generic(&[], &buffers(inputs), &buffers(outputs), &maps, &iterators));
    let element = |(buffer, _): &Indexed<'c, 'a>| shaped(*buffer).element.r#type(context);
    let inner = b.enter(op, 0, &all().map(element).collect::<Vec<_>>());
    inner.insert(linalg::r#yield(&body(inner, &inner.arguments())));
    op
}

/// A `linalg.generic` over the elements of buffers that have one shape.
pub fn elementwise<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    inputs: &[Value<'c, 'a>],
    outputs: &[Value<'c, 'a>],
    body: impl FnOnce(Builder<'c, 'a>, &[Value<'c, 'a>]) -> Vec<Value<'c, 'a>>,
) -> OperationRef<'c, 'a> {
    let rank = shaped(outputs[0]).shape.len();
    let indexed = |buffers: &[Value<'c, 'a>]| {
        buffers.iter().map(|&buffer| (buffer, loops(b, rank))).collect::<Vec<_>>()
    };
    generic(b, (rank, 0), &indexed(inputs), &indexed(outputs), body)
}

/// The terms of a fan-in, in the order that they are added, if the op is one.
pub fn sum_terms<'c: 'a, 'a>(op: linalg::GenericOp<'c, 'a>) -> Option<Vec<Value<'c, 'a>>> {
    let (inputs, [output]) = (op.inputs(), &op.outputs()[..]) else { return None };
    let result = buffer_type(output.r#type())?;
    let block = op.region().first_block()?;
    let b = Builder::at_end(block, op.operation().location());
    let rank = result.shape.len();
    let identity = AffineMap::new(b.context(), rank, 0, &loops(b, rank));
    if op.indexing_maps() != vec![identity; inputs.len() + 1]
        || inputs.iter().any(|input| input.r#type() != output.r#type())
    {
        return None;
    }

    let arguments = b.arguments();
    let input_of =
        |value| inputs.get(arguments.iter().position(|&argument| argument == value)?).copied();
    let (mut terms, mut total) = (Vec::new(), None);
    for inner in operations(block) {
        if let Some(end) = linalg::YieldOp::cast(inner) {
            return (end.values().first().copied() == total).then_some(terms);
        }
        let is_addition = match result.element.is_float() {
            true => arith::AddFOp::cast(inner).is_some(),
            false => arith::AddIOp::cast(inner).is_some(),
        };
        // Each addition takes the total so far and one more input, on either side.
        let fresh = inner.operands().filter(|&operand| Some(operand) != total);
        let fresh: Vec<_> = fresh.map(input_of).collect::<Option<_>>()?;
        if !is_addition || fresh.len() != if total.is_some() { 1 } else { 2 } {
            return None;
        }
        terms.extend(fresh);
        total = Some(inner.result(0).ok()?.into());
    }
    None
}
