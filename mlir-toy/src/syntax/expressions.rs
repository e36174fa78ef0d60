//! The grammar of expressions.

use super::ast::{Call, Expression, ExpressionKind, Operator, Place};
use super::tokens::{Kind, Parsed, Parser};
use crate::diagnostics::Diagnostic;
use crate::dialect::Relation;
use crate::scalar::Scalar;
use crate::sources::Span;

/// Each binary operator, and how tightly it binds.
const OPERATORS: &[(&str, u8, Operator)] = &[
    ("*", 7, Operator::Mul),
    ("/", 7, Operator::Div),
    ("%", 7, Operator::Rem),
    ("+", 6, Operator::Add),
    ("-", 6, Operator::Sub),
    ("<", 5, Operator::Compare(Relation::Less)),
    ("<=", 5, Operator::Compare(Relation::LessOrEqual)),
    (">", 5, Operator::Compare(Relation::Greater)),
    (">=", 5, Operator::Compare(Relation::GreaterOrEqual)),
    ("EQ", 4, Operator::Compare(Relation::Equal)),
    ("NE", 4, Operator::Compare(Relation::Unequal)),
    ("AND", 3, Operator::And),
    ("XOR", 2, Operator::Xor),
    ("OR", 1, Operator::Or),
];

impl Parser<'_> {
    pub fn expression(&mut self) -> Parsed<Expression> {
        self.binding_above(0)
    }

    pub fn place(&mut self) -> Parsed<Place> {
        let name = self.name()?;
        let index = self.eat("[").then(|| self.enclosed("]")).transpose()?;
        Ok(Place { name, index })
    }

    /// What follows CALL.
    pub fn call(&mut self) -> Parsed<Call> {
        let callee = self.name()?;
        self.expect("(")?;
        Ok(Call { callee, arguments: self.nested(|parser| parser.list(")", Self::expression))? })
    }

    /// An expression whose operators all bind more tightly than `floor`.
    fn binding_above(&mut self, floor: u8) -> Parsed<Expression> {
        let mut left = self.operand()?;
        while let Some((level, _)) = self.operator().filter(|&(level, _)| level > floor) {
            let mut rest = Vec::new();
            while let Some((_, operator)) = self.operator().filter(|&(found, _)| found == level) {
                if matches!(operator, Operator::Compare(_)) && !rest.is_empty() {
                    return Err(Diagnostic::new(self.span, "comparisons do not chain")
                        .help("use AND, or parentheses"));
                }
                rest.push((operator, self.advance(), self.binding_above(level)?));
            }
            left = Expression {
                span: left.span.to(self.last),
                kind: ExpressionKind::Chain(left.into(), rest),
            };
        }
        Ok(left)
    }

    fn operator(&self) -> Option<(u8, Operator)> {
        OPERATORS
            .iter()
            .find(|(text, ..)| self.at(text))
            .map(|&(_, level, operator)| (level, operator))
    }

    fn operand(&mut self) -> Parsed<Expression> {
        let start = self.span;
        let is_negative = self.eat("-");
        let token = self.kind;
        let kind = match token {
            Kind::Integer | Kind::Float => self.number(start, is_negative)?,
            _ if is_negative => ExpressionKind::Negate(self.nested(Self::operand)?.into()),
            Kind::Text => self.string()?,
            _ if self.eat("+") => ExpressionKind::Same(self.nested(Self::operand)?.into()),
            _ if self.eat("NOT") => ExpressionKind::Not(self.nested(Self::operand)?.into()),
            _ if self.eat("(") => ExpressionKind::Same(self.enclosed(")")?),
            _ if self.eat("TRUE") => ExpressionKind::Literal(Scalar::Bool, 1.into()),
            _ if self.eat("FALSE") => ExpressionKind::Literal(Scalar::Bool, 0.into()),
            _ if self.eat("CALL") => ExpressionKind::Call(self.call()?),
            _ if self.at_name() => ExpressionKind::Read(self.place()?),
            _ => return Err(self.unexpected("an expression")),
        };
        Ok(Expression { span: start.to(self.last), kind })
    }

    fn enclosed(&mut self, close: &str) -> Parsed<Box<Expression>> {
        let inner = self.nested(Self::expression)?;
        self.expect(close).map(|_| inner.into())
    }

    fn number(&mut self, start: Span, is_negative: bool) -> Parsed<ExpressionKind> {
        let text = [if is_negative { "-" } else { "" }, self.text()].concat();
        let (scalar, number) = match self.kind {
            Kind::Integer => (Scalar::Int64, text.parse::<i64>().ok().map(Into::into)),
            _ => (
                Scalar::Float64,
                text.parse::<f64>().ok().filter(|value| value.is_finite()).map(Into::into),
            ),
        };
        let span = start.to(self.advance());
        let too_large =
            || Diagnostic::new(span, format!("this number does not fit {}", scalar.name()));
        Ok(ExpressionKind::Literal(scalar, number.ok_or_else(too_large)?))
    }

    fn string(&mut self) -> Parsed<ExpressionKind> {
        let (text, span) = (self.text().trim_matches('"'), self.advance());
        if self.file.is_lossy && text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(
                Diagnostic::new(span, "this string is not UTF-8").help("save the file as UTF-8")
            );
        }
        Ok(ExpressionKind::Text(text.into()))
    }
}
