//! Recorded cases: what each framework itself gave, and topologies that no export has.

use crate::support::{Scratch, file, npy, npz};
use rayon::prelude::*;

/// Each case runs from its NIR file on the default path, and from its exported IR on the plain one.
fn run_cases(folder: &str) {
    let list = std::fs::read(file(&format!("tests/cases/{folder}/cases.json"))).unwrap();
    let cases: Vec<serde_json::Value> = serde_json::from_slice(&list).unwrap();
    assert!(!cases.is_empty());
    cases.par_iter().for_each(|case| {
        let scratch = Scratch::new();
        let (model, flags) = (
            format!("@{folder}/{}", case["model"].as_str().unwrap()),
            case["flags"].as_str().unwrap(),
        );
        if let Some(word) = case["error"].as_str() {
            return scratch.snn(&format!("export {model} {flags}")).refused(&[word]);
        }
        let data = case["data"].as_str().unwrap();
        let expected = npz(file(&format!("tests/cases/{folder}/{data}")), "output");
        scratch.snn(&format!("export {model} {flags} -o network.mlir")).succeeded();
        for (model, flags) in [(&*model, flags), ("network.mlir", "--lowering linalg")] {
            scratch.snn(&format!("run {model} @{folder}/{data} {flags} -o found.npy")).succeeded();
            let found = npy(scratch.path("found.npy"));
            assert_eq!(found.shape, expected.shape, "{case}");
            let mut pairs = found.values.iter().zip(&expected.values);
            assert_eq!(
                pairs
                    .position(|(found, expected)| (found - expected).abs()
                        > 1e-4 * (1.0 + expected.abs())),
                None,
                "{case}"
            );
        }
    });
}

#[test]
fn framework_exports() {
    run_cases("exports");
}

#[test]
fn synthetic_graphs() {
    run_cases("synthetic");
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
