//! Finds the named neuron that a formula is.
//!
//! The formula's own forms suggest a few values for each parameter. A guess is taken only if the
//! op's equations then give the same next states as the formula, in every case.

use super::group::{Formula, INITIAL_SPIKES, INITIAL_VOLTAGE};
use super::linear::{COUNT, CURRENT, Case, Form, INPUTS, ONE, VOLTAGE, in_every_case};
use crate::dialect::{Fire, Reset};
use enum_map::{Enum, EnumMap, enum_map};
use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use std::cmp::Ordering::{Equal, Less};

/// The rules to try. Where several fit, the first is taken.
const FIRES: [Fire; 4] = [Fire::Above, Fire::AtOrAbove, Fire::Count, Fire::WasAbove];
const RESETS: [Reset; 8] = [
    Reset::None,
    Reset::Value,
    Reset::Subtract,
    Reset::SubtractLate,
    Reset::SubtractOnce,
    Reset::SubtractFirst,
    Reset::ZeroFirst,
    Reset::ZeroLate,
];

/// `None` for neurons that do not fire.
pub type Rule = Option<(Fire, Reset)>;

/// A result of a neuron op.
#[derive(Clone, Copy, PartialEq, Enum)]
pub enum Outcome {
    Output,
    Current,
    Voltage,
}

/// The parameters of one neuron.
#[derive(Clone, Copy)]
pub struct Neuron {
    /// The weight of each input, in the current if there is one, and else in the voltage. For a
    /// current it may have a constant term.
    pub input: Form,
    pub cur_decay: f64,
    /// The current's weight in the voltage.
    pub gain: f64,
    pub decay: f64,
    pub drift: f64,
    pub threshold: f64,
    pub v_reset: f64,
    pub v_min: Option<f64>,
    pub max_spikes: Option<f64>,
}

/// For each value of a formula, the results of the op that it equals.
pub type Matches = Vec<EnumMap<Outcome, bool>>;

pub struct Fit {
    pub rule: Rule,
    /// One for each of the elements that were given.
    pub neurons: Vec<Neuron>,
    pub matches: Matches,
}

/// `elements` has the numbers of each kind of neuron in the layer. All must follow one rule.
pub fn fit(formula: &Formula, elements: &[Vec<f64>]) -> Option<Fit> {
    let first = Clues::of(formula, &elements[0])?;
    let rules = iproduct!(FIRES, RESETS).map(Some).chain([None]);
    rules.filter(|&rule| first.neuron(rule).is_some()).find_map(|rule| {
        let each = elements.par_iter().map(|numbers| Clues::of(formula, numbers)?.neuron(rule));
        let (neurons, matches): (Vec<_>, Vec<_>) =
            each.collect::<Option<Vec<_>>>()?.into_iter().unzip();
        let shared =
            |at: usize| EnumMap::from_fn(|outcome| matches.iter().all(|own| own[at][outcome]));
        Some(Fit { rule, neurons, matches: (0..formula.len()).map(shared).collect() })
    })
}

/// What one element's formula shows, over all its cases.
struct Clues<'f> {
    formula: &'f Formula,
    numbers: &'f [f64],
    /// The next current, which is the same in all cases of a named neuron.
    current: Option<Form>,
    /// The next voltages. One of them is the voltage before any spike or floor.
    voltages: Vec<Form>,
    /// The forms whose sign matters.
    compared: Vec<Form>,
    counted: Option<Form>,
}

impl<'f> Clues<'f> {
    fn of(formula: &'f Formula, numbers: &'f [f64]) -> Option<Self> {
        let (voltages, compared) = Default::default();
        let mut clues = Self { formula, numbers, current: None, voltages, compared, counted: None };
        let note = |list: &mut Vec<Form>, form: Form| {
            if list.iter().all(|&known| known - form != Form::ZERO) {
                list.push(form);
            }
        };
        in_every_case(|case| {
            let values = formula.evaluate(case, numbers, false);
            note(&mut clues.voltages, values[formula.voltage]?);
            case.facts.iter().for_each(|&(form, _)| note(&mut clues.compared, form));
            clues.counted = clues.counted.or(case.counted);
            if let Some(current) = formula.current {
                clues.current = Some(values[current]?);
            }
            Some(())
        })?;
        Some(clues)
    }

