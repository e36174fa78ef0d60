//! A place to put new ops, and shorthands for constants, functions and control flow.

use crate::dialect::{arith, func, scf};
use crate::ir::context_of;
use crate::ods::{Codec, Key, store};
use crate::{Build, Constant, Error, Number, shim};
use melior::Context;
use melior::ir::attribute::{DenseElementsAttribute, FloatAttribute, IntegerAttribute};
use melior::ir::operation::OperationLike;
use melior::ir::r#type::FunctionType;
use melior::ir::{
    Attribute, Block, BlockLike, BlockRef, Location, Operation, OperationRef, RegionLike, Type,
    TypeLike, Value, ValueLike,
};
use mlir_sys::MlirRewriterBase;

/// An insertion point and a location.
///
/// Except for [`Self::try_insert`], its methods panic where [`Build::build`] would fail: on an unloaded dialect, or on operands
/// that give no result type. Inside a pass, a panic becomes a diagnostic.
#[derive(Clone, Copy)]
pub struct Builder<'c, 'a> {
    block: BlockRef<'c, 'a>,
    before: Option<OperationRef<'c, 'a>>,
    location: Location<'c>,
    /// The driver that must hear of new ops, in a pattern.
    rewriter: Option<MlirRewriterBase>,
}

impl<'c: 'a, 'a> Builder<'c, 'a> {
    /// Appends to the block.
    pub fn at_end(block: BlockRef<'c, 'a>, location: Location<'c>) -> Self {
        Self { block, before: None, location, rewriter: None }
    }

    /// Inserts before the op, with its location.
    pub fn before(op: OperationRef<'c, 'a>) -> Self {
        let block = op.block().expect("the op has not been erased");
        Self { block, before: Some(op), location: op.location(), rewriter: None }
    }

    pub(crate) fn reporting_to(self, rewriter: Option<MlirRewriterBase>) -> Self {
        Self { rewriter, ..self }
    }

    /// The same place, giving new ops another location.
    pub fn at(self, location: Location<'c>) -> Self {
        Self { location, ..self }
    }

    /// The location that it gives new ops.
    pub fn location(self) -> Location<'c> {
        self.location
    }

    /// The block that it inserts into.
    pub fn block(self) -> BlockRef<'c, 'a> {
        self.block
    }

    /// The op that it inserts before.
    pub(crate) fn next(self) -> Option<OperationRef<'c, 'a>> {
        self.before
    }

    /// The context of all that it builds.
    pub fn context(self) -> &'c Context {
        context_of(self.location)
    }

    /// The arguments of the block that it inserts into.
    pub fn arguments(self) -> Vec<Value<'c, 'a>> {
        crate::ir::arguments(self.block).collect()
    }

    /// Inserts an op that is already built.
    #[inline]
    pub fn place(self, op: Operation<'c>) -> OperationRef<'c, 'a> {
        let op = match self.before {
            Some(next) => {
                assert!(
                    next.block() == Some(self.block),
                    "the op to insert before has been erased or moved"
                );
                self.block.insert_operation_before(next, op)
            }
            None => self.block.append_operation(op),
        };
        // SAFETY: an editor set the rewriter, which lasts for `'a`.
        self.rewriter
            .inspect(|&rewriter| unsafe { shim::mlirBridgeNotifyInserted(rewriter, op.to_raw()) });
        op
    }

    /// Builds and inserts an op.
    #[inline]
    pub fn try_insert(self, op: impl Build<'c>) -> Result<OperationRef<'c, 'a>, Error> {
        Ok(self.place(op.build(self.location)?))
    }

    /// As [`Self::try_insert`], but panics on an error.
    #[inline]
    pub fn insert(self, op: impl Build<'c>) -> OperationRef<'c, 'a> {
        self.try_insert(op).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Builds and inserts an op, and returns its first result.
    pub fn value(self, op: impl Build<'c>) -> Value<'c, 'a> {
        self.insert(op).result(0).expect("the op has a result").into()
    }

    /// Inserts a copy of the op, with its attributes and regions, but with these operands and result
    /// types. Panics unless there are as many operands as the op has.
    pub fn copy(
        self,
        op: OperationRef<'c, 'a>,
        operands: &[Value<'c, 'a>],
        results: &[Type<'c>],
    ) -> OperationRef<'c, 'a> {
        assert_eq!(operands.len(), op.operand_count(), "a copy needs as many operands as its op");
        let operands: Vec<_> = operands.iter().map(ValueLike::to_raw).collect();
        let results: Vec<_> = results.iter().map(TypeLike::to_raw).collect();
        let parts = shim::MlirBridgeOpParts {
            name: std::ptr::null(),
            location: self.location.to_raw(),
            results: results.as_ptr(),
            resultCount: results.len(),
            operands: operands.as_ptr(),
            operandCount: operands.len(),
            successors: std::ptr::null(),
            successorCount: 0,
            regionCount: 0,
        };
        // SAFETY: each list has its count, and nothing else owns the new op.
        self.place(unsafe { Operation::from_raw(shim::mlirBridgeCopyOp(op.to_raw(), &parts)) })
    }

    /// Gives an op that was just built an attribute that its ODS does not declare.
    pub fn annotate<'b, C: Codec<'c> + ?Sized>(
        self,
        op: OperationRef<'c, 'a>,
        name: &str,
        value: C::Value<'b>,
    ) where
        'c: 'b,
    {
        let is_stored =
            store(op.to_raw(), Key::Attribute(name), Some(C::encode(self.context(), value)));
        assert!(is_stored, "the op cannot take that kind of attribute as its `{name}`");
    }

    /// Adds a block to one of the op's regions, and returns a builder at its end.
    pub fn enter(self, op: OperationRef<'c, 'a>, region: usize, arguments: &[Type<'c>]) -> Self {
        let arguments: Vec<_> = arguments.iter().map(|&r#type| (r#type, self.location)).collect();
        let region = op.region(region).expect("the op has this region");
        Self { block: region.append_block(Block::new(&arguments)), before: None, ..self }
    }

    /// A constant of an index, integer or float type, or of a vector of those.
    pub fn constant(self, r#type: Type<'c>, number: impl Into<Number>) -> Value<'c, 'a> {
        let (scalar, number) = (crate::element::scalar_type(r#type), number.into());
        let mut value: Attribute = match scalar.is_float() {
            true => FloatAttribute::new(self.context(), scalar, number.to_f64()).into(),
            false => IntegerAttribute::new(scalar, number.to_i64()).into(),
        };
        if scalar != r#type {
            value = DenseElementsAttribute::splat(r#type, value).into();
        }
        self.value(arith::constant(value))
    }

    /// A constant vector with these elements.
    pub fn vector_constant(self, elements: &Constant) -> Value<'c, 'a> {
        let r#type = elements.shaped().vector(self.context());
        self.value(arith::constant(
            DenseElementsAttribute::raw_buffer(r#type, elements.bytes()).into(),
        ))
    }

    /// A constant of type `index`.
    pub fn index(self, value: usize) -> Value<'c, 'a> {
        self.constant(Type::index(self.context()), value as i64)
    }

    /// A public `func.func` without results, and a builder for its body, which needs a return.
    pub fn function(self, name: &str, arguments: &[Type<'c>]) -> (OperationRef<'c, 'a>, Self) {
        let r#type = FunctionType::new(self.context(), arguments, &[]);
        let op = self.insert(func::func(name, r#type));
        (op, self.enter(op, 0, arguments))
    }

    /// An `scf.for`. `body` gets the counter and the carried values, and returns the next ones.
    pub fn fold(
        self,
        [start, end, step]: [Value<'c, 'a>; 3],
        initial: &[Value<'c, 'a>],
        body: impl FnOnce(Self, Value<'c, 'a>, &[Value<'c, 'a>]) -> Vec<Value<'c, 'a>>,
    ) -> Vec<Value<'c, 'a>> {
        let types: Vec<_> = [start].iter().chain(initial).map(ValueLike::r#type).collect();
        let op = self.insert(scf::r#for(&types[1..], start, end, step, initial));
        let inner = self.enter(op, 0, &types);
        let arguments = inner.arguments();
        inner.insert(scf::r#yield(&body(inner, arguments[0], &arguments[1..])));
        op.results().map(Into::into).collect()
    }

    /// An `scf.for` that carries nothing.
    pub fn repeat(self, bounds: [Value<'c, 'a>; 3], body: impl FnOnce(Self, Value<'c, 'a>)) {
        self.fold(bounds, &[], |inner, counter, _| {
            body(inner, counter);
            Vec::new()
        });
    }

    /// An `scf.if` without results.
    pub fn branch(
        self,
        condition: Value<'c, 'a>,
        then: impl FnOnce(Self),
        otherwise: impl FnOnce(Self),
    ) {
        let op = self.insert(scf::r#if(&[], condition));
        let [first, second] = [0, 1].map(|region| self.enter(op, region, &[]));
        then(first);
        otherwise(second);
        for arm in [first, second] {
            arm.insert(scf::r#yield(&[]));
        }
    }
}
