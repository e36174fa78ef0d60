//! `--convert-snn-to-vector`: event-driven, fused code for one kind of CPU.
//!
//! The network is cut into *stages*. A stage computes one signal a few vectors at a time, with its
//! synapses, sums and neurons fused in registers. If a synapse reads that signal, the stage also
//! lists its *events*: the elements that are not 0. Synapses do work only for those.
//!
//! Each sum is taken in one order, whatever the schedule, so streams and batches give equal bits.

mod blocked;
mod emitter;
mod events;
mod layout;
mod linear;
mod machine;
mod plan;
mod scatter;
mod stage;
mod storage;

pub use machine::Machine;

use super::arithmetic::Arithmetic;
use super::entry::Interface;
use crate::network::Network;
use emitter::{Emitter, Frame};
use mlir_bridge::{Builder, Editor, OpError};
use plan::{Phase, Plan};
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

pub fn convert_to_vector<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    machine: Machine,
    tuning: Tuning,
) -> Result<Interface, OpError<'c>> {
    let plan = Plan::new(&Network::read(editor.module())?, machine, tuning);
    let storage = Storage::new(&plan);
    let module = Network::erase_from(editor)?;

    let (network, interface) = (&plan.network, storage.interface);
    interface.define_reset(module, &storage.initial);
    let ports = network.inputs().chain(network.outputs.iter().map(|output| output.source));
    let ports: Vec<_> = ports.map(|id| network[id].shaped.clone()).collect();
    let globals = Builder::before(
        mlir_bridge::operations(editor.body()).next().expect("the reset is defined"),
    );
    interface.define(module, &ports, |b, arguments| {
        let emitter = Emitter::new(&plan, &storage, globals, arguments);
        for phase in &plan.phases {
            match phase {
                Phase::Blocked(synapse) => emitter.blocked_linear(b, *synapse),
                Phase::Frames(stages) => emitter.each_frame(b, |b, frame| {
                    for &root in stages {
                        emitter.stage(b, frame, root);
                    }
                }),
            }
        }
    });
    Ok(interface)
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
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
