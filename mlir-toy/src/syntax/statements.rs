//! The grammar of files, functions and statements. After an error it goes on at the next statement.

use super::ast::{
    Body, Declaration, Expression, File, Function, Item, Loop, Statement, StatementKind,
};
use super::tokens::{Kind, Parsed, Parser};
use crate::diagnostics::Diagnostic;
use crate::scalar::Scalar;
use crate::sources::{SourceFile, Span};

/// Parses the file that has this index in its program. The tree is whole only without errors.
pub fn parse(file: &SourceFile, index: usize) -> (File, Vec<Diagnostic>) {
    let mut parser = Parser::new(file, index);
    (parser.file(), parser.errors)
}

impl Parser<'_> {
    fn file(&mut self) -> File {
        let is_module = self.at("MODULE");
        if is_module || self.at("MAIN") {
            self.terminated(|parser| Ok(parser.advance()));
        }
        let (mut items, mut exit) = (Vec::new(), None);
        while self.kind != Kind::End {
            if let Some((span, _)) = exit.take() {
                self.errors.push(
                    Diagnostic::new(self.span, "nothing can follow EXIT")
                        .related(span, "the program ends here"),
                );
            }
            match self.at("EXIT") && !is_module {
                true => exit = self.terminated(Self::ending),
                false => items.extend(self.terminated(|parser| parser.item(is_module))),
            }
        }
        File { is_module, items, exit: exit.unwrap_or((self.last, None)) }
    }

    /// Parses something and its `;`. After an error, skips to the end of that statement.
    fn terminated<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Option<T> {
        let level = self.open_braces;
        let error = match parse(self).and_then(|parsed| self.semicolon().map(|()| parsed)) {
            Ok(parsed) => return Some(parsed),
            Err(error) => error,
        };
        self.errors.push(error);
        let ends_here = |parser: &mut Self| {
            parser.open_braces == level && (parser.eat(";") || (level > 0 && parser.at("}")))
        };
        while self.kind != Kind::End && !ends_here(self) {
            self.advance();
        }
        None
    }

    /// One that is missing at the end of a line is reported there, and the next line is still read.
    fn semicolon(&mut self) -> Parsed<()> {
        let ends_line = self.file.text[self.last.end..self.span.start].contains('\n');
        if !(ends_line && (self.kind == Kind::Word || self.at("}"))) {
            return self.expect(";").map(drop);
        }
        let gap = Span { start: self.last.end, ..self.last };
        self.errors.push(Diagnostic::new(gap, "expected `;` at the end of this line"));
        Ok(())
    }

    fn item(&mut self, is_module: bool) -> Parsed<Item> {
        Ok(match () {
            () if self.eat("IMPORT") => Item::Import(self.name()?),
            () if self.eat("FUNCTION") => Item::Function(self.function()?),
            () if is_module => return Err(self.unexpected("FUNCTION or IMPORT in a module")),
            () => Item::Statement(self.statement()?),
        })
    }

    fn function(&mut self) -> Parsed<Function> {
        let name = self.new_name()?;
        self.expect("(")?;
        let parameters = self.list(")", |parser| Ok((parser.scalar()?, parser.new_name()?)))?;
        let result = self.eat(":").then(|| self.scalar()).transpose()?;
        let body = self.eat("{").then(|| self.body()).transpose()?;
        Ok(Function { name, parameters, result, body })
    }

    fn body(&mut self) -> Parsed<Body> {
        let statements = self.statements(|parser| parser.at("RETURN"));
        if !self.at("RETURN") {
            return Err(self.unexpected("RETURN to end the function"));
        }
        let end = self.ending()?;
        self.semicolon()?;
        self.expect("}").map_err(|error| error.related(end.0, "RETURN ends the function"))?;
        Ok(Body { statements, end })
    }

    /// EXIT or RETURN, and any value.
    fn ending(&mut self) -> Parsed<(Span, Option<Expression>)> {
        Ok((self.advance(), (!self.at(";")).then(|| self.expression()).transpose()?))
    }

    fn block(&mut self) -> Parsed<Vec<Statement>> {
        self.expect("{")?;
        let statements = self.nested(|parser| Ok(parser.statements(|_| false)))?;
        self.expect("}").map(|_| statements)
    }

    fn statements(&mut self, is_over: fn(&Self) -> bool) -> Vec<Statement> {
        let mut statements = Vec::new();
        while self.kind != Kind::End && !self.at("}") && !is_over(self) {
            statements.extend(self.terminated(Self::statement));
        }
        statements
    }

    fn statement(&mut self) -> Parsed<Statement> {
        let span = self.span;
        let kind = match () {
            () if self.eat("DCL") || self.eat("DECLARE") => StatementKind::Declare(Declaration {
                scalar: Scalar::Float64,
                name: self.new_name()?,
                size: None,
                initial: None,
            }),
            () if self.at("STRING") || Scalar::named(self.text()).is_some() => {
                StatementKind::Declare(self.declaration()?)
            }
            () if self.at("PRINT") || self.at("ERROR") => self.print()?,
            () if self.eat("GET") => StatementKind::Get(self.place()?),
            () if self.eat("CALL") => StatementKind::Call(self.call()?),
            () if self.eat("ABORT") => StatementKind::Abort,
            () if self.eat("IF") => self.conditional()?,
            () if self.eat("FOR") => StatementKind::For(self.r#loop()?.into()),
            () if self.at_name() => {
                let place = self.place()?;
                self.expect("=")?;
                StatementKind::Assign(place, self.expression()?)
            }
            () => return Err(self.unexpected("a statement")),
        };
        Ok(Statement { span, kind })
    }

    fn scalar(&mut self) -> Parsed<Scalar> {
        let scalar = Scalar::named(self.text()).ok_or_else(|| self.unexpected("a scalar type"))?;
        self.advance();
        Ok(scalar)
    }

    fn declaration(&mut self) -> Parsed<Declaration> {
        let is_string = self.eat("STRING");
        let scalar = if is_string { Scalar::Int8 } else { self.scalar()? };
        let name = self.new_name()?;
        let size = (is_string || self.at("[")).then(|| self.size()).transpose()?;
        let value = |parser: &mut Self| match is_string && parser.kind != Kind::Text {
            true => Err(parser.unexpected("a string")),
            false => parser.expression(),
        };
        let initial = match () {
            () if self.eat("=") => Some(vec![value(self)?]),
            () if self.eat("{") => Some(self.list("}", value)?),
            () => None,
        };
        Ok(Declaration { scalar, name, size, initial })
    }

    fn size(&mut self) -> Parsed<i64> {
        self.expect("[")?;
        let size = self.text().parse::<i32>().ok().filter(|&size| size > 0);
        let size = size.ok_or_else(|| self.unexpected("a size from 1 to 2147483647"))?;
        self.advance();
        self.expect("]").map(|_| size.into())
    }

    fn print(&mut self) -> Parsed<StatementKind> {
        let to_error = self.at("ERROR");
        self.advance();
        let mut items = vec![self.expression()?];
        while self.eat(",") {
            items.push(self.expression()?);
        }
        Ok(StatementKind::Print { items, to_error, continued: self.eat("CONTINUE") })
    }

    fn conditional(&mut self) -> Parsed<StatementKind> {
        let mut arms = Vec::new();
        while arms.is_empty() || self.eat("ELIF") {
            self.expect("(")?;
            let condition = self.expression()?;
            self.expect(")")?;
            arms.push((condition, self.block()?));
        }
        Ok(StatementKind::If {
            arms,
            otherwise: self.eat("ELSE").then(|| self.block()).transpose()?,
        })
    }

    fn r#loop(&mut self) -> Parsed<Loop> {
        self.expect("(")?;
        let scalar = self.scalar()?;
        if scalar == Scalar::Bool || scalar.is_float() {
            return Err(Diagnostic::new(
                self.last,
                format!("a loop counts with an integer, not a {}", scalar.name()),
            ));
        }
        let counter = self.new_name()?;
        self.expect(":")?;
        self.expect("(")?;
        let start = self.expression()?;
        self.expect(",")?;
        let end = self.expression()?;
        let step = self.eat(",").then(|| self.expression()).transpose()?;
        self.expect(")")?;
        self.expect(")")?;
        Ok(Loop { scalar, counter, start, end, step, body: self.block()? })
    }
}