    /// The first guess that is right.
    fn neuron(&self, rule: Rule) -> Option<(Neuron, Matches)> {
        let constants = self.voltages.iter().filter_map(|form| form.as_number()).collect_vec();
        let floors = [None].into_iter().chain(constants.iter().copied().map(Some));
        let v_resets =
            if matches!(rule, Some((_, Reset::Value))) { &constants[..] } else { &[0.0] };
        let mut limits = vec![None];
        if matches!(rule, Some((Fire::Count, _))) {
            let levels =
                self.compared.iter().filter_map(|form| form.level_of(Form::variable(COUNT)));
            limits.extend(levels.filter(|&most| most >= 1.0 && most.fract() == 0.0).map(Some));
        }
        for &charged in self.voltages.iter().filter(|form| form.pivot().is_some_and(|x| x < COUNT))
        {
            let thresholds = self.thresholds(rule, charged);
            for (threshold, &v_reset, v_min, &max_spikes) in
                iproduct!(thresholds, v_resets, floors.clone(), &limits)
            {
                let guess =
                    Neuron { threshold, v_reset, v_min, max_spikes, ..self.integrator(charged) };
                if let Some(matches) = self.check(rule, &guess) {
                    return Some((guess, matches));
                }
            }
        }
        None
    }

    /// The neuron that does not fire, and whose next voltage is `charged`.
    fn integrator(&self, charged: Form) -> Neuron {
        let (decay, mut drift) = (charged.0[VOLTAGE], charged.0[ONE]);
        let mut input = charged - Form::variable(VOLTAGE) * decay - Form::number(drift);
        let (mut cur_decay, mut gain) = (0.0, 1.0);
        if let Some(current) = self.current {
            gain = current.pivot().map_or(0.0, |pivot| charged.0[pivot] / current.0[pivot]);
            drift = (Form::number(drift) - current * gain).0[ONE];
            (input, cur_decay) = (current, current.0[CURRENT]);
        }
        // The op's input cannot depend on anything else, so a guess that needs to will fail.
        let is_given = |index| index == ONE || INPUTS.contains(&index);
        let input =
            Form(std::array::from_fn(|index| if is_given(index) { input.0[index] } else { 0.0 }));
        Neuron {
            input,
            cur_decay,
            gain,
            decay,
            drift,
            threshold: 0.0,
            v_reset: 0.0,
            v_min: None,
            max_spikes: None,
        }
    }

    fn thresholds(&self, rule: Rule, charged: Form) -> Vec<f64> {
        let levels = |of: Form| self.compared.iter().filter_map(|form| form.level_of(of)).collect();
        match rule {
            None => vec![0.0],
            Some((Fire::Above | Fire::AtOrAbove, _)) => levels(charged),
            Some((Fire::WasAbove, _)) => levels(Form::variable(VOLTAGE)),
            Some((Fire::Count, _)) => {
                let divisor = |counted: Form| counted.pivot().map(|x| charged.0[x] / counted.0[x]);
                self.counted
                    .and_then(divisor)
                    .filter(|&threshold| threshold > 0.0)
                    .into_iter()
                    .collect()
            }
        }
    }

