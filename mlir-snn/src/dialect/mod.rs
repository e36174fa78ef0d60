//! The `snn` dialect: typed builders and views, generated from its ODS files.
//!
//! `linear(x, weights, y)` makes a builder for `snn.linear`, and [`LinearOp`] is its view. On
//! tensors `y` is [an empty tensor](forms::empty), and the op's first result is its output.

pub mod arithmetic;
pub mod attributes;
mod canonicalize;
pub(crate) mod constants;
mod dynamics;
pub(crate) mod equations;
pub mod forms;
pub(crate) mod operands;
pub(crate) mod types;
mod verify;
mod window;

pub use constants::{constant, splat, tensor_constant};
pub use dynamics::{Coefficient, Dynamics, Firing, Parameter};
pub use types::shaped;
pub(crate) use window::Sliding;
pub use window::{Axis, Window};

use melior::Context;
use melior::dialect::DialectHandle;
use melior::ir::operation::OperationLike;
use melior::ir::{Type, TypeLike, ValueLike};
use mlir_bridge::dialect::{arith, func, linalg, math, memref, scf, tensor, vector, x86vector};
use mlir_bridge::{Complaint, Pattern, View};
use operands::Written;

mlir_bridge::include_dialect!("snn");

impl Hooks for Dialect {
    fn verify<'c: 'a, 'a>(op: Op<'c, 'a>) -> Result<(), Complaint<'c>> {
        Ok(verify::op(op)?)
    }

    /// On tensors, an op has a result for each operand that it would write on memrefs.
    fn infer_result_types<'c: 'a, 'a>(op: Op<'c, 'a>) -> Result<Vec<Type<'c>>, Complaint<'c>> {
        let op = op.operation();
        let written = Written::of(op).ok_or("lacks its output")?;
        let types = written.in_order().flat_map(|index| op.operand(index)).map(|x| x.r#type());
        Ok(types.filter(TypeLike::is_tensor).collect())
    }

    fn canonicalizers() -> Vec<Pattern> {
        canonicalize::patterns()
    }
}

/// The value of the last of this many fractional bits.
pub(crate) fn fraction(bits: Option<i64>) -> f64 {
    (-(bits.unwrap_or(0) as f64)).exp2()
}

/// This dialect, and the upstream ones that networks and their lowerings use.
pub(crate) const DIALECTS: &[fn() -> DialectHandle] = &[
    handle,
    arith::handle,
    func::handle,
    linalg::handle,
    math::handle,
    memref::handle,
    scf::handle,
    tensor::handle,
    vector::handle,
    x86vector::handle,
];

/// Loads `snn` and the upstream dialects that it needs into a context of your own.
pub fn load(context: &Context) {
    for handle in DIALECTS {
        handle().load_dialect(context);
    }
}

/// A context with the dialects that networks need.
pub fn context() -> Context {
    let context = Context::new_with_threading(false);
    load(&context);
    context
}
