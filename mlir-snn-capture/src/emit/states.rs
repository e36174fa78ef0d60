//! Values from earlier steps: states, and delays.

use super::{Emitter, elements, floats, integer_tensor};
use crate::graph::{Constant, Id, Op};
use itertools::Itertools;
use melior::ir::Value;
use mlir_bridge::{Element, Shaped};
use mlir_snn::dialect::{self as snn, forms, shaped};
use mlir_snn::step::Label;

fn is_zero(constant: &Constant) -> bool {
    constant.uniform() == Some(0.0)
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    /// The value of a unit that is a past.
    pub(super) fn past(&mut self, id: Id) -> Value<'c, 'a> {
        let unit = &self.network[id];
        let (Op::Past(initial), source) = (&unit.op, unit.operands[0]) else {
            unreachable!("operands come first")
        };
        let (shape, lag) = (self.shape(source), initial.len());
        let is_delay = lag > 1 && initial.iter().all(is_zero);
        if let Some(value) = self.values[source].filter(|_| is_delay) {
            return self.delay(id, value, &[lag]);
        }
        // The source is computed later in the step, so the way to the past starts with a state.
        let mut value = self.state(source, &shape, &initial[lag - 1]);
        self.carried.push((value, source));
        if is_delay {
            return self.delay(id, value, &[lag - 1]);
        }
        for start in initial[..lag - 1].iter().rev() {
            let earlier = self.state(source, &shape, start);
            self.step.carry(earlier, value);
            value = earlier;
        }
        value
    }

    /// One delay for a concatenation of one signal at several steps, as a convolution over time has.
    pub(super) fn delay_line(&mut self, id: Id) -> Option<Value<'c, 'a>> {
        let tap = |&part: &Id| match &self.network[part].op {
            Op::Past(initial) if initial.iter().all(is_zero) => {
                (self.network[part].operands[0], initial.len())
            }
            _ => (part, 0),
        };
        let (sources, lags): (Vec<_>, Vec<_>) = self.network[id].operands.iter().map(tap).unzip();
        let source = sources
            .into_iter()
            .all_equal_value()
            .ok()
            .filter(|_| lags.iter().any(|&lag| lag > 0))?;
        let (b, count) = (self.builder(id), self.network[source].count());
        let frame = forms::reshape(b, self.values[source]?, &[count]);
        Some(self.delay(id, forms::broadcast(b, frame, &[lags.len(), count], &[0]), &lags))
    }

    /// Delays each of as many equal parts of a value as there are lags.
    fn delay(&mut self, id: Id, value: Value<'c, 'a>, lags: &[usize]) -> Value<'c, 'a> {
        let (b, signal) = (self.builder(id), shaped(value));
        let steps = lags
            .iter()
            .flat_map(|&lag| std::iter::repeat_n(lag as u32, signal.count() / lags.len()));
        let steps = integer_tensor(b, steps.collect(), &signal.shape);
        let length = lags.iter().max().map_or(1, |longest| longest + 1);
        let label = Label::named(self.state_name(id, "history"));
        let history = self.step.add_state(&floats(&[length, signal.count()]), label);
        let label = Label::named(self.state_name(id, "cursor"));
        let cursor = self.step.add_state(&Shaped::new(Element::I32, &[1]), label);
        let results = forms::results(b.insert(snn::delay(
            value,
            steps,
            history,
            cursor,
            forms::empty(b, &signal),
        )));
        self.step.carry(history, results[1]);
        self.step.carry(cursor, results[2]);
        results[0]
    }

    fn state(&mut self, source: Id, shape: &[usize], initial: &Constant) -> Value<'c, 'a> {
        let name = match &self.network[source].state_name {
            Some(name) => self.unused(name),
            None => self.state_name(source, "state"),
        };
        let initial = (!is_zero(initial)).then(|| elements(initial, shape));
        self.step.add_state(&floats(shape), Label { initial, ..Label::named(name) })
    }

    /// `MODULE:WHAT`, by the module that computes the unit.
    fn state_name(&self, id: Id, what: &str) -> String {
        let module = self.sites[self.network[id].site].module.as_ref();
        self.unused(&module.map_or(what.into(), |module| format!("{module}:{what}")))
    }

    /// The name, with a number if a state has it already.
    fn unused(&self, name: &str) -> String {
        let mut names =
            [name.into()].into_iter().chain((2..).map(|number| format!("{name}{number}")));
        names
            .find(|name| self.step.states.iter().all(|state| state.label.name != *name))
            .unwrap_or_default()
    }

    /// Gives each state its next value, which may bring more states.
    pub(super) fn close_states(&mut self) {
        while let Some((state, source)) = self.carried.pop() {
            let next = self.value(source, &shaped(state).shape);
            self.step.carry(state, next);
        }
    }
}
