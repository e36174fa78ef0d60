//! Single edits through the library, with the exact text that they should give.

use super::{context, parse, print_faithfully};
use melior::ir::operation::OperationLike;
use melior::ir::{Attribute, OperationRef};
use mlir_bridge::{Builder, Editor, find_all};
use mlir_snn::dialect::LifOp;
use mlir_syntax::Options;

/// `edit` gets all ops in order, the module first.
fn edited(
    text: &str,
    edit: impl for<'c, 'a> FnOnce(&Editor<'c, 'a>, &[OperationRef<'c, 'a>]),
) -> String {
    let context = context();
    let mut document = parse(&context, text.as_bytes());
    document
        .edit(|editor| {
            edit(editor, &find_all(editor.module()));
            Ok(())
        })
        .unwrap();
    let (printed, fallbacks) = print_faithfully(&document, Options::default(), "");
    assert_eq!(fallbacks, 0);
    String::from_utf8(printed).unwrap()
}

fn set<'c: 'a, 'a>(editor: &Editor<'c, 'a>, op: OperationRef<'c, 'a>, name: &str, value: &str) {
    editor.set_attribute::<Attribute>(op, name, Attribute::parse(editor.context(), value));
}

#[test]
fn an_attribute_changes_alone() {
    let text = "\"a.b\"() {z = 0x10, // hex\n   y = 0.25 : f32,  x = \"\\\"\"} : () -> ()";
    let expected = "\"a.b\"() {z = 0x10, // hex\n   y = 0.5 : f32,  x = \"\\\"\", a} : () -> ()";
    let changed = edited(text, |editor, ops| {
        set(editor, ops[1], "y", "0.5 : f32");
        set(editor, ops[1], "a", "unit");
    });
    assert_eq!(changed, expected);
}

#[test]
fn a_typed_setter_changes_one_number() {
    let text = include_str!("../../../examples/layer.mlir");
    let changed = edited(text, |editor, _| {
        find_all::<LifOp>(editor.module())[0].set_threshold_float(editor, 0.75);
    });
    assert_eq!(changed, text.replace("threshold_float = 1.0", "threshold_float = 0.75"));
}

#[test]
fn a_literal_keeps_its_spelling() {
    let text = "%c = arith.constant dense<\"0x0100\"> : tensor<2xi8>\n";
    let changed = edited(text, |editor, ops| set(editor, ops[1], "a", "unit"));
    assert_eq!(changed, text.replace("dense", "{a} dense"));
}

#[test]
fn an_unknown_custom_op_keeps_its_form() {
    let text = "%a = u.make : i8\n%b = u.cast %a  {k = 1} : i8 to i16\n";
    let changed = edited(text, |editor, ops| {
        set(editor, ops[1], "new", "true");
        set(editor, ops[2], "k", "2 : i8");
    });
    assert_eq!(
        changed,
        "%a = u.make {new = true} : i8\n%b = u.cast %a  {k = 2 : i8} : i8 to i16\n"
    );
}

#[test]
fn a_new_op_takes_its_neighbours_indentation_and_line_ending_and_a_free_name() {
    let text = "func.func @f(%c1: index) {\r\n\t// Last.\r\n\treturn\r\n}";
    let changed = edited(text, |_, ops| _ = Builder::before(ops[2]).index(1));
    assert_eq!(changed, text.replace("\t//", "\t%c1_0 = arith.constant 1 : index\r\n\t//"));
}

#[test]
fn an_op_goes_into_empty_braces() {
    let changed =
        edited("  affine.for %i = 0 to 4 {}\n", |_, ops| _ = Builder::before(ops[2]).index(0));
    assert_eq!(changed, "  affine.for %i = 0 to 4 {\n    %c0 = arith.constant 0 : index\n  }\n");
}

#[test]
fn a_region_on_one_line_unfolds_for_a_new_op() {
    let text = "func.func @f() { return } func.func @g() { return }";
    let changed = edited(text, |_, ops| _ = [2, 4].map(|op| Builder::before(ops[op]).index(0)));
    assert_eq!(changed, text.replace(" return ", "\n  %c0 = arith.constant 0 : index\n  return\n"));
}

#[test]
fn comments_move_with_their_op_and_outlast_it() {
    let [a, b] =
        ["a", "b"].map(|name| format!("// above {name}\n\"u.{name}\"() : () -> () // on {name}\n"));
    let text = format!("{a}{b}\"u.c\"() : () -> ()\n");
    let moved = edited(&text, |editor, ops| editor.move_to(ops[2], Builder::before(ops[1])));
    assert_eq!(moved, format!("{b}{a}\"u.c\"() : () -> ()\n"));
    assert_eq!(edited(&text, |editor, ops| editor.erase(ops[1])), text.replace(&a, "// above a\n"));
}

