//! The rows of text above the numbers, and what they say about the columns.

use super::cells::{counts_up, is_missing, number};
use itertools::Itertools;

/// Words that name a count of rows.
const COUNTS: [&str; 10] =
    ["step", "steps", "timestep", "timesteps", "index", "idx", "sample", "frame", "tick", "row"];
/// Words that name a time.
const TIMES: [&str; 8] = ["t", "ts", "time", "times", "timestamp", "sec", "seconds", "ms"];
/// Words that may stand beside either, as in `time in s` or `step no`.
const QUALIFIERS: [&str; 11] =
    ["s", "us", "µs", "μs", "ns", "msec", "in", "no", "number", "id", "stamp"];

/// What a column's heading says that it holds, where that is not a feature.
#[derive(Clone, Copy)]
pub struct Meaning {
    /// It holds times, and not numbers that go up by 1.
    pub is_time: bool,
    /// It cannot be a feature's name. `time (s)` cannot, but `t` and `time_to_peak` can.
    pub is_certain: bool,
}

pub fn meaning(heading: &str) -> Option<Meaning> {
    // pandas leaves its index unnamed, and calls it `Unnamed: 0` once it has read it back.
    if heading.is_empty() || heading.starts_with("Unnamed: ") {
        return Some(Meaning { is_time: false, is_certain: false });
    }
    // `t0` and `sample_12` are each one of many features.
    if heading.contains(|letter: char| letter.is_ascii_digit()) {
        return None;
    }
    let heading = heading.to_lowercase();
    let words = heading.split(|letter: char| !letter.is_alphabetic());
    let words = words.filter(|word| !word.is_empty()).collect_vec();
    let has_any = |list: &[&str]| words.iter().any(|word| list.contains(word));
    let is_known =
        |word| COUNTS.contains(word) || TIMES.contains(word) || QUALIFIERS.contains(word);
    let is_plain = |word: &&str| word.starts_with("time") || word.starts_with("step");
    (has_any(&COUNTS) || has_any(&TIMES)).then(|| Meaning {
        is_time: !has_any(&COUNTS),
        is_certain: words.iter().all(is_known) && words.iter().any(is_plain),
    })
}

/// A title or a header. A row of numbers with a slip or with missing values in it is neither.
pub fn is_heading(cells: &[&str], delimiter: u8) -> bool {
    let numbers: Vec<f32> = cells.iter().filter_map(|cell| number(cell)).collect();
    let texts = cells.iter().filter(|cell| !cell.is_empty()).count() - numbers.len();
    if texts > 0 && texts == cells.iter().filter(|cell| is_missing(cell)).count() {
        return false;
    }
    let starts_with_text = number::<f32>(cells[0]).is_none();
    let names_index = starts_with_text
        && numbers.len() + 1 == cells.len()
        && (numbers.len() >= 3 || !cells[0].is_empty() && meaning(cells[0]).is_some())
        && counts_up(numbers.iter().copied());
    let is_pandas = cells[0].is_empty() && matches!(cells[1..], ["0"] | ["0", "1"]);
    // A title falls apart at its spaces or commas, and may have a number or a date in it.
    let is_title =
        starts_with_text && (texts > numbers.len() || delimiter == b' ' && cells[0].len() > 1);
    numbers.is_empty() || names_index || is_pandas || is_title
}

/// Columns are taken by position, so a header that numbers them in another order is ambiguous.
pub fn check_order(headings: &[String]) -> Result<(), String> {
    let numbered = headings.iter().filter_map(|heading| {
        let stem = heading.trim_end_matches(|letter: char| letter.is_ascii_digit());
        Some((stem, heading[stem.len()..].parse::<u32>().ok()?, heading))
    });
    let (stems, numbers, names): (Vec<_>, Vec<_>, Vec<_>) = numbered.multiunzip();
    match numbers.windows(2).position(|pair| pair[0] > pair[1]).filter(|_| stems.iter().all_equal())
    {
        Some(index) => Err(format!(
            "its header has '{}' before '{}', but columns are taken in order; sort them, or drop the header",
            names[index],
            names[index + 1]
        )),
        None => Ok(()),
    }
}
