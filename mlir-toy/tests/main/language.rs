//! The programs that the tests make, and their text.

use std::fmt::{Display, Formatter, Result};

/// In order of rank.
pub const TYPES: [&str; 7] = ["BOOL", "INT8", "INT16", "INT32", "INT64", "FLOAT32", "FLOAT64"];
pub const BOOL: Type = 0;
pub const INT32: Type = 3;
pub const INT64: Type = 4;
pub const FLOAT32: Type = 5;
pub const FLOAT64: Type = 6;

/// The size of every array.
pub const SIZE: i64 = 4;

pub type Type = usize;

#[derive(Clone, Copy)]
pub enum Literal {
    Bool(bool),
    Integer(i64),
    Float(f64),
}

pub struct Place(pub usize, pub Option<Box<Expression>>);

pub enum Expression {
    Literal(Literal),
    Read(Place),
    Call(usize, Vec<Expression>),
    Prefix(&'static str, Box<Expression>),
    Binary(Box<Expression>, &'static str, Box<Expression>),
}

pub enum Statement {
    Declare { name: usize, r#type: Type, is_array: bool, initial: Vec<Expression> },
    Assign(Place, Expression),
    Print(Vec<Expression>),
    If(Vec<(Expression, Vec<Statement>)>, Vec<Statement>),
    For { name: usize, r#type: Type, bounds: [Expression; 3], body: Vec<Statement> },
}

pub struct Function {
    pub parameters: Vec<(usize, Type)>,
    pub body: Vec<Statement>,
    pub result: (Type, Expression),
}

/// The last function is the main program.
pub struct Program(pub Vec<Function>);

fn joined<T: Display>(items: impl IntoIterator<Item = T>, between: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(between)
}

impl Display for Place {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write!(out, "v{}", self.0)?;
        // In parentheses, a literal that is out of range aborts as any other index does.
        self.1.iter().try_for_each(|index| write!(out, "[({index})]"))
    }
}

impl Expression {
    fn level(&self) -> usize {
        let levels = ["OR", "XOR", "AND", "EQ NE", "< <= > >=", "+ -", "* / %"];
        let Self::Binary(_, operator, _) = self else { return levels.len() };
        levels.iter().position(|level| level.split(' ').any(|found| found == *operator)).unwrap()
    }
}

/// With only the parentheses that the grammar needs.
impl Display for Expression {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let wrapped = |inner: &Self, is_needed| {
            if is_needed { format!("({inner})") } else { inner.to_string() }
        };
        match self {
            Self::Literal(Literal::Bool(value)) => out.write_str(&value.to_string().to_uppercase()),
            Self::Literal(Literal::Integer(value)) => write!(out, "{value}"),
            Self::Literal(Literal::Float(value)) => write!(out, "{value:E}"),
            Self::Read(place) => place.fmt(out),
            Self::Call(function, arguments) => {
                write!(out, "CALL f{function}({})", joined(arguments, ", "))
            }
            Self::Prefix(operator, inner) => write!(
                out,
                "{operator} {}",
                wrapped(inner, matches!(**inner, Self::Binary(..) | Self::Literal(_)))
            ),
            Self::Binary(left, operator, right) => {
                let groups_leftwards = !(3..=4).contains(&self.level());
                let left =
                    wrapped(left, left.level() < self.level() + usize::from(!groups_leftwards));
                write!(out, "{left} {operator} {}", wrapped(right, right.level() <= self.level()))
            }
        }
    }
}

impl Display for Statement {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Self::Declare { name, r#type, is_array, initial } => {
                let size = if *is_array { format!("[{SIZE}]") } else { String::new() };
                writeln!(out, "{} v{name}{size} {{{}}};", TYPES[*r#type], joined(initial, ", "))
            }
            Self::Assign(place, value) => writeln!(out, "{place} = {value};"),
            Self::Print(items) => writeln!(out, "PRINT {};", joined(items, ", \" \", ")),
            Self::If(arms, otherwise) => {
                let arms = arms
                    .iter()
                    .map(|(condition, body)| format!("({condition}) {{\n{}}}", joined(body, "")));
                writeln!(out, "IF {} ELSE {{\n{}}};", joined(arms, " ELIF "), joined(otherwise, ""))
            }
            Self::For { name, r#type, bounds, body } => {
                writeln!(
                    out,
                    "FOR ({} v{name} : ({})) {{\n{}}};",
                    TYPES[*r#type],
                    joined(bounds, ", "),
                    joined(body, "")
                )
            }
        }
    }
}

impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let (main, functions) = self.0.split_last().unwrap();
        for (index, Function { parameters, body, result: (r#type, value) }) in
            functions.iter().enumerate()
        {
            let parameters = joined(
                parameters.iter().map(|(name, r#type)| format!("{} v{name}", TYPES[*r#type])),
                ", ",
            );
            writeln!(
                out,
                "FUNCTION f{index}({parameters}) : {} {{\n{}RETURN {value};\n}};",
                TYPES[*r#type],
                joined(body, "")
            )?;
        }
        writeln!(out, "{}EXIT {};", joined(&main.body, ""), main.result.1)
    }
}
