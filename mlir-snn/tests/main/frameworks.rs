//! What a NIR file says about its framework, its step and its edges, and the settings for the rest.

use crate::support::{Scratch, file, npy, npz};
use mlir_snn::{ImportOptions, NodeSetting, ResetMode, Setting};
use serde_json::Value;

fn report(arguments: &str) -> Value {
    let outcome = Scratch::new().snn(&format!("check {arguments} --json")).succeeded();
    serde_json::from_str(&outcome.stdout).unwrap()
}

#[test]
fn a_framework_that_cannot_have_written_the_file_is_refused() {
    let all = ["snntorch", "norse", "sinabs", "rockpool", "spikingjelly", "spyx"];
    // Each file, and the other frameworks that could have written the same numbers.
    let files: &[(&str, &[&str])] = &[
        ("snntorch_leaky_default", &[]),
        ("snntorch_synaptic_default", &[]),
        ("norse_lifboxcell", &[]),
        ("norse_lifcell", &[]),
        ("sinabs_lif", &["norse"]),
        ("sinabs_iaf", &["norse", "spyx"]),
        ("rockpool_liftorch", &[]),
        ("spikingjelly_if", &[]),
        ("spikingjelly_lif_default", &[]),
        ("spikingjelly_lif_nodecayinput", &[]),
        ("spyx_lif", &[]),
    ];
    let scratch = Scratch::new();
    for (model, twins) in files {
        let (own, _) = model.split_once('_').unwrap();
        for other in all.iter().filter(|&&other| other != own && !twins.contains(&other)) {
            scratch
                .snn(&format!("export @exports/{model}.nir --from {other}"))
                .refused(&[&format!("contradicts --from {other}"), &format!("use --from {own}")]);
        }
    }
    scratch
        .snn("export @exports/sinabs_lif.nir --from norse --dt 1e-6")
        .refused(&["--from sinabs"]);
    scratch.snn("export @edge/unit_gain.nir --from snntorch").refused(&["node 'it'", "--from nir"]);
}

#[test]
fn the_step_comes_from_the_file_and_another_is_refused() {
    for (model, step) in [
        ("@rules/rockpool_dt.nir --from rockpool", 1e-2),
        ("@rules/rockpool_expsyn.nir --from rockpool", 1e-3),
        ("@rules/spikingjelly_if_dt.nir --from spikingjelly", 1e-3),
        ("@variants/spikingjelly_cuba.nir --from spikingjelly", 5e-3),
        ("@exports/sinabs_lif.nir --from sinabs", 1.0),
    ] {
        assert_eq!(report(model)["dt"], step, "{model}");
        assert_eq!(report(&format!("{model} --dt {step}"))["dt"], step, "{model}");
        Scratch::new()
            .snn(&format!("export {model} --dt 1e-4"))
            .refused(&["contradicts --dt 1e-4"]);
    }
    let line = "export @variants/spyx_dt.nir --from spyx --dt 1";
    Scratch::new().snn(line).refused(&["contradicts --dt 1", "a step of 1e-3"]);
}

#[test]
fn a_setting_for_one_node_overrides_one_for_all() {
    for flags in ["--reset zero --reset 5=none", "--reset 5=none --reset zero"] {
        let report =
            report(&format!("@variants/snntorch_three_resets.nir --from snntorch {flags}"));
        let rules =
            report["nodes"].as_array().unwrap().iter().filter_map(|node| node["rule"].as_str());
        let resets: Vec<_> = rules.map(|rule| rule.rsplit(' ').next().unwrap()).collect();
        assert_eq!(resets, ["zero_first", "zero_late", "none"]);
    }
}

#[test]
fn a_setting_that_would_do_nothing_is_refused() {
    let requests: &[(&str, &[&str])] = &[
        ("--reset lif9=none", &["lif9", "the network has '1', '3'"]),
        ("--reset 0=none", &["names no neurons"]),
        ("--reset 3=none", &["it is for neurons that fire"]),
        ("--reset soft", &["zero, subtract, none"]),
        ("--reset 1=zero --reset 1=none", &["--reset 1=zero contradicts --reset 1=none"]),
        ("--norm-input 1=false", &["LIF and ExpLeak"]),
        ("--no-reset-delay=1", &["snnTorch"]),
        ("--v-reset 0.5", &["Norse"]),
        ("--max-spikes 0", &["1 or more"]),
        ("--v-min nan", &["finite"]),
    ];
    for (flags, words) in requests {
        let line =
            format!("export @variants/sinabs_floor_before_readout.nir --from sinabs {flags}");
        Scratch::new().snn(&line).refused(words);
    }
}

