//! Every `arith` and `math` op that a network may have, in every type, against Rust's own.

use crate::support::{run_ir, settings};
use half::{bf16, f16};
use itertools::{Itertools, iproduct};
use mlir_snn::CompileOptions;
use rayon::prelude::*;
use std::fmt::Write;

/// An op on `%x` and `%y`, and its value. `T` stands for their type, and `{i8}` for that shape with
/// another element. The last line gives the result, of type `T`.
type Formula<N> = (&'static str, fn(N, N) -> N);

/// Their result is rounded once. `%x` is from -3 to 3, and `%y` is from 0.25 to 4.
const EXACT: &[Formula<f64>] = &[
    ("arith.addf %x, %y : T", |x, y| x + y),
    ("arith.subf %x, %y : T", |x, y| x - y),
    ("arith.mulf %x, %y : T", |x, y| x * y),
    ("arith.divf %x, %y : T", |x, y| x / y),
    ("arith.remf %x, %y : T", |x, y| x % y),
    ("arith.negf %x : T", |x, _| -x),
    ("arith.maximumf %x, %y : T", f64::max),
    ("arith.maxnumf %x, %y : T", f64::max),
    ("arith.minimumf %x, %y : T", f64::min),
    ("arith.minnumf %x, %y : T", f64::min),
    ("arith.cmpf ole, %x, %y : T; arith.uitofp % : {i1} to T", |x, y| f64::from(x <= y)),
    ("arith.cmpf ueq, %x, %y : T; arith.sitofp % : {i1} to T", |x, y| -f64::from(x == y)),
    ("arith.cmpf olt, %x, %y : T; arith.select %, %y, %x : {i1}, T", f64::max),
    ("arith.fptosi %x : T to {i8}; arith.sitofp % : {i8} to T", |x, _| x.trunc()),
    ("arith.fptosi %x : T to {i64}; arith.sitofp % : {i64} to T", |x, _| x.trunc()),
    ("arith.fptoui %y : T to {i32}; arith.uitofp % : {i32} to T", |_, y| y.trunc()),
    ("math.absf %x : T", |x, _| x.abs()),
    ("math.ceil %x : T", |x, _| x.ceil()),
    ("math.floor %x : T", |x, _| x.floor()),
    ("math.round %x : T", |x, _| x.round()),
    ("math.roundeven %x : T", |x, _| x.round_ties_even()),
    ("math.trunc %x : T", |x, _| x.trunc()),
    ("math.copysign %y, %x : T", |x, y| y.copysign(x)),
    ("math.fma %x, %y, %y : T", |x, y| x.mul_add(y, y)),
    ("math.sqrt %y : T", |_, y| y.sqrt()),
    ("arith.negf %y : T; math.clampf %x to [%, %y] : T", |x, y| x.clamp(-y, y)),
    ("arith.divf %y, %x : T; math.isinf % : T; arith.uitofp % : {i1} to T", |x, _| {
        (x == 0.0).into()
    }),
    ("math.sqrt %x : T; math.isnan % : T; arith.uitofp % : {i1} to T", |x, _| (x < 0.0).into()),
    ("math.sqrt %x : T; math.isfinite % : T; arith.uitofp % : {i1} to T", |x, _| (x >= 0.0).into()),
];

/// They may be a few units in the last place off.
const APPROXIMATE: &[Formula<f64>] = &[
    ("math.cos %x : T; math.acos % : T; math.cos % : T", |x, _| x.cos()),
    ("math.sin %x : T; math.asin % : T; math.sin % : T", |x, _| x.sin()),
    ("math.atan %x : T", |x, _| x.atan()),
    ("math.atan2 %x, %y : T", f64::atan2),
    ("math.cos %x : T", |x, _| x.cos()),
    ("math.cosh %x : T", |x, _| x.cosh()),
    ("math.erf %x : T", |x, _| erf(x)),
    ("math.erfc %x : T", |x, _| 1.0 - erf(x)),
    ("math.exp %x : T", |x, _| x.exp()),
    ("math.exp2 %x : T", |x, _| x.exp2()),
    ("math.expm1 %x : T", |x, _| x.exp_m1()),
    ("math.log %y : T", |_, y| y.ln()),
    ("math.log10 %y : T", |_, y| y.log10()),
    ("math.log1p %y : T", |_, y| y.ln_1p()),
    ("math.log2 %y : T", |_, y| y.log2()),
    ("math.powf %y, %x : T", |x, y| y.powf(x)),
    ("arith.fptosi %x : T to {i32}; math.fpowi %y, % : T, {i32}", |x, y| y.powi(x as i32)),
    ("arith.fptosi %x : T to {i8}; math.fpowi %x, % : T, {i8}", |x, _| x.powi(x as i32)),
    ("math.rsqrt %y : T", |_, y| y.sqrt().recip()),
    ("math.sin %x : T", |x, _| x.sin()),
    ("math.sinh %x : T", |x, _| x.sinh()),
    ("math.tan %x : T", |x, _| x.tan()),
    ("math.tanh %x : T", |x, _| x.tanh()),
];

/// `%x` is from -12 to 12, and `%y` is from -4 to 4. A division by 0 is one by 1.
const INTEGER: &[Formula<i64>] = &[
    ("arith.addi %x, %y : T", |x, y| x + y),
    ("arith.subi %x, %y : T", |x, y| x - y),
    ("arith.muli %x, %y : T", |x, y| x * y),
    ("arith.andi %x, %y : T", |x, y| x & y),
    ("arith.ori %x, %y : T", |x, y| x | y),
    ("arith.xori %x, %y : T", |x, y| x ^ y),
    ("arith.divsi %x, %y : T", |x, y| x / divisor(y)),
    ("arith.remsi %x, %y : T", |x, y| x % divisor(y)),
    ("arith.ceildivsi %x, %y : T", |x, y| (x as f64 / divisor(y) as f64).ceil() as i64),
    ("arith.floordivsi %x, %y : T", |x, y| (x as f64 / divisor(y) as f64).floor() as i64),
    ("arith.divui %abs_x, %abs_y : T", |x, y| x.abs() / divisor(y).abs()),
    ("arith.remui %abs_x, %abs_y : T", |x, y| x.abs() % divisor(y).abs()),
    ("arith.ceildivui %abs_x, %abs_y : T", |x, y| (x.abs() - 1).div_euclid(divisor(y).abs()) + 1),
    ("arith.maxsi %x, %y : T", i64::max),
    ("arith.minsi %x, %y : T", i64::min),
    ("arith.maxui %x, %y : T", |x, y| (x as u64).max(y as u64) as i64),
    ("arith.minui %x, %y : T", |x, y| (x as u64).min(y as u64) as i64),
    ("arith.shli %y, %abs_y : T", |_, y| y << y.abs()),
    ("arith.shrsi %x, %abs_y : T", |x, y| x >> y.abs()),
    ("arith.shrui %abs_x, %abs_y : T", |x, y| x.abs() >> y.abs()),
    ("arith.cmpi ult, %x, %y : T; arith.extui % : {i1} to T", |x, y| {
        ((x as u64) < y as u64).into()
    }),
    ("arith.trunci %x : T to {i1}; arith.extsi % : {i1} to T", |x, _| -(x & 1)),
    ("math.ctpop %abs_x : T", |x, _| x.abs().count_ones().into()),
    ("arith.ori %x, %sixteen : T; math.cttz % : T", |x, _| (x | 16).trailing_zeros().into()),
    ("arith.ori %abs_x, %sixteen : T; math.ctlz % : T; arith.subi %, %leading : T", |_, _| 0),
];

fn divisor(y: i64) -> i64 {
    if y == 0 { 1 } else { y }
}

/// By its series, which is good to 1e-13 up to 3.
fn erf(x: f64) -> f64 {
    let terms = (0..80).scan(x, |term, n| {
        Some(std::mem::replace(term, *term * 2.0 * x * x / f64::from(2 * n + 3)))
    });
    terms.sum::<f64>() * (-x * x).exp() * std::f64::consts::FRAC_2_SQRT_PI
}

/// A step function with an output for each formula. `R` is the type of its ports, in `f32`.
fn network(element: &str, count: usize, preamble: &str, formulas: &[&str]) -> String {
    let mut body = preamble.to_string();
    for (index, formula) in formulas.iter().enumerate() {
        let mut last = String::new();
        for (line, op) in formula.split("; ").enumerate() {
            let op = op.replace("% ", &format!("{last} ")).replace("%,", &format!("{last},"));
            last = format!("%line_{index}_{line}");
            writeln!(body, "{last} = {op}").unwrap();
        }
        let convert = match element {
            "f32" => "arith.bitcast",
            "f64" => "arith.truncf",
            "f16" | "bf16" => "arith.extf",
            _ => "arith.sitofp",
        };
        writeln!(body, "%result_{index} = {convert} {last} : T to R").unwrap();
    }
    let each = |text: &dyn Fn(usize) -> String| (0..formulas.len()).map(text).join(", ");
    let text = format!(
        r#"func.func @snn_forward_step(%given_x: R {{snn.role = "input"}}, %given_y: R {{snn.role = "input"}}) -> ({}) {{
          {body} return {} : {}
        }}"#,
        each(&|_| r#"R {snn.role = "output"}"#.into()),
        each(&|index| format!("%result_{index}")),
        each(&|_| "R".into()),
    );
    let tensor = |element: &str| format!("tensor<{count}x{element}>");
    let text = text.replace('T', &tensor(element)).replace('R', &tensor("f32"));
    let others = ["i1", "i8", "i32", "i64", "f64"].into_iter();
    others.fold(text, |text, other| text.replace(&format!("{{{other}}}"), &tensor(other)))
}

