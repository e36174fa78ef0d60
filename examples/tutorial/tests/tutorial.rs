//! The steps of the tutorial.

use mlir_bridge::melior::Context;
use mlir_bridge::melior::ir::{Location, Module};
use mlir_bridge::traits::HasSymbolTable;
use mlir_bridge::{Build, Builder, View, edit, find_all, parse, rewrite, verify};
use tutorial::{Const2Op, ConstOp, FuncOp, NamedOp, ReadOp};

fn context() -> Context {
    let context = Context::new();
    tutorial::handle().load_dialect(&context);
    context
}

#[test]
fn build_and_rewrite() {
    let context = context();
    let location = Location::unknown(&context);
    let mut module = Module::new(location);

    let b = Builder::at_end(module.body(), location);
    let body = b.enter(b.insert(tutorial::func("main")), 0, &[]);
    let seven = body.value(tutorial::r#const(7));
    body.insert(tutorial::r#return(&[seven]));
    verify(&module).unwrap();

    rewrite(&mut module, &[tutorial::rules::const_to_const2()]).unwrap();
    assert!(find_all::<ConstOp>(module.as_operation()).is_empty());
    assert_eq!(find_all::<Const2Op>(module.as_operation())[0].op(), 7);
}

#[test]
fn insert_look_up_and_rename_a_symbol() {
    let context = context();
    let source = "tutorial.func @main {
        tutorial.named @answer = 42
        %0 = tutorial.read @answer
        tutorial.return %0
    }";
    let mut module = parse(&context, source.as_bytes(), "main.mlir").unwrap();

    edit(&mut module, |editor| {
        let mut symbols = find_all::<FuncOp>(editor.module())[0].symbol_table();
        let second = tutorial::named("answer", 43).build(Location::unknown(&context)).unwrap();
        let second = NamedOp::cast(symbols.insert(editor, second)?).unwrap();
        assert_eq!(second.sym_name(), "answer_0");
        assert_eq!(symbols.lookup("answer").and_then(NamedOp::cast).unwrap().value(), 42);
        symbols.rename(editor, "answer", "truth")
    })
    .unwrap();

    verify(&module).unwrap();
    assert_eq!(find_all::<ReadOp>(module.as_operation())[0].name(), "truth");
}

#[test]
fn a_read_needs_its_symbol() {
    let context = context();
    let source = b"tutorial.func @main { %0 = tutorial.read @gone \n tutorial.return %0 }";
    let error = parse(&context, source, "main.mlir").err().unwrap().to_string();
    assert_eq!(
        error,
        "main.mlir:1:28: 'tutorial.read' op reads @gone, which is not a named integer"
    );
}
