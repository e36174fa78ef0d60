//! Ops that treat each element alone. Each keeps PyTorch's order of operations.

use super::Rule;
use crate::graph::Binary::{self, *};
use crate::graph::Unary::{self, *};
use crate::record::{Argument, Call, Dtype};
use crate::refusal::Reason;
use crate::trace::{Outcome, Signal, Trace};
use std::f64::consts::{LN_2, LN_10};

pub fn rule(name: &str) -> Option<Rule> {
    formula(name)?;
    Some(|trace, call| Ok(vec![formula(call.name).expect("it was found above")(trace, call)?]))
}

fn formula(name: &str) -> Option<fn(&mut Trace, &Call) -> Outcome> {
    Some(match name {
        _ if plain_unary(name).is_some() => |t, call| {
            let [x] = t.operands(call)?;
            t.unary(plain_unary(call.name).expect("it was found above"), &x)
        },
        _ if plain_binary(name).is_some() => |t, call| {
            let [x, y] = t.operands(call)?;
            t.binary(plain_binary(call.name).expect("it was found above"), &x, &y)
        },
        "add" | "sub" | "rsub" => add,
        "div" | "floor_divide" => divide,
        "pow" => power,
        "round" => |t, call| {
            let [x] = t.operands(call)?;
            let Some(decimals) = call.number("decimals") else { return t.unary(Round, &x) };
            let scaled = t.with_number(Mul, &x, 10f64.powf(decimals))?;
            let rounded = t.unary(Round, &scaled)?;
            t.with_number(Div, &rounded, 10f64.powf(decimals))
        },
        "fmod" => |t, call| {
            let [x, y] = t.operands(call)?;
            let (size, period, sign) = (t.unary(Abs, &x)?, t.unary(Abs, &y)?, t.unary(Sign, &x)?);
            let rest = t.binary(Remainder, &size, &period)?;
            t.binary(Mul, &sign, &rest)
        },
        "logical_not" | "bitwise_not" => |t, call| {
            let x = truth(t, call, 0)?;
            t.unary(Not, &x)
        },
        "logical_and" | "bitwise_and" => |t, call| logical(t, call, And),
        "logical_or" | "bitwise_or" => |t, call| logical(t, call, Or),
        "logical_xor" | "bitwise_xor" => |t, call| logical(t, call, Xor),
        "relu" => |t, call| {
            let [x] = t.operands(call)?;
            t.with_number(Max, &x, 0.0)
        },
        "clamp" | "clamp_min" | "clamp_max" => |t, call| {
            let [mut x] = t.operands(call)?;
            for (name, op) in [("min", Max), ("max", Min)] {
                if let Some(bound) = t.optional(call, name)? {
                    x = t.binary(op, &x, &bound)?;
                }
            }
            Ok(x)
        },
        "hardtanh" => |t, call| {
            let [x] = t.operands(call)?;
            let x = t.with_number(Max, &x, call.number("min_val").unwrap_or(-1.0))?;
            t.with_number(Min, &x, call.number("max_val").unwrap_or(1.0))
        },
        "reciprocal" => |t, call| {
            let [x] = t.operands(call)?;
            t.number_with(Div, 1.0, &x)
        },
        "rsqrt" => |t, call| {
            let [x] = t.operands(call)?;
            inverse_root(t, &x)
        },
        "sigmoid" => |t, call| {
            let [x] = t.operands(call)?;
            let negated = t.unary(Neg, &x)?;
            let power = t.unary(Exp, &negated)?;
            let sum = t.number_with(Add, 1.0, &power)?;
            t.number_with(Div, 1.0, &sum)
        },
        "tan" => |t, call| {
            let [x] = t.operands(call)?;
            let (sine, cosine) = (t.unary(Sin, &x)?, t.unary(Cos, &x)?);
            t.binary(Div, &sine, &cosine)
        },
        "sinh" | "cosh" => |t, call| {
            let [x] = t.operands(call)?;
            let negated = t.unary(Neg, &x)?;
            let (power, op) = if call.name == "sinh" { (Expm1, Sub) } else { (Exp, Add) };
            let (rising, falling) = (t.unary(power, &x)?, t.unary(power, &negated)?);
            let both = t.binary(op, &rising, &falling)?;
            t.with_number(Mul, &both, 0.5)
        },
        "log2" | "log10" => |t, call| {
            let [x] = t.operands(call)?;
            let log = t.unary(Log, &x)?;
            t.with_number(Div, &log, if call.name == "log2" { LN_2 } else { LN_10 })
        },
        "exp2" => |t, call| {
            let [x] = t.operands(call)?;
            t.number_with(Pow, 2.0, &x)
        },
        "bucketize" => bucketize,
        "isnan" => |t, call| {
            let [x] = t.operands(call)?;
            t.binary(Unequal, &x, &x)
        },
        "where" => |t, call| {
            let [condition, yes, no] = t.operands(call)?;
            t.select(&condition, &yes, &no)
        },
        "masked_fill" => |t, call| {
            let [x, mask, value] = t.operands(call)?;
            t.select(&mask, &value, &x)
        },
        "addcmul" | "addcdiv" => |t, call| {
            let [x, y, z] = t.operands(call)?;
            let scaled = t.with_number(Mul, &y, call.number("value").unwrap_or(1.0))?;
            let term = t.binary(if call.name == "addcmul" { Mul } else { Div }, &scaled, &z)?;
            t.binary(Add, &x, &term)
        },
        "lerp" => |t, call| {
            let [start, end, weight] = t.operands(call)?;
            let distance = t.binary(Sub, &end, &start)?;
            let part = t.binary(Mul, &weight, &distance)?;
            t.binary(Add, &start, &part)
        },
        _ => return None,
    })
}

