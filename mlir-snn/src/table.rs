//! Text in columns.

use itertools::Itertools;

pub fn format<const N: usize>(
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    const WIDEST: usize = 60;
    let rows = [header.map(String::from)].into_iter().chain(rows).collect_vec();
    let width = |column: usize| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(WIDEST)
    };
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).join("  ")
    };
    rows.iter().map(|row| line(row).trim_end().to_string()).join("\n")
}
