//! Chooses the units of a layer of neurons, and rounds its parameters.
//!
//! The largest gain goes into the unit of what it multiplies. So a small gain costs no precision,
//! and one that all neurons share costs no product.

use super::flow::Flow;
use super::magnitude::Magnitude;
use super::sensitivity::Sensitivity;
use super::{largest, parameter, power_of_two_above};
use crate::dialect::{Coefficient, Dynamics, NeuronOpInterface, Parameter};
use enum_map::{Enum, EnumMap, enum_map};
use itertools::Itertools;
use melior::ir::Value;
use mlir_bridge::{Constant, Element, Shaped};

/// Where states saturate. Two states and a few thresholds still add up within an i32.
pub const STATE_LIMIT: f64 = (3 << 28) as f64;

/// Where inputs saturate.
pub const INPUT_LIMIT: f64 = (1 << 29) as f64;

/// The integers that a threshold should span, and the fewest that it may.
const WANTED_LEVELS: f64 = 65536.0;
const FEWEST_LEVELS: f64 = 64.0;

/// The integers that one input's contribution should span.
const WANTED_GRAIN_LEVELS: f64 = 2048.0;

/// The integers that the faintest contribution that matters should span.
pub const WANTED_FAINT_LEVELS: f64 = 512.0;

/// The fewest integers that a contribution that matters may span.
const FEWEST_GRAIN_LEVELS: f64 = 8.0;

/// The most integers that a threshold may span, which leaves room for 48 of them.
const MOST_LEVELS: f64 = (1 << 24) as f64;

/// Resolution that is given up, as a factor, where that saves saturating.
const SLACK: f64 = 8.0;

/// How many steps of input a state without a leak is expected to pile up.
const LIKELY_STEPS: f64 = 1024.0;

/// A layer of neurons whose parameters are constants.
pub struct Neurons {
    pub dynamics: Dynamics<Constant>,
    pub initial: EnumMap<StateKind, Option<Constant>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enum)]
pub enum StateKind {
    Current,
    Voltage,
}

/// How large the states get, ignoring resets.
pub struct Reach {
    pub states: EnumMap<StateKind, Magnitude>,
}

pub struct Plan {
    pub neurons: Neurons,
    pub input_unit: f64,
    /// The real value of 1 in each state.
    pub units: EnumMap<StateKind, f64>,
    /// The bound of the voltage, as an integer.
    pub bound: f64,
}

impl Neurons {
    pub fn of<'c: 'a, 'a>(op: NeuronOpInterface<'c, 'a>, flow: &Flow<'c, 'a>) -> Self {
        let dynamics = Dynamics::of(op).expect("the op has been verified");
        let initial = |state: Value| flow.state(state)?.label.initial.clone();
        Self {
            dynamics: dynamics.map(|_, &each| parameter(each)),
            initial: enum_map! {
                StateKind::Current => op.current().and_then(initial),
                StateKind::Voltage => initial(op.voltage()),
            },
        }
    }

    /// Their states, in the order of the op's operands.
    pub fn states(&self) -> &'static [StateKind] {
        &[StateKind::Current, StateKind::Voltage][usize::from(!self.dynamics.has_current)..]
    }
}

impl StateKind {
    /// The state whose new value this result of the op is. Its output is none.
    pub fn of<'c: 'a, 'a>(op: NeuronOpInterface<'c, 'a>, result: Value<'c, 'a>) -> Option<Self> {
        let (current, voltage) = op.updated_states();
        let is_current = current == Some(result);
        is_current.then_some(Self::Current).or((voltage == result).then_some(Self::Voltage))
    }
}

fn values(dynamics: &Dynamics<Constant>, parameter: Parameter) -> Vec<f64> {
    match &dynamics.parameters[parameter] {
        None => Vec::new(),
        Some(Coefficient::Uniform(number)) => vec![number.to_f64()],
        Some(Coefficient::PerNeuron(each)) => {
            each.numbers().map(|number| number.to_f64()).collect()
        }
    }
}

/// The least and the greatest magnitude of a parameter, leaving out zeros.
fn span(dynamics: &Dynamics<Constant>, parameter: Parameter) -> Option<(f64, f64)> {
    values(dynamics, parameter)
        .into_iter()
        .map(f64::abs)
        .filter(|&value| value > 0.0)
        .minmax()
        .into_option()
}

pub fn greatest(dynamics: &Dynamics<Constant>, parameter: Parameter) -> f64 {
    span(dynamics, parameter).map_or(0.0, |(_, greatest)| greatest)
}

/// The largest gain. One that is 1 but for rounding counts as 1, which keeps units powers of two.
fn gain(dynamics: &Dynamics<Constant>, parameter: Parameter) -> f64 {
    span(dynamics, parameter)
        .map(|(_, greatest)| greatest)
        .filter(|gain| (gain - 1.0).abs() > 1e-6)
        .unwrap_or(1.0)
}

