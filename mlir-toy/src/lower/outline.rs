//! Splits a long block into functions, because LLVM's time grows faster than a function's length.

use super::{Lowering, Outcome, declaration};
use crate::dialect::{DeclareOp, Op};
use crate::scalar::constant;
use melior::ir::attribute::DictionaryAttribute;
use melior::ir::operation::OperationLike;
use melior::ir::{Attribute, Identifier, OperationRef, Value, ValueLike};
use mlir_bridge::dialect::llvm;
use mlir_bridge::{Builder, Editor, ValueId, View, operations, walk};
use std::collections::{HashMap, HashSet};
use std::mem::replace;

/// The weight of one part. A block of less than twice this stays whole.
const PART: usize = 800;

/// A function of more weight than this is never inlined, and a call weighs what it may become.
pub const LARGEST_INLINED: usize = 200;
const CALL: usize = 20;

/// A function that is left with more LLVM ops than this, such as one endless expression, is not optimised.
const LARGEST_OPTIMISED: usize = 30_000;

pub fn spare_what_stays_long<'c: 'a, 'a>(editor: &Editor<'c, 'a>) {
    for function in operations(editor.body()).flat_map(llvm::LLVMFuncOp::cast) {
        if walk(function.operation()).nth(LARGEST_OPTIMISED).is_some() {
            function.set_optimize_none(editor, true);
            function.set_no_inline(editor, true);
        }
    }
}

/// The number of ops, roughly, that LLVM will have for this one.
pub fn weight(op: OperationRef) -> usize {
    walk(op).map(|op| if let Some(Op::Call(_)) = Op::cast(op) { CALL } else { 1 }).sum()
}

fn variable_of<'c>(op: OperationRef<'c, '_>) -> Option<&'c str> {
    match Op::cast(op)? {
        Op::Assign(op) => Some(op.name()),
        Op::Load(op) => Some(op.name()),
        _ => None,
    }
}

impl<'c: 'a, 'a> Lowering<'_, 'c, 'a> {
    /// Lowers the start of a long block as calls of new functions, and gives the ops that are left.
    pub(super) fn outline<'o>(
        &mut self,
        ops: &'o [OperationRef<'c, 'a>],
    ) -> Result<&'o [OperationRef<'c, 'a>], mlir_bridge::OpError<'c>> {
        let weights: Vec<_> = ops.iter().map(|&op| weight(op)).collect();
        if weights.iter().sum::<usize>() < 2 * PART {
            return Ok(ops);
        }
        let (mut last_use, mut last_mention) = (HashMap::new(), HashMap::new());
        for (position, inner) in ops
            .iter()
            .enumerate()
            .flat_map(|(position, &op)| walk(op).map(move |inner| (position, inner)))
        {
            last_use.extend(
                inner
                    .operands()
                    .filter(|&value| constant(value).is_none())
                    .map(|value| (ValueId::from(value), position)),
            );
            last_mention.extend(variable_of(inner).map(|name| (name, position)));
        }

        // A part ends where none of its values is needed any more. The last op may end the block.
        let (mut start, mut filled, mut needed_until) = (0, 0, 0);
        for (position, op) in ops[..ops.len() - 1].iter().enumerate() {
            filled += weights[position];
            let uses = op.results().flat_map(|result| last_use.get(&Value::from(result).into()));
            needed_until = uses.copied().fold(needed_until, usize::max);
            if filled >= PART && needed_until <= position {
                let declared = ops[start..=position].iter().flat_map(|&op| DeclareOp::cast(op));
                let lasting = declared
                    .filter(|op| last_mention.get(op.name()).is_some_and(|&last| last > position));
                self.part(&ops[start..=position], &lasting.collect::<Vec<_>>())?;
                (start, filled) = (position + 1, 0);
            }
        }
        Ok(&ops[start..])
    }

    /// The new function takes the address of each variable that it shares, then each value that it needs.
    fn part(&mut self, ops: &[OperationRef<'c, 'a>], lasting: &[DeclareOp<'c, 'a>]) -> Outcome<'c> {
        let all = || ops.iter().copied().flat_map(walk);
        let (mut seen_names, mut seen_values) = (HashSet::new(), HashSet::new());
        let shared: Vec<_> = (all().flat_map(variable_of).filter(|&name| seen_names.insert(name)))
            .flat_map(|name| Some((name, *self.variables.get(name)?)))
            .collect();
        let created: Vec<_> = lasting.iter().map(|&op| self.allocate(op)).collect();
        let operands = all().flat_map(|op| op.operands().map(ValueId::from).collect::<Vec<_>>());
        let needed: Vec<_> = operands
            .filter(|&id| seen_values.insert(id))
            .flat_map(|id| Some((id, *self.values.get(&id)?)))
            .collect();

        let addresses = shared
            .iter()
            .map(|(_, storage)| storage)
            .chain(&created)
            .map(|storage| storage.address);
        let inputs: Vec<_> = addresses.chain(needed.iter().map(|(_, value)| *value)).collect();
        let function = self.call_new_function(&inputs, shared.len() + created.len());
        let (b, entry) = super::enter(
            self.b,
            function,
            &inputs.iter().map(ValueLike::r#type).collect::<Vec<_>>(),
        );
        let mut arguments = b.arguments().into_iter();
        for ((name, storage), address) in shared.iter().zip(&mut arguments) {
            self.variables.replace(name, storage.borrowed_at(address));
        }
        for ((op, storage), address) in lasting.iter().zip(&created).zip(&mut arguments) {
            self.allocated.insert(op.operation().into(), storage.borrowed_at(address));
        }
        self.values.extend(needed.iter().map(|(id, _)| *id).zip(arguments));

        let outer = (
            replace(&mut self.function, function),
            replace(&mut self.b, b),
            replace(&mut self.entry, entry),
        );
        let scope = self.variables.enter();
        ops.iter().try_for_each(|&op| self.op(op))?;
        self.leave(scope);
        self.b.insert(llvm::r#return());
        (self.function, self.b, self.entry) = outer;

        shared.into_iter().for_each(|(name, storage)| self.variables.replace(name, storage));
        lasting
            .iter()
            .zip(created)
            .for_each(|(op, storage)| _ = self.variables.declare(op.name(), storage));
        self.values.extend(needed);
        Ok(())
    }

    /// Declares a function and calls it. Its first inputs are the addresses of different variables.
    fn call_new_function(
        &mut self,
        inputs: &[Value<'c, 'a>],
        addresses: usize,
    ) -> OperationRef<'c, 'a> {
        let (b, context) = (Builder::before(self.function), self.b.context());
        let no_alias = [(Identifier::new(context, "llvm.noalias"), Attribute::unit(context))];
        let attributes: Vec<_> = (0..inputs.len())
            .map(|position| {
                DictionaryAttribute::new(context, &no_alias[..usize::from(position < addresses)])
            })
            .collect();
        let types: Vec<_> = inputs.iter().map(ValueLike::r#type).collect();
        self.module.parts += 1;
        let name = format!("__toy_part_{}", self.module.parts);
        self.call(&name, inputs, None);
        b.insert(declaration(b, &name, &types, None, false).no_inline(true).arg_attrs(&*attributes))
    }
}
