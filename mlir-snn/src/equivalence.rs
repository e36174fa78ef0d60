//! Seeded random networks give equal results under every lowering, vector width and schedule.

use crate::compile::compile_for;
use crate::lower::Machine;
use crate::network::Network;
use crate::network::compile_network;
use crate::network::random::{Build, Generator};
use crate::{CompileOptions, Lowering, Program, Tuning};
use mlir_bridge::{DetachedModule, Element, Target};
use rayon::prelude::*;

const STEPS: usize = 9;

/// The host, and narrower vectors where this machine can run them.
fn cpus() -> Vec<Option<String>> {
    let mut cpus = vec![None];
    #[cfg(target_arch = "x86_64")]
    cpus.extend([
        Some("x86-64".into()),
        is_x86_feature_detected!("avx2").then(|| "x86-64-v3".into()),
    ]);
    cpus
}

/// Samples from silent to dense, with whole values.
fn inputs(program: &Program, seed: u64) -> Vec<Vec<f32>> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let rates = [[0.0, 0.05, 0.2, 0.1, 0.02], [0.3, 0.5, 0.3, 0.4, 0.2], [1.0, 1.0, 0.9, 1.0, 0.8]]
        [rng.usize(..3)];
    let port = |port: &crate::Port| {
        let is_fixed = port.grid.is_some() && rng.bool();
        let values = if is_fixed { [1.0, 127.0, 20.0, -128.0] } else { [1.0, 1.0, 2.0, -1.0] };
        let rates = rates.iter().flat_map(|&rate| std::iter::repeat_n(rate, STEPS * port.size()));
        rates.map(|rate| if rng.f32() < rate { values[rng.usize(..4)] } else { 0.0 }).collect()
    };
    program.inputs().iter().map(port).collect()
}

fn assert_equivalent(seed: u64, state: Element, build: Build) {
    // Going through text also checks that the stored form says everything.
    let context = crate::context();
    let text =
        Generator::network(seed, state, build).to_module(&context).as_operation().to_string();
    let mut module = mlir_bridge::parse(&context, text.as_bytes(), "random")
        .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    let network = Network::read(module.as_operation()).unwrap();

    let compile = |options| {
        compile_network(network.clone(), &options)
            .unwrap_or_else(|error| panic!("seed {seed}: {error}"))
    };
    let plain = compile(CompileOptions { lowering: Lowering::Linalg, ..Default::default() });
    let inputs = inputs(&plain, seed);
    let inputs: Vec<_> = inputs.iter().map(Vec::as_slice).collect();
    let expected = plain.run_batch(STEPS, &inputs).unwrap();
    assert!(expected.iter().flatten().all(|value| value.is_finite()), "seed {seed} overflows");

    let assert_equal = |program: Program, setting: String| {
        for (port, (found, expected)) in
            program.run_batch(STEPS, &inputs).unwrap().iter().zip(&expected).enumerate()
        {
            let first = found.iter().zip(expected).position(|(found, expected)| found != expected);
            assert_eq!(
                first, None,
                "seed {seed}, {state}, {build:?}, {setting}: output {port} differs"
            );
        }
    };
    if seed.is_multiple_of(3) {
        assert_equal(without_vectors(&network), "no vectors".into());
    }
    // Folding a scale into float weights rounds differently.
    if state == Element::I32 || !text.contains("snn.scale ") {
        mlir_bridge::run_passes(&mut module, "canonicalize").unwrap();
        let canonical = crate::Model::from_module(&module)
            .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert_equal(canonical.compile(&Default::default()).unwrap(), "canonical".into());
    }
    let cpus = cpus();
    for (index, tuning) in [Tuning::Stream, Tuning::Batch].into_iter().enumerate() {
        let cpu = cpus[(seed as usize + index) % cpus.len()].clone();
        assert_equal(
            compile(CompileOptions { tuning, cpu: cpu.clone(), ..Default::default() }),
            format!("{tuning:?}, {cpu:?}"),
        );
    }
}

/// The code that a microcontroller gets, compiled for this machine.
fn without_vectors(network: &Network) -> Program {
    let target = Target::new(Some("riscv32imac-unknown-none-elf"), None).unwrap();
    let network = DetachedModule::new(network.to_module(&crate::context())).unwrap();
    let machine = Some(Machine::new(&target, Tuning::Stream));
    compile_for(network, &CompileOptions::default(), &Target::host().unwrap(), machine).unwrap()
}

/// `SNN_TEST_SEEDS` multiplies the number of networks.
fn assert_all_equivalent(state: Element, build: Build, seeds: u64) {
    let factor = std::env::var("SNN_TEST_SEEDS").map_or(1, |text| text.parse().unwrap());
    (0..seeds * factor).into_par_iter().for_each(|seed| assert_equivalent(seed, state, build));
}

#[test]
fn float_networks() {
    assert_all_equivalent(Element::F32, Build::Ordinary, 50);
}

#[test]
fn fixed_point_networks() {
    assert_all_equivalent(Element::I32, Build::Ordinary, 40);
}

#[test]
fn double_networks() {
    assert_all_equivalent(Element::F64, Build::Ordinary, 6);
}

#[test]
fn deep_networks() {
    assert_all_equivalent(Element::F32, Build::Deep, 3);
    assert_all_equivalent(Element::I32, Build::Deep, 3);
}

#[test]
fn wide_networks() {
    assert_all_equivalent(Element::F32, Build::Wide, 4);
    assert_all_equivalent(Element::I32, Build::Wide, 3);
}
