//! Columns that number or time the rows. They are not data, but they show a row that is missing.

use super::cells::counts_up;
use super::table::{Suspect, Table};
use itertools::Itertools;

/// A first column without a heading must count this many rows to be dropped as one too many.
const LIKELY_ROW_NUMBERS: usize = 3;
/// Once it counts this many, it is not taken for a feature either.
const SURELY_ROW_NUMBERS: usize = 8;
/// How far the time between two rows may be from the usual one, as a share of that. It allows for
/// times that were rounded, such as 0, 33, 67, 100.
const TIME_TOLERANCE: f64 = 0.1;

/// What each row of a table stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rows {
    /// Steps, of which none may be left out.
    Steps,
    /// Samples, which may be a selection.
    Samples,
}

/// Drops those columns. `wanted` is the number of features.
pub fn drop_from(table: &mut Table, wanted: usize, rows: Rows) -> Result<(), String> {
    let has_spare_columns = table.width > wanted;
    // A doubtful heading such as `t` may be a feature's, unless its values always go up.
    let names_rows = |suspect: &&Suspect| {
        let rises = suspect.values.is_sorted_by(|one, next| one < next);
        suspect.meaning.is_certain || rises && (has_spare_columns || suspect.values.len() > 1)
    };
    let named = table.suspects.iter().filter(names_rows).collect_vec();
    for suspect in &named {
        check_spacing(suspect, &table.lines, rows)?;
    }
    let mut dropped = named.iter().map(|suspect| suspect.column).collect_vec();

    let features = table.width - dropped.len();
    if features < wanted && !named.is_empty() {
        let headings = named.iter().map(|suspect| title(suspect)).join(" and ");
        return Err(format!(
            "beside {headings}, its rows have {features} values, but {wanted} are needed; add the missing feature or, if that column is one, rename it"
        ));
    }
    let first_column = table.values.iter().step_by(table.width).copied();
    if !dropped.contains(&0) && counts_up(first_column) {
        let is_long = table.lines.len() >= SURELY_ROW_NUMBERS;
        if features == wanted + 1 && table.lines.len() >= LIKELY_ROW_NUMBERS {
            dropped.push(0);
        } else if features == wanted && wanted > 1 && is_long && !table.has_header {
            return Err(format!(
                "its first column counts the rows, and only {} values are beside it, where {wanted} are needed; add the missing feature or, if that column is one, name the columns in a header",
                wanted - 1
            ));
        }
    }
    if !dropped.is_empty() {
        let mut columns = (0..table.width).cycle();
        table.values.retain(|_| columns.next().is_some_and(|column| !dropped.contains(&column)));
        table.width -= dropped.len();
    }
    Ok(())
}

/// Refuses rows that are out of order, and steps that are left out.
fn check_spacing(suspect: &Suspect, lines: &[usize], rows: Rows) -> Result<(), String> {
    let values = &suspect.values;
    let gaps = values.iter().tuple_windows().map(|(one, next)| next - one).collect_vec();
    let is_count = !suspect.meaning.is_time && values.iter().all(|value| value.fract() == 0.0);
    let median =
        || gaps.iter().copied().sorted_by(f64::total_cmp).nth(gaps.len().saturating_sub(1) / 2);
    let usual = if is_count { 1.0 } else { median().unwrap_or(1.0) };
    let is_regular =
        |gap: f64| rows == Rows::Samples || (gap - usual).abs() <= TIME_TOLERANCE * usual;
    let Some(row) = gaps.iter().position(|&gap| gap <= 0.0 || !is_regular(gap)) else {
        return Ok(());
    };
    let cure = if gaps[row] <= 0.0 {
        "rows are taken in order, so sort them, and give each sample's steps a file of their own"
    } else if is_count {
        "each row is one step, so add a row for every step that is left out, or drop that column"
    } else {
        "each row is one step, so the times must be evenly spaced; add the missing rows, or drop that column"
    };
    let (title, from, to) = (title(suspect), values[row], values[row + 1]);
    Err(format!("line {}: {title} goes from {from} to {to}; {cure}", lines[row + 1]))
}

fn title(suspect: &Suspect) -> String {
    match &*suspect.heading {
        "" => "the unnamed column".into(),
        heading => format!("the column '{heading}'"),
    }
}
