//! The lossless syntax layer. It knows no dialect, and needs no MLIR.

mod lexer;
mod parts;
mod tree;
mod trivia;

pub use lexer::Kind;
pub use parts::{Part, split};
pub use tree::{Position, Tree};
pub use trivia::Trivia;

pub(crate) const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub(crate) fn is_line_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// The offset of the first line break from `at` on, or else of the text's end.
pub(crate) fn line_end(text: &[u8], at: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |length| at + length)
}

/// How many lines end in the text, with LF, CRLF or CR.
pub(crate) fn line_breaks(text: &[u8]) -> usize {
    memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n")).count()
}
