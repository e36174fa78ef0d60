//! Any bytes give a program or an error.

use crate::{generator, seeds};
use mlir_toy::Program;

#[test]
fn damaged_text_is_a_located_error_or_valid_ir() {
    let context = mlir_toy::context();
    let mut pieces: Vec<&[u8]> = "{ } ( ) [ ] ; , \" - . v1 v2 f0 STRING RETURN EXIT IMPORT FUNCTION CALL INT8 GET 9E999 é\u{301} \0 \r \t".split(' ').map(str::as_bytes).collect();
    pieces.extend([&b"\xff"[..], b"\n", b" \"text\" ", b""]);
    let (mut compiled, mut refused) = (0, 0);
    for seed in seeds(400) {
        let (mut rng, mut text) =
            (fastrand::Rng::with_seed(seed), generator::program(seed % 8).to_string().into_bytes());
        for _ in 0..rng.usize(1..3) {
            let start = rng.usize(..text.len());
            text.splice(
                start..text.len().min(start + rng.usize(..4)),
                rng.choice(&pieces).unwrap().iter().copied(),
            );
        }
        match Program::from_text(&context, "bad.toy", &text) {
            Ok(program) => compiled += mlir_bridge::verify(program.module()).map(|()| 1).unwrap(),
            Err(error) => {
                assert!(error.to_string().starts_with("bad.toy:"), "seed {seed}: {error}");
                refused += 1;
            }
        }
    }
    assert!(compiled > 0 && refused > 0, "{compiled} compiled, and {refused} were refused");
}

#[test]
fn depth_has_a_limit_and_length_has_none() {
    // The limit is chosen for a main thread's stack.
    let check = || {
        let context = mlir_toy::context();
        let status = |text: String| {
            Program::from_text(&context, "deep.toy", text.as_bytes())
                .and_then(|program| program.run(Default::default()))
                .map_err(|error| error.to_string())
        };
        let nests: [fn(usize) -> String; 4] = [
            |depth| {
                format!(
                    "EXIT {}7{};",
                    "(0 OR 0 XOR 7 AND 0 + 1 * ".repeat(depth),
                    ")".repeat(depth)
                )
            },
            |depth| format!("EXIT {}7;", "+".repeat(depth)),
            |depth| {
                format!(
                    "INT8 a[8] {{7, 0, 0, 0, 0, 0, 0, 7}}; EXIT {}0{};",
                    "a[".repeat(depth),
                    "]".repeat(depth)
                )
            },
            |depth| {
                format!(
                    "INT8 x; {} x = 7; {} EXIT x;",
                    "IF (TRUE) {".repeat(depth),
                    "};".repeat(depth)
                )
            },
        ];
        for nest in nests {
            assert_eq!(status(nest(250)), Ok(7));
            for depth in [251, 100_000] {
                assert!(status(nest(depth)).unwrap_err().contains("nested more than 250 deep"));
            }
        }
        assert_eq!(status(format!("EXIT 7{};", " + 256".repeat(20_000))), Ok(7));
        assert_eq!(
            status(format!(
                "INT8 x; IF (FALSE) {{}} {} ELSE {{ x = 7; }}; EXIT x;",
                "ELIF (FALSE) {}".repeat(5_000)
            )),
            Ok(7)
        );
    };
    std::thread::Builder::new().stack_size(8 << 20).spawn(check).unwrap().join().unwrap();
}
