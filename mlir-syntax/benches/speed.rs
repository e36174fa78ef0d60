//! Times `mlir-edit` against `mlir-opt`, and the syntax layer against upstream's parser.
//!
//! `cargo bench -p mlir-syntax [-- MEGABYTES…]`. Each figure is the best of three runs.

use melior::Context;
use melior::dialect::DialectRegistry;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::Instant;
use wait4::Wait4;

const RUNS: usize = 3;
const MLIR_OPT: &str = concat!(env!("MLIR_SYS_220_PREFIX"), "/bin/mlir-opt");

/// Both pipelines change every copy of it.
const BODY: &str = "
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %rows = memref.dim %input, %c0 : !rows
  %again = memref.dim %input, %c0 : !rows  // the same as %rows
  // Sum the first column, scaled.
  %sum = scf.for %row = %c0 to %again step %c1 iter_args(%acc = %zero) -> (f32) {
    %two = arith.constant 2.0 : f32
    %four = arith.mulf %two, %two : f32
    %at = affine.apply #next(%row)
    %x = memref.load %input[%at, %c0] : !rows
    %scaled = arith.mulf %x, %four : f32
    %weighted = arith.mulf %scaled, %weight : f32
    %next = arith.addf %acc, %weighted : f32
    scf.yield %next : f32
  }
  %is_large = arith.cmpf ogt, %sum, %weight : f32
  scf.if %is_large {
    %last = arith.subi %rows, %c1 : index
    memref.store %sum, %input[%last, %c1] : !rows
  }
";

fn main() {
    let mut sizes: Vec<usize> = std::env::args().flat_map(|word| word.parse()).collect();
    if sizes.is_empty() {
        sizes = vec![5, 50];
    }
    let folder = tempfile::tempdir().expect("a temporary folder");
    let path = folder.path().join("input.mlir");
    println!("| Input | Pipeline | mlir-opt | mlir-edit | Ratio of CPU time | of wall time |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for &size in &sizes {
        std::fs::write(&path, functions(size)).expect("room for the input");
        for passes in ["canonicalize", "cse"] {
            let [theirs, ours] =
                [MLIR_OPT, env!("CARGO_BIN_EXE_mlir-edit")].map(|tool| run(tool, &path, passes));
            let (cpu, wall) = (ours.cpu / theirs.cpu, ours.wall / theirs.wall);
            println!("| {size} MB | `{passes}` | {theirs} | {ours} | {cpu:.2} | {wall:.2} |");
        }
    }
    println!("\n| Input | Upstream's parser, unverified | `Tree::parse` | Speed-up |");
    println!("| --- | --- | --- | --- |");
    for size in sizes {
        let (theirs, ours) = parse_times(&functions(size));
        println!("| {size} MB | {theirs:.3} s | {ours:.3} s | {:.1} |", theirs / ours);
    }
}

fn functions(megabytes: usize) -> String {
    let mut text = String::from("!rows = memref<?x8xf32>\n#next = affine_map<(i) -> (i + 1)>\n");
    for number in 0.. {
        if text.len() >= megabytes * 1_000_000 {
            break;
        }
        let header = format!("func.func @kernel{number}(%input: !rows, %weight: f32) -> f32");
        writeln!(text, "\n// Kernel {number}.\n{header} {{{BODY}  return %sum : f32\n}}").unwrap();
    }
    text
}

struct Cost {
    cpu: f64,
    wall: f64,
    bytes: u64,
}

impl std::fmt::Display for Cost {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:.2} s, {} MB", self.cpu, self.bytes / 1_000_000)
    }
}

fn run(tool: &str, input: &Path, passes: &str) -> Cost {
    let once = |_| {
        let mut command = Command::new(tool);
        command.arg(input).arg(format!("--pass-pipeline=builtin.module({passes})"));
        command.arg("-o").arg(input.with_extension("out"));
        let start = Instant::now();
        let used = command.spawn().and_then(|mut child| child.wait4()).expect(tool);
        assert!(used.status.success(), "{tool} failed");
        let cpu = (used.rusage.utime + used.rusage.stime).as_secs_f64();
        Cost { cpu, wall: start.elapsed().as_secs_f64(), bytes: used.rusage.maxrss }
    };
    (0..RUNS).map(once).min_by(|a, b| a.cpu.total_cmp(&b.cpu)).expect("a run")
}

fn parse_times(text: &str) -> (f64, f64) {
    let registry = DialectRegistry::new();
    melior::utility::register_all_dialects(&registry);
    let context = Context::new_with_registry(&registry, false);
    let theirs =
        best_time(|| mlir_bridge::source::parse(&context, text.as_bytes(), "", None).unwrap());
    (theirs, best_time(|| mlir_syntax::Tree::parse(text)))
}

/// Dropping the result is not timed.
fn best_time<T>(work: impl Fn() -> T) -> f64 {
    let once = |_| {
        let (start, _result) = (Instant::now(), std::hint::black_box(work()));
        start.elapsed().as_secs_f64()
    };
    (0..RUNS).map(once).fold(f64::INFINITY, f64::min)
}