#[test]
fn of_two_ops_that_swap_the_smaller_is_the_one_that_moves() {
    let small = "\"u.a\"() : () -> ()\n";
    let large = "\"u.b\"() ({\n  \"u.c\"() : () -> ()\n}) : () -> ()\n";
    let (note, end) = ("\n// On its own.\n\n", "\"u.d\"() : () -> ()\n");
    let down = edited(&format!("{small}{note}{large}{end}"), |editor, ops| {
        editor.move_to(ops[1], Builder::before(ops[4]))
    });
    assert!(down.ends_with(&format!("// On its own.\n\n{large}{small}{end}")), "{down}");
    let up = edited(&format!("{large}{note}{small}{end}"), |editor, ops| {
        editor.move_to(ops[3], Builder::before(ops[1]))
    });
    assert!(up.starts_with(&format!("{small}{large}\n// On its own.\n")), "{up}");
}

#[test]
fn a_replacement_inherits_the_name_the_place_and_the_location() {
    let text = "// Two.\n%two = \"u.a\"() : () -> index loc(\"here\") // so\n\"u.b\"(%two) : (index) -> ()\n";
    let changed = edited(text, |editor, ops| {
        editor.replace_uses(ops[1].result(0).unwrap().into(), Builder::before(ops[1]).index(2));
        editor.erase(ops[1]);
    });
    assert_eq!(changed, text.replace("\"u.a\"() : () -> index", "arith.constant 2 : index"));
}

#[test]
fn a_short_name_is_spelled_out_where_it_would_not_parse() {
    let text =
        "func.func @f() {\n  call @f() : () -> ()\n  affine.for %i = 0 to 4 {\n  }\n  return\n}\n";
    let changed = edited(text, |editor, ops| editor.move_to(ops[2], Builder::before(ops[4])));
    assert_eq!(
        changed,
        "func.func @f() {\n  affine.for %i = 0 to 4 {\n    func.call @f() : () -> ()\n  }\n  return\n}\n"
    );
}

#[test]
fn an_op_that_moves_above_an_alias_takes_it_along() {
    let [a, b] = ["\"u.a\"() : () -> ()\n", "\"u.b\"() : () -> ()\n"];
    let text =
        format!("{a}{b}!e = i8 // e\n!other = i1\n!t = tuple<!e>\n%c = \"u.c\"() : () -> !t\n");
    let changed = edited(&text, |editor, ops| editor.move_to(ops[3], Builder::before(ops[1])));
    assert_eq!(
        changed,
        format!("!e = i8 // e\n!t = tuple<!e>\n%c = \"u.c\"() : () -> !t\n{a}{b}!other = i1\n")
    );
}

#[test]
fn a_module_that_gains_an_attribute_is_spelled_out() {
    let text = "// Head.\n\n\"u.a\"() : () -> ()\n!t = i8\n\"u.b\"() : () -> !t\n// Foot.\n";
    let changed = edited(text, |editor, ops| set(editor, ops[0], "u.v", "unit"));
    let ops = "\"u.a\"() : () -> ()\n\"u.b\"() : () -> !t\n";
    assert_eq!(
        changed,
        format!("// Head.\n\n!t = i8\nmodule attributes {{u.v}} {{\n{ops}}}\n// Foot.\n")
    );
}

#[test]
fn distinct_ids_stay_apart() {
    let text = "\"u.a\"() {id = distinct[4]<>} : () -> ()\n\"u.b\"() : () -> ()\n";
    let changed = edited(text, |editor, ops| {
        editor.set_attribute::<Attribute>(ops[2], "old", ops[1].attribute("id").ok());
        set(editor, ops[2], "new", "distinct[0]<>");
    });
    assert_eq!(changed, text.replace("b\"()", "b\"() {new = distinct[5]<>, old = distinct[4]<>}"));
}

#[test]
fn a_new_resource_brings_its_data() {
    let changed = edited("\"u.a\"() : () -> ()\n", |editor, ops| {
        let source = b"\"u.c\"() {w = dense_resource<w> : tensor<1xi8>} : () -> ()
            {-# dialect_resources: { builtin: { w: \"0x0100000007\" } } #-}";
        let other = mlir_bridge::parse(editor.context(), source, "").unwrap();
        let weights = find_all::<OperationRef>(other.as_operation())[1].attribute("w").ok();
        editor.set_attribute::<Attribute>(ops[1], "w", weights);
    });
    let section =
        "{-#\n  dialect_resources: {\n    builtin: {\n      w: \"0x0100000007\"\n    }\n  }\n#-}\n";
    assert_eq!(
        changed,
        format!("\"u.a\"() {{w = dense_resource<w> : tensor<1xi8>}} : () -> ()\n\n{section}")
    );
}

#[test]
fn a_change_that_the_custom_form_cannot_show_falls_back_to_generic_form() {
    let text = "func.func @f(%a: memref<f32>) {\n  // Kept.\n  linalg.exp ins(%a : memref<f32>) outs(%a : memref<f32>)\n  return\n}\n";
    let context = context();
    let mut document = parse(&context, text.as_bytes());
    document
        .edit(|editor| {
            set(editor, find_all(editor.module())[3], "inside", "unit");
            Ok(())
        })
        .unwrap();
    let (printed, fallbacks) = print_faithfully(&document, Options::default(), "");
    let printed = String::from_utf8(printed).unwrap();
    assert_eq!(fallbacks, 1);
    assert!(
        printed.contains("  // Kept.\n  \"linalg.exp\"(%a, %a)") && printed.contains("{inside}"),
        "{printed}"
    );
}