/// How many steps of input a state holds.
fn memory(dynamics: &Dynamics<Constant>, decay: Parameter) -> f64 {
    1.0 / (1.0 - greatest(dynamics, decay)).max(0.0)
}

/// How neurons respond to their input.
pub fn sensitivity(dynamics: &Dynamics<Constant>) -> Sensitivity {
    let gain = gain(dynamics, Parameter::Gain) * gain(dynamics, Parameter::CurGain);
    let threshold = span(dynamics, Parameter::Threshold).map_or(0.0, |(least, _)| least);
    let memory = memory(dynamics, Parameter::Decay) * memory(dynamics, Parameter::CurDecay);
    Sensitivity { level: threshold / gain, memory }
}

impl Reach {
    pub fn of(neurons: &Neurons, input: Magnitude) -> Self {
        let dynamics = &neurons.dynamics;
        let integrate = |x: Magnitude, decay, gain: f64, drift: f64, kind: StateKind| {
            let (memory, start) =
                (memory(dynamics, decay), neurons.initial[kind].as_ref().map_or(0.0, largest));
            let likely = (x.likely * gain + drift) * memory.min(LIKELY_STEPS) + start;
            let worst = (x.worst * gain + drift).max(f64::MIN_POSITIVE) * memory + start;
            Magnitude { grain: (x.grain * gain).max(drift), likely, worst }
        };
        let current = match dynamics.has_current {
            true => integrate(
                input,
                Parameter::CurDecay,
                gain(dynamics, Parameter::CurGain),
                0.0,
                StateKind::Current,
            ),
            false => input,
        };
        let voltage = integrate(
            current,
            Parameter::Decay,
            gain(dynamics, Parameter::Gain),
            greatest(dynamics, Parameter::Drift),
            StateKind::Voltage,
        );
        Self { states: enum_map! { StateKind::Current => current, StateKind::Voltage => voltage } }
    }
}

