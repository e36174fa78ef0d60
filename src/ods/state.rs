//! Gathers the parts of an op that is being built.

use super::Codec;
use crate::Error;
use crate::ir::context_of;
use melior::Context;
use melior::ir::attribute::DenseI32ArrayAttribute;
use melior::ir::operation::OperationBuilder;
use melior::ir::{Attribute, Identifier, Location, Operation, Region, Type, Value};

pub(super) const OPERAND_SIZES: &str = "operandSegmentSizes";
pub(super) const RESULT_SIZES: &str = "resultSegmentSizes";

/// The facts from ODS that change how an op is built.
#[derive(Clone, Copy)]
pub struct Traits {
    /// The op stores the size of each operand group.
    pub operand_segments: bool,
    /// The op stores the size of each result group.
    pub result_segments: bool,
    /// MLIR works out the result types.
    pub infers_results: bool,
}

/// An op under construction.
pub struct State<'c> {
    name: &'static str,
    context: &'c Context,
    traits: Traits,
    builder: OperationBuilder<'c>,
    operand_sizes: Vec<i32>,
    result_sizes: Vec<i32>,
}

impl<'c> State<'c> {
    /// Starts an op with this full name.
    pub fn new(name: &'static str, location: Location<'c>, traits: Traits) -> Self {
        Self {
            name,
            context: context_of(location),
            traits,
            builder: OperationBuilder::new(name, location),
            operand_sizes: Vec::new(),
            result_sizes: Vec::new(),
        }
    }

    /// Adds the next operand group.
    pub fn operands(mut self, group: &[Value<'c, '_>]) -> Self {
        self.operand_sizes.push(group.len() as i32);
        self.builder = self.builder.add_operands(group);
        self
    }

    /// Adds the next result group.
    pub fn results(mut self, group: &[Type<'c>]) -> Self {
        self.result_sizes.push(group.len() as i32);
        self.builder = self.builder.add_results(group);
        self
    }

    /// Adds an attribute, if there is a value.
    pub fn attribute<C: Codec<'c> + ?Sized>(
        mut self,
        name: &str,
        value: Option<C::Value<'_>>,
    ) -> Self {
        if let Some(value) = value {
            let named = (Identifier::new(self.context, name), C::encode(self.context, value));
            self.builder = self.builder.add_attributes(&[named]);
        }
        self
    }

    /// Adds empty regions.
    pub fn regions(mut self, count: usize) -> Self {
        self.builder = self.builder.add_regions_vec((0..count).map(|_| Region::new()).collect());
        self
    }

    /// Creates the op.
    pub fn finish(mut self) -> Result<Operation<'c>, Error> {
        if !self.context.is_registered_operation(self.name) {
            return Err(Error::DialectNotLoaded(self.name));
        }
        let sizes = |stored: bool, sizes: &[i32]| {
            stored.then(|| DenseI32ArrayAttribute::new(self.context, sizes).into())
        };
        let operand_sizes = sizes(self.traits.operand_segments, &self.operand_sizes);
        let result_sizes = sizes(self.traits.result_segments, &self.result_sizes);
        self = self.attribute::<Attribute>(OPERAND_SIZES, operand_sizes);
        self = self.attribute::<Attribute>(RESULT_SIZES, result_sizes);
        if self.traits.infers_results {
            self.builder = self.builder.enable_result_type_inference();
        }
        self.builder.build().map_err(|_| Error::ResultTypes(self.name))
    }
}
