//! Seeded random edits, on every file.

use super::lines::Before;
use super::{assert_few_fallbacks, context, modules, parse, print_faithfully};
use crate::files;
use fastrand::Rng;
use melior::ir::operation::OperationLike;
use melior::ir::{BlockLike, Operation, OperationRef, Type, Value, ValueLike};
use mlir_bridge::{Builder, Editor, find_all, is_used};
use mlir_syntax::Options;

/// Trials for each module, unless `$MLIR_TRIALS` gives another number.
const TRIALS: u64 = 40;

#[test]
fn random_edits_touch_only_what_they_change() {
    let trials = std::env::var("MLIR_TRIALS").map_or(TRIALS, |trials| trials.parse().unwrap());
    let (mut valid, mut tried, mut fallbacks) = (0, 0, Vec::new());
    for file in files::all() {
        for (text, trial) in itertools::iproduct!(modules(&file), 0..trials) {
            let seed = trial << 32 | text.len() as u64;
            let (mut random, name) = (Rng::with_seed(seed), format!("{}, seed {seed}", file.name));
            let context = context();
            let mut document = parse(&context, text);
            let mut before = Before::new(&document);
            // Each edit frees what it erased, so the next one reuses addresses.
            let is_valid = (0..random.usize(1..=4)).all(|_| {
                let edited = document.edit(|editor| {
                    for _ in 0..random.usize(1..=2) {
                        edit_once(editor, &before, &mut random);
                        // Replacing an op would hide that it has moved.
                        before.watch(editor.module());
                    }
                    Ok(())
                });
                // An op may have been moved out of one that was then erased, and still use its values.
                if let Err(error) = edited {
                    assert!(error.to_string().contains("is in use"), "{name}: {error}");
                    return false;
                }
                document.verify().is_ok()
            });
            tried += 1;
            if !is_valid {
                assert!(document.print(Options::default()).is_err(), "{name}");
                continue;
            }
            valid += 1;
            match print_faithfully(&document, Options::default(), &name) {
                (printed, 0) => before.assert_kept(&document, &printed, &name),
                _ => fallbacks.push(name),
            }
        }
    }
    assert!(2 * valid > tried, "only {valid} of {tried} edits were valid");
    assert_few_fallbacks("random edits", &fallbacks, valid);
}

/// Sets an attribute on, inserts before, erases, moves or replaces an op that has text.
fn edit_once<'c: 'a, 'a>(editor: &Editor<'c, 'a>, before: &Before, random: &mut Rng) {
    let mut ops = find_all::<OperationRef>(editor.module());
    ops.retain(|&op| op.block().is_some() && !before.is_implicit(op));
    let Some(&op) = random.choice(&ops) else { return };
    let results: Vec<Value> = op.results().map(Into::into).collect();
    let has_next = op.next_in_block().is_some();
    match random.u8(..6) {
        0 => editor.set_attribute::<i64>(op, "test.mark", Some(random.i64(0..9))),
        1 => _ = Builder::before(op).constant(Type::index(editor.context()), random.i64(0..3)),
        2 if has_next && !results.iter().copied().any(is_used) => editor.erase(op),
        3 if has_next => {
            let first =
                op.block().and_then(|block| block.first_operation()).filter(|&first| first != op);
            let neighbours = [first, op.next_in_block().and_then(|next| next.next_in_block())];
            let outside = op.parent_operation().filter(|parent| parent.block().is_some());
            let targets: Vec<_> = neighbours.into_iter().chain([outside]).flatten().collect();
            random
                .choice(targets)
                .into_iter()
                .for_each(|target| editor.move_to(op, Builder::before(target)));
        }
        4 if op.region_count() == 0 => {
            let copy = Builder::before(op).place(Operation::clone(&op));
            editor.set_attribute::<str>(copy, "test.copy", Some("yes"));
            results
                .iter()
                .zip(copy.results())
                .for_each(|(&old, new)| editor.replace_uses(old, new.into()));
            editor.erase(op);
        }
        5 => {
            // Some of upstream's verifiers crash on a block argument where they expect a result.
            let results_used = || op.operands().filter(ValueLike::is_operation_result);
            let like = |old: Value| results_used().find(|operand| operand.r#type() == old.r#type());
            results.iter().for_each(|&old| {
                like(old).into_iter().for_each(|new| editor.replace_uses(old, new))
            });
        }
        _ => {}
    }
}
