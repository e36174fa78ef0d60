//! Constant data; and PRINT and GET, as calls of the runtime.

use super::{Lowering, internal};
use crate::dialect::{PrintOp, TextOp};
use crate::scalar::Scalar;
use melior::ir::attribute::StringAttribute;
use melior::ir::{Attribute, Location, Value};
use mlir_bridge::Builder;
use mlir_bridge::dialect::llvm::{self, ICmpPredicate, LLVMArrayType};

impl<'c: 'a, 'a> Lowering<'_, 'c, 'a> {
    pub(super) fn text(&mut self, op: TextOp<'c, 'a>) -> Value<'c, 'a> {
        self.text_lengths.insert(op.result().into(), op.value().len() as i64);
        self.string(op.value())
    }

    /// The address of a constant with the text and a zero.
    pub(super) fn string(&mut self, text: &str) -> Value<'c, 'a> {
        self.global(
            StringAttribute::new(self.b.context(), &format!("{text}\0")).into(),
            Scalar::Int8,
            text.len() + 1,
        )
    }

    /// The address of a constant array, which the module holds once.
    pub(super) fn global(
        &mut self,
        value: Attribute<'c>,
        element: Scalar,
        count: usize,
    ) -> Value<'c, 'a> {
        let (context, next) = (self.b.context(), self.module.globals.len());
        let number = *self.module.globals.entry(value.into()).or_insert(next);
        let name = format!("__toy_constant_{number}");
        if number == next {
            let b = Builder::before(self.function).at(Location::unknown(context));
            let r#type = LLVMArrayType::new(context, self.r#type(element), count as u64)
                .expect("scalars suit LLVM");
            b.insert(
                llvm::mlir_global(r#type.into(), &name, internal(b)).constant(true).value(value),
            );
        }
        self.b.value(llvm::mlir_addressof(self.pointer(), &name))
    }

    pub(super) fn print(&mut self, op: PrintOp<'c, 'a>) {
        let items = op.items();
        for (position, &item) in items.iter().enumerate() {
            let ends_line = position + 1 == items.len() && !op.continued();
            // The runtime has the meaning of these bits.
            let how =
                || self.number(Scalar::Int32, i64::from(ends_line) | i64::from(op.to_error()) << 1);
            match self.text_lengths.get(&item.into()) {
                Some(&length) => self.call(
                    "__toy_write_text",
                    &[self.value(item), self.number(Scalar::Int32, length), how()],
                    None,
                ),
                None if !Scalar::of(item).is_float() => self.call(
                    "__toy_write_integer",
                    &[self.converted(item, Scalar::Int64), how()],
                    None,
                ),
                None if ends_line && !op.to_error() => {
                    self.call("__toy_print", &[self.converted(item, Scalar::Float64)], None)
                }
                None => self.call(
                    "__toy_write_float",
                    &[self.converted(item, Scalar::Float64), how()],
                    None,
                ),
            };
        }
    }

    pub(super) fn get(&mut self, scalar: Scalar) -> Value<'c, 'a> {
        let (callee, wide) = if scalar.is_float() {
            ("__toy_get_float", Scalar::Float64)
        } else {
            ("__toy_get_integer", Scalar::Int64)
        };
        let position = self.position();
        let number =
            self.b.value(llvm::call(&position, &[]).callee(callee).result(self.r#type(wide)));
        if scalar == Scalar::Bool {
            let is_bit = self.b.value(llvm::icmp(number, self.number(wide, 1), ICmpPredicate::Ule));
            self.abort_unless(is_bit, "a BOOL must be 0 or 1");
        }
        self.convert(number, scalar)
    }
}
