//! `--snn-emit-vector`: replaces the step function with the entry points, as the earlier passes
//! have planned them. It decides only the sizes of tiles and blocks.

mod blocked;
mod contraction;
mod convolution;
mod delay;
mod emitter;
mod events;
mod holes;
mod lookup;
mod loop_nest;
mod panels;
mod place;
mod plan;
mod scatter;
mod sparse;
mod stage;
mod transpose;

use super::kernel::{as_transposes, is_loop_nest, window_in_panels};
use super::schedule::{Phase, STAGES_IN_A_FUNCTION};
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::forms::results;
use crate::dialect::{Op, shaped};
use crate::lower::entry::Part;
use crate::step::Step;
use crate::step::rate::Rate;
use contraction::Contraction;
use convolution::Frames;
use emitter::{Emitter, Frame};
use melior::ir::operation::OperationLike;
use mlir_bridge::{Builder, Constant, Editor, OpError, View, discardable_attributes};
use plan::{Home, Plan};

/// With more phases than this, each is a function of its own.
const MOST_INLINED_PHASES: usize = 3;

pub fn emit_vector<'c: 'a, 'a>(editor: &Editor<'c, 'a>) -> Result<(), OpError<'c>> {
    let plan = Plan::of(Step::find(editor.module())?)?;
    let (step, function) = (&plan.step, plan.step.function.operation());
    // The plan has read the notes, and the copies of these ops should not carry them.
    for op in step.ops().into_iter().filter(|&op| Op::cast(op).is_none()) {
        for (name, _) in discardable_attributes(op).collect::<Vec<_>>() {
            editor.set_attribute::<str>(
                op,
                name.as_string_ref().as_str().unwrap_or_default(),
                None,
            );
        }
    }

    let module = editor.before(function);
    let globals = Builder::before(plan.interface.define_reset(module, &initial_states(&plan)));
    let ports: Vec<_> =
        step.inputs.iter().chain(&step.outputs).map(|port| shaped(port.value)).collect();
    plan.interface.define(module, &ports, |b, arguments| {
        let (emitter, phases) = (Emitter::new(&plan, globals, arguments), &plan.schedule.phases);
        for (index, phase) in phases.iter().enumerate() {
            match phases.len() > MOST_INLINED_PHASES {
                true => emitter.outline(
                    b,
                    &format!("snn_phase_{index}"),
                    &Frame::default(),
                    |emitter, b, _| emitter.phase(editor, b, phase),
                ),
                false => emitter.phase(editor, b, phase),
            }
        }
    });
    editor.erase(function);
    Ok(())
}

/// The states that do not start at 0, each with its part of a sample's state.
fn initial_states(plan: &Plan) -> Vec<(Part, Constant)> {
    let initial = plan.step.states.iter().filter_map(|state| {
        let values = plan.layout(state.before).arrange(state.label.initial.as_ref()?);
        let Some(Home::State(buffer)) = plan.home(state.before) else { return None };
        Some((Part { offset: buffer.offset, shaped: values.shaped().clone() }, values))
    });
    initial.collect()
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    fn phase(&self, editor: &Editor<'c, 'a>, b: Builder<'c, 'a>, phase: &Phase<'c, 'a>) {
        if phase.is_blocked {
            let op = phase.stages[0][0];
            let (b, panels) = (b.at(op.location()), self.panels(&[op], false)[0]);
            return match window_in_panels(op) {
                Some(window) => self.convolution(b, panels, &window, Frames::All(phase.rate)),
                None => self.blocked_linear(b, panels, phase.rate),
            };
        }
        self.each_frame(b, phase.rate, |b, frame| {
            for part in phase.stages.chunks(STAGES_IN_A_FUNCTION) {
                let emit = |emitter: &Self, b: Builder<'c, 'a>, frame: &_| {
                    for stage in part {
                        let b = b.at(stage[0].location());
                        if let Some(window) = window_in_panels(stage[0]) {
                            emitter.convolution(
                                b,
                                emitter.panels(stage, false)[0],
                                &window,
                                Frames::One(frame),
                            );
                        } else if let Some(gather) = as_transposes(stage[0]) {
                            emitter.transpose(b, frame, gather);
                        } else if let Some(contraction) = Contraction::of(stage[0]) {
                            emitter.contraction(b, frame, &contraction);
                        } else if is_loop_nest(stage[0]) {
                            emitter.loop_nest(editor, b, frame, stage[0]);
                        } else {
                            emitter.stage(b, frame, stage);
                        }
                    }
                };
                match part.len() < phase.stages.len() {
                    true => self.outline(
                        b,
                        &self.plan.symbol("stages", results(part[0][0])[0]),
                        frame,
                        emit,
                    ),
                    false => emit(self, b, frame),
                }
            }
        });
    }

    fn each_frame(
        &self,
        b: Builder<'c, 'a>,
        rate: Rate,
        body: impl FnOnce(Builder<'c, 'a>, &Frame<'c, 'a>),
    ) {
        let Some([samples, steps]) = self.arguments.extent else {
            return body(b, &Frame::default());
        };
        b.repeat(b.up_to(samples), |b, sample| {
            if rate != Rate::Each {
                return body(b, &self.frame(b, rate, sample));
            }
            let first = b.mul(sample, steps);
            b.repeat([first, b.add(first, steps), b.index(1)], |b, index| {
                body(b, &Frame { index: Some(index), sample: Some(sample), ..Frame::default() });
            });
        });
    }
}
