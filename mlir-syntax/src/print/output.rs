//! The text being written, and the line that it has reached.

use super::lines::{is_space, leading_spaces};
use crate::syntax::BYTE_ORDER_MARK;

pub struct Output<'a> {
    pub text: Vec<u8>,
    pub line_ending: &'a [u8],
    line_start: usize,
}

impl<'a> Output<'a> {
    pub fn new(line_ending: &'a [u8], capacity: usize) -> Self {
        Self { text: Vec::with_capacity(capacity), line_ending, line_start: 0 }
    }

    pub fn push(&mut self, text: &[u8]) {
        if let Some(last) = memchr::memrchr2(b'\n', b'\r', text) {
            self.line_start = self.text.len() + last + 1;
        } else if self.text.is_empty() && text.starts_with(BYTE_ORDER_MARK) {
            self.line_start = BYTE_ORDER_MARK.len();
        }
        self.text.extend_from_slice(text);
    }

    pub fn end_line(&mut self) {
        self.push(self.line_ending);
    }

    /// Takes back the spaces at the end, and returns whether the line is then empty.
    pub fn trim(&mut self) -> bool {
        while self.text.pop_if(|byte| is_space(*byte)).is_some() {}
        self.text.len() == self.line_start
    }

    /// Goes to a line that holds only `indent`.
    pub fn start_line(&mut self, indent: &[u8]) {
        if !self.trim() {
            self.end_line();
        }
        self.push(indent);
    }

    pub fn indent(&self) -> Vec<u8> {
        leading_spaces(&self.text[self.line_start..]).into()
    }

    /// Puts a line above the current one, where a comment can swallow nothing.
    pub fn insert_line(&mut self, line: &[u8]) {
        let current = self.text.split_off(self.line_start);
        self.push(line);
        self.end_line();
        self.push(&current);
    }
}
