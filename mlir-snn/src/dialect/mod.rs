//! The `snn` dialect: typed builders and views, generated from its ODS files.
//!
//! `linear(x, weights, y)` makes a builder for `snn.linear`, and [`LinearOp`] is its view.

pub(crate) mod attributes;
mod dynamics;
pub(crate) mod forms;
pub(crate) mod signature;
mod verify;
mod window;

pub use dynamics::{Coefficient, Dynamics, Firing, Parameter};
pub(crate) use window::Sliding;
pub use window::{Axis, Window};

use melior::Context;
use mlir_bridge::dialect::{arith, func, linalg, math, memref, scf, vector, x86vector};

include!(concat!(env!("OUT_DIR"), "/ops.rs"));
include!(concat!(env!("OUT_DIR"), "/registration.rs"));

/// The upstream dialects that networks and their lowerings use.
pub(crate) const UPSTREAM: &[fn() -> ods::DialectHandle] = &[
    arith::handle,
    func::handle,
    linalg::handle,
    math::handle,
    memref::handle,
    scf::handle,
    vector::handle,
    x86vector::handle,
];

/// The handle that registers or loads the dialect.
pub fn handle() -> ods::DialectHandle {
    dialect_handle::<verify::Verifier>()
}

/// Loads `snn` and the upstream dialects that it needs into a context of your own.
pub fn load(context: &Context) {
    handle().load_dialect(context);
    for handle in UPSTREAM {
        handle().load_dialect(context);
    }
}
