//! Verifiers, folds and patterns, and their panics.

use crate::*;
use mlir_bridge::melior::ir::{Module, OperationRef};
use mlir_bridge::{Pass, find_all, parse, rewrite, run_passes};

fn function<'c>(context: &'c Context, body: &str) -> Result<Module<'c>, String> {
    let source = format!("func.func @f(%x: i64, %y: i64, %z: i8) -> (i64, i8) {{\n{body}\n}}");
    parse(context, source.as_bytes(), "f.mlir").map_err(|error| error.to_string())
}

#[test]
fn folds_and_rules_run_under_canonicalize() {
    let context = context();
    let body = "%c = arith.constant 5 : i64
        %d = lab.double %c : i64
        %a, %b = lab.swap %d, %x
        %e = arith.addi %a, %a : i64
        %f = arith.addi %e, %b : i64
        %g = arith.addi %z, %z : i8
        return %f, %g : i64, i8";
    let mut module = function(&context, body).unwrap();
    run_passes(&mut module, "canonicalize").unwrap();
    let text = module.as_operation().to_string();
    let expected = [
        "arith.constant 10 : i64",
        "%0 = lab.double %arg0",
        "arith.addi %0, %c10_i64",
        "arith.addi %arg2, %arg2",
    ];
    assert!(expected.iter().all(|line| text.contains(line)) && !text.contains("swap"), "{text}");
}

#[test]
fn result_types_are_inferred_in_rust_for_the_parser_the_builder_and_the_verifier() {
    let context = context();
    let with = |line| function(&context, &format!("{line} \n return %x, %z : i64, i8"));
    let module = with("%a = lab.join %x, %z : i64, i8").unwrap();
    let parsed = find_all::<JoinOp>(module.as_operation())[0];
    let built = join(parsed.result(), parsed.low()).build(Location::unknown(&context)).unwrap();
    let types = [parsed.result().r#type(), built.result(0).unwrap().r#type()];
    assert_eq!(types.map(|found| found.to_string()), ["i72", "i80"]);

    let stated = with(r#"%a = "lab.join"(%x, %z) : (i64, i8) -> i64"#).err().unwrap();
    assert!(stated.contains("'i72' are incompatible with return type(s)"), "{stated}");
    let refused =
        with("%f = arith.constant 1.0 : f32 \n %a = lab.join %x, %f : i64, f32").err().unwrap();
    assert!(refused.starts_with("f.mlir:3:7: 'lab.join' op joins only integers"), "{refused}");
}

#[test]
fn the_driver_revisits_what_a_pattern_makes() {
    let context = context();
    let mut module =
        function(&context, "%a = lab.double %x {left = 100} : i64 \n return %a, %z : i64, i8")
            .unwrap();
    let count_down = Pattern::new::<DoubleOp>(|editor, op| {
        let left =
            mlir_bridge::ods::attribute::<i64>(op.operation(), "left").filter(|&left| left > 0)?;
        let b = editor.before(op.operation());
        let next = b.insert(double(b.value(double(op.input()))));
        b.annotate::<i64>(next, "left", left - 1);
        editor.replace(op.operation(), &[next.result(0).ok()?.into()]);
        Some(())
    });
    rewrite(&mut module, &[count_down]).unwrap();
    assert_eq!(find_all::<DoubleOp>(module.as_operation()).len(), 101);
}

#[test]
fn a_panic_becomes_a_diagnostic() {
    let context = context();
    let marked = |mark| {
        function(
            &context,
            &format!("%a = lab.double %x {{{mark}}} : i64 \n return %a, %z : i64, i8"),
        )
    };
    assert_eq!(
        marked("panic_in_verifier").err().unwrap(),
        "f.mlir:2:6: internal error: the verifier gave up"
    );

    let folding = run_passes(&mut marked("panic_in_fold").unwrap(), "canonicalize");
    assert!(
        folding
            .unwrap_err()
            .to_string()
            .starts_with("f.mlir:2:6: internal error: the fold gave up")
    );

    let half_way = Pattern::new::<DoubleOp>(|editor, op| {
        editor.replace(op.operation(), &[op.input()]);
        panic!("the pattern gave up")
    });
    let rewriting = rewrite(&mut marked("").unwrap(), &[half_way.clone(), half_way]);
    assert_eq!(
        rewriting.unwrap_err().to_string(),
        "f.mlir:2:6: internal error: the pattern gave up"
    );

    static PASS: Pass = Pass {
        argument: "give-up",
        description: "",
        options: &[],
        dialects: &[],
        run: |_, _| panic!("the pass gave up"),
    };
    PASS.register();
    let running = run_passes(&mut marked("").unwrap(), "give-up");
    assert!(running.unwrap_err().to_string().ends_with("internal error: the pass gave up"));
}

#[test]
fn patterns_that_never_settle_are_an_error() {
    let context = context();
    let mut module =
        function(&context, "%a = lab.double %x : i64 \n return %a, %z : i64, i8").unwrap();
    let error = rewrite(&mut module, &[Pattern::new::<DoubleOp>(|_, _| Some(()))]).unwrap_err();
    assert!(error.to_string().ends_with("the patterns do not converge"), "{error}");
}

#[test]
fn the_pattern_of_higher_benefit_goes_first() {
    let context = context();
    let mut module =
        function(&context, "%a = lab.double %x : i64 \n return %a, %z : i64, i8").unwrap();
    let mark = |value: i64| {
        Pattern::new::<OperationRef>(move |editor, op| {
            (!op.has_attribute("mark"))
                .then(|| editor.set_attribute::<i64>(op, "mark", Some(value)))
        })
    };
    let mut other =
        function(&context, "%a = lab.double %x : i64 \n return %a, %z : i64, i8").unwrap();
    rewrite(&mut module, &[mark(1), mark(2).benefit(5)]).unwrap();
    rewrite(&mut other, &[mark(1).benefit(5), mark(2)]).unwrap();
    let marks = |module: &Module| module.as_operation().to_string().matches("mark = 2").count();
    assert_eq!((marks(&module), marks(&other)), (3, 0));
}
