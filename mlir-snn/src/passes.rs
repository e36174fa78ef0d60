//! The passes of `snn-opt`.

use crate::dialect::UPSTREAM;
use crate::lower::{self, Machine, Tuning};
use crate::network::{Network, Probe};
use crate::quantize::{self, InputRange};
use melior::ir::operation::OperationLike;
use mlir_bridge::{OpError, Pass, Target};

static PASSES: &[Pass] = &[
    Pass {
        argument: "convert-snn-to-linalg",
        description: "Lower each snn op, in place, to plain and portable linalg",
        options: &[],
        dialects: UPSTREAM,
        run: |editor, _| lower::convert_to_linalg(editor),
    },
    Pass {
        argument: "convert-snn-to-vector",
        description: "Replace the step function with event-driven vector code (options: triple=, cpu=, batch)",
        options: &["triple", "cpu", "batch"],
        dialects: UPSTREAM,
        run: |editor, options| {
            let (triple, cpu) = (options.get::<String>("triple")?, options.get::<String>("cpu")?);
            let target = Target::new(triple.as_deref(), cpu.as_deref())
                .map_err(|error| OpError::at(editor.module().location(), error))?;
            let tuning =
                if options.get("batch")? == Some(true) { Tuning::Batch } else { Tuning::Stream };
            lower::convert_to_vector(editor, Machine::of(&target), tuning).map(drop)
        },
    },
    Pass {
        argument: "snn-entry-points",
        description: "Give a step function that was lowered in place the vector lowering's entry points",
        options: &[],
        dialects: UPSTREAM,
        run: |editor, _| lower::add_entry_points(editor).map(drop),
    },
    Pass {
        argument: "snn-record",
        description: "Replace the outputs with values from inside the network (option: nodes=A,B:voltage)",
        options: &["nodes"],
        dialects: UPSTREAM,
        run: |editor, options| {
            let nodes = options.get::<String>("nodes")?.unwrap_or_default();
            let probes: Vec<_> = nodes.split(',').map(Probe::from).collect();
            let recording = Network::read(editor.module())?.recording(&probes);
            recording
                .map_err(|why| OpError::at(editor.module().location(), why))?
                .replace_in(editor)
        },
    },
    Pass {
        argument: "snn-quantize",
        description: "Turn a float network into i8 weights and i32 states (option: input-range=MAX)",
        options: &["input-range"],
        dialects: UPSTREAM,
        run: |editor, options| {
            let range = options.get("input-range")?.map(InputRange::Real);
            let quantized =
                quantize::quantize_network(&Network::read(editor.module())?, range.as_slice());
            quantized
                .map_err(|why| OpError::at(editor.module().location(), why))?
                .network
                .replace_in(editor)
        },
    },
    Pass {
        argument: "snn-real-ports",
        description: "Make every input and output f32, in real units",
        options: &[],
        dialects: UPSTREAM,
        run: |editor, _| Network::read(editor.module())?.with_real_ports().replace_in(editor),
    },
];

/// Makes this crate's passes known by name to pass pipelines.
pub fn register_passes() {
    PASSES.iter().for_each(Pass::register);
}
