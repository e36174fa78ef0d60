//! The alarm and the twin on seeded random networks, which have every op between them.

use super::{alarm, probes};
use crate::compile::CompileOptions;
use crate::network::Network;
use crate::network::compile_network;
use crate::quantize::quantize_network;
use crate::random::Recipe;
use rayon::prelude::*;

const STEPS: usize = 12;

fn run(network: Network, seed: u64) -> Vec<Vec<f32>> {
    let program = compile_network(network, &CompileOptions::default()).unwrap();
    let mut rng = fastrand::Rng::with_seed(seed);
    let frames =
        |port: &crate::Port| (0..STEPS * port.size()).map(|_| rng.u8(..2).into()).collect();
    let inputs: Vec<Vec<f32>> = program.inputs().iter().map(frames).collect();
    program.run_batch(STEPS, &inputs.iter().map(Vec::as_slice).collect::<Vec<_>>()).unwrap()
}

#[test]
fn the_alarm_changes_no_output_and_the_twin_follows_the_network() {
    (0..24).into_par_iter().for_each(|seed| {
        let float = Recipe::NIR.model(seed).network().unwrap();
        let fixed = quantize_network(&float, &[]).unwrap().network.pruned([]);
        if let Some(alarmed) = alarm::add(&fixed) {
            let plain = run(fixed.clone(), seed);
            assert_eq!(run(alarmed, seed)[..plain.len()], plain, "seed {seed}");
        }
        let (both, layout) = probes::beside_twin(&fixed);
        let values = run(both, seed);
        for pair in &layout.outputs {
            let (fixed, twin) = (&values[pair.fixed], &values[pair.twin]);
            let size: f32 = fixed.iter().map(|value| value.abs()).sum();
            let error: f32 = fixed.iter().zip(twin).map(|(fixed, twin)| (fixed - twin).abs()).sum();
            assert!(error <= 0.02 * size, "seed {seed}: off by {error} in {size}");
        }
    });
}