/// Runs the formulas on these pairs. `expected` gives a formula's value for a pair, and the error
/// that is allowed.
fn faults(
    (element, preamble): (&str, &str),
    formulas: &[&str],
    pairs: &[(f32, f32)],
    expected: impl Fn(usize, (f32, f32)) -> (f64, f64) + Sync,
) -> Vec<String> {
    let (x, y): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    let check = |options: &CompileOptions| {
        let setting = format!("{element}, {:?} for {:?}", options.lowering, options.cpu);
        let run = |formulas| {
            run_ir(&network(element, x.len(), preamble, formulas), options, 1, &[&x, &y])
        };
        let outputs = match run(formulas) {
            Ok(outputs) => outputs,
            Err(error) => {
                let culprits = formulas.chunks(1).filter(|one| run(one).is_err()).collect_vec();
                return vec![format!("{setting}: {culprits:?}: {error}")];
            }
        };
        let wrong = outputs.iter().enumerate().filter_map(|(index, output)| {
            pairs.iter().zip(output).find_map(|(&pair, &found)| {
                let (value, tolerance) = expected(index, pair);
                let is_right = (f64::from(found) - value).abs() <= tolerance;
                let formula = formulas[index];
                (!is_right)
                    .then(|| format!("{setting}: {formula} of {pair:?} is {found}, not {value}"))
            })
        });
        wrong.collect()
    };
    settings().par_iter().flat_map(check).collect()
}

