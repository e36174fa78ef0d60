//! Expressions, evaluated freely or into a destination.

use super::{Emitter, Variable};
use crate::diagnostics::Diagnostic;
use crate::dialect::{self as toy, Relation, TextType};
use crate::scalar::Scalar;
use crate::sources::Span;
use crate::syntax::ast::{Expression, ExpressionKind, Name, Operator, Place};
use melior::ir::Value;
use mlir_bridge::Number;
use mlir_bridge::dialect::arith;

impl<'s, 'c: 'a, 'a> Emitter<'s, 'c, 'a> {
    /// Evaluates into a destination, for an op that will convert the result itself.
    pub(super) fn value_for(
        &mut self,
        destination: Scalar,
        expression: &'s Expression,
    ) -> Option<Value<'c, 'a>> {
        self.evaluate(expression, Some(destination))
    }

    /// Evaluates into a destination, and gives a value of its type.
    pub(super) fn exactly(
        &mut self,
        destination: Scalar,
        expression: &'s Expression,
    ) -> Option<Value<'c, 'a>> {
        let value = self.value_for(destination, expression)?;
        let convert = || {
            self.at(expression.span)
                .value(toy::convert(destination.r#type(self.b.context()), value))
        };
        Some(if Scalar::of(value) == destination { value } else { convert() })
    }

    /// After an error any BOOL will do, so that the body is checked too.
    pub(super) fn condition(&mut self, expression: &'s Expression) -> Value<'c, 'a> {
        let value = self.evaluate(expression, None).and_then(|value| match Scalar::of(value) {
            Scalar::Bool => Some(value),
            other => self.report(
                Diagnostic::new(
                    expression.span,
                    format!("a condition must be BOOL, not {}", other.name()),
                )
                .help("compare it, as in `x NE 0`"),
            ),
        });
        value.unwrap_or_else(|| self.literal(expression.span, Scalar::Bool, 0.into()))
    }

    /// What PRINT takes: a scalar, a string or an INT8 array.
    pub(super) fn item(&mut self, expression: &'s Expression) -> Option<Value<'c, 'a>> {
        match &expression.kind {
            ExpressionKind::Text(text) => Some(self.at(expression.span).value(toy::text(text))),
            ExpressionKind::Read(Place { name, index: None })
                if self.variable(name)?.is_string() =>
            {
                let text = TextType::new(self.b.context()).ok()?;
                Some(self.at(name.span).value(toy::load(text.into(), &name.text)))
            }
            _ => self.evaluate(expression, None),
        }
    }

    pub(super) fn literal(&self, span: Span, scalar: Scalar, number: Number) -> Value<'c, 'a> {
        self.at(span).value(arith::constant(scalar.attribute(self.b.context(), number)))
    }

    pub(super) fn variable(&mut self, name: &Name) -> Option<Variable> {
        let found = self.variables.get(&name.text).copied();
        found.or_else(|| {
            let message = format!("`{}` is not declared", name.text);
            self.report(self.unknown(name, message, self.variables.names()))
        })
    }

    /// The checked index of an element, or `Some(None)` for a scalar.
    pub(super) fn index(
        &mut self,
        Place { name, index }: &'s Place,
        variable: Variable,
    ) -> Option<Option<Value<'c, 'a>>> {
        let misuse = |span, message: String| {
            Diagnostic::new(span, message).related(variable.declared, "declared here")
        };
        let (index, size) = match (index, variable.size) {
            (None, None) => return Some(None),
            (Some(index), Some(size)) => (index, size),
            (None, Some(_)) => {
                return self.report(misuse(
                    name.span,
                    format!("`{}` is an array, and needs an index here", name.text),
                ));
            }
            (Some(_), None) => {
                return self.report(misuse(name.span, format!("`{}` is not an array", name.text)));
            }
        };
        let value = self.integer(index, "an index")?;
        if let ExpressionKind::Literal(_, Number::Integer(literal)) = index.kind
            && !(0..size).contains(&literal)
        {
            return self.report(misuse(
                index.span,
                format!("index {literal} is outside `{}`, whose size is {size}", name.text),
            ));
        }
        Some(Some(self.at(index.span).value(toy::index(value, size))))
    }

    fn evaluate(
        &mut self,
        expression: &'s Expression,
        destination: Option<Scalar>,
    ) -> Option<Value<'c, 'a>> {
        let span = expression.span;
        match &expression.kind {
            ExpressionKind::Literal(scalar, number) => Some(self.literal(span, *scalar, *number)),
            ExpressionKind::Text(_) => self.report(Diagnostic::new(
                span,
                "a string can only be printed, or stored in a STRING or an INT8 array",
            )),
            ExpressionKind::Read(place) => self.read(place),
            ExpressionKind::Call(call) => self.call(call)?.result().or_else(|| {
                self.report(Diagnostic::new(
                    span,
                    format!("`{}` returns no value", call.callee.text),
                ))
            }),
            ExpressionKind::Same(inner) => self.evaluate(inner, destination),
            ExpressionKind::Negate(inner) => {
                let value = self.evaluate(inner, destination)?;
                let zero = self.literal(span, Scalar::of(value), 0.into());
                Some(self.combine(Operator::Sub, span, [zero, value], destination))
            }
            ExpressionKind::Not(inner) => {
                let value = self.integer(inner, "the operand of NOT")?;
                let zero = self.literal(span, Scalar::of(value), 0.into());
                Some(self.combine(Operator::Compare(Relation::Equal), span, [value, zero], None))
            }
            ExpressionKind::Chain(first, rest) => {
                let destination = destination.filter(|_| rest[0].0.is_arithmetic());
                let operand = |emitter: &mut Self, operand| match rest[0].0 {
                    Operator::And | Operator::Or | Operator::Xor => {
                        emitter.integer(operand, "an operand of AND, OR or XOR")
                    }
                    _ => emitter.evaluate(operand, destination),
                };
                let mut left = operand(self, first);
                for (operator, span, right) in rest {
                    left = left
                        .zip(operand(self, right))
                        .map(|pair| self.combine(*operator, *span, pair.into(), destination));
                }
                left
            }
        }
    }

    fn integer(&mut self, expression: &'s Expression, role: &str) -> Option<Value<'c, 'a>> {
        let value = self.evaluate(expression, None)?;
        match Scalar::of(value) {
            float if float.is_float() => self.report(Diagnostic::new(
                expression.span,
                format!("{role} must be an integer or a BOOL, not {}", float.name()),
            )),
            _ => Some(value),
        }
    }

    fn read(&mut self, place: &'s Place) -> Option<Value<'c, 'a>> {
        let (name, variable) = (&place.name, self.variable(&place.name)?);
        let index = self.index(place, variable)?;
        if index.is_none() && !variable.is_assigned {
            let error = Diagnostic::new(
                name.span,
                format!("`{}` is read before anything gives it a value", name.text),
            );
            return self.report(error.related(variable.declared, "declared here"));
        }
        Some(
            self.at(name.span).value(
                toy::load(variable.scalar.r#type(self.b.context()), &name.text).index(index),
            ),
        )
    }

    /// The arithmetic is done in the destination's type or, freely, in that of higher rank.
    fn combine(
        &self,
        operator: Operator,
        span: Span,
        [lhs, rhs]: [Value<'c, 'a>; 2],
        destination: Option<Scalar>,
    ) -> Value<'c, 'a> {
        let b = self.at(span);
        let result =
            destination.unwrap_or_else(|| Scalar::of(lhs).max(Scalar::of(rhs))).r#type(b.context());
        match operator {
            Operator::Add => b.value(toy::add(result, lhs, rhs)),
            Operator::Sub => b.value(toy::sub(result, lhs, rhs)),
            Operator::Mul => b.value(toy::mul(result, lhs, rhs)),
            Operator::Div => b.value(toy::div(result, lhs, rhs)),
            Operator::Rem => b.value(toy::rem(result, lhs, rhs)),
            Operator::And => b.value(toy::and(result, lhs, rhs)),
            Operator::Or => b.value(toy::or(result, lhs, rhs)),
            Operator::Xor => b.value(toy::xor(result, lhs, rhs)),
            Operator::Compare(relation) => b.value(toy::compare(lhs, rhs, relation)),
        }
    }
}
