//! The order of the passes. One that comes out of turn is refused: each trusts what those before it
//! have written, and would otherwise make wrong code without a sign of it.

use super::Machine;
use crate::step::{Step, function};
use crate::transform::to_values;
use mlir_bridge::ods::attribute;
use mlir_bridge::{Editor, OpError, View};

/// The vector lowering, from a step function on tensors that has its target.
pub const VECTOR: &[&str] = &[
    "canonicalize",
    "snn-legalize",
    "snn-fold-shifts",
    "snn-expand",
    "snn-delay-sums",
    "snn-compose-moves",
    "snn-choose-kernels",
    "snn-assign-layouts",
    "snn-list-events",
    "snn-fuse",
    "snn-assign-buffers",
    "snn-emit-vector",
    "snn-approximate-math",
];

/// On the step function: the last of the [`chain`] that has run.
const LOWERED_BY: &str = "snn.lowered_by";

/// The passes of which each needs the one before it.
fn chain() -> &'static [&'static str] {
    let at = |name| VECTOR.iter().position(|&pass| pass == name).expect("it is in the lowering");
    &VECTOR[at("snn-compose-moves")..=at("snn-emit-vector")]
}

/// Runs the body of a pass, if it is that pass's turn.
pub fn in_turn<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    pass: &str,
    body: impl FnOnce(&Editor<'c, 'a>) -> Result<(), OpError<'c>>,
) -> Result<(), OpError<'c>> {
    let chain = chain();
    let position = |name: &str| chain.iter().position(|&link| link == name);
    let function = function::find(editor.module())?.0.operation();
    let last = attribute::<str>(function, LOWERED_BY).and_then(position);
    let needed = position(pass).and_then(|own| own.checked_sub(1));
    match (last, needed) {
        (Some(last), _) if Some(last) > needed => {
            let last = chain[last];
            let why = format!("has been through --{last}, so it is too late for --{pass}");
            return Err(OpError::new(function, why));
        }
        (_, Some(needed)) if last < Some(needed) => {
            let why = format!("is not ready for --{pass}; run --{} first", chain[needed]);
            return Err(OpError::new(function, why));
        }
        _ => {}
    }
    // A step that has its target was checked when it got that.
    if last.is_none() && Step::find(editor.module()).and_then(|step| Machine::of(&step)).is_err() {
        to_values(editor)?;
    }
    if position(pass).is_some() {
        let function = function::find(editor.module())?.0.operation();
        editor.set_attribute::<str>(function, LOWERED_BY, Some(pass));
    }
    body(editor)
}