/// `epsilon` is the type's, or that of the `f32` that results are read as.
fn assert_floats(element: &str, round: fn(f64) -> f64, epsilon: f64) {
    /// The units in the last place that an approximation may be off by.
    const UNITS: f64 = 4.0;
    let convert = match element {
        "f32" => "arith.bitcast",
        "f64" => "arith.extf",
        _ => "arith.truncf",
    };
    let preamble = format!("%x = {convert} %given_x : R to T\n%y = {convert} %given_y : R to T\n");
    let pairs = iproduct!(-12..=12, [0.25, 1.0, 1.5, 2.75, 4.0]);
    let pairs = pairs.map(|(quarters, y)| (quarters as f32 / 4.0, y)).collect_vec();
    // These have only a polynomial, which is too coarse for f64.
    let is_refused = |text: &str| element == "f64" && text.contains("erf");
    let all = EXACT.iter().chain(APPROXIMATE).filter(|(text, _)| !is_refused(text)).collect_vec();
    let formulas = all.iter().map(|(text, _)| *text).collect_vec();
    let faults = faults((element, &preamble), &formulas, &pairs, |index, (x, y)| {
        let value = all[index].1(x.into(), y.into());
        match index < EXACT.len() {
            true => (f64::from(round(value) as f32), 0.0),
            false => (value, UNITS * epsilon * value.abs().max(1e-3)),
        }
    });
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn f16_ops() {
    assert_floats("f16", |x| f16::from_f64(x).into(), f16::EPSILON.into());
}

#[test]
fn bf16_ops() {
    assert_floats("bf16", |x| bf16::from_f64(x).into(), bf16::EPSILON.into());
}

#[test]
fn f32_ops() {
    assert_floats("f32", |x| x, f32::EPSILON.into());
}

#[test]
fn f64_ops() {
    assert_floats("f64", |x| x, f32::EPSILON.into());
}

#[test]
fn integer_ops() {
    let pairs = iproduct!(-12..=12, -4..=4).map(|(x, y)| (x as f32, y as f32)).collect_vec();
    let formulas = INTEGER.iter().map(|(text, _)| *text).collect_vec();
    for bits in [8, 16, 32, 64] {
        let preamble = "%x = arith.fptosi %given_x : R to T\n%y = arith.fptosi %given_y : R to T
            %abs_x = math.absi %x : T\n%abs_y = math.absi %y : T
            %sixteen = arith.constant dense<16> : T\n";
        let preamble = format!("{preamble}%leading = arith.constant dense<{}> : T\n", bits - 5);
        let faults =
            faults((&format!("i{bits}"), &preamble), &formulas, &pairs, |index, (x, y)| {
                (INTEGER[index].1(x as i64, y as i64) as f64, 0.0)
            });
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}

/// `%x` lies halfway between two `bf16`s, and `%y` is too small for an `f32` sum to keep.
#[test]
fn a_double_is_rounded_to_bf16_only_once() {
    let preamble = "%x = arith.extf %given_x : R to {f64}\n%y = arith.extf %given_y : R to {f64}\n";
    let formula = "arith.addf %x, %y : {f64}; arith.truncf % : {f64} to T";
    let last_place = f32::from(bf16::EPSILON);
    let ties = [0.5, 1.5].map(|places| 1.0 + places * last_place);
    let pairs = iproduct!(ties, [-1e-10, 0.0, 1e-10]).collect_vec();
    let faults = faults(("bf16", preamble), &[formula], &pairs, |_, (x, y)| {
        let places = (f64::from(x) + f64::from(y)) / f64::from(last_place);
        (places.round_ties_even() * f64::from(last_place), 0.0)
    });
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
