//! The cells of a table: what separates them, and how they spell numbers.

use itertools::Itertools;
use std::str::FromStr;

/// What R, pandas, databases, spreadsheets and people write where a value is missing.
const MISSING: [&str; 14] = [
    "na", "n/a", "n.a.", "<na>", "nat", "null", "\\n", "none", "nil", "missing", "-", "--", "?",
    ".",
];

/// The first use of each decimal mark, as a line and a cell.
#[derive(Default)]
pub struct Marks {
    point: Option<(usize, String)>,
    comma: Option<(usize, String)>,
    /// Some comma cannot be a separator of thousands.
    comma_is_decimal: bool,
}

impl Marks {
    pub fn note(&mut self, line: usize, cell: &str) {
        if cell.contains('.') {
            self.point.get_or_insert_with(|| (line, cell.into()));
        } else if let Some((whole, fraction)) = cell.split_once(',') {
            self.comma.get_or_insert_with(|| (line, cell.into()));
            let whole = whole.trim_start_matches(['-', '+']);
            self.comma_is_decimal |=
                fraction.len() != 3 || whole.len() > 3 || whole.starts_with('0');
        }
    }

    /// The first line that has a decimal mark.
    pub fn first_line(&self) -> Option<usize> {
        self.point.iter().chain(&self.comma).map(|(line, _)| *line).min()
    }

    pub fn check(&self, delimiter: u8) -> Result<(), String> {
        match (&self.comma, &self.point) {
            (Some((line, comma)), Some((other, point))) => Err(format!(
                "line {line} has '{comma}' but line {other} has '{point}'; save it with one decimal mark and no thousands separators"
            )),
            (Some((line, comma)), None) if delimiter != b';' && !self.comma_is_decimal => {
                Err(format!(
                    "line {line}: the comma in '{comma}' may mark decimals or thousands; save it with decimal points"
                ))
            }
            _ => Ok(()),
        }
    }
}

/// The delimiter of the last row of numbers. Titles and headers may hold anything.
pub fn delimiter(text: &str) -> u8 {
    let is_data = |line: &&str| {
        let first = line.split([',', ';', '\t', '|', ' ', '"']).find(|cell| !cell.is_empty());
        first.is_some_and(|cell| number::<f32>(cell).is_some())
    };
    let last = text.rsplit(['\r', '\n']).find(is_data).unwrap_or_default();
    let unquoted: String = last.trim_matches(' ').split('"').step_by(2).collect();
    b";\t|, "
        .iter()
        .copied()
        .find(|&candidate| unquoted.contains(char::from(candidate)))
        .unwrap_or(b',')
}

/// 0, 1, 2 and so on, or the same from 1.
pub fn counts_up(values: impl Iterator<Item = f32> + Clone) -> bool {
    matches!(values.clone().next(), Some(0.0 | 1.0))
        && values.tuple_windows().all(|(one, next)| next == one + 1.0)
}

pub fn number<T: FromStr + From<bool>>(cell: &str) -> Option<T> {
    match cell {
        "0" => Some(false.into()),
        "1" => Some(true.into()),
        _ if cell.eq_ignore_ascii_case("false") => Some(false.into()),
        _ if cell.eq_ignore_ascii_case("true") => Some(true.into()),
        _ => cell
            .parse()
            .or_else(|_| cell.replacen(',', ".", 1).replace('\u{2212}', "-").parse())
            .ok(),
    }
}

/// Whether it is written as digits alone, with or without a sign.
pub fn is_bare_integer(cell: &str) -> bool {
    cell.parse::<i64>().is_ok()
}

/// Whether it stands where a number should be: a mark for a missing value, or a spreadsheet's error
/// such as `#N/A` or `#DIV/0!`.
pub fn is_missing(cell: &str) -> bool {
    let is_error = cell.starts_with('#') && (cell.ends_with(['!', '?']) || cell == "#N/A");
    is_error || MISSING.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}
