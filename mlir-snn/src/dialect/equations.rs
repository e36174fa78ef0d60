//! What each elementwise op does, in float or in fixed point, as `arith` ops.
//!
//! The operands may be whole tensors or single numbers, so both lowerings call these.

use super::arithmetic::{Arithmetic, element_of};
use super::{
    Coefficient, Dynamics, ElementwiseOpInterface, Fire, Firing, NeuronOpInterface, Parameter,
    RescaleOp, Reset, ScaleOp, StatefulOpInterface, splat,
};
use melior::ir::Value;
use mlir_bridge::dialect::arith;
use mlir_bridge::{Builder, Element};

impl StatefulOpInterface<'_, '_> {
    /// The number of its states, which follow its input.
    pub fn state_count(self) -> usize {
        match self {
            Self::Li(_) | Self::Lif(_) => 1,
            Self::CubaLi(_) | Self::CubaLif(_) => 2,
        }
    }
}

/// Emits an op's arithmetic, and returns its output and then its new states.
///
/// `of` gives the value to compute with for each of the op's operands.
pub fn apply<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    op: ElementwiseOpInterface<'c, 'a>,
    of: impl Fn(Value<'c, 'a>) -> Value<'c, 'a>,
) -> Result<Vec<Value<'c, 'a>>, String> {
    use ElementwiseOpInterface as Op;
    let (x, output) = (of(op.input()), element_of(op.output()));
    let leaky = |op: NeuronOpInterface<'c, 'a>| {
        let dynamics = Dynamics::of(op)?.map(|_, &each| of(each));
        let old = States { current: op.current().map(&of), voltage: of(op.voltage()) };
        let (new, output) = neuron(b, &dynamics, x, old, output);
        Ok([output].into_iter().chain(new.current).chain([new.voltage]).collect())
    };
    match op {
        Op::Li(op) => leaky(NeuronOpInterface::Li(op)),
        Op::Lif(op) => leaky(NeuronOpInterface::Lif(op)),
        Op::CubaLi(op) => leaky(NeuronOpInterface::CubaLi(op)),
        Op::CubaLif(op) => leaky(NeuronOpInterface::CubaLif(op)),
        Op::Rescale(op) => Ok(vec![rescale(b, x, op)]),
        Op::Convert(op) => Ok(vec![convert(b, x, op.unit(), output)]),
        Op::Scale(op) => Ok(vec![scale(b, x, of(op.factors()), op)]),
        Op::Threshold(op) => Ok(vec![spike(b, b.above(x, of(op.thresholds())), x, output)]),
    }
}

/// The states of neurons.
#[derive(Clone, Copy)]
struct States<'c, 'a> {
    current: Option<Value<'c, 'a>>,
    voltage: Value<'c, 'a>,
}

/// One step of neurons. Returns their new states and their output, of type `output`.
fn neuron<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    dynamics: &Dynamics<Value<'c, 'a>>,
    input: Value<'c, 'a>,
    old: States<'c, 'a>,
    output: Element,
) -> (States<'c, 'a>, Value<'c, 'a>) {
    use Parameter::{CurDecay, CurGain, Decay, Drift, Gain};
    let step = NeuronStep { b, dynamics, model: input };
    let current = old.current.map(|current| {
        saturate(b, step.integrate(CurDecay, current, CurGain, input), dynamics.limit)
    });
    let start = step.reset_first(old.voltage);
    let voltage = step.integrate(Decay, start, Gain, current.unwrap_or(input));
    let voltage = saturate(
        b,
        step.given(Drift).map_or(voltage, |drift| b.add(voltage, drift)),
        dynamics.limit,
    );
    let (voltage, spikes) = match dynamics.firing {
        Some(firing) => step.fire(firing, old.voltage, voltage, output),
        None => (voltage, voltage),
    };
    let voltage = step.given(Parameter::VMin).map_or(voltage, |floor| b.at_least(voltage, floor));
    (States { current, voltage }, spikes)
}

struct NeuronStep<'d, 'c, 'a> {
    b: Builder<'c, 'a>,
    dynamics: &'d Dynamics<Value<'c, 'a>>,
    /// A value of the states' type.
    model: Value<'c, 'a>,
}

impl<'c: 'a, 'a> NeuronStep<'_, 'c, 'a> {
    fn given(&self, parameter: Parameter) -> Option<Value<'c, 'a>> {
        Some(match self.dynamics.parameters[parameter].as_ref()? {
            Coefficient::Uniform(number) => self.b.like(self.model, *number),
            Coefficient::PerNeuron(value) => *value,
        })
    }

    fn or_zero(&self, parameter: Parameter) -> Value<'c, 'a> {
        self.given(parameter).unwrap_or_else(|| self.b.like(self.model, 0))
    }

    fn is_one(&self, parameter: Parameter) -> bool {
        let one = f64::from(1u32 << self.dynamics.d_scale.unwrap_or(0));
        matches!(self.dynamics.parameters[parameter], Some(Coefficient::Uniform(number)) if number.to_f64() == one)
    }

