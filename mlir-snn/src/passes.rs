//! The bodies of the passes in `SNNPasses.td`.

use crate::dialect::{UPSTREAM, passes};
use crate::lower::{self, Machine, Tuning};
use crate::network::{Network, Probe};
use crate::quantize::{self, InputRange};
use melior::ir::operation::OperationLike;
use mlir_bridge::{OpError, Pass, Target};

static PASSES: &[Pass] = &[
    passes::convert_snn_to_linalg(UPSTREAM, |editor, _| lower::convert_to_linalg(editor)),
    passes::convert_snn_to_vector(UPSTREAM, |editor, options| {
        let (triple, cpu) = (options.get::<String>("triple")?, options.get::<String>("cpu")?);
        let target = Target::new(triple.as_deref(), cpu.as_deref())
            .map_err(|error| OpError::at(editor.module().location(), error))?;
        let tuning =
            if options.get("batch")? == Some(true) { Tuning::Batch } else { Tuning::Stream };
        lower::convert_to_vector(editor, Machine::of(&target), tuning).map(drop)
    }),
    passes::snn_entry_points(UPSTREAM, |editor, _| lower::add_entry_points(editor).map(drop)),
    passes::snn_record(UPSTREAM, |editor, options| {
        let nodes = options.get::<String>("nodes")?.unwrap_or_default();
        let probes: Vec<_> = nodes.split(',').map(Probe::from).collect();
        let recording = Network::read(editor.module())?.recording(&probes);
        recording.map_err(|why| OpError::at(editor.module().location(), why))?.replace_in(editor)
    }),
    passes::snn_quantize(UPSTREAM, |editor, options| {
        let range = options.get("input-range")?.map(InputRange::Real);
        let quantized =
            quantize::quantize_network(&Network::read(editor.module())?, range.as_slice());
        quantized
            .map_err(|why| OpError::at(editor.module().location(), why))?
            .network
            .replace_in(editor)
    }),
    passes::snn_real_ports(UPSTREAM, |editor, _| {
        Network::read(editor.module())?.with_real_ports().replace_in(editor)
    }),
];

/// Makes this crate's passes known by name to pass pipelines.
pub fn register_passes() {
    PASSES.iter().for_each(Pass::register);
}
