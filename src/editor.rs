//! Changes to IR that leave no reference dangling.

use crate::ir::{context_of, is_used};
use crate::ods::{self, Codec, Key};
use crate::pattern::rewrite_within;
use crate::{Builder, OpError, Pattern, blocks, shim, walk};
use melior::Context;
use melior::ir::operation::{OperationLike, OperationMutLike, OperationRefMut};
use melior::ir::{
    BlockLike, BlockRef, Location, Module, Operation, OperationRef, RegionLike, RegionRef, Value,
    ValueLike,
};
use mlir_sys::MlirRewriterBase;
use std::cell::{Cell, RefCell};
use std::iter::successors;
use std::marker::PhantomData;

/// Edits a module, for [`edit`], a pass or a pattern.
///
/// The ops that it erases are freed only once nothing can refer to them. A change that cannot be
/// made, such as one to an erased op, is not made, and the edit ends in an error.
pub struct Editor<'c, 'a> {
    module: OperationRef<'c, 'a>,
    /// The driver that must hear of each change, in a pattern.
    rewriter: Option<MlirRewriterBase>,
    erased: RefCell<Vec<OperationRef<'c, 'a>>>,
    failure: RefCell<Option<OpError<'c>>>,
    last_patterns: RefCell<Vec<Pattern>>,
    has_changed: Cell<bool>,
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
        let editor = Self::new(module, None);
        let result = editor.finish(work(&editor))?;
        let patterns = editor.last_patterns.take();
        if !patterns.is_empty() {
            rewrite_within(module, &patterns)
                .map_err(|error| OpError::at(module.location(), error))?;
        }
        Ok(result)
    }

    pub(crate) fn in_pattern<T>(
        op: OperationRef<'c, 'a>,
        rewriter: MlirRewriterBase,
        work: impl FnOnce(&Self, OperationRef<'c, 'a>) -> Result<T, OpError<'c>>,
    ) -> Result<T, OpError<'c>> {
        let editor = Self::new(outermost(op), Some(rewriter));
        editor.finish(work(&editor, op))
    }

    fn new(module: OperationRef<'c, 'a>, rewriter: Option<MlirRewriterBase>) -> Self {
        Self {
            module,
            rewriter,
            erased: RefCell::default(),
            failure: RefCell::default(),
            last_patterns: RefCell::default(),
            has_changed: Cell::new(false),
            _outlives: PhantomData,
        }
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

    /// A builder that inserts before the op, with its location.
    pub fn before(&self, op: OperationRef<'c, 'a>) -> Builder<'c, 'a> {
        self.has_changed.set(true);
        Builder::before(op).reporting_to(self.rewriter)
    }

    /// A builder that appends to the block.
    pub fn at_end(&self, block: BlockRef<'c, 'a>, location: Location<'c>) -> Builder<'c, 'a> {
        self.has_changed.set(true);
        Builder::at_end(block, location).reporting_to(self.rewriter)
    }

    /// Takes the op out of the module. Its results must have no uses left when the edit ends.
    pub fn erase(&self, op: OperationRef<'c, 'a>) {
        if self.can_take(op) {
            // SAFETY: the driver lends its rewriter for the whole edit, and the op is still in place.
            self.rewriter.inspect(|&rewriter| unsafe {
                shim::mlirBridgeNotifyErased(rewriter, op.to_raw())
            });
            mutable(op).remove_from_parent();
            self.erased.borrow_mut().push(op);
        }
    }

    /// Makes the users of the op's results use these values, and erases it.
    pub fn replace(&self, op: OperationRef<'c, 'a>, values: &[Value<'c, 'a>]) {
        if op.result_count() != values.len() {
            let (results, values) = (op.result_count(), values.len());
            return self.fail(
                op,
                format!("has {results} results, and cannot be replaced by {values} values"),
            );
        }
        op.results().zip(values).for_each(|(old, &new)| self.replace_uses(old.into(), new));
        self.erase(op);
    }

    /// Makes every user of `old` use `new`.
    pub fn replace_uses(&self, old: Value<'c, 'a>, new: Value<'c, 'a>) {
        self.has_changed.set(true);
        // SAFETY: both values live for `'a`, and any rewriter for the whole edit.
        unsafe {
            match self.rewriter {
                _ if old == new => {}
                Some(rewriter) => mlir_sys::mlirRewriterBaseReplaceAllUsesWith(
                    rewriter,
                    old.to_raw(),
                    new.to_raw(),
                ),
                None => mlir_sys::mlirValueReplaceAllUsesOfWith(old.to_raw(), new.to_raw()),
            }
        }
    }

    /// Makes the op use `value` as one of its operands.
    pub fn set_operand(&self, op: OperationRef<'c, 'a>, index: usize, value: Value<'c, 'a>) {
        self.modify(op, || {
            op.operand(index).map_err(|_| format!("has no operand {index}"))?;
            mutable(op).set_operand(index, value);
            Ok(())
        });
    }

    /// Moves the op to where the builder would put a new one.
    pub fn move_to(&self, op: OperationRef<'c, 'a>, builder: Builder<'c, 'a>) {
        if is_within(builder.block(), op) {
            self.fail(op, "cannot be moved into itself");
        } else if self.can_take(op) && builder.next() != Some(op) {
            mutable(op).remove_from_parent();
            // SAFETY: no block owns the op now, and the builder gives it to one.
            builder.reporting_to(self.rewriter).place(unsafe { Operation::from_raw(op.to_raw()) });
        }
    }

    /// Moves all blocks of `from` into an op's region, which must be empty.
    pub fn move_blocks(&self, from: RegionRef<'c, 'a>, op: OperationRef<'c, 'a>, region: usize) {
        self.modify(op, || {
            let to = op.region(region).ok().filter(|to| to.first_block().is_none());
            let to = to.ok_or("has no such empty region to take the blocks")?;
            let mut ancestors = successors(Some(op), OperationLike::parent_operation);
            if ancestors
                .any(|outer| outer.block().and_then(|block| block.parent_region()) == Some(from))
            {
                return Err("cannot take the blocks that it is in".into());
            }
            // SAFETY: both regions are valid, and the target has no block to lose.
            unsafe { mlir_sys::mlirRegionTakeBody(to.to_raw(), from.to_raw()) };
            Ok(())
        });
    }

    /// Sets or, given `None`, removes an attribute. A view has typed setters for those in ODS.
    pub fn set_attribute<'b, C: Codec<'c> + ?Sized>(
        &self,
        op: OperationRef<'c, 'a>,
        name: &str,
        value: Option<C::Value<'b>>,
    ) where
        'c: 'b,
    {
        ods::set::<C>(self, op, Key::Attribute(name), value);
    }

    /// Sets an op's location.
    pub fn set_location(&self, op: OperationRef<'c, 'a>, location: Location<'c>) {
        self.modify(op, || {
            mutable(op).set_location(location);
            Ok(())
        });
    }

    /// Runs the greedy driver with these patterns once the edit has ended. Not for use in a pattern.
    pub fn finish_with(&self, patterns: impl IntoIterator<Item = Pattern>) {
        assert!(self.rewriter.is_none(), "a pattern cannot start another driver");
        self.last_patterns.borrow_mut().extend(patterns);
    }

    /// Changes an op in place. The error is worded to follow "'name' op".
    pub(crate) fn modify(
        &self,
        op: OperationRef<'c, 'a>,
        change: impl FnOnce() -> Result<(), String>,
    ) {
        if !self.can_change(op) {
            return;
        }
        let tell = |step: unsafe extern "C" fn(_, _)| {
            // SAFETY: the driver lends its rewriter for the whole edit.
            self.rewriter.map(|rewriter| unsafe { step(rewriter, op.to_raw()) })
        };
        tell(mlir_sys::mlirRewriterBaseStartOpModification);
        change().unwrap_or_else(|why| self.fail(op, why));
        tell(mlir_sys::mlirRewriterBaseFinalizeOpModification);
    }

    pub(crate) fn has_changed(&self) -> bool {
        self.has_changed.get()
    }

    fn can_change(&self, op: OperationRef<'c, 'a>) -> bool {
        let is_live =
            successors(Some(op), OperationLike::parent_operation).any(|outer| outer == self.module);
        match is_live {
            true => self.has_changed.set(true),
            false => {
                self.fail(op, "cannot be changed: it has been erased, or is in another module")
            }
        }
        is_live
    }

    fn can_take(&self, op: OperationRef<'c, 'a>) -> bool {
        if op == self.module {
            self.fail(op, "is being edited, and cannot be erased or moved");
        }
        op != self.module && self.can_change(op)
    }

    fn fail(&self, op: OperationRef<'c, 'a>, message: impl std::fmt::Display) {
        self.failure.borrow_mut().get_or_insert_with(|| OpError::new(op, message));
    }

    /// Frees the erased ops. One that stays in use is leaked, not left dangling.
    fn finish<T>(&self, result: Result<T, OpError<'c>>) -> Result<T, OpError<'c>> {
        let erased = self.erased.take();
        // SAFETY: the ops are valid, and nothing reads their operands again.
        erased.iter().for_each(|op| unsafe { shim::mlirBridgeDropReferences(op.to_raw()) });
        for op in erased {
            if defines_used_value(op) {
                self.fail(op, "was erased while something that it defines is in use");
            } else {
                // SAFETY: no block owns it, nothing uses it, and the edit's references are gone.
                drop(unsafe { Operation::from_raw(op.to_raw()) });
            }
        }
        result.and_then(|value| self.failure.take().map_or(Ok(value), Err))
    }
}

fn defines_used_value(root: OperationRef) -> bool {
    walk(root).any(|op| {
        let is_needed =
            |block: BlockRef| block.predecessor_count() > 0 || crate::arguments(block).any(is_used);
        op.results().any(|result| is_used(result.into()))
            || op.regions().flat_map(blocks).any(is_needed)
    })
}

fn is_within<'c: 'a, 'a>(block: BlockRef<'c, 'a>, op: OperationRef<'c, 'a>) -> bool {
    successors(block.parent_operation(), OperationLike::parent_operation).any(|outer| outer == op)
}

fn outermost<'c: 'a, 'a>(op: OperationRef<'c, 'a>) -> OperationRef<'c, 'a> {
    successors(Some(op), OperationLike::parent_operation).last().unwrap_or(op)
}

pub(crate) fn mutable<'c, 'a>(op: OperationRef<'c, 'a>) -> OperationRefMut<'c, 'a> {
    // SAFETY: it is the same op for the same lifetime, and no caller frees it through this handle.
    unsafe { OperationRefMut::from_raw(op.to_raw()) }
}
