//! The `toy` dialect: typed builders and views, generated from its ODS files, and its hooks.

mod fold;
mod verify;

use crate::scalar::{Scalar, constant};
use melior::ir::{Attribute, Location, Operation, Type, Value};
use mlir_bridge::dialect::arith;
use mlir_bridge::{Build, Complaint, Folded, Pattern, Symbols};

mlir_bridge::include_dialect!("toy");

impl Hooks for Dialect {
    fn verify<'c: 'a, 'a>(op: Op<'c, 'a>) -> Result<(), Complaint<'c>> {
        if let Op::Declare(op) = op { Ok(verify::declaration(op)?) } else { Ok(()) }
    }

    fn verify_regions<'c: 'a, 'a>(op: Op<'c, 'a>) -> Result<(), Complaint<'c>> {
        verify::regions(op)
    }

    fn verify_symbol_uses<'c: 'a, 'a>(
        op: Op<'c, 'a>,
        symbols: Symbols<'c, 'a>,
    ) -> Result<(), Complaint<'c>> {
        if let Op::Call(op) = op { Ok(verify::call(op, symbols)?) } else { Ok(()) }
    }

    fn fold<'c: 'a, 'a>(
        op: Op<'c, 'a>,
        constants: &[Option<Attribute<'c>>],
    ) -> Option<Folded<'c, 'a>> {
        fold::op(op, constants)
    }

    fn materialize_constant<'c>(
        value: Attribute<'c>,
        _: Type<'c>,
        location: Location<'c>,
    ) -> Option<Operation<'c>> {
        arith::constant(value).build(location).ok()
    }

    fn canonicalizers() -> Vec<Pattern> {
        vec![rules::all()]
    }

    fn is_zero<'c: 'a, 'a>(value: Value<'c, 'a>, result: Value<'c, 'a>) -> bool {
        is_exactly(0.0, value, result)
    }

    fn is_one<'c: 'a, 'a>(value: Value<'c, 'a>, result: Value<'c, 'a>) -> bool {
        is_exactly(1.0, value, result)
    }
}

/// It compares bits, since -0.0 is not the zero that the rules mean.
fn is_exactly(wanted: f64, value: Value, result: Value) -> bool {
    constant(value).is_some_and(|number| {
        Scalar::of(result).convert(number).to_f64().to_bits() == wanted.to_bits()
    })
}
