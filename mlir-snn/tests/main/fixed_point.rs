//! `-q` is right, or it fails with the cause: small terms, coarse inputs and saturation.

use crate::support::{Scratch, file, npy, npz};
use itertools::Itertools;

const IF: &str = "{decay_float = 1.0, threshold_float = 1.0,";
const SUBTRACTING_IF: &str = "reset(subtract) {decay_float = 1.0, threshold_float = 1.0,";
const LIF: &str = "{decay_float = 0.9, threshold_float = 1.0,";

/// A network in `net.mlir`, built op by op. Each op takes the result of the one before.
struct Chain {
    globals: String,
    arguments: String,
    body: String,
    width: usize,
    ops: usize,
}

impl Chain {
    fn new(width: usize) -> Self {
        let arguments = format!("%y0: memref<{width}xf32>");
        Self { globals: String::new(), arguments, body: String::new(), width, ops: 0 }
    }

    fn frame(&self) -> String {
        format!("memref<{}xf32>", self.width)
    }

    fn constant(&mut self, name: &str, shape: &str, values: String) -> String {
        let (name, r#type) = (format!("{name}{}", self.ops), format!("memref<{shape}xf32>"));
        self.globals += &format!("memref.global constant @{name} : {type} = dense<{values}>\n");
        self.body += &format!("%{name} = memref.get_global @{name} : {type}\n");
        format!("%{name}")
    }

    /// `op` has `IN` and `OUT` for its input and its result.
    fn then(mut self, width: usize, op: String) -> Self {
        let input = format!("%y{}", self.ops);
        self.ops += 1;
        self.width = width;
        let output = format!("%y{}", self.ops);
        let op = op.replace("IN", &input).replace("OUT", &output);
        let frame = self.frame();
        self.body += &format!("{output} = memref.alloca() : {frame}\n{op} -> {frame}\n");
        self
    }

    fn linear(mut self, rows: &[&[f64]], biases: &[f64]) -> Self {
        let shape = format!("{}x{}", rows.len(), self.width);
        let values = format!("[{}]", rows.iter().map(|row| list(row)).join(", "));
        let weights = self.constant("w", &shape, values);
        let bias = self.constant("b", &rows.len().to_string(), list(biases));
        let op = format!(
            "snn.linear ins(IN, {weights}) bias({bias} : memref<{}xf32>) out(OUT) \
             {{snn.node = \"synapse\"}} : {}, memref<{shape}xf32>",
            rows.len(),
            self.frame()
        );
        self.then(rows.len(), op)
    }

    fn weights(self, rows: &[&[f64]]) -> Self {
        self.linear(rows, &vec![0.0; rows.len()])
    }

    /// `snn.scale` or `snn.threshold`.
    fn each(mut self, op: &str, values: &[f64]) -> Self {
        let values = self.constant("c", &self.width.to_string(), list(values));
        let (frame, width) = (self.frame(), self.width);
        self.then(width, format!("snn.{op} ins(IN, {values}) out(OUT) : {frame}, {frame}"))
    }

    fn neurons(mut self, name: &str, op: &str, settings: &str) -> Self {
        let (frame, width) = (self.frame(), self.width);
        let kinds: &[&str] = if op.starts_with("cuba") { &["i", "v"] } else { &["v"] };
        let states = kinds.iter().map(|kind| format!("%{kind}{}", self.ops)).collect_vec();
        self.arguments.extend(states.iter().map(|state| format!(", {state}: {frame}")));
        let types = vec![frame; 1 + states.len()].join(", ");
        let states = states.join(", ");
        let op = format!(
            "snn.{op} ins(IN) state({states}) out(OUT) {settings} snn.node = \"{name}\"}} : {types}"
        );
        self.then(width, op)
    }

    fn cell(self, settings: &str) -> Self {
        self.neurons("cell", "lif", settings)
    }

    /// Writes the network, and `in.npy` with each frame repeated for its number of steps.
    fn on(&self, input: &[(usize, &[f32])]) -> Scratch {
        let (Self { globals, arguments, body, ops, .. }, frame) = (self, self.frame());
        let scratch = Scratch::new();
        scratch.write(
            "net.mlir",
            format!(
                "{globals}func.func @snn_forward_step({arguments}, %out: {frame}) {{
                 {body}memref.copy %y{ops}, %out : {frame} to {frame}\nreturn\n}}"
            ),
        );
        let values = input.iter().flat_map(|(steps, frame)| frame.repeat(*steps)).collect_vec();
        let width = input[0].1.len();
        scratch.save("in.npy", &[(values.len() / width) as u64, width as u64], &values);
        scratch
    }
}

