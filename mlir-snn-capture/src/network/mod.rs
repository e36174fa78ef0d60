//! The step that a function repeats, and the passes on it.
//!
//! A pass changes units where they are, or appends new ones. [`Network::tidy`] then puts them in
//! order and drops those that nothing needs.

mod lengths;
mod simplify;
mod sink;
mod synapses;

pub use lengths::StepCount;

use crate::graph::{Constant, Id, Op};
use crate::record::{Dtype, Site};
use foldhash::HashMap;
use itertools::Itertools;
use mlir_snn::call::Axes;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

/// An op of the step.
#[derive(Clone)]
pub struct Unit {
    pub op: Op,
    pub operands: Vec<Id>,
    pub shape: Vec<usize>,
    pub site: usize,
    /// The module whose output it is.
    pub name: Option<String>,
    /// What to call the state that carries it.
    pub state_name: Option<String>,
    /// For each step, the node of the graph that has its value, where that is known.
    pub instances: Arc<[Option<Id>]>,
}

impl Unit {
    pub fn new(op: Op, operands: &[Id], shape: &[usize], site: usize) -> Self {
        let (operands, shape) = (operands.to_vec(), shape.to_vec());
        Self { op, operands, shape, site, name: None, state_name: None, instances: Arc::default() }
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn is_past(&self) -> bool {
        matches!(self.op, Op::Past(_))
    }

    /// Takes what names and instances it lacks from a unit that has the same value.
    fn absorb(&mut self, other: &Self) {
        self.name = self.name.take().or_else(|| other.name.clone());
        self.state_name = self.state_name.take().or_else(|| other.state_name.clone());
        if self.instances.is_empty() {
            self.instances = other.instances.clone();
        }
    }
}

/// A result of the function.
pub struct Port {
    pub unit: Id,
    pub shape: Vec<usize>,
    pub axes: Axes,
    pub dtype: Dtype,
    /// PyTorch's values for the sample that is checked, step by step.
    pub wanted: Vec<f32>,
}

pub struct Network {
    pub units: Vec<Unit>,
    /// The shape of the input at one step.
    pub frame: Vec<usize>,
    pub outputs: Vec<Port>,
    /// The number of steps that were recorded.
    pub steps: usize,
    /// With fewer steps, a result would reach back further than any recorded step shows.
    pub least_steps: usize,
    pub is_input_once: bool,
}

impl Index<Id> for Network {
    type Output = Unit;

    fn index(&self, id: Id) -> &Unit {
        &self.units[id]
    }
}

impl IndexMut<Id> for Network {
    fn index_mut(&mut self, id: Id) -> &mut Unit {
        &mut self.units[id]
    }
}

impl Network {
    pub fn optimize(&mut self, sites: &[Site]) {
        self.tidy();
        self.simplify(sites);
        self.sink_states();
        self.simplify(sites);
        self.settle_shapes();
    }

    /// Gives each elementwise op that nobody can record the shape of its operands, so that no reshapes
    /// stand between the ops of a neuron.
    fn settle_shapes(&mut self) {
        // A past has its source's shape, and that may be settled only later in the first round.
        for id in (0..self.units.len()).chain(0..self.units.len()) {
            let unit = &self[id];
            let signals =
                unit.operands.iter().filter(|&&operand| self[operand].op.constant().is_none());
            let is_free = unit.is_past()
                || (unit.op.is_elementwise() && unit.name.is_none() && unit.state_name.is_none());
            if let Some(&model) = signals.max().filter(|_| is_free) {
                self[id].shape = self[model].shape.clone();
            }
        }
    }

    fn push(&mut self, unit: Unit) -> Id {
        self.units.push(unit);
        self.units.len() - 1
    }

    /// A new unit with the shape and the site of another.
    fn push_like(&mut self, model: Id, op: Op, operands: &[Id]) -> Id {
        self.push(Unit::new(op, operands, &self[model].shape, self[model].site))
    }

    fn push_constant(&mut self, values: Vec<f32>) -> Id {
        let shape = [values.len()];
        self.push(Unit::new(Op::Constant(Constant::new(values)), &[], &shape, 0))
    }

    /// Gives a unit another way to the same value.
    fn redefine(&mut self, id: Id, op: Op, operands: &[Id]) {
        (self[id].op, self[id].operands) = (op, operands.to_vec());
    }

