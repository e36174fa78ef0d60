//! Tables of numbers, as people, programs and spreadsheets save them.

use super::array::{Array, Kind};
use super::blocks::contiguous_runs;
use itertools::Itertools;

/// A first row that counts at least this many columns is a header, whatever follows it.
const SURELY_COLUMN_NUMBERS: usize = 8;

/// Reads a table. `width` is the number of columns that the caller hopes for; it only tells whether
/// a first column that numbers the rows is data.
pub fn read(bytes: &[u8], width: usize) -> Result<Array, String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        return Err("it is not .npy, .npz, NIRData or CSV text".into());
    }
    let mut table = Table::parse(&text)?;
    table.drop_numeric_header()?;
    table.drop_index_column(width);
    let (shape, values) = (vec![table.values.len() / table.width, table.width], table.values);
    let whole = shape.clone();
    let read = move |ranges: &[_]| {
        Ok(contiguous_runs(&whole, ranges).flat_map(|run| &values[run]).copied().collect())
    };
    Ok(Array { shape, kind: Kind::Table, read: Box::new(read) })
}

#[derive(Default)]
struct Table {
    values: Vec<f32>,
    width: usize,
    /// The empty columns on the left.
    margin: usize,
    first_line: usize,
    /// The first cell of the last row of text above the numbers, if that row spans the table.
    header: Option<String>,
    marks: Marks,
}

/// The first use of each decimal mark, as a line and a cell.
#[derive(Default)]
struct Marks {
    point: Option<(usize, String)>,
    comma: Option<(usize, String)>,
    /// Some comma cannot be a separator of thousands.
    comma_is_decimal: bool,
}

impl Table {
    fn parse(text: &str) -> Result<Self, String> {
        let delimiter = delimiter(text);
        let mut builder = csv::ReaderBuilder::new();
        let mut reader = builder
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .from_reader(text.as_bytes());
        let (mut table, mut record) = (Self::default(), csv::StringRecord::new());
        let (mut line, mut counted) = (1, 0);
        let mut headings: Vec<String> = Vec::new();
        while reader.read_record(&mut record).map_err(|error| error.to_string())? {
            // The reader's own count is off after blank lines and with bare CRs.
            let rest = &text[record.position().map_or(0, |position| position.byte() as usize)..];
            let start = text.len() - rest.trim_start_matches(['\r', '\n']).len();
            let passed = &text[counted..start];
            line += passed.matches('\n').count()
                + passed.split('\r').skip(1).filter(|rest| !rest.starts_with('\n')).count();
            counted = start;
            if table.add_digits(record.as_byte_record()) {
                continue;
            }

            let mut cells: Vec<_> = record
                .iter()
                .map(str::trim)
                .filter(|cell| delimiter != b' ' || !cell.is_empty())
                .collect();
            cells.truncate(
                cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1),
            );
            if cells.first().is_none_or(|cell| cell.starts_with("# ") || *cell == "#") {
                continue;
            }
            if table.values.is_empty() && is_heading(&cells, delimiter) {
                headings = cells.into_iter().map(Into::into).collect();
            } else {
                table.add_row(line, &cells, &headings)?;
            }
        }
        if table.values.is_empty() {
            return Err("it has no rows of numbers".into());
        }
        table.header = headings
            .get(table.margin)
            .filter(|_| headings.len() == table.margin + table.width)
            .cloned();
        table.marks.check(delimiter)?;
        check_order(&headings)?;
        Ok(table)
    }

    /// Takes a full row of single digits, as most rows of spikes are, without the checks of others.
    fn add_digits(&mut self, row: &csv::ByteRecord) -> bool {
        let digits = row.as_slice();
        let fits = self.margin == 0
            && row.len() == self.width
            && digits.iter().all(u8::is_ascii_digit)
            && row.iter().all(|cell| cell.len() == 1);
        if fits {
            self.values.extend(digits.iter().map(|digit| f32::from(digit - b'0')));
        }
        fits
    }

    fn add_row(&mut self, line: usize, cells: &[&str], headings: &[String]) -> Result<(), String> {
        let is_headed =
            |column: usize| headings.len() == cells.len() && !headings[column].is_empty();
        let margin = cells
            .iter()
            .enumerate()
            .take_while(|&(column, cell)| cell.is_empty() && !is_headed(column))
            .count();
        if margin < self.margin {
            return Err(format!("line {}, column {} is empty", self.first_line, margin + 1));
        }
        if self.values.is_empty() {
            (self.margin, self.width, self.first_line) = (margin, cells.len() - margin, line);
        }
        let skipped = self.margin;
        for (column, cell) in cells.iter().enumerate().skip(skipped) {
            let place = || format!("line {line}, column {}", column + 1);
            match number(cell) {
                Some(value) if value.is_finite() => self.values.push(value),
                Some(_) => return Err(format!("{}: '{cell}' is not a finite number", place())),
                None if cell.is_empty() => return Err(format!("{} is empty", place())),
                None => {
                    return Err(format!(
                        "{}: '{}' is not a number",
                        place(),
                        cell.chars().take(40).collect::<String>()
                    ));
                }
            }
            self.marks.note(line, cell);
        }
        let (found, Self { width, first_line, .. }) = (cells.len() - skipped, &*self);
        if found != *width {
            return Err(format!(
                "line {line} has {found} values, but line {first_line} has {width}"
            ));
        }
        Ok(())
    }

    /// pandas names columns 0, 1, 2 and so on, which looks like data.
    fn drop_numeric_header(&mut self) -> Result<(), String> {
        let (first, rest) = self.values.split_at(self.width);
        if self.header.is_some()
            || rest.is_empty()
            || self.width < 3
            || !counts_up(first.iter().copied())
        {
            return Ok(());
        }
        let is_spikes = rest.iter().all(|&value| value == 0.0 || value == 1.0);
        let decimals_come_later =
            self.marks.point.iter().chain(&self.marks.comma).map(|(line, _)| *line).min()
                > Some(self.first_line);
        if self.width < SURELY_COLUMN_NUMBERS && !is_spikes && !decimals_come_later {
            return Err(format!(
                "line {} counts its columns, so it may be a header or data; name the columns in a header above the data",
                self.first_line
            ));
        }
        self.values.drain(..self.width);
        Ok(())
    }

    fn drop_index_column(&mut self, wanted: usize) {
        let column = || self.values.iter().step_by(self.width).copied();
        let is_named = self.header.as_ref().is_some_and(|name| {
            let word =
                name.split(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
            ["", "index", "sample", "step", "t", "time", "timestep"]
                .contains(&&*word.to_lowercase())
        });
        let is_index = is_named && column().is_sorted_by(|one, next| one < next)
            || column().len() >= 3 && counts_up(column());
        if self.width == wanted + 1 && is_index {
            self.values =
                self.values.chunks(self.width).flat_map(|row| &row[1..]).copied().collect();
            self.width = wanted;
        }
    }
}

