//! A dialect that uses each feature of the generator, and the tests of what comes of it.

#[cfg(test)]
mod definitions;
#[cfg(test)]
mod hooks;
#[cfg(test)]
mod ops;

use mlir_bridge::dialect::arith;
use mlir_bridge::melior::Context;
use mlir_bridge::melior::ir::attribute::IntegerAttribute;
use mlir_bridge::melior::ir::operation::OperationLike;
use mlir_bridge::melior::ir::r#type::IntegerType;
use mlir_bridge::melior::ir::{Attribute, Location, Operation, Type, TypeLike, Value, ValueLike};
use mlir_bridge::{Build, Complaint, Folded, Pattern, View, context_of};

mlir_bridge::include_dialect!("lab");

/// A context with the dialect, and with `func`.
pub fn context() -> Context {
    let context = Context::new();
    handle().load_dialect(&context);
    mlir_bridge::dialect::func::handle().load_dialect(&context);
    context
}

impl Hooks for Dialect {
    fn verify<'c: 'a, 'a>(op: Op<'c, 'a>) -> Result<(), Complaint<'c>> {
        assert!(!op.operation().has_attribute("panic_in_verifier"), "the verifier gave up");
        Ok(())
    }

    fn verify_regions<'c: 'a, 'a>(op: Op<'c, 'a>) -> Result<(), Complaint<'c>> {
        match op {
            Op::Dispatch(op) if op.cases().len() != op.targets().len() => {
                Err("needs a case for each target".into())
            }
            _ => Ok(()),
        }
    }

    fn infer_result_types<'c: 'a, 'a>(op: Op<'c, 'a>) -> Result<Vec<Type<'c>>, Complaint<'c>> {
        let op = op.operation();
        let width = |operand: Value| IntegerType::try_from(operand.r#type()).map(|x| x.width());
        let bits =
            op.operands().map(width).sum::<Result<u32, _>>().map_err(|_| "joins only integers")?;
        Ok(vec![IntegerType::new(context_of(op.location()), bits).into()])
    }

    fn fold<'c: 'a, 'a>(
        op: Op<'c, 'a>,
        constants: &[Option<Attribute<'c>>],
    ) -> Option<Folded<'c, 'a>> {
        assert!(!op.operation().has_attribute("panic_in_fold"), "the fold gave up");
        if let Op::Swap(op) = op {
            return Some(Folded::Each(vec![Folded::Value(op.b()), Folded::Value(op.a())]));
        }
        let input = IntegerAttribute::try_from(constants[0]?).ok()?;
        Some(Folded::Constant(
            IntegerAttribute::new(op.operation().operand(0).ok()?.r#type(), input.value() * 2)
                .into(),
        ))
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

    fn verify_fixed_type<'c>(
        storage: Type<'c>,
        fraction_bits: u32,
        _: Rounding,
    ) -> Result<(), String> {
        assert!(fraction_bits < 1000, "the type's verifier gave up");
        storage
            .is_integer()
            .then_some(())
            .ok_or_else(|| format!("cannot store fixed point in {storage}"))
    }

    fn is_wide<'c: 'a, 'a>(value: Value<'c, 'a>) -> bool {
        value.r#type().to_string() == "i64"
    }
}
