//! What stands between tokens.

use super::{BYTE_ORDER_MARK, line_end};

/// A piece of text that has no meaning to MLIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trivia {
    /// Spaces and tabs.
    Space,
    /// One LF, CRLF or CR.
    LineBreak,
    /// From `//` up to the line break.
    Comment,
    /// UTF-8's mark, at the start of the text.
    ByteOrderMark,
}

impl Trivia {
    /// Divides text that holds no tokens.
    pub(crate) fn pieces(mut text: &[u8]) -> impl Iterator<Item = (Self, &[u8])> {
        std::iter::from_fn(move || {
            let (kind, length) = match text {
                [] => return None,
                [b'\r', b'\n', ..] => (Self::LineBreak, 2),
                [b'\r' | b'\n', ..] => (Self::LineBreak, 1),
                [b'/', ..] => (Self::Comment, line_end(text, 0)),
                _ if text.starts_with(BYTE_ORDER_MARK) => (Self::ByteOrderMark, 3),
                _ => (Self::Space, text.iter().take_while(|byte| !b"\r\n/".contains(byte)).count()),
            };
            Some((kind, text.split_off(..length)?))
        })
    }
}
