//! Compares the networks of two runs, which may have had different numbers of steps.

use super::{Network, Unit};
use crate::graph::{Binary, Constant, Id, Op};
use itertools::Itertools;

/// A constant that is the number of steps, or its reciprocal, as in a mean over time.
#[derive(Clone, Copy, PartialEq)]
pub struct StepCount {
    constant: Id,
    is_reciprocal: bool,
    /// The one step at which it is used.
    step: usize,
}

impl Network {
    /// The constants that follow the number of steps, if nothing else differs. If something does,
    /// gives its site. Neither network may have been changed since it was rolled.
    pub fn compare(&self, other: &Self) -> Result<Vec<StepCount>, usize> {
        let mut counts = Vec::new();
        for (id, (ours, theirs)) in self.units.iter().zip(&other.units).enumerate() {
            if !are_equal(ours, theirs) {
                counts.push(self.step_count(id, theirs, other.steps).ok_or(ours.site)?);
            }
        }
        let ports = |network: &Self| {
            network
                .outputs
                .iter()
                .map(|port| (port.unit, port.shape.clone(), port.axes, port.dtype))
                .collect_vec()
        };
        if self.units.len() == other.units.len() && ports(self) == ports(other) {
            Ok(counts)
        } else {
            Err(0)
        }
    }

    fn step_count(&self, constant: Id, theirs: &Unit, their_steps: usize) -> Option<StepCount> {
        let is_reciprocal = [false, true].into_iter().find(|&is_reciprocal| {
            let is_count = |unit: &Unit, steps: usize| {
                let count = if is_reciprocal { (steps as f64).recip() } else { steps as f64 };
                unit.op
                    .constant()
                    .is_some_and(|own| own.is_near(&Constant::splat(count as f32), unit.count()))
            };
            is_count(&self[constant], self.steps) && is_count(theirs, their_steps)
        })?;
        // The steps before the last do not know how many will follow.
        let user = self
            .units
            .iter()
            .find(|unit| unit.op.is_elementwise() && unit.operands.contains(&constant))?;
        let step = user.instances.iter().positions(Option::is_some).exactly_one().ok()?;
        Some(StepCount { constant, is_reciprocal, step })
    }

    /// Replaces those constants with a state that counts the steps.
    pub fn count_steps(&mut self, counts: &[StepCount]) {
        for &StepCount { constant, is_reciprocal, step } in counts {
            let site = self[constant].site;
            let start = Constant::splat((self.steps - 1 - step) as f32);
            let one = self.push_constant(vec![1.0]);
            let before = self.push(Unit::new(Op::Past(vec![start]), &[], &[1], site));
            let mut count = self.push_like(before, Op::Binary(Binary::Add), &[before, one]);
            self[before].operands.push(count);
            self[count].state_name = Some("steps".into());
            if is_reciprocal {
                count = self.push_like(count, Op::Binary(Binary::Div), &[one, count]);
            }
            let axes = vec![(self[constant].count(), 0)];
            self.redefine(constant, Op::Strided { offset: 0, axes }, &[count]);
        }
    }
}

fn are_equal(ours: &Unit, theirs: &Unit) -> bool {
    let is_near = |(a, b): (&Constant, &Constant)| a.is_near(b, ours.count());
    (&ours.operands, ours.count()) == (&theirs.operands, theirs.count())
        && match (&ours.op, &theirs.op) {
            (Op::Constant(a), Op::Constant(b)) => is_near((a, b)),
            (Op::Past(a), Op::Past(b)) => a.len() == b.len() && a.iter().zip(b).all(is_near),
            (a, b) => a == b,
        }
}
