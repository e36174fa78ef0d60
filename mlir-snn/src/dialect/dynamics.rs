//! One description of a neuron op, whichever of the four it is.

use super::attributes::{MAX_SPIKES, V_MIN_FLOAT, V_MIN_INT};
use super::forms::results;
use super::types::shaped;
use super::{Fire, NeuronOpInterface, Reset, cubali, cubalif, li, lif};
use enum_map::{Enum, EnumMap, enum_map};
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::ods::{Codec, attribute};
use mlir_bridge::{Builder, Element, Number, View};

/// A parameter of the neuron equations, which the `snn.lif` and `snn.cubali` ops describe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Enum)]
pub enum Parameter {
    /// What is left of the current after a step. Default 0.
    CurDecay,
    /// The input's weight in the current. Default 1.
    CurGain,
    /// What is left of the voltage after a step. Default 0.
    Decay,
    /// The weight of the current, or else the input, in the voltage. Default 1.
    Gain,
    /// What each step adds to the voltage. Default 0.
    Drift,
    /// Default 0.
    Threshold,
    /// The voltage after a spike, under [`Reset::Value`]. Default 0.
    VReset,
    /// The voltage's floor. By default there is none.
    VMin,
}

/// The value of a [`Parameter`].
#[derive(Clone, Debug)]
pub enum Coefficient<T> {
    /// The same for all neurons.
    Uniform(Number),
    /// One for each neuron.
    PerNeuron(T),
}

/// How neurons spike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Firing {
    /// When they spike.
    pub fire: Fire,
    /// What a spike does to the voltage.
    pub reset: Reset,
    /// Under [`Fire::Count`], the most spikes of one neuron in a step.
    pub max_spikes: Option<i64>,
}

/// All that decides how a layer of neurons behaves. `T` holds a value for each neuron.
#[derive(Clone, Debug)]
pub struct Dynamics<T> {
    /// The neurons have a synaptic current as well as a voltage.
    pub has_current: bool,
    /// `None` for neurons whose output is their voltage.
    pub firing: Option<Firing>,
    /// The fractional bits of states and parameters. `None` in float.
    pub d_scale: Option<i64>,
    /// In fixed point, the magnitude at which the states saturate.
    pub limit: Option<i64>,
    /// The parameters that differ from their defaults.
    pub parameters: EnumMap<Parameter, Option<Coefficient<T>>>,
}

impl Parameter {
    /// Its name in the IR.
    pub fn name(self, has_current: bool) -> &'static str {
        match self {
            Self::CurDecay => "cur_decay",
            Self::CurGain => "cur_gain",
            Self::Decay if has_current => "vol_decay",
            Self::Decay => "decay",
            Self::Gain => "gain",
            Self::Drift => "drift",
            Self::Threshold => "threshold",
            Self::VReset => "v_reset",
            Self::VMin => "v_min",
        }
    }
}

impl<'c: 'a, 'a> NeuronOpInterface<'c, 'a> {
    /// Whether their output is spikes, and not their voltage.
    pub fn fires(self) -> bool {
        match self {
            Self::Lif(_) | Self::CubaLif(_) => true,
            Self::Li(_) | Self::CubaLi(_) => false,
        }
    }

    /// The new current, if they have one, and the new voltage. Panics unless the op is on tensors.
    pub fn updated_states(self) -> (Option<Value<'c, 'a>>, Value<'c, 'a>) {
        let updated = results(self.operation());
        (self.current().map(|_| updated[1]), updated[updated.len() - 1])
    }
}

impl<T> Dynamics<T> {
    /// The same dynamics, with the per-neuron values held another way.
    pub fn try_map<U, E>(
        &self,
        mut convert: impl FnMut(Parameter, &T) -> Result<U, E>,
    ) -> Result<Dynamics<U>, E> {
        let mut parameters = EnumMap::default();
        for (parameter, coefficient) in &self.parameters {
            parameters[parameter] = match coefficient {
                None => None,
                Some(Coefficient::Uniform(number)) => Some(Coefficient::Uniform(*number)),
                Some(Coefficient::PerNeuron(each)) => {
                    Some(Coefficient::PerNeuron(convert(parameter, each)?))
                }
            };
        }
        let Self { has_current, firing, d_scale, limit, .. } = *self;
        Ok(Dynamics { has_current, firing, d_scale, limit, parameters })
    }

    /// As [`Self::try_map`], for a conversion that cannot fail.
    pub fn map<U>(&self, mut convert: impl FnMut(Parameter, &T) -> U) -> Dynamics<U> {
        let Ok(mapped) = self
            .try_map(|parameter, each| Ok::<_, std::convert::Infallible>(convert(parameter, each)));
        mapped
    }
}

