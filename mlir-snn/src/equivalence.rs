//! Seeded random networks give equal results under every lowering, vector width and schedule.

use crate::compile::compile_for;
use crate::lower::Machine;
use crate::random::{Ops, ROUNDED, Recipe, Size};
use crate::{CompileOptions, Lowering, Model, Port, Program, Tuning};
use itertools::{Itertools, izip};
use melior::ir::operation::OperationLike;
use mlir_bridge::{Element, Target};
use rayon::prelude::*;
use std::ops::Range;

const STEPS: usize = 9;
const SAMPLES: usize = 5;

/// The relative error allowed in an output whose sums cannot be exact.
const ROUNDING: f32 = 1e-4;

/// The values of each input or output, as `[samples, steps, frame]`.
type Frames = Vec<Vec<f32>>;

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
fn inputs(ports: &[Port], seed: u64) -> Frames {
    const RATES: [[f32; SAMPLES]; 3] =
        [[0.0, 0.05, 0.2, 0.1, 0.02], [0.3, 0.5, 0.3, 0.4, 0.2], [1.0, 1.0, 0.9, 1.0, 0.8]];
    let mut rng = fastrand::Rng::with_seed(seed);
    let rates = RATES[rng.usize(..3)];
    let port = |port: &Port| {
        let is_fixed = port.grid.is_some() && rng.bool();
        let values = if is_fixed { [1.0, 127.0, 20.0, -128.0] } else { [1.0, 1.0, 2.0, -1.0] };
        let count = port.frames(STEPS) * port.size();
        let rates = rates.iter().flat_map(|&rate| std::iter::repeat_n(rate, count));
        rates.map(|rate| if rng.f32() < rate { values[rng.usize(..4)] } else { 0.0 }).collect()
    };
    ports.iter().map(port).collect()
}

/// Runs all samples, with a call for the steps between each two `cuts`.
fn run(program: &Program, inputs: &Frames, cuts: &[usize], setting: &str) -> Frames {
    let span = |port: &Port, steps: &Range<usize>| {
        let first = if port.is_once { 0 } else { steps.start };
        first * port.size()..(first + port.frames(steps.len())) * port.size()
    };
    // An output that the code fails to write stays NaN.
    let blank = |steps| -> Frames {
        let ports = program.outputs().iter();
        ports.map(|port| vec![f32::NAN; SAMPLES * port.frames(steps) * port.size()]).collect()
    };
    let mut simulation = program.start_batch(SAMPLES);
    let mut outputs = blank(STEPS);
    for steps in cuts.iter().tuple_windows().map(|(&start, &end)| start..end) {
        let part = |(port, all): (&Port, &Vec<f32>)| {
            let samples = all.chunks(all.len() / SAMPLES);
            samples.flat_map(|sample| &sample[span(port, &steps)]).copied().collect_vec()
        };
        let given = program.inputs().iter().zip(inputs).map(part).collect_vec();
        let mut taken = blank(steps.len());
        let given = given.iter().map(Vec::as_slice).collect_vec();
        let mut slices = taken.iter_mut().map(Vec::as_mut_slice).collect_vec();
        simulation.run(steps.len(), &given, &mut slices).unwrap();
        for (port, all, part) in izip!(program.outputs(), &mut outputs, &taken) {
            let samples = all.chunks_mut(port.frames(STEPS) * port.size());
            for (sample, part) in samples.zip(part.chunks(part.len() / SAMPLES)) {
                sample[span(port, &steps)].copy_from_slice(part);
            }
        }
    }
    assert!(!simulation.has_overflowed(), "{setting}: the overflow flag is raised");
    outputs
}

/// A network, and what the plain lowering makes of its inputs.
struct Case {
    name: String,
    inputs: Frames,
    expected: Frames,
}

impl Case {
    fn new(model: &Model, seed: u64, name: String) -> Self {
        let options = CompileOptions { lowering: Lowering::Linalg, ..Default::default() };
        let plain = model.clone().compile(&options).unwrap_or_else(|why| panic!("{name}: {why}"));
        let inputs = inputs(plain.inputs(), seed);
        let expected = run(&plain, &inputs, &[0, STEPS], &name);
        assert!(expected.iter().flatten().all(|value| value.is_finite()), "{name} overflows");
        Self { name, inputs, expected }
    }

    /// Runs the program in one call on one thread, and in several calls on several.
    fn assert_same(&self, program: crate::Result<Program>, setting: &str) {
        let setting = format!("{}, {setting}", self.name);
        let program = program.unwrap_or_else(|error| panic!("{setting}: {error}"));
        for (threads, cuts) in [(1, &[0, STEPS][..]), (3, &[0, 1, 5, STEPS])] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            // A thread of the outer pool would take up another seed while it waits.
            let found = std::thread::scope(|scope| {
                let work = || pool.install(|| run(&program, &self.inputs, cuts, &setting));
                scope.spawn(work).join().unwrap()
            });
            for (port, found, expected) in izip!(program.outputs(), &found, &self.expected) {
                let mut pairs = found.iter().zip(expected).enumerate();
                let tolerance = if port.name.starts_with(ROUNDED) { ROUNDING } else { 0.0 };
                let is_close = |found: f32, expected: f32| {
                    (found - expected).abs() <= tolerance * expected.abs()
                };
                let first = pairs.find(|&(_, (&found, &expected))| !is_close(found, expected));
                assert_eq!(first, None, "{setting}, cut at {cuts:?}: {} differs", port.name);
            }
        }
    }
}

