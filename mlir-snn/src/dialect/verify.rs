//! The checks that ODS cannot express. An op that passes them is safe to lower.

use super::operands::Written;
use super::types::{buffer_type, shaped, tensor_type};
use super::{
    Coefficient, DelayOp, Dynamics, Fire, GatherOp, NeuronOpInterface, Op, Parameter,
    PoolOpInterface, RescaleOp, StatefulOpInterface, SynapseOpInterface, Window,
};
use itertools::Itertools;
use melior::ir::operation::OperationLike;
use melior::ir::{TypeLike, Value, ValueLike};
use mlir_bridge::{Element, Shaped, View};

type Outcome = Result<(), String>;

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

pub(super) fn op(op: Op) -> Outcome {
    let operands: Vec<_> = op.operation().operands().collect();
    let is_on_tensors = |operand: &Value| operand.r#type().is_tensor();
    require!(operands.iter().map(is_on_tensors).all_equal(), "mixes tensors and memrefs");
    for operand in &operands {
        match is_on_tensors(operand) {
            true => {
                require!(tensor_type(operand.r#type()).is_some(), "needs tensors with no encoding")
            }
            false => require!(
                buffer_type(operand.r#type()).is_some(),
                "needs memrefs with the default layout and memory space"
            ),
        }
        require!(shaped(*operand).count() > 0, "has an operand with no elements");
    }
    if let Some(op) = StatefulOpInterface::cast(op.operation()) {
        states_are_apart(op)?;
    }
    if !matches!(op, Op::Convert(_) | Op::Delay(_) | Op::Gather(_)) {
        let elements = || operands.iter().map(|&operand| element(operand));
        require!(elements().map(Element::is_float).all_equal(), "mixes float and integer operands");
        require!(!element(operands[0]).is_float() || elements().all_equal(), "mixes float types");
    }
    let interface = |error: mlir_bridge::Error| error.to_string();
    match op {
        Op::Linear(_) | Op::Conv1d(_) | Op::Conv2d(_) => {
            synapse(View::try_cast(op.operation()).map_err(interface)?)
        }
        Op::Li(_) | Op::Lif(_) | Op::CubaLi(_) | Op::CubaLif(_) => {
            neuron(View::try_cast(op.operation()).map_err(interface)?)
        }
        Op::SumPool2d(_) | Op::AvgPool2d(_) | Op::MaxPool1d(_) | Op::MaxPool2d(_) => {
            pool(View::try_cast(op.operation()).map_err(interface)?)
        }
        Op::Gather(op) => gather(op),
        // ODS says all that these two need.
        Op::View(_) | Op::Events(_) => Ok(()),
        Op::Convert(op) => {
            let unit = op.unit().unwrap_or(1.0);
            require!(unit.is_finite() && unit > 0.0, "needs a positive unit, but has {unit}");
            one_shape(&operands)
        }
        Op::Delay(op) => delay(op),
        Op::Rescale(op) => rescale(op),
        Op::Scale(op) => {
            not_narrower(op.output(), &operands)?;
            if let Some(shift) = op.shift() {
                require!(
                    element(op.output()) == Element::I32,
                    "shifts, so it needs an output of i32"
                );
                require!((0..64).contains(&shift), "needs a shift from 0 to 63, but has {shift}");
            }
            limit(op.limit(), op.output())?;
            one_shape(&operands)
        }
        Op::Threshold(op) => {
            require!(
                element(op.thresholds()) == element(op.input()),
                "needs thresholds of its input's type"
            );
            one_shape(&operands)
        }
    }
}

/// Whether an op on memrefs would write over what it still has to read.
fn overlaps(input: Value, output: Value) -> bool {
    input == output && input.r#type().is_mem_ref()
}

/// Each state is written, so on memrefs no other operand may be the same buffer.
fn states_are_apart(op: StatefulOpInterface) -> Outcome {
    let operands: Vec<_> = op.operation().operands().collect();
    let states = Written::of(op.operation()).map_or(0..0, |written| written.states);
    let is_shared =
        |&state: &Value| operands.iter().filter(|&&other| overlaps(state, other)).count() > 1;
    require!(
        !operands[states].iter().any(is_shared),
        "uses one of its states for another operand too"
    );
    Ok(())
}

fn pool(op: PoolOpInterface) -> Outcome {
    require!(!overlaps(op.input(), op.output()), "cannot write over its input");
    not_narrower(op.output(), &[op.input()])?;
    let window = Window::read(op.operation()).ok_or("has no window")??;
    output_shape(op.output(), &window.output_shape())?;
    if op.is_max() {
        require!(
            element(op.output()) == element(op.input()),
            "needs an output of its input's type"
        );
        let is_within_limit = |axis: &&super::Axis| axis.output() <= crate::limits::SIGNAL_ELEMENTS;
        for axis in window.axes.iter().filter(is_within_limit) {
            let reaches_input =
                (0..axis.output()).all(|window| axis.first_source(window).is_some());
            require!(reaches_input, "has a window that lies wholly in the padding");
        }
    }
    Ok(())
}

fn gather(op: GatherOp) -> Outcome {
    require!(!overlaps(op.input(), op.output()), "cannot write over its input");
    require!(element(op.output()) == element(op.input()), "needs an output of its input's type");
    require!(element(op.indices()) == Element::I32, "needs indices of i32");
    one_shape(&[op.indices(), op.output()])
}

fn synapse(op: SynapseOpInterface) -> Outcome {
    let (input, weights, output) = (shaped(op.input()), shaped(op.weights()), shaped(op.output()));
    let expected = match Window::read(op.operation()) {
        Some(window) => window?.output_shape(),
        None => {
            let (input, weights) = (&input.shape, &weights.shape);
            let (inputs, rows) =
                input.split_last().ok_or("needs an input with at least one axis")?;
            require!(
                weights.len() == 2,
                "needs weights with 2 axes, but they are shaped {weights:?}"
            );
            require!(
                weights[1] == *inputs,
                "has weights for {} inputs, but its input has {inputs}{}",
                weights[1],
                if rows.is_empty() {
                    ""
                } else {
                    " in each row; to take all rows as one, flatten it first"
                }
            );
            [rows, &weights[..1]].concat()
        }
    };
    output_shape(op.output(), &expected)?;
    require!(!overlaps(op.input(), op.output()), "cannot write over its input");
    if let Some(bias) = op.bias() {
        let Shaped { element, .. } = output;
        let channels = weights.shape[0];
        require!(
            shaped(bias) == Shaped::new(element, &[channels]),
            "needs a bias of {channels} {element} values"
        );
    }
    require!(output.element != Element::I8, "needs an integer output of i16 or i32");
    not_narrower(op.output(), &[op.input(), op.weights()])?;
    require!(!output.element.is_float() || op.w_scale().is_none(), "is in float, but has w_scale");
    Ok(())
}

fn neuron(op: NeuronOpInterface) -> Outcome {
    let states: Vec<_> = op.current().into_iter().chain([op.voltage()]).collect();
    one_shape(&[&states[..], &[op.input(), op.output()]].concat())?;
    limit(op.limit(), op.voltage())?;
    let dynamics = Dynamics::of(op)?;
    match dynamics.d_scale {
        None => require!(op.d_scale().is_none(), "is in float, but has d_scale"),
        Some(d_scale) => {
            let mut wide = states.iter().copied().chain([op.input()]);
            require!(
                wide.all(|operand| element(operand) == Element::I32),
                "needs an integer input and states of i32"
            );
            require!(
                dynamics.firing.is_some() || element(op.output()) == Element::I32,
                "needs an output of i32 for its voltage"
            );
            require!((0..32).contains(&d_scale), "needs a d_scale from 0 to 31, but has {d_scale}");
        }
    }
    if dynamics.firing.is_some_and(|firing| firing.fire == Fire::Count) {
        let positive = match &dynamics.parameters[Parameter::Threshold] {
            Some(Coefficient::Uniform(threshold)) => threshold.to_f64() > 0.0,
            other => other.is_some(),
        };
        require!(positive, "counts spikes, so it needs a positive threshold");
    }
    if let Some(most) = dynamics.firing.and_then(|firing| firing.max_spikes) {
        require!(op.fire() == Some(Fire::Count), "has max_spikes, which needs fire(count)");
        require!(most > 0, "needs a max_spikes of 1 or more, but has {most}");
    }
    Ok(())
}

fn rescale(op: RescaleOp) -> Outcome {
    require!(element(op.output()) == Element::I32, "takes integers and gives i32");
    let shift = op.d_scale().saturating_sub(op.w_scale());
    require!((-31..=31).contains(&shift), "shifts by {shift} bits, which is wider than i32");
    limit(op.limit(), op.output())?;
    one_shape(&[op.input(), op.output()])
}

fn limit(limit: Option<i64>, limited: Value) -> Outcome {
    let fits = |limit| element(limited) == Element::I32 && (0..=i32::MAX.into()).contains(&limit);
    require!(
        limit.is_none_or(fits),
        "has a limit, which must be an i32 of 0 or more, on i32 values"
    );
    Ok(())
}

fn delay(op: DelayOp) -> Outcome {
    let (input, history) = (shaped(op.input()), shaped(op.history()));
    require!(op.output().r#type() == op.input().r#type(), "needs an output of its input's type");
    require!(
        shaped(op.steps()) == Shaped::new(Element::I32, &input.shape),
        "needs an i32 of steps for each element"
    );
    require!(
        history.element == input.element && history.shape.get(1..) == Some(&[input.count()]),
        "needs a history with rows of {} {} values",
        input.count(),
        input.element
    );
    require!(shaped(op.cursor()) == Shaped::new(Element::I32, &[1]), "needs a cursor of one i32");
    Ok(())
}

fn element(buffer: Value) -> Element {
    shaped(buffer).element
}

fn one_shape(buffers: &[Value]) -> Outcome {
    match buffers.iter().map(|&buffer| shaped(buffer).shape).all_equal_value() {
        Err(Some((one, other))) => {
            Err(format!("needs operands of one shape, but has {one:?} and {other:?}"))
        }
        _ => Ok(()),
    }
}

fn output_shape(output: Value, expected: &[usize]) -> Outcome {
    let found = shaped(output).shape;
    require!(found == expected, "gives the shape {expected:?}, but its output is shaped {found:?}");
    Ok(())
}

fn not_narrower(output: Value, operands: &[Value]) -> Outcome {
    let fits = operands.iter().all(|&operand| element(operand).bits() <= element(output).bits());
    require!(fits, "has an output that is narrower than its other operands");
    Ok(())
}
