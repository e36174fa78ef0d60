//! Lessens the states.
//!
//! Rolling computes everything as early as it can, so a leaky neuron carries both `decay * v` and
//! `spike * threshold`. Both follow from `v`, and the next step can compute them from that. The
//! fewest values from which all that is carried follows are a minimum cut of the elementwise ops.

use super::{Network, Unit};
use crate::graph::{Binary, Constant, Id, Op};
use foldhash::HashMap;
use itertools::Itertools;
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::unionfind::UnionFind;
use petgraph::visit::EdgeRef;

/// What a state costs. Among as many states, the small extras prefer those that the user has named,
/// and a value to a multiple of it.
const STATE_COST: u32 = 1000;
const UNBOUNDED: u32 = u32::MAX / 2;

/// The most combinations of initial values to try for one layer.
const MOST_GUESSES: usize = 200;

impl Network {
    pub(super) fn sink_states(&mut self) {
        // The first tap of a delay line stays with the others.
        let lag = |unit: &Unit| if let Op::Past(initial) = &unit.op { initial.len() } else { 0 };
        let mut is_tap = vec![false; self.units.len()];
        for unit in self.units.iter().filter(|unit| matches!(unit.op, Op::Concat { .. })) {
            unit.operands.iter().for_each(|&operand| is_tap[operand] = true);
        }
        let is_state = |&id: &Id| lag(&self[id]) == 1 && !is_tap[id];
        let states = (0..self.units.len()).filter(is_state).collect_vec();
        let is_kept =
            self.cheapest_cut(&states.iter().map(|&state| self[state].operands[0]).collect_vec());

        // States that follow from the same values move together or not at all.
        let cones =
            states.iter().map(|&state| self.cone(self[state].operands[0], &is_kept)).collect_vec();
        let mut layers = UnionFind::new(self.units.len());
        for (cone, &state) in cones.iter().zip(&states) {
            cone.iter().filter(|&&id| is_kept[id]).for_each(|&id| _ = layers.union(state, id));
        }
        let layers = states.iter().zip(&cones).into_group_map_by(|(state, _)| layers.find(**state));
        for (_, members) in layers.into_iter().sorted_by_key(|layer| layer.0) {
            let states = members.iter().map(|member| *member.0).collect_vec();
            let cone =
                members.iter().flat_map(|member| member.1).copied().sorted().dedup().collect_vec();
            if let Some(initial) = self.initial_values(&states, &cone, &is_kept) {
                self.carry_instead(&states, &cone, initial);
            }
        }
        self.tidy();
    }

    /// The units that a value is computed from, back to those that are kept, in order.
    fn cone(&self, value: Id, is_kept: &[bool]) -> Vec<Id> {
        let (mut cone, mut pending) = (std::collections::BTreeSet::new(), vec![value]);
        while let Some(id) = pending.pop() {
            if cone.insert(id) && !is_kept[id] {
                pending.extend(&self[id].operands);
            }
        }
        cone.into_iter().collect()
    }