impl<'c: 'a, 'a> Dynamics<Value<'c, 'a>> {
    /// Reads a neuron op. The error says why the op does not verify.
    pub fn of(op: NeuronOpInterface<'c, 'a>) -> Result<Self, String> {
        use Parameter::*;
        let has_current = op.current().is_some();
        let forms = enum_map! {
            CurDecay => (op.cur_decay(), op.cur_decay_float(), op.cur_decay_int()),
            CurGain => (op.cur_gain(), op.cur_gain_float(), op.cur_gain_int()),
            Decay if has_current => (op.vol_decay(), op.vol_decay_float(), op.vol_decay_int()),
            Decay => (op.decay(), op.decay_float(), op.decay_int()),
            Gain => (op.gain(), op.gain_float(), op.gain_int()),
            Drift => (op.drift(), op.drift_float(), op.drift_int()),
            Threshold => (op.threshold(), op.threshold_float(), op.threshold_int()),
            VReset => (op.v_reset(), op.v_reset_float(), op.v_reset_int()),
            VMin => (op.v_min(), undeclared(op, V_MIN_FLOAT)?, undeclared(op, V_MIN_INT)?),
        };
        let is_float = shaped(op.voltage()).element.is_float();
        let mut parameters = EnumMap::default();
        for (parameter, forms) in forms {
            let name = parameter.name(has_current);
            parameters[parameter] = match forms {
                (_, Some(_), _) if !is_float => {
                    return Err(format!("is in fixed point, but has {name}_float"));
                }
                (_, _, Some(_)) if is_float => {
                    return Err(format!("is in float, but has {name}_int"));
                }
                (None, None, None) => None,
                (None, Some(value), _) if value.is_finite() => {
                    Some(Coefficient::Uniform(value.into()))
                }
                (None, _, Some(value)) if Element::I32.signed_range().contains(&value) => {
                    Some(Coefficient::Uniform(value.into()))
                }
                (None, ..) => return Err(format!("has a {name} that its states cannot hold")),
                (Some(each), None, None) if each.r#type() == op.voltage().r#type() => {
                    Some(Coefficient::PerNeuron(each))
                }
                (Some(_), None, None) => {
                    return Err(format!("needs {name} to have the type of its voltage"));
                }
                (Some(_), ..) => {
                    return Err(format!("has {name} both as an operand and as an attribute"));
                }
            };
        }
        let (fire, reset) = (op.fire().unwrap_or(Fire::Above), op.reset().unwrap_or(Reset::Value));
        let d_scale = (!is_float).then(|| op.d_scale().unwrap_or(0));
        Ok(Self {
            has_current,
            firing: op.fires().then_some(Firing {
                fire,
                reset,
                max_spikes: undeclared::<i64>(op, MAX_SPIKES)?,
            }),
            d_scale,
            limit: op.limit(),
            parameters,
        })
    }

    /// Inserts the op with these dynamics. `current` must be given if they have one.
    pub fn insert(
        &self,
        b: Builder<'c, 'a>,
        input: Value<'c, 'a>,
        current: Option<Value<'c, 'a>>,
        voltage: Value<'c, 'a>,
        output: Value<'c, 'a>,
    ) -> OperationRef<'c, 'a> {
        // The four builders have setters of the same names, but no type in common.
        macro_rules! set {
            ($op:expr, $($parameter:ident $each:ident $float:ident $int:ident),*) => {{
                let op = $op;
                $(let op = match self.parameters[Parameter::$parameter] {
                    None => op,
                    Some(Coefficient::PerNeuron(each)) => op.$each(each),
                    Some(Coefficient::Uniform(Number::Float(value))) => op.$float(value),
                    Some(Coefficient::Uniform(Number::Integer(value))) => op.$int(value),
                };)*
                op
            }};
        }
        macro_rules! leaky {
            ($op:expr) => { integrating!(set!($op, Decay decay decay_float decay_int)) };
        }
        macro_rules! current_based {
            ($op:expr) => {
                integrating!(set!($op,
                    CurDecay cur_decay cur_decay_float cur_decay_int,
                    CurGain cur_gain cur_gain_float cur_gain_int,
                    Decay vol_decay vol_decay_float vol_decay_int))
            };
        }
        macro_rules! integrating {
            ($op:expr) => {
                set!($op, Gain gain gain_float gain_int, Drift drift drift_float drift_int).d_scale(self.d_scale).limit(self.limit)
            };
        }
        macro_rules! firing {
            ($op:expr, $rule:ident) => {
                set!($op,
                    Threshold threshold threshold_float threshold_int,
                    VReset v_reset v_reset_float v_reset_int,
                    VMin v_min v_min_float v_min_int)
                .fire(Some($rule.fire).filter(|&fire| fire != Fire::Above))
                .reset(Some($rule.reset).filter(|&reset| reset != Reset::Value))
            };
        }
        let op = match (current, self.firing) {
            (None, None) => b.insert(leaky!(li(input, voltage, output))),
            (None, Some(rule)) => b.insert(firing!(leaky!(lif(input, voltage, output)), rule)),
            (Some(i), None) => b.insert(current_based!(cubali(input, i, voltage, output))),
            (Some(i), Some(rule)) => {
                b.insert(firing!(current_based!(cubalif(input, i, voltage, output)), rule))
            }
        };
        if let Some(most) = self.firing.and_then(|firing| firing.max_spikes) {
            b.annotate::<i64>(op, MAX_SPIKES, most);
        }
        match self.parameters[Parameter::VMin].as_ref().filter(|_| self.firing.is_none()) {
            None => {}
            Some(Coefficient::Uniform(Number::Float(floor))) => {
                b.annotate::<f64>(op, V_MIN_FLOAT, *floor)
            }
            Some(Coefficient::Uniform(Number::Integer(floor))) => {
                b.annotate::<i64>(op, V_MIN_INT, *floor)
            }
            Some(Coefficient::PerNeuron(_)) => panic!("neurons that do not fire share one floor"),
        }
        op
    }
}

/// An attribute that ODS does not declare for every neuron op, and so does not check.
fn undeclared<T: for<'c> Codec<'c, Decoded = T>>(
    op: NeuronOpInterface,
    name: &str,
) -> Result<Option<T>, String> {
    match attribute::<T>(op.operation(), name) {
        None if op.operation().has_attribute(name) => {
            Err(format!("has a {name} of the wrong type"))
        }
        value => Ok(value),
    }
}
