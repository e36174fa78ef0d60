//! A `linalg` op that has no kernel of ours. It is put on its buffers, and upstream makes its loops.

use super::emitter::{Emitter, Frame};
use crate::dialect::forms::{elementwise, results};
use crate::dialect::operands::linalg_outputs;
use crate::dialect::shaped;
use crate::dialect::types::{row_major_strides, scalar_type, signed};
use melior::ir::attribute::StridedLayoutAttribute;
use melior::ir::operation::OperationLike;
use melior::ir::r#type::MemRefType;
use melior::ir::{OperationRef, TypeLike, Value, ValueLike};
use mlir_bridge::dialect::{memref, tensor};
use mlir_bridge::{Builder, Editor, defining_op, walk};

/// How MLIR writes an offset that is known only at run time.
const DYNAMIC: i64 = i64::MIN;

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    pub fn loop_nest(
        &self,
        editor: &Editor<'c, 'a>,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        op: OperationRef<'c, 'a>,
    ) {
        let inputs = linalg_outputs(op).map_or(0, |outputs| outputs.start);
        let operand = |value: Value<'c, 'a>| match value.r#type().is_shaped() {
            true => self.in_shape(b, frame, value),
            false => own_constant(b, value),
        };
        let mut operands: Vec<_> = op.operands().take(inputs).map(operand).collect();
        for (initial, result) in op.operands().skip(inputs).zip(results(op)) {
            let buffer = self.in_shape(b, frame, result);
            if defining_op::<tensor::EmptyOp>(initial).is_none() {
                elementwise(b, &[self.in_shape(b, frame, initial)], &[buffer], |_, x| vec![x[0]]);
            }
            operands.push(buffer);
        }
        let new = b.copy(op, &operands, &[]);
        // The region may use constants of the step function, which is about to go.
        for inner in walk(new).skip(1).collect::<Vec<_>>() {
            for (index, value) in inner.operands().enumerate().collect::<Vec<_>>() {
                if defining_op::<OperationRef>(value)
                    .is_some_and(|source| source.block() == op.block())
                {
                    editor.set_operand(inner, index, own_constant(Builder::before(inner), value));
                }
            }
        }
    }

    /// A value's buffer, with the value's shape.
    fn in_shape(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        value: Value<'c, 'a>,
    ) -> Value<'c, 'a> {
        let (place, shape) = (self.stored(b, frame, value), shaped(value).shape);
        let (sizes, strides) = (signed(&shape), signed(&row_major_strides(&shape)));
        let layout = StridedLayoutAttribute::new(b.context(), DYNAMIC, &strides).into();
        let r#type = MemRefType::new(scalar_type(value), &sizes, Some(layout), None).into();
        let start = [place.index(b, b.index(0))];
        b.value(memref::reinterpret_cast(
            r#type,
            place.memory,
            &start,
            &[],
            &[],
            &[DYNAMIC],
            &sizes,
            &strides,
        ))
    }
}

fn own_constant<'c: 'a, 'a>(b: Builder<'c, 'a>, scalar: Value<'c, 'a>) -> Value<'c, 'a> {
    let op = defining_op(scalar).expect("the check has seen that each scalar is a constant");
    results(b.copy(op, &[], &[scalar.r#type()]))[0]
}
