//! A network that overflows fails, with the node and the step.

use crate::support::Scratch;

/// A weight of 10 into a neuron, and that into a readout.
fn network(neuron: &str) -> String {
    format!(
        r#"!t = memref<1xf32>
        memref.global constant @w : memref<1x1xf32> = dense<10.0>
        func.func @snn_forward_step(%x: !t, %v: !t, %u: !t, %y: !t) {{
          %w = memref.get_global @w : memref<1x1xf32>
          %i = memref.alloca() : !t
          %s = memref.alloca() : !t
          snn.linear ins(%x, %w) out(%i) {{snn.node = "synapse"}} : !t, memref<1x1xf32> -> !t
          {neuron} : !t, !t -> !t
          snn.li ins(%s) state(%u) out(%y) {{decay_float = 0.0, snn.node = "readout"}} : !t, !t -> !t
          return
        }}"#
    )
}

#[test]
fn the_first_node_and_step_are_named_and_nothing_is_written() {
    let li = "snn.li ins(%i) state(%v) out(%s) {snn.node = \"cell\", decay_float =";
    let lif = "snn.lif ins(%i) state(%v) out(%s) {snn.node = \"cell\", threshold_float = 1.0, decay_float =";
    // Each has its input at step 2 of the last sample. The largest f32 is 3.4e38.
    let cases = [
        (format!("{li} 0.5}}"), 1e38, "node 'synapse' overflows at step 2 of sample 2"),
        (format!("{li} 1.0e10}}"), 1e10, "node 'cell' overflows at step 5 of sample 2"),
        // In these the output stays finite: the voltage sinks, or fires and is reset.
        (format!("{lif} 1.0e10}}"), -1e10, "node 'cell' overflows at step 5 of sample 2"),
        (format!("{lif} 0.5}}"), 1e38, "node 'synapse' overflows at step 2 of sample 2"),
        (
            format!("{lif} 0.5, gain_float = 1.0e30}}"),
            1e10,
            "node 'cell' overflows at step 2 of sample 2",
        ),
    ];
    for (neuron, input, place) in cases {
        let scratch = Scratch::new();
        let mut values = [0.0; 3 * 8];
        values[2 * 8 + 2] = input;
        scratch.write("net.mlir", network(&neuron));
        scratch.save("in.npy", &[3, 8, 1], &values);
        scratch.write("labels.csv", "0\n0\n0\n");
        for command in ["run", "run --lowering linalg --threads 1", "bench --stream"] {
            let outcome =
                scratch.snn(&format!("{command} net.mlir in.npy --labels labels.csv -o out.npy"));
            assert!(!outcome.stderr.contains("accuracy") && !scratch.path("out.npy").exists());
            outcome.refused(&["net.mlir", place]);
        }
    }
}

#[test]
fn a_comparison_fails_if_its_float_side_overflows() {
    let scratch = Scratch::new();
    let ir = r#"!t = memref<1xf32>
        func.func @snn_forward_step(%x: !t, %v: !t, %y: !t) {
          snn.lif ins(%x) state(%v) out(%y) {decay_float = 1.0, threshold_float = 1.0e38, snn.node = "cell"} : !t, !t -> !t
          return
        }"#;
    scratch.write("net.mlir", ir);
    scratch
        .snn_with_input(
            "run net.mlir - -q --input-range 1e38 --compare",
            "-1e38\n".repeat(5).as_bytes(),
        )
        .refused(&["node 'cell' overflows at step 3"]);
}

#[test]
fn a_network_without_names_fails_with_the_step() {
    let scratch = Scratch::new();
    let named =
        network("snn.lif ins(%i) state(%v) out(%s) {threshold_float = 1.0, decay_float = 1.0}");
    scratch.write("net.mlir", named.replace("snn.node", "test.note"));
    scratch
        .snn_with_input("run net.mlir -", b"-2e37\n-2e37\n0\n")
        .refused(&["overflows at step 1 of sample 0"]);
    assert_eq!(
        scratch.snn_with_input("run net.mlir -", b"-2e37\n-1e37\n").succeeded().stdout,
        "0\n0\n"
    );
}

/// `%gap` is 0 for all three neurons. A vector has further lanes, where the input is 0 and it is 100.
#[test]
fn a_formula_that_is_right_with_an_infinity_or_overflows_only_in_a_hole_is_no_overflow() {
    let sigmoid = "%power = math.exp %x : !t
        %sum = arith.addf %one, %power : !t
        %y = arith.divf %one, %sum : !t";
    let square = "%large = arith.mulf %gap, %huge : !t
        %y = arith.mulf %large, %large : !t";
    let ratio = "%large = arith.mulf %gap, %huge : !t
        %tiny = arith.constant dense<1.0e-30> : !t
        %divisor = arith.addf %x, %tiny : !t
        %y = arith.divf %large, %divisor : !t";
    let power = "%most = arith.constant dense<88.0> : !t
        %exponent = arith.minimumf %gap, %most : !t
        %power = math.exp %exponent : !t
        %less = arith.subf %power, %one : !t
        %y = arith.mulf %less, %hundred : !t";
    let growth = "%grown = arith.mulf %v, %huge : !t
        %y = arith.addf %grown, %gap : !t";
    let (precisions, scratch) = ([("f32", sigmoid), ("f64", sigmoid)], Scratch::new());
    let in_holes = [square, ratio, power, growth].map(|body| ("f32", body));
    for (element, body) in precisions.into_iter().chain(in_holes) {
        let input = if body == sigmoid { 1000.0 } else { 100.0 };
        scratch.save("in.npy", &[1, 4, 3], &[input; 12]);
        scratch.write(
            "net.mlir",
            format!(
                "!t = tensor<3x{element}>
                func.func @snn_forward_step(%x: !t, %v: !t) -> (!t, !t) {{
                  %one = arith.constant dense<1.0> : !t
                  %hundred = arith.constant dense<100.0> : !t
                  %huge = arith.constant dense<1.0e20> : !t
                  %gap = arith.subf %hundred, %x : !t
                  {body}
                  return %y, %y : !t, !t
                }}"
            ),
        );
        for command in ["run", "run --lowering linalg"] {
            let outcome = scratch.snn(&format!("{command} net.mlir in.npy")).succeeded();
            assert_eq!(outcome.stdout, "0,0,0\n".repeat(4), "{body}");
        }
    }
}