    /// `parameter * x`, if the parameter is given.
    fn product(&self, parameter: Parameter, x: Value<'c, 'a>) -> Option<Value<'c, 'a>> {
        if self.is_one(parameter) {
            return Some(x);
        }
        let (b, factor) = (self.b, self.given(parameter)?);
        let Some(d_scale) = self.dynamics.d_scale else { return Some(b.mul(factor, x)) };
        let Some(Coefficient::Uniform(factor)) = self.dynamics.parameters[parameter] else {
            return Some(b.cast(wide_product(b, x, factor, d_scale), Element::I32));
        };
        // The same value, as a whole multiple plus the high half of a product, which CPUs have.
        let whole = (factor.to_i64() + (1 << d_scale >> 1)) >> d_scale;
        let fraction = b.like(x, (factor.to_i64() - (whole << d_scale)) << (32 - d_scale));
        Some(b.add(
            b.mul(x, b.like(x, whole)),
            b.cast(wide_product(b, x, fraction, 32), Element::I32),
        ))
    }

    /// `decay * state + gain * x`.
    fn integrate(
        &self,
        decay: Parameter,
        state: Value<'c, 'a>,
        gain: Parameter,
        x: Value<'c, 'a>,
    ) -> Value<'c, 'a> {
        let driven = self.product(gain, x).unwrap_or(x);
        match self.product(decay, state) {
            None => driven,
            Some(kept) if self.is_one(decay) => self.b.add(kept, driven),
            Some(kept) => self.b.add(unless_vanishing(self.b, state, kept), driven),
        }
    }

    /// The last step's voltage, after any reset that comes before this step's leak and input.
    fn reset_first(&self, old: Value<'c, 'a>) -> Value<'c, 'a> {
        let b = self.b;
        match self.dynamics.firing.map(|firing| firing.reset) {
            Some(Reset::SubtractFirst) => {
                let threshold = self.or_zero(Parameter::Threshold);
                b.sub(old, b.only(b.above(old, threshold), threshold))
            }
            Some(Reset::ZeroFirst) => {
                b.select(b.above(old, self.or_zero(Parameter::Threshold)), b.like(old, 0), old)
            }
            Some(
                Reset::Value
                | Reset::Subtract
                | Reset::SubtractLate
                | Reset::SubtractOnce
                | Reset::ZeroLate
                | Reset::None,
            )
            | None => old,
        }
    }

    /// Returns the voltage after any reset, and the spikes.
    fn fire(
        &self,
        Firing { fire, reset, max_spikes }: Firing,
        old: Value<'c, 'a>,
        voltage: Value<'c, 'a>,
        output: Element,
    ) -> (Value<'c, 'a>, Value<'c, 'a>) {
        let (b, threshold) = (self.b, self.or_zero(Parameter::Threshold));
        let was_above = || b.above(old, threshold);
        let v = match reset {
            Reset::SubtractLate | Reset::SubtractOnce => {
                b.sub(voltage, b.only(was_above(), threshold))
            }
            Reset::ZeroLate => b.select(was_above(), b.like(voltage, 0), voltage),
            Reset::Value
            | Reset::Subtract
            | Reset::SubtractFirst
            | Reset::ZeroFirst
            | Reset::None => voltage,
        };
        let fired = match fire {
            Fire::Above => Some(b.above(v, threshold)),
            Fire::AtOrAbove => Some(b.at_or_above(v, threshold)),
            Fire::WasAbove => Some(was_above()),
            Fire::Count => None,
        };
        let spikes = match fired {
            Some(fired) => spike(b, fired, v, element_of(v)),
            None => self.count(v, threshold, max_spikes.unwrap_or(i64::MAX), output),
        };
        let v = match (reset, fired) {
            (Reset::Value, _) => b.select(
                fired.unwrap_or_else(|| b.nonzero(spikes)),
                self.or_zero(Parameter::VReset),
                v,
            ),
            (Reset::Subtract, Some(fired)) => b.select(fired, b.sub(v, threshold), v),
            (Reset::Subtract, None) => b.sub(v, b.mul(spikes, threshold)),
            (Reset::SubtractOnce, _) => {
                let fresh = b.sub(spikes, spike(b, was_above(), v, element_of(v)));
                b.sub(v, b.mul(fresh, threshold))
            }
            (
                Reset::SubtractLate
                | Reset::ZeroLate
                | Reset::SubtractFirst
                | Reset::ZeroFirst
                | Reset::None,
                _,
            ) => v,
        };
        (v, b.cast(spikes, output))
    }

    /// `floor(max(v, 0) / threshold)`, but no more than `most`, in `v`'s type.
    fn count(
        &self,
        v: Value<'c, 'a>,
        threshold: Value<'c, 'a>,
        most: i64,
        output: Element,
    ) -> Value<'c, 'a> {
        let b = self.b;
        if !output.is_float() {
            // Dividing by a per-neuron threshold of 0 would trap. One for all stays a constant, since
            // only by those can vectors of integers be divided quickly.
            let divisor = match splat(threshold) {
                Some(common) if common.to_f64() >= 1.0 => threshold,
                _ => b.at_least(threshold, b.like(v, 1)),
            };
            return b.clamp(b.div(v, divisor), 0..=most.min(*output.signed_range().end()));
        }
        // Going through an integer needs no maths library.
        let most = most.min(if output == Element::F16 { 1 << 15 } else { 1 << 30 });
        b.cast(b.cast(b.clamp(b.div(v, threshold), 0..=most), Element::I32), output)
    }
}

