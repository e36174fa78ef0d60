//! The memory of variables.

use super::Lowering;
use crate::debug_info::VARIABLE;
use crate::dialect::{AssignOp, DeclareOp, IndexOp, LoadOp};
use crate::scalar::{Scalar, constant};
use crate::scopes::Mark;
use melior::ir::{Attribute, AttributeLike, Location, Type, Value, ValueLike};
use mlir_bridge::dialect::llvm::{
    self, DIExpressionAttr, DIExpressionElemAttr, DILocalVariableAttr, GEPNoWrapFlags,
    ICmpPredicate,
};
use mlir_bridge::{Shaped, View, ods};

/// A function's arrays go on the stack until they fill this much of it, and then on the heap.
const STACK_ARRAY_BYTES: i64 = 32 << 10;

const DW_OP_DEREF: u32 = 0x06;

#[derive(Clone, Copy)]
pub struct Storage<'c, 'a> {
    pub address: Value<'c, 'a>,
    scalar: Scalar,
    bytes: i64,
    is_on_heap: bool,
    is_zeroed: bool,
    is_parameter: bool,
}

impl<'c, 'a> Storage<'c, 'a> {
    /// The same memory, as a function that does not own it has it.
    pub fn borrowed_at(self, address: Value<'c, 'a>) -> Self {
        Self { address, is_on_heap: false, ..self }
    }
}

