//! The `snn` dialect: typed builders and views, generated from its ODS files.
//!
//! `linear(x, weights, y)` makes a builder for `snn.linear`, and [`LinearOp`] is its view.

pub(crate) mod attributes;
mod canonicalize;
mod dynamics;
pub(crate) mod forms;
pub(crate) mod signature;
mod verify;
mod window;

pub use dynamics::{Coefficient, Dynamics, Firing, Parameter};
pub(crate) use window::Sliding;
pub use window::{Axis, Window};

use melior::Context;
use melior::dialect::DialectHandle;
use melior::ir::{Attribute, Value};
use mlir_bridge::dialect::{arith, func, linalg, math, memref, scf, vector, x86vector};
use mlir_bridge::ods::Codec;
use mlir_bridge::{Complaint, Pattern};

mlir_bridge::include_dialect!("snn");

impl Hooks for Dialect {
    fn verify<'c: 'a, 'a>(op: Op<'c, 'a>) -> Result<(), Complaint<'c>> {
        Ok(verify::op(op)?)
    }

    fn canonicalizers() -> Vec<Pattern> {
        canonicalize::patterns()
    }

    fn is_all_ones<'c: 'a, 'a>(buffer: Value<'c, 'a>) -> bool {
        canonicalize::uniform_value(buffer) == Some(1.0)
    }

    fn unit_of<'c>(context: &'c Context, bits: Attribute<'c>) -> Attribute<'c> {
        // A convert needs a unit that is finite and above 0.
        f64::encode(context, fraction(i64::decode(bits)).clamp(f64::MIN_POSITIVE, f64::MAX))
    }
}

/// The value of the last of this many fractional bits.
pub(crate) fn fraction(bits: Option<i64>) -> f64 {
    (-(bits.unwrap_or(0) as f64)).exp2()
}

/// The upstream dialects that networks and their lowerings use.
pub(crate) const UPSTREAM: &[fn() -> DialectHandle] = &[
    arith::handle,
    func::handle,
    linalg::handle,
    math::handle,
    memref::handle,
    scf::handle,
    vector::handle,
    x86vector::handle,
];

/// Loads `snn` and the upstream dialects that it needs into a context of your own.
pub fn load(context: &Context) {
    handle().load_dialect(context);
    for handle in UPSTREAM {
        handle().load_dialect(context);
    }
}