fn list(values: &[f64]) -> String {
    format!("[{}]", values.iter().map(|value| format!("{value:.8e}")).join(", "))
}

/// The output in float, and then in fixed point.
#[track_caller]
fn outputs(scratch: &Scratch, flags: &str) -> [Vec<f32>; 2] {
    ["", flags].map(|flags| {
        scratch.snn(&format!("run net.mlir in.npy {flags} -o out.npy")).succeeded();
        npy(scratch.path("out.npy")).values
    })
}

/// The total of the last of `width` outputs is within 2% of the float network's, which is not 0.
#[track_caller]
fn keeps_its_total(scratch: &Scratch, width: usize) {
    let [float, fixed] = outputs(scratch, "-q")
        .map(|values| values.chunks(width).map(|frame| f64::from(frame[width - 1])).sum::<f64>());
    assert!(float != 0.0 && (fixed / float - 1.0).abs() < 0.02, "{fixed} against {float}");
}

#[test]
fn a_bias_is_finer_than_its_rows_weights() {
    let row: &[f64] = &[0.41, 0.38, -11.0, 0.43];
    let silence: &[(usize, &[f32])] = &[(200, &[0.0; 4])];
    let synapse = |bias| Chain::new(4).linear(&[row], &[bias]);
    let [float, fixed] = outputs(&synapse(0.125).cell(LIF).on(silence), "-q");
    assert_eq!(float.iter().sum::<f32>(), 12.0);
    assert_eq!(fixed, float);

    let cuba = "{cur_decay_float = 0.8, vol_decay_float = 0.9, threshold_float = 1.0,";
    let weak = "{decay_float = 1.0, gain_float = 0.25, drift_float = 0.01, threshold_float = 1.0,";
    for chain in [
        synapse(0.03),
        synapse(0.03).neurons("cell", "cubalif", cuba),
        synapse(0.03).neurons("cell", "li", "{decay_float = 0.9,"),
        synapse(0.03).cell(weak),
        synapse(0.03).each("scale", &[4.0]).cell(LIF),
        synapse(0.03).each("threshold", &[0.029]),
    ] {
        keeps_its_total(&chain.on(silence), 1);
    }
}

#[test]
fn small_weights_survive_beside_huge_ones() {
    let last: &[(usize, &[f32])] = &[(10_000, &[0.0, 0.0, 0.0, 1.0])];
    for row in [
        [-1000.0, 0.41, 0.38, 0.13],
        [-1000.0, 900.0, 800.0, 0.13],
        [-1000.0, 900.0, 40.0, 0.13],
        [-500.0, 2.0, 2.5, 0.0232],
    ] {
        keeps_its_total(&Chain::new(4).weights(&[&row]).cell(SUBTRACTING_IF).on(last), 1);
    }
    let readout = Chain::new(4).weights(&[&[-1000.0, 0.41, 0.38, 0.13]]);
    keeps_its_total(&readout.neurons("cell", "li", "{decay_float = 0.5,").on(last), 1);

    let extreme = || Chain::new(4).weights(&[&[-5000.0, 0.02, 0.025, 0.013]]);
    keeps_its_total(&extreme().cell(SUBTRACTING_IF).on(last), 1);
    let voltage = extreme().neurons("cell", "li", "{decay_float = 0.5,").on(last);
    voltage.snn("run net.mlir in.npy -q").refused(&["node 'synapse'", "differ in size"]);

    let rows: &[&[f64]] = &[&[900.0, 800.0, -700.0, -600.0], &[0.02, 0.03, 0.01, 0.013]];
    keeps_its_total(&Chain::new(4).weights(rows).cell(SUBTRACTING_IF).on(last), 2);
}

#[test]
fn ordinary_weights_cost_one_synapse() {
    let rows: &[&[f64]] = &[&[0.9, -0.5, 0.1, 0.004], &[1e-8, 2e-8, -1e-8, 0.0]];
    let scratch = Chain::new(4).weights(rows).cell(LIF).on(&[(1, &[0.0; 4])]);
    let ir = scratch.snn("export net.mlir -q").succeeded().stdout;
    assert_eq!(ir.matches("snn.linear").count(), 1, "{ir}");
    assert!(!ir.contains("drift"), "{ir}");
}

#[test]
fn faint_biases_drifts_and_factors_add_up_over_a_long_run() {
    let drifting = SUBTRACTING_IF.replace('{', "{drift_float = 5.0e-6, ");
    let silence: &[(usize, &[f32])] = &[(2_100_000, &[0.0])];
    keeps_its_total(&Chain::new(1).linear(&[&[0.5]], &[5e-6]).cell(SUBTRACTING_IF).on(silence), 1);
    keeps_its_total(&Chain::new(1).weights(&[&[0.5]]).cell(&drifting).on(silence), 1);

    let scaled = || Chain::new(2).each("scale", &[0.5, 5e-6]);
    keeps_its_total(&scaled().cell(SUBTRACTING_IF).on(&[(2_100_000, &[0.0, 1.0])]), 2);
    keeps_its_total(&scaled().each("threshold", &[0.25, 4.5e-6]).on(&[(9, &[0.0, 1.0])]), 2);
}

