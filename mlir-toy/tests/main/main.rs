//! Random programs against a plain evaluator, and random bytes against the front end.

mod damage;
mod evaluator;
mod generator;
mod language;

use std::process::{Command, Output};

/// `TOY_TEST_SEEDS` multiplies the number of programs.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("TOY_TEST_SEEDS").map_or(1, |text| text.parse().unwrap())
}

#[test]
fn every_way_of_running_agrees_with_the_evaluator() {
    let folder = tempfile::tempdir().unwrap();
    let [source, executable] = ["random.toy", "random"].map(|name| folder.path().join(name));
    let toyc = || Command::new(env!("CARGO_BIN_EXE_toyc"));
    let (mut lines, mut aborts) = (0, 0);
    for seed in seeds(24) {
        let program = generator::program(seed);
        std::fs::write(&source, program.to_string()).unwrap();
        let (expected, status) = evaluator::run(&program);
        (lines, aborts) =
            (lines + expected.lines().count(), aborts + usize::from(status.is_none()));

        let compiled = |level| {
            assert!(
                toyc()
                    .arg(&source)
                    .args([level, "-o"])
                    .arg(&executable)
                    .status()
                    .unwrap()
                    .success(),
                "{program}"
            );
            Command::new(&executable).output().unwrap()
        };
        let ways = [
            ("JIT", toyc().arg("run").arg(&source).output().unwrap()),
            ("-O0", compiled("-O0")),
            ("-O3", compiled("-O3")),
        ];
        for (way, Output { stdout, status: found, .. }) in ways {
            let stdout = String::from_utf8(stdout).unwrap();
            let difference = stdout
                .lines()
                .zip(expected.lines())
                .enumerate()
                .find(|(_, (found, expected))| found != expected);
            assert_eq!(difference, None, "seed {seed}, {way}:\n{program}");
            assert_eq!(
                (stdout.len(), found.code()),
                (expected.len(), status),
                "seed {seed}, {way}:\n{program}"
            );
        }
    }
    assert!(
        lines > 2000 && aborts > 0,
        "the programs cover too little: {lines} lines, {aborts} aborts"
    );
}
