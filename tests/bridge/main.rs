//! Typed builders and views, edits and the JIT, as a user of `mlir-bridge` meets them.

mod modules;
mod rebuild;
mod symbols;

use melior::Context;
use melior::ir::operation::OperationLike;
use melior::ir::{Attribute, Location, Module, Type, ValueLike};
use mlir_bridge::dialect::{arith, func, linalg, memref, scf, vector};
use mlir_bridge::{
    Build, Builder, Constant, Element, Elements, Error, Jit, Number, Shaped, Target, View, edit,
    find_all, parse,
};

fn context() -> Context {
    let context = Context::new_with_threading(false);
    for handle in
        [arith::handle, func::handle, linalg::handle, memref::handle, scf::handle, vector::handle]
    {
        handle().load_dialect(&context);
    }
    context
}

#[test]
fn builders_fill_in_segments_enums_and_result_types() {
    let context = context();
    let location = Location::unknown(&context);
    let module = Module::new(location);
    let (_, b) = Builder::at_end(module.body(), location).function("f", &[Type::index(&context)]);
    let size = b.arguments()[0];
    let dynamic = Type::parse(&context, "memref<?xf32>").unwrap();
    let alloca = b.insert(memref::alloca(dynamic, &[size], &[]).alignment(64));
    let compare = b.insert(arith::cmpi(size, b.index(7), arith::CmpIPredicate::Ult));
    b.insert(func::r#return(&[]));
    mlir_bridge::verify(&module).unwrap();

    let view = memref::AllocaOp::cast(alloca).unwrap();
    assert_eq!(
        (view.dynamic_sizes(), view.symbol_operands(), view.alignment()),
        (vec![size], vec![], Some(64))
    );
    let view = arith::CmpIOp::cast(compare).unwrap();
    assert_eq!(
        (view.predicate(), &*view.result().r#type().to_string()),
        (arith::CmpIPredicate::Ult, "i1")
    );
    let wrong = arith::CmpIOp::try_cast(alloca).unwrap_err();
    assert_eq!(wrong.to_string(), "expected arith.cmpi, but found memref.alloca");
    let from_scalar = vector::extract(size, &[], &[0]).build(location);
    assert!(matches!(from_scalar, Err(Error::WrongKind { part: "source", .. })));
}

#[test]
fn an_unloaded_dialect_is_an_error() {
    let context = Context::new();
    let built = func::r#return(&[]).build(Location::unknown(&context));
    assert!(matches!(built, Err(Error::DialectNotLoaded("func.return"))));
}

#[test]
fn parse_errors_have_the_name_line_and_column() {
    let context = context();
    let error = parse(&context, b"\n  %0 = arith.nonsense", "file.mlir").err().unwrap();
    assert!(error.to_string().starts_with("file.mlir:2:8: "), "{error}");
}

#[test]
fn deep_nesting_is_refused_but_brackets_in_text_do_not_count() {
    let context = context();
    let openings = [
        ("module {", 2056),
        ("func.func private @f() attributes {a = [", 5141),
        ("!t = tuple<() -> ", 4347),
    ];
    for (opening, column) in openings {
        let error = parse(&context, opening.repeat(100_000).as_bytes(), "deep").err().unwrap();
        assert_eq!(
            error.to_string(),
            format!("deep:1:{column}: brackets are nested more than 256 deep, the limit")
        );
    }
    let text = "(".repeat(300);
    parse(
        &context,
        format!("// {text}\nmodule attributes {{a.b = \"\\\"{text}\"}} {{}}").as_bytes(),
        "",
    )
    .unwrap();
}

#[test]
fn targets_are_read_as_rust_and_llvm_name_them() {
    let target = Target::new(Some("riscv32imac-unknown-none-elf"), None).unwrap();
    assert!(target.has("m") && !target.has("f") && !target.is_hosted());
    assert!(!Target::new(Some("xtensa-esp32-none-elf"), None).unwrap().is_hosted());
    assert!(Target::new(Some("riscv64-linux-gnu"), None).unwrap().has("d"));
    for (triple, cpu) in [("riscv32-unknown-elf", "sifive-u74"), ("x86_64-linux-gnu", "pentium4")] {
        assert!(
            Target::new(Some(triple), Some(cpu)).err().unwrap().to_string().contains("-bit CPU")
        );
    }
}

#[test]
fn erasing_an_op_that_is_in_use_is_an_error() {
    let context = context();
    let source = b"func.func @f() -> i32 { %0 = arith.constant 1 : i32 \n return %0 : i32 }";
    let mut module = parse(&context, source, "").unwrap();
    let outcome = edit(&mut module, |editor| {
        let constant = find_all::<arith::ConstantOp>(editor.module())[0].operation();
        editor.erase(constant);
        assert_eq!(constant.result_count(), 1);
        Ok(())
    });
    assert!(outcome.unwrap_err().to_string().contains("something that it defines is in use"));
}

#[test]
fn an_erased_op_cannot_be_changed() {
    let context = context();
    let mut module = parse(&context, b"func.func private @f()", "").unwrap();
    let outcome = edit(&mut module, |editor| {
        let function = find_all::<func::FuncOp>(editor.module())[0];
        editor.erase(function.operation());
        function.set_sym_name(editor, "g");
        Ok(())
    });
    assert!(outcome.unwrap_err().to_string().contains("@f cannot be changed: it has been erased"));
}

#[test]
fn large_constants_are_shared_and_outlive_their_context() {
    let large = Constant::from_numbers(Shaped::new(Element::F32, &[100_000]), 0..);
    let splat = Constant::from_numbers(Shaped::new(Element::BF16, &[3]), [1.5; 3]);
    let [large_again, splat_again] = {
        let context = context();
        [&large, &splat]
            .map(|constant| Constant::from_attribute(constant.to_attribute(&context)).unwrap())
    };
    assert_eq!(large_again.bytes().as_ptr(), large.bytes().as_ptr());
    drop(large);
    assert_eq!(large_again.numbers().last(), Some(Number::Float(99_999.0)));
    assert_eq!(
        (splat_again.bytes(), splat_again.uniform()),
        (splat.bytes(), Some(Number::Float(1.5)))
    );
}

#[test]
fn dense_resource_and_sparse_elements_give_the_same_numbers() {
    let context = context();
    let numbers = |shape: &[usize], values: &[i64]| {
        Constant::from_numbers(Shaped::new(Element::I16, shape), values.iter().copied())
    };
    let whole = numbers(&[3], &[0, -7, 0]);
    let sparse =
        |position: usize| Elements::sparse(&context, &[3], &[&[position]], &numbers(&[1], &[-7]));
    let forms = [
        (Elements::dense(&context, &whole), "dense<[0, -7, 0]>"),
        (Elements::resource(&context, "blob", &whole), "dense_resource<blob>"),
        (sparse(1).unwrap(), "sparse<1, -7>"),
    ];
    for (elements, text) in forms {
        assert_eq!(Attribute::from(elements).to_string(), format!("{text} : tensor<3xi16>"));
        assert_eq!(elements.to_constant().unwrap().bytes(), whole.bytes());
    }
    assert!(sparse(3).unwrap_err().to_string().contains("is not contained within the value shape"));
}

#[test]
fn the_jit_runs_code_that_reads_a_constant() {
    let context = context();
    let source = b"memref.global \"private\" constant @table : memref<2xi32> = dense<[7, 9]>
        func.func @read(%to: memref<2xi32>) {
          %table = memref.get_global @table : memref<2xi32>
          memref.copy %table, %to : memref<2xi32> to memref<2xi32>
          return
        }";
    let jit =
        Jit::new(parse(&context, source, "").unwrap(), &Target::host().unwrap(), "default<O1>")
            .unwrap();
    drop(context);
    let mut values = [0i32; 2];
    let mut address = values.as_mut_ptr();
    // SAFETY: the function takes one pointer to two integers.
    unsafe { jit.function("read").unwrap()([(&raw mut address).cast()].as_mut_ptr()) };
    assert_eq!(values, [7, 9]);
    assert!(jit.function("absent").is_err());
}

#[test]
fn the_jit_refuses_what_it_cannot_lower() {
    let context = context();
    context.set_allow_unregistered_dialects(true);
    let module =
        parse(&context, b"func.func @f() { \"other.op\"() : () -> () \n return }", "").unwrap();
    let error = Jit::new(module, &Target::host().unwrap(), "default<O0>").err().unwrap();
    assert!(error.to_string().contains("other.op"), "{error}");
}
