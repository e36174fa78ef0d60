//! `--convert-snn-to-vector`: event-driven, fused code for one kind of CPU.
//!
//! The network is cut into *stages*. A stage computes one signal a few vectors at a time, with its
//! synapses, sums and neurons fused in registers. If a synapse reads that signal, the stage also
//! lists its *events*: the elements that are not 0. Synapses do work only for those.
//!
//! Each sum is taken in one order, whatever the schedule, so streams and batches give equal bits.

mod blocked;
mod delay;
mod emitter;
mod events;
mod layout;
mod linear;
mod machine;
mod plan;
mod prepare;
mod scatter;
mod stage;
mod storage;

pub use machine::Machine;

use super::arithmetic::Arithmetic;
use super::entry::Interface;
use crate::network::Network;
use emitter::{Emitter, Frame};
use melior::ir::operation::OperationLike;
use mlir_bridge::{Builder, Editor, OpError};
use plan::{Phase, Plan, STAGES_IN_A_FUNCTION};
use storage::Storage;

/// The calls that compiled code is made fastest for. It serves both kinds either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tuning {
    /// One step at a time.
    Stream,
    /// Many steps or samples at once.
    #[default]
    Batch,
}

/// Replaces the module's step function with the entry points.
pub fn convert_to_vector<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    machine: Machine,
    tuning: Tuning,
) -> Result<Interface, OpError<'c>> {
    let network = Network::read(editor.module())?;
    Network::erase_from(editor)?;
    Ok(emit_vector(editor, &network, machine, tuning))
}

/// Adds the network's entry points to the module.
pub fn emit_vector<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    network: &Network,
    machine: Machine,
    tuning: Tuning,
) -> Interface {
    let plan = Plan::new(network, machine, tuning);
    let storage = Storage::new(&plan);
    let module = Builder::at_end(editor.body(), editor.module().location());

    let (network, interface) = (&plan.network, storage.interface);
    interface.define_reset(module, &storage.initial);
    let ports = network.inputs().chain(network.outputs.iter().map(|output| output.source));
    let ports: Vec<_> = ports.map(|id| network[id].shaped.clone()).collect();
    let globals = Builder::before(
        mlir_bridge::operations(editor.body()).next().expect("the reset is defined"),
    );
    interface.define(module, &ports, |b, arguments| {
        let emitter = Emitter::new(&plan, &storage, globals, arguments);
        for (index, phase) in plan.phases.iter().enumerate() {
            match plan.is_deep() {
                true => emitter.outline(
                    b,
                    &format!("snn_phase_{index}"),
                    &Frame::default(),
                    |emitter, b, _| emitter.phase(b, phase),
                ),
                false => emitter.phase(b, phase),
            }
        }
    });
    interface
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    fn phase(&self, b: Builder<'c, 'a>, phase: &Phase) {
        let stages = match phase {
            Phase::Blocked(synapse) => return self.blocked_linear(b, *synapse),
            Phase::Frames(stages) => stages,
        };
        self.each_frame(b, |b, frame| {
            for part in stages.chunks(STAGES_IN_A_FUNCTION) {
                let emit = |emitter: &Self, b, frame: &_| {
                    part.iter().for_each(|&root| emitter.stage(b, frame, root))
                };
                match part.len() < stages.len() {
                    true => self.outline(b, &emitter::symbol("stages", part[0]), frame, emit),
                    false => emit(self, b, frame),
                }
            }
        });
    }

    fn each_frame(&self, b: Builder<'c, 'a>, body: impl FnOnce(Builder<'c, 'a>, &Frame<'c, 'a>)) {
        let Some([samples, steps]) = self.arguments.extent else {
            return body(b, &Frame::default());
        };
        b.repeat(b.up_to(samples), |b, sample| {
            let state = b.times(sample, self.storage.interface.state_bytes);
            let first = b.mul(sample, steps);
            b.repeat([first, b.add(first, steps), b.index(1)], |b, index| {
                body(b, &Frame { index: Some(index), state: Some(state), ..Frame::default() });
            });
        });
    }
}
