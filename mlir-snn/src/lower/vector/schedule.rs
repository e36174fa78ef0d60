//! The order of the work, as `--snn-fuse` writes it on the ops.

use super::kernel::is_computed;
use crate::dialect::forms::results;
use crate::step::Step;
use crate::step::rate::Rate;
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, Value};
use mlir_bridge::ods::{Unit, attribute};
use mlir_bridge::{Editor, OpError, ValueId};
use std::collections::HashMap;

/// The number of the op's stage, and of that stage's phase.
const STAGE: &str = "snn.stage";
const PHASE: &str = "snn.phase";

/// `"first"` or `"last"`, on an op that is computed once for each sample.
const RATE: &str = "snn.rate";

/// On a dense synapse that has a phase of its own.
const BLOCKED: &str = "snn.blocked";

/// A phase with more stages than this is cut into parts, each a function. LLVM's time grows faster
/// than a function's size.
pub const STAGES_IN_A_FUNCTION: usize = 12;

/// The ops of one sweep over a signal.
pub type Stage<'c, 'a> = Vec<OperationRef<'c, 'a>>;

/// A part of the step that is finished for all of a call's frames before the next part begins.
pub struct Phase<'c, 'a> {
    pub rate: Rate,
    /// It is one dense synapse, which goes through the frames a block of weights at a time.
    pub is_blocked: bool,
    pub stages: Vec<Stage<'c, 'a>>,
}

/// When an op is computed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Turn {
    pub phase: usize,
    /// Within the phase.
    pub stage: usize,
}

pub struct Schedule<'c, 'a> {
    pub phases: Vec<Phase<'c, 'a>>,
    turns: HashMap<ValueId, Turn>,
}

impl Turn {
    /// Whether the two are computed in one function.
    pub fn shares_function_with(self, other: Self) -> bool {
        let function = |turn: Self| (turn.phase, turn.stage / STAGES_IN_A_FUNCTION);
        function(self) == function(other)
    }
}

impl<'c: 'a, 'a> Schedule<'c, 'a> {
    /// Writes the phases on their ops, and puts those in that order.
    pub fn note(editor: &Editor<'c, 'a>, step: &Step<'c, 'a>, phases: &[Phase<'c, 'a>]) {
        let stages = (0..)
            .zip(phases)
            .flat_map(|(index, phase)| phase.stages.iter().map(move |stage| (index, phase, stage)));
        for (number, (index, phase, stage)) in (0..).zip(stages) {
            let rate = match phase.rate {
                Rate::First => Some("first"),
                Rate::Each => None,
                Rate::Last => Some("last"),
            };
            for &op in stage {
                editor.move_to(op, step.builder());
                editor.set_attribute::<i64>(op, STAGE, Some(number));
                editor.set_attribute::<i64>(op, PHASE, Some(index));
                editor.set_attribute::<str>(op, RATE, rate);
                editor.set_attribute::<Unit>(op, BLOCKED, phase.is_blocked.then_some(true));
            }
        }
    }

    pub fn of(step: &Step<'c, 'a>) -> Result<Self, OpError<'c>> {
        let mut schedule = Self { phases: Vec::new(), turns: HashMap::new() };
        let mut last = None;
        for op in step.ops().into_iter().filter(|&op| is_computed(op)) {
            let numbers = attribute::<i64>(op, PHASE).zip(attribute::<i64>(op, STAGE));
            let (phase, _) =
                numbers.ok_or_else(|| OpError::new(op, "is in no stage; run --snn-fuse first"))?;
            if last.is_none_or(|(last_phase, _)| last_phase != phase) {
                let rate = match attribute::<str>(op, RATE) {
                    Some("first") => Rate::First,
                    Some("last") => Rate::Last,
                    _ => Rate::Each,
                };
                schedule.phases.push(Phase {
                    rate,
                    is_blocked: op.has_attribute(BLOCKED),
                    stages: Vec::new(),
                });
            }
            let phase = schedule.phases.len() - 1;
            let stages = &mut schedule.phases[phase].stages;
            if std::mem::replace(&mut last, numbers) != numbers {
                stages.push(Vec::new());
            }
            let turn = Turn { phase, stage: stages.len() - 1 };
            stages[turn.stage].push(op);
            schedule.turns.extend(results(op).into_iter().map(|result| (result.into(), turn)));
        }
        Ok(schedule)
    }

    /// When the value is computed. Arguments and constants are there from the start.
    pub fn turn(&self, value: Value) -> Option<Turn> {
        self.turns.get(&value.into()).copied()
    }

    pub fn turn_of(&self, op: OperationRef) -> Turn {
        self.turns[&results(op)[0].into()]
    }
}