    fn check(&self, rule: Rule, neuron: &Neuron) -> Option<Matches> {
        let Self { formula, numbers, .. } = *self;
        let (voltage, threshold) = (Form::variable(VOLTAGE), Form::number(neuron.threshold));
        let starts_above = numbers[INITIAL_VOLTAGE] > neuron.threshold;
        let has_last_spikes = formula.last_spikes.is_some();
        if has_last_spikes && numbers[INITIAL_SPIKES] != f64::from(starts_above) {
            return None;
        }
        // The comparison that raises a voltage to its floor is no spike.
        if matches!(rule, Some((_, Reset::None))) && neuron.v_min == Some(neuron.threshold) {
            return None;
        }
        // Such neurons never end a step above their threshold, so it does not matter what the
        // formula would do then.
        let stays_below = matches!(rule, Some((Fire::Above | Fire::AtOrAbove, Reset::Value)))
            && !starts_above
            && neuron.v_reset.max(neuron.v_min.unwrap_or(f64::MIN)) <= neuron.threshold;

        let mut matches: Matches = vec![EnumMap::from_fn(|_| true); formula.len()];
        in_every_case(|case| {
            if stays_below {
                case.assume(voltage - threshold, Less..=Equal);
            }
            let last_spikes = has_last_spikes && case.compare(voltage, threshold).is_gt();
            let values = formula.evaluate(case, numbers, last_spikes);
            let outcomes = neuron.step(rule, formula.current.is_some(), case)?;
            if let Some(at) = formula.last_spikes {
                let is_above = case.compare(outcomes[Outcome::Voltage], threshold).is_gt();
                case.are_equal(values[at]?, Form::number(is_above)).then_some(())?;
            }
            for (own, value) in matches.iter_mut().zip(values) {
                for (outcome, is_equal) in own.iter_mut().filter(|(_, is_equal)| **is_equal) {
                    *is_equal = value.is_some_and(|value| case.are_equal(value, outcomes[outcome]));
                }
            }
            let has_states = matches[formula.voltage][Outcome::Voltage]
                && formula.current.is_none_or(|at| matches[at][Outcome::Current]);
            has_states.then_some(())
        })?;
        // Only a value that is their spikes shows that neurons fire, and by which rule.
        matches.iter().any(|own| own[Outcome::Output]).then_some(matches)
    }
}

impl Neuron {
    /// The equations of `snn.lif` and its kin.
    fn step(
        &self,
        rule: Rule,
        has_current: bool,
        case: &mut Case,
    ) -> Option<EnumMap<Outcome, Form>> {
        let (old, threshold) = (Form::variable(VOLTAGE), Form::number(self.threshold));
        let current = Form::variable(CURRENT) * self.cur_decay + self.input;
        let charge =
            |start: Form| start * self.decay + current * self.gain + Form::number(self.drift);
        let (mut output, mut voltage) = (charge(old), charge(old));
        if let Some((fire, reset)) = rule {
            let looks_back = fire == Fire::WasAbove
                || !matches!(reset, Reset::None | Reset::Value | Reset::Subtract);
            let was = f64::from(looks_back && case.compare(old, threshold).is_gt());
            let v = match reset {
                Reset::SubtractFirst => charge(old - threshold * was),
                Reset::ZeroFirst => charge(old * (1.0 - was)),
                Reset::SubtractLate | Reset::SubtractOnce => voltage - threshold * was,
                Reset::ZeroLate => voltage * (1.0 - was),
                Reset::Value | Reset::Subtract | Reset::None => voltage,
            };
            output = match fire {
                Fire::Above => Form::number(case.compare(v, threshold).is_gt()),
                Fire::AtOrAbove => Form::number(case.compare(v, threshold).is_ge()),
                Fire::WasAbove => Form::number(was),
                Fire::Count if case.compare(v, Form::ZERO).is_le() => Form::ZERO,
                Fire::Count => {
                    let count = case.whole_part(v * self.threshold.recip())?;
                    self.max_spikes.map_or(count, |most| case.smaller(count, Form::number(most)))
                }
            };
            voltage = match reset {
                Reset::Value if case.compare(output, Form::ZERO).is_ne() => {
                    Form::number(self.v_reset)
                }
                Reset::Subtract => v - output * self.threshold,
                Reset::SubtractOnce => v - (output - Form::number(was)) * self.threshold,
                Reset::Value
                | Reset::SubtractLate
                | Reset::ZeroLate
                | Reset::SubtractFirst
                | Reset::ZeroFirst
                | Reset::None => v,
            };
        }
        let voltage = self.v_min.map_or(voltage, |floor| case.larger(voltage, Form::number(floor)));
        // No value equals a current that is not there.
        let current = if has_current { current } else { Form::number(f64::NAN) };
        Some(
            enum_map! { Outcome::Output => output, Outcome::Current => current, Outcome::Voltage => voltage },
        )
    }
}
