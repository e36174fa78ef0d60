//! The two functions that LLVM calls to round to `bf16`, on an x86 with no instruction for that.
//!
//! It expects them in the C compiler's library, but GCC's has them only from version 13.

use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::forms::results;
use crate::dialect::types::scalar_type;
use melior::dialect::DialectHandle;
use melior::ir::operation::OperationLike;
use melior::ir::r#type::FunctionType;
use melior::ir::{Attribute, Module, OperationRef, Type, Value};
use mlir_bridge::dialect::{arith, func, math};
use mlir_bridge::{Builder, Element, Target, context_of, walk};

/// The bits of a quiet NaN.
const NAN: i64 = 0x7fc0;

/// Whether the code is for x86, and any op within `root` takes or gives a `bf16`.
pub fn needs_bfloat_rounding(root: OperationRef, target: &Target) -> bool {
    let bfloat = Type::bfloat16(context_of(root.location()));
    target.has("sse2")
        && walk(root)
            .any(|op| op.operands().chain(results(op)).any(|value| scalar_type(value) == bfloat))
}

/// They are weak, so that several networks and a C library may all have them.
pub fn define_bfloat_rounding(module: &Module) {
    let location = module.as_operation().location();
    let (context, module) = (context_of(location), Builder::at_end(module.body(), location));
    DialectHandle::llvm().load_dialect(context);
    let weak = Attribute::parse(context, "#llvm.linkage<weak>").expect("the dialect is loaded");
    for (name, from) in [("__truncsfbf2", Element::F32), ("__truncdfbf2", Element::F64)] {
        let arguments = [from.r#type(context)];
        let r#type = FunctionType::new(context, &arguments, &[Type::bfloat16(context)]);
        let function = module.insert(func::func(name, r#type));
        module.annotate::<Attribute>(function, "llvm.linkage", weak);
        let b = module.enter(function, 0, &arguments);
        let x = b.arguments()[0];
        let bits = if from == Element::F64 { rounded_to_odd(b, x) } else { bits_of(b, x) };
        let rounded = b.select(b.differs(x, x), b.like(bits, NAN), upper_half(b, bits));
        let result = arith::bitcast(Type::bfloat16(context), b.cast(rounded, Element::I16));
        b.insert(func::r#return(&[b.value(result)]));
    }
}

fn bits_of<'c: 'a, 'a>(b: Builder<'c, 'a>, single: Value<'c, 'a>) -> Value<'c, 'a> {
    b.value(arith::bitcast(Element::I32.r#type(b.context()), single))
}

/// A `bf16` is the upper half of an `f32`. This rounds to the nearest, and ties to the even one.
fn upper_half<'c: 'a, 'a>(b: Builder<'c, 'a>, bits: Value<'c, 'a>) -> Value<'c, 'a> {
    let shifted = |x| b.value(arith::shrui(x, b.like(x, 16)));
    let is_odd = b.value(arith::andi(shifted(bits), b.like(bits, 1)));
    shifted(b.add(b.plus(bits, 0x7fff), is_odd))
}

/// The bits of the `f32` next toward 0, with the last one set if anything was lost. Rounded to the
/// nearest instead, the number might land on a tie, and then be rounded the wrong way.
fn rounded_to_odd<'c: 'a, 'a>(b: Builder<'c, 'a>, double: Value<'c, 'a>) -> Value<'c, 'a> {
    let single = b.cast(double, Element::F32);
    let (bits, back) = (bits_of(b, single), b.cast(single, Element::F64));
    let one = b.like(bits, 1);
    let has_grown = b.above(b.value(math::absf(back)), b.value(math::absf(double)));
    let toward_zero = b.sub(bits, b.only(has_grown, one));
    b.value(arith::ori(toward_zero, b.only(b.differs(back, double), one)))
}
