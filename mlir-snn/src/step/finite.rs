//! Refuses the constants that would make a network's results wrong without a sign of it.

use super::Step;
use crate::dialect::forms::results;
use crate::dialect::{SynapseOpInterface, constant, splat};
use mlir_bridge::{Constant, Element, OpError, View};

/// No constant may be NaN. Infinity is a fair threshold or start for a maximum, but no weight.
pub fn check_constants<'c: 'a, 'a>(step: &Step<'c, 'a>) -> Result<(), OpError<'c>> {
    let has = |value, is_bad: fn(f32) -> bool| match splat(value) {
        Some(number) => is_bad(narrowed(number.to_f64())),
        None => constant(value).is_some_and(|elements| any(&elements, is_bad)),
    };
    for op in step.ops() {
        if has(results(op)[0], f32::is_nan) {
            return Err(OpError::new(op, "has a value that is NaN"));
        }
        let parameters = SynapseOpInterface::cast(op).map(|op| [Some(op.weights()), op.bias()]);
        if parameters.into_iter().flatten().flatten().any(|value| has(value, f32::is_infinite)) {
            return Err(OpError::new(op, "has a weight or a bias that is infinite"));
        }
    }
    let has_nan = |initial: &Constant| any(initial, f32::is_nan);
    match step.states.iter().find(|state| state.label.initial.as_ref().is_some_and(has_nan)) {
        Some(state) => Err(OpError::new(
            step.function.operation(),
            format!("starts its state '{}' at NaN", state.label.name),
        )),
        None => Ok(()),
    }
}

/// An `f32` that is finite, infinite or NaN as the number is.
fn narrowed(number: f64) -> f32 {
    if number.is_finite() { 0.0 } else { number as f32 }
}

fn any(elements: &Constant, is_bad: fn(f32) -> bool) -> bool {
    /// Looking at this many at once, without stopping early, lets the compiler use vectors.
    const AT_ONCE: usize = 1024;
    match elements.element() {
        Element::F32 => {
            bytemuck::cast_slice::<u8, f32>(elements.bytes()).chunks(AT_ONCE).any(|chunk| {
                let are_finite = chunk.iter().fold(true, |all, value| all & value.is_finite());
                !are_finite && chunk.iter().copied().any(is_bad)
            })
        }
        element => {
            element.is_float() && elements.numbers().any(|number| is_bad(narrowed(number.to_f64())))
        }
    }
}
