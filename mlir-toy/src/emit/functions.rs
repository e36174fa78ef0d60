//! Functions: their declarations, bodies and calls.

use super::Emitter;
use crate::diagnostics::Diagnostic;
use crate::dialect as toy;
use crate::scalar::Scalar;
use crate::scopes::Scopes;
use crate::sources::Span;
use crate::syntax::ast::{Body, Call, Function};
use melior::ir::Type;
use melior::ir::r#type::FunctionType;
use mlir_bridge::View;
use std::mem::replace;

/// What a file knows of a function's name.
#[derive(Default)]
pub struct Known<'s> {
    prototype: Option<&'s Function>,
    definition: Option<&'s Function>,
    first_call: Option<Span>,
}

impl<'s, 'c: 'a, 'a> Emitter<'s, 'c, 'a> {
    pub(super) fn import(&mut self, unit: usize, at: Span) {
        for function in self.units[unit].syntax.definitions().filter(|_| unit != at.file) {
            self.declare_function(function, at);
        }
    }

    pub(super) fn function(&mut self, function: &'s Function) {
        self.declare_function(function, function.name.span);
        let Some(body) = &function.body else { return };
        let context = self.b.context();
        let parameters: Vec<_> =
            function.parameters.iter().map(|(scalar, _)| scalar.r#type(context)).collect();
        let result: Option<Type> = function.result.map(|scalar| scalar.r#type(context));
        // Only a module that is compiled on its own has callers outside.
        let is_public = function.name.span.file == 0 && self.units[0].syntax.is_module;

        let (top, symbol) =
            (self.top.at(self.at(function.name.span).location()), self.symbol(function));
        let op = toy::func(&symbol, FunctionType::new(context, &parameters, result.as_slice()));
        let inner = top.enter(
            top.insert(op.sym_visibility((!is_public).then_some("private"))),
            0,
            &parameters,
        );
        let outer = (replace(&mut self.b, inner), replace(&mut self.variables, Scopes::new()));
        for (position, ((scalar, name), value)) in
            (1..).zip(function.parameters.iter().zip(inner.arguments()))
        {
            self.bind(*scalar, name, value, u16::try_from(position).ok());
        }
        self.body(function, body);
        (self.b, self.variables) = outer;
    }

    fn body(
        &mut self,
        function: &'s Function,
        Body { statements, end: (span, value) }: &'s Body,
    ) -> Option<()> {
        statements.iter().for_each(|statement| _ = self.statement(statement));
        let name = &function.name;
        let value = match (function.result, value) {
            (Some(scalar), Some(value)) => Some(self.exactly(scalar, value)?),
            (None, None) => None,
            (Some(scalar), None) => {
                let error = Diagnostic::new(
                    *span,
                    format!("`{}` must return a value of type {}", name.text, scalar.name()),
                );
                self.report(error.related(name.span, "declared here"))?
            }
            (None, Some(value)) => {
                let error = Diagnostic::new(
                    value.span,
                    format!("`{}` has no result type, so it returns no value", name.text),
                );
                self.report(error.related(name.span, "declared here"))?
            }
        };
        self.at(*span).insert(toy::r#return().value(value));
        Some(())
    }

    pub(super) fn call(
        &mut self,
        Call { callee, arguments }: &'s Call,
    ) -> Option<toy::CallOp<'c, 'a>> {
        let Some(known) = self.functions.get_mut(&*callee.text) else {
            let message = format!("there is no function `{}` before here", callee.text);
            return self.report(self.unknown(callee, message, self.functions.keys().copied()));
        };
        known.first_call.get_or_insert(callee.span);
        let function = known.definition.or(known.prototype)?;
        if function.parameters.len() != arguments.len() {
            let (wanted, given) = (function.parameters.len(), arguments.len());
            let noun = if wanted == 1 { "argument" } else { "arguments" };
            let message = format!("`{}` takes {wanted} {noun}, but is given {given}", callee.text);
            return self.report(
                Diagnostic::new(callee.span, message).related(function.name.span, "declared here"),
            );
        }
        let pairs = function.parameters.iter().zip(arguments);
        let inputs: Vec<_> =
            pairs.map(|((scalar, _), argument)| self.exactly(*scalar, argument)).collect();
        let inputs: Vec<_> = inputs.into_iter().collect::<Option<_>>()?;
        let (symbol, result) =
            (self.symbol(function), function.result.map(|scalar| scalar.r#type(self.b.context())));
        View::cast(self.at(callee.span).insert(toy::call(&inputs, &symbol).result(result)))
    }

    /// Reports the functions that the file calls and never defines.
    pub(super) fn resolve_calls(&mut self) {
        for (name, known) in &self.functions {
            if let Known { prototype: Some(prototype), definition: None, first_call: Some(call) } =
                known
            {
                let error =
                    Diagnostic::new(*call, format!("`{name}` is called, but never defined"));
                self.errors.push(error.related(prototype.name.span, "its prototype"));
            }
        }
    }

    /// Makes a function known. `at` is its name, or the import that brings it.
    fn declare_function(&mut self, function: &'s Function, at: Span) -> Option<()> {
        let name = &*function.name.text;
        let known = self.functions.entry(name).or_default();
        let earlier = known.definition.or(known.prototype);
        let (slot, noun) = match function.body {
            Some(_) => (&mut known.definition, "definition"),
            None => (&mut known.prototype, "prototype"),
        };
        let first = *slot.get_or_insert(function);
        let signature = |found: &Function| {
            (
                found.parameters.iter().map(|(scalar, _)| *scalar).collect::<Vec<Scalar>>(),
                found.result,
            )
        };
        if name == "main" && at.file == function.name.span.file {
            self.report(Diagnostic::new(at, "the name `main` is taken by the main program"))
        } else if !std::ptr::eq(first, function) {
            self.report(
                Diagnostic::new(at, format!("`{name}` has a second {noun}"))
                    .related(first.name.span, "the first is here"),
            )
        } else {
            let earlier = earlier.filter(|earlier| signature(earlier) != signature(function))?;
            self.report(
                Diagnostic::new(at, format!("`{name}` has another signature than before"))
                    .related(earlier.name.span, "declared here"),
            )
        }
    }

    /// A prototype has the symbol of its definition, which may come from a later import.
    fn symbol(&self, function: &Function) -> String {
        let (unit, name) = (&self.units[function.name.span.file], &function.name.text);
        let imported = unit.imports.values().map(|&index| &self.units[index]);
        let owner = [unit].into_iter().chain(imported).find(|unit| unit.defined.contains(name));
        format!("{}{name}", owner.unwrap_or(unit).prefix)
    }
}
