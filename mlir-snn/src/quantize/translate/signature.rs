//! Gives the inputs, the states and the outputs their types and units.

use super::{Translator, blame, rounded};
use crate::dialect::{Fire, NeuronOpInterface, ThresholdOp, shaped};
use crate::quantize::flow::producer;
use crate::quantize::signals::{Demand, Signal};
use crate::quantize::{InputRange, power_of_two_above, reach_of};
use crate::step::{Label, State, Step, Terminal};
use melior::ir::{Value, ValueLike};
use mlir_bridge::{Element, OpError, Shaped};

impl<'c: 'a, 'a> Translator<'_, 'c, 'a> {
    pub(super) fn argument(
        &mut self,
        old: Value<'c, 'a>,
        element: Element,
        label: Label<'c>,
    ) -> Value<'c, 'a> {
        let value = self.step.add_argument(&Shaped { element, ..shaped(old) }, old.location());
        label.unit.inspect(|&unit| self.signals.units.set(value, unit));
        self.arguments.insert(old.into(), Terminal { value, label });
        value
    }

    pub(super) fn input(&mut self, input: &Terminal<'c, 'a>) {
        let (element, unit) = self.fixed_format(input.value).expect("an input has a range");
        let value = self.argument(input.value, element, Label { unit, ..input.label.clone() });
        let signal = Signal { value, unit: unit.unwrap_or(1.0), bound: reach_of(element) };
        self.integers.insert(input.value.into(), signal);
    }

    /// A state gets its format before its next value is made.
    pub(super) fn state(
        &mut self,
        &State { before, after, ref label }: &State<'c, 'a>,
    ) -> Result<(), String> {
        if !self.survey.domains.is_integer(before) {
            let value = self.argument(before, shaped(before).element, label.clone());
            self.floats.insert(before.into(), value);
            return Ok(());
        }
        if self.survey.flow.is_private(before) {
            return Ok(());
        }
        let (element, unit, bound) =
            match self.fixed_format(after).filter(|_| label.initial.is_none()) {
                Some((element, unit)) => {
                    let (unit, worst) =
                        (unit.unwrap_or(1.0), self.survey.magnitudes.of(before).worst);
                    (element, unit, reach_of(element).min(worst / unit))
                }
                None => (Element::I32, self.demands.on(before).unit, self.demands.on(before).bound),
            };
        let initial =
            label.initial.as_ref().map(|values| rounded(values, unit, bound)).transpose()?;
        let label = Label { initial, unit: (unit != 1.0).then_some(unit), ..label.clone() };
        let value = self.argument(before, element, label);
        self.integers.insert(before.into(), Signal { value, unit, bound });
        Ok(())
    }

    /// The type and unit of a signal that has no choice of them: an input, or spikes.
    pub(super) fn fixed_format(&self, signal: Value<'c, 'a>) -> Option<(Element, Option<f64>)> {
        if let Some(&range) = self.survey.magnitudes.ranges.get(&signal.into()) {
            let (InputRange::Whole(most) | InputRange::Real(most)) = range;
            let unit = || power_of_two_above(2.0 * most / reach_of(Element::I16));
            return Some(if range.fits_i8() {
                (Element::I8, None)
            } else {
                (Element::I16, Some(unit()))
            });
        }
        match producer::<NeuronOpInterface>(signal) {
            Some(neurons) if neurons.fire() == Some(Fire::Count) => Some((Element::I16, None)),
            Some(neurons) => neurons.fires().then_some((Element::I8, None)),
            None => producer::<ThresholdOp>(signal).map(|_| (Element::I8, None)),
        }
    }

    pub(super) fn signature(&mut self) -> Result<Step<'c, 'a>, OpError<'c>> {
        let mut fixed = self.step.clone();
        for input in &mut fixed.inputs {
            *input = self.arguments[&input.value.into()].clone();
        }
        for state in &mut fixed.states {
            let after =
                self.next_value(state).map_err(|why| blame(&self.survey.flow, state.after, why))?;
            let Terminal { value: before, label } = self.arguments[&state.before.into()].clone();
            *state = State { before, after, label };
        }
        for Terminal { value, label } in &mut fixed.outputs {
            let old = *value;
            if self.survey.domains.is_integer(old) {
                let signal = self.integers[&old.into()];
                (*value, label.unit) = (signal.value, Some(signal.unit));
            } else {
                *value = self.float(old);
            }
        }
        Ok(fixed)
    }

    fn next_value(&mut self, state: &State<'c, 'a>) -> Result<Value<'c, 'a>, String> {
        self.signals.begin(state.after);
        self.signals.is_late = false;
        if !self.survey.domains.is_integer(state.before) {
            return Ok(self.float(state.after));
        }
        let next = self.integers[&state.after.into()];
        match self.integers.get(&state.before.into()) {
            Some(before) if before.element() == Element::I32 => {
                Ok(self.signals.deliver(next, Demand::new(before.unit, before.bound))?.value)
            }
            _ => Ok(next.value),
        }
    }

    pub(super) fn twin(&self, signal: Value<'c, 'a>) -> Option<(Value<'c, 'a>, f64)> {
        if self.survey.domains.is_integer(signal) {
            self.integers.get(&signal.into()).map(|twin| (twin.value, twin.unit))
        } else {
            self.floats.get(&signal.into()).map(|&twin| (twin, 1.0))
        }
    }
}