impl<'c: 'a, 'a> Lowering<'_, 'c, 'a> {
    /// Memory for a variable. That on the heap is zeros already.
    pub(super) fn allocate(&mut self, op: DeclareOp<'c, 'a>) -> Storage<'c, 'a> {
        let scalar = Scalar::from_type(op.r#type()).expect("the op has been verified");
        let (element, count) = (self.r#type(scalar.stored()), op.size().unwrap_or(1));
        let bytes = count * i64::from(scalar.stored().bits() / 8);
        let is_on_heap = op.size().is_some() && self.stack_array_bytes + bytes > STACK_ARRAY_BYTES;
        if op.size().is_some() && !is_on_heap {
            self.stack_array_bytes += bytes;
        }
        let address = if is_on_heap { self.heap(bytes) } else { self.slot(element, count) };
        Storage {
            address,
            scalar,
            bytes,
            is_on_heap,
            is_zeroed: is_on_heap,
            is_parameter: op.parameter().is_some(),
        }
    }

    pub(super) fn declare(&mut self, op: DeclareOp<'c, 'a>) {
        let storage =
            self.allocated.remove(&op.operation().into()).unwrap_or_else(|| self.allocate(op));
        if let Some(variable) = ods::attribute::<DILocalVariableAttr>(op.operation(), VARIABLE) {
            self.describe(storage, variable);
        }
        self.hide_if_parameter(storage);
        if op.size().is_none() {
            self.b.insert(llvm::store(self.number(storage.scalar.stored(), 0), storage.address));
        } else if !storage.is_zeroed {
            self.clear(storage);
        }
        if let Some(initial) = op.initial().map(Attribute::from) {
            let shaped = Shaped::of(initial.r#type()).expect("the op has been verified");
            let table = self.global(initial, storage.scalar.stored(), shaped.count());
            self.b.insert(llvm::intr_memcpy(
                storage.address,
                table,
                self.number(Scalar::Int64, shaped.bytes() as i64),
                false,
            ));
        }
        _ = self.variables.declare(op.name(), storage);
    }

    /// Ends a scope, and frees its arrays.
    pub(super) fn leave(&mut self, scope: Mark) {
        for storage in self.variables.leave(scope).into_iter().filter(|storage| storage.is_on_heap)
        {
            self.call("free", &[storage.address], None);
        }
    }

    pub(super) fn index(&mut self, op: IndexOp<'c, 'a>) -> Value<'c, 'a> {
        let index = self.converted(op.input(), Scalar::Int64);
        if !constant(op.input()).is_some_and(|known| (0..op.size()).contains(&known.to_i64())) {
            let is_inside = self.b.value(llvm::icmp(
                index,
                self.number(Scalar::Int64, op.size()),
                ICmpPredicate::Ult,
            ));
            self.abort_unless(is_inside, "an index is out of range");
        }
        index
    }

    pub(super) fn assign(&mut self, op: AssignOp<'c, 'a>) {
        let (storage, address) = self.place(op.name(), op.index());
        if let Some(&length) = self.text_lengths.get(&op.value().into()) {
            self.clear(storage);
            let copied = self.number(Scalar::Int64, length.min(storage.bytes));
            self.b.insert(llvm::intr_memcpy(address, self.value(op.value()), copied, false));
        } else {
            self.hide_if_parameter(storage);
            let value =
                self.convert(self.converted(op.value(), storage.scalar), storage.scalar.stored());
            self.b.insert(llvm::store(value, address));
        }
    }

    pub(super) fn load(&mut self, op: LoadOp<'c, 'a>) -> Value<'c, 'a> {
        let (storage, address) = self.place(op.name(), op.index());
        if Scalar::from_type(op.result().r#type()).is_none() {
            self.text_lengths.insert(op.result().into(), storage.bytes);
            return address;
        }
        self.convert(
            self.b.value(llvm::load(self.r#type(storage.scalar.stored()), address)),
            storage.scalar,
        )
    }

    fn place(
        &mut self,
        name: &str,
        index: Option<Value<'c, 'a>>,
    ) -> (Storage<'c, 'a>, Value<'c, 'a>) {
        let storage = *self.variables.get(name).expect("the function has been verified");
        let Some(index) = index else { return (storage, storage.address) };
        // The lowest number marks an index that is an operand.
        let (indices, element) = ([self.value(index)], self.r#type(storage.scalar.stored()));
        let element =
            llvm::getelementptr(self.pointer(), storage.address, &indices, &[i32::MIN], element);
        (
            storage,
            self.b.value(element.no_wrap_flags(GEPNoWrapFlags::INBOUNDS | GEPNoWrapFlags::NUW)),
        )
    }

    /// A debugger stops at a function's first op with a location, and must find the parameters stored.
    fn hide_if_parameter(&mut self, storage: Storage<'c, 'a>) {
        if storage.is_parameter {
            self.b = self.b.at(Location::unknown(self.b.context()));
        }
    }

    fn clear(&self, storage: Storage<'c, 'a>) {
        let (zero, bytes) =
            (self.number(Scalar::Int8, 0), self.number(Scalar::Int64, storage.bytes));
        self.b.insert(llvm::intr_memset(storage.address, zero, bytes, false));
    }

    fn slot(&self, element: Type<'c>, count: i64) -> Value<'c, 'a> {
        let count = llvm::mlir_constant(
            self.r#type(Scalar::Int32),
            Scalar::Int32.attribute(self.b.context(), count.into()),
        );
        self.entry.value(llvm::alloca(self.pointer(), self.entry.value(count), element))
    }

    fn heap(&mut self, bytes: i64) -> Value<'c, 'a> {
        let sizes = [bytes, 1].map(|size| self.number(Scalar::Int64, size));
        let address = self.b.value(llvm::call(&sizes, &[]).callee("calloc").result(self.pointer()));
        let null = self.b.value(llvm::mlir_zero(self.pointer()));
        self.abort_unless(
            self.b.value(llvm::icmp(address, null, ICmpPredicate::Ne)),
            "there is no memory for this array",
        );
        address
    }

    /// Tells a debugger where the variable is. It finds one on the heap through a stack slot.
    fn describe(&self, storage: Storage<'c, 'a>, variable: DILocalVariableAttr<'c>) {
        let (b, context) = (self.b, self.b.context());
        if !storage.is_on_heap {
            b.insert(llvm::intr_dbg_declare(storage.address, variable));
            return;
        }
        let slot = self.slot(self.pointer(), 1);
        b.insert(llvm::store(storage.address, slot));
        let through = DIExpressionElemAttr::new(context, DW_OP_DEREF, &[])
            .and_then(|step| DIExpressionAttr::new(context, &[step]));
        b.insert(llvm::intr_dbg_declare(slot, variable).location_expr(through.ok()));
    }
}
