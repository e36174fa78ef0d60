//! `--snn-real-ports`: makes every input and output `f32`, in real units.

use crate::dialect as snn;
use crate::dialect::forms::empty;
use crate::dialect::types::shaped;
use crate::step::Step;
use crate::step::units::Units;
use melior::ir::{Value, ValueLike};
use mlir_bridge::{Builder, Editor, Element, OpError, Shaped};

pub fn real_ports<'c, 'a>(editor: &Editor<'c, 'a>) -> Result<(), OpError<'c>> {
    let mut step = Step::find(editor.module())?;
    let is_real = |value| shaped(value).element == Element::F32;
    if step.inputs.iter().chain(&step.outputs).all(|port| is_real(port.value)) {
        return Ok(());
    }
    let convert = |b: Builder<'c, 'a>, from: Value<'c, 'a>, element, unit| {
        b.value(snn::convert(from, empty(b, &Shaped { element, ..shaped(from) })).unit(unit))
    };
    let (units, end) = (Units::of(&step), step.builder());
    for output in step.outputs.iter_mut().filter(|output| !is_real(output.value)) {
        // One value may be several ports, each with a unit of its own.
        let unit = output.label.unit.unwrap_or_else(|| units.get(output.value));
        let b = end.at(output.value.location());
        output.value = convert(b, output.value, Element::F32, unit);
        output.label.unit = None;
    }
    for index in 0..step.inputs.len() {
        let old = step.inputs[index].value;
        if is_real(old) {
            continue;
        }
        let port =
            step.add_argument(&Shaped { element: Element::F32, ..shaped(old) }, old.location());
        let b = step.builder_at_start();
        let unit = step.inputs[index].label.unit.unwrap_or(1.0);
        let converted = convert(b.at(old.location()), port, shaped(old).element, unit);
        editor.replace_uses(old, converted);
        step.states
            .iter_mut()
            .filter(|state| state.after == old)
            .for_each(|state| state.after = converted);
        step.inputs[index].value = port;
        step.inputs[index].label.unit = None;
    }
    step.commit(editor);
    Ok(())
}