#[test]
fn saturation_that_changes_an_output_fails_the_run_and_names_the_node() {
    let unit = || Chain::new(1).weights(&[&[1.0]]);
    let down_and_up: &[(usize, &[f32])] = &[(30_000, &[-1.0]), (30_000, &[1.0])];
    let counting = SUBTRACTING_IF.replace("reset", "fire(count) reset");
    let limited = counting.replace('{', "{max_spikes = 3, ");
    let never_reset = IF.replace('{', "reset(none) {");
    let cuba = "{cur_decay_float = 1.0, vol_decay_float = 0.5, threshold_float = 1.0,";
    let up_and_down: &[(usize, &[f32])] = &[(30_000, &[1.0]), (30_000, &[-1.0])];
    let cases = [
        (unit().cell(IF).on(down_and_up), "the voltage of node 'cell' saturates"),
        (unit().cell(&never_reset).on(up_and_down), "the voltage of node 'cell'"),
        (unit().cell(&limited).on(&[(1000, &[100.0]), (40_000, &[0.0])]), "node 'cell'"),
        (unit().neurons("cell", "cubalif", cuba).on(down_and_up), "of node 'cell'"),
        (unit().neurons("cell", "li", "{decay_float = 1.0,").on(&[(90_000, &[127.0])]), "'cell'"),
        (Chain::new(1).weights(&[&[900.0]]).cell(&counting).on(&[(3, &[100.0])]), "saturates"),
        (
            unit().neurons("hidden", "lif", IF).weights(&[&[2.0]]).cell(LIF).on(down_and_up),
            "node 'hidden'",
        ),
        (
            Chain::new(2).weights(&[&[-900.0, 900.0]]).cell(IF).on(&[
                (10, &[0.0, 0.0]),
                (1, &[120.0, 0.0]),
                (60, &[0.0, 1.0]),
            ]),
            "in step 10 of sample 0",
        ),
    ];
    for (scratch, cause) in cases {
        scratch.snn("run net.mlir in.npy -q -o out.npy").refused(&[cause, "changes the output"]);
        assert!(!scratch.path("out.npy").exists());
    }

    let scratch = unit().cell(IF).on(down_and_up);
    scratch.snn("export net.mlir -q -o stored.mlir").succeeded();
    for command in ["run stored.mlir", "run stored.mlir --lowering linalg", "bench net.mlir -q"] {
        scratch.snn(&format!("{command} in.npy")).refused(&["node 'cell' saturates"]);
    }
}

