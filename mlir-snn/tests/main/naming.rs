//! `--snn-name-neurons` undoes `--snn-expand`, for every rule.

use itertools::{Itertools, iproduct};
use mlir_snn::{CompileOptions, Model};

const FIRES: [&str; 3] = ["above", "at_or_above", "was_above"];
const RESETS: [&str; 8] = [
    "value",
    "subtract",
    "subtract_late",
    "subtract_once",
    "subtract_first",
    "zero_late",
    "zero_first",
    "none",
];

/// One layer of two neurons. It is in f16, whose expansion has no guard against subnormal numbers.
fn layer(has_current: bool, settings: &str, floor: &str) -> String {
    let (op, states, types, next, decays) = match has_current {
        true => (
            "cubalif",
            "%i, %v",
            "!t, !t",
            "%n#1, %n#2",
            "{cur_decay_float = 0.5, vol_decay_float = 0.5",
        ),
        false => ("lif", "%v", "!t", "%n#1", "{decay_float = 0.5"),
    };
    let arguments = states.replace(',', ": !t,");
    let results = 2 + usize::from(has_current);
    format!(
        "!t = tensor<2xf16>
        func.func @snn_forward_step(%x: !t, {arguments}: !t) -> ({types}, !t) {{
          %e = tensor.empty() : !t
          %levels = arith.constant dense<[1.0, 1.5]> : !t
          %n:{results} = snn.{op} ins(%x) state({states}) out(%e) {settings} threshold(%levels : !t)
              {decays}, gain_float = 2.0, drift_float = 0.25, v_reset_float = -0.5{floor}}} : !t, {types} -> !t
          return {next}, %n#0 : {types}, !t
        }}"
    )
}

#[test]
fn every_rule_is_found_in_its_own_arithmetic() {
    mlir_snn::register_passes();
    let context = mlir_snn::context();
    let mut rng = fastrand::Rng::with_seed(0);
    // Halves and quarters reach the thresholds exactly, and a few steps of them need no rounding.
    let (samples, steps) = (200, 5);
    let input = (0..samples * steps * 2).map(|_| f32::from(rng.i8(-6..8)) / 4.0).collect_vec();
    for (fire, reset) in iproduct!(FIRES, RESETS) {
        let floor = if rng.bool() { ", v_min_float = -1.0" } else { "" };
        let ir = layer(rng.bool(), &format!("fire({fire}) reset({reset})"), floor);
        let [original, named] = ["snn-prune", "snn-expand,snn-name-neurons"].map(|passes| {
            let mut module = mlir_bridge::parse(&context, ir.as_bytes(), "test").unwrap();
            mlir_bridge::run_passes(&mut module, passes).unwrap();
            let text = module.as_operation().to_string();
            assert!(
                text.contains("lif ins") && !text.contains("arith.cmpf"),
                "{ir}\nbecame\n{text}"
            );
            let program = Model::from_module(&module).unwrap().compile(&CompileOptions::default());
            program.unwrap().run_batch(steps, &[&input]).unwrap()
        });
        assert!(original[0].contains(&1.0) && named == original, "{ir}");
    }
}
