//! `snn check`, `snn identify`, `snn bench` and `--plot`.

use crate::support::{Scratch, file, npz};
use serde_json::{Value, json};

#[test]
fn check_lists_nodes_and_rules() {
    let report =
        Scratch::new().snn("check @digits/digits.nir --from snntorch --json").succeeded().stdout;
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["ok"], true);
    let rule = "decay 0.9, threshold 1, fire above, reset subtract_late";
    assert_eq!(
        report["nodes"][2],
        json!({"name": "1", "type": "LIF", "shape": [128], "rule": rule})
    );
}

#[test]
fn check_reports_every_problem_at_once() {
    let outcome = Scratch::new().snn("check @edge/many_problems.nir --json");
    assert_eq!(outcome.code, Some(1));
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let nodes: Vec<_> = report["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(|problem| problem["node"].as_str())
        .collect();
    // The last is the missing --from.
    assert_eq!(nodes, [Some("nowhere"), Some("infinite"), Some("exotic"), Some("wide"), None]);
}

#[test]
fn a_refusal_names_the_likely_framework() {
    for model in [
        "snntorch_synaptic_zero",
        "norse_lifcell",
        "sinabs_lif",
        "sinabs_iaf",
        "rockpool_liftorch",
        "spikingjelly_if",
        "spyx_lif",
    ] {
        let (framework, _) = model.split_once('_').unwrap();
        Scratch::new()
            .snn(&format!("export @exports/{model}.nir"))
            .refused(&[&format!("add --from {framework}")]);
    }
}

#[test]
fn identify_finds_the_flags() {
    let cases = [
        ("snntorch_no_reset_delay", "--from snntorch --no-reset-delay"),
        ("snntorch_synaptic_zero", "--from snntorch --reset zero"),
        ("norse_lifcell", "--from norse --dt 1e-6"),
        ("sinabs_floor", "--from sinabs --v-min=-1"),
    ];
    for (name, flags) in cases {
        let line = format!("identify @exports/{name}.nir @exports/{name}.npz @exports/{name}.npz");
        assert_eq!(Scratch::new().snn(&line).succeeded().stdout.trim(), flags);
    }
}

#[test]
fn identify_gives_the_first_difference_of_the_closest() {
    let scratch = Scratch::new();
    let mut recording = npz(file("tests/cases/exports/spyx_lif.npz"), "output");
    recording.values[50 * 16 + 3] += 1.0;
    scratch.save("recording.npy", &recording.shape, &recording.values);
    let outcome =
        scratch.snn("identify @exports/spyx_lif.nir @exports/spyx_lif.npz recording.npy --dt 1");
    assert_eq!(outcome.code, Some(1));
    for words in ["closest are: --from spyx", "1 of 3200 values", "sample 0, step 50, neuron 3"] {
        assert!(outcome.stdout.contains(words), "{}", outcome.stdout);
    }
}

#[test]
fn bench_prints_both_times() {
    let times = Scratch::new()
        .snn("bench @edge/ports.nir @edge/ports.npz --stream --json")
        .succeeded()
        .stdout;
    let times: Value = serde_json::from_str(&times).unwrap();
    assert!(["compile_s", "run_s"].iter().all(|key| times[key].as_f64() > Some(0.0)), "{times}");
}

#[test]
fn the_plot_has_a_mark_for_each_spike_and_a_trace_for_the_voltage() {
    let scratch = Scratch::new();
    let line = "run @edge/bias_loop.nir - --from nir --record neuron --record neuron:voltage --plot plot.svg";
    scratch.snn_with_input(line, "0,0,0,0\n".repeat(5).as_bytes()).succeeded();
    let picture = scratch.read("plot.svg");
    let paths: Vec<_> =
        picture.split(" d=\"").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    assert_eq!((paths[0].matches('v').count(), paths[1].matches('L').count()), (2, 4));
}
