//! Ranges of ops, values and blocks, and errors at places in the text.

use super::{context, parse, run};
use melior::ir::operation::OperationLike;
use mlir_bridge::View;
use mlir_bridge::dialect::arith::AddIOp;
use mlir_syntax::{Document, Entity};

const TEXT: &str = "\
func.func @f(%x: i32) -> i32 {
  %dead = arith.addi %x, %x : i32 // gone
  %p:2 = u.pair %x : i32  %q = \"u.make\"() : () -> !u.t<a>
  \"u.jump\"(%p#1)[^next] : (i32) -> ()
^next(%y: i32):
  return %y : i32 loc(\"elsewhere\")
}";

#[test]
fn places_map_to_entities_and_back() {
    let context = context();
    let document = parse(&context, TEXT.as_bytes());
    let map = document.source_map();
    let at = |needle| map.at(TEXT.find(needle).unwrap()).unwrap();
    let text = |needle| &TEXT[map.range(at(needle)).unwrap()];
    assert_eq!(text("addi"), "%dead = arith.addi %x, %x : i32");
    assert_eq!(text("u.pair"), "%p:2 = u.pair %x : i32");
    assert_eq!(text("u.make"), "%q = \"u.make\"() : () -> !u.t<a>");
    assert_eq!(text("// gone"), TEXT);
    assert_eq!(text("^next]"), "^next(%y: i32):\n  return %y : i32 loc(\"elsewhere\")");
    assert_eq!(map.range(at("%x, ")), Some(13..15));

    let (Entity::Value(x), Entity::Value(second)) = (at("%x"), at("%p#1")) else {
        panic!("no values")
    };
    assert_eq!(map.uses(x).len(), 3);
    assert_eq!(&TEXT[map.uses(second)[0].clone()], "%p#1");
    let Entity::Operation(add) = at("addi") else { panic!("no op") };
    assert_eq!(AddIOp::cast(add).unwrap().lhs(), x);
}

#[test]
fn an_erased_op_is_nowhere() {
    let context = context();
    let mut document = parse(&context, TEXT.as_bytes());
    run(&context, &mut document, "cse").unwrap();
    let map = document.source_map();
    assert!(map.at(TEXT.find("addi").unwrap()).is_none());
    assert!(
        matches!(map.at(TEXT.find("u.pair").unwrap()), Some(Entity::Operation(op)) if op.result_count() == 2)
    );
}

#[test]
fn errors_are_placed_in_the_text_whatever_the_location() {
    let text = TEXT.replace("-> i32 {", "-> i64 {");
    let error = Document::parse(&context(), text, "f.mlir").err().unwrap().to_string();
    assert!(error.starts_with("f.mlir:6:3: error: type of return operand 0"), "{error}");
}
