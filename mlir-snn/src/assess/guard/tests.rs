//! The alarm and the twin on seeded random networks, which have every op between them.

use super::probes;
use crate::compile::{CompileOptions, compile_edited};
use crate::random::{Ops, Recipe};
use crate::runtime::Program;
use crate::step::Step;
use rayon::prelude::*;

const STEPS: usize = 12;

fn run(program: &Program, seed: u64) -> Vec<Vec<f32>> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let frames = |port: &crate::Port| {
        (0..port.frames(STEPS) * port.size()).map(|_| rng.u8(..2).into()).collect()
    };
    let inputs: Vec<Vec<f32>> = program.inputs().iter().map(frames).collect();
    program.run_batch(STEPS, &inputs.iter().map(Vec::as_slice).collect::<Vec<_>>()).unwrap()
}

#[test]
fn the_alarm_changes_no_output_and_the_twin_follows_the_network() {
    (0..36).into_par_iter().for_each(|seed| {
        let options = CompileOptions::default();
        let ops = if seed < 24 { Ops::Nir } else { Ops::All };
        let fixed = Recipe { ops, ..Recipe::NIR }.model(seed).quantize(&[]).unwrap();
        let (alarmed, guard) = fixed.clone().compile_guarded(&options).unwrap();
        if guard.network.is_some() {
            let plain = fixed.clone().compile(&options).unwrap();
            assert_eq!(run(&alarmed, seed), run(&plain, seed), "seed {seed}");
        }
        let (both, layout) = compile_edited(fixed.ir, &options, |editor| {
            let mut step = Step::find(editor.module())?;
            let layout = probes::add_twin(editor, &mut step);
            step.commit(editor);
            Ok(layout)
        })
        .unwrap();
        let values = run(&both, seed);
        for pair in layout.outputs.iter().chain(&layout.last_outputs) {
            let (fixed, twin) = (&values[pair.fixed], &values[pair.twin]);
            let size: f32 = fixed.iter().map(|value| value.abs()).sum();
            let error: f32 = fixed.iter().zip(twin).map(|(fixed, twin)| (fixed - twin).abs()).sum();
            assert!(error <= 0.02 * size, "seed {seed}: off by {error} in {size}");
        }
    });
}
