//! `--snn-approximate-math`: polynomials in place of calls to the maths library, which takes one
//! number at a time and which a microcontroller may lack.

use mlir_bridge::{Editor, Pattern, ods, walk};

/// The ops whose polynomials are good to a few units in the last place, for any argument.
const APPROXIMATED: [&str; 8] = [
    "math.erf",
    "math.erfc",
    "math.exp",
    "math.expm1",
    "math.log",
    "math.log1p",
    "math.log2",
    "math.tanh",
];

pub fn approximate_math(editor: &Editor) {
    let is_approximated = |op| APPROXIMATED.iter().any(|name| name.as_bytes() == ods::name(op));
    // The driver would visit every op, and most networks have none of these.
    if walk(editor.module()).any(is_approximated) {
        editor.finish_with(APPROXIMATED.map(Pattern::polynomial));
    }
}
