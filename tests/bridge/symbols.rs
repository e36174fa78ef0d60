//! Symbol tables.

use crate::context;
use melior::ir::operation::OperationLike;
use mlir_bridge::dialect::{builtin, func};
use mlir_bridge::traits::{HasSymbolTable, Symbol};
use mlir_bridge::{SymbolTable, View, edit, find_all, parse, verify};

const SOURCE: &[u8] = br#"
module @outer {
  func.func nested @f() { call @f() : () -> () return }
  module @shadow { func.func private @f() attributes {test.own = @f} }
  func.func private @unused() { call @unused() : () -> () return }
}
func.func @f() attributes {test.deep = [{to = @outer::@f}], test.other = @outer::@shadow::@f} {
  call @f() : () -> ()
  return
}"#;

#[test]
fn a_rename_reaches_each_use_and_no_namesake() {
    let context = context();
    let mut module = parse(&context, SOURCE, "").unwrap();
    edit(&mut module, |editor| {
        let mut top = SymbolTable::new(editor.module()).unwrap();
        let mut outer =
            builtin::ModuleOp::cast(top.lookup("outer").unwrap()).unwrap().symbol_table();
        let inner = func::FuncOp::cast(top.lookup_path(&["outer", "f"]).unwrap()).unwrap();
        assert_eq!((inner.symbol_name(), inner.is_public()), (Some("f"), false));
        assert!(
            top.lookup_path(&["f", "f"]).is_none() && SymbolTable::new(inner.operation()).is_none()
        );

        let paths: Vec<_> = outer.uses("f").map(|found| found.reference.path().unwrap()).collect();
        assert_eq!(paths, [vec!["f"], vec!["outer", "f"]]);
        assert!(
            outer
                .rename(editor, "f", "shadow")
                .unwrap_err()
                .to_string()
                .ends_with("@shadow is taken")
        );
        outer.rename(editor, "f", "g")?;
        assert_eq!((outer.lookup("f"), outer.lookup("g")), (None, Some(inner.operation())));
        top.rename(editor, "outer", "far")
    })
    .unwrap();
    verify(&module).unwrap();
    let text = module.as_operation().to_string();
    for expected in
        ["call @g()", "test.own = @f", "to = @far::@g", "@far::@shadow::@f", "call @f()"]
    {
        assert!(text.contains(expected), "{expected} is not in {text}");
    }
}

#[test]
fn only_an_unused_symbol_is_erased() {
    let context = context();
    let mut module = parse(&context, SOURCE, "").unwrap();
    edit(&mut module, |editor| {
        let mut outer =
            SymbolTable::nearest(find_all::<func::CallOp>(editor.module())[0].operation()).unwrap();
        assert!(outer.erase(editor, "f").unwrap_err().to_string().ends_with("still refers to @f"));
        outer.erase(editor, "unused")?;
        assert!(outer.lookup("unused").is_none() && outer.erase(editor, "unused").is_err());
        assert!(outer.operation().has_attribute("sym_name"));
        Ok(())
    })
    .unwrap();
    assert!(!module.as_operation().to_string().contains("unused"));
}
