//! The quantizer on seeded random networks: it gives valid IR, and nothing in that wraps.

use super::compare::SideBySide;
use crate::CompileOptions;
use crate::compile::compile_edited;
use crate::dialect::{DelayOp, NeuronOpInterface, ScaleOp};
use crate::quantize::flow::sums_elements;
use crate::quantize::moves::moved;
use crate::random::{Ops, Recipe};
use melior::ir::OperationRef;
use mlir_bridge::dialect::arith;
use mlir_bridge::{ValueId, View, defining_op};
use rayon::prelude::*;
use std::collections::HashSet;

const STEPS: usize = 12;

/// Whether a small change in the op's operands might make a large one in its results.
fn may_jump(op: OperationRef) -> bool {
    let is_smooth = NeuronOpInterface::cast(op).is_some_and(|neurons| !neurons.fires())
        || matches!(
            arith::Op::cast(op),
            Some(arith::Op::Constant(_) | arith::Op::AddF(_) | arith::Op::MulF(_))
        )
        || sums_elements(op)
        || moved(op).is_some()
        || ScaleOp::cast(op).is_some();
    !is_smooth
}

/// A wrapped or wrongly scaled value is far from its float twin. Spikes may differ by rounding, so
/// this compares only the signals that no spike has reached, on the largest inputs there are.
#[test]
fn signals_before_the_first_spikes_follow_their_float_twins() {
    (0..64).into_par_iter().for_each(|seed| {
        let ops = if seed < 40 { Ops::Nir } else { Ops::All };
        let float = Recipe { ops, ..Recipe::NIR }.model(seed);
        let fixed = float.quantize(&[]).unwrap_or_else(|why| panic!("seed {seed}: {why}"));
        crate::Model::from_module(&fixed.to_module(&crate::context()))
            .unwrap_or_else(|why| panic!("seed {seed}: {why}"));
        assert!(ops == Ops::All || fixed.float_nodes().is_empty(), "seed {seed}");

        let (program, pairs) = compile_edited(float.ir, &CompileOptions::default(), |editor| {
            let mut pair = SideBySide::new(editor, &[])?;
            let (mut early, mut pairs) = (HashSet::<ValueId>::new(), Vec::new());
            for signal in pair.translation.flow.signals.clone() {
                let flow = &pair.translation.flow;
                let jumps =
                    flow.state(signal).is_some() || defining_op(signal).is_some_and(may_jump);
                if !jumps && flow.sources(signal).iter().all(|&x| early.contains(&x.into())) {
                    early.insert(signal.into());
                    let has_twin = pair.translation.twins.contains_key(&signal.into());
                    // A delay keeps its past to itself.
                    let is_past =
                        defining_op::<DelayOp>(signal).is_some_and(|op| op.updated()[0] != signal);
                    pairs.extend((has_twin && !is_past).then(|| pair.show_pair(signal)));
                }
            }
            pair.both.commit(editor);
            Ok(pairs)
        })
        .unwrap();
        let mut rng = fastrand::Rng::with_seed(seed);
        let frames = |port: &crate::Port| {
            (0..port.frames(STEPS) * port.size())
                .map(|_| [-128.0, 0.0, 127.0][rng.usize(..3)])
                .collect()
        };
        let inputs: Vec<Vec<f32>> = program.inputs().iter().map(frames).collect();
        let inputs: Vec<_> = inputs.iter().map(Vec::as_slice).collect();
        let outputs = program.run_batch(STEPS, &inputs).unwrap();
        for (index, pair) in pairs.into_iter().enumerate() {
            let [expected, found] = pair.map(|output| &outputs[output]);
            let size = expected.iter().fold(0f32, |size, value| size.max(value.abs()));
            let error = expected
                .iter()
                .zip(found)
                .fold(0f32, |error, (expected, found)| error.max((expected - found).abs()));
            assert!(error <= 0.03 * size, "seed {seed}, signal {index}: off by {error} in {size}");
        }
    });
}
