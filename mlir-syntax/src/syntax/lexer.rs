//! Where each token ends. The rules are upstream's, but no text is an error.

use super::line_end;

/// What a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A keyword, an op's name or a builtin type: `arith.addi`, `to`, `f32`.
    Word,
    /// `42`, `0x2a` or `4.2e+1`, without a sign.
    Number,
    /// A string with its quotes. If it has no closing quote, it ends with its line.
    String,
    /// `%name`, or `%name#1`.
    Value,
    /// `^name`.
    Label,
    /// `@name` or `@"name"`.
    Symbol,
    /// `#alias`, or `#dialect.name<…>` with its body, whose rules are the dialect's own.
    Attribute,
    /// `!alias`, or `!dialect.name<…>` with its body.
    Type,
    /// `(`, `[`, `{`, `<` or `{-#`.
    Open,
    /// `)`, `]`, `}`, `#-}`, or a `>` that has a `<`.
    Close,
    /// `->`, `<=`, `>=`, or any other single byte.
    Punctuation,
    /// The empty token at the end of every text, which the last trivia comes before.
    End,
}

/// The offset past any white space and comments.
pub(super) fn skip_trivia(text: &[u8], mut at: usize) -> usize {
    loop {
        match text.get(at) {
            Some(b' ' | b'\t' | b'\n' | b'\r' | 0) => at += 1,
            Some(b'/') if text.get(at + 1) == Some(&b'/') => at = line_end(text, at),
            _ => return at,
        }
    }
}

/// The kind and the end of the token at `at`. A `>` closes only `in_angles`.
///
/// A dialect's body is left for [`body_end`].
pub(super) fn token(text: &[u8], at: usize, in_angles: bool) -> (Kind, usize) {
    let next = at + 1;
    match text[at..] {
        [] => (Kind::End, at),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => (Kind::Word, skip(text, next, in_word)),
        [b'0'..=b'9', ..] => (Kind::Number, number_end(text, at)),
        [b'"', ..] => (Kind::String, string_end(text, at)),
        [b'%', ..] => {
            let end = name_end(text, next);
            match text[end..] {
                [b'#', b'0'..=b'9', ..] => (Kind::Value, name_end(text, end + 1)),
                _ => (Kind::Value, end),
            }
        }
        [b'^', ..] => (Kind::Label, name_end(text, next)),
        [b'@', b'"', ..] => (Kind::Symbol, string_end(text, next)),
        [b'@', ..] => (Kind::Symbol, skip(text, next, in_word)),
        [b'{', b'-', b'#', ..] => (Kind::Open, at + 3),
        [b'#', b'-', b'}', ..] => (Kind::Close, at + 3),
        [b'#', ..] => (Kind::Attribute, name_end(text, next)),
        [b'!', ..] => (Kind::Type, name_end(text, next)),
        [b'>', ..] if in_angles => (Kind::Close, next),
        [b'-', b'>', ..] | [b'<' | b'>', b'=', ..] => (Kind::Punctuation, at + 2),
        [b'(' | b'[' | b'{' | b'<', ..] => (Kind::Open, next),
        [b')' | b']' | b'}', ..] => (Kind::Close, next),
        _ => (Kind::Punctuation, next),
    }
}

/// The end of the `<…>` at `at`, and how deep its brackets go. In there, `//` is no comment.
pub(super) fn body_end(text: &[u8], mut at: usize) -> (usize, usize) {
    let (mut depth, mut deepest) = (0, 0);
    while at < text.len() {
        match text[at..] {
            [b'"', ..] => at = string_end(text, at) - 1,
            [b'-', b'>', ..] => at += 1,
            [b'(' | b'[' | b'{' | b'<', ..] => {
                depth += 1;
                deepest = deepest.max(depth);
            }
            [b')' | b']' | b'}' | b'>', ..] => depth -= 1,
            _ => {}
        }
        at += 1;
        if depth == 0 {
            break;
        }
    }
    (at, deepest)
}

fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

fn skip(text: &[u8], at: usize, belongs: impl Fn(u8) -> bool) -> usize {
    at + text[at..].iter().take_while(|&&byte| belongs(byte)).count()
}

fn digits_end(text: &[u8], at: usize) -> usize {
    skip(text, at, |byte| byte.is_ascii_digit())
}

fn name_end(text: &[u8], at: usize) -> usize {
    match text.get(at) {
        Some(b'0'..=b'9') => digits_end(text, at),
        _ => skip(text, at, |byte| in_word(byte) || byte == b'-'),
    }
}

fn number_end(text: &[u8], at: usize) -> usize {
    if matches!(text[at..], [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit()) {
        return skip(text, at + 2, |byte| byte.is_ascii_hexdigit());
    }
    let whole = digits_end(text, at);
    if text.get(whole) != Some(&b'.') {
        return whole;
    }
    let fraction = digits_end(text, whole + 1);
    match text[fraction..] {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
            digits_end(text, fraction + 2)
        }
        _ => fraction,
    }
}

fn string_end(text: &[u8], quote: usize) -> usize {
    let mut at = quote + 1;
    while let Some(length) = memchr::memchr3(b'"', b'\\', b'\n', &text[at..]) {
        at += length;
        match text[at..] {
            [b'"', ..] => return at + 1,
            [b'\n', ..] => return at,
            [b'\\', b'"' | b'\\', ..] => at += 2,
            _ => at += 1,
        }
    }
    text.len()
}
