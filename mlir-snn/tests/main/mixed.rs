//! `-q` on networks that have arithmetic with no form in integers.

use crate::support::{Scratch, npy};
use itertools::Itertools;
use mlir_snn::Model;

/// Rows into neurons with a rising threshold, a max pool, a squashing and a readout that fires.
const NETWORK: &str = r#"
!in = tensor<2x3xf32>
!t = tensor<2x4xf32>
!out = tensor<2xf32>
func.func @snn_forward_step(%x: !in, %v: !t, %a: !t, %u: !out) -> (!t, !t, !out, !out) {
  %w = arith.constant dense<[[0.9, -0.3, 0.4], [0.05, 0.11, 0.2], [0.7, 0.6, -0.2], [0.2, 0.3, 0.5]]> : tensor<4x3xf32>
  %b = arith.constant dense<[0.01, 0.2, -0.1, 0.003]> : tensor<4xf32>
  %e = tensor.empty() : !t
  %i = snn.linear ins(%x, %w) bias(%b : tensor<4xf32>) out(%e) {snn.node = "rows"} : !in, tensor<4x3xf32> -> !t

  %half = arith.constant dense<0.5> : !t
  %kept = arith.mulf %v, %half : !t
  %charged = arith.addf %kept, %i : !t
  %level = arith.addf %a, %half : !t
  %fired = arith.cmpf ogt, %charged, %level : !t
  %s = arith.uitofp %fired {snn.node = "adaptive"} : tensor<2x4xi1> to !t
  %drop = arith.mulf %s, %level : !t
  %next_v = arith.subf %charged, %drop : !t
  %raised = arith.addf %a, %s : !t
  %next_a = arith.mulf %raised, %half : !t

  %e2 = tensor.empty() : tensor<2x2xf32>
  %pooled = snn.maxpool1d ins(%s) out(%e2) {kernel = array<i64: 2>, snn.node = "pool"} : !t -> tensor<2x2xf32>
  %flat = tensor.collapse_shape %pooled [[0, 1]] : tensor<2x2xf32> into tensor<4xf32>
  %w2 = arith.constant dense<[[0.3, 0.8, -0.4, 0.6], [0.5, 0.1, 0.9, 0.2]]> : tensor<2x4xf32>
  %e3 = tensor.empty() : !out
  %mixed = snn.linear ins(%flat, %w2) out(%e3) {snn.node = "mix"} : tensor<4xf32>, tensor<2x4xf32> -> !out
  %soft = math.tanh %mixed {snn.node = "squash"} : !out
  %huge = arith.constant dense<SCALE> : !out
  %scaled = arith.mulf %soft, %huge {snn.node = "amplify"} : !out
  %w3 = arith.constant dense<[[WEIGHT, 0.0], [WEIGHT, WEIGHT]]> : tensor<2x2xf32>
  %b3 = arith.constant dense<[0.05, -0.1]> : !out
  %drive = snn.linear ins(%scaled, %w3) bias(%b3 : !out) out(%e3) {snn.node = "drive"} : !out, tensor<2x2xf32> -> !out
  %y, %next_u = snn.lif ins(%drive) state(%u) out(%e3) reset(subtract)
      {decay_float = 1.0, threshold_float = 3.0, snn.node = "cell"} : !out, !out -> !out
  return %next_v, %next_a, %next_u, %y : !t, !t, !out, !out
}"#;

/// The last synapse's input is `scale` times as large, and its weights make up for that.
fn network(scale: f64) -> String {
    NETWORK
        .replace("SCALE", &format!("{scale:.6e}"))
        .replace("WEIGHT", &format!("{:.6e}", 0.7 / scale))
}

fn scratch(scale: f64) -> Scratch {
    let (scratch, mut rng) = (Scratch::new(), fastrand::Rng::with_seed(0));
    scratch.write("net.mlir", network(scale));
    scratch.save(
        "in.npy",
        &[4000, 2, 3],
        &(0..24_000).map(|_| f32::from(rng.bool())).collect_vec(),
    );
    scratch
}

#[test]
fn a_synapse_has_byte_weights_for_floats_of_any_size() {
    for scale in [1e-9, 1.0, 1e9] {
        let scratch = scratch(scale);
        let ir = scratch.snn("export net.mlir -q").succeeded().stdout;
        let in_bytes =
            |op: &str| ir.lines().filter(|line| line.contains(op) && line.contains("xi8>")).count();
        assert_eq!(
            [in_bytes("snn.linear"), in_bytes("snn.maxpool1d"), in_bytes("snn.lif")],
            [3, 1, 1],
            "{ir}"
        );
        scratch.write("fixed.mlir", &ir);
        assert_eq!(
            scratch.snn("export fixed.mlir -q").succeeded().stdout,
            scratch.snn("export fixed.mlir").succeeded().stdout
        );

        let [float, fixed, stored] = ["net.mlir", "net.mlir -q", "fixed.mlir"].map(|model| {
            scratch.snn(&format!("run {model} in.npy -o out.npy")).succeeded();
            npy(scratch.path("out.npy")).values
        });
        assert!(stored == fixed);
        for neuron in 0..2 {
            let [float, fixed] =
                [&float, &fixed].map(|all| all[neuron..].iter().step_by(2).sum::<f32>());
            assert!(float > 100.0 && (fixed / float - 1.0).abs() < 0.02, "{fixed} against {float}");
        }
    }
}

#[test]
fn the_nodes_that_stay_in_float_are_named() {
    let expected = ["adaptive", "squash", "amplify", "drive"];
    let float = Model::from_bytes(network(2.0).as_bytes(), "test").unwrap();
    assert_eq!(float.quantize(&[]).unwrap().float_nodes(), expected);

    let report = scratch(2.0).snn("run net.mlir in.npy -q --compare -o out.npy").succeeded().stderr;
    let marked = report.lines().filter_map(|row| Some(row.split_once(" (float)")?.0));
    assert_eq!(marked.collect_vec(), expected, "{report}");
}

#[test]
fn saturation_after_float_arithmetic_fails_the_run() {
    let scratch = Scratch::new();
    scratch.write(
        "net.mlir",
        "!t = tensor<1xf32>
        func.func @snn_forward_step(%x: !t, %v: !t) -> (!t, !t) {
          %e = tensor.empty() : !t
          %square = arith.mulf %x, %x : !t
          %cube = arith.mulf %square, %x : !t
          %y, %next = snn.lif ins(%cube) state(%v) out(%e)
              {decay_float = 1.0, threshold_float = 1.0, snn.node = \"cell\"} : !t, !t -> !t
          return %next, %y : !t, !t
        }",
    );
    let input = |first: f32| [vec![first], vec![10.0; 200]].concat();
    scratch.save("in.npy", &[201, 1], &input(-20.0));
    scratch.snn("run net.mlir in.npy -q -o out.npy").succeeded();
    assert_eq!(npy(scratch.path("out.npy")).values.iter().sum::<f32>(), 192.0);
    scratch.save("in.npy", &[201, 1], &input(-100.0));
    scratch.snn("run net.mlir in.npy -q").refused(&["node 'cell' saturates", "changes the output"]);
}
