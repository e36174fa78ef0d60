//! Tries fixed point on data: calibrates inputs, compares with float, and guards runs.

#[cfg(test)]
mod bounds;
mod calibrate;
mod compare;
mod guard;
mod resolution;

pub(crate) use calibrate::calibrate;
pub(crate) use compare::compare;
pub use compare::{Comparison, LayerComparison};
pub use guard::Guard;

use crate::dialect::forms::empty;
use crate::dialect::{self as snn, shaped};
use crate::step::{Label, Step};
use melior::ir::Value;
use mlir_bridge::{Element, Shaped};

/// Adds an output that has the value's elements times `unit`, and returns its index.
fn show<'c: 'a, 'a>(step: &mut Step<'c, 'a>, value: Value<'c, 'a>, unit: f64) -> usize {
    let b = step.builder();
    let output = empty(b, &Shaped { element: Element::F32, ..shaped(value) });
    step.add_output(b.value(snn::convert(value, output).unit(unit)), Label::default());
    step.outputs.len() - 1
}
