//! The language's rules, written out plainly and apart from the compiler.

use crate::language::*;
use std::collections::HashMap;

#[derive(Clone, Copy)]
enum Value {
    Integer(Type, i128),
    Single(f32),
    Double(f64),
}
use Value::*;

/// `None` is an abort.
struct Run<'p> {
    program: &'p Program,
    /// Names are unique, and no function calls itself.
    variables: HashMap<usize, Vec<Value>>,
    output: String,
}

/// The output, and the status unless the program aborts.
pub fn run(program: &Program) -> (String, Option<i32>) {
    let mut run = Run { program, variables: HashMap::new(), output: String::new() };
    let status =
        run.function(program.0.last().unwrap()).map(|status| i32::from(status.integer() as u8));
    (run.output, status)
}

impl Value {
    fn r#type(self) -> Type {
        match self {
            Integer(r#type, _) => r#type,
            Single(_) => FLOAT32,
            Double(_) => FLOAT64,
        }
    }

    fn integer(self) -> i128 {
        match self {
            Integer(_, value) => value,
            Single(value) => (value as i64).into(),
            Double(value) => (value as i64).into(),
        }
    }

    fn to(self, r#type: Type) -> Self {
        let whole = self.integer();
        match (r#type, self) {
            (FLOAT32, Integer(..)) => Single(whole as f32),
            (FLOAT32, Double(value)) => Single(value as f32),
            (FLOAT64, Integer(..)) => Double(whole as f64),
            (FLOAT64, Single(value)) => Double(value.into()),
            (FLOAT32 | FLOAT64, _) => self,
            _ => Integer(
                r#type,
                [
                    whole & 1,
                    (whole as i8).into(),
                    (whole as i16).into(),
                    (whole as i32).into(),
                    (whole as i64).into(),
                ][r#type],
            ),
        }
    }

    fn text(self) -> String {
        match self {
            Integer(_, value) => value.to_string(),
            Single(_) => self.to(FLOAT64).text(),
            Double(value) => format!("{value:.6}").to_lowercase(),
        }
    }
}

fn combine(left: Value, operator: &str, right: Value, r#type: Type) -> Option<Value> {
    macro_rules! apply {
        ($a:expr, $b:expr, $wrap:expr) => {{
            let truth = |holds: bool| Integer(BOOL, holds.into());
            match operator {
                "+" => $wrap($a + $b),
                "-" => $wrap($a - $b),
                "*" => $wrap($a * $b),
                "/" => $wrap($a / $b),
                "%" => $wrap($a % $b),
                "<" => truth($a < $b),
                "<=" => truth($a <= $b),
                ">" => truth($a > $b),
                ">=" => truth($a >= $b),
                "EQ" => truth($a == $b),
                _ => truth($a.partial_cmp(&$b).is_some_and(|order| order.is_ne())),
            }
        }};
    }
    Some(match (left.to(r#type), operator, right.to(r#type)) {
        (Single(a), _, Single(b)) => apply!(a, b, Single),
        (Double(a), _, Double(b)) => apply!(a, b, Double),
        (_, "/" | "%", Integer(_, 0)) => return None,
        (a, "AND", b) => Integer(r#type, a.integer() & b.integer()),
        (a, "OR", b) => Integer(r#type, a.integer() | b.integer()),
        (a, "XOR", b) => Integer(r#type, a.integer() ^ b.integer()),
        (a, _, b) => apply!(a.integer(), b.integer(), |value| Integer(r#type, value).to(r#type)),
    })
}

impl Run<'_> {
    fn function(&mut self, function: &Function) -> Option<Value> {
        self.block(&function.body)?;
        self.converted(&function.result.1, function.result.0)
    }

    fn block(&mut self, statements: &[Statement]) -> Option<()> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> Option<()> {
        match statement {
            Statement::Declare { name, r#type, initial, .. } => {
                let mut values: Vec<_> = initial
                    .iter()
                    .map(|value| self.converted(value, *r#type))
                    .collect::<Option<_>>()?;
                values.resize(SIZE as usize, Integer(BOOL, 0).to(*r#type));
                self.variables.insert(*name, values);
            }
            Statement::Assign(place, value) => {
                let index = self.index(place)?;
                let value = self.converted(value, self.variables[&place.0][0].r#type())?;
                self.variables.get_mut(&place.0)?[index] = value;
            }
            Statement::Print(items) => {
                let items: Vec<_> = items
                    .iter()
                    .map(|item| Some(self.value(item, None)?.text()))
                    .collect::<Option<_>>()?;
                self.output += &(items.join(" ") + "\n");
            }
            Statement::If(arms, otherwise) => {
                for (condition, body) in arms {
                    if self.value(condition, None)?.integer() == 1 {
                        return self.block(body);
                    }
                }
                self.block(otherwise)?;
            }
            Statement::For { name, r#type, bounds: [start, end, step], body } => {
                let mut bound = |bound| self.converted(bound, *r#type).map(Value::integer);
                let (mut counter, end, step) = (bound(start)?, bound(end)?, bound(step)?);
                while counter < end {
                    (step > 0).then_some(())?;
                    self.variables.insert(*name, vec![Integer(*r#type, counter)]);
                    self.block(body)?;
                    counter += step;
                }
            }
        }
        Some(())
    }

    fn index(&mut self, Place(_, index): &Place) -> Option<usize> {
        let index =
            index.as_ref().map_or(Some(0), |index| self.value(index, None).map(Value::integer))?;
        (0..SIZE.into()).contains(&index).then_some(index as usize)
    }

    fn converted(&mut self, expression: &Expression, r#type: Type) -> Option<Value> {
        Some(self.value(expression, Some(r#type))?.to(r#type))
    }

    fn value(&mut self, expression: &Expression, destination: Option<Type>) -> Option<Value> {
        let zero = Integer(BOOL, 0);
        match expression {
            Expression::Literal(Literal::Bool(value)) => Some(Integer(BOOL, (*value).into())),
            Expression::Literal(Literal::Integer(value)) => Some(Integer(INT64, (*value).into())),
            Expression::Literal(Literal::Float(value)) => Some(Double(*value)),
            Expression::Read(place) => {
                self.index(place).map(|index| self.variables[&place.0][index])
            }
            Expression::Call(callee, arguments) => {
                let function = &self.program.0[*callee];
                let pairs = function.parameters.iter().zip(arguments);
                let values: Vec<_> = pairs
                    .map(|(&(name, r#type), argument)| {
                        Some((name, vec![self.converted(argument, r#type)?]))
                    })
                    .collect::<Option<_>>()?;
                self.variables.extend(values);
                self.function(function)
            }
            Expression::Prefix("+", inner) => self.value(inner, destination),
            Expression::Prefix("-", inner) => self
                .value(inner, destination)
                .and_then(|value| combine(zero, "-", value, destination.unwrap_or(value.r#type()))),
            Expression::Prefix(_, inner) => {
                self.value(inner, None).and_then(|value| combine(value, "EQ", zero, value.r#type()))
            }
            Expression::Binary(left, operator, right) => {
                let destination = destination.filter(|_| "+-*/%".contains(operator));
                let (left, right) =
                    (self.value(left, destination)?, self.value(right, destination)?);
                combine(
                    left,
                    operator,
                    right,
                    destination.unwrap_or(left.r#type().max(right.r#type())),
                )
            }
        }
    }
}
