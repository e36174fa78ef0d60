//! Tables of numbers, as people, programs and spreadsheets save them.

mod cells;
mod headings;
mod row_names;
mod table;

pub use row_names::Rows;

use super::array::{Array, Kind};
use super::blocks::contiguous_runs;
use table::Table;

/// Reads a table. `width` is the number of columns that the caller hopes for; it only helps to tell
/// data from a column that numbers the rows.
pub fn read(bytes: &[u8], width: usize, rows: Rows) -> Result<Array, String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        return Err("it is not .npy, .npz, NIRData or CSV text".into());
    }
    let mut table = Table::parse(&text)?;
    table.drop_numeric_header()?;
    row_names::drop_from(&mut table, width, rows)?;
    let (shape, values) = (vec![table.values.len() / table.width, table.width], table.values);
    let whole = shape.clone();
    let read = move |ranges: &[_]| {
        Ok(contiguous_runs(&whole, ranges).flat_map(|run| &values[run]).copied().collect())
    };
    Ok(Array { shape, kind: Kind::Table, read: Box::new(read) })
}