    /// Makes a unit stand for another.
    fn forward(&mut self, id: Id, to: Id) {
        self.redefine(id, Op::Output, &[to]);
    }

    fn resolve(&self, mut id: Id) -> Id {
        while matches!(self[id].op, Op::Output | Op::Tick) {
            id = self[id].operands[0];
        }
        id
    }

    fn uniform(&self, id: Id) -> Option<f32> {
        self[id].op.constant()?.uniform()
    }

    /// How often each unit is an operand or a result.
    fn uses(&self) -> Vec<usize> {
        let mut uses = vec![0; self.units.len()];
        let operands = self.units.iter().flat_map(|unit| &unit.operands);
        operands.chain(self.outputs.iter().map(|port| &port.unit)).for_each(|&id| uses[id] += 1);
        uses
    }

    /// Afterwards no two units are equal, none only stands for another, and each but a past comes
    /// after its operands.
    fn tidy(&mut self) {
        for id in 0..self.units.len() {
            let (target, unit) = (self.resolve(id), self[id].clone());
            self[target].absorb(&unit);
        }
        let (mut units, mut places) = (Vec::<Unit>::new(), vec![0; self.units.len()]);
        let mut known = HashMap::default();
        for id in self.order() {
            let mut unit = self[id].clone();
            for operand in &mut unit.operands {
                *operand = if self[id].is_past() {
                    self.resolve(*operand)
                } else {
                    places[self.resolve(*operand)]
                };
            }
            places[id] = *known
                .entry((unit.op.clone(), unit.operands.clone(), unit.count()))
                .or_insert(units.len());
            match units.get_mut(places[id]) {
                Some(equal) => equal.absorb(&unit),
                None => units.push(unit),
            }
        }
        units
            .iter_mut()
            .filter(|unit| unit.is_past())
            .for_each(|past| past.operands[0] = places[past.operands[0]]);
        for index in 0..self.outputs.len() {
            self.outputs[index].unit = places[self.resolve(self.outputs[index].unit)];
        }
        self.units = units;
    }

    /// For each unit, the number of ops on the longest way to it within a step.
    fn depth(&self, id: Id, depths: &mut [usize]) -> usize {
        if depths[id] == 0 {
            let operands = self[id].operands.iter().filter(|_| !self[id].is_past());
            depths[id] =
                1 + operands.map(|&operand| self.depth(operand, depths)).max().unwrap_or(0);
        }
        depths[id]
    }

    /// Appends a unit after its operands. The deepest goes first, so that what needs only states
    /// comes just before its use.
    fn visit(&self, id: Id, depths: &mut [usize], is_seen: &mut [bool], order: &mut Vec<Id>) {
        let id = self.resolve(id);
        if !std::mem::replace(&mut is_seen[id], true) {
            let mut operands =
                if self[id].is_past() { Vec::new() } else { self[id].operands.clone() };
            operands.sort_by_cached_key(|&operand| std::cmp::Reverse(self.depth(operand, depths)));
            operands.into_iter().for_each(|operand| self.visit(operand, depths, is_seen, order));
            order.push(id);
        }
    }

    /// The units that are needed. One that only the next step needs follows its operands at once, so
    /// that the ops of a layer stay together.
    fn order(&self) -> Vec<Id> {
        let (mut is_seen, mut order) = (vec![false; self.units.len()], Vec::new());
        let mut depths = vec![0; self.units.len()];
        self.outputs
            .iter()
            .for_each(|port| self.visit(port.unit, &mut depths, &mut is_seen, &mut order));
        let (for_results, mut ranks) = (order.len(), vec![0; self.units.len()]);
        let mut index = 0;
        while let Some(&id) = order.get(index) {
            if self[id].is_past() {
                self.visit(self[id].operands[0], &mut depths, &mut is_seen, &mut order);
            } else if index < for_results {
                ranks[id] = index;
            } else {
                ranks[id] = self[id]
                    .operands
                    .iter()
                    .map(|&operand| ranks[self.resolve(operand)])
                    .max()
                    .unwrap_or(0);
            }
            index += 1;
        }
        order.into_iter().sorted_by_key(|&id| ranks[id]).collect()
    }
}
