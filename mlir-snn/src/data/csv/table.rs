//! Splits text into a table of numbers and the header above it.

use super::cells::{Marks, counts_up, delimiter, is_bare_integer, is_missing, number};
use super::headings::{Meaning, check_order, is_heading, meaning};
use itertools::Itertools;

/// A first row that counts at least this many columns is a header, whatever follows it.
const SURELY_COLUMN_NUMBERS: usize = 8;
/// In a table of at most this many columns, a first row that counts them is as likely to be spikes.
const NARROW: usize = 2;

#[derive(Default)]
pub struct Table {
    pub values: Vec<f32>,
    pub width: usize,
    /// The line that each row is on.
    pub lines: Vec<usize>,
    /// Some row of text above the numbers spans the table.
    pub has_header: bool,
    /// The columns whose headings suggest that they only number or time the rows.
    pub suspects: Vec<Suspect>,
    /// The empty columns on the left.
    margin: usize,
    marks: Marks,
    /// How each column of a narrow table spells its numbers, below the first row.
    spellings: [Spelling; NARROW],
}

pub struct Suspect {
    pub column: usize,
    pub heading: String,
    pub meaning: Meaning,
    /// An `f32` has too few digits for the times of a long recording.
    pub values: Vec<f64>,
}

#[derive(Clone, Copy, Default)]
struct Spelling {
    /// Some cell is like `1`.
    has_bare_integer: bool,
    /// Some cell is a whole number like `1.0` or `True`.
    has_dressed_integer: bool,
}

/// The rows of text above the numbers.
#[derive(Default)]
struct Above {
    headings: Vec<Vec<String>>,
    /// The last comment, which is where `numpy.savetxt` puts a header.
    comment: Vec<String>,
}

