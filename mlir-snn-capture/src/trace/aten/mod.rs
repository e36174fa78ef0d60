//! What each `aten` op does to signals.

mod elementwise;
mod indexing;
mod moves;
mod products;
mod reductions;
mod windows;

use super::{Outcome, Signal, Trace};
use crate::record::{Argument, Call, Dtype, Tensor};
use crate::refusal::Reason;

/// Gives the signals of a call's results. It may leave out the last ones, and may give any shape
/// that has the right elements in the right order.
type Rule = fn(&mut Trace, &Call) -> Outcome<Vec<Signal>>;

/// Ops that take only the shape and the type of their first argument.
const IGNORING_SELF: [&str; 21] = [
    "copy",
    "fill",
    "zero",
    "empty_like",
    "zeros_like",
    "ones_like",
    "full_like",
    "new_empty",
    "new_empty_strided",
    "new_zeros",
    "new_ones",
    "new_full",
    "rand_like",
    "randn_like",
    "randint_like",
    "uniform",
    "normal",
    "random",
    "exponential",
    "is_same_size",
    "resize",
];

/// Whether there is a rule for the op. The recorder breaks up others, where PyTorch knows how.
pub fn knows(name: &str) -> bool {
    IGNORING_SELF.contains(&name) || rule(name).is_some()
}

fn rule(name: &str) -> Option<Rule> {
    moving_rule(name).or_else(|| arithmetic_rule(name))
}

pub fn is_elementwise(name: &str) -> bool {
    elementwise::rule(name).is_some()
}

fn moving_rule(name: &str) -> Option<Rule> {
    moves::rule(name).or_else(|| indexing::rule(name))
}

fn arithmetic_rule(name: &str) -> Option<Rule> {
    [elementwise::rule, products::rule, reductions::rule, windows::rule]
        .iter()
        .find_map(|find| find(name))
}

/// The tensors whose values the call uses.
pub fn arguments_read<'c, 'm>(call: &'c Call<'m>) -> impl Iterator<Item = &'c Tensor<'m>> {
    let ignores_self =
        IGNORING_SELF.contains(&call.name) || (call.name == "bernoulli" && call.get("p").is_some());
    let is_read = move |name: &str| name != "out" && !(ignores_self && name == "self");
    call.arguments
        .iter()
        .filter(move |(name, _)| is_read(name))
        .flat_map(|(_, argument)| argument.tensors())
}

pub fn translate(trace: &mut Trace, call: &Call) -> Outcome<Vec<Signal>> {
    let name =
        || if call.name.contains("::") { call.name.into() } else { format!("aten.{}", call.name) };
    if call.is_random && rule(call.name).is_none() {
        return Err(Reason::Random(name()));
    }
    let rule = rule(call.name).ok_or_else(|| Reason::Unsupported(name()))?;
    let dtype = call.results[0].dtype;
    // Moving elements is exact in any type. Arithmetic would round or wrap as float32 does not.
    let is_exact = matches!(dtype, Dtype::Float32 | Dtype::Bool | Dtype::Int32 | Dtype::Int64);
    if dtype == Dtype::Other || !(is_exact || moving_rule(call.name).is_some()) {
        return Err(Reason::Dtype(dtype.name()));
    }
    rule(trace, call)
}

impl Trace {
    fn signal(&mut self, argument: &Argument) -> Outcome {
        match argument {
            Argument::Tensor(tensor) => self.read(tensor),
            Argument::Number(number) => Ok(self.number(*number)),
            _ => Err(Reason::unsupported("an argument of this kind")),
        }
    }

    /// The first arguments of a call, which are tensors or numbers.
    fn operands<const COUNT: usize>(&mut self, call: &Call) -> Outcome<[Signal; COUNT]> {
        let signals = call.arguments.iter().take(COUNT).map(|(_, argument)| self.signal(argument));
        let signals: Vec<_> = signals.collect::<Outcome<_>>()?;
        signals
            .try_into()
            .map_err(|_| Reason::Unsupported(format!("this form of aten.{}", call.name)))
    }

    fn optional(&mut self, call: &Call, name: &str) -> Outcome<Option<Signal>> {
        call.get(name).map(|argument| self.signal(argument)).transpose()
    }
}
