//! Statements, and the variables that they declare.

use super::{Emitter, Variable};
use crate::diagnostics::Diagnostic;
use crate::dialect as toy;
use crate::scalar::Scalar;
use crate::sources::Span;
use crate::syntax::ast::{
    Declaration, Expression, ExpressionKind, Loop, Name, Place, Statement, StatementKind,
};
use melior::ir::{OperationRef, Type, Value};
use mlir_bridge::{Constant, Elements, Shaped};
use std::mem::replace;

impl<'s, 'c: 'a, 'a> Emitter<'s, 'c, 'a> {
    pub(super) fn statement(&mut self, Statement { span, kind }: &'s Statement) -> Option<()> {
        let b = self.at(*span);
        match kind {
            StatementKind::Declare(declaration) => self.declaration(*span, declaration),
            StatementKind::Assign(place, value) => self.assignment(*span, place, value)?,
            StatementKind::Get(place) => {
                let variable = self.writable(&place.name)?;
                let index = self.index(place, variable)?;
                let value = b.value(toy::get(variable.scalar.r#type(b.context())));
                b.insert(toy::assign(value, &place.name.text).index(index));
            }
            StatementKind::Call(call) => _ = self.call(call),
            StatementKind::Abort => _ = b.insert(toy::abort()),
            StatementKind::Print { items, to_error, continued } => {
                let items: Vec<_> = items.iter().flat_map(|item| self.item(item)).collect();
                b.insert(toy::print(&items).to_error(*to_error).continued(*continued));
            }
            StatementKind::If { arms, otherwise } => {
                let op = b.insert(toy::r#if(self.condition(&arms[0].0), 2 * (arms.len() - 1)));
                self.within(op, 0, &[], |emitter| emitter.block(&arms[0].1));
                for (pair, (condition, body)) in arms.iter().enumerate().skip(1) {
                    self.within(op, 2 * pair, &[], |emitter| {
                        _ = emitter
                            .at(condition.span)
                            .insert(toy::test(emitter.condition(condition)))
                    });
                    self.within(op, 2 * pair + 1, &[], |emitter| emitter.block(body));
                }
                otherwise
                    .as_ref()
                    .inspect(|body| self.within(op, 1, &[], |emitter| emitter.block(body)));
            }
            StatementKind::For(r#loop) => self.r#loop(*span, r#loop),
        }
        Some(())
    }

    /// Declares a parameter or a loop counter.
    pub(super) fn bind(
        &mut self,
        scalar: Scalar,
        name: &'s Name,
        value: Value<'c, 'a>,
        parameter: Option<u16>,
    ) {
        let b = self.at(name.span);
        b.insert(toy::declare(&name.text, scalar.r#type(b.context())).parameter(parameter));
        b.insert(toy::assign(value, &name.text));
        self.declare(
            name,
            Variable {
                declared: name.span,
                scalar,
                size: None,
                is_assigned: true,
                is_read_only: true,
            },
        );
    }

    fn block(&mut self, statements: &'s [Statement]) {
        statements.iter().for_each(|statement| _ = self.statement(statement));
    }

    /// Fills one of the op's regions, which is a scope.
    fn within(
        &mut self,
        op: OperationRef<'c, 'a>,
        region: usize,
        arguments: &[Type<'c>],
        fill: impl FnOnce(&mut Self),
    ) {
        let inner = self.b.enter(op, region, arguments);
        let (outer, scope) = (replace(&mut self.b, inner), self.variables.enter());
        fill(self);
        self.variables.leave(scope);
        self.b = outer;
    }

    fn r#loop(&mut self, span: Span, Loop { scalar, counter, start, end, step, body }: &'s Loop) {
        // After an error any value will do, so that the body is checked too.
        let [start, end, step] = [Some(start), Some(end), step.as_ref()].map(|bound| {
            bound
                .and_then(|bound| self.exactly(*scalar, bound))
                .unwrap_or_else(|| self.literal(span, *scalar, 1.into()))
        });
        let op = self.at(span).insert(toy::r#for(start, end, step));
        self.within(op, 0, &[scalar.r#type(self.b.context())], |emitter| {
            emitter.bind(*scalar, counter, emitter.b.arguments()[0], None);
            emitter.block(body);
        });
    }

    fn declaration(
        &mut self,
        span: Span,
        Declaration { scalar, name, size, initial }: &'s Declaration,
    ) {
        let b = self.at(span);
        let values = initial.as_deref().unwrap_or_default();
        let table = table(*scalar, values).filter(|_| Some(values.len() as i64) <= *size);
        let elements = table.map(|table| Elements::dense(b.context(), &table));
        b.insert(
            toy::declare(&name.text, scalar.r#type(b.context())).size(*size).initial(elements),
        );
        let variable = Variable {
            declared: name.span,
            scalar: *scalar,
            size: *size,
            is_assigned: initial.is_some(),
            is_read_only: false,
        };
        let values = if elements.is_some() { &[] } else { values };
        let room = if values.first().is_some_and(|first| variable.takes_as_text(first)) {
            1
        } else {
            size.unwrap_or(1)
        };
        for (position, value) in (0..room).zip(values) {
            if variable.takes_as_text(value) && position == 0 {
                self.item(value).map(|text| b.insert(toy::assign(text, &name.text)));
            } else if let Some(stored) = self.value_for(*scalar, value) {
                let index = size.map(|size| {
                    b.value(toy::index(
                        self.literal(value.span, Scalar::Int64, position.into()),
                        size,
                    ))
                });
                b.insert(toy::assign(stored, &name.text).index(index));
            }
        }
        if let Some(surplus) = values.get(room as usize) {
            self.errors.push(Diagnostic::new(
                surplus.span,
                format!("`{}` has no room for this initialiser", name.text),
            ));
        }
        self.declare(name, variable);
    }

    fn declare(&mut self, name: &'s Name, variable: Variable) {
        if let Err(earlier) = self.variables.declare(&name.text, variable) {
            let error = Diagnostic::new(name.span, format!("`{}` is already declared", name.text));
            self.errors.push(error.related(earlier.declared, "the earlier declaration"));
        }
    }

    fn assignment(&mut self, span: Span, place: &'s Place, value: &'s Expression) -> Option<()> {
        let variable = self.writable(&place.name)?;
        let (index, value) = match place.index.is_none() && variable.takes_as_text(value) {
            true => (Some(None), self.item(value)),
            false => (self.index(place, variable), self.value_for(variable.scalar, value)),
        };
        self.at(span).insert(toy::assign(value?, &place.name.text).index(index?));
        Some(())
    }

    fn writable(&mut self, name: &Name) -> Option<Variable> {
        let variable = self.variable(name)?;
        if variable.is_read_only {
            let error = Diagnostic::new(
                name.span,
                format!("`{}` is a parameter or a loop counter, and cannot be changed", name.text),
            );
            return self.report(error.related(variable.declared, "declared here"));
        }
        self.variables.get(&name.text)?.is_assigned = true;
        Some(variable)
    }
}

/// Several literals make one constant, which is far less code than a store for each.
fn table(scalar: Scalar, values: &[Expression]) -> Option<Constant> {
    let number = |value: &Expression| match value.kind {
        ExpressionKind::Literal(_, number) => Some(scalar.convert(number)),
        _ => None,
    };
    let numbers: Vec<_> = values.iter().map(number).collect::<Option<_>>()?;
    (numbers.len() > 1)
        .then(|| Constant::from_numbers(Shaped::new(scalar.element(), &[numbers.len()]), numbers))
}

impl Variable {
    pub(super) fn is_string(self) -> bool {
        self.scalar == Scalar::Int8 && self.size.is_some()
    }

    fn takes_as_text(self, value: &Expression) -> bool {
        self.is_string() && matches!(value.kind, ExpressionKind::Text(_))
    }
}