fn assert_equivalent(recipe: Recipe, seed: u64) {
    let model = recipe.model(seed);
    let case = Case::new(&model, seed, format!("seed {seed}, {recipe:?}"));
    let context = crate::context();
    let read = |bytes: &[u8]| mlir_bridge::parse(&context, bytes, "random");
    let cpus = cpus();
    let options = |tuning, turn: usize| {
        let cpu = cpus[(seed as usize + turn) % cpus.len()].clone();
        CompileOptions { tuning, cpu, ..Default::default() }
    };

    // Going through a file also checks that the stored form says everything.
    let stored = model.to_module(&context);
    let text = stored.as_operation().to_string();
    let bytes = if seed.is_multiple_of(2) {
        text.clone().into()
    } else {
        stored.as_operation().write_bytecode()
    };
    let tunings = [Tuning::Stream, Tuning::Batch];
    let reread = || Model::from_module(&read(&bytes)?);
    let (direct, through_file) = (seed as usize / 2 % 2, 1 - seed as usize / 2 % 2);
    let settings = options(tunings[direct], 0);
    case.assert_same(model.clone().compile(&settings), &format!("{settings:?}"));
    let settings = options(tunings[through_file], 1);
    let program = reread().and_then(|model| model.compile(&settings));
    case.assert_same(program, &format!("stored, {settings:?}"));

    if seed.is_multiple_of(3) {
        case.assert_same(without_vectors(&model), "no vectors");
    } else if recipe.state == Element::I32 || !text.contains("snn.scale ") {
        // Folding a scale into float weights rounds differently.
        let mut module = stored;
        mlir_bridge::run_passes(&mut module, "canonicalize").unwrap();
        let settings = options(Tuning::Batch, 2);
        let program = Model::from_module(&module).and_then(|model| model.compile(&settings));
        case.assert_same(program, &format!("canonical, {settings:?}"));
    }
}

/// The code that a microcontroller gets, compiled for this machine.
fn without_vectors(model: &Model) -> crate::Result<Program> {
    let target = Target::new(Some("riscv32imac-unknown-none-elf"), None)?;
    let machine = Some(Machine::new(&target, Tuning::Stream));
    compile_for(model.ir.clone(), &CompileOptions::default(), &Target::host()?, machine)
}

/// `SNN_TEST_SEEDS` multiplies the number of networks, and `SNN_TEST_SEED` picks one.
fn assert_all_equivalent(state: Element, size: Size, ops: Ops, count: u64) {
    let recipe = Recipe { state, size, ops };
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let all = 0..count * setting("SNN_TEST_SEEDS").unwrap_or(1);
    let seeds = setting("SNN_TEST_SEED").map_or(all, |seed| seed..seed + 1);
    let fails = |&seed: &u64| std::panic::catch_unwind(|| assert_equivalent(recipe, seed)).is_err();
    let failed: Vec<_> = seeds.into_par_iter().filter(fails).collect();
    assert!(failed.is_empty(), "{recipe:?} fails with the seeds {failed:?}");
}

#[test]
fn float_networks() {
    assert_all_equivalent(Element::F32, Size::Ordinary, Ops::Nir, 8);
}

#[test]
fn fixed_point_networks() {
    assert_all_equivalent(Element::I32, Size::Ordinary, Ops::Nir, 8);
}

#[test]
fn float_networks_of_all_ops() {
    assert_all_equivalent(Element::F32, Size::Ordinary, Ops::All, 28);
}

#[test]
fn fixed_point_networks_of_all_ops() {
    assert_all_equivalent(Element::I32, Size::Ordinary, Ops::All, 12);
}

#[test]
fn double_networks() {
    assert_all_equivalent(Element::F64, Size::Ordinary, Ops::All, 4);
}

#[test]
fn deep_networks() {
    assert_all_equivalent(Element::F32, Size::Deep, Ops::All, 1);
    assert_all_equivalent(Element::I32, Size::Deep, Ops::Nir, 1);
}

#[test]
fn wide_networks() {
    assert_all_equivalent(Element::F32, Size::Wide, Ops::All, 3);
    assert_all_equivalent(Element::I32, Size::Wide, Ops::All, 2);
}

#[test]
fn networks_with_many_channels() {
    assert_all_equivalent(Element::F32, Size::Channels, Ops::Nir, 8);
    assert_all_equivalent(Element::I32, Size::Channels, Ops::Nir, 4);
}