impl Table {
    pub fn parse(text: &str) -> Result<Self, String> {
        let delimiter = delimiter(text);
        let mut builder = csv::ReaderBuilder::new();
        let mut reader = builder
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .from_reader(text.as_bytes());
        let (mut table, mut record) = (Self::default(), csv::StringRecord::new());
        let (mut line, mut counted) = (1, 0);
        let mut above = Above::default();
        while reader.read_record(&mut record).map_err(|error| error.to_string())? {
            // The reader's own count is off after blank lines and with bare CRs.
            let rest = &text[record.position().map_or(0, |position| position.byte() as usize)..];
            let start = text.len() - rest.trim_start_matches(['\r', '\n']).len();
            let passed = &text[counted..start];
            line += passed.matches('\n').count()
                + passed.split('\r').skip(1).filter(|rest| !rest.starts_with('\n')).count();
            counted = start;
            if table.add_digits(line, record.as_byte_record()) {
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
            let Some(first) = cells.first() else { continue };
            if first.starts_with("# ") || *first == "#" {
                let words = cells.iter().map(|cell| cell.trim_start_matches(['#', ' ']));
                above.comment = words.skip_while(|word| word.is_empty()).map(Into::into).collect();
            } else if table.values.is_empty() && is_heading(&cells, delimiter) {
                above.headings.push(cells.into_iter().map(Into::into).collect());
            } else {
                table.add_row(line, &cells, &above)?;
            }
        }
        if table.values.is_empty() {
            return Err("it has no rows of numbers".into());
        }
        table.marks.check(delimiter)?;
        above.headings.last().map(|last| check_order(last)).transpose()?;
        Ok(table)
    }

    /// Takes a full row of single digits, as most rows of spikes are, without the checks of others.
    fn add_digits(&mut self, line: usize, row: &csv::ByteRecord) -> bool {
        let digits = row.as_slice();
        let fits = self.margin == 0
            && self.width > NARROW
            && self.suspects.is_empty()
            && row.len() == self.width
            && digits.iter().all(u8::is_ascii_digit)
            && row.iter().all(|cell| cell.len() == 1);
        if fits {
            self.values.extend(digits.iter().map(|digit| f32::from(digit - b'0')));
            self.lines.push(line);
        }
        fits
    }

    fn add_row(&mut self, line: usize, cells: &[&str], above: &Above) -> Result<(), String> {
        let headings = above.headings.last().map_or(&[][..], Vec::as_slice);
        let is_headed =
            |column: usize| headings.len() == cells.len() && !headings[column].is_empty();
        let margin = cells
            .iter()
            .enumerate()
            .take_while(|&(column, cell)| cell.is_empty() && !is_headed(column))
            .count();
        if margin < self.margin {
            return Err(format!("line {}, column {} is empty", self.lines[0], margin + 1));
        }
        if self.values.is_empty() {
            (self.margin, self.width) = (margin, cells.len() - margin);
            self.name_columns(above);
        }
        self.lines.push(line);
        let skipped = self.margin;
        for (column, cell) in cells.iter().enumerate().skip(skipped) {
            let place = || format!("line {line}, column {}", column + 1);
            match number::<f32>(cell) {
                Some(value) if value.is_finite() => self.values.push(value),
                Some(_) => return Err(format!("{}: '{cell}' is not a finite number", place())),
                None if cell.is_empty() => return Err(format!("{} is empty", place())),
                None if is_missing(cell) => {
                    return Err(format!(
                        "{}: '{cell}' is not a number; fill in the missing value",
                        place()
                    ));
                }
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
        let (found, width, first_line) = (cells.len() - skipped, self.width, self.lines[0]);
        if found != width {
            return Err(format!(
                "line {line} has {found} values, but line {first_line} has {width}"
            ));
        }
        for suspect in &mut self.suspects {
            suspect.values.extend(number::<f64>(cells[skipped + suspect.column]));
        }
        if width <= NARROW && line != first_line {
            let values = &self.values[self.values.len() - width..];
            for (spelling, cell, value) in
                itertools::izip!(&mut self.spellings, &cells[skipped..], values)
            {
                spelling.has_bare_integer |= is_bare_integer(cell);
                spelling.has_dressed_integer |= !is_bare_integer(cell) && value.fract() == 0.0;
            }
        }
        Ok(())
    }

    /// Takes the names of the columns from the rows of text that span the table. There may be
    /// several, such as one of names and one of units.
    fn name_columns(&mut self, above: &Above) {
        let spans = |row: &&Vec<String>| row.len() == self.margin + self.width;
        let mut rows = above.headings.iter().filter(spans).collect_vec();
        self.has_header = !rows.is_empty();
        // A longer row may be the header of a table whose last column is empty, and a comment may
        // be a header too. Either may as well be a sentence, so their words are mere hints.
        let longer = above.headings.last().filter(|row| row.len() > self.margin + self.width);
        if !self.has_header {
            rows.extend(longer.or(Some(&above.comment).filter(spans)));
        }
        if rows.is_empty() {
            return;
        }
        let suspect = |column: usize| {
            let names = rows.iter().map(|row| &row[self.margin + column]);
            let heading = names.filter(|name| !name.is_empty()).join(" ");
            let mut meaning = meaning(&heading)?;
            meaning.is_certain &= self.has_header;
            Some(Suspect { column, heading, meaning, values: Vec::new() })
        };
        self.suspects = (0..self.width).filter_map(suspect).collect();
    }

    /// pandas names columns 0, 1, 2 and so on, which looks like data.
    pub fn drop_numeric_header(&mut self) -> Result<(), String> {
        let (first, rest) = self.values.split_at(self.width);
        if self.has_header || rest.is_empty() || !counts_up(first.iter().copied()) {
            return Ok(());
        }
        let first_decimal = self.marks.first_line();
        let is_header = if self.width <= NARROW {
            // pandas writes a column of floats or bools without any bare integer.
            let spellings = &self.spellings[..self.width];
            let dressed = spellings.iter().filter(|column| !column.has_bare_integer).collect_vec();
            if first[0] != 0.0 || first_decimal == Some(self.lines[0]) || dressed.is_empty() {
                return Ok(());
            }
            dressed.len() == NARROW || dressed.iter().any(|column| column.has_dressed_integer)
        } else {
            let is_spikes = rest.iter().all(|&value| value == 0.0 || value == 1.0);
            self.width >= SURELY_COLUMN_NUMBERS || is_spikes || first_decimal > Some(self.lines[0])
        };
        if !is_header {
            return Err(format!(
                "line {} counts its columns, so it may be a header or data; name the columns in a header above the data",
                self.lines[0]
            ));
        }
        self.values.drain(..self.width);
        self.lines.remove(0);
        self.suspects.clear();
        Ok(())
    }
}
