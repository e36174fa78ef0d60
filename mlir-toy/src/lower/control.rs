//! Conditionals, loops and aborts, as blocks and branches.

use super::{Lowering, Outcome};
use crate::dialect::{AssignOp, CompareOp, ForOp, IfOp, IndexOp, LoadOp};
use crate::scalar::{Scalar, constant};
use melior::ir::{Value, ValueLike};
use mlir_bridge::dialect::llvm::{
    self, ICmpPredicate, IntegerOverflowFlags, MemoryEffectsAttr, ModRefInfo,
};
use mlir_bridge::{Position, View, arguments, blocks, defining_op, operations};

impl<'c: 'a, 'a> Lowering<'_, 'c, 'a> {
    pub(super) fn conditional(&mut self, op: IfOp<'c, 'a>) -> Outcome<'c> {
        let elifs = op.elifs();
        let later = elifs.chunks(2).map(|pair| (Some(pair[0]), pair[1]));
        let mut ends = Vec::new();
        for (test, body) in [(None, op.body())].into_iter().chain(later) {
            let condition = test.map(|test| self.region(test)).transpose()?.flatten();
            let (taken, passed) = (self.block(&[]), self.block(&[]));
            let weights = (test.is_none() && is_search(op)).then_some(&[1, 2000][..]);
            let condition = condition.unwrap_or_else(|| self.value(op.condition()));
            self.b.insert(
                llvm::cond_br(condition, &[], &[], taken.block(), passed.block())
                    .branch_weights(weights),
            );
            self.b = taken;
            self.region(body)?;
            ends.push(std::mem::replace(&mut self.b, passed));
        }
        if blocks(op.otherwise()).next().is_some() {
            self.region(op.otherwise())?;
            let done = self.block(&[]);
            ends.push(std::mem::replace(&mut self.b, done));
        }
        ends.into_iter().for_each(|end| _ = end.insert(llvm::br(&[], self.b.block())));
        Ok(())
    }

    pub(super) fn r#loop(&mut self, op: ForOp<'c, 'a>) -> Outcome<'c> {
        let [start, end, step] = [op.start(), op.end(), op.step()].map(|bound| self.value(bound));
        let (location, known_step) =
            (self.b.location(), constant(op.step()).map(|step| step.to_i64()));
        let (skip, first) = (self.b, self.block(&[]));
        self.b = first;
        if known_step.is_none_or(|step| step <= 0) {
            let is_positive =
                first.value(llvm::icmp(step, self.number(Scalar::of(step), 0), ICmpPredicate::Sgt));
            self.abort_unless(is_positive, "the step of a loop must be above 0");
        }
        let body = self.block(&[start.r#type()]);
        self.b.insert(llvm::br(&[start], body.block()));

        let counter = body.arguments()[0];
        self.values.extend(blocks(op.body()).flat_map(arguments).map(|old| (old.into(), counter)));
        self.b = body;
        self.region(op.body())?;

        let b = self.b.at(location);
        // Where the sum would wrap, it is not used.
        let next = b.value(llvm::add(counter, step).overflow_flags(IntegerOverflowFlags::NSW));
        let goes_on = match known_step {
            Some(1) => b.value(llvm::icmp(next, end, ICmpPredicate::Slt)),
            _ => b.value(llvm::icmp(b.value(llvm::sub(end, counter)), step, ICmpPredicate::Ugt)),
        };
        self.b = self.block(&[]);
        b.insert(llvm::cond_br(goes_on, &[next], &[], body.block(), self.b.block()));
        let has_turns = skip.value(llvm::icmp(start, end, ICmpPredicate::Slt));
        skip.insert(llvm::cond_br(has_turns, &[], &[], first.block(), self.b.block()));
        Ok(())
    }

    /// Goes on in a new block where the condition holds. An ABORT statement has an empty cause.
    pub(super) fn abort_unless(&mut self, condition: Value<'c, 'a>, cause: &str) {
        let (failed, passed) = (self.block(&[]), self.block(&[]));
        self.b.insert(llvm::cond_br(condition, &[], &[], passed.block(), failed.block()));
        self.b = failed;
        let [file, line] = self.position();
        let cause = self.string(cause);
        // An abort reads none of the program's memory. Knowing that, LLVM checks a loop's indices
        // once, before it, where the loop prints nothing.
        let (none, all) = (ModRefInfo::NoModRef, ModRefInfo::ModRef);
        let effects =
            MemoryEffectsAttr::new(failed.context(), none, none, all, none, none, none).ok();
        failed.insert(
            llvm::call(&[file, line, cause], &[]).callee("__toy_abort").memory_effects(effects),
        );
        failed.insert(llvm::unreachable());
        self.b = passed;
    }

    /// The file and line of the current op, for the runtime's messages.
    pub(super) fn position(&mut self) -> [Value<'c, 'a>; 2] {
        let (file, line) = Position::of(self.b.location())
            .map_or(("?".into(), 0), |found| (found.file, found.line));
        [self.string(&file), self.number(Scalar::Int32, i64::from(line))]
    }
}

/// Whether it is like `IF (a[j] < a[best]) { best = j; }`. That must stay a branch: as a selection,
/// each turn of a loop would wait for the load of the turn before.
fn is_search(op: IfOp) -> bool {
    let Some(comparison) = defining_op::<CompareOp>(op.condition()) else { return false };
    let index_variable = |element| {
        let index = defining_op::<IndexOp>(defining_op::<LoadOp>(element)?.index()?)?;
        Some(defining_op::<LoadOp>(index.input())?.name())
    };
    let indices = [comparison.lhs(), comparison.rhs()].map(index_variable);
    blocks(op.body())
        .flat_map(operations)
        .flat_map(AssignOp::cast)
        .any(|assignment| indices.contains(&Some(assignment.name())))
}
