//! Chooses the unit and the bound to make each signal in, where it has a choice.

use super::details::Details;
use super::flow::{Flow, is_addition, producer};
use super::magnitudes::Magnitudes;
use super::moves::moved;
use super::neurons::{INPUT_LIMIT, Plan, WANTED_FAINT_LEVELS};
use super::power_of_two_above;
use super::signals::Demand;
use melior::ir::Value;
use mlir_bridge::ValueId;
use std::collections::HashMap;

/// A signal that no user has a demand on gets this many integers for its likely magnitude.
const FREE_LEVELS: f64 = (1 << 20) as f64;

/// It gets up to this many where it has faint parts.
const MOST_FREE_LEVELS: f64 = (1 << 24) as f64;

/// What is known of a float network before any of it is translated.
pub struct Survey<'c, 'a> {
    pub flow: Flow<'c, 'a>,
    pub domains: super::domains::Domains,
    pub magnitudes: Magnitudes,
    pub details: HashMap<ValueId, Details>,
    /// For each layer of neurons in integers, by its output.
    pub plans: HashMap<ValueId, Plan>,
}

pub struct Demands<'s, 'c, 'a> {
    survey: &'s Survey<'c, 'a>,
    /// The signals that have one user, and are made just as it needs them.
    imposed: HashMap<ValueId, Demand>,
}

impl<'s, 'c: 'a, 'a> Demands<'s, 'c, 'a> {
    pub fn new(survey: &'s Survey<'c, 'a>) -> Self {
        let (flow, mut demands) = (&survey.flow, Self { survey, imposed: HashMap::new() });
        for &user in flow.signals.iter().rev() {
            for &source in flow.sources(user).iter().filter(|&&x| flow.only_user(x).is_some()) {
                demands.imposed.insert(source.into(), demands.by(user, source));
            }
        }
        demands
    }

    /// How to make the signal.
    pub fn on(&self, signal: Value) -> Demand {
        self.imposed.get(&signal.into()).copied().unwrap_or_else(|| self.free(signal))
    }

    /// How `user` would have one of its sources.
    pub fn by(&self, user: Value<'c, 'a>, source: Value<'c, 'a>) -> Demand {
        let op = producer(user).filter(|_| self.survey.domains.is_integer(user));
        if let Some(plan) = self.survey.plans.get(&user.into()) {
            Demand {
                unit: plan.input_unit,
                bound: INPUT_LIMIT,
                d_scale: plan.neurons.dynamics.d_scale.unwrap_or(0),
            }
        } else if op.is_some_and(is_addition) {
            self.of_term(user, source)
        } else if op.and_then(moved).is_some() {
            self.on(user)
        } else {
            self.free(source)
        }
    }

    fn free(&self, signal: Value) -> Demand {
        let likely = self.survey.magnitudes.of(signal).likely;
        let likely = if likely > 0.0 { likely } else { 1.0 };
        let unit = (self.survey.details[&signal.into()].faintest / WANTED_FAINT_LEVELS)
            .clamp(likely / MOST_FREE_LEVELS, likely / FREE_LEVELS);
        Demand::new(power_of_two_above(unit), INPUT_LIMIT)
    }

    /// Half of a sum's range is shared equally, and half by how large each term can get.
    fn of_term(&self, sum: Value, term: Value) -> Demand {
        let worst = |term: Value| self.survey.magnitudes.of(term).worst.clamp(1e-100, 1e100);
        let terms = self.survey.flow.sources(sum);
        let total: f64 = terms.iter().map(|&term| worst(term)).sum();
        let share = (worst(term) / total + 1.0 / terms.len() as f64) / 2.0;
        let whole = self.on(sum);
        Demand { bound: (whole.bound * share).floor(), ..whole }
    }
}
