//! Random programs that compile, and that lean toward the edges of each type.

use crate::language::*;
use fastrand::Rng;

const INTEGERS: &[i64] = &[
    0,
    0,
    1,
    1,
    -1,
    2,
    3,
    7,
    127,
    -128,
    255,
    256,
    32768,
    16777217,
    -2147483648,
    1 << 32,
    (1 << 53) + 1,
    i64::MAX,
    i64::MIN,
];
const FLOATS: &[f64] = &[0.0, -0.0, 1.0, 0.1, -2.5, 3.999, 1e-45, 300.7, 4e9, -1e19, 3.5e38, 1e308];

#[derive(Clone, Copy)]
struct Variable {
    name: usize,
    r#type: Type,
    is_array: bool,
    is_read_only: bool,
}

struct Generator {
    rng: Rng,
    functions: Vec<Function>,
    visible: Vec<Variable>,
    names: usize,
    /// Divisors and indices are sometimes left unguarded.
    is_reckless: bool,
}

pub fn program(seed: u64) -> Program {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        functions: Vec::new(),
        visible: Vec::new(),
        names: 0,
        is_reckless: seed % 4 == 3,
    };
    for (parameters, statements, depth) in [(2, 2, 0), (3, 3, 1), (1, 2, 0), (0, 60, 2)] {
        generator.visible.clear();
        let parameters = (0..parameters).map(|_| generator.declare(None, false, true)).collect();
        let mut body: Vec<_> = (0..statements).map(|_| generator.statement(depth)).collect();
        body.push(Statement::Print(vec![generator.expression(2, FLOAT64)]));
        let r#type = if depth == 2 { INT32 } else { generator.rng.usize(..TYPES.len()) };
        let result = (r#type, generator.expression(2, FLOAT64));
        generator.functions.push(Function { parameters, body, result });
    }
    Program(generator.functions)
}

fn integer(value: i64) -> Expression {
    Expression::Literal(Literal::Integer(value))
}

fn binary(left: Expression, operator: &'static str, right: Expression) -> Expression {
    Expression::Binary(left.into(), operator, right.into())
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn risks(&mut self) -> bool {
        self.is_reckless && self.rng.u8(..40) == 0
    }

    fn declare(
        &mut self,
        r#type: Option<Type>,
        is_array: bool,
        is_read_only: bool,
    ) -> (usize, Type) {
        self.names += 1;
        let r#type = r#type.unwrap_or(self.rng.usize(..TYPES.len()));
        self.visible.push(Variable { name: self.names, r#type, is_array, is_read_only });
        (self.names, r#type)
    }

    fn block(&mut self, depth: usize) -> Vec<Statement> {
        let outer = self.visible.len();
        let statements = (0..self.rng.usize(..4)).map(|_| self.statement(depth)).collect();
        self.visible.truncate(outer);
        statements
    }

    fn statement(&mut self, depth: usize) -> Statement {
        match self.rng.u8(..if depth > 0 { 10 } else { 8 }) {
            0..=2 => Statement::Print(
                (0..self.rng.usize(1..4)).map(|_| self.expression(3, FLOAT64)).collect(),
            ),
            3..=5 if let Some(place) = self.place(2, |variable| !variable.is_read_only) => {
                Statement::Assign(place, self.expression(3, FLOAT64))
            }
            8 => Statement::If(
                (0..self.rng.usize(1..4))
                    .map(|_| (self.expression(2, BOOL), self.block(depth - 1)))
                    .collect(),
                self.block(depth - 1),
            ),
            9 => {
                let (r#type, outer) = (self.rng.usize(1..=INT64), self.visible.len());
                let top = i64::MAX >> (64 - (4 << r#type));
                let few = binary(self.expression(1, INT64), "AND", integer(3));
                let bounds = match self.rng.u8(..3) {
                    0 => [integer(-1), few, integer(1)],
                    1 => [
                        integer(top - 5),
                        integer(top),
                        binary(few, "+", integer((!self.risks()).into())),
                    ],
                    _ => [integer(-top - 1), integer(top), binary(integer(top), "-", few)],
                };
                let ((name, _), body) =
                    (self.declare(Some(r#type), false, true), self.block(depth - 1));
                self.visible.truncate(outer);
                Statement::For { name, r#type, bounds, body }
            }
            _ => {
                let is_array = self.rng.u8(..4) == 0;
                let count = if is_array { self.rng.i64(0..=SIZE) } else { 1 };
                let initial = (0..count).map(|_| self.expression(2, FLOAT64)).collect();
                let (name, r#type) = self.declare(None, is_array, false);
                Statement::Declare { name, r#type, is_array, initial }
            }
        }
    }

    fn place(&mut self, depth: usize, suits: impl Fn(&Variable) -> bool) -> Option<Place> {
        let candidates: Vec<_> = self
            .visible
            .iter()
            .copied()
            .filter(|variable| suits(variable) && (depth > 0 || !variable.is_array))
            .collect();
        let variable = self.rng.choice(candidates)?;
        let mask = integer(if self.risks() { -1 } else { SIZE - 1 });
        Some(Place(
            variable.name,
            variable
                .is_array
                .then(|| binary(self.expression(depth - 1, INT64), "AND", mask).into()),
        ))
    }

    /// An expression whose type, when it is evaluated freely, has at most this rank.
    fn expression(&mut self, depth: usize, most: Type) -> Expression {
        let inner = |generator: &mut Self, most| generator.expression(depth - 1, most);
        let callees: Vec<_> = (0..self.functions.len())
            .filter(|&index| self.functions[index].result.0 <= most)
            .collect();
        match if depth == 0 { self.rng.u8(..5) } else { self.rng.u8(..20) } {
            0..=2 if let Some(place) = self.place(depth, |variable| variable.r#type <= most) => {
                Expression::Read(place)
            }
            5..=10 => binary(inner(self, most), self.pick(&["+", "-", "*"]), inner(self, most)),
            11 | 12 => {
                let (dividend, mut divisor) = (inner(self, most), inner(self, most.min(INT64)));
                if !self.risks() {
                    divisor = binary(divisor, "OR", Expression::Literal(Literal::Bool(true)));
                }
                binary(dividend, self.pick(&["/", "%"]), divisor)
            }
            13 | 14 => binary(
                inner(self, FLOAT64),
                self.pick(&["<", "<=", ">", ">=", "EQ", "NE"]),
                inner(self, FLOAT64),
            ),
            15 => binary(
                inner(self, most.min(INT64)),
                self.pick(&["AND", "OR", "XOR"]),
                inner(self, most.min(INT64)),
            ),
            16 => Expression::Prefix(self.pick(&["-", "-", "+"]), inner(self, most).into()),
            17 => Expression::Prefix("NOT", inner(self, INT64).into()),
            // Freely, a float may be divided by anything.
            18 => {
                let quotient = binary(self.float(), self.pick(&["/", "%"]), inner(self, FLOAT64));
                binary(quotient, self.pick(&["<", "NE", ">="]), inner(self, FLOAT64))
            }
            19 if let Some(callee) = self.rng.choice(callees) => Expression::Call(
                callee,
                (0..self.functions[callee].parameters.len())
                    .map(|_| inner(self, FLOAT64))
                    .collect(),
            ),
            _ if most == FLOAT64 && self.rng.bool() => self.float(),
            _ if most >= INT64 && self.rng.u8(..8) > 0 => integer(self.pick(INTEGERS)),
            _ => Expression::Literal(Literal::Bool(self.rng.bool())),
        }
    }

    fn float(&mut self) -> Expression {
        Expression::Literal(Literal::Float(self.pick(FLOATS)))
    }
}
