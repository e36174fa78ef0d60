//! Tokens, with their brackets matched.

use super::{BYTE_ORDER_MARK, Kind, Trivia, is_line_break, lexer, line_breaks};
use std::io::{self, Write};
use std::ops::Range;

/// Any text as tokens, trivia and matched brackets.
///
/// Tokens are numbered from 0, and the last is always [`Kind::End`]. A bracket that has a partner
/// is the parent of the tokens between them.
///
/// ```
/// use mlir_syntax::{Kind, Tree};
///
/// let tree = Tree::parse("call @f(%x) // why\n");
/// let top: Vec<_> = tree.siblings(0..tree.end()).map(|token| tree.kind(token)).collect();
/// assert_eq!(top, [Kind::Word, Kind::Symbol, Kind::Open]);
/// assert_eq!(tree.partner(2), Some(4));
/// assert_eq!(tree.leading(tree.end()), b" // why\n");
/// ```
pub struct Tree {
    text: Vec<u8>,
    tokens: Vec<Token>,
    /// For each depth, the first token that goes deeper.
    first_deeper: Vec<u32>,
}

struct Token {
    start: u32,
    end: u32,
    /// The token itself, if it has no partner.
    partner: u32,
    kind: Kind,
}

/// A place in a text. Both count from 1, and columns count bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

impl Tree {
    /// The most bytes that are divided into tokens. Any more stay in the text, as the last token.
    pub const LONGEST: usize = u32::MAX as usize - 1;

    /// Reads any bytes at all, in linear time and without recursion.
    pub fn parse(text: impl Into<Vec<u8>>) -> Self {
        let whole = text.into();
        let text = &whole[..whole.len().min(Self::LONGEST)];
        let mut tokens = Vec::<Token>::with_capacity(text.len().min(1 << 26) / 4);
        let mut first_deeper = Vec::new();
        let mut open = Vec::<(u32, &[u8])>::new();
        let mut at = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        loop {
            let (start, index) = (lexer::skip_trivia(text, at), tokens.len() as u32);
            let (kind, mut end) = lexer::token(text, start, matches!(open.last(), Some((_, b"<"))));
            let (mut partner, mut within) = (index, 0);
            match kind {
                Kind::Open => open.push((index, &text[start..end])),
                Kind::Close => {
                    if let Some(opener) = close(&mut open, &text[start..end]) {
                        (partner, tokens[opener as usize].partner) = (opener, index);
                    }
                }
                Kind::Attribute | Kind::Type if text.get(end) == Some(&b'<') => {
                    (end, within) = lexer::body_end(text, end);
                }
                _ => {}
            }
            if open.len() + within > first_deeper.len() {
                first_deeper.resize(open.len() + within, index);
            }
            tokens.push(Token { start: start as u32, end: end as u32, partner, kind });
            if kind == Kind::End {
                return Self { text: whole, tokens, first_deeper };
            }
            at = end;
        }
    }

    /// The text that was parsed.
    pub fn source(&self) -> &[u8] {
        &self.text
    }

    /// Writes each token after its trivia, which gives the text back.
    pub fn write(&self, mut writer: impl Write) -> io::Result<()> {
        (0..=self.end()).try_for_each(|token| {
            self.trivia(token).try_for_each(|(_, piece)| writer.write_all(piece))?;
            writer.write_all(self.text(token))
        })
    }

    /// The [`Kind::End`] token.
    pub fn end(&self) -> usize {
        self.tokens.len() - 1
    }

    /// The token's kind. It is [`Kind::End`] for any number past the last token.
    pub fn kind(&self, token: usize) -> Kind {
        self.tokens.get(token).map_or(Kind::End, |token| token.kind)
    }

    /// The token's byte range.
    pub fn span(&self, token: usize) -> Range<usize> {
        let Token { start, end, kind, .. } = self.tokens[token];
        start as usize..if kind == Kind::End { self.text.len() } else { end as usize }
    }

    /// The byte range of one or more tokens.
    pub fn span_of(&self, tokens: Range<usize>) -> Range<usize> {
        self.span(tokens.start).start..self.span(tokens.end - 1).end
    }

    /// The token's bytes.
    pub fn text(&self, token: usize) -> &[u8] {
        &self.text[self.span(token)]
    }

    /// The `<…>` of a dialect's attribute or type. Parse it to see what is in it.
    pub fn body(&self, token: usize) -> Option<&[u8]> {
        let text =
            matches!(self.kind(token), Kind::Attribute | Kind::Type).then(|| self.text(token))?;
        Some(&text[memchr::memchr(b'<', text)?..])
    }

    /// Whether there is such a token, with this text.
    pub fn is(&self, token: usize, text: &str) -> bool {
        token < self.end() && self.text(token) == text.as_bytes()
    }

    /// The bytes between the token and the one before.
    pub fn leading(&self, token: usize) -> &[u8] {
        let start = token.checked_sub(1).map_or(0, |previous| self.span(previous).end);
        &self.text[start..self.span(token).start]
    }

    /// [`Self::leading`], in pieces.
    pub fn trivia(&self, token: usize) -> impl Iterator<Item = (Trivia, &[u8])> {
        Trivia::pieces(self.leading(token))
    }

    /// The bracket that matches this one.
    pub fn partner(&self, token: usize) -> Option<usize> {
        Some(self.tokens.get(token)?.partner as usize).filter(|&partner| partner != token)
    }

    /// The token after this one, and after all that it encloses.
    pub fn next_sibling(&self, token: usize) -> usize {
        self.partner(token).unwrap_or(token).max(token) + 1
    }

    /// The tokens in the range that no bracket in it encloses, without closing brackets.
    pub fn siblings(&self, tokens: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(tokens.start), |&token| Some(self.next_sibling(token)))
            .take_while(move |&token| token < tokens.end)
    }

    /// The token that holds the byte, or else the next one.
    pub fn token_at(&self, offset: usize) -> usize {
        self.tokens.partition_point(|token| token.end as usize <= offset).min(self.end())
    }

    /// The first token at which more than `depth` brackets are open.
    pub fn deeper_than(&self, depth: usize) -> Option<usize> {
        self.first_deeper.get(depth).map(|&token| token as usize)
    }

    /// The line and column of a byte, in time linear in its offset.
    pub fn position(&self, offset: usize) -> Position {
        let before = &self.text[..offset];
        let before = before.strip_prefix(BYTE_ORDER_MARK).unwrap_or(before);
        let column = before.iter().rev().take_while(|&&byte| !is_line_break(byte)).count() + 1;
        Position { line: line_breaks(before) + 1, column }
    }
}

/// Takes the bracket that `closer` matches off the stack.
fn close(open: &mut Vec<(u32, &[u8])>, closer: &[u8]) -> Option<u32> {
    let opener: &[u8] = match closer {
        b">" => return open.pop().map(|(token, _)| token),
        b")" => b"(",
        b"]" => b"[",
        b"}" => b"{",
        _ => b"{-#",
    };
    // A `<` that is still open here was a comparison.
    while open.pop_if(|(_, text)| *text == b"<").is_some() {}
    open.pop_if(|(_, text)| *text == opener).map(|(token, _)| token)
}
