//! Integer signals, and moving them between units without ever wrapping.

use super::largest;
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::attributes::{self, LATE, SCALE};
use crate::dialect::forms::empty;
use crate::dialect::{self as snn, shaped, tensor_constant};
use crate::step::units::Units;
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::ods::Unit;
use mlir_bridge::{Builder, Constant, Editor, Element, Shaped, defining_op};

pub const I32_BOUND: f64 = i32::MAX as f64;

/// A value of the quantized network.
#[derive(Clone, Copy)]
pub struct Signal<'c, 'a> {
    pub value: Value<'c, 'a>,
    pub unit: f64,
    /// The magnitude that its integers cannot pass.
    pub bound: f64,
}

/// What a user of a signal needs of it.
#[derive(Clone, Copy)]
pub struct Demand {
    pub unit: f64,
    pub bound: f64,
    /// The `d_scale` that a rescale on the way should name.
    pub d_scale: i64,
}

/// A place where the quantized network may saturate.
pub struct Limit<'c, 'a> {
    /// The float signal that it belongs to.
    pub owner: Value<'c, 'a>,
    pub signal: Signal<'c, 'a>,
}

/// Builds the ops of the quantized network.
pub struct Signals<'e, 'c, 'a> {
    pub editor: &'e Editor<'c, 'a>,
    pub b: Builder<'c, 'a>,
    pub units: Units,
    pub limits: Vec<Limit<'c, 'a>>,
    /// The float signal that is being translated.
    owner: Value<'c, 'a>,
    pub is_late: bool,
}

impl Demand {
    pub fn new(unit: f64, bound: f64) -> Self {
        Self { unit, bound, d_scale: -unit.log2().round() as i64 }
    }
}

impl Signal<'_, '_> {
    pub fn element(self) -> Element {
        shaped(self.value).element
    }
}

