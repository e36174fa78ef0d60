//! The quantizer on seeded random networks: it gives valid IR, and nothing in that wraps.

use super::quantize_network;
use crate::CompileOptions;
use crate::network::compile_network;
use crate::network::{Network, Op, Output};
use crate::random::Recipe;
use rayon::prelude::*;

const STEPS: usize = 12;

/// A wrapped or wrongly scaled value is far from its float twin. Spikes may differ by rounding, so
/// this compares only the signals that no spike has reached, on the largest inputs there are.
#[test]
fn signals_before_the_first_spikes_follow_their_float_twins() {
    (0..40).into_par_iter().for_each(|seed| {
        let float = Recipe::NIR.model(seed).network().unwrap();
        let quantized =
            quantize_network(&float, &[]).unwrap_or_else(|why| panic!("seed {seed}: {why}"));
        crate::Model::from_module(&quantized.network.to_module(&crate::context()))
            .unwrap_or_else(|why| panic!("seed {seed}: {why}"));

        let mut is_early = Vec::new();
        for node in &float.nodes {
            let is_smooth = match &node.op {
                Op::Neuron(neurons) => neurons.dynamics.firing.is_none(),
                op => !matches!(op, Op::Threshold(_) | Op::Previous { .. }),
            };
            is_early.push(is_smooth && node.inputs.iter().all(|input| is_early[input.0]));
        }
        let early: Vec<_> = float.ids().filter(|id| is_early[id.0]).collect();
        let twins: Vec<_> = early.iter().map(|id| quantized.twins[id.0]).collect();
        let [expected, found] =
            [(&float, early), (&quantized.network, twins)].map(|(network, nodes)| {
                let outputs = nodes
                    .into_iter()
                    .map(|source| Output { name: String::new(), source })
                    .collect();
                let program = compile_network(
                    Network { outputs, ..network.clone() },
                    &CompileOptions::default(),
                )
                .unwrap();
                let mut rng = fastrand::Rng::with_seed(seed);
                let frames = |port: &crate::Port| {
                    (0..STEPS * port.size()).map(|_| [-128.0, 0.0, 127.0][rng.usize(..3)]).collect()
                };
                let inputs: Vec<Vec<f32>> = program.inputs().iter().map(frames).collect();
                program
                    .run_batch(STEPS, &inputs.iter().map(Vec::as_slice).collect::<Vec<_>>())
                    .unwrap()
            });
        for (index, (expected, found)) in expected.iter().zip(found).enumerate() {
            let size = expected.iter().fold(0f32, |size, value| size.max(value.abs()));
            let error = expected
                .iter()
                .zip(found)
                .fold(0f32, |error, (expected, found)| error.max((expected - found).abs()));
            assert!(error <= 0.03 * size, "seed {seed}, signal {index}: off by {error} in {size}");
        }
    });
}