    /// For each unit, whether it is among the cheapest from which all the carried ones follow.
    fn cheapest_cut(&self, carried: &[Id]) -> Vec<bool> {
        // Each unit is an edge from its entry to its exit, which only its cost can pass.
        let count = self.units.len();
        let (entry, exit) = (|id| NodeIndex::new(2 * id), |id| NodeIndex::new(2 * id + 1));
        let (source, sink) = (entry(count), exit(count));
        let mut flow = DiGraph::<(), u32>::new();
        (0..2 * count + 2).for_each(|_| _ = flow.add_node(()));
        for (id, unit) in
            self.units.iter().enumerate().filter(|(_, unit)| unit.op.constant().is_none())
        {
            let is_multiple = unit.op == Op::Binary(Binary::Mul)
                && unit.operands.iter().any(|&operand| self[operand].op.constant().is_some());
            let extra = if unit.state_name.is_some() { 0 } else { 1 + u32::from(is_multiple) };
            flow.add_edge(entry(id), exit(id), STATE_COST + extra);
            if unit.op.is_elementwise() {
                unit.operands
                    .iter()
                    .for_each(|&operand| _ = flow.add_edge(exit(operand), entry(id), UNBOUNDED));
            } else {
                flow.add_edge(source, entry(id), UNBOUNDED);
            }
        }
        carried.iter().for_each(|&id| _ = flow.add_edge(exit(id), sink, UNBOUNDED));
        let (_, flows) = petgraph::algo::ford_fulkerson(&flow, source, sink);

        // Of equal cuts, the one nearest to the sink computes the least twice.
        let (mut reaches_sink, mut pending) = (vec![false; flow.node_count()], vec![sink]);
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut reaches_sink[node.index()], true) {
                let unfilled = flow
                    .edges_directed(node, Incoming)
                    .filter(|edge| flows[edge.id().index()] < *edge.weight());
                let undoable =
                    flow.edges_directed(node, Outgoing).filter(|edge| flows[edge.id().index()] > 0);
                pending.extend(
                    unfilled.map(|edge| edge.source()).chain(undoable.map(|edge| edge.target())),
                );
            }
        }
        let is_cut = |id| reaches_sink[exit(id).index()] && !reaches_sink[entry(id).index()];
        (0..count).map(|id| is_cut(id) && self[id].op.constant().is_none()).collect()
    }

    /// Initial values for the kept units of a cone, from which those of the states follow.
    ///
    /// PyTorch computed the first step's constants without us, so we try the likely numbers.
    fn initial_values(
        &self,
        states: &[Id],
        cone: &[Id],
        is_kept: &[bool],
    ) -> Option<HashMap<Id, Constant>> {
        let initial =
            |state: Id| if let Op::Past(all) = &self[state].op { all.first() } else { None };
        let wanted: Vec<_> = states
            .iter()
            .map(|&id| Some((self[id].operands[0], initial(id)?)))
            .collect::<Option<_>>()?;
        let constants = cone.iter().filter_map(|&id| self.uniform(id)).collect_vec();
        let results = wanted.iter().filter_map(|(_, value)| value.uniform()).collect_vec();
        let quotients =
            results.iter().cartesian_product(&constants).map(|(result, factor)| result / factor);
        let likely = itertools::chain!([0.0], constants.clone(), results.clone(), quotients);
        let likely =
            likely.filter(|number| number.is_finite()).unique_by(|number| number.to_bits());
        let likely = likely.map(Constant::splat).collect_vec();

        let kept = cone.iter().copied().filter(|&id| is_kept[id]).collect_vec();
        let choices =
            kept.iter().map(|id| match wanted.iter().find(|(carried, _)| carried == id) {
                Some((_, value)) => std::slice::from_ref(*value),
                None => &likely,
            });
        let guesses = choices.multi_cartesian_product().take(MOST_GUESSES);
        guesses.map(|guess| kept.iter().copied().zip(guess.into_iter().cloned()).collect()).find(
            |guess| {
                let values = self.evaluate(cone, guess);
                values.is_some_and(|all| {
                    wanted.iter().all(|(id, value)| all[id].is_near(value, self[*id].count()))
                })
            },
        )
    }

    fn evaluate(
        &self,
        cone: &[Id],
        given: &HashMap<Id, Constant>,
    ) -> Option<HashMap<Id, Constant>> {
        let mut values = given.clone();
        for &id in cone.iter().filter(|id| !given.contains_key(id)) {
            let unit = &self[id];
            let operands =
                unit.operands.iter().map(|operand| (&values[operand], unit.count())).collect_vec();
            let value =
                unit.op.constant().cloned().or_else(|| unit.op.fold(&operands, unit.count()))?;
            values.insert(id, value);
        }
        Some(values)
    }

    /// Carries the units that have initial values, and computes the states from those.
    fn carry_instead(&mut self, states: &[Id], cone: &[Id], mut initial: HashMap<Id, Constant>) {
        let mut late = HashMap::default();
        for &id in cone {
            let unit = &self[id];
            let (op, operands) = match initial.remove(&id) {
                Some(value) => (Op::Past(vec![value]), vec![id]),
                None => {
                    (unit.op.clone(), unit.operands.iter().map(|operand| late[operand]).collect())
                }
            };
            let instances =
                [None].into_iter().chain(unit.instances.iter().copied()).take(self.steps).collect();
            let copy = Unit { instances, ..Unit::new(op, &operands, &unit.shape, unit.site) };
            late.insert(id, self.push(copy));
        }
        let moved =
            states.iter().map(|&state| (state, late[&self[state].operands[0]])).collect_vec();
        moved.into_iter().for_each(|(state, value)| self.forward(state, value));
    }
}
