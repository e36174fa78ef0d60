//! Recorded cases: what each framework itself gave, and topologies that no export has.

use crate::support::{Array, Scratch, file, npy, npz};
use rayon::prelude::*;
use serde_json::Value;

/// Runs each case of a folder's `cases.json`. A case has a `model` and `flags`, and either `error`, a
/// word of its refusal, or `data`, a recording. A recording may also be marked:
/// - `identify`: given only the framework, `snn identify` must find flags that reproduce it;
/// - `lost`: the exporter dropped something, and `snn identify` must say so.
fn run_cases(folder: &str) {
    let list = std::fs::read(file(&format!("tests/cases/{folder}/cases.json"))).unwrap();
    let cases: Vec<Value> = serde_json::from_slice(&list).unwrap();
    assert!(!cases.is_empty());
    cases.par_iter().for_each(|case| run_case(folder, case));
}

fn run_case(folder: &str, case: &Value) {
    let scratch = Scratch::new();
    let model = format!("@{folder}/{}", case["model"].as_str().unwrap());
    let flags = case["flags"].as_str().unwrap();
    if let Some(word) = case["error"].as_str() {
        return scratch.snn(&format!("export {model} {flags}")).refused(&[word]);
    }
    let data = case["data"].as_str().unwrap();
    let expected = npz(file(&format!("tests/cases/{folder}/{data}")), "output");
    let data = format!("@{folder}/{data}");
    let reproduces = |model: &str, flags: &str| {
        scratch.snn(&format!("run {model} {data} {flags} -o found.npy")).succeeded();
        let found = npy(scratch.path("found.npy"));
        assert_eq!(found.shape, expected.shape, "{case}");
        assert_eq!(first_difference(&found, &expected), None, "{model} {flags}: {case}");
    };
    let framework = flags.split(' ').take(2).collect::<Vec<_>>().join(" ");
    let identify = || scratch.snn(&format!("identify {model} {data} {data} {framework}"));

    if case["lost"] == true {
        let outcome = identify();
        assert_eq!(outcome.code, Some(1), "{case}");
        return assert!(outcome.stdout.contains("the export may have lost something"), "{case}");
    }
    if case["identify"] == true {
        reproduces(&model, &identify().succeeded().stdout);
    }
    // From the NIR file on the default path, and from its exported IR on the plain one.
    reproduces(&model, flags);
    let (import, record) = flags.split_at(flags.find("--record").unwrap_or(flags.len()));
    scratch.snn(&format!("export {model} {import} -o network.mlir")).succeeded();
    reproduces("network.mlir", &format!("{record} --lowering linalg"));
}

/// The index of the first value that is off by more than rounding, or is not a number.
fn first_difference(found: &Array, expected: &Array) -> Option<usize> {
    let is_close =
        |found: f32, expected: f32| (found - expected).abs() <= 1e-4 * (1.0 + expected.abs());
    found
        .values
        .iter()
        .zip(&expected.values)
        .position(|(&found, &expected)| !is_close(found, expected))
}

#[test]
fn nan_is_a_difference() {
    let array = |last| Array { shape: vec![2], values: vec![1.0, last] };
    assert_eq!(first_difference(&array(f32::NAN), &array(0.0)), Some(1));
    assert_eq!(first_difference(&array(0.0), &array(f32::NAN)), Some(1));
}

#[test]
fn framework_exports() {
    run_cases("exports");
}

#[test]
fn each_frameworks_own_rules() {
    run_cases("rules");
}

#[test]
fn other_options_and_their_combinations() {
    run_cases("variants");
}

#[test]
fn synthetic_graphs() {
    run_cases("synthetic");
}

#[test]
fn files_that_the_first_release_stored_keep_their_results() {
    run_cases("released");
}

#[test]
fn digits_give_snntorchs_spikes_on_any_number_of_threads() {
    let scratch = Scratch::new();
    let expected = npy(file("examples/digits/snntorch_output.npy"));
    for verb in ["run --threads 1", "run --threads 3", "bench --stream"] {
        let line = format!(
            "{verb} @digits/digits.nir @digits/test.npz --from snntorch --labels @digits/labels.npy -o spikes.npy"
        );
        assert!(scratch.snn(&line).succeeded().stderr.contains("accuracy: 98.33% (354 of 360)"));
        assert!(npy(scratch.path("spikes.npy")).values == expected.values, "{verb}");
    }
}

#[test]
fn a_loop_runs_on_its_bias_from_the_first_step() {
    let scratch = Scratch::new();
    let line =
        "run @edge/bias_loop.nir - --from nir --record neuron:voltage --record out --record self";
    let rows = scratch.snn_with_input(line, "0,0,0,0\n".repeat(5).as_bytes()).succeeded().stdout;
    assert_eq!(
        rows,
        "neuron:voltage[0],out[0],self[0]\n0.75,0,0.75\n0,1,0\n0,0,0.75\n0.75,0,0.75\n0,1,0\n"
    );
}

#[test]
fn a_large_layer_needs_no_stack() {
    let scratch = Scratch::new();
    let frame: Vec<_> = (0..3_000_000).map(|index| f32::from(index % 7 == 0)).collect();
    scratch.save("frame.npy", &[1, 3_000_000], &frame);
    for lowering in ["vector", "linalg"] {
        let line = format!(
            "run @edge/large_layer.nir frame.npy --from nir --lowering {lowering} --record it --record it:voltage -o out.npz"
        );
        scratch.snn(&line).succeeded();
        assert!(npz(scratch.path("out.npz"), "it").values == frame);
    }
}
