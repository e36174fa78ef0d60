//! Random networks of odd sizes, from every op and rule, for tests.
//!
//! In float, the order of a sum must not decide a spike. So sums take only *coarse* signals, which
//! are small multiples of a power of two, as the weights are. Such sums are exact in any order.

mod arithmetic;
mod bounds;
mod detours;
mod draws;
mod layers;
mod loop_nests;
mod moves;
mod neurons;
mod pools;
mod states;
mod synapses;

use crate::Model;
use crate::dialect::forms::empty;
use crate::step::{Label, Step};
use bounds::Bound;
use fastrand::Rng;
use melior::Context;
use melior::ir::{Location, Module, Value};
use mlir_bridge::{Builder, Constant, Element, Shaped, ValueId, edit};
use std::collections::HashMap;

/// The fractional bits of the currents and voltages in fixed point.
const D_SCALE: i64 = 8;

/// How the name of an output begins, if its last bits depend on the order of a sum.
pub const ROUNDED: &str = "rounded";

/// The kind of network to make.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    /// The type of currents and voltages: a float, or i32 for fixed point.
    pub state: Element,
    pub size: Size,
    pub ops: Ops,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ops {
    /// Only those that NIR has.
    Nir,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    Ordinary,
    /// Many small layers.
    Deep,
    /// More weights than the caches hold.
    Wide,
    /// Feature maps with many channels.
    Channels,
}

impl Recipe {
    /// What a NIR file can hold: its ops only, in float.
    pub const NIR: Self = Self { state: Element::F32, size: Size::Ordinary, ops: Ops::Nir };

    /// A module with the step function on tensors.
    pub fn module(self, context: &Context, seed: u64) -> Module<'_> {
        let location = Location::unknown(context);
        let mut module = Module::new(location);
        let outcome = edit(&mut module, |editor| {
            let step = Step::new(editor, location);
            let mut generator = Generator {
                recipe: self,
                rng: Rng::with_seed(seed),
                b: step.builder(),
                step,
                coarse: Vec::new(),
                currents: Vec::new(),
                seen: Vec::new(),
                bounds: HashMap::new(),
            };
            generator.network();
            generator.step.commit(editor);
            Ok(())
        });
        outcome.unwrap();
        module
    }

    pub fn model(self, seed: u64) -> Model {
        Model::from_module(&self.module(&crate::context(), seed))
            .unwrap_or_else(|error| panic!("seed {seed}, {self:?}: {error}"))
    }
}

struct Generator<'c, 'a> {
    recipe: Recipe,
    rng: Rng,
    step: Step<'c, 'a>,
    b: Builder<'c, 'a>,
    /// The signals that synapses may read.
    coarse: Vec<Value<'c, 'a>>,
    /// Currents that a later layer may add to its own.
    currents: Vec<Value<'c, 'a>>,
    /// Other signals that a later op may take as its second operand.
    seen: Vec<Value<'c, 'a>>,
    bounds: HashMap<ValueId, Bound>,
}

impl<'c: 'a, 'a> Generator<'c, 'a> {
    fn is_float(&self) -> bool {
        self.recipe.state.is_float()
    }

    /// The type of spikes and weights.
    fn narrow(&self) -> Element {
        if self.is_float() { self.recipe.state } else { Element::I8 }
    }

    fn empty(&self, element: Element, shape: &[usize]) -> Value<'c, 'a> {
        empty(self.b, &Shaped::new(element, shape))
    }

    fn state(&mut self, what: &str, shaped: &Shaped, initial: Option<Constant>) -> Value<'c, 'a> {
        self.step.add_state(shaped, Label { initial, ..Label::named(what) })
    }

    fn output(&mut self, value: Value<'c, 'a>) {
        let name = format!("output{}", self.step.outputs.len());
        let is_once = self.beyond_nir(5);
        self.step.add_output(value, Label { is_once, ..Label::named(name) });
    }
}