impl Plan {
    /// `faintest` is the least contribution to the input that matters.
    pub fn new(float: &Neurons, input: Magnitude, faintest: f64) -> Result<Self, String> {
        use Parameter::{CurDecay, CurGain, Decay, Drift, Gain, Threshold, VMin, VReset};
        let dynamics = &float.dynamics;
        if greatest(dynamics, Decay).max(greatest(dynamics, CurDecay)) > 1.0 + 1e-4 {
            return Err("has a decay above 1, so its states grow without bound".into());
        }
        let voltage = Reach::of(float, input).states[StateKind::Voltage];
        let (gain, cur_gain) = (gain(dynamics, Gain), gain(dynamics, CurGain));
        let thresholds = span(dynamics, Threshold).filter(|_| dynamics.firing.is_some());
        let (smallest, top) = thresholds.unwrap_or((voltage.likely / 16.0, voltage.likely));
        let initial = float.initial[StateKind::Voltage].as_ref().map_or(0.0, largest);
        let top = [VReset, Drift]
            .into_iter()
            .map(|each| greatest(dynamics, each))
            .fold(top.max(initial), f64::max);
        let (smallest, top) =
            if top > 0.0 { (if smallest > 0.0 { smallest } else { top }, top) } else { (1.0, 1.0) };
        let grain = if voltage.grain > 0.0 { voltage.grain } else { smallest };
        let spread =
            |parameter| span(dynamics, parameter).map_or(1.0, |(least, greatest)| greatest / least);
        let weakest_gain = gain * cur_gain / spread(Gain) / spread(CurGain);
        let faintest = sensitivity(dynamics).through(1.0 / (gain * cur_gain)).faintest(
            [faintest * gain * cur_gain, input.grain * weakest_gain, greatest(dynamics, Drift)],
            grain,
        );

        // Each product is rounded down, and a state with a long memory piles up those errors.
        let leaky_memory = |decay| {
            Some(memory(dynamics, decay)).filter(|memory| memory.is_finite()).unwrap_or(1.0)
        };
        let memory = leaky_memory(Decay) * leaky_memory(CurDecay);
        let wanted = (smallest / WANTED_LEVELS.max(1024.0 * memory))
            .min(grain / WANTED_GRAIN_LEVELS)
            .min(faintest / WANTED_FAINT_LEVELS);
        let finest = top / MOST_LEVELS;
        let worst = voltage.worst + 2.0 * top;
        // Each term of a sum gets at least half of its share of the input's range.
        let input_fitting = 2.1 * input.worst * gain * cur_gain / INPUT_LIMIT;
        let never_saturating = input_fitting.max(worst / INPUT_LIMIT);
        // Subtracting a negative threshold, or a floor above 0, drives the voltage up by itself.
        let lifts = values(dynamics, Threshold).iter().any(|&level| level < 0.0)
            || values(dynamics, VMin).iter().any(|&floor| floor > 0.0);
        let saturates = lifts || never_saturating > (SLACK * wanted).max(finest);
        let unit = power_of_two_above(finest.max(match saturates {
            false => never_saturating.max(wanted / SLACK),
            true => input_fitting.clamp(wanted / 2.0, wanted * SLACK / 2.0),
        }));
        if smallest / unit < FEWEST_LEVELS {
            return Err(format!(
                "has voltages of interest from {smallest:.1e} to {top:.1e}, which is more than an i32 resolves"
            ));
        }
        // Without a threshold to add up to, what is too faint to resolve stays negligible.
        let grain = if thresholds.is_some() { grain.min(faintest) } else { grain };
        if grain / unit < FEWEST_GRAIN_LEVELS {
            return Err(format!(
                "has inputs that move its voltage by {grain:.1e}, too little for an i32 to resolve beside {top:.1e}"
            ));
        }
        if memory * unit > smallest / 16.0 {
            return Err("has a decay so close to 1 that rounding would outweigh its leak".into());
        }

        let units = enum_map! { StateKind::Voltage => unit, StateKind::Current => unit / gain };
        let initial_current = float.initial[StateKind::Current].as_ref().map_or(0.0, largest);
        if initial_current / units[StateKind::Current] > STATE_LIMIT {
            return Err("has an initial current so large that it would overflow an i32".into());
        }
        let finest_parameter =
            leaky_memory(Decay).max(leaky_memory(CurDecay)).max(spread(Gain)).max(spread(CurGain));
        let d_scale = (finest_parameter.log2().ceil() + 14.0).max(-unit.log2()).min(30.0);
        let one = d_scale.exp2();
        let parameters = EnumMap::from_fn(|parameter| {
            let (factor, most) = match parameter {
                Decay | CurDecay => (one, one),
                Gain => (one / gain, one),
                CurGain => (one / cur_gain, one),
                Drift | Threshold | VReset | VMin => (1.0 / unit, STATE_LIMIT),
            };
            let round = |value: f64| (value * factor).round_ties_even().clamp(-most, most) as i64;
            let is_default = |value: i64| {
                matches!(parameter, Gain | CurGain) && (value as f64 / one - 1.0).abs() <= 2e-6
            };
            match dynamics.parameters[parameter].as_ref()? {
                Coefficient::Uniform(number) => Some(round(number.to_f64()))
                    .filter(|&value| !is_default(value))
                    .map(|value| Coefficient::Uniform(value.into())),
                Coefficient::PerNeuron(each) => Some(Coefficient::PerNeuron(integers(each, round))),
            }
        });
        let limit = saturates.then_some(STATE_LIMIT as i64);
        let neurons = Neurons {
            dynamics: Dynamics { d_scale: Some(d_scale as i64), limit, parameters, ..*dynamics },
            initial: EnumMap::from_fn(|kind| {
                let round = |value: f64| {
                    (value / units[kind]).round().clamp(-STATE_LIMIT, STATE_LIMIT) as i64
                };
                float.initial[kind].as_ref().map(|values| integers(values, round))
            }),
        };
        let bound = if saturates { STATE_LIMIT } else { worst / unit };
        Ok(Self { neurons, input_unit: unit / gain / cur_gain, units, bound })
    }

    pub fn voltage_unit(&self) -> f64 {
        self.units[StateKind::Voltage]
    }
}

/// Adds to the drift of fixed-point neurons without a current what these inputs would, if they came
/// in every step. They are in the input's integers, but need not be whole.
pub fn add_steady_input(dynamics: &mut Dynamics<Constant>, shape: &[usize], inputs: &[f64]) {
    let one = (dynamics.d_scale.unwrap_or(0) as f64).exp2();
    let each = |parameter, default| {
        let given = values(dynamics, parameter);
        (if given.is_empty() { vec![default] } else { given }).into_iter().cycle()
    };
    let drifts = itertools::izip!(inputs, each(Parameter::Gain, one), each(Parameter::Drift, 0.0))
        .map(|(input, gain, drift)| drift + (input * gain / one).round());
    let drifts = Constant::from_numbers(Shaped::new(Element::I32, shape), drifts);
    dynamics.parameters[Parameter::Drift] = Some(Coefficient::PerNeuron(drifts));
}

pub fn integers(values: &Constant, round: impl Fn(f64) -> i64) -> Constant {
    let shaped = Shaped::new(Element::I32, &values.shaped().shape);
    Constant::from_numbers(shaped, values.numbers().map(|number| round(number.to_f64())))
}
