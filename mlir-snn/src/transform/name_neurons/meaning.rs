//! What the arithmetic ops that a neuron may be written with do to [forms](Form).

use super::linear::{Case, Form};
use crate::dialect::forms::{reshaped, results};
use crate::dialect::types::is_mask;
use melior::ir::OperationRef;
use melior::ir::operation::OperationLike;
use mlir_bridge::View;
use mlir_bridge::dialect::arith::{self, CmpFPredicate};
use mlir_bridge::dialect::math;

/// An op's result from its operands, unless that is not linear. True and false are 1 and 0.
pub type Meaning = fn(&mut Case, &[Form]) -> Option<Form>;

pub fn meaning(op: OperationRef) -> Option<Meaning> {
    use arith::Op::*;
    if reshaped(op).is_some() {
        return Some(|_, x| Some(x[0]));
    }
    let Some(found) = arith::Op::cast(op) else { return of_function(math::Op::cast(op)?) };
    let is_logical = is_mask(results(op)[0]);
    Some(match found {
        AddF(_) => |_, x| Some(x[0] + x[1]),
        SubF(_) => |_, x| Some(x[0] - x[1]),
        NegF(_) => |_, x| Some(x[0] * -1.0),
        MulF(_) => product,
        DivF(_) => |_, x| Some(x[0] * x[1].as_number()?.recip()),
        MaximumF(_) | MaxNumF(_) => |case, x| Some(case.larger(x[0], x[1])),
        MinimumF(_) | MinNumF(_) => |case, x| Some(case.smaller(x[0], x[1])),
        Select(_) => |_, x| Some(if x[0].as_number()? == 0.0 { x[2] } else { x[1] }),
        CmpF(op) => comparison(op.predicate())?,
        UIToFP(_) if op.operands().all(is_mask) => |_, x| Some(x[0]),
        AndI(_) if is_logical => product,
        OrI(_) if is_logical => |case, x| Some(case.larger(x[0], x[1])),
        XOrI(_) if is_logical => |_, x| Some(Form::number(x[0] != x[1])),
        _ => return None,
    })
}

fn product(_: &mut Case, x: &[Form]) -> Option<Form> {
    x[0].as_number().map(|factor| x[1] * factor).or_else(|| Some(x[0] * x[1].as_number()?))
}

/// No value of a run is NaN, so a comparison is the same whether it is ordered or not.
fn comparison(predicate: CmpFPredicate) -> Option<Meaning> {
    use CmpFPredicate::*;
    Some(match predicate {
        Ogt | Ugt => |case, x| Some(Form::number(case.compare(x[0], x[1]).is_gt())),
        Oge | Uge => |case, x| Some(Form::number(case.compare(x[0], x[1]).is_ge())),
        Olt | Ult => |case, x| Some(Form::number(case.compare(x[0], x[1]).is_lt())),
        Ole | Ule => |case, x| Some(Form::number(case.compare(x[0], x[1]).is_le())),
        Oeq | Ueq => |case, x| Some(Form::number(case.compare(x[0], x[1]).is_eq())),
        One | Une => |case, x| Some(Form::number(case.compare(x[0], x[1]).is_ne())),
        _ => return None,
    })
}

fn of_function(op: math::Op) -> Option<Meaning> {
    use math::Op::{AbsF, Exp, Floor, Trunc};
    fn whole(case: &mut Case, x: Form, round: fn(f64) -> f64) -> Option<Form> {
        x.as_number().map(|x| Form::number(round(x))).or_else(|| case.whole_part(x))
    }
    Some(match op {
        AbsF(_) => |case, x| Some(case.larger(x[0], x[0] * -1.0)),
        Exp(_) => |_, x| Some(Form::number(x[0].as_number()?.exp())),
        Floor(_) => |case, x| whole(case, x[0], f64::floor),
        Trunc(_) => |case, x| whole(case, x[0], f64::trunc),
        _ => return None,
    })
}