impl Marks {
    fn note(&mut self, line: usize, cell: &str) {
        if cell.contains('.') {
            self.point.get_or_insert_with(|| (line, cell.into()));
        } else if let Some((whole, fraction)) = cell.split_once(',') {
            self.comma.get_or_insert_with(|| (line, cell.into()));
            let whole = whole.trim_start_matches(['-', '+']);
            self.comma_is_decimal |=
                fraction.len() != 3 || whole.len() > 3 || whole.starts_with('0');
        }
    }

    fn check(&self, delimiter: u8) -> Result<(), String> {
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
fn delimiter(text: &str) -> u8 {
    let is_data = |line: &&str| {
        let first = line.split([',', ';', '\t', '|', ' ', '"']).find(|cell| !cell.is_empty());
        first.is_some_and(|cell| number(cell).is_some())
    };
    let last = text.rsplit(['\r', '\n']).find(is_data).unwrap_or_default();
    let unquoted: String = last.trim_matches(' ').split('"').step_by(2).collect();
    b";\t|, "
        .iter()
        .copied()
        .find(|&candidate| unquoted.contains(char::from(candidate)))
        .unwrap_or(b',')
}

/// A title or a header. A row of numbers with a slip in it is neither.
fn is_heading(cells: &[&str], delimiter: u8) -> bool {
    let numbers: Vec<_> = cells.iter().filter_map(|cell| number(cell)).collect();
    let texts = cells.iter().filter(|cell| !cell.is_empty()).count() - numbers.len();
    let starts_with_text = number(cells[0]).is_none();
    let names_index = starts_with_text
        && numbers.len() + 1 == cells.len()
        && numbers.len() >= 3
        && counts_up(numbers.iter().copied());
    let is_pandas = cells[0].is_empty() && matches!(cells[1..], ["0"] | ["0", "1"]);
    // A title falls apart at its spaces or commas, and may have a number or a date in it.
    let is_title =
        starts_with_text && (texts > numbers.len() || delimiter == b' ' && cells[0].len() > 1);
    numbers.is_empty() || names_index || is_pandas || is_title
}

/// Columns are taken by position, so a header that numbers them in another order is ambiguous.
fn check_order(headings: &[String]) -> Result<(), String> {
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

/// 0, 1, 2 and so on, or the same from 1.
fn counts_up(values: impl Iterator<Item = f32> + Clone) -> bool {
    matches!(values.clone().next(), Some(0.0 | 1.0))
        && values.tuple_windows().all(|(one, next)| next == one + 1.0)
}

fn number(cell: &str) -> Option<f32> {
    match cell {
        "0" => Some(0.0),
        "1" => Some(1.0),
        _ if cell.eq_ignore_ascii_case("false") => Some(0.0),
        _ if cell.eq_ignore_ascii_case("true") => Some(1.0),
        _ => cell
            .parse()
            .or_else(|_| cell.replacen(',', ".", 1).replace('\u{2212}', "-").parse())
            .ok(),
    }
}