fn plain_unary(name: &str) -> Option<Unary> {
    Some(match name {
        "neg" => Neg,
        "abs" => Abs,
        "exp" => Exp,
        "expm1" => Expm1,
        "log" => Log,
        "log1p" => Log1p,
        "sqrt" => Sqrt,
        "tanh" => Tanh,
        "sin" => Sin,
        "cos" => Cos,
        "atan" => Atan,
        "erf" => Erf,
        "floor" => Floor,
        "ceil" => Ceil,
        "trunc" => Trunc,
        "sign" | "sgn" => Sign,
        _ => return None,
    })
}

fn plain_binary(name: &str) -> Option<Binary> {
    Some(match name {
        "mul" => Mul,
        "maximum" | "fmax" => Max,
        "minimum" | "fmin" => Min,
        "remainder" => Remainder,
        "gt" => Above,
        "ge" => AtLeast,
        "lt" => Below,
        "le" => AtMost,
        "eq" => Equal,
        "ne" => Unequal,
        _ => return None,
    })
}

fn add(t: &mut Trace, call: &Call) -> Outcome {
    if call.results[0].dtype == Dtype::Bool {
        return logical(t, call, Or);
    }
    let [mut x, mut y] = t.operands(call)?;
    if call.name == "rsub" {
        (x, y) = (y, x);
    }
    if let Some(alpha) = call.number("alpha").filter(|&alpha| alpha != 1.0) {
        y = t.with_number(Mul, &y, alpha)?;
    }
    t.binary(if call.name == "add" { Add } else { Sub }, &x, &y)
}

fn divide(t: &mut Trace, call: &Call) -> Outcome {
    let [x, y] = t.operands(call)?;
    let quotient = t.binary(Div, &x, &y)?;
    match (call.name, call.text("rounding_mode")) {
        ("floor_divide", _) | (_, Some("floor")) => t.unary(Floor, &quotient),
        (_, Some(_)) => t.unary(Trunc, &quotient),
        (_, None) => Ok(quotient),
    }
}

/// PyTorch computes a few powers by multiplying, which is also far quicker.
fn power(t: &mut Trace, call: &Call) -> Outcome {
    let [x, y] = t.operands(call)?;
    match call.number("exponent") {
        Some(0.5) => t.unary(Sqrt, &x),
        Some(-0.5) => inverse_root(t, &x),
        Some(-1.0) => t.number_with(Div, 1.0, &x),
        Some(1.0) => Ok(x),
        Some(exponent @ (2.0 | 3.0 | -2.0)) => {
            let square = t.binary(Mul, &x, &x)?;
            match exponent {
                2.0 => Ok(square),
                3.0 => t.binary(Mul, &square, &x),
                _ => t.number_with(Div, 1.0, &square),
            }
        }
        _ => t.binary(Pow, &x, &y),
    }
}

pub fn inverse_root(t: &mut Trace, x: &Signal) -> Outcome {
    let root = t.unary(Sqrt, x)?;
    t.number_with(Div, 1.0, &root)
}

fn logical(t: &mut Trace, call: &Call, op: Binary) -> Outcome {
    let (x, y) = (truth(t, call, 0)?, truth(t, call, 1)?);
    t.binary(op, &x, &y)
}

/// An argument as true or false.
pub fn truth(t: &mut Trace, call: &Call, position: usize) -> Outcome {
    if call.name.starts_with("bitwise") && call.results[0].dtype != Dtype::Bool {
        return Err(Reason::Unsupported(format!("aten.{} of integers", call.name)));
    }
    let argument = &call.arguments[position].1;
    let x = t.signal(argument)?;
    match argument {
        Argument::Tensor(tensor) if tensor.dtype == Dtype::Bool => Ok(x),
        _ => t.with_number(Unequal, &x, 0.0),
    }
}

/// The number of boundaries that each element is beyond.
fn bucketize(t: &mut Trace, call: &Call) -> Outcome {
    let [x, boundaries] = t.operands(call)?;
    let op = if call.flag("right") == Some(true) { AtLeast } else { Above };
    let is_beyond = t.binary(op, &x.unsqueezed(x.rank()), &boundaries)?;
    Ok(t.fold(Add, &is_beyond, &[x.rank()])?.permuted(0..x.rank()))
}
