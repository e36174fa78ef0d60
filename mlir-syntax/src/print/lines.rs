//! Lines and indentation of a text.

use crate::syntax::{BYTE_ORDER_MARK, is_line_break, line_end};
use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

pub struct Lines<'a> {
    pub text: &'a [u8],
    /// Searching backwards instead would take quadratic time on one long line.
    breaks: OnceCell<Vec<usize>>,
}

/// How copied lines are indented.
#[derive(Clone, Copy)]
pub enum Shift<'a> {
    /// Lines that start with the first get the second in its place.
    Replace(&'a [u8], &'a [u8]),
    /// All lines get this.
    Align(&'a [u8]),
}

impl Shift<'_> {
    pub const NONE: Self = Self::Replace(b"", b"");

    pub fn is_none(self) -> bool {
        matches!(self, Self::Replace(from, to) if from == to)
    }
}

pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub fn has_line_break(text: &[u8]) -> bool {
    text.iter().copied().any(is_line_break)
}

/// The spaces and tabs that the text starts with.
pub fn leading_spaces(text: &[u8]) -> &[u8] {
    &text[..text.iter().take_while(|&&byte| is_space(byte)).count()]
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, breaks: OnceCell::new() }
    }

    /// The first line's ending.
    pub fn ending(&self) -> &'a [u8] {
        let end = line_end(self.text, 0);
        if end == self.text.len() { b"\n" } else { &self.text[end..self.past_break(end)] }
    }

    pub fn is_start(&self, at: usize) -> bool {
        let before = &self.text[..at];
        before.last().is_none_or(|&byte| is_line_break(byte)) || before == BYTE_ORDER_MARK
    }

    pub fn is_end(&self, at: usize) -> bool {
        self.text.get(at).is_none_or(|&byte| is_line_break(byte))
    }

    pub fn past_spaces(&self, at: usize) -> usize {
        at + leading_spaces(&self.text[at..]).len()
    }

    /// Skips the line break at `at`, if there is one.
    pub fn past_break(&self, at: usize) -> usize {
        match self.text[at..] {
            [b'\r', b'\n', ..] => at + 2,
            [b'\r' | b'\n', ..] => at + 1,
            _ => at,
        }
    }

    /// The start of the line, if only spaces come before `at` on it.
    pub fn head(&self, at: usize) -> Option<usize> {
        let spaces = self.text[..at].iter().rev().take_while(|&&byte| is_space(byte)).count();
        Some(at - spaces).filter(|&start| self.is_start(start))
    }

    /// The end of the line, if only spaces and a comment follow `at` on it.
    pub fn tail(&self, at: usize) -> Option<usize> {
        let next = self.past_spaces(at);
        (self.is_end(next) || self.text[next..].starts_with(b"//"))
            .then(|| line_end(self.text, next))
    }

    /// The indentation of the line that holds `at`.
    pub fn indent(&self, at: usize) -> &'a [u8] {
        let start = self.head(at).unwrap_or_else(|| {
            let breaks =
                self.breaks.get_or_init(|| memchr::memchr2_iter(b'\n', b'\r', self.text).collect());
            breaks[..breaks.partition_point(|&found| found < at)].last().map_or(0, |last| last + 1)
        });
        leading_spaces(&self.text[start..])
    }

    /// White space and comments, with each line that starts in the range indented anew.
    ///
    /// With `before_token`, so is a line that starts at the range's end.
    pub fn shifted(&self, range: Range<usize>, shift: Shift, before_token: bool) -> Cow<'a, [u8]> {
        let Range { start: mut at, end } = range;
        if shift.is_none() || !(self.is_start(at) || has_line_break(&self.text[at..end])) {
            return self.text[at..end].into();
        }
        let mut text = Vec::new();
        loop {
            if self.is_start(at) && (at < end || before_token) && !self.is_end(self.past_spaces(at))
            {
                let old = leading_spaces(&self.text[at..end]);
                let (from, to) = match shift {
                    Shift::Replace(from, to) if old.starts_with(from) => (from, to),
                    Shift::Replace(..) => (old, old),
                    Shift::Align(to) => (old, to),
                };
                text.extend(to);
                at += from.len();
            }
            let stop = line_end(&self.text[..end], at);
            let next = self.past_break(stop).min(end);
            text.extend(&self.text[at..next]);
            if stop == end {
                return text.into();
            }
            at = next;
        }
    }
}