/// `kept`, or 0 once `state` is below 2^-95 (in f32). Left to decay, a float would end among
/// the subnormal numbers and stay there, and on many CPUs those are a hundred times slower.
pub fn unless_vanishing<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    state: Value<'c, 'a>,
    kept: Value<'c, 'a>,
) -> Value<'c, 'a> {
    let integer = match element_of(state) {
        Element::BF16 => Element::I16,
        Element::F32 => Element::I32,
        Element::F64 => Element::I64,
        _ => return kept,
    };
    let bits = b.value(arith::bitcast(b.retyped(state, integer), state));
    let top_of_exponent = b.like(bits, 0b111_i64 << (integer.bits() - 4));
    b.only(b.nonzero(b.value(arith::andi(bits, top_of_exponent))), kept)
}

/// 1 where the mask is set and 0 elsewhere, with the shape of `model`.
fn spike<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    mask: Value<'c, 'a>,
    model: Value<'c, 'a>,
    element: Element,
) -> Value<'c, 'a> {
    b.only(mask, b.constant(b.retyped(model, element), 1))
}

fn saturate<'c: 'a, 'a>(b: Builder<'c, 'a>, x: Value<'c, 'a>, limit: Option<i64>) -> Value<'c, 'a> {
    limit.map_or(x, |limit| b.clamp(x, -limit..=limit))
}

/// `x * y >> shift`, as an i64.
fn wide_product<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    x: Value<'c, 'a>,
    y: Value<'c, 'a>,
    shift: i64,
) -> Value<'c, 'a> {
    let product = b.mul(b.cast(x, Element::I64), b.cast(y, Element::I64));
    b.value(arith::shrsi(product, b.like(product, shift)))
}

fn scale<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    x: Value<'c, 'a>,
    factor: Value<'c, 'a>,
    op: ScaleOp<'c, 'a>,
) -> Value<'c, 'a> {
    let output = element_of(op.output());
    if op.shift().is_none() && op.limit().is_none() {
        return b.mul(b.cast(x, output), b.cast(factor, output));
    }
    b.cast(saturate(b, wide_product(b, x, factor, op.shift().unwrap_or(0)), op.limit()), output)
}

fn rescale<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    x: Value<'c, 'a>,
    op: RescaleOp<'c, 'a>,
) -> Value<'c, 'a> {
    let limit = op.limit();
    let x = b.cast(x, Element::I32);
    match op.d_scale() - op.w_scale() {
        shift @ 0.. => b.value(arith::shli(
            saturate(b, x, limit.map(|limit| limit >> shift)),
            b.like(x, shift),
        )),
        shift => saturate(b, b.value(arith::shrsi(x, b.like(x, -shift))), limit),
    }
}

fn convert<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    x: Value<'c, 'a>,
    unit: Option<f64>,
    to: Element,
) -> Value<'c, 'a> {
    let (from, unit) = (element_of(x), unit.unwrap_or(1.0));
    let needs_f64 = from == Element::F64 || matches!(to, Element::F64 | Element::I32);
    let real = || b.cast(x, if needs_f64 { Element::F64 } else { Element::F32 });
    let converted = match (from.is_float(), to.is_float()) {
        (true, true) => x,
        (false, false) if to.bits() >= from.bits() => x,
        (false, false) => b.clamp(x, to.signed_range()),
        (false, true) => {
            let real = real();
            b.mul(real, b.like(real, unit))
        }
        (true, false) => {
            let real = real();
            let steps = b.clamp(b.div(real, b.like(real, unit)), to.signed_range());
            // A float this large has no fraction, so the sum is rounded as we want.
            let large = b.like(real, 3_i64 << if needs_f64 { 51 } else { 22 });
            b.sub(b.add(steps, large), large)
        }
    };
    b.cast(converted, to)
}

/// The type that a pool sums in.
pub fn pool_accumulator(output: Element) -> Element {
    if output.is_float() { output } else { Element::I32 }
}

/// A pool's output, from the sum of a window with `taps` elements.
pub fn pool<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    sum: Value<'c, 'a>,
    mean_of: Option<usize>,
    output: Element,
) -> Value<'c, 'a> {
    b.cast(mean_of.map_or(sum, |taps| b.div(sum, b.like(sum, taps as i64))), output)
}

/// The cursor of a delay's next step.
pub fn next_cursor<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    cursor: Value<'c, 'a>,
    length: usize,
) -> Value<'c, 'a> {
    let next = b.plus(cursor, 1);
    b.only(b.above(b.like(next, length as i64), next), next)
}