#[test]
fn a_recurrent_edge_that_saturates_fails_the_run() {
    let scratch = Scratch::new();
    scratch.write(
        "net.mlir",
        "!t = memref<1xf32>
        #all = affine_map<(i) -> (i)>
        func.func @snn_forward_step(%x: !t, %last: !t, %y: !t) {
          linalg.generic {indexing_maps = [#all, #all, #all], iterator_types = [\"parallel\"]}
              ins(%x, %last : !t, !t) outs(%y : !t) attrs = {snn.node = \"total\"} {
            ^bb0(%a: f32, %b: f32, %c: f32):
              %sum = arith.addf %a, %b : f32
              linalg.yield %sum : f32
          }
          // Without a node on the way back, the loop would be named as an integrator.
          memref.copy %y, %last {snn.node = \"back\"} : !t to !t
          return
        }",
    );
    scratch.save("in.npy", &[20, 1], &[100.0; 20]);
    let [float, fixed] = outputs(&scratch, "-q");
    assert_eq!(fixed, float);
    scratch.save("in.npy", &[9000, 1], &[100.0; 9000]);
    scratch.snn("run net.mlir in.npy -q").refused(&["node 'total' saturates"]);
}

#[test]
fn saturation_that_changes_no_output_is_no_error() {
    let pair = || Chain::new(2).weights(&[&[1.0, 0.0], &[0.0, 0.25]]);
    let down: (usize, &[f32]) = (30_000, &[-1.0, 1.0]);
    let unheard = pair().neurons("hidden", "lif", IF).weights(&[&[0.0, 2.0]]).cell(IF);
    let never_reset = IF.replace('{', "reset(none) {");
    for scratch in [
        pair().cell(IF).on(&[down]),
        // It comes back, but not as far as the threshold.
        pair().cell(IF).on(&[down, (5000, &[1.0, 1.0])]),
        // It fires in every step anyway.
        pair().cell(SUBTRACTING_IF).on(&[(30_000, &[2.0, 1.0])]),
        pair().cell(&never_reset).on(&[(30_000, &[2.0, 1.0])]),
        unheard.on(&[down, (30_000, &[1.0, 1.0])]),
    ] {
        let [float, fixed] = outputs(&scratch, "-q");
        assert!(float.contains(&1.0) && fixed == float);
        let report = scratch.snn("run net.mlir in.npy -q --compare -o out.npy").succeeded().stderr;
        let saturated = |row: &str| row.split_whitespace().last().unwrap().parse::<u32>().ok();
        assert!(report.lines().filter_map(saturated).sum::<u32>() > 0, "{report}");
    }
}

#[test]
fn spikes_that_rounding_moves_are_not_blamed_on_saturation() {
    let chain = Chain::new(2).weights(&[&[-900.0, 0.0], &[0.0, 0.013]]);
    let slow = "reset(subtract) {decay_float = 0.99, threshold_float = 1.0,";
    let scratch = chain.cell(slow).on(&[(200_000, &[100.0, 1.0])]);
    keeps_its_total(&scratch, 2);
}

/// The digits as real numbers from 0 to 1, in `real.npy`, and again with one outlier in `odd.npy`.
fn real_digits() -> Scratch {
    let scratch = Scratch::new();
    let spikes = npz(file("examples/digits/test.npz"), "input");
    let mut rng = fastrand::Rng::with_seed(0);
    let mut values =
        spikes.values.iter().map(|spike| spike * (1.0 - 0.1 * rng.f32())).collect_vec();
    scratch.save("real.npy", &spikes.shape, &values);
    values[12_345] = 65535.0;
    scratch.save("odd.npy", &spikes.shape, &values);
    scratch
}

#[test]
fn a_range_that_would_wipe_out_the_inputs_is_refused() {
    let scratch = real_digits();
    let model = "@digits/digits.nir --from snntorch -q";
    let run = format!("run {model} real.npy --labels @digits/labels.npy -o out.npy");
    let report = scratch.snn(&format!("{run} --calibrate real.npy")).succeeded().stderr;
    assert!(report.contains("accuracy: 98."), "{report}");
    for command in [run.clone(), format!("export {model}"), format!("compile {model} -o out")] {
        let outcome = scratch.snn(&format!("{command} --calibrate odd.npy"));
        outcome.refused(&["1 outlier of up to 65535", "--input-range 1"]);
    }
    scratch.snn(&format!("{run} --input-range 65535")).refused(&["too coarse", "--input-range 1"]);
    scratch.snn(&format!("export {model} --input-range 65535 -o stored.mlir")).succeeded();
    scratch.snn("run stored.mlir real.npy").refused(&["too coarse"]);
    // Spikes are exact on these steps.
    scratch.snn(&format!("run {model} @digits/test.npz --input-range 999 -o out.npy")).succeeded();
}

#[test]
fn a_feature_in_another_unit_is_an_outlier_too() {
    let chain = Chain::new(4).weights(&[&[1e-5, 0.4, 0.4, 0.4]]).cell(LIF);
    let scratch = chain.on(&[(100, &[60_000.0, 0.3, 0.9, 0.5])]);
    scratch.snn("export net.mlir -q --calibrate in.npy").refused(&["100 outliers of up to 60000"]);
}

#[test]
fn compiling_needs_the_inputs_stated() {
    let scratch = real_digits();
    let model = "@digits/digits.nir --from snntorch -q";
    scratch.snn(&format!("export {model} -o assumed.mlir")).succeeded();
    scratch.snn(&format!("export {model} --whole-inputs -o stated.mlir")).succeeded();
    for model in [model, "assumed.mlir"] {
        let outcome = scratch.snn(&format!("compile {model} -o out"));
        outcome.refused(&["--whole-inputs", "--input-range", "--calibrate"]);
    }
    scratch.snn("compile assumed.mlir -q --input-range 1 -o out").refused(&["float network"]);
    assert!(!scratch.path("out").exists());
    for (arguments, element) in [
        (format!("{model} --whole-inputs"), "int8_t"),
        (format!("{model} --input-range 1"), "int16_t"),
        (format!("{model} --calibrate real.npy"), "int16_t"),
        ("assumed.mlir -q --whole-inputs".into(), "int8_t"),
        ("stated.mlir".into(), "int8_t"),
    ] {
        scratch.snn(&format!("compile {arguments} --name net -o out")).succeeded();
        assert!(scratch.read("out/net.h").contains(&format!("typedef {element} net_input_t")));
    }
}
