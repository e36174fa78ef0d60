//! Integer signals, and moving them between units without ever wrapping.

use super::{Limit, Quantized, largest};
use crate::network::{Narrowing, Network, Node, NodeId, Op, Rescale};
use mlir_bridge::{Constant, Element, Shaped};

pub const I32_BOUND: f64 = i32::MAX as f64;

/// A node of the quantized network.
#[derive(Clone, Copy)]
pub struct Signal {
    pub id: NodeId,
    pub unit: f64,
    /// The magnitude that its integers cannot pass.
    pub bound: f64,
}

/// What a user of a signal needs of it.
#[derive(Clone, Copy)]
pub struct Demand {
    pub unit: f64,
    pub bound: f64,
    /// The `d_scale` that a rescale on the way should name.
    pub d_scale: i64,
}

/// Builds the quantized network.
pub struct Signals {
    pub result: Quantized,
    units: Vec<f64>,
    /// The float node that is being translated, and whether it is late.
    pub owner: (NodeId, bool),
}

impl Demand {
    pub fn new(unit: f64, bound: f64) -> Self {
        Self { unit, bound, d_scale: -unit.log2().round() as i64 }
    }
}

impl Signals {
    pub fn new(float: &Network) -> Self {
        let network = Network { dt: float.dt, rule: float.rule.clone(), ..Network::default() };
        let result =
            Quantized { network, twins: Vec::new(), weight_errors: Vec::new(), limits: Vec::new() };
        Self { result, units: Vec::new(), owner: (NodeId(0), false) }
    }

    pub fn shaped(&self, signal: Signal) -> Shaped {
        self.result.network[signal.id].shaped.clone()
    }

    pub fn add(
        &mut self,
        op: Op,
        inputs: &[Signal],
        shaped: Shaped,
        unit: f64,
        bound: f64,
    ) -> Signal {
        let inputs: Vec<_> = inputs.iter().map(|input| input.id).collect();
        let node = Node { late: self.owner.1, ..Node::new(op, &inputs, shaped) };
        let implied = self.result.network.implied_unit(&node, &self.units);
        self.units.push(unit);
        Signal {
            id: self.result.network.add(Node { unit: (unit != implied).then_some(unit), ..node }),
            unit,
            bound,
        }
    }

    /// Notes that the signal saturates at its bound.
    pub fn watch(&mut self, signal: Signal) {
        self.result.limits.push(Limit {
            owner: self.owner.0,
            node: signal.id,
            value: signal.bound * signal.unit,
        });
    }

    /// An op with an i32 output, which is given a limit if its `natural` bound is above `most`.
    fn limited(
        &mut self,
        op: impl FnOnce(Option<i64>) -> Op,
        input: Signal,
        unit: f64,
        natural: f64,
        most: f64,
    ) -> Signal {
        let shaped = Shaped::new(Element::I32, &self.shaped(input).shape);
        let signal = self.add(
            op((natural > most).then_some(most as i64)),
            &[input],
            shaped,
            unit,
            natural.min(most),
        );
        if natural > most {
            self.watch(signal);
        }
        signal
    }

    /// Shifts left by `shift`, which is from -31 to 31.
    pub fn rescale(&mut self, input: Signal, shift: i64, d_scale: i64, most: f64) -> Signal {
        let factor = (shift as f64).exp2();
        let op = |limit| Op::Rescale(Rescale { w_scale: d_scale - shift, d_scale, limit });
        self.limited(op, input, input.unit / factor, (input.bound * factor).ceil(), most)
    }

    /// The same values as i32s that meet the demand.
    pub fn deliver(&mut self, input: Signal, demand: Demand) -> Result<Signal, String> {
        let shift = (input.unit / demand.unit).log2();
        let is_shift = (shift - shift.round()).abs() < 1e-9 && shift.abs() <= 31.0;
        match shift.round() as i64 {
            0 if is_shift
                && input.bound <= demand.bound
                && self.shaped(input).element == Element::I32 =>
            {
                Ok(input)
            }
            shift if is_shift => Ok(self.rescale(input, shift, demand.d_scale, demand.bound)),
            _ => self.multiply(input, &vec![1.0; self.shaped(input).count()], demand),
        }
    }

    /// The values times a factor each, as i32s that meet the demand.
    pub fn multiply(
        &mut self,
        input: Signal,
        factors: &[f64],
        demand: Demand,
    ) -> Result<Signal, String> {
        let ratio = input.unit / demand.unit;
        let largest =
            factors.iter().fold(0f64, |largest, factor| largest.max(factor.abs())) * ratio;
        let shift = (29.0 - largest.log2().ceil()).min(62.0);
        if shift < 0.0 {
            return Err(
                "has an input so large, beside what it feeds, that it would overflow an i32".into(),
            );
        }
        let integers = factors.iter().map(|factor| (factor * ratio * shift.exp2()).round());
        let integers =
            Constant::from_numbers(Shaped::new(Element::I32, &self.shaped(input).shape), integers);
        let op = |limit| Op::Scale(integers, Narrowing { shift: Some(shift as i64), limit });
        Ok(self.limited(op, input, demand.unit, (input.bound * largest).ceil() + 2.0, demand.bound))
    }

    /// The signal within a bound. It loses low bits only to keep values up to `likely` in range.
    pub fn narrow(&mut self, input: Signal, likely: f64, most: f64) -> Signal {
        const HEADROOM: f64 = 8.0;
        if input.bound <= most {
            return input;
        }
        let shift = ((HEADROOM * likely / input.unit).min(input.bound) / most)
            .log2()
            .ceil()
            .clamp(0.0, 31.0);
        self.rescale(
            input,
            -shift as i64,
            Demand::new(input.unit * shift.exp2(), most).d_scale,
            most,
        )
    }

    /// The sum of i32 signals that have one unit, and bounds that leave room for it.
    pub fn sum(&mut self, terms: &[Signal]) -> Signal {
        let bound = terms.iter().map(|term| term.bound).sum();
        self.add(Op::Sum, terms, self.shaped(terms[0]), terms[0].unit, bound)
    }

    /// An i32 signal plus a small real constant for each element.
    pub fn offset(&mut self, input: Signal, offsets: &[f64]) -> Signal {
        let integers = offsets.iter().map(|offset| (offset / input.unit).round());
        let values = Constant::from_numbers(self.shaped(input), integers);
        let bound = largest(&values);
        let constant = self.add(Op::Constant(values), &[], self.shaped(input), input.unit, bound);
        self.sum(&[input, constant])
    }

    pub fn convert(&mut self, input: Signal, element: Element) -> Signal {
        match self.shaped(input) {
            shaped if shaped.element == element => input,
            shaped => self.add(
                Op::Convert { unit: None },
                &[input],
                Shaped { element, ..shaped },
                input.unit,
                input.bound,
            ),
        }
    }
}