#[test]
fn options_are_written_as_flags_that_a_shell_can_take() {
    let on = |node: &str, setting| NodeSetting { node: Some(node.into()), setting };
    let options = ImportOptions {
        framework: "snntorch".parse().ok(),
        v_min: Some(-1.0),
        settings: vec![on("it's", Setting::Reset(ResetMode::None)), on("a", Setting::NoResetDelay)],
        ..Default::default()
    };
    let flags = r"--from snntorch --v-min=-1 --reset 'it'\''s=none' --no-reset-delay=a";
    assert_eq!(options.to_string(), flags);
}

#[test]
fn identify_names_the_layers_that_differ() {
    let recording = "@variants/snntorch_three_resets.npz";
    let line = format!("identify @variants/snntorch_three_resets.nir {recording} {recording}");
    let found = Scratch::new().snn(&line).succeeded().stdout;
    for flag in ["--from snntorch", "--reset 1=zero", "--no-reset-delay", "--reset 5=none"] {
        assert!(found.contains(flag), "{found}");
    }
}

#[test]
fn identify_blames_the_export_and_keeps_to_its_framework() {
    for (name, loss) in [("rockpool_bias", "bias"), ("sinabs_tau_syn", "tau_syn")] {
        let line = format!("identify @rules/{name}.nir @rules/{name}.npz @rules/{name}.npz");
        let outcome = Scratch::new().snn(&line);
        assert_eq!(outcome.code, Some(1));
        let closest = format!("closest are: --from {}", name.split_once('_').unwrap().0);
        for words in ["export may have lost", loss, &closest] {
            assert!(outcome.stdout.contains(words), "{}", outcome.stdout);
        }
    }
}

#[test]
fn identify_does_not_propose_silence() {
    let scratch = Scratch::new();
    scratch.save("no_input.npy", &[1, 200, 12], &[0.0; 200 * 12]);
    scratch.save("no_output.npy", &[1, 200, 16], &[0.0; 200 * 16]);
    let outcome = scratch.snn("identify @exports/spyx_lif.nir no_input.npy @exports/spyx_lif.npz");
    assert_eq!(outcome.code, Some(1));
    assert!(outcome.stdout.contains("stays silent") && !outcome.stdout.contains("--from"));
    scratch
        .snn("identify @exports/spyx_lif.nir no_input.npy no_output.npy")
        .refused(&["no_output.npy", "0 throughout"]);
}

#[test]
fn an_edge_that_is_listed_twice_counts_once() {
    let outcome = Scratch::new().snn_with_input("run @edge/edge_twice.nir -", b"1,0,2,1\n");
    assert_eq!(outcome.succeeded().stdout.lines().last(), Some("1,0,2,1"));
}

#[test]
fn neurons_that_are_cut_off_are_refused() {
    for (model, words) in [
        ("cut_off.nir --from nir", "node 'idle' is cut off from both the input and the output"),
        ("no_source.nir --from nir", "node 'idle' is cut off from the input"),
        ("bias_loop.nir --from sinabs", "node 'neuron' is cut off from the input"),
    ] {
        let outcome = Scratch::new().snn(&format!("check @edge/{model}"));
        assert_eq!(outcome.code, Some(1));
        assert!(outcome.stderr.contains(words), "{}", outcome.stderr);
    }
}

/// Rounding the weights moves a few spikes, but a rule that got lost would change their number.
#[test]
fn fixed_point_keeps_the_rules() {
    for (name, flags) in [
        ("rules/sinabs_max_spike", "--from sinabs --max-spikes 2"),
        ("rules/snntorch_reset_none", "--from snntorch --reset none"),
        ("rules/spikingjelly_if_v_reset", "--from spikingjelly"),
        ("rules/spyx_cubalif", "--from spyx"),
        ("rules/spyx_rlif", "--from spyx"),
        ("rules/spyx_pool_same", "--from spyx"),
        ("variants/sinabs_floored_expleak", "--from sinabs --v-min=-0.5"),
    ] {
        let scratch = Scratch::new();
        scratch.snn(&format!("run @{name}.nir @{name}.npz {flags} -q -o found.npy")).succeeded();
        let size = |values: Vec<f32>| values.iter().map(|value| value.abs()).sum::<f32>();
        let found = size(npy(scratch.path("found.npy")).values);
        let expected = size(npz(file(&format!("tests/cases/{name}.npz")), "output").values);
        assert!((found / expected - 1.0).abs() < 0.02, "{name}: {found}, not {expected}");
    }
}