impl<'e, 'c: 'a, 'a> Signals<'e, 'c, 'a> {
    pub fn new(editor: &'e Editor<'c, 'a>, b: Builder<'c, 'a>, owner: Value<'c, 'a>) -> Self {
        Self { editor, b, units: Units::default(), limits: Vec::new(), owner, is_late: false }
    }

    /// The ops from now on stand for this float signal, and get its location.
    pub fn begin(&mut self, owner: Value<'c, 'a>) {
        self.b = self.b.at(owner.location());
        self.owner = owner;
        self.is_late = defining_op::<OperationRef>(owner).is_some_and(|op| op.has_attribute(LATE));
    }

    /// An `out(...)` with the shape of `model`.
    pub fn output(&self, element: Element, model: Value) -> Value<'c, 'a> {
        empty(self.b, &Shaped { element, ..shaped(model) })
    }

    /// New elements for a float constant, with its location and attributes.
    pub fn replacing(&self, old: Value<'c, 'a>, elements: &Constant) -> Value<'c, 'a> {
        let new = tensor_constant(self.b.at(old.location()), elements);
        if let Some((old, new)) = defining_op(old).zip(defining_op(new)) {
            attributes::copy(self.editor, old, new);
        }
        new
    }

    /// Takes in the output of a new op. The op states its unit, unless that is implied.
    pub fn add(&mut self, value: Value<'c, 'a>, unit: f64, bound: f64) -> Signal<'c, 'a> {
        let op = defining_op(value).expect("an op gives the value");
        let is_implied = self.units.implied(op) == unit;
        self.editor.set_attribute::<f64>(op, SCALE, (!is_implied).then_some(unit));
        self.editor.set_attribute::<Unit>(op, LATE, self.is_late.then_some(true));
        self.units.add(op);
        Signal { value, unit, bound }
    }

    /// Notes that the signal saturates at its bound.
    pub fn watch(&mut self, signal: Signal<'c, 'a>) {
        self.limits.push(Limit { owner: self.owner, signal });
    }

    /// An op with an i32 output, which is given a limit if its `natural` bound is above `most`.
    fn limited(
        &mut self,
        op: impl FnOnce(Builder<'c, 'a>, Option<i64>) -> Value<'c, 'a>,
        unit: f64,
        natural: f64,
        most: f64,
    ) -> Signal<'c, 'a> {
        let value = op(self.b, (natural > most).then_some(most as i64));
        let signal = self.add(value, unit, natural.min(most));
        if natural > most {
            self.watch(signal);
        }
        signal
    }

    /// Shifts left by `shift`, which is from -31 to 31.
    pub fn rescale(
        &mut self,
        input: Signal<'c, 'a>,
        shift: i64,
        d_scale: i64,
        most: f64,
    ) -> Signal<'c, 'a> {
        let factor = (shift as f64).exp2();
        let op = snn::rescale(
            input.value,
            self.output(Element::I32, input.value),
            d_scale - shift,
            d_scale,
        );
        let natural = (input.bound * factor).ceil();
        self.limited(|b, limit| b.value(op.limit(limit)), input.unit / factor, natural, most)
    }

    /// The same values as i32s that meet the demand.
    pub fn deliver(
        &mut self,
        input: Signal<'c, 'a>,
        demand: Demand,
    ) -> Result<Signal<'c, 'a>, String> {
        let shift = (input.unit / demand.unit).log2();
        let is_shift = (shift - shift.round()).abs() < 1e-9 && shift.abs() <= 31.0;
        match shift.round() as i64 {
            0 if is_shift && input.bound <= demand.bound && input.element() == Element::I32 => {
                Ok(input)
            }
            shift if is_shift => Ok(self.rescale(input, shift, demand.d_scale, demand.bound)),
            _ => self.multiply(input, &vec![1.0; shaped(input.value).count()], demand),
        }
    }

    /// The values times a factor each, as i32s that meet the demand.
    pub fn multiply(
        &mut self,
        input: Signal<'c, 'a>,
        factors: &[f64],
        demand: Demand,
    ) -> Result<Signal<'c, 'a>, String> {
        let ratio = input.unit / demand.unit;
        let largest =
            factors.iter().fold(0f64, |largest, factor| largest.max(factor.abs())) * ratio;
        let shift = (29.0 - largest.log2().ceil()).min(62.0);
        if shift < 0.0 {
            return Err(
                "has an input so large, beside what it feeds, that it would overflow an i32".into(),
            );
        }
        let integers = factors.iter().map(|factor| (factor * ratio * shift.exp2()).round());
        let wide = Shaped { element: Element::I32, ..shaped(input.value) };
        let integers = tensor_constant(self.b, &Constant::from_numbers(wide.clone(), integers));
        let op = snn::scale(input.value, integers, empty(self.b, &wide)).shift(shift as i64);
        let natural = (input.bound * largest).ceil() + 2.0;
        Ok(self.limited(|b, limit| b.value(op.limit(limit)), demand.unit, natural, demand.bound))
    }

    /// The signal within a bound. It loses low bits only to keep values up to `likely` in range.
    pub fn narrow(&mut self, input: Signal<'c, 'a>, likely: f64, most: f64) -> Signal<'c, 'a> {
        const HEADROOM: f64 = 8.0;
        if input.bound <= most {
            return input;
        }
        let shift = ((HEADROOM * likely / input.unit).min(input.bound) / most)
            .log2()
            .ceil()
            .clamp(0.0, 31.0);
        self.rescale(
            input,
            -shift as i64,
            Demand::new(input.unit * shift.exp2(), most).d_scale,
            most,
        )
    }

    /// The sum of i32 signals that are in this unit, and whose bounds leave room for it.
    pub fn sum(&mut self, terms: &[Signal<'c, 'a>], unit: f64) -> Signal<'c, 'a> {
        let mut total = terms[0].value;
        for term in &terms[1..] {
            total = self.b.add(total, term.value);
            defining_op(total).inspect(|&addition| self.units.add(addition));
        }
        self.add(total, unit, terms.iter().map(|term| term.bound).sum())
    }

    /// An i32 signal plus a small real constant for each element.
    pub fn offset(&mut self, input: Signal<'c, 'a>, offsets: &[f64]) -> Signal<'c, 'a> {
        let integers = offsets.iter().map(|offset| (offset / input.unit).round());
        let values = Constant::from_numbers(shaped(input.value), integers);
        let constant =
            Signal { value: tensor_constant(self.b, &values), bound: largest(&values), ..input };
        self.sum(&[input, constant], input.unit)
    }

    /// The same integers in a type that holds them.
    pub fn widen(&mut self, input: Signal<'c, 'a>, element: Element) -> Signal<'c, 'a> {
        if input.element() == element {
            return input;
        }
        let value = self.b.value(snn::convert(input.value, self.output(element, input.value)));
        self.add(value, input.unit, input.bound)
    }

    /// Floats as the nearest multiples of `unit`, of which there are at most `bound`.
    pub fn round(
        &mut self,
        floats: Value<'c, 'a>,
        element: Element,
        unit: f64,
        bound: f64,
    ) -> Signal<'c, 'a> {
        let op = snn::convert(floats, self.output(element, floats));
        self.add(self.b.value(op.unit((unit != 1.0).then_some(unit))), unit, bound)
    }

    /// The signal's real values, as floats of this type.
    pub fn to_floats(&self, input: Signal<'c, 'a>, element: Element) -> Value<'c, 'a> {
        let op = snn::convert(input.value, self.output(element, input.value));
        self.b.value(op.unit((input.unit != 1.0).then_some(input.unit)))
    }
}
