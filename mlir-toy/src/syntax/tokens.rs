//! Tokens, and the parser's place among them.

use super::ast::Name;
use crate::diagnostics::Diagnostic;
use crate::scalar::Scalar;
use crate::sources::{SourceFile, Span};
use logos::Logos;
use std::collections::HashSet;

/// Blocks, brackets and prefix operators may be nested this deep, all counted together.
const DEEPEST: usize = 250;

/// With the names of the scalar types, these can never be names.
const RESERVED: &[&str] = &["DCL", "DECLARE", "TRUE", "FALSE", "PRINT", "EXIT"];

/// A declaration may claim one of these, which is then a name for the rest of the file.
const SOFT: &[&str] = &[
    "ABORT", "AND", "CALL", "CONTINUE", "ELIF", "ELSE", "EQ", "ERROR", "FOR", "FUNCTION", "GET",
    "IF", "IMPORT", "MAIN", "MODULE", "NE", "NOT", "OR", "RETURN", "STRING", "XOR",
];

#[derive(Logos, Clone, Copy, PartialEq, Eq)]
#[logos(skip r"[ \t\n\x0b\x0c]+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
pub enum Kind {
    #[regex("[A-Za-z][A-Za-z0-9_]*")]
    Word,
    #[regex("[0-9]+")]
    Integer,
    #[regex(r"[0-9]+(\.[0-9]+(E-?[0-9]+)?|E-?[0-9]+)")]
    Float,
    #[regex(r#""[^"]*""#)]
    Text,
    #[regex(r"[-+*/%<>=;:,(){}\[\]]|<=|>=")]
    Sign,
    Stray,
    End,
}

pub type Parsed<T> = Result<T, Diagnostic>;

pub struct Parser<'s> {
    pub file: &'s SourceFile,
    lexer: logos::Lexer<'s, Kind>,
    pub kind: Kind,
    pub span: Span,
    /// The token before this one.
    pub last: Span,
    claimed: HashSet<&'s str>,
    depth: usize,
    /// The `{` that have been passed and not closed.
    pub open_braces: usize,
    pub errors: Vec<Diagnostic>,
}

impl<'s> Parser<'s> {
    pub fn new(file: &'s SourceFile, index: usize) -> Self {
        let span = Span { file: index, start: 0, end: 0 };
        let lexer = Kind::lexer(&file.text);
        let mut parser = Self {
            file,
            lexer,
            kind: Kind::End,
            span,
            last: span,
            claimed: HashSet::new(),
            depth: 0,
            open_braces: 0,
            errors: Vec::new(),
        };
        parser.advance();
        parser
    }

    pub fn text(&self) -> &'s str {
        &self.file.text[self.span.range()]
    }

    /// Moves on, and gives the span of the token that it passed.
    pub fn advance(&mut self) -> Span {
        match self.text() {
            "{" => self.open_braces += 1,
            "}" => self.open_braces = self.open_braces.saturating_sub(1),
            _ => {}
        }
        self.last = self.span;
        self.kind = self.lexer.next().map_or(Kind::End, |kind| kind.unwrap_or(Kind::Stray));
        let range =
            if self.kind == Kind::End { self.last.end..self.last.end } else { self.lexer.span() };
        self.span = Span { start: range.start, end: range.end, ..self.span };
        self.last
    }

    /// Whether the token is this sign or keyword.
    pub fn at(&self, text: &str) -> bool {
        self.text() == text && (self.claimed.is_empty() || !self.claimed.contains(text))
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.at(text).then(|| self.advance()).is_some()
    }

    pub fn expect(&mut self, text: &str) -> Parsed<Span> {
        if self.at(text) { Ok(self.advance()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub fn at_name(&self) -> bool {
        self.could_be_name() && (!SOFT.contains(&self.text()) || self.claimed.contains(self.text()))
    }

    fn could_be_name(&self) -> bool {
        self.kind == Kind::Word
            && !RESERVED.contains(&self.text())
            && Scalar::named(self.text()).is_none()
    }

    pub fn name(&mut self) -> Parsed<Name> {
        match self.at_name() {
            true => Ok(Name { text: self.text().into(), span: self.advance() }),
            false => Err(self.unexpected("a name")),
        }
    }

    /// The name in a declaration, which may be a soft keyword.
    pub fn new_name(&mut self) -> Parsed<Name> {
        if self.could_be_name() && SOFT.contains(&self.text()) {
            self.claimed.insert(self.text());
        }
        self.name()
    }

    /// Parses one level deeper.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == DEEPEST {
            return Err(Diagnostic::new(
                self.last,
                format!("this is nested more than {DEEPEST} deep, the limit"),
            ));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Items with commas between them, perhaps none, and then the closing sign.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn unexpected(&self, expected: &str) -> Diagnostic {
        let first = self.text().chars().next().unwrap_or_default();
        let error = |message: String| Diagnostic::new(self.span, message);
        let follows_digit = self.last.end == self.span.start
            && self.file.text[..self.last.end].ends_with(|last: char| last.is_ascii_digit());
        let error = match self.kind {
            Kind::End => error(format!("expected {expected}, found the end of the file")),
            Kind::Stray if first == '"' => Diagnostic::new(
                Span { end: self.span.start + 1, ..self.span },
                "this string is never closed",
            ),
            Kind::Stray => error(format!("stray character {first:?}")),
            Kind::Text => error(format!("expected {expected}, found a string")),
            _ if self.claimed.contains(self.text()) => {
                error(format!("expected {expected}, found the name `{}`", self.text()))
            }
            _ => error(format!("expected {expected}, found `{:.40}`", self.text())),
        };
        match first {
            '.' => error.help("a float is written as 1.0, 0.5, 1E3 or 1E-3"),
            'e' | 'E' if follows_digit => error.help("a float is written as 1.0, 0.5, 1E3 or 1E-3"),
            _ if self.at("RETURN") => error.help("RETURN can only end a function"),
            _ if self.at("EXIT") => error.help("EXIT can only end the main program"),
            _ => error,
        }
    }
}
