//! The bodies of the passes in `SNNPasses.td`, and the order of the plain lowering's passes.

use crate::dialect::{DIALECTS, passes};
use crate::lower;
use crate::lower::vector::{self, Machine, Tuning, VECTOR, in_turn};
use crate::quantize::{self, InputRange};
use crate::transform::{self, Probe, in_either_form};
use melior::ir::operation::OperationLike;
use mlir_bridge::{OpError, Pass, Pipeline, Target};

/// The plain lowering, from a step function on tensors.
pub(crate) const PLAIN: &[&str] = &[
    "snn-prune",
    "snn-legalize",
    "convert-snn-to-linalg",
    "snn-entry-points",
    "snn-approximate-math",
];

static TO_VECTOR: Pipeline = Pipeline {
    argument: "convert-snn-to-vector",
    description: "Replace the step function with event-driven vector code (options: triple, cpu, batch)",
    options: &["triple", "cpu", "batch"],
    passes: |options| format!("snn-to-values,snn-select-target{{{options}}},{}", VECTOR.join(",")),
};

static PASSES: &[Pass] = &[
    passes::snn_to_values(DIALECTS, |editor, _| transform::to_values(editor)),
    passes::snn_to_buffers(DIALECTS, |editor, _| transform::to_buffers(editor)),
    passes::snn_name_neurons(DIALECTS, |editor, _| in_either_form(editor, transform::name_neurons)),
    passes::snn_quantize(DIALECTS, |editor, options| {
        let range = options.get("input-range")?.map(InputRange::Real);
        in_either_form(editor, |editor| quantize::quantize(editor, range.as_slice()))
    }),
    passes::snn_record(DIALECTS, |editor, options| {
        let nodes = options.get::<String>("nodes")?.unwrap_or_default();
        let probes: Vec<_> = nodes.split(',').map(Probe::from).collect();
        in_either_form(editor, |editor| transform::record(editor, &probes))
    }),
    passes::snn_real_ports(DIALECTS, |editor, _| in_either_form(editor, transform::real_ports)),
    passes::snn_prune(DIALECTS, |editor, _| in_either_form(editor, transform::prune)),
    passes::snn_legalize(DIALECTS, |editor, _| in_either_form(editor, transform::legalize)),
    passes::convert_snn_to_linalg(DIALECTS, |editor, _| lower::convert_to_linalg(editor)),
    passes::snn_entry_points(DIALECTS, |editor, _| lower::add_entry_points(editor)),
    passes::snn_select_target(DIALECTS, |editor, options| {
        let (triple, cpu) = (options.get::<String>("triple")?, options.get::<String>("cpu")?);
        let target = Target::new(triple.as_deref(), cpu.as_deref())
            .map_err(|error| OpError::at(editor.module().location(), error))?;
        let tuning =
            if options.get("batch")? == Some(true) { Tuning::Batch } else { Tuning::Stream };
        in_turn(editor, "snn-select-target", |editor| Machine::new(&target, tuning).note_on(editor))
    }),
    passes::snn_fold_shifts(DIALECTS, |editor, _| {
        in_turn(editor, "snn-fold-shifts", vector::passes::fold_shifts)
    }),
    passes::snn_expand(DIALECTS, |editor, _| in_turn(editor, "snn-expand", vector::passes::expand)),
    passes::snn_delay_sums(DIALECTS, |editor, _| {
        in_turn(editor, "snn-delay-sums", vector::passes::delay_sums)
    }),
    passes::snn_compose_moves(DIALECTS, |editor, _| {
        in_turn(editor, "snn-compose-moves", vector::passes::compose_moves)
    }),
    passes::snn_choose_kernels(DIALECTS, |editor, _| {
        in_turn(editor, "snn-choose-kernels", vector::passes::choose_kernels)
    }),
    passes::snn_assign_layouts(DIALECTS, |editor, _| {
        in_turn(editor, "snn-assign-layouts", vector::passes::assign_layouts)
    }),
    passes::snn_list_events(DIALECTS, |editor, _| {
        in_turn(editor, "snn-list-events", vector::passes::list_events)
    }),
    passes::snn_fuse(DIALECTS, |editor, _| in_turn(editor, "snn-fuse", vector::passes::fuse)),
    passes::snn_assign_buffers(DIALECTS, |editor, _| {
        in_turn(editor, "snn-assign-buffers", vector::passes::assign_buffers)
    }),
    passes::snn_emit_vector(DIALECTS, |editor, _| {
        in_turn(editor, "snn-emit-vector", vector::emit::emit_vector)
    }),
    passes::snn_approximate_math(DIALECTS, |editor, _| {
        lower::approximate_math(editor);
        Ok(())
    }),
];

/// Makes this crate's passes known by name to pass pipelines.
pub fn register_passes() {
    PASSES.iter().for_each(Pass::register);
    TO_VECTOR.register();
}
