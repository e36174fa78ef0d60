//! A place to put new ops, and shorthands for constants, functions and control flow.

use crate::dialect::{arith, func, scf};
use crate::ir::context_of;
use crate::ods::Codec;
use crate::{Build, Constant, Number};
use melior::Context;
use melior::ir::attribute::{DenseElementsAttribute, FloatAttribute, IntegerAttribute};
use melior::ir::operation::{OperationLike, OperationMutLike};
use melior::ir::r#type::FunctionType;
use melior::ir::{
    Attribute, Block, BlockLike, BlockRef, Location, Operation, OperationRef, RegionLike, Type,
    TypeLike, Value, ValueLike,
};

/// An insertion point and a location.
///
/// Its methods panic where [`Build::build`] would fail: on an unloaded dialect, or on operands
/// that give no result type. Inside a pass, a panic becomes a diagnostic.
#[derive(Clone, Copy)]
pub struct Builder<'c, 'a> {
    block: BlockRef<'c, 'a>,
    before: Option<OperationRef<'c, 'a>>,
    location: Location<'c>,
}

impl<'c: 'a, 'a> Builder<'c, 'a> {
    /// Appends to the block.
    pub fn at_end(block: BlockRef<'c, 'a>, location: Location<'c>) -> Self {
        Self { block, before: None, location }
    }

    /// Inserts before the op, with its location.
    pub fn before(op: OperationRef<'c, 'a>) -> Self {
        let block = op.block().expect("the op is in a block");
        Self { block, before: Some(op), location: op.location() }
    }

    /// The context of all that it builds.
    pub fn context(self) -> &'c Context {
        context_of(self.location)
    }

    /// The arguments of the block that it inserts into.
    pub fn arguments(self) -> Vec<Value<'c, 'a>> {
        let arguments =
            (0..self.block.argument_count()).flat_map(|index| self.block.argument(index));
        arguments.map(Into::into).collect()
    }

    /// Inserts an op that is already built.
    pub fn place(self, op: Operation<'c>) -> OperationRef<'c, 'a> {
        match self.before {
            Some(next) => self.block.insert_operation_before(next, op),
            None => self.block.append_operation(op),
        }
    }

    /// Builds and inserts an op.
    pub fn insert(self, op: impl Build<'c>) -> OperationRef<'c, 'a> {
        self.place(op.build(self.location).unwrap_or_else(|error| panic!("{error}")))
    }

    /// Builds and inserts an op, and returns its first result.
    pub fn value(self, op: impl Build<'c>) -> Value<'c, 'a> {
        self.insert(op).result(0).expect("the op has a result").into()
    }

    /// Gives an op that was just built an attribute that its ODS does not declare.
    pub fn annotate<C: Codec<'c> + ?Sized>(
        self,
        op: OperationRef<'c, 'a>,
        name: &str,
        value: C::Value<'_>,
    ) {
        crate::editor::mutable(op).set_attribute(name, C::encode(self.context(), value));
    }

    /// Adds a block to one of the op's regions, and returns a builder at its end.
    pub fn enter(self, op: OperationRef<'c, 'a>, region: usize, arguments: &[Type<'c>]) -> Self {
        let arguments: Vec<_> = arguments.iter().map(|&r#type| (r#type, self.location)).collect();
        let region = op.region(region).expect("the op has this region");
        Self::at_end(region.append_block(Block::new(&arguments)), self.location)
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
        let op = self.insert(func::func(name, r#type.into()));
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
