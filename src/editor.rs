//! Changes to a module that leave no reference dangling.

use crate::ir::context_of;
use crate::ods::Codec;
use crate::{Builder, OpError, is_used};
use melior::Context;
use melior::ir::operation::{OperationLike, OperationMutLike, OperationRefMut};
use melior::ir::{BlockRef, Module, Operation, OperationRef, RegionLike, Value, ValueLike};
use std::cell::RefCell;
use std::marker::PhantomData;

/// Edits a module. The ops that it erases are freed only once nothing can refer to them.
pub struct Editor<'c, 'a> {
    module: OperationRef<'c, 'a>,
    erased: RefCell<Vec<OperationRef<'c, 'a>>>,
    /// Tells callers, for any `'a`, that the context outlives it.
    _outlives: PhantomData<&'a &'c Context>,
}

/// Runs `work` with an editor of the module. After an error the module may be half changed.
pub fn edit<'c, T>(
    module: &mut Module<'c>,
    work: impl for<'a> FnOnce(&Editor<'c, 'a>) -> Result<T, OpError<'c>>,
) -> Result<T, OpError<'c>> {
    Editor::run(module.as_operation(), work)
}

impl<'c: 'a, 'a> Editor<'c, 'a> {
    /// The caller must hold the only reference into the module.
    pub(crate) fn run<T>(
        module: OperationRef<'c, 'a>,
        work: impl for<'b> FnOnce(&Editor<'c, 'b>) -> Result<T, OpError<'c>>,
    ) -> Result<T, OpError<'c>> {
        let editor = Self { module, erased: RefCell::default(), _outlives: PhantomData };
        let result = work(&editor);
        let freed = editor.free_erased();
        result.and_then(|value| freed.map(|()| value))
    }

    /// The module's context.
    pub fn context(&self) -> &'c Context {
        context_of(self.module.location())
    }

    /// The `builtin.module` op.
    pub fn module(&self) -> OperationRef<'c, 'a> {
        self.module
    }

    /// The module's block.
    pub fn body(&self) -> BlockRef<'c, 'a> {
        let block = self.module.first_region().and_then(|region| region.first_block());
        block.expect("a module has a block")
    }

    /// Takes the op out of the module. Its results must have no uses left when the edit ends.
    pub fn erase(&self, op: OperationRef<'c, 'a>) {
        if op.block().is_some() {
            mutable(op).remove_from_parent();
            self.erased.borrow_mut().push(op);
        }
    }

    /// Moves the op to where the builder would put a new one.
    pub fn move_to(&self, op: OperationRef<'c, 'a>, builder: Builder<'c, 'a>) {
        assert!(op.block().is_some(), "the op has been erased");
        mutable(op).remove_from_parent();
        // SAFETY: no block owns the op now, and the builder gives it to one.
        builder.place(unsafe { Operation::from_raw(op.to_raw()) });
    }

    /// Makes every user of `old` use `new`.
    pub fn replace_uses(&self, old: Value<'c, 'a>, new: Value<'c, 'a>) {
        // SAFETY: both values live for `'a`.
        unsafe { mlir_sys::mlirValueReplaceAllUsesOfWith(old.to_raw(), new.to_raw()) }
    }

    /// Sets or, given `None`, removes an attribute.
    pub fn set_attribute<C: Codec<'c> + ?Sized>(
        &self,
        op: OperationRef<'c, 'a>,
        name: &str,
        value: Option<C::Value<'_>>,
    ) {
        match value {
            Some(value) => mutable(op).set_attribute(name, C::encode(self.context(), value)),
            None => drop(mutable(op).remove_attribute(name)),
        }
    }

    /// Frees users before what they use. An op that stays in use is leaked, not left dangling.
    fn free_erased(&self) -> Result<(), OpError<'c>> {
        let mut erased = self.erased.take();
        while !erased.is_empty() {
            let before = erased.len();
            erased.reverse();
            erased.retain(|&op| {
                let in_use = op.results().any(|result| is_used(result.into()));
                if !in_use {
                    // SAFETY: no block owns it, nothing uses it, and the edit's references are gone.
                    drop(unsafe { Operation::from_raw(op.to_raw()) });
                }
                in_use
            });
            if erased.len() == before {
                return Err(OpError::new(erased[0], "was erased while its results are in use"));
            }
        }
        Ok(())
    }
}

pub(crate) fn mutable<'c, 'a>(op: OperationRef<'c, 'a>) -> OperationRefMut<'c, 'a> {
    // SAFETY: it is the same op for the same lifetime, and no caller frees it through this handle.
    unsafe { OperationRefMut::from_raw(op.to_raw()) }
}
