//! Builds and walks a million ops with the generated API, and with melior's own `dialect!`.

use melior::Context;
use melior::dialect::ods::arith as peer;
use melior::ir::attribute::IntegerAttribute;
use melior::ir::operation::OperationLike;
use melior::ir::r#type::IntegerType;
use melior::ir::{BlockLike, Location, Module, Operation, Type, Value};
use mlir_bridge::dialect::arith;
use mlir_bridge::{Builder, View, operations, walk};
use std::time::{Duration, Instant};

/// Each round has a constant, a product, a sum, a comparison and a selection.
const ROUNDS: i64 = 200_000;
const RUNS: usize = 7;

fn build_ours<'c>(module: &Module<'c>, integer: Type<'c>, location: Location<'c>) {
    let b = Builder::at_end(module.body(), location);
    let constant = |value| b.value(arith::constant(IntegerAttribute::new(integer, value).into()));
    let mut x = constant(1);
    for round in 0..ROUNDS {
        let k = constant(round % 100);
        let sum = b.value(arith::addi(b.value(arith::muli(x, k)), k));
        let less = b.value(arith::cmpi(sum, k, arith::CmpIPredicate::Slt));
        x = b.value(arith::select(less, sum, x));
    }
}

fn build_theirs<'c>(
    context: &'c Context,
    module: &Module<'c>,
    integer: Type<'c>,
    location: Location<'c>,
) {
    let (body, boolean) = (module.body(), IntegerType::new(context, 1).into());
    let add = |op: Operation<'c>| -> Value { body.append_operation(op).result(0).unwrap().into() };
    let attribute = |value| IntegerAttribute::new(integer, value).into();
    let constant = |value| add(peer::constant(context, integer, attribute(value), location).into());
    let mut x = constant(1);
    for round in 0..ROUNDS {
        let k = constant(round % 100);
        let product = add(peer::muli(context, x, k, location).into());
        let sum = add(peer::addi(context, product, k, location).into());
        let less = add(peer::cmpi(context, boolean, sum, k, attribute(2), location).into());
        x = add(peer::select(context, integer, less, sum, x, location).into());
    }
}

/// Counts the sums and comparisons of two different values.
fn walk_ours(module: &Module) -> usize {
    let counts = |op: &arith::Op| match *op {
        arith::Op::AddI(op) => op.lhs() != op.rhs(),
        arith::Op::CmpI(op) => op.lhs() != op.rhs() && op.predicate() == arith::CmpIPredicate::Slt,
        _ => false,
    };
    walk(module.as_operation()).filter_map(View::cast).filter(counts).count()
}

/// melior's typed ops own their op, so one in a block is read by name and position.
fn walk_theirs(module: &Module) -> usize {
    let counts = |op: &melior::ir::OperationRef| {
        let differ = || op.operand(0).unwrap() != op.operand(1).unwrap();
        match op.name().as_string_ref().as_str().unwrap() {
            "arith.addi" => differ(),
            "arith.cmpi" => {
                differ()
                    && IntegerAttribute::try_from(op.attribute("predicate").unwrap())
                        .unwrap()
                        .value()
                        == 2
            }
            _ => false,
        }
    };
    operations(module.body()).filter(counts).count()
}

fn main() {
    let context = Context::new_with_threading(false);
    arith::handle().load_dialect(&context);
    let (integer, location) = (IntegerType::new(&context, 64).into(), Location::unknown(&context));
    let (mut best, mut texts) = ([[Duration::MAX; 2]; 2], Vec::new());
    for run in 0..RUNS {
        for (side, best) in best.iter_mut().enumerate() {
            let (module, start) = (Module::new(location), Instant::now());
            match side {
                0 => build_ours(&module, integer, location),
                _ => build_theirs(&context, &module, integer, location),
            }
            let built = Instant::now();
            let count = [walk_ours, walk_theirs][side](&module);
            *best = [best[0].min(built - start), best[1].min(built.elapsed())];
            assert_eq!(count as i64, 2 * ROUNDS);
            texts.extend((run == 0).then(|| module.as_operation().to_string()));
        }
    }
    assert!(texts[0] == texts[1], "both sides must build the same IR");
    let [ours, theirs] = best.map(|[build, walk]| [build, walk, build + walk]);
    for (step, (ours, theirs)) in ["build", "walk", "both"].iter().zip(ours.iter().zip(theirs)) {
        println!(
            "{step:6} ours {ours:>8.1?}  melior {theirs:>8.1?}  {:.2}x",
            theirs.div_duration_f64(*ours)
        );
    }
}
