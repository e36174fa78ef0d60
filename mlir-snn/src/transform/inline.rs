//! Turns elementwise `linalg` ops into `arith` and `math` ops on whole tensors, so that later passes
//! meet arithmetic in one form only.
//!
//! ```mlir
//! %y = linalg.generic ... ins(%a, %b) { %sum = arith.addf %p, %q : f32 ... }
//! =>  %y = arith.addf %a, %b : tensor<4xf32>
//! ```

use crate::dialect::constants::{constant_attribute, is_constant};
use crate::dialect::forms::{broadcast, empty, results, transpose};
use crate::dialect::operands::{is_arithmetic_only, linalg_outputs, loops_of_operands};
use crate::dialect::types::{scalar_type, shaped, tensor_of};
use crate::dialect::{self as snn, attributes};
use crate::step::Step;
use itertools::Itertools;
use melior::ir::attribute::DenseElementsAttribute;
use melior::ir::operation::OperationLike;
use melior::ir::{BlockRef, OperationRef, RegionLike, TypeLike, Value, ValueLike};
use mlir_bridge::dialect::{arith, linalg, tensor};
use mlir_bridge::{
    Builder, Editor, ValueId, View, arguments, defining_op, is_used, operations, walk,
};
use std::collections::{HashMap, HashSet};

/// Returns whether there was any such op.
pub fn inline_elementwise<'c: 'a, 'a>(editor: &Editor<'c, 'a>, step: &Step<'c, 'a>) -> bool {
    let mut has_inlined = false;
    for op in step.ops() {
        let body = op.first_region().and_then(|region| region.first_block());
        if let Some((body, axes)) = body.filter(|&body| is_arithmetic_only(body)).zip(axes_of(op)) {
            inline(editor, op, body, &axes);
            has_inlined = true;
        }
    }
    if has_inlined {
        erase_leftovers(editor, step);
    }
    has_inlined
}

/// If the op is elementwise: for each operand, the output's axis that each of its own runs along.
fn axes_of(op: OperationRef) -> Option<Vec<Vec<usize>>> {
    use linalg::Op::*;
    let outputs = linalg_outputs(op)?;
    let rank = shaped(op.operands().last()?).shape.len();
    let in_order: Vec<_> = (0..rank).collect();
    let axes: Vec<_> = match linalg::Op::cast(op)? {
        Generic(_) => loops_of_operands(op).filter(|(loops, _)| *loops == rank)?.1,
        Abs(_) | Add(_) | Ceil(_) | Copy(_) | Div(_) | Erf(_) | Exp(_) | Fill(_) | Floor(_)
        | Log(_) | Map(_) | Max(_) | Min(_) | Mul(_) | NegF(_) | PowF(_) | Reciprocal(_)
        | Round(_) | Rsqrt(_) | Sqrt(_) | Square(_) | Sub(_) | Tanh(_) => {
            let axes = |operand: Value| {
                if operand.r#type().is_shaped() { in_order.clone() } else { Vec::new() }
            };
            op.operands().map(axes).collect()
        }
        _ => return None,
    };
    axes[outputs].iter().all(|axes| *axes == in_order).then_some(axes)
}

fn inline<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    op: OperationRef<'c, 'a>,
    body: BlockRef<'c, 'a>,
    axes: &[Vec<usize>],
) {
    let (b, shape) = (editor.before(op), shaped(results(op)[0]).shape);
    let mut tensors = HashMap::<ValueId, Value>::new();
    for ((argument, operand), axes) in arguments(body).zip(op.operands()).zip(axes) {
        if is_used(argument) {
            tensors.insert(argument.into(), spread(b, operand, axes, &shape));
        }
    }
    let mut made = HashSet::<ValueId>::new();
    let mut yielded = Vec::new();
    for inner in operations(body).filter(|&inner| arith::ConstantOp::cast(inner).is_none()) {
        // What is neither an argument nor computed here is a constant.
        let tensor = |scalar: Value<'c, 'a>| {
            tensors.get(&scalar.into()).copied().unwrap_or_else(|| spread(b, scalar, &[], &shape))
        };
        let operands: Vec<_> = inner.operands().map(tensor).collect();
        let Some(&result) = results(inner).first() else {
            yielded = operands;
            break;
        };
        let r#type = tensor_of(&shape, result.r#type());
        let new = results(b.at(inner.location()).copy(inner, &operands, &[r#type]))[0];
        made.insert(new.into());
        tensors.insert(result.into(), new);
    }

    // The op that gives the first result stands for the whole, and takes its place and attributes.
    if op.discardable_attribute_count() > 0 && !made.contains(&yielded[0].into()) {
        yielded[0] = b.value(snn::convert(yielded[0], empty(b, &shaped(yielded[0]))));
        made.insert(yielded[0].into());
    }
    if let Some(last) = defining_op(yielded[0]).filter(|_| made.contains(&yielded[0].into())) {
        attributes::copy(editor, op, last);
        editor.set_attribute::<str>(last, "linalg.memoized_indexing_maps", None);
        editor.set_location(last, op.location());
    }
    editor.replace(op, &yielded);
}

/// An operand as a tensor of `shape`. Its own axes run along `axes` of that.
fn spread<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    operand: Value<'c, 'a>,
    axes: &[usize],
    shape: &[usize],
) -> Value<'c, 'a> {
    if let Some(number) = constant_attribute(operand).filter(|_| !operand.r#type().is_shaped()) {
        let r#type = tensor_of(shape, scalar_type(operand));
        return b.value(arith::constant(DenseElementsAttribute::splat(r#type, number).into()));
    }
    let in_order: Vec<_> = (0..axes.len()).sorted_by_key(|&own| axes[own]).collect();
    let added: Vec<_> = (0..shape.len()).filter(|axis| !axes.contains(axis)).collect();
    broadcast(b, transpose(b, operand, &in_order), shape, &added)
}

/// Erases the empty tensors and the scalar constants that only the inlined ops used.
fn erase_leftovers<'c: 'a, 'a>(editor: &Editor<'c, 'a>, step: &Step<'c, 'a>) {
    let mut used = HashSet::<ValueId>::new();
    walk(step.function.operation()).for_each(|op| used.extend(op.operands().map(ValueId::from)));
    for op in step.ops() {
        let result = results(op)[0];
        let is_helper = tensor::EmptyOp::cast(op).is_some()
            || (is_constant(result) && !result.r#type().is_shaped());
        if is_helper && !used.contains(&result.into()) {
            editor.erase(op);
        }
    }
}
