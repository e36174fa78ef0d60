//! The files of a program, as text.

use std::ops::Range;
use std::path::{Path, PathBuf};

pub struct SourceFile {
    pub path: PathBuf,
    /// The path, as messages and locations give it.
    pub name: String,
    /// With `\n` for each line ending.
    pub text: String,
    /// Some bytes were not UTF-8, and are U+FFFD in the text.
    pub is_lossy: bool,
    line_starts: Vec<usize>,
}

/// Bytes of one of a program's files.
#[derive(Clone, Copy)]
pub struct Span {
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

impl SourceFile {
    pub fn new(path: &Path, bytes: &[u8]) -> Self {
        let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let line_starts =
            [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { path: path.into(), name: path.to_string_lossy().into(), text, is_lossy, line_starts }
    }

    /// The number of the offset's line, from 1, and the text before it on that line.
    pub fn line_of(&self, offset: usize) -> (usize, &str) {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        (line, &self.text[self.line_starts[line - 1]..offset])
    }
}

impl Span {
    /// From this span's start to the other's end.
    pub fn to(self, other: Self) -> Self {
        Self { end: other.end, ..self }
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}
