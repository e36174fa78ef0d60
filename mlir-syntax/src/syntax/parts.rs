//! Files that hold several modules, as tests do.

use super::{is_line_break, line_breaks};

/// One module's share of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part<'a> {
    /// Its bytes, from the marker line that opens it.
    pub text: &'a [u8],
    /// How many lines of the file come before it.
    pub lines_before: usize,
}

/// Divides a file before each line that starts with `// -----`. The parts add up to the file.
pub fn split(text: &[u8]) -> Vec<Part<'_>> {
    let starts = memchr::memmem::find_iter(text, "// -----").filter_map(|marker| {
        let start = text[..marker].iter().rposition(|byte| !b" \t".contains(byte))?;
        is_line_break(text[start]).then_some(start + 1)
    });
    let (mut from, mut lines_before) = (0, 0);
    let part = |to| {
        let part = Part { text: &text[from..to], lines_before };
        (from, lines_before) = (to, lines_before + line_breaks(part.text));
        part
    };
    starts.chain([text.len()]).map(part).collect()
}
