//! Checks a program and builds its IR, in one walk over the syntax tree.
//!
//! A method that finds an error notes it and gives `None`. The walk goes on, to find the others.

mod expressions;
mod functions;
mod imports;
mod statements;

use crate::diagnostics::{self, Diagnostic};
use crate::dialect as toy;
use crate::scalar::Scalar;
use crate::scopes::Scopes;
use crate::sources::{SourceFile, Span};
use crate::syntax::ast::{Item, Name};
use functions::Known;
use imports::Unit;
use melior::Context;
use melior::ir::{Location, Module};
use mlir_bridge::Builder;
use std::collections::HashMap;
use std::path::PathBuf;

struct Emitter<'s, 'c, 'a> {
    files: &'s [SourceFile],
    units: &'s [Unit],
    /// Where functions go.
    top: Builder<'c, 'a>,
    /// Where the next op goes.
    b: Builder<'c, 'a>,
    variables: Scopes<'s, Variable>,
    /// The functions that the current file knows so far.
    functions: HashMap<&'s str, Known<'s>>,
    errors: Vec<Diagnostic>,
}

#[derive(Clone, Copy)]
struct Variable {
    declared: Span,
    scalar: Scalar,
    size: Option<i64>,
    /// Something earlier in the text gives it a value.
    is_assigned: bool,
    is_read_only: bool,
}

/// The IR of a file and all that it imports, and their paths. Or else the errors, ready to print.
pub fn module(context: &Context, root: SourceFile) -> Result<(Module<'_>, Vec<PathBuf>), String> {
    let (files, units, mut errors) = imports::load(root);
    let module = Module::new(Location::new(context, &files[0].name, 1, 1));
    if errors.is_empty() {
        let top = Builder::at_end(module.body(), Location::new(context, &files[0].name, 1, 1));
        let mut emitter = Emitter {
            files: &files,
            units: &units,
            top,
            b: top,
            variables: Scopes::new(),
            functions: HashMap::new(),
            errors,
        };
        (0..units.len()).for_each(|index| emitter.unit(index));
        errors = emitter.errors;
    }
    match errors.is_empty() {
        true => Ok((module, files.into_iter().map(|file| file.path).collect())),
        false => Err(diagnostics::render(errors, &files)),
    }
}

impl<'s, 'c: 'a, 'a> Emitter<'s, 'c, 'a> {
    fn unit(&mut self, index: usize) {
        let Unit { syntax, imports, .. } = &self.units[index];
        self.functions.clear();
        if !syntax.is_module {
            self.b = self.top.enter(self.top.insert(toy::program()), 0, &[]);
        }
        for item in &syntax.items {
            match item {
                Item::Import(name) => self.import(imports[&name.text], name.span),
                Item::Function(function) => self.function(function),
                Item::Statement(statement) => _ = self.statement(statement),
            }
        }
        if !syntax.is_module {
            let (span, status) = &syntax.exit;
            let status = status.as_ref().and_then(|status| self.value_for(Scalar::Int32, status));
            self.at(*span).insert(toy::exit().status(status));
        }
        self.resolve_calls();
    }

    /// The builder, with a source location.
    fn at(&self, span: Span) -> Builder<'c, 'a> {
        let file = &self.files[span.file];
        let (line, before) = file.line_of(span.start);
        self.b.at(Location::new(self.b.context(), &file.name, line, before.len() + 1))
    }

    /// An error about a name, which suggests a known one that is spelt much like it.
    fn unknown(
        &self,
        name: &Name,
        message: String,
        known: impl Iterator<Item = &'s str>,
    ) -> Diagnostic {
        let error = Diagnostic::new(name.span, message);
        // A search for every error would take quadratic time.
        let is_shown = self.errors.len() < diagnostics::MOST_SHOWN;
        match is_shown.then(|| diagnostics::most_alike(&name.text, known)).flatten() {
            Some(alike) => error.help(format!("did you mean `{alike}`?")),
            None => error,
        }
    }

    fn report<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.errors.push(error);
        None
    }
}
