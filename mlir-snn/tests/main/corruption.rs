//! Damaged files give a result or an error that names them, and never a crash.

use crate::support::{Scratch, file};
use fastrand::Rng;
use mlir_snn::data::{Inputs, ReadOptions, run_in_blocks};
use mlir_snn::{CompileOptions, ImportOptions, Model, Program, Result};
use rayon::prelude::*;
use std::path::Path;

/// Most of a file is bulk data, so half of the damage goes near its structures' signatures.
fn corrupt(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let signatures = [&b"TREE"[..], b"SNOD", b"HEAP", b"GCOL", b"PK\x01\x02", b"\x93NUM"];
    let landmarks: Vec<_> = bytes
        .windows(4)
        .enumerate()
        .filter(|(_, word)| signatures.contains(word))
        .map(|(at, _)| at)
        .collect();
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.usize(1..4) {
        let near = rng
            .choice(&landmarks)
            .filter(|_| rng.bool())
            .map(|at| (at + rng.usize(..700)).saturating_sub(400));
        let at = near.unwrap_or_else(|| rng.usize(..bytes.len())).min(bytes.len() - 1);
        match rng.u8(..12) {
            0 => bytes.truncate(at + 1),
            1..4 => bytes.iter_mut().skip(at).take(rng.usize(1..9)).for_each(|byte| *byte = 0xff),
            4..6 => bytes[at] = rng.u8(..),
            _ => bytes[at] ^= 1 << rng.u8(..8),
        }
    }
    bytes
}

/// Returns how many of the damaged files were refused. `SNN_TEST_SEEDS` multiplies their number.
fn try_corruptions(
    clean: &[u8],
    seeds: u64,
    attempt: impl Fn(&Path) -> Result<()> + Sync,
) -> usize {
    let scratch = Scratch::new();
    let factor = std::env::var("SNN_TEST_SEEDS").map_or(1, |text| text.parse().unwrap());
    let is_refused = |seed: &u64| {
        let path = scratch.path(&format!("seed{seed}"));
        std::fs::write(&path, corrupt(clean, &mut Rng::with_seed(*seed))).unwrap();
        let error = attempt(&path).err();
        std::fs::remove_file(&path).unwrap();
        error
            .inspect(|error| assert!(error.to_string().contains(&format!("seed{seed}")), "{error}"))
            .is_some()
    };
    (0..seeds * factor).into_par_iter().filter(is_refused).count()
}

fn snntorch() -> ImportOptions {
    ImportOptions { framework: "snntorch".parse().ok(), ..Default::default() }
}

fn compile(path: &Path) -> Result<Program> {
    Model::load(path, &snntorch())?.compile(&CompileOptions::default())
}

#[test]
fn damaged_models() {
    let clean = file("examples/digits/digits.nir");
    let describe = |path: &Path| format!("{:?}", mlir_snn::check(path, &snntorch()));
    let description = describe(&clean);
    compile(&clean).unwrap();
    let refused = try_corruptions(&std::fs::read(clean).unwrap(), 2000, |path| {
        // Much damage is to unused space, and compiling the same network again shows nothing.
        if describe(path) != description {
            let program = compile(path)?;
            program.run_batch(3, &[&vec![1.0; 3 * program.inputs()[0].size()]])?;
        }
        Ok(())
    });
    assert!(refused > 200, "only {refused} were refused");
}

#[test]
fn damaged_inputs() {
    let inputs = [
        ("examples/digits/digits.nir", "examples/digits/test.npz", 150),
        ("tests/cases/edge/identity.nir", "tests/cases/edge/frames_fortran.npy", 1000),
        ("tests/cases/edge/identity.nir", "tests/cases/edge/frames_archive.npz", 1000),
        ("tests/cases/edge/identity.nir", "tests/cases/edge/frames_gridded.h5", 500),
        ("tests/cases/edge/identity.nir", "tests/cases/edge/frames_valued.h5", 500),
    ];
    let inputs =
        inputs.map(|(model, input, seeds)| (model, std::fs::read(file(input)).unwrap(), seeds));
    let table = (
        "tests/cases/edge/identity.nir",
        b"title\r\n,a,b,c,d\r\n0,1,0,0.5,1\r\n1,0,\"1\",0,-2\r\n".to_vec(),
        1000,
    );
    for (model, clean, seeds) in inputs.into_iter().chain([table]) {
        let program = compile(&file(model)).unwrap();
        let attempt = |path: &Path| {
            let mut inputs = Inputs::open(
                program.inputs(),
                &[path],
                &ReadOptions { dt: Some(0.1), time_major: false },
            )?;
            // Damage to a length can describe a valid, endless silence.
            if inputs.extent().whole().frames() > 100_000 {
                return Ok(());
            }
            run_in_blocks(&program, &mut inputs, |_, _| Ok(()))
        };
        // A reader that refused everything would pass the rest.
        let scratch = Scratch::new();
        scratch.write("clean", &clean);
        attempt(&scratch.path("clean")).unwrap();
        assert!(try_corruptions(&clean, seeds, attempt) > 0);
    }
}
