//! Fixed point keeps what plain Q12 would lose.

use crate::support::{Scratch, file, npy};
use mlir_snn::{CompileOptions, InputRange, Model, Program, Result};
use rayon::prelude::*;

/// One input, through one weight, into one neuron.
fn neuron(weight: f64, op: &str, settings: &str) -> String {
    format!(
        "!t = memref<1xf32>
        memref.global constant @w : memref<1x1xf32> = dense<{weight:.6e}>
        func.func @snn_forward_step(%x: !t, %v: !t, %y: !t) {{
          %w = memref.get_global @w : memref<1x1xf32>
          %i = memref.alloca() : !t
          snn.linear ins(%x, %w) out(%i) {{snn.node = \"synapse\"}} : !t, memref<1x1xf32> -> !t
          snn.{op} ins(%i) state(%v) out(%y) {settings} snn.node = \"cell\"}} : !t, !t -> !t
          return
        }}"
    )
}

/// In float and in fixed point.
fn both(ir: &str, ranges: &[InputRange]) -> Result<[Program; 2]> {
    let context = mlir_snn::context();
    let float = Model::from_module(&mlir_bridge::parse(&context, ir.as_bytes(), "test")?)?;
    let fixed = float.quantize(ranges)?;
    Ok([float, fixed].map(|model| model.compile(&CompileOptions::default()).unwrap()))
}

fn run(program: &Program, input: &[f32]) -> Vec<f32> {
    program.run_batch(input.len(), &[input]).unwrap().remove(0)
}

#[test]
fn a_neuron_driven_downward_for_ten_million_steps_never_fires() {
    for decay in ["1.0", "0.9999"] {
        let [_, fixed] = both(
            &neuron(-3.0, "lif", &format!("{{decay_float = {decay}, threshold_float = 1.0,")),
            &[],
        )
        .unwrap();
        assert!(run(&fixed, &vec![127.0; 10_000_000]).iter().all(|&spike| spike == 0.0));
    }
}

#[test]
fn small_gains_slow_leaks_large_counts_and_real_inputs_keep_their_dynamics() {
    let cases = [
        (
            neuron(
                1.0,
                "lif",
                "{decay_float = 1.0, gain_float = 1.0e-5, threshold_float = 1.055e-3,",
            ),
            1.0,
            None,
        ),
        (neuron(1.0, "li", "{decay_float = 0.99995, gain_float = 5.0e-5,"), 1.0, None),
        (neuron(0.5, "lif", "{decay_float = 0.9999, threshold_float = 2000.0,"), 1.0, None),
        (
            neuron(
                9.0,
                "lif",
                "fire(count) reset(subtract) {decay_float = 1.0, threshold_float = 1.0,",
            ),
            100.0,
            None,
        ),
        (neuron(2.0, "li", "{decay_float = 0.5,"), 0.003, Some(InputRange::Real(0.01))),
        (neuron(0.001, "li", "{decay_float = 0.5,"), 3e4, Some(InputRange::Real(1e5))),
    ];
    for (ir, input, range) in cases {
        let totals = both(&ir, range.as_slice()).unwrap().map(|program| {
            run(&program, &vec![input; 40_000]).into_iter().map(f64::from).sum::<f64>()
        });
        assert!(
            totals[0] > 0.0 && (totals[1] / totals[0] - 1.0).abs() < 0.005,
            "{totals:?} from {ir}"
        );
    }
}

#[test]
fn what_cannot_be_represented_is_refused_with_the_node() {
    let cases = [
        (
            neuron(1e-9, "lif", "{decay_float = 1.0, threshold_float = 1.0,"),
            "node 'cell' cannot be quantized: it has inputs that move",
        ),
        (
            neuron(1e9, "lif", "{decay_float = 1.0, threshold_float = 1.0,"),
            "node 'synapse' cannot be quantized: it has weights so large",
        ),
        (
            neuron(1.0, "li", "{decay_float = 1.5,"),
            "node 'cell' cannot be quantized: it has a decay above 1",
        ),
    ];
    for (ir, reason) in cases {
        let error = both(&ir, &[]).err().unwrap().to_string();
        assert!(error.starts_with("test:") && error.contains(reason), "{error}");
    }
}

/// Spike times drift apart, so this compares totals.
#[test]
fn every_recorded_case_keeps_its_activity_and_its_exported_ir_agrees() {
    for folder in ["exports", "synthetic"] {
        let list = std::fs::read(file(&format!("tests/cases/{folder}/cases.json"))).unwrap();
        let cases: Vec<serde_json::Value> = serde_json::from_slice(&list).unwrap();
        cases.par_iter().filter(|case| case["data"].is_string()).for_each(|case| {
            let scratch = Scratch::new();
            let [model, data, flags] =
                ["model", "data", "flags"].map(|key| case[key].as_str().unwrap());
            let (model, data) = (format!("@{folder}/{model}"), format!("@{folder}/{data}"));
            let fixed = format!("{flags} -q --calibrate {data}");
            scratch.snn(&format!("export {model} {fixed} -o fixed.mlir")).succeeded();
            let [float, fixed, stored] =
                [(&*model, flags), (&model, &fixed), ("fixed.mlir", "--lowering linalg")].map(
                    |(model, flags)| {
                        scratch.snn(&format!("run {model} {data} {flags} -o out.npy")).succeeded();
                        npy(scratch.path("out.npy")).values
                    },
                );
            assert!(fixed == stored, "{case}");
            let [float, fixed] =
                [float, fixed].map(|values| values.iter().map(|value| value.abs()).sum::<f32>());
            assert!((fixed / float - 1.0).abs() < 0.1, "{case}: {fixed} against {float}");
        });
    }
}

#[test]
fn the_digits_lose_at_most_half_a_point() {
    let line = "run @digits/digits.nir @digits/test.npz --from snntorch -q --compare --labels @digits/labels.npy -o out.npy";
    let report = Scratch::new().snn(line).succeeded().stderr;
    let accuracy = |title: &str| {
        report.split(title).nth(1).unwrap().split('%').next().unwrap().parse::<f64>().unwrap()
    };
    assert!(accuracy("accuracy in float: ") - accuracy("accuracy with -q: ") <= 0.5, "{report}");
    assert_eq!(accuracy("accuracy with -q: "), accuracy("accuracy: "));
    let spikes: f32 = npy(file("examples/digits/snntorch_output.npy")).values.iter().sum();
    assert!(
        report.lines().any(|row| row.split_whitespace().take(2).eq(["3", &spikes.to_string()])),
        "{report}"
    );
}

#[test]
fn saturation_is_reported_and_inputs_out_of_range_are_refused() {
    let scratch = Scratch::new();
    scratch.write("net.mlir", neuron(-3.0, "lif", "{decay_float = 1.0, threshold_float = 1.0,"));
    scratch.write("strong.csv", "127\n".repeat(1000));
    let report = scratch.snn("run net.mlir strong.csv -q --compare").succeeded().stderr;
    let row = report.lines().find(|row| row.starts_with("cell")).unwrap();
    assert!(row.split_whitespace().last().unwrap().parse::<u32>().unwrap() > 500, "{report}");
    scratch.snn("run net.mlir strong.csv -q --input-range 1").refused(&[
        "strong.csv",
        "is 127",
        "--input-range",
    ]);
}
