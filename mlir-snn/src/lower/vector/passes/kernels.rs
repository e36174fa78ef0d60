//! `--snn-choose-kernels`: picks the way to compute each synapse and pool, where there are several.

use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::forms::{empty, results};
use crate::dialect::{LinearOp, PoolOpInterface, SynapseOpInterface, Window, constant, shaped};
use crate::lower::vector::Machine;
use crate::lower::vector::kernel::{KERNEL, PANELS, SPARSE};
use crate::step::Step;
use crate::step::content::{Content, Contents};
use melior::ir::ValueLike;
use mlir_bridge::{Editor, Element, OpError, Shaped, View};

/// A convolution with this many input and output channels keeps its sums in registers. With fewer,
/// an output has so few events in reach that finding them costs more than scattering each event.
const PANELS_FROM_CHANNELS: usize = 32;

/// Even without vectors, a list of weights costs several times what a row does for each weight.
const SPARSE_AT_BEST_ONE_IN: usize = 6;

/// A shorter row, in vectors, is quicker to add whole than any list is to begin.
const SPARSE_FROM_VECTORS: usize = 8;

pub fn choose_kernels<'c: 'a, 'a>(editor: &Editor<'c, 'a>) -> Result<(), OpError<'c>> {
    let step = Step::find(editor.module())?;
    let (lanes, contents) = (Machine::of(&step)?.lanes, Contents::of(&step));
    for op in step.ops() {
        let kernel = match (LinearOp::cast(op), SynapseOpInterface::cast(op).and(Window::of(op))) {
            (Some(linear), _) => has_sparse_weights(linear, lanes).then_some(SPARSE),
            (_, Some(window)) => is_wide(&window, lanes).then_some(PANELS),
            (None, None) => None,
        };
        editor.set_attribute::<str>(op, KERNEL, kernel);
        if let Some(pool) = PoolOpInterface::cast(op).filter(|pool| pool.is_max()) {
            let has_whole_vectors = lanes > 1 && shaped(pool.input()).shape[0] >= lanes;
            if has_whole_vectors && contents.get(pool.input()) == Content::Spikes {
                pool_as_bytes(editor, pool);
            }
        }
    }
    Ok(())
}

fn is_wide(window: &Window, lanes: usize) -> bool {
    let channels = window.input_channels.min(window.output_channels);
    lanes > 1 && window.groups == 1 && channels >= PANELS_FROM_CHANNELS
}

/// A list takes a step for each weight that is not 0, and a row one for each vector.
fn has_sparse_weights(op: LinearOp, lanes: usize) -> bool {
    let Shaped { element, shape } = shaped(op.weights());
    let most = shape[0] * shape[1] / lanes.max(SPARSE_AT_BEST_ONE_IN);
    let has_few = |weights: mlir_bridge::Constant| match element {
        Element::F32 => bytemuck::cast_slice::<u8, f32>(weights.bytes())
            .iter()
            .filter(|&&w| w != 0.0)
            .nth(most)
            .is_none(),
        _ => weights.numbers().filter(|weight| weight.to_f64() != 0.0).nth(most).is_none(),
    };
    shape[0] >= SPARSE_FROM_VECTORS * lanes && constant(op.weights()).is_some_and(has_few)
}

/// Spikes wait in memory for the pool, and as bytes they take a quarter of the room.
fn pool_as_bytes<'c: 'a, 'a>(editor: &Editor<'c, 'a>, pool: PoolOpInterface<'c, 'a>) {
    let (op, result) = (pool.operation(), shaped(pool.output()));
    if result.element != Element::I8 {
        let b = editor.before(op);
        let bytes = empty(b, &Shaped::new(Element::I8, &result.shape));
        let pooled = b.copy(op, &[b.cast(pool.input(), Element::I8), bytes], &[bytes.r#type()]);
        editor.replace(op, &[b.cast(results(pooled)[0], result.element)]);
    }
}
