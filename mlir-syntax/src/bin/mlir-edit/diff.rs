//! Unified diffs, as `patch` reads them.

use imara_diff::{Algorithm, Diff, Hunk, InternedInput, Token};
use std::io::{self, Write};
use std::ops::Range;

/// The unchanged lines that are shown on each side of a change.
const CONTEXT: u32 = 3;

/// Writes nothing if the texts are equal. They may be in any encoding.
pub fn write(writer: &mut dyn Write, name: &str, old: &[u8], new: &[u8]) -> io::Result<()> {
    let input = InternedInput::new(old, new);
    // This Myers bounds its search, as Git's does, so that many changes do not take quadratic time.
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let changes: Vec<Hunk> = diff.hunks().collect();
    if !changes.is_empty() {
        writeln!(writer, "--- {name}\n+++ {name}")?;
    }
    for group in changes.chunk_by(|one, next| next.before.start - one.before.end <= 2 * CONTEXT) {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let above = CONTEXT.min(first.before.start);
        let below = CONTEXT.min(input.before.len() as u32 - last.before.end);
        let before = first.before.start - above..last.before.end + below;
        let after = first.after.start - above..last.after.end + below;
        writeln!(writer, "@@ -{} +{} @@", span(&before), span(&after))?;

        let mut write_lines = |sign: u8, side: &[Token], lines: Range<u32>| {
            let mut tokens = side[lines.start as usize..lines.end as usize].iter();
            tokens.try_for_each(|&token| write_line(writer, sign, input.interner[token]))
        };
        let mut next = before.start;
        for change in group {
            write_lines(b' ', &input.before, next..change.before.start)?;
            write_lines(b'-', &input.before, change.before.clone())?;
            write_lines(b'+', &input.after, change.after.clone())?;
            next = change.before.end;
        }
        write_lines(b' ', &input.before, next..before.end)?;
    }
    Ok(())
}

fn write_line(writer: &mut dyn Write, sign: u8, line: &[u8]) -> io::Result<()> {
    let ending = if line.ends_with(b"\n") { "" } else { "\n\\ No newline at end of file\n" };
    [&[sign], line, ending.as_bytes()].iter().try_for_each(|part| writer.write_all(part))
}

/// The first line and the number of lines. An empty span is named by the line before it.
fn span(lines: &Range<u32>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        length => format!("{},{length}", lines.start + 1),
    }
}
