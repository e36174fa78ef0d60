//! A neuron that the dialect lacks, written as arithmetic: each spike raises its own threshold.
//!
//! It builds one network twice, with that neuron and with `snn.lif`, and checks both against a
//! plain loop. `cargo run --release --example adaptive_neuron -- --time` also compares their speed.

use mlir_bridge::melior::ir::{Location, Module, Value};
use mlir_bridge::{Constant, Element, Shaped, edit};
use mlir_snn::dialect::arithmetic::Arithmetic;
use mlir_snn::dialect::forms::{empty, results};
use mlir_snn::dialect::{self as snn, Reset, shaped, tensor_constant};
use mlir_snn::step::{Label, Step};
use mlir_snn::{Model, Program};
use std::time::{Duration, Instant};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The input's size, and then each layer's.
const SIZES: [usize; 4] = [256, 256, 256, 16];
const STEPS: usize = 100;

const DECAY: f32 = 0.875;
const THRESHOLD: f32 = 1.0;
/// What a spike adds to the threshold, and what is left of that after a step. They are small, so
/// that both networks fire about as often, and their synapses have the same work to do.
const JUMP: f32 = 0.03125;
const RECOVERY: f32 = 0.75;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Neuron {
    Lif,
    Adaptive,
}

/// v = decay v + x;  s = v > threshold + a;  v -= s threshold;  a = recovery a + s jump
fn adaptive<'c: 'a, 'a>(step: &mut Step<'c, 'a>, name: &str, x: Value<'c, 'a>) -> Value<'c, 'a> {
    let v = step.add_state(&shaped(x), Label::named(format!("{name}:voltage")));
    let a = step.add_state(&shaped(x), Label::named(format!("{name}:adaptation")));
    let b = step.builder();
    let [decay, threshold, jump, recovery, one] =
        [DECAY, THRESHOLD, JUMP, RECOVERY, 1.0].map(|number| b.like(x, f64::from(number)));

    let charged = b.add(b.mul(decay, v), x);
    let fires = b.above(charged, b.add(threshold, a));
    step.carry(v, b.select(fires, b.sub(charged, threshold), charged));
    step.carry(a, b.add(b.mul(recovery, a), b.only(fires, jump)));
    b.only(fires, one)
}

fn lif<'c: 'a, 'a>(step: &mut Step<'c, 'a>, name: &str, x: Value<'c, 'a>) -> Value<'c, 'a> {
    let v = step.add_state(&shaped(x), Label::named(format!("{name}:voltage")));
    let b = step.builder();
    let op = snn::lif(x, v, empty(b, &shaped(x))).reset(Reset::Subtract);
    let updated =
        results(b.insert(op.decay_float(f64::from(DECAY)).threshold_float(f64::from(THRESHOLD))));
    step.carry(v, updated[1]);
    updated[0]
}

fn compile(neuron: Neuron, weights: &[Vec<f32>]) -> Result<Program> {
    let context = mlir_snn::context();
    let location = Location::unknown(&context);
    let real = |shape: &[usize]| Shaped::new(Element::F32, shape);
    let mut module = Module::new(location);
    edit(&mut module, |editor| {
        let mut step = Step::new(editor, location);
        let mut signal = step.add_input(&real(&SIZES[..1]), Label::named("input"));
        for (layer, weights) in weights.iter().enumerate() {
            let (b, inputs, outputs) = (step.builder(), SIZES[layer], SIZES[layer + 1]);
            let weights = Constant::from_vec(real(&[outputs, inputs]), weights.clone());
            let weights = tensor_constant(b, &weights);
            let current = b.value(snn::linear(signal, weights, empty(b, &real(&[outputs]))));
            let name = format!("layer{layer}");
            signal = match neuron {
                Neuron::Lif => lif(&mut step, &name, current),
                Neuron::Adaptive => adaptive(&mut step, &name, current),
            };
        }
        step.add_output(signal, Label::named("spikes"));
        step.commit(editor);
        Ok(())
    })
    .map_err(mlir_snn::Error::from)?;
    Ok(Model::from_module(&module)?.compile(&Default::default())?)
}

/// The same network as a plain loop, for one sample.
fn simulate(neuron: Neuron, weights: &[Vec<f32>], sample: &[f32]) -> Vec<f32> {
    let jump = if neuron == Neuron::Adaptive { JUMP } else { 0.0 };
    let mut states = [1, 2, 3].map(|layer| vec![(0.0_f32, 0.0_f32); SIZES[layer]]);
    let step = |frame: &[f32]| {
        let mut spikes = frame.to_vec();
        for (weights, states) in weights.iter().zip(&mut states) {
            let fire = |(row, (v, a)): (&[f32], &mut (f32, f32))| {
                *v = DECAY * *v + row.iter().zip(&spikes).map(|(w, x)| w * x).sum::<f32>();
                let spike = f32::from(*v > THRESHOLD + *a);
                *v -= spike * THRESHOLD;
                *a = RECOVERY * *a + spike * jump;
                spike
            };
            spikes = weights.chunks(spikes.len()).zip(states).map(fire).collect();
        }
        spikes
    };
    sample.chunks(SIZES[0]).flat_map(step).collect()
}

/// The best time of each program. They take turns, so that both meet the same load.
fn race(programs: &[Program; 2], input: &[f32]) -> Result<[Duration; 2]> {
    const ROUNDS: usize = 30;
    let mut best = [Duration::MAX; 2];
    for _ in 0..ROUNDS {
        for (program, best) in programs.iter().zip(&mut best) {
            let start = Instant::now();
            program.run_batch(STEPS, &[input])?;
            *best = start.elapsed().min(*best);
        }
    }
    Ok(best)
}

fn main() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    // Sums of 64ths are exact in any order, so the loop and the compiled code must agree.
    let mut matrix = |sizes: &[usize]| {
        (0..sizes[0] * sizes[1]).map(|_| f32::from(random.i8(-12..=12)) / 64.0).collect()
    };
    let weights: Vec<Vec<f32>> = SIZES.windows(2).map(&mut matrix).collect();
    let mut samples = |count: usize| -> Vec<f32> {
        (0..count * STEPS * SIZES[0]).map(|_| f32::from(random.f32() < 0.1)).collect()
    };

    let programs = [compile(Neuron::Lif, &weights)?, compile(Neuron::Adaptive, &weights)?];
    let sample = samples(1);
    for (neuron, program) in [Neuron::Lif, Neuron::Adaptive].into_iter().zip(&programs) {
        let spikes = program.run_batch(STEPS, &[&sample])?.remove(0);
        if spikes != simulate(neuron, &weights, &sample) {
            return Err(format!("{neuron:?}: the spikes differ from the loop's").into());
        }
        println!("{neuron:?}: {} spikes, the same as the loop's", spikes.iter().sum::<f32>());
    }

    if std::env::args().any(|argument| argument == "--time") {
        let [lif, adaptive] = race(&programs, &samples(64))?;
        let ratio = adaptive.as_secs_f64() / lif.as_secs_f64();
        println!("snn.lif {lif:.2?}, adaptive {adaptive:.2?}, ratio {ratio:.2}");
    }
    Ok(())
}
