//! Copies of ops, modules without a context, and named pipelines.

use crate::context;
use melior::Context;
use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use melior::ir::{Location, Module, OperationRef, Type};
use mlir_bridge::dialect::{arith, func, scf};
use mlir_bridge::{
    Builder, Constant, DetachedModule, Element, Error, Pipeline, Shaped, View, find_all, parse,
    run_passes,
};

fn with_locations(op: OperationRef) -> String {
    let flags = OperationPrintingFlags::new().enable_debug_info(true, false).use_local_scope();
    op.to_string_with_flags(flags).unwrap()
}

#[test]
fn a_copy_has_new_operands_and_types_but_the_same_attributes_and_regions() {
    let context = context();
    let source = r#"func.func @f(%x: i32, %y: i64, %p: i1, %q: i1) {
        %sum = arith.addi %x, %x overflow<nsw> {mark = 1} : i32
        scf.if %p { %square = arith.muli %x, %x : i32 }
        return
    }"#;
    let module = parse(&context, source.as_bytes(), "f.mlir").unwrap();
    let root = module.as_operation();
    let b = Builder::before(find_all::<func::ReturnOp>(root)[0].operation());
    let [_, y, _, q] = b.arguments()[..] else { unreachable!() };

    let sum = find_all::<arith::AddIOp>(root)[0].operation();
    let wide = Type::parse(&context, "i64").unwrap();
    let copy = b.at(Location::new(&context, "copy.rs", 1, 2)).copy(sum, &[y, y], &[wide]);
    assert_eq!(copy.location(), Location::new(&context, "copy.rs", 1, 2));
    b.copy(find_all::<scf::IfOp>(root)[0].operation(), &[q], &[]);

    mlir_bridge::verify(&module).unwrap();
    let text = root.to_string();
    assert!(
        text.contains("arith.addi %arg1, %arg1 overflow<nsw> {mark = 1 : i64} : i64"),
        "{text}"
    );
    assert!(text.contains("scf.if %arg3"), "{text}");
    assert_eq!(find_all::<arith::MulIOp>(root).len(), 2);
}

#[test]
fn a_detached_module_moves_between_threads_and_shares_its_arrays() {
    let large = Constant::from_numbers(Shaped::new(Element::F32, &[100_000]), 0..);
    let (detached, text) = {
        let context = context();
        let location = Location::new(&context, "model.py", 3, 4);
        let module = Module::new(location);
        let (function, b) = Builder::at_end(module.body(), location).function("f", &[]);
        b.annotate::<str>(function, "user.note", "kept");
        b.insert(arith::constant(large.to_attribute(&context)));
        b.insert(func::r#return(&[]));
        let text = with_locations(function);
        (DetachedModule::new(module).unwrap(), text)
    };
    assert!(text.contains("user.note") && text.contains(r#"loc("model.py":3:4)"#), "{text}");

    let attach = || {
        assert!(matches!(detached.attach(&Context::new()), Err(Error::Diagnostics(_))));
        let context = context();
        let module = detached.attach(&context).unwrap();
        let root = module.as_operation();
        assert_eq!(with_locations(find_all::<func::FuncOp>(root)[0].operation()), text);
        Constant::from_attribute(find_all::<arith::ConstantOp>(root)[0].value()).unwrap()
    };
    let again = std::thread::scope(|scope| scope.spawn(attach).join().unwrap());
    assert_eq!(again.bytes().as_ptr(), large.bytes().as_ptr());
}

#[test]
fn a_pipeline_runs_the_passes_that_its_options_choose() {
    static TIDY: Pipeline = Pipeline {
        argument: "tidy",
        description: "Merge equal ops, and with `fold` fold them too",
        options: &["fold"],
        passes: |options| if options.contains("fold") { "cse,canonicalize" } else { "cse" }.into(),
    };
    TIDY.register();
    let context = context();
    let source = "func.func @f() -> (i32, i32) {
        %one = arith.constant 1 : i32
        %a = arith.addi %one, %one : i32
        %b = arith.addi %one, %one : i32
        return %a, %b : i32, i32
    }";
    let sums_after = |passes| {
        let mut module = parse(&context, source.as_bytes(), "f.mlir").unwrap();
        run_passes(&mut module, passes)?;
        Ok::<_, Error>(find_all::<arith::AddIOp>(module.as_operation()).len())
    };
    assert_eq!(sums_after("tidy").unwrap(), 1);
    assert_eq!(sums_after("tidy{fold}").unwrap(), 0);
    let error = sums_after("tidy{deep}").unwrap_err().to_string();
    assert!(error.contains("tidy has no option 'deep'"), "{error}");
}
