//! The checks that ODS cannot express. IR that passes them is safe to lower.

use super::{CallOp, DeclareOp, FuncOp, IndexOp, Op, TextOp};
use crate::scalar::Scalar;
use crate::scopes::Scopes;
use melior::ir::operation::OperationLike;
use melior::ir::r#type::FunctionType;
use melior::ir::{
    Attribute, AttributeLike, BlockLike, OperationRef, RegionLike, RegionRef, Type, Value,
    ValueLike,
};
use mlir_bridge::ods::attribute;
use mlir_bridge::{
    Complaint, OpError, Shaped, Symbols, View, arguments, blocks, context_of, defining_op,
    operations,
};

type Variables<'c, 'a> = Scopes<'c, DeclareOp<'c, 'a>>;

fn require(holds: bool, message: &str) -> Result<(), String> {
    holds.then_some(()).ok_or_else(|| message.into())
}

pub(super) fn regions<'c: 'a, 'a>(op: Op<'c, 'a>) -> Result<(), Complaint<'c>> {
    let ending = |region: RegionRef<'c, 'a>| region.first_block()?.terminator();
    let taken = |region: RegionRef<'c, 'a>| types(blocks(region).flat_map(arguments));
    match op {
        Op::Program(op) => {
            require(taken(op.body()).is_empty(), "takes no arguments")?;
            require(
                matches!(ending(op.body()).and_then(Op::cast), Some(Op::Exit(_))),
                "must end in toy.exit",
            )?;
            variables(op.body(), &mut Scopes::new())?;
        }
        Op::Func(op) => {
            let Some(Op::Return(end)) = ending(op.body()).and_then(Op::cast) else {
                return Err("must end in toy.return".into());
            };
            let parameters = taken(op.body());
            require(
                parameters.iter().all(|&parameter| Scalar::from_type(parameter).is_some()),
                "takes only toy scalars",
            )?;
            require(
                has_type(op, &parameters, end.value()),
                "has a body that does not match its type",
            )?;
            variables(op.body(), &mut Scopes::new())?;
        }
        Op::If(op) => {
            let is_test = |region| matches!(ending(region).and_then(Op::cast), Some(Op::Test(_)));
            let bodies = [op.body(), op.otherwise()]
                .into_iter()
                .chain(op.elifs().into_iter().skip(1).step_by(2));
            require(
                op.elifs().len() % 2 == 0 && op.elifs().into_iter().step_by(2).all(is_test),
                "needs each elif to be a toy.test and a body",
            )?;
            require(
                bodies.flat_map(ending).next().is_none(),
                "cannot have a terminator in a body",
            )?;
        }
        Op::For(op) => {
            require(
                taken(op.body()) == [op.start().r#type()],
                "needs one counter, of the type of its bounds",
            )?;
            require(ending(op.body()).is_none(), "cannot have a terminator in its body")?;
        }
        _ => {}
    }
    Ok(())
}

pub(super) fn declaration(op: DeclareOp) -> Result<(), String> {
    let Some(initial) = op.initial().map(Attribute::from) else { return Ok(()) };
    let element = Scalar::from_type(op.r#type()).map(Scalar::element);
    let fits = |shaped: Shaped| {
        Some(shaped.element) == element
            && shaped.shape.len() == 1
            && Some(shaped.count() as i64) <= op.size()
    };
    require(
        initial.is_dense_elements() && Shaped::of(initial.r#type()).is_some_and(fits),
        "needs its initial elements to be a dense list that fits it",
    )
}

pub(super) fn call<'c: 'a, 'a>(op: CallOp<'c, 'a>, symbols: Symbols<'c, 'a>) -> Result<(), String> {
    let callee = symbols.lookup(op.callee()).and_then(FuncOp::cast);
    let callee =
        callee.ok_or_else(|| format!("calls @{}, which is not a toy.func", op.callee()))?;
    let matches = has_type(callee, &types(op.inputs()), op.result());
    matches.then_some(()).ok_or_else(|| {
        format!("does not match @{}, of type {}", op.callee(), callee.function_type())
    })
}

fn has_type<'c: 'a, 'a>(
    function: FuncOp<'c, 'a>,
    parameters: &[Type<'c>],
    result: Option<Value<'c, 'a>>,
) -> bool {
    let wanted =
        FunctionType::new(context_of(function.operation().location()), parameters, &types(result));
    Type::from(function.function_type()) == wanted.into()
}

fn types<'c: 'a, 'a>(values: impl IntoIterator<Item = Value<'c, 'a>>) -> Vec<Type<'c>> {
    values.into_iter().map(|value| value.r#type()).collect()
}

/// Each use of a variable follows its declaration, and fits it.
fn variables<'c: 'a, 'a>(
    region: RegionRef<'c, 'a>,
    visible: &mut Variables<'c, 'a>,
) -> Result<(), OpError<'c>> {
    let scope = visible.enter();
    for op in blocks(region).flat_map(operations) {
        statement(op, visible).map_err(|why| OpError::new(op, why))?;
        op.regions().try_for_each(|inner| variables(inner, visible))?;
    }
    visible.leave(scope);
    Ok(())
}

fn statement<'c: 'a, 'a>(
    op: OperationRef<'c, 'a>,
    visible: &mut Variables<'c, 'a>,
) -> Result<(), String> {
    let Some(
        found @ (Op::Declare(_)
        | Op::Assign(_)
        | Op::Load(_)
        | Op::Text(_)
        | Op::Func(_)
        | Op::Program(_)),
    ) = Op::cast(op)
    else {
        return Ok(());
    };
    let text = if let Op::Text(_) = found { "value" } else { "name" };
    match found {
        Op::Func(_) | Op::Program(_) => Err("cannot be inside a function or a program".into()),
        _ if attribute::<str>(op, text).is_none() => Err(format!("needs its {text} to be UTF-8")),
        Op::Declare(op) => {
            visible.declare(op.name(), op).map_err(|_| format!("declares '{}' again", op.name()))
        }
        Op::Assign(op) => {
            require(
                !is_text(op.value()) || defining_op::<TextOp>(op.value()).is_some(),
                "can store only the text of a toy.text",
            )?;
            access(visible, op.name(), op.index(), op.value()).map(drop)
        }
        Op::Load(op) => {
            let stored = access(visible, op.name(), op.index(), op.result())?.r#type();
            require(
                is_text(op.result()) || op.result().r#type() == stored,
                "must give the type of its variable",
            )
        }
        _ => Ok(()),
    }
}

fn access<'c: 'a, 'a>(
    visible: &mut Variables<'c, 'a>,
    name: &str,
    index: Option<Value<'c, 'a>>,
    value: Value<'c, 'a>,
) -> Result<DeclareOp<'c, 'a>, String> {
    let variable =
        *visible.get(name).ok_or_else(|| format!("uses '{name}', which is not declared"))?;
    if is_text(value) {
        let is_string =
            variable.size().is_some() && Scalar::from_type(variable.r#type()) == Some(Scalar::Int8);
        require(is_string && index.is_none(), "can use only a whole i8 array as text")?;
    } else {
        let checked = index.map(|index| defining_op::<IndexOp>(index).map(IndexOp::size));
        require(
            checked == variable.size().map(Some),
            "needs a toy.index of an array's size, and none for a scalar",
        )?;
    }
    Ok(variable)
}

fn is_text(value: Value) -> bool {
    Scalar::from_type(value.r#type()).is_none()
}
