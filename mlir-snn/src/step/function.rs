//! Finding the step function, and putting another in its place.

use super::label::{Label, Role};
use crate::dialect::attributes;
use crate::limits;
use melior::ir::attribute::DictionaryAttribute;
use melior::ir::operation::OperationLike;
use melior::ir::r#type::FunctionType;
use melior::ir::{
    BlockLike, BlockRef, Location, OperationRef, RegionLike, Type, TypeLike, ValueLike,
};
use mlir_bridge::dialect::func::{self, FuncOp};
use mlir_bridge::{Builder, Editor, OpError, Shaped, View, arguments, find_all};

/// The function that advances a network by one step.
pub const STEP_FUNCTION: &str = "snn_forward_step";

/// An argument or a result of a function that is being made.
pub(crate) struct Entry<'c> {
    pub r#type: Type<'c>,
    pub attributes: DictionaryAttribute<'c>,
    pub location: Location<'c>,
}

/// The step function and its one block.
pub(crate) fn find<'c: 'a, 'a>(
    module: OperationRef<'c, 'a>,
) -> Result<(FuncOp<'c, 'a>, BlockRef<'c, 'a>), OpError<'c>> {
    let function =
        find_all::<FuncOp>(module).into_iter().find(|found| found.sym_name() == STEP_FUNCTION);
    let function = function.ok_or_else(|| {
        OpError::at(module.location(), format!("there is no function @{STEP_FUNCTION}"))
    })?;
    let body = function.body().first_block().filter(|first| first.next_in_region().is_none());
    Ok((
        function,
        body.ok_or_else(|| OpError::new(function.operation(), "needs a body of one block"))?,
    ))
}

/// Whether the module has a step function on tensors.
pub(crate) fn is_on_values(module: OperationRef) -> bool {
    find(module).is_ok_and(|(_, body)| arguments(body).any(|value| value.r#type().is_tensor()))
}

/// Reads the label of an argument or a result. `shaped` is its type, unless that is not `wanted`.
pub(super) fn label<'c>(
    function: FuncOp<'c, '_>,
    which: std::fmt::Arguments,
    (shaped, wanted): (Option<Shaped>, &str),
    dictionary: Option<DictionaryAttribute<'c>>,
    default_role: Role,
) -> Result<(Role, Label<'c>), OpError<'c>> {
    let read = || match shaped {
        None => Err(format!("must be {wanted}")),
        Some(shaped) if shaped.count() == 0 => Err("has no elements".into()),
        Some(shaped) if shaped.count() > limits::TOTAL_SIGNAL_ELEMENTS => Err(format!(
            "has {} elements; the limit is {}",
            shaped.count(),
            limits::TOTAL_SIGNAL_ELEMENTS
        )),
        Some(shaped) => Label::read(dictionary, &shaped, default_role),
    };
    read().map_err(|why| OpError::new(function.operation(), format!("{which} {why}")))
}

/// Inserts a function before `old`, with its name, place and attributes but another signature.
/// Returns a builder for its empty body.
pub(crate) fn begin_again<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    old: FuncOp<'c, 'a>,
    arguments: &[Entry<'c>],
    results: &[Entry<'c>],
) -> (FuncOp<'c, 'a>, Builder<'c, 'a>) {
    let [(inputs, arg_attrs), (outputs, res_attrs)]: [(Vec<_>, Vec<_>); 2] = [arguments, results]
        .map(|all| all.iter().map(|entry| (entry.r#type, entry.attributes)).unzip());
    let b = editor.before(old.operation());
    let function = func::func(old.sym_name(), FunctionType::new(b.context(), &inputs, &outputs))
        .sym_visibility(old.sym_visibility())
        .arg_attrs(Some(&*arg_attrs).filter(|all| !all.is_empty()))
        .res_attrs(Some(&*res_attrs).filter(|all| !all.is_empty()));
    let op = b.insert(function);
    attributes::copy(editor, old.operation(), op);
    let body = b.enter(op, 0, &[]);
    for entry in arguments {
        body.block().add_argument(entry.r#type, entry.location);
    }
    (FuncOp::cast(op).expect("it was built as one"), body)
}
