//! The syntax tree. Chains of operators and of ELIFs are flat, so only nesting makes it deep.

use crate::dialect::Relation;
use crate::scalar::Scalar;
use crate::sources::Span;
use mlir_bridge::Number;

pub struct File {
    pub is_module: bool,
    pub items: Vec<Item>,
    /// Where the main program ends, and its status.
    pub exit: (Span, Option<Expression>),
}

pub enum Item {
    Import(Name),
    Function(Function),
    Statement(Statement),
}

pub struct Name {
    pub text: String,
    pub span: Span,
}

pub struct Function {
    pub name: Name,
    pub parameters: Vec<(Scalar, Name)>,
    pub result: Option<Scalar>,
    /// A prototype has none.
    pub body: Option<Body>,
}

pub struct Body {
    pub statements: Vec<Statement>,
    /// The RETURN, and its value.
    pub end: (Span, Option<Expression>),
}

pub struct Statement {
    pub span: Span,
    pub kind: StatementKind,
}

pub enum StatementKind {
    Declare(Declaration),
    Assign(Place, Expression),
    Get(Place),
    Call(Call),
    Abort,
    Print { items: Vec<Expression>, to_error: bool, continued: bool },
    If { arms: Vec<(Expression, Vec<Statement>)>, otherwise: Option<Vec<Statement>> },
    For(Box<Loop>),
}

pub struct Declaration {
    pub scalar: Scalar,
    pub name: Name,
    pub size: Option<i64>,
    pub initial: Option<Vec<Expression>>,
}

pub struct Loop {
    pub scalar: Scalar,
    pub counter: Name,
    pub start: Expression,
    pub end: Expression,
    pub step: Option<Expression>,
    pub body: Vec<Statement>,
}

pub struct Place {
    pub name: Name,
    pub index: Option<Box<Expression>>,
}

pub struct Call {
    pub callee: Name,
    pub arguments: Vec<Expression>,
}

pub struct Expression {
    pub span: Span,
    pub kind: ExpressionKind,
}

pub enum ExpressionKind {
    Literal(Scalar, Number),
    Text(String),
    Read(Place),
    Call(Call),
    /// Parentheses, or a `+` in front.
    Same(Box<Expression>),
    Negate(Box<Expression>),
    Not(Box<Expression>),
    /// Operators of one level, which group leftwards.
    Chain(Box<Expression>, Vec<(Operator, Span, Expression)>),
}

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Compare(Relation),
    And,
    Xor,
    Or,
}

impl Operator {
    /// Whether the type of a destination passes down through it.
    pub fn is_arithmetic(self) -> bool {
        matches!(self, Self::Add | Self::Sub | Self::Mul | Self::Div | Self::Rem)
    }
}

impl File {
    /// The functions that have a body.
    pub fn definitions(&self) -> impl Iterator<Item = &Function> {
        self.items.iter().flat_map(|item| match item {
            Item::Function(function) if function.body.is_some() => Some(function),
            _ => None,
        })
    }
}
