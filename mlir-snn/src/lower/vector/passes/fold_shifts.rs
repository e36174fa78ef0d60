//! `--snn-fold-shifts`: (x << n) * f = x * (f << n), which saves a shift for each vector.

use crate::dialect::forms::{empty, results};
use crate::dialect::{self as snn, RescaleOp, ScaleOp, constant, shaped, tensor_constant};
use crate::lower::vector::Machine;
use crate::step::Step;
use mlir_bridge::{Constant, Editor, Element, OpError, Shaped, View, defining_op};

pub fn fold_shifts<'c: 'a, 'a>(editor: &Editor<'c, 'a>) -> Result<(), OpError<'c>> {
    let step = Step::find(editor.module())?;
    // Without vectors, flash is dearer than a shift, and the factors stay bytes.
    if Machine::of(&step)?.lanes > 1 {
        step.ops().into_iter().filter_map(ScaleOp::cast).for_each(|scale| _ = fold(editor, scale));
    }
    Ok(())
}

fn fold<'c: 'a, 'a>(editor: &Editor<'c, 'a>, scale: ScaleOp<'c, 'a>) -> Option<()> {
    let rescale = defining_op::<RescaleOp>(scale.input())?;
    let shift = rescale.d_scale() - rescale.w_scale();
    if shift <= 0 || scale.shift().is_some() || scale.limit().is_some() {
        return None;
    }
    let factors = constant(scale.factors())?;
    let shifted = factors.numbers().map(|factor| factor.to_i64() << shift);
    let shifted =
        Constant::from_numbers(Shaped::new(Element::I32, &factors.shaped().shape), shifted);

    let b = editor.before(scale.operation());
    let unshifted = snn::rescale(rescale.input(), empty(b, &shaped(scale.input())), 0, 0);
    let unshifted = b.insert(unshifted.limit(rescale.limit().map(|limit| limit >> shift)));
    scale.set_input(editor, results(unshifted)[0]);
    scale.set_factors(editor, tensor_constant(b, &shifted));
    Some(())
}
